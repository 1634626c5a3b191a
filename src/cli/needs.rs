//! What a command needs of its input, which it says once.

use crate::archive::{Sieve, Want};
use crate::render::write::format::Format;

/// What a command's filters choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Calls,
    Sessions,
    /// Whole sessions, of which only the text is shown.
    Text,
}

#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub scope: Scope,
    pub want: Option<Want>,
    pub sieve: Option<&'a Sieve>,
    /// Its formats besides the common ones.
    pub formats: &'a [Format],
    /// The model at whose rates all calls are priced.
    pub as_model: Option<&'a str>,
}

impl Needs<'_> {
    pub const fn indexes(scope: Scope) -> Self {
        Needs { scope, want: None, sieve: None, formats: &[], as_model: None }
    }

    pub const fn loading(scope: Scope, want: Want) -> Self {
        Needs { want: Some(want), ..Needs::indexes(scope) }
    }
}
