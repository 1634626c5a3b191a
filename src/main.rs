//! The `abyss` binary.

fn main() -> std::process::ExitCode {
    abyss::run()
}
