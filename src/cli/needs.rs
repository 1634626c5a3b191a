//! What a command needs of its input, which it says once.

use crate::archive::{Sieve, Want};
use crate::render::write::format::Format;
use crate::session::Time;

/// What a command's filters choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Calls,
    Sessions,
    /// Whole sessions, of which only the text is shown.
    Text,
}

/// Which sessions a command looks at.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    Filters,
    /// Also those of an earlier period, which can depend on when the input's latest session ended.
    Since(&'a (dyn Fn(Option<Time>) -> Option<Time> + Sync)),
    All,
    /// All, and from their files, whatever a catalog knows.
    AllAfresh,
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
    pub reach: Reach<'a>,
}

impl Needs<'_> {
    pub const fn indexes(scope: Scope) -> Self {
        Needs { scope, want: None, sieve: None, formats: &[], as_model: None, reach: Reach::Filters }
    }

    pub const fn loading(scope: Scope, want: Want) -> Self {
        Needs { want: Some(want), ..Needs::indexes(scope) }
    }
}
