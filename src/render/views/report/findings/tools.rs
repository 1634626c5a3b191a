//! Recurring failures and slow commands in words.

use super::{Example, Words, quote};
use crate::analysis::findings::{RecurringFailure, SlowCommand};
use crate::render::write::look::Look;
use crate::render::write::{human, width};
use crate::session::text::counted;

/// With this much of a command or an error, a heading fits on one line of 80 columns.
const SUBJECT_WIDTH: usize = 36;

pub(super) fn failure<'a>(failure: &'a RecurringFailure<'a>, look: &Look) -> Words<'a> {
    let target = failure.command.as_deref().filter(|_| look.has_text);
    let error = failure.error.as_ref().filter(|_| look.has_text);
    let times = counted(failure.count, "time");
    let (evidence, action, command) = if failure.command.is_some() {
        let further = match failure.among_others {
            0 => String::new(),
            count => format!(", and {count} more as part of a longer command line"),
        };
        let announced = match (target, error) {
            (None, _) => ".".to_owned(),
            (Some(_), None) => ":".to_owned(),
            (Some(_), Some((_, count))) => format!(". The command, and what {count} of the {} said:", failure.count),
        };
        (
            format!("One command failed {times}{further}{announced}"),
            "Fix what it trips over, or say in the project's memory file how to pass it at the first try.",
            "abyss tools --by target,error --limit 20",
        )
    } else {
        (
            format!("Tools failed {times} with the same error{}", if error.is_some() { ":" } else { "." }),
            "See what the agent got wrong, and put what it did not know in the project's memory file.",
            "abyss tools --by error --limit 20",
        )
    };
    let error = error.map(|(error, _)| &**error);
    let examples = failure.examples.iter().map(|each| Example {
        session: each.session,
        event: each.event,
        count: each.count() as u64,
        cost: each.cost,
        duration_ms: None,
        event_cost: None,
        what: "a failure".to_owned(),
        circumstance: match each.count() {
            1 => String::new(),
            count => format!(", one of {count} there"),
        },
    });
    let subject = failure.subject().filter(|_| look.has_text).map(|text| width::fit(text, SUBJECT_WIDTH));
    let distinction = match (subject, &failure.command) {
        (Some(command), Some(_)) => format!(" of “{command}”"),
        (Some(error), None) => format!(" with “{error}”"),
        (None, Some(_)) => format!(" of a command, {times}"),
        (None, None) => format!(" with one error, {times}"),
    };
    Words {
        kind: "recurring_failure",
        title: "Recurring failure",
        distinction,
        weight: counted(failure.sessions, "session"),
        evidence,
        quotes: target.into_iter().chain(error).map(quote).collect(),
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
            circumstance: match each.durations_ms.len() {
                1 => String::new(),
                runs => format!(", the longest of {runs} there"),
            },
        }
    });
    Words {
        kind: "slow_command",
        title: "Slow command",
        weight: human::duration(slow.total_ms),
        evidence: format!(
            "Agents waited for {} of one command in {}, with a median of {}{}",
            counted(slow.count, "run"),
            counted(slow.sessions, "session"),
            human::duration(slow.median_ms),
            if target.is_some() { ":" } else { "." }
        ),
        quotes: target.into_iter().map(quote).collect(),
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
