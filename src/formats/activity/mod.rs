//! What every reader does to load a session's tools and items, written once.

pub mod additions;
mod assembler;
mod patches;
mod reports;
mod said;
mod steps;
mod tools;
mod waits;

pub use assembler::Assembler;
pub use patches::find_shell_patches;
pub use said::Said;
pub use steps::add_steps;
pub use tools::{Answer, ToolCall, host_of_url, http_status, normal_host};
pub use waits::separate_waits;
