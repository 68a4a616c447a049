//! The benchmarks at a tiny size. Each checks its own results; nothing here depends on time.

mod dictionary;
mod table;
