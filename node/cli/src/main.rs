//! The `tamandua` command.
fn main() {}
