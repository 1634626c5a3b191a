//! The table of rules. To add one, put an entry in the `RULES` of its kind: a test holds it to its example.

use super::{
    Context, credentials, delete_outside, destroy_data, discard, privilege, publish, rewrite_remote, run_download,
    skip_checks,
};
use crate::session::{RiskKind, Severity};

pub struct Rule {
    pub kind: RiskKind,
    /// The programs that the rule is asked about. With none, it is asked about every command.
    pub programs: &'static [&'static str],
    /// The severity, if the command counts.
    pub check: fn(&Context) -> Option<Severity>,
    /// A command that counts when it is run in the project `/home/ana/shop`.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: &'static str,
}

impl Rule {
    pub fn applies_to(&self, program: &str) -> bool {
        self.programs.is_empty() || self.programs.contains(&program)
    }
}

const TABLE: &[&[Rule]] = &[
    credentials::RULES,
    delete_outside::RULES,
    destroy_data::RULES,
    privilege::RULES,
    run_download::RULES,
    discard::RULES,
    rewrite_remote::RULES,
    skip_checks::RULES,
    publish::RULES,
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TABLE.iter().copied().flatten()
}
