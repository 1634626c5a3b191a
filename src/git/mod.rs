//! Reads a clone through the `git` program: its commits, the lines that each changed, and blame.

mod blame;
mod diffs;
mod graph;
mod history;
mod model;
mod objects;
mod program;
mod renames;
mod repository;

pub use model::{Blame, BlamedLine, Commit, CommitNo, FileChange, History};
pub use program::path_of;
pub use repository::Repository;
