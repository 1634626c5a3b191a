//! Pure functions of sessions. Nothing here knows of files, formats or terminals.

pub mod cache;
pub mod choice;
pub mod commits;
pub mod curves;
pub mod diff;
pub mod dimension;
pub mod filter;
pub mod findings;
pub mod limits;
pub mod overflow;
pub mod overview;
pub mod pricing;
pub mod report;
pub mod repos;
pub mod search;
pub mod spend;
pub mod states;
pub mod summary;
pub mod time;
pub mod timeline;
pub mod tools;
pub mod trajectory;
pub mod undercount;
pub mod waits;
pub mod work_filter;
