//! What a command needs of its input, which it says once.

use crate::archive::{Derived, Prefilter};
use crate::render::write::format::Format;
use crate::session::Detail;

/// What a command's filters choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FilterUnit {
    Calls,
    Sessions,
    /// Whole sessions, of which only the text is shown.
    Text,
}

#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub unit: FilterUnit,
    /// The command shows the titles of sessions or of subagents.
    pub titles: bool,
    /// The sections that the command reads, of those that are made from text.
    pub derived: &'static [Derived],
    /// The command loads sessions, with this much detail.
    pub loads: Option<Detail>,
    /// The command uses the facts of the sessions that it loads, such as the targets of tools.
    pub facts: bool,
    pub prefilter: Option<&'a Prefilter>,
    /// The command's formats besides the common ones.
    pub formats: &'a [Format],
    /// The model at whose rates all calls are priced.
    pub as_model: Option<&'a str>,
    /// The command reads every file, whatever a catalog knows.
    pub ignores_catalog: bool,
}

impl Needs<'_> {
    pub fn indexes(unit: FilterUnit) -> Self {
        Needs {
            unit,
            titles: unit != FilterUnit::Calls,
            derived: &[],
            loads: None,
            facts: true,
            prefilter: None,
            formats: &[],
            as_model: None,
            ignores_catalog: false,
        }
    }

    pub fn activity() -> Self {
        Needs::deriving(&[Derived::ACTIVITY])
    }

    pub fn changes() -> Self {
        Needs::deriving(&[Derived::CHANGES])
    }

    /// A section that is missing from a record is made from the session's text.
    pub fn deriving(derived: &'static [Derived]) -> Self {
        Needs { derived, ..Needs::loading(FilterUnit::Calls, Detail::Text) }
    }

    pub fn loading(unit: FilterUnit, detail: Detail) -> Self {
        Needs { loads: Some(detail), ..Needs::indexes(unit) }
    }
}
