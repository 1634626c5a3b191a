//! The ways of writing: tables, JSON, CSV, Markdown and pages. Nothing here knows a command or its result.

pub mod block;
pub mod cell;
pub mod charts;
pub mod csv;
pub mod format;
pub mod html;
mod html_table;
pub mod human;
pub mod inert;
pub mod json;
pub mod look;
pub mod markdown;
mod order;
pub mod prose;
pub mod table;
pub mod terminal;
pub mod width;
