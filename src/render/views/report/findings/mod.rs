//! Shows each finding: what it is, its evidence, one thing to do, and where to look.

mod costs;
pub mod page;
mod tools;

use crate::analysis::findings::Finding;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::json::{Node, fields};
use crate::render::write::look::Look;
use crate::render::write::{human, width};
use crate::session::{EventNo, Money, SessionIndex};

const HEADING: &str = "What to change";
const NOTE: &str =
    "An amount is what the habit cost, and not all of it can be saved. Findings overlap, so do not add them up.";
const COMMANDS_NOTE: &str = "Run each “More” command with this report's filters and paths.";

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
    evidence: Vec<Statement>,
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

/// A sentence of evidence.
struct Statement {
    sentence: String,
    /// The file, command or error that the sentence ends by announcing. It has a line of its own, so that no wrap
    /// breaks it.
    quote: Option<String>,
}

impl Statement {
    /// `words` lack their last stop, which depends on whether a quote follows.
    fn new(words: &str, quoted: Option<&str>) -> Statement {
        let quote = quoted
            .map(|text| width::fit(&text.split_whitespace().collect::<Vec<_>>().join(" "), QUOTE_WIDTH).into_owned());
        Statement { sentence: format!("{words}{}", if quote.is_some() { ':' } else { '.' }), quote }
    }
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

/// The words after an example that is one of `count` in its session. `which` says how it was chosen.
fn among(which: &str, count: u64) -> String {
    if count > 1 { format!(", {which} of {} in that session", human::count(count)) } else { String::new() }
}

pub fn blocks<'a>(findings: &[Finding<'_>], look: &Look) -> Vec<Block<'a>> {
    if findings.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![Block::Heading(HEADING.to_owned())];
    for (finding, rank) in findings.iter().zip(1..) {
        let words = words(finding, look);
        let mut lines = Vec::new();
        for statement in &words.evidence {
            lines.push(statement.sentence.clone());
            lines.extend(statement.quote.iter().map(|quote| format!("  {quote}")));
        }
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
    let evidence = words.evidence.iter().flat_map(|it| [Some(&*it.sentence), it.quote.as_deref()]).flatten();
    let evidence = evidence.collect::<Vec<_>>().join(" ");
    Node::Object(fields![
        "kind" => words.kind,
        "title" => words.title,
        "cost_usd" => Cell::Dollars(words.cost, false),
        "count" => words.count,
        "evidence" => evidence,
        "action" => words.action,
        "sessions" => Node::List(words.examples.iter().map(example).collect()),
        "session_count" => words.sessions,
        "duration_ms" => words.duration_ms,
        "target" => words.target,
        "error" => words.error,
        "command" => words.command,
    ])
}
