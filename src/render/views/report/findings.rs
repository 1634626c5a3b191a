//! Puts each finding into words: what it is, its evidence, and one thing to do.

use crate::analysis::cache::MissCause;
use crate::analysis::findings::{Finding, Habit, OUTSIZED_TOKENS, Occurrence, PLAIN_INSTRUCTIONS};
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::Columns;
use crate::session::text::{counted, headline, path_headline};

pub const HEADING: &str = "What to change";
pub const NOTE: &str =
    "Each amount is what it cost, and not all of that can be saved. Findings overlap, so they do not add up.";

pub struct Words {
    pub title: &'static str,
    pub evidence: String,
    pub action: &'static str,
}

pub fn words(finding: &Finding<'_>, look: &Look) -> Words {
    let worst = finding
        .examples
        .iter()
        .map(|example| &example.costliest)
        .max_by_key(|instance| instance.cost)
        .expect("a finding has an example");
    let size = human::tokens(worst.measure);
    let shorten = if finding.habit == Habit::FailingCommand { headline } else { short_path };
    let subject = worst.command.as_ref().map_or(&worst.subject, |tool| &tool.argument);
    let subject = subject.as_deref().filter(|_| look.has_text).and_then(shorten);
    let named = |opening: &str| subject.as_ref().map(|subject| format!("{opening}{subject}")).unwrap_or_default();
    let many = |noun: &str| format!("{} in {}", counted(finding.count, noun), counted(finding.sessions, "session"));
    let misses =
        |when: &str| format!("{} paid again for a cached prompt {when}, once for {size} tokens.", many("call"));
    let (title, evidence, action) = match finding.habit {
        Habit::LongContext => (
            "Long-context surcharge",
            format!("{} had a prompt long enough for the higher rates, one of {size} tokens.", many("call")),
            "Compact or start a new session before the context passes the model's long-context threshold.",
        ),
        Habit::FastTier => (
            "Fast tier",
            format!("{} paid the premium of a faster tier.", many("call")),
            "Turn fast mode off for work that nobody is waiting for.",
        ),
        Habit::CacheMisses(MissCause::Idle) => (
            "Cache expired during a pause",
            misses("after a pause"),
            "Compact before a break, or go on in a new session after one.",
        ),
        Habit::CacheMisses(MissCause::ModelSwitch) => (
            "Model switched in mid-session",
            misses("after a switch of model"),
            "Choose the model at the start, or give the other model's work to a subagent.",
        ),
        Habit::CacheMisses(MissCause::Instructions | MissCause::Other) => (
            "Tools or instructions changed in mid-session",
            misses("after its tools or instructions changed"),
            "Connect MCP servers and settle the instructions before the work begins.",
        ),
        Habit::OutsizedResults => (
            "Outsized tool results",
            format!(
                "{} had {} tokens or more, and were sent again with every later call. The costliest had {size}{}.",
                many("result"),
                human::count(OUTSIZED_TOKENS),
                named(": ")
            ),
            "Have the agent read ranges, search first and trim command output, or leave bulk reading to a subagent.",
        ),
        Habit::HeavyInstructions => (
            "Heavy instructions",
            format!(
                "{} opened with over {} tokens of instructions; this is the cost of the excess. The costliest had {size}{}.",
                many("agent"),
                human::count(PLAIN_INSTRUCTIONS),
                named(", of which the largest part added was ")
            ),
            "Remove skills, MCP servers and memory that are rarely needed; abyss spend --by cause,target lists them.",
        ),
        Habit::UnusedServers => (
            "MCP servers that were never called",
            format!(
                "{} loaded tools that no session called. The costliest took {size} tokens{}.",
                counted(finding.sessions, "session"),
                named(": ")
            ),
            "Turn these servers off, or enable them only in the projects that use them.",
        ),
        Habit::FailingCommand => (
            "Commands that keep failing",
            format!(
                "{} failed again and again; this is the cost of the calls that ran them. One failed {} times{}.",
                many("command"),
                worst.measure,
                named(": ")
            ),
            "Mend the command, or write the one that works into the project's memory file.",
        ),
    };
    Words { title, evidence, action }
}

/// Shortens a finding's subject to the tool and the end of its path.
fn short_path(subject: &str) -> Option<String> {
    match subject.split_once(" of ") {
        Some((tool, target)) => Some(format!("{tool} of {}", path_headline(target)?)),
        None => path_headline(subject),
    }
}

pub fn example(example: &Occurrence<'_>, look: &Look) -> String {
    format!(
        "{} at event {} ({})",
        look.short_id(&example.session.id),
        example.costliest.event,
        human::dollars(example.cost, false)
    )
}

pub fn blocks<'a>(findings: &[Finding<'_>], look: &Look) -> Vec<Block<'a>> {
    if findings.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![Block::Heading(HEADING.to_owned())];
    for (finding, rank) in findings.iter().zip(1..) {
        let Words { title, evidence, action } = words(finding, look);
        let examples: Vec<String> = finding.examples.iter().map(|each| example(each, look)).collect();
        let cost = human::dollars(finding.cost, false);
        blocks.push(Block::Text(format!(
            "{rank}. {title}: {cost}. {evidence} {action} Look at {}.",
            examples.join(", ")
        )));
    }
    blocks.push(Block::Note(NOTE.to_owned()));
    blocks
}

pub fn node<'a>(finding: &'a Finding<'a>, look: &Look) -> Node<'a> {
    let Words { title, evidence, action } = words(finding, look);
    let sessions = Columns::of(&finding.examples)
        .data("agent", |example| &example.session.agent)
        .data("session_id", |example| &example.session.id)
        .data("event", |example| example.costliest.event)
        .data("cost_usd", |example| Cell::Dollars(Some(example.cost), false));
    Node::Object(fields![
        "kind" => finding.habit.name(),
        "title" => title,
        "cost_usd" => Cell::Dollars(Some(finding.cost), false),
        "count" => finding.count,
        "evidence" => evidence,
        "action" => action,
        "sessions" => Node::Rows(sessions.table()),
    ])
}
