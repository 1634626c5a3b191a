//! The `abyss` binary.

/// Small, lasting events lie among large, passing buffers, which makes the system's allocator slow and wasteful.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    abyss::run()
}
