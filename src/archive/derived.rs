//! The sections that are made from a session's text, and only once a command asks for them.
//!
//! A new one needs a variant of `Section`, a definition here, and the function of `facts` that makes it.

use super::record::Section;
use super::store::{Encoded, encode};
use crate::facts;
use crate::session::{Activity, SessionIndex};

#[derive(Clone, Copy)]
pub struct Derived {
    pub(super) section: Section,
    /// The section depends on the output that agents save in files of their own, which a scan does not read.
    pub(super) reads_saved: bool,
    /// Makes the section from a session with its text. The flag says whether it is encoded for a catalog.
    make: fn(&SessionIndex, &mut Activity, bool) -> Encoded,
}

impl Derived {
    /// An `Activity`. It measures what the models saw, which is not the saved output.
    pub const ACTIVITY: Derived = Derived {
        section: Section::Activity,
        reads_saved: false,
        make: |index, activity, for_catalog| {
            facts::measure(index, activity);
            encode(activity, for_catalog)
        },
    };

    /// `Changes`. Git tells of a commit after its hooks' output, and so often in the part that was saved.
    pub const CHANGES: Derived = Derived {
        section: Section::Changes,
        reads_saved: true,
        make: |index, activity, for_catalog| encode(&facts::changes(index, activity), for_catalog),
    };

    /// `Risks`. A secret has reached the archive even if it is only in the part of an output that was saved.
    pub const RISKS: Derived = Derived {
        section: Section::Risks,
        reads_saved: true,
        make: |index, activity, for_catalog| encode(&facts::examine(index, activity), for_catalog),
    };

    pub(super) fn make(&self, index: &SessionIndex, activity: &mut Activity, for_catalog: bool) -> (Section, Encoded) {
        (self.section, (self.make)(index, activity, for_catalog))
    }
}

impl PartialEq for Derived {
    fn eq(&self, other: &Derived) -> bool {
        self.section == other.section
    }
}
