//! Pure functions of sessions. Nothing here knows of files, formats or terminals.

pub mod dimension;
pub mod filter;
pub mod pricing;
pub mod states;
pub mod summary;
pub mod timeline;
