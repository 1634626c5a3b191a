//! Shows each finding: what it is, its evidence, one thing to do, and where to look.

mod costs;
pub mod page;
mod tools;

use crate::analysis::findings::Finding;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::width;
use crate::session::{EventNo, Money, SessionIndex};

const HEADING: &str = "What to change";
const NOTE: &str =
    "Each amount is what it cost, and not all of that can be saved. Findings overlap, so they do not add up.";
const COMMANDS_NOTE: &str = "Give the commands this report's filters and paths.";

/// A quote of this width fits on one indented line of 80 columns.
const QUOTE_WIDTH: usize = 74;

#[derive(Default)]
struct Words<'a> {
    kind: &'static str,
    title: &'static str,
    /// The words after the title that tell this finding from others of its kind.
    distinction: String,
    /// The figure by which the finding is judged.
    weight: String,
    evidence: String,
    /// The file, command or error that the evidence ends by announcing. Each has a line of its own, so that no wrap
    /// breaks it.
    quotes: Vec<String>,
    action: &'static str,
    /// The abyss command that shows more.
    command: Option<String>,
    examples: Vec<Example<'a>>,
    cost: Option<Money>,
    duration_ms: Option<u64>,
    count: u64,
    sessions: usize,
    target: Option<&'a str>,
    error: Option<&'a str>,
}

/// A session to open. `count`, `cost` and `duration_ms` are the finding's sums in that session.
struct Example<'a> {
    session: &'a SessionIndex,
    event: EventNo,
    count: u64,
    cost: Option<Money>,
    duration_ms: Option<u64>,
    event_cost: Option<Money>,
    /// What is at the event, with the one figure that the event's entry also shows.
    what: String,
    /// The words that follow `what`, if any.
    circumstance: String,
}

impl Words<'_> {
    fn heading(&self) -> String {
        format!("{}{}: {}", self.title, self.distinction, self.weight)
    }
}

impl Example<'_> {
    fn text(&self, look: &Look) -> String {
        format!("{}, event {}: {}{}", look.short_id(&self.session.id), self.event, self.what, self.circumstance)
    }
}

fn words<'a>(finding: &'a Finding<'a>, look: &Look) -> Words<'a> {
    match finding {
        Finding::Costly(habit) => costs::words(habit, look),
        Finding::Failure(failure) => tools::failure(failure, look),
        Finding::Slow(slow) => tools::slow(slow, look),
    }
}

fn quote(text: &str) -> String {
    width::fit(&text.split_whitespace().collect::<Vec<_>>().join(" "), QUOTE_WIDTH).into_owned()
}

pub fn blocks<'a>(findings: &[Finding<'_>], look: &Look) -> Vec<Block<'a>> {
    if findings.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![Block::Heading(HEADING.to_owned())];
    for (finding, rank) in findings.iter().zip(1..) {
        let words = words(finding, look);
        let mut lines = vec![words.evidence.clone()];
        lines.extend(words.quotes.iter().map(|quote| format!("  {quote}")));
        lines.push(words.action.to_owned());
        lines.extend(words.examples.iter().map(|example| format!("Look at {}", example.text(look))));
        lines.extend(words.command.iter().map(|command| format!("More: {command}")));
        blocks.push(Block::Numbered(rank, words.heading(), lines));
    }
    blocks.push(Block::Note(format!("{NOTE} {COMMANDS_NOTE}")));
    blocks
}

pub fn node<'a>(finding: &'a Finding<'a>, look: &Look) -> Node<'a> {
    let words = words(finding, look);
    let example = |example: &Example<'a>| {
        Node::Object(fields![
            "agent" => &example.session.agent,
            "session_id" => &example.session.id,
            "event" => example.event,
            "cost_usd" => Cell::Dollars(example.cost, false),
            "count" => example.count,
            "duration_ms" => example.duration_ms,
            "event_cost_usd" => Cell::Dollars(example.event_cost, false),
        ])
    };
    let evidence = format!("{} {}", words.evidence, words.quotes.join(" – "));
    Node::Object(fields![
        "kind" => words.kind,
        "title" => words.title,
        "cost_usd" => Cell::Dollars(words.cost, false),
        "count" => words.count,
        "evidence" => evidence.trim_end().to_owned(),
        "action" => words.action,
        "sessions" => Node::List(words.examples.iter().map(example).collect()),
        "session_count" => words.sessions,
        "duration_ms" => words.duration_ms,
        "target" => words.target,
        "error" => words.error,
        "command" => words.command,
    ])
}
