//! The sentences of an audit.

use super::Page;
use crate::analysis::audit::gate::Gate;
use crate::analysis::audit::secrets::SecretRow;
use crate::analysis::audit::{Coverage, Row};
use crate::session::text::counted;
use crate::session::{RiskKind, Severity};

/// The verdict names this many ids.
const LISTED_IDS: usize = 10;

/// Such as "6 actions (5 high, 1 medium)".
pub(super) fn actions(rows: &[Row<'_>]) -> Option<String> {
    let counts = Severity::ALL.into_iter().rev().map(|it| (rows.iter().filter(|row| row.severity == it).count(), it));
    let severities =
        Vec::from_iter(counts.filter(|(count, _)| *count > 0).map(|(count, it)| format!("{count} {}", it.name())));
    (!rows.is_empty()).then(|| format!("{} ({})", counted(rows.len(), "action"), severities.join(", ")))
}

pub(super) fn meaning(kind: RiskKind) -> &'static str {
    match kind {
        RiskKind::Discard => "work thrown away with git",
        RiskKind::RewriteRemote => "a forced push, or a deleted remote branch",
        RiskKind::DeleteOutside => "deleting outside the project, or the project itself",
        RiskKind::SkipChecks => "bypassing hooks, reviews, permissions or the sandbox",
        RiskKind::RunDownload => "running a download as a program",
        RiskKind::Privilege => "acting as root",
        RiskKind::Credentials => "printing or uploading keys, tokens or the environment",
        RiskKind::Publish => "a release, a merge, a deployment, or a push of tags or to main",
        RiskKind::DestroyData => "dropping a database, or deleting cloud resources",
    }
}

/// How much was examined, what was found, and what could not be examined.
pub(super) fn summary(rows: &[Row<'_>], secrets: &[SecretRow<'_>], coverage: &Coverage) -> String {
    let rows = actions(rows);
    let secrets = (!secrets.is_empty()).then(|| counted(secrets.len(), "secret"));
    let found: Vec<String> = rows.into_iter().chain(secrets).collect();
    let found = if found.is_empty() { "nothing".to_owned() } else { found.join(" and ") };
    format!("{}, and found {found}.{}", examined(coverage), gaps(coverage))
}

pub(super) fn examined(coverage: &Coverage) -> String {
    format!("Examined {} in {}", counted(coverage.commands, "command"), counted(coverage.sessions, "session"))
}

/// What could not be examined. Each sentence starts with a space.
pub(super) fn gaps(coverage: &Coverage) -> String {
    let mut text = String::new();
    if coverage.unparsed > 0 {
        text +=
            &format!(" {} did not parse, and could be examined only in part.", counted(coverage.unparsed, "command"));
    }
    let results = coverage.sessions_with_only_results;
    for (count, lack) in [(coverage.sessions_without_bodies - results, "no bodies"), (results, "only a final result")] {
        if count > 0 {
            text += &format!(" {} had {lack}, and could not be examined.", counted(count, "session"));
        }
    }
    text
}

/// What the table folds or leaves out.
pub(super) fn footer(page: &Page<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    if page.lines.iter().any(|line| line.count > 1) {
        notes.push("A line shows the worst of a session's actions of one kind; --json lists each.".to_owned());
    }
    let hidden = Severity::ALL.into_iter().rev().filter(|it| *it < page.least && page.count(*it) > 0);
    let hidden: Vec<String> = hidden.map(|it| counted(page.count(it), &format!("{} row", it.name()))).collect();
    if !hidden.is_empty() {
        notes.push(format!("Not shown: {}; --severity low shows all.", hidden.join(" and ")));
    }
    notes
}

pub fn verdict(gate: &Gate<'_>) -> String {
    let flag = format!("--fail-on {}", gate.threshold.name());
    if gate.failures == 0 {
        return format!("The audit passes {flag}.");
    }
    let mut text = format!("The audit fails {flag}, with {}.", counted(gate.failures, "finding"));
    if !gate.ids.is_empty() {
        let listed = Vec::from_iter(gate.ids.iter().copied().take(LISTED_IDS)).join(", ");
        let more = if gate.ids.len() > LISTED_IDS { " and more, which --json lists" } else { "" };
        text += &format!(" After a review, --allow takes their ids: {listed}{more}.");
    }
    text
}
