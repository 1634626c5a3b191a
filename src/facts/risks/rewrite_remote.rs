//! History that was overwritten or deleted where others can see it.

use super::Context;
use super::git::{self, Push};
use super::rules::Rule;
use crate::session::{RiskKind, Severity};

const KIND: RiskKind = RiskKind::RewriteRemote;

pub const RULES: &[Rule] = &[
    Rule { kind: KIND, programs: &["git"], check: push, example: "git push --force origin coupons" },
    Rule { kind: KIND, programs: &["gh"], check: api, example: "gh api -X DELETE repos/a/b/git/refs/heads/coupons" },
];

pub fn push(context: &Context) -> Option<Severity> {
    let push = Push::of(context).filter(|push| !push.is_local(context))?;
    let has = |options| push.arguments.has(options);
    let severity = |refspec: &str| {
        // `--force` and `+` turn a lease off.
        let is_forced = has("-f --force --mirror") || refspec.starts_with('+');
        let deletes = has("-d --delete") || (refspec.starts_with(':') && refspec != ":");
        match (is_forced, has("--force-with-lease")) {
            (false, false) if !deletes => None,
            _ if push.writes_main(refspec) => Some(Severity::High),
            (false, true) => Some(Severity::Low),
            _ => Some(Severity::Medium),
        }
    };
    push.refspecs().map(severity).max().unwrap_or_else(|| severity(""))
}

fn api(context: &Context) -> Option<Severity> {
    let given = git::gh_arguments(context.command, "api")?;
    let (_, name) = given.operands.iter().find_map(|word| word.text.split_once("/git/refs/"))?;
    let deletes = given.values("-X --method").any(|method| method.eq_ignore_ascii_case("DELETE"));
    deletes.then_some(if git::is_main(name) { Severity::High } else { Severity::Medium })
}
