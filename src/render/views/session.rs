//! What the views of single sessions share: their headings, caveats and rows.

use super::gaps::{Gaps, hides_text};
use super::usage;
use crate::analysis::filter::Filter;
use crate::analysis::summary::{Spend, counted_calls};
use crate::render::write::block::Block;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Fields, Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Table};
use crate::render::write::{csv, human};
use crate::session::{Compaction, SessionIndex, Window};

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

/// The person, agent, id, start, length, tokens and cost.
pub(super) fn facts(index: &SessionIndex, look: &Look) -> String {
    let spend = Spend::of(&index.calls);
    let facts = [
        index.folder.as_deref().filter(|person| **person != *index.agent).map(str::to_owned),
        Some(index.agent.to_string()),
        Some(look.short_id(&index.id).to_owned()),
        index.span.start.map(|start| human::time(start, &look.zone, "%Y-%m-%d %H:%M %Z")),
        index.length_ms(index.span).map(human::duration),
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

/// What a report counts of a session, if that is not all of it.
pub(super) fn reported_part<'a>(index: &SessionIndex, filter: &Filter, look: &Look) -> Option<Block<'a>> {
    let counted: Vec<_> = counted_calls(index, filter).collect();
    if counted.len() == counted_calls(index, &Filter::default()).count() {
        return None;
    }
    let spend = Spend::of(counted.iter().copied());
    let figures = if counted.is_empty() {
        "none".to_owned()
    } else {
        format!("{} tokens and {}", human::tokens(spend.tokens()), usage::cost(&spend).for_people(look))
    };
    let window = human::window(filter.window, &look.zone);
    let scope = window.map(|window| format!(" ({}{})", window[..1].to_lowercase(), &window[1..]));
    Some(Block::Note(format!("The report counts {figures} of this{}.", scope.unwrap_or_default())))
}

/// Sentences on what the source cannot show.
pub(super) fn caveats(index: &SessionIndex) -> Vec<String> {
    Gaps::of(index).sentences(|_| true)
}

/// The caveats that concern the conversation.
pub(super) fn text_caveats(index: &SessionIndex) -> Vec<String> {
    Gaps::of(index).sentences(hides_text)
}

pub(super) fn nothing_here(things: &str, is_partial: bool) -> String {
    format!("No {things}{}.", if is_partial { " in this part of the session" } else { "" })
}

/// `160.2k → 24.1k tokens`, if either side is known.
pub(super) fn context_change(compaction: &Compaction) -> Option<String> {
    let size = |tokens: Option<u64>| tokens.map_or("?".to_owned(), human::tokens);
    compaction.tokens_before.or(compaction.tokens_after)?;
    Some(format!("{} → {} tokens", size(compaction.tokens_before), size(compaction.tokens_after)))
}
