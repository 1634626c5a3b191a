//! An entry as an outline shows it.

use super::entry::{self, Entry, Piece};
use crate::formats::shared::strings::join_texts;
use crate::session::{Counters, EventSummary, Intake, Usage};

pub fn summary(entry: &Entry, intake: Intake) -> EventSummary {
    let mut summary = EventSummary { at: entry.heading.at, model: entry.model(), ..EventSummary::default() };
    let mut texts: Vec<&str> = Vec::new();
    for piece in &entry.pieces {
        texts.extend(piece.text());
        match piece {
            Piece::Kind(kind) => summary.kind.clone_from(kind),
            Piece::Message(said) | Piece::Words(said) => summary.attachments += u64::from(said.attachments),
            Piece::ToolCall { call, .. } => texts.extend(call.input.as_deref()),
            Piece::ToolResult { answer, .. } => summary.attachments += u64::from(answer.attachments),
            Piece::Responding(_)
            | Piece::Additions(_)
            | Piece::Compaction { .. }
            | Piece::Failure { .. }
            | Piece::Permission { .. }
            | Piece::Steps(..)
            | Piece::Return => {}
        }
    }
    let text = join_texts(texts.into_iter());
    summary.text_chars = text.chars().count() as u64;
    summary.preview = (!text.is_empty()).then(|| intake.whole(&text));
    summary.counters = entry::calls(&entry.facts).find_map(|call| call.usage).map(counters).unwrap_or_default();
    summary
}

fn counters(usage: Usage) -> Counters {
    let counter = |tokens: u64| i64::try_from(tokens).ok();
    Counters {
        input: counter(usage.input),
        cache_read: counter(usage.cache_read),
        cache_write: counter(usage.cache_write),
        output: counter(usage.output),
        reasoning: counter(usage.reasoning),
        total: counter(usage.total()),
    }
}
