//! Files and processes.

mod files;
mod process;
