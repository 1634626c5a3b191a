//! Recurring failures and slow commands in words.

use super::{Example, Statement, Words, among};
use crate::analysis::findings::{RecurringFailure, SlowCommand};
use crate::render::write::look::Look;
use crate::render::write::{human, width};
use crate::session::Name;
use crate::session::text::counted;

/// With this much of a command or an error, a heading fits on one line of 80 columns.
const SUBJECT_WIDTH: usize = 36;

pub(super) fn failure<'a>(failure: &'a RecurringFailure<'a>, look: &Look) -> Words<'a> {
    let target = failure.command.as_deref().filter(|_| look.has_text);
    let error = failure.error.as_ref().filter(|_| look.has_text);
    let often = format!("{} in {}", counted(failure.count, "time"), counted(failure.sessions, "session"));
    let mut evidence = Vec::new();
    let (action, command) = if failure.command.is_some() {
        let further = match failure.among_others {
            0 => String::new(),
            count => format!(", and {} as part of a longer command line", counted(count, "more time")),
        };
        evidence.push(Statement::new(&format!("One command failed {often}{further}"), target));
        evidence.extend(error.map(|(error, count)| {
            let (count, all) = (human::count(*count as u64), human::count(failure.count as u64));
            Statement::new(&format!("Of these {all} failures, {count} had this error"), Some(&**error))
        }));
        (
            "Fix the cause, or say in the project's memory file how to make the command pass at the first try.",
            "abyss tools --by target,error --limit 20",
        )
    } else {
        let error = error.map(|(error, _)| &**error);
        evidence.push(Statement::new(&format!("Tools failed with the same error {often}"), error));
        (
            "See what the agent got wrong, and put what it did not know in the project's memory file.",
            "abyss tools --by error --limit 20",
        )
    };
    evidence.extend(across_tools(&failure.tools, "failure"));
    let error = error.map(|(error, _)| &**error);
    let examples = failure.examples.iter().map(|each| Example {
        session: each.session,
        event: each.event,
        count: each.count() as u64,
        cost: each.cost,
        duration_ms: None,
        event_cost: None,
        what: "a failure".to_owned(),
        circumstance: among("one", each.count() as u64),
    });
    let subject = failure.subject().filter(|_| look.has_text).map(|text| width::fit(text, SUBJECT_WIDTH));
    let weight = if subject.is_some() { counted(failure.sessions, "session") } else { often };
    let distinction = match (subject, &failure.command) {
        (Some(command), Some(_)) => format!(" of “{command}”"),
        (Some(error), None) => format!(" with “{error}”"),
        (None, Some(_)) => " of one command".to_owned(),
        (None, None) => " with one error".to_owned(),
    };
    Words {
        kind: "recurring_failure",
        title: "Recurring failure",
        distinction,
        weight,
        evidence,
        action,
        command: Some(command.to_owned()),
        examples: examples.collect(),
        cost: failure.cost,
        duration_ms: None,
        count: failure.count as u64,
        sessions: failure.sessions,
        target,
        error,
    }
}

/// Says why a finding's count is larger than any row's in a table of tools.
fn across_tools(tools: &[(Name, usize)], noun: &str) -> Option<Statement> {
    let parts: Vec<String> = tools.iter().map(|(tool, count)| format!("{} in {tool}", counted(*count, noun))).collect();
    let (last, others) = parts.split_last().filter(|(_, others)| !others.is_empty())?;
    let words = format!("That is {} and {last}. Tables list each tool separately", others.join(", "));
    Some(Statement::new(&words, None))
}

pub(super) fn slow<'a>(slow: &'a SlowCommand<'a>, look: &Look) -> Words<'a> {
    let target = look.has_text.then_some(&*slow.command);
    let examples = slow.examples.iter().map(|each| {
        let (event, ms) = each.longest;
        Example {
            session: each.session,
            event,
            count: each.durations_ms.len() as u64,
            cost: None,
            duration_ms: Some(each.total_ms()),
            event_cost: None,
            what: format!("a run of {}", human::duration(ms)),
            circumstance: among("the longest", each.durations_ms.len() as u64),
        }
    });
    let (runs, sessions) = (counted(slow.count, "run"), counted(slow.sessions, "session"));
    let untimed = match slow.untimed {
        0 => String::new(),
        count => format!(". Tables also count {} with no recorded time", counted(count, "run")),
    };
    let mut evidence = vec![Statement::new(&format!("Agents waited for {runs} of one command in {sessions}"), target)];
    evidence.extend(across_tools(&slow.tools, "run"));
    evidence.push(Statement::new(&format!("The median run took {}{untimed}", human::duration(slow.median_ms)), None));
    Words {
        kind: "slow_command",
        title: "Slow command",
        weight: human::duration(slow.total_ms),
        evidence,
        action: "Make it faster, or name a narrower command in the project's memory file. If agents must ask before \
                 they run it, some of this is a wait for permission.",
        command: Some("abyss tools --by target --limit 20".to_owned()),
        examples: examples.collect(),
        duration_ms: Some(slow.total_ms),
        count: slow.count as u64,
        sessions: slow.sessions,
        target,
        ..Words::default()
    }
}
