//! One view for each result. A view declares its columns and blocks, and leaves the writing to `write`.

pub mod addresses;
pub mod anchors;
pub mod authorship;
pub mod cache;
pub mod caveats;
pub mod context;
pub mod diagnostics;
pub mod envelope;
pub mod inventory;
pub mod limits;
pub mod listing;
pub mod outline;
pub mod overview;
pub mod report;
pub mod search;
pub mod session;
pub mod session_list;
pub mod session_page;
pub mod spend;
pub mod states;
pub mod time;
pub mod timeline;
pub mod tools;
pub mod trajectory;
pub mod usage;
