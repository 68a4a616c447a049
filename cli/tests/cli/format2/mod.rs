//! Opens and replays what the second release stored. `tests/format2/README.md` describes it.

mod chain;
mod files;
mod make;
mod resumed;
