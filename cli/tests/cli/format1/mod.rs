//! Opens and replays what the first release stored. `tests/format1/README.md` describes it.

mod chain;
mod files;
mod frozen;
mod make;
mod migration;
mod newer;
mod resumed;
