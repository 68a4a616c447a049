//! The `tamandua` binary.

/// A node makes several small objects for each transaction, and often drops them on another thread. Huge pages are
/// off, since they saved no time in the benchmark of large states.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tamandua_cli::main()
}
