//! What an item holds, on a page: prose, a tool's input field by field, diffs and output.

use std::collections::HashMap;

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::passage::{Entry, placeholder};
use crate::analysis::diff::{self, Line};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::{human, inert, prose};
use crate::session::text::counted;
use crate::session::{Action, Change, Edit, Item, ItemKind, Outcome, Role, SharedSort, Tool};

/// The text that a session's page holds at most. Beyond it, the longest texts are shortened until it fits.
const MOST_BYTES: usize = 16_000_000;
/// Enough to tell what a text was.
const SHORTEST_BYTES: usize = 120;
/// Of longer output, the rest is folded.
const LINES_IN_VIEW: usize = 20;

pub struct Bodies<'t> {
    /// The most bytes that are shown of any one text.
    longest: usize,
    operations: HashMap<&'t str, Vec<&'t Tool>>,
}

impl<'t> Bodies<'t> {
    pub fn new(trajectory: &'t Trajectory<'_>, is_full: bool) -> Self {
        let longest = if is_full { usize::MAX } else { longest_that_fits(&trajectory.items) };
        Bodies { longest, operations: trajectory.activity.operations_by_call() }
    }

    pub fn notice(&self) -> Option<String> {
        (self.longest < usize::MAX).then(|| {
            format!(
                "This session has over {} of text, so each text is shortened to {}. abyss trajectory --full shows all of it.",
                human::bytes(MOST_BYTES as u64),
                human::bytes(self.longest as u64)
            )
        })
    }

    pub fn of(&self, Entry { item, tool, .. }: &Entry<'_>, output_id: Option<String>) -> Markup {
        let operations = tool.and_then(|tool| self.operations.get(&*tool.id)).map_or(&[][..], Vec::as_slice);
        let changed = operations.iter().flat_map(|tool| &tool.edits).filter(|edit| edit.change.is_some());
        let edits: Vec<&Edit> = changed.collect();
        let steps = operations.iter().filter(|step| step.within.is_some());
        let is_written_for_people = !item.is_injected() && !matches!(item.role(), Some(Role::System | Role::Developer));
        let output_is_prose =
            item.kind() == ItemKind::Compaction || tool.is_some_and(|tool| tool.action == Action::Spawn);
        let text = item.plain_text().unwrap_or_default();
        html! {
            @if item.text().is_some() {
                @if is_written_for_people { (self.prose(text)) } @else { (self.code(text)) }
            }
            @if let Some(input) = item.input() { (self.input(input, *tool, &edits)) }
            @for step in steps {
                p.step.failures[step.outcome == Outcome::Failed] {
                    b { (inert::line(&step.name)) } " "
                    code { (inert::text(self.start_of(step.argument.as_deref().unwrap_or_default()))) }
                    @if step.outcome == Outcome::Failed { " failed" }
                }
            }
            @for edit in edits { (self.diff(edit)) }
            @if item.output().is_some() {
                div.result id=[output_id] { @if output_is_prose { (self.prose(text)) } @else { (self.code(text)) } }
            }
            @if let Some(placeholder) = placeholder(item.attachments) { p.note { (placeholder) } }
        }
    }

    fn start_of<'s>(&self, text: &'s str) -> &'s str {
        let end = (0..=self.longest.min(text.len())).rfind(|end| text.is_char_boundary(*end));
        &text[..end.unwrap_or(0)]
    }

    fn shortening(&self, text: &str) -> Markup {
        html! { @if text.len() > self.longest { p.note { "… shortened from " (human::bytes(text.len() as u64)) } } }
    }

    fn prose(&self, text: &str) -> Markup {
        html! { div.prose { (prose::render(&inert::without_colors(self.start_of(text)))) } (self.shortening(text)) }
    }

    fn code(&self, text: &str) -> Markup {
        let shown = inert::without_colors(self.start_of(text).trim_start_matches('\n').trim_end());
        let mut line_ends = memchr::memchr_iter(b'\n', shown.as_bytes());
        let cut = line_ends.nth(LINES_IN_VIEW - 1);
        let more_lines = 1 + line_ends.count();
        html! {
            @match cut {
                Some(cut) if more_lines > LINES_IN_VIEW / 2 => {
                    pre { (shown[..cut]) }
                    // A browser drops the line break with which the rest starts.
                    details.rest { summary { (counted(more_lines, "more line")) } pre { (shown[cut..]) } }
                }
                _ if shown.is_empty() => {}
                _ => pre { (shown) },
            }
            (self.shortening(text))
        }
    }

    fn input(&self, input: &str, tool: Option<&Tool>, edits: &[&Edit]) -> Markup {
        let is_diffed = !edits.is_empty() && tool.is_some_and(|tool| tool.action == Action::Edit);
        let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(input) else {
            return if is_diffed {
                html! {}
            } else {
                self.code(input)
            };
        };
        fields.retain(|_, value| !(is_diffed && is_in_diff(value, edits)));
        html! {
            dl { @for (name, value) in &fields {
                dt { (inert::line(name)) }
                dd { @match value {
                    Value::String(text) => (self.code(text)),
                    Value::Array(items) if items.iter().any(Value::is_object) => (self.code(&format!("{value:#}"))),
                    _ => (self.code(&value.to_string())),
                } }
            } }
        }
    }

    fn diff(&self, edit: &Edit) -> Markup {
        let lines = edit.change.as_ref().map(diff::lines).unwrap_or_default();
        let mut bytes = 0;
        let fitting = lines.iter().take_while(|(_, text)| {
            bytes += text.len() + 1;
            bytes <= self.longest
        });
        let (shown, left_out) = lines.split_at(fitting.count());
        html! {
            div.diff {
                p { (inert::line(&edit.path)) }
                pre { @for run in shown.chunk_by(|(a, _), (b, _)| a == b) {
                    @match run[0].0 {
                        Line::Added => ins { (signed("+", run)) },
                        Line::Removed => del { (signed("-", run)) },
                        Line::Kept => (signed(" ", run)),
                        Line::Skip => i { (signed("", run)) },
                    }
                } }
            }
            @if !left_out.is_empty() { p.note { "… shortened by " (counted(left_out.len(), "line")) } }
        }
    }
}

fn signed(sign: &str, lines: &[(Line, &str)]) -> String {
    inert::text(&lines.iter().flat_map(|(_, text)| [sign, text, "\n"]).collect::<String>()).into_owned()
}

/// Whether a field of an edit's input only repeats its diff: the path, the old text, the new, a patch, or a list of such.
fn is_in_diff(value: &Value, edits: &[&Edit]) -> bool {
    match value {
        Value::String(text) if edits.iter().any(|edit| *edit.path == **text) => true,
        Value::String(text) => edits.iter().flat_map(|edit| &edit.change).any(|change| match change {
            Change::Replacement { before, after } => **before == **text || **after == **text,
            Change::Patch(_) => text.contains('\n'),
        }),
        Value::Array(items) => items.iter().any(|item| is_in_diff(item, edits)),
        Value::Object(fields) => fields.values().any(|field| is_in_diff(field, edits)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Short texts stay whole, and the others share what those leave.
fn longest_that_fits(items: &[Item]) -> usize {
    let texts = items.iter().flat_map(|item| [item.plain_text(), item.input()]).flatten();
    let mut lengths: Vec<usize> = texts.map(str::len).collect();
    lengths.shared_sort();
    let mut room = MOST_BYTES;
    for (position, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - position);
        if *length > share {
            return share.max(SHORTEST_BYTES);
        }
        room -= length;
    }
    usize::MAX
}
