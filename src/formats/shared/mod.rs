//! Small tools that more than one reader needs.

pub mod hash;
pub mod ids;
pub mod intern;
pub mod paths;
pub mod providers;
pub mod strings;
