//! How a command ends, and what it says on standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::sharing;
use crate::render::write::inert;

/// How a command ended. A later variant outranks an earlier one, and an error outranks them all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    NothingFound = 1,
    /// A report is over its budget, or an audit fails its gate.
    OverBudget = 3,
    Unreliable = 4,
}

pub const FAILED: u8 = 2;

/// Writes a line to standard error. There is nowhere to report it if that fails.
pub fn warn(message: &str) {
    writeln!(io::stderr(), "abyss: {}", inert::line(&sharing::mask().text(message))).ok();
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

/// Says something that is no damage and no failure, unless the user wants quiet.
pub fn note(message: &str) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        warn(message);
    }
}
