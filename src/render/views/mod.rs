//! One view for each result. A view declares its columns and blocks, and leaves the writing to `write`.

pub mod addresses;
pub mod cache;
pub mod caveats;
pub mod context;
pub mod diagnostics;
pub mod envelope;
pub mod index_page;
pub mod inventory;
pub mod limits;
pub mod listing;
pub mod outline;
pub mod overview;
pub mod report;
pub mod search;
pub mod session;
pub mod spend;
pub mod states;
pub mod time;
pub mod timeline;
pub mod tools;
pub mod trajectory;
pub mod usage;
