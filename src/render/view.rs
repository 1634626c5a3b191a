//! What the views of single sessions share: their headings, and the document around one session or many.

use super::cell::Cell;
use super::json::{self, Fields, Node, SCHEMA_VERSION, fields};
use super::listing::Block;
use super::table::{Columns, Table};
use super::{Context, Format, Look, csv, html, human, usage};
use crate::analysis::summary::Spend;
use crate::session::text::counted;
use crate::session::{Gap, SessionIndex, Window};

/// What goes before, between and after the sessions of a document.
pub struct Envelope {
    frame: Frame,
    pub separator: &'static str,
}

enum Frame {
    Text { opening: String, closing: &'static str },
    Json,
    Page { title: &'static str, script: Option<&'static str> },
}

impl Envelope {
    /// `columns` is the table of the view's CSV, with or without rows.
    pub(super) fn new(format: Format, columns: &Table<'_>) -> Envelope {
        match format {
            Format::Json => Envelope { frame: Frame::Json, separator: ",\n" },
            Format::Csv => Envelope::plain(csv::header(columns), "", ""),
            Format::Jsonl | Format::Atif => Envelope::plain(String::new(), "", ""),
            _ => Envelope::plain(String::new(), "\n", ""),
        }
    }

    pub(super) fn plain(opening: String, separator: &'static str, closing: &'static str) -> Envelope {
        Envelope { frame: Frame::Text { opening, closing }, separator }
    }

    /// `title` is that of a page with several sessions.
    pub(super) fn page(title: &'static str, script: Option<&'static str>) -> Envelope {
        Envelope { frame: Frame::Page { title, script }, separator: "" }
    }

    /// `only` is the document's session, if it has just one.
    pub fn opening(&self, only: Option<&SessionIndex>) -> String {
        match &self.frame {
            Frame::Text { opening, .. } => opening.clone(),
            Frame::Json => format!("{{\"schema_version\":{SCHEMA_VERSION},\"sessions\":[\n"),
            Frame::Page { title: general, script } => html::opening(only.map_or(general, title), *script),
        }
    }

    pub fn closing(&self, context: &Context<'_>) -> String {
        match self.frame {
            Frame::Text { closing, .. } => closing.to_owned(),
            Frame::Json => format!("\n],{}\n", &json::compact(&Node::Object(context.closing_fields()))[1..]),
            Frame::Page { script, .. } => html::closing(context, true, script),
        }
    }
}

/// A session's part of a JSON or JSONL document.
pub(super) fn session_json<'a>(index: &'a SessionIndex, rest: Fields<'a>, format: Format) -> String {
    let mut fields = fields!["agent" => &index.agent, "session_id" => &index.id, "title" => index.title.as_deref()];
    fields.extend(rest);
    json::compact(&Node::Object(fields)) + if format == Format::Jsonl { "\n" } else { "" }
}

pub(super) fn session_csv(table: &Table<'_>) -> String {
    let mut rows = Vec::new();
    csv::write_rows(table, &mut rows).expect("memory takes any write");
    String::from_utf8(rows).expect("written from strings")
}

impl<'a, T> Columns<'a, T> {
    /// The columns that tell a CSV row's session.
    pub(super) fn of_session(rows: &'a [T], index: &'a SessionIndex) -> Self {
        Columns::of(rows).data("agent", |_| &index.agent).data("session_id", |_| &index.id)
    }
}

pub(super) fn title(index: &SessionIndex) -> &str {
    index.title.as_deref().unwrap_or("Untitled session")
}

/// The agent, id, start, length, tokens and cost.
pub(super) fn facts(index: &SessionIndex, look: &Look) -> String {
    let spend = Spend::of(&index.calls);
    let facts = [
        Some(index.agent.to_string()),
        Some(look.short_id(&index.id).to_owned()),
        index.span.start.map(|start| human::time(start, &look.zone, "%Y-%m-%d %H:%M %Z")),
        index.span.duration_ms().map(human::duration),
        spend.usage.map(|usage| format!("{} tokens", human::tokens(usage.total()))),
        spend.usage.map(|_| usage::cost(&spend).for_people(look)),
    ];
    human::facts(facts)
}

/// The session's title and facts, and the window if it is clipped.
pub(super) fn heading<'a>(index: &SessionIndex, window: Window, look: &Look) -> Vec<Block<'a>> {
    let mut blocks = vec![Block::Title(title(index).to_owned()), Block::Note(facts(index, look))];
    blocks.extend(human::window(window, &look.zone).map(Block::Note));
    blocks
}

pub(super) fn gaps<'a>(index: &SessionIndex) -> Cell<'a> {
    Cell::List(index.gaps.iter().map(|gap| gap.name()).collect())
}

/// Sentences on what the source cannot show.
pub(super) fn caveats(index: &SessionIndex) -> Vec<String> {
    caveats_on(index, |_| true)
}

/// Those of them that concern the conversation.
pub(super) fn text_caveats(index: &SessionIndex) -> Vec<String> {
    caveats_on(index, |gap| matches!(gap, Gap::Bodies | Gap::MainAgent | Gap::SubagentIds))
}

fn caveats_on(index: &SessionIndex, matters: fn(Gap) -> bool) -> Vec<String> {
    let gaps: Vec<_> = index.gaps.iter().filter(|gap| matters(**gap)).map(|gap| gap.explanation()).collect();
    let caveats = [
        (!gaps.is_empty()).then(|| format!("Not recorded: {}.", gaps.join("; "))),
        index.truncated.then(|| "Earlier events of this session are not in the input.".to_owned()),
        (index.missing_subagents > 0)
            .then(|| format!("Started, but not in the input: {}.", counted(index.missing_subagents, "subagent"))),
    ];
    caveats.into_iter().flatten().collect()
}

pub(super) fn nothing_here(things: &str, is_partial: bool) -> String {
    format!("No {things}{}.", if is_partial { " in this part of the session" } else { "" })
}
