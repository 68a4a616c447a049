//! Opens and replays what the first release stored. `tests/format1/README.md` describes it.

mod chain;
pub(crate) mod files;
mod make;
mod migration;
mod newer;
mod resumed;
