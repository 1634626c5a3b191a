//! Costly habits in words.

use super::{Example, QUOTE_WIDTH, Statement, Words, among};
use crate::analysis::cache::MissCause;
use crate::analysis::findings::{
    CostlyHabit, Habit, LONG_SESSION_TOKENS, OUTSIZED_TOKENS, Occurrence, PLAIN_INSTRUCTIONS,
};
use crate::render::write::look::{Look, shell_quoted};
use crate::render::write::{human, width};
use crate::session::text::counted;

pub(super) fn words<'a>(finding: &'a CostlyHabit<'a>, look: &Look) -> Words<'a> {
    let worst = &finding.worst.costliest;
    let target = worst.subject.as_deref().filter(|_| look.has_text);
    let quoted = match &worst.command {
        Some(tool) => tool.argument.as_deref().filter(|_| look.has_text).map(str::to_owned),
        None => target.map(|target| with_tool(worst.tool.as_deref(), target)),
    };
    // A larger instance can cost less, so a size here would read as a maximum that an example then exceeds.
    let costliest = format!("The costliest of them cost {}", human::dollars(worst.cost, false));
    let many = format!("{} in {}", counted(finding.count, noun(&finding.habit)), counted(finding.sessions, "session"));
    let misses = |when: &str| format!("{many} paid again for a cached prompt {when}");
    let on_worst = |command: &str| {
        Some(format!("abyss {command} --session {}", shell_quoted(look.short_id(&finding.worst.session.id))))
    };
    let list_misses = Some("abyss cache --top 10".to_owned());
    let (title, evidence, action, command) = match finding.habit {
        Habit::LongSessions => (
            "Long sessions",
            format!(
                "{many} had more than {} tokens of context. The amount is what the tokens above that cost",
                human::count(LONG_SESSION_TOKENS)
            ),
            "Start a new session for each task, or compact when one is done.",
            on_worst("spend"),
        ),
        Habit::LongContext => (
            "Long-context surcharge",
            format!("{many} had a prompt long enough for the higher rates. The amount is what those rates added"),
            "Compact or start a new session before the context passes the model's long-context threshold.",
            on_worst("spend"),
        ),
        Habit::FastTier => (
            "Fast tier",
            format!("{many} ran on a faster tier. The amount is what that added to the normal price"),
            "Turn fast mode off for work that nobody is waiting for.",
            None,
        ),
        Habit::CacheMisses(MissCause::Idle) => (
            "Cache expired during a pause",
            misses("after a pause"),
            "Compact before a break, or go on in a new session after one.",
            list_misses,
        ),
        Habit::CacheMisses(MissCause::ModelSwitch) => (
            "Model switched in mid-session",
            misses("after a switch of model"),
            "Choose the model at the start, or give the other model's work to a subagent.",
            list_misses,
        ),
        Habit::CacheMisses(MissCause::Instructions | MissCause::Other) => (
            "Tools or instructions changed in mid-session",
            misses("after its tools or instructions changed"),
            "Connect MCP servers and settle the instructions before the work begins.",
            list_misses,
        ),
        Habit::OutsizedResults => (
            "Outsized tool results",
            format!(
                "{many} had {} tokens or more, and were sent again with every later call. {costliest}",
                human::count(OUTSIZED_TOKENS)
            ),
            "Have the agent read ranges, search first and trim command output, or leave bulk reading to a subagent.",
            Some("abyss spend --top 10".to_owned()),
        ),
        Habit::HeavyInstructions => {
            let (parts, action, command) = match (&worst.subject, &quoted) {
                // `spend` would show one row without a target.
                (None, _) => (
                    ". The records of the costliest do not say what makes them large",
                    "Shorten the memory files (CLAUDE.md, AGENTS.md), and turn off MCP servers and skills that are \
                     rarely needed. In Claude Code, /context gives the size of each.",
                    None,
                ),
                (Some(_), quoted) => (
                    if quoted.is_some() { ". In the costliest, the largest part that can be removed is" } else { "" },
                    "Remove skills, MCP servers and memory that are rarely needed.",
                    on_worst("spend --by cause,target"),
                ),
            };
            let limit = human::count(PLAIN_INSTRUCTIONS);
            let evidence = format!(
                "{many} started with more than {limit} tokens of instructions. The amount is what the tokens above \
                 that cost{parts}"
            );
            ("Heavy instructions", evidence, action, command)
        }
        Habit::UnusedServers => (
            "MCP servers that were never called",
            format!("{} loaded tools that no session called. {costliest}", counted(finding.sessions, "session")),
            "Turn these servers off, or enable them only in the projects that use them.",
            on_worst("spend --by cause,target"),
        ),
        Habit::FailingCommand => (
            "Commands that keep failing",
            format!(
                "{many} failed again and again. The amount is what the model calls that ran them cost. One failed {}",
                counted(worst.measure, "time")
            ),
            "Mend the command, or write the one that works into the project's memory file.",
            on_worst("tools --by target,error"),
        ),
    };
    Words {
        kind: finding.habit.name(),
        title,
        weight: human::dollars(finding.cost, false),
        evidence: vec![Statement::new(&evidence, quoted.as_deref())],
        action,
        command,
        examples: finding.examples.iter().map(|each| example(each, &finding.habit)).collect(),
        cost: Some(finding.cost),
        count: finding.count,
        sessions: finding.sessions,
        target,
        ..Words::default()
    }
}

/// What a habit's instances are.
fn noun(habit: &Habit) -> &'static str {
    match habit {
        Habit::LongSessions | Habit::LongContext | Habit::FastTier | Habit::CacheMisses(_) => "call",
        Habit::OutsizedResults => "result",
        Habit::HeavyInstructions => "agent",
        Habit::UnusedServers => "definition",
        Habit::FailingCommand => "command",
    }
}

/// A long target loses its start, since a path ends in the file's name.
fn with_tool(tool: Option<&str>, target: &str) -> String {
    let opening = tool.map(|tool| format!("{} of ", width::fit(tool, QUOTE_WIDTH / 2))).unwrap_or_default();
    format!("{opening}{}", width::fit_end(target, QUOTE_WIDTH.saturating_sub(opening.chars().count())))
}

fn example<'a>(occurrence: &Occurrence<'a>, habit: &Habit) -> Example<'a> {
    let Occurrence { session, cost, count, costliest } = occurrence;
    // A failing command's cost is that of all its runs, and its event is only the first of them.
    let is_of_one_event = *habit != Habit::FailingCommand;
    let (size, amount) = (human::tokens(costliest.measure), human::dollars(costliest.cost, false));
    let what = match habit {
        Habit::LongSessions | Habit::LongContext => format!("a call with {size} tokens of context"),
        Habit::FastTier => format!("a premium of {amount}"),
        Habit::CacheMisses(_) => format!("a miss of {amount}"),
        Habit::OutsizedResults => format!("a result of {size} tokens"),
        Habit::HeavyInstructions => format!("instructions of {size} tokens"),
        Habit::UnusedServers => format!("a definition of {size} tokens"),
        Habit::FailingCommand => format!("the first of {}", counted(costliest.measure, "failure")),
    };
    let pause = costliest.pause_ms.filter(|_| *habit == Habit::CacheMisses(MissCause::Idle));
    let pause = pause.map(|ms| format!(" after a pause of {}", human::duration(ms))).unwrap_or_default();
    // Sessions are chosen by their sums, so one with many small instances needs its count to make sense.
    let others = if is_of_one_event { among("the costliest", *count) } else { String::new() };
    Example {
        session,
        event: costliest.event,
        count: *count,
        cost: Some(*cost),
        duration_ms: None,
        event_cost: is_of_one_event.then_some(costliest.cost),
        what,
        circumstance: pause + &others,
    }
}
