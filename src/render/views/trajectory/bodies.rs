//! What an item holds, on a page: prose, a tool's input field by field, diffs and output.

use std::borrow::Cow;
use std::collections::HashMap;

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::folding::{folded, reason_line};
use super::passage::{Entry, placeholder};
use crate::analysis::diff::{self, Line};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::{human, inert, prose};
use crate::session::text::counted;
use crate::session::{Action, Change, Edit, Item, ItemKind, Outcome, Role, SharedSort, Text, Tool};

/// The text that a session's page holds at most. Beyond it, the longest texts are shortened until it fits.
const MOST_BYTES: usize = 16_000_000;
/// Enough to tell what a text was.
const SHORTEST_BYTES: usize = 120;

pub struct Bodies<'t> {
    /// The most bytes that are shown of any one text.
    longest: usize,
    operations: HashMap<&'t str, Vec<&'t Tool>>,
    is_timed: bool,
}

impl<'t> Bodies<'t> {
    pub fn new(trajectory: &'t Trajectory<'_>, is_full: bool) -> Self {
        let longest = if is_full { usize::MAX } else { longest_that_fits(&trajectory.items) };
        Bodies { longest, operations: trajectory.activity.operations_by_call(), is_timed: trajectory.index.is_timed() }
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
        let action = tool.map(|tool| tool.action);
        let is_command = matches!(action, Some(Action::Run | Action::Script));
        let text = |is_prose: bool| match plain(item) {
            Some(text) if is_prose || !item.reports.is_empty() => self.prose(text),
            Some(text) => self.code(text, text.as_written(), is_command && item.outcome() == Outcome::Failed),
            None => html! {},
        };
        let request = html! {
            @if let Some(input) = item.given() { (self.input(input, *tool, &edits)) }
            @for step in steps { (self.step(step)) }
            @for edit in &edits { (self.diff(edit)) }
        };
        let result = html! {
            @if item.output().is_some() {
                div.result id=[output_id] { (text(item.kind() == ItemKind::Compaction || action == Some(Action::Spawn))) }
            }
        };
        html! {
            @if item.text().is_some() {
                (text(!item.is_injected() && !matches!(item.role(), Some(Role::System | Role::Developer))))
            }
            // A command's output makes sense only after the command. Of any other tool, the error matters most.
            @if item.outcome().is_error() && !is_command {
                (result)
                @if !edits.is_empty() { p.note { "The change that it asked for:" } }
                (request)
            } @else {
                (request) (result)
            }
            @if let Some(placeholder) = placeholder(item.attachments) { p.note { (placeholder) } }
        }
    }

    fn step(&self, step: &Tool) -> Markup {
        html! {
            p.step.failures[step.outcome.is_error()] {
                b { (inert::line(&step.name)) } " "
                code { (inert::text(self.start_of(step.argument.as_deref().unwrap_or_default()))) }
                @if let Some(ms) = step.duration_ms().filter(|ms| self.is_timed && *ms > 0) { " " (human::duration(ms)) }
                @if step.outcome == Outcome::Failed { " failed" }
                @if step.outcome == Outcome::Denied { " denied" }
            }
        }
    }

    fn start_of<'s>(&self, text: &'s str) -> &'s str {
        let end = (0..=self.longest.min(text.len())).rfind(|end| text.is_char_boundary(*end));
        &text[..end.unwrap_or(0)]
    }

    fn shortening(&self, text: &str) -> Markup {
        html! { @if text.len() > self.longest { p.note { "… shortened from " (human::bytes(text.len() as u64)) } } }
    }

    fn prose(&self, text: &Text) -> Markup {
        let shown = inert::without_colors(self.start_of(text));
        html! { div.prose { (prose::render(&shown)) } (self.shortening(text.as_written())) }
    }

    fn tidied<'s>(&self, text: &'s str) -> Cow<'s, str> {
        inert::without_colors(self.start_of(text).trim_start_matches('\n').trim_end())
    }

    /// `written` is the text before any mask. The output of a command that `has_failed` opens where it says why.
    fn code(&self, text: &str, written: &str, has_failed: bool) -> Markup {
        let shown = self.tidied(text);
        let whole = if text == written { Cow::from(&*shown) } else { self.tidied(written) };
        let reason = has_failed.then(|| reason_line(&whole)).flatten();
        html! { (folded(&shown, &whole, reason)) (self.shortening(written)) }
    }

    fn input(&self, input: &Text, tool: Option<&Tool>, edits: &[&Edit]) -> Markup {
        let is_diffed = !edits.is_empty() && tool.is_some_and(|tool| tool.action == Action::Edit);
        let parsed = |input: &str| serde_json::from_str::<Map<String, Value>>(input).ok();
        let Some(fields) = parsed(input) else {
            return if is_diffed {
                html! {}
            } else {
                self.code(input, input.as_written(), false)
            };
        };
        let written = (**input != **input.as_written()).then(|| parsed(input.as_written())).flatten();
        let written = written.as_ref().filter(|written| written.len() == fields.len()).unwrap_or(&fields);
        let shown =
            fields.iter().zip(written.values()).filter(|((_, value), _)| !(is_diffed && is_in_diff(value, edits)));
        html! {
            dl { @for ((name, value), written) in shown {
                dt { (inert::line(name)) }
                dd { (self.code(&field_text(value), &field_text(written), false)) }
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

/// The item's text or output, as people want to read it.
fn plain(item: &Item) -> Option<&Text> {
    // Of a command that failed in silence, the wrapper has at least the exit code.
    let tells = |plain: &&Text| item.outcome() != Outcome::Failed || !plain.trim().is_empty();
    item.plain.as_ref().filter(tells).or(item.said()).or(item.output().map(|output| &output.text))
}

fn field_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Array(items) if items.iter().any(Value::is_object) => format!("{value:#}").into(),
        _ => value.to_string().into(),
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
    let texts = items.iter().flat_map(|item| [plain(item), item.given()]).flatten();
    let mut lengths: Vec<usize> = texts.map(|text| text.as_written().len()).collect();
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
