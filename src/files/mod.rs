//! Writing files safely, and telling whether two paths are one file.

pub mod draft;
pub mod identity;
