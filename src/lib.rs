//! The `abyss` command: what archived coding-agent sessions cost, where their time went, and what the agent did.
//!
//! Data flows one way, and each module imports only from those listed before it.

mod session;

mod shell;

mod input;

mod formats;

mod facts;

mod files;

mod archive;

mod git;

mod pack;

mod analysis;

mod render;

mod cli;

pub use cli::run;
