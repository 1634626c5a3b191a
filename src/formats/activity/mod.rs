//! What every reader does to load a session's tools and items, written once.

mod assembler;
mod tools;

pub use assembler::Assembler;
pub use tools::{Answer, ToolCall, host_of_url, normal_host};
