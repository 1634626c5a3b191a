//! Turns results into text. `write` has the ways of writing, which know no command; `views` has one view for each
//! result, which declares its columns once for all of them.

pub mod views;
pub mod write;
