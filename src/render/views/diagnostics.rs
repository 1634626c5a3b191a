//! What could not be read or priced, for programs and for people.

use super::caveats::{Caveats, Topic};
use crate::render::write::cell::Cell;
use crate::render::write::human;
use crate::render::write::json::{Node, fields};
use crate::session::text::counted;
use crate::session::{Diagnostics, Problem, Undated, sorted_names};

/// More problems than this are counted, not listed.
const LISTED_PROBLEMS: usize = 8;
const LISTED_PER_FILE: usize = 3;

fn problem_node<'a>(problem: Problem) -> Node<'a> {
    Node::Object(fields![
        "path" => problem.path.to_string(),
        "line" => problem.line,
        "kind" => problem.kind.name(),
        "message" => problem.message,
    ])
}

pub(super) fn node<'a>(diagnostics: &'a Diagnostics, caveats: &'a Caveats) -> Node<'a> {
    let unknown_types = diagnostics.formats.iter().flat_map(|(format, tally)| {
        let describe =
            |(kind, count): (&String, &u64)| fields!["format" => *format, "type" => kind.clone(), "records" => *count];
        tally.unknown_types.iter().map(describe).map(Node::Object)
    });
    Node::Object(fields![
        "files" => diagnostics.files,
        "other_files" => diagnostics.other_files.len(),
        "damaged_files" => diagnostics.damaged_files(),
        "damaged_lines" => diagnostics.damaged_lines,
        "duplicate_calls" => diagnostics.duplicate_calls(),
        "incomplete_calls" => caveats.incomplete_calls,
        "estimated_missing_output_tokens" => caveats.undercount.output_tokens,
        "estimated_missing_usd" => Cell::Dollars(caveats.undercount.known_cost(), false),
        "undated_tokens_left_out" => diagnostics.undated.tokens,
        "undated_usd_left_out" => Cell::Dollars(diagnostics.undated.known_cost(), diagnostics.undated.has_unpriced_calls),
        "unpriced_models" => Cell::List(sorted_names(caveats.unpriced_models.iter().map(|model| &**model))),
        "unknown_types" => Node::List(unknown_types.collect()),
        "notes" => Cell::List(notes(diagnostics, caveats).map(String::as_str).collect()),
        "problems" => Node::List(diagnostics.listed_problems().into_iter().map(problem_node).collect()),
        "unlisted_problems" => diagnostics.unlisted_problems(),
    ])
}

/// A few lines on everything that makes the result less than whole, however much of it there is.
pub fn warnings(diagnostics: &Diagnostics, caveats: &Caveats) -> Vec<String> {
    damage(diagnostics).into_iter().chain(unpriced(caveats)).chain(notes(diagnostics, caveats).cloned()).collect()
}

pub fn damage(diagnostics: &Diagnostics) -> Vec<String> {
    let problems = diagnostics.listed_problems();
    let by_file = problems.chunk_by(|a, b| a.path == b.path);
    let listed = by_file.flat_map(|problems| problems.iter().take(LISTED_PER_FILE)).take(LISTED_PROBLEMS);
    let mut lines: Vec<String> = listed.map(Problem::to_string).collect();
    let unlisted = (problems.len() - lines.len()) as u64 + diagnostics.unlisted_problems();
    if unlisted > 0 {
        let more = counted(unlisted, "more problem");
        let files = counted(diagnostics.damaged_files(), "damaged file");
        let listed = if diagnostics.unlisted_problems() == 0 { "them".to_owned() } else { problems.len().to_string() };
        lines.push(format!("{more}, {files} in all; `abyss check` lists {listed}."));
    }
    lines
}

pub fn unpriced(caveats: &Caveats) -> Option<String> {
    let mut models = sorted_names(caveats.unpriced_models.iter().map(|model| &**model));
    models.truncate(LISTED_PROBLEMS);
    let others = if caveats.unpriced_models.len() > models.len() { " and others" } else { "" };
    let calls = match (caveats.unpriced_calls - caveats.unpriced_remainders, caveats.unpriced_remainders) {
        (calls, 0) => counted(calls, "call"),
        (0, _) => "usage that is not itemised".to_owned(),
        (calls, _) => format!("{}, and usage that is not itemised", counted(calls, "call")),
    };
    (!models.is_empty()).then(|| {
        format!(
            "No price for {}{others} ({calls}): cost is a lower bound. --prices FILE adds prices.",
            models.join(", ")
        )
    })
}

pub(super) fn incomplete(caveats: &Caveats) -> Option<String> {
    if caveats.incomplete_calls == 0 {
        return None;
    }
    let share = human::percent(caveats.incomplete_calls as f64 / caveats.calls.max(caveats.incomplete_calls) as f64);
    let calls = counted(caveats.incomplete_calls, "call");
    let mut note =
        format!("Tokens may be too low: {calls} ({share} of all) recorded no usage, or no final count of output.");
    if caveats.undercount.output_tokens > 0 {
        let tokens = human::count(caveats.undercount.output_tokens);
        let cost = caveats.undercount.known_cost().map(|cost| format!(" ({})", human::dollars(cost, false)));
        note += &format!(" Their text suggests about {tokens} more output tokens{}.", cost.unwrap_or_default());
    }
    Some(note)
}

/// `1,200 tokens ($0.04)`
pub(super) fn undated_amount(undated: Undated) -> String {
    let cost = undated.known_cost().map(|cost| human::dollars(cost, undated.has_unpriced_calls));
    format!("{} tokens ({})", human::count(undated.tokens), cost.as_deref().unwrap_or("unpriced"))
}

pub fn undated_note(undated: Undated) -> Option<String> {
    (undated.sessions > 0).then(|| {
        format!(
            "Left out of the window: {} with no recorded time, in {}. Undated usage counts only without a window.",
            undated_amount(undated),
            counted(undated.sessions, "session")
        )
    })
}

pub fn notes<'a>(diagnostics: &'a Diagnostics, caveats: &'a Caveats) -> impl Iterator<Item = &'a String> {
    diagnostics.notes.iter().chain(caveats.notes.iter().map(|(_, note)| note))
}

/// The notes on these topics, and those on the run itself, such as what its filters left out.
pub fn notes_on(topics: &[Topic], diagnostics: &Diagnostics, caveats: &Caveats) -> Vec<String> {
    let on_topics = caveats.notes.iter().filter(|(topic, _)| topics.contains(topic)).map(|(_, note)| note);
    let unpriced = unpriced(caveats).filter(|_| topics.contains(&Topic::Unpriced));
    unpriced.into_iter().chain(diagnostics.notes.iter().chain(on_topics).cloned()).collect()
}
