//! Reads a clone through the `git` program: its commits, the lines that each changed, and blame.

mod model;

pub use model::{BlamedLine, Commit, CommitNo, FileChange, History};
