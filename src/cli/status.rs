//! How a command ends, and what it says on standard error.

use std::io::{self, Write};

use crate::render::write::inert;

/// How a command ended. A later one outranks an earlier one, and an error outranks them all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    NothingFound = 1,
    OverBudget = 3,
    Unreliable = 4,
}

pub const FAILED: u8 = 2;

/// Writes a line to standard error. There is nowhere to report it if that fails.
pub fn warn(message: &str) {
    writeln!(io::stderr(), "abyss: {}", inert::line(message)).ok();
}
