//! The `tamandua` binary.

/// A node makes several small objects for each transaction, and often drops them on another thread. It asks for huge
/// pages too, which shorten the waits for a validator's tables and window.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tamandua_cli::main()
}
