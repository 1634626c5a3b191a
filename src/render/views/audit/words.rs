//! The sentences of an audit.

use super::Page;
use crate::analysis::audit::gate::Gate;
use crate::render::write::human;
use crate::session::Severity;

/// The verdict names this many ids.
const LISTED_IDS: usize = 10;

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", human::count(count as u64), if count == 1 { "" } else { "s" })
}

/// How much was examined, what was found, and what could not be examined.
pub(super) fn summary(page: &Page<'_>) -> String {
    let coverage = page.coverage;
    let severities = Severity::ALL.into_iter().rev().filter(|it| page.count(*it) > 0);
    let severities: Vec<String> = severities.map(|it| format!("{} {}", page.count(it), it.name())).collect();
    let rows =
        (!page.rows.is_empty()).then(|| format!("{} ({})", counted(page.rows.len(), "action"), severities.join(", ")));
    let secrets = (!page.secrets.is_empty()).then(|| counted(page.secrets.len(), "secret"));
    let found: Vec<String> = rows.into_iter().chain(secrets).collect();
    let found = if found.is_empty() { "nothing".to_owned() } else { found.join(" and ") };
    let (commands, sessions) = (counted(coverage.commands, "command"), counted(coverage.sessions, "session"));
    let mut text = format!("Examined {commands} in {sessions}, and found {found}.");
    if coverage.unparsed > 0 {
        text +=
            &format!(" {} did not parse, and could be examined only in part.", counted(coverage.unparsed, "command"));
    }
    if coverage.sessions_without_bodies > 0 {
        let sessions = counted(coverage.sessions_without_bodies, "session");
        text += &format!(" {sessions} had no bodies, and could not be examined.");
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
