//! An entry as an outline shows it.

use super::entry::{self, Entry, Piece};
use crate::formats::shared::strings::join_texts;
use crate::session::{Counters, Glance, Intake, Usage};

pub fn glance(entry: &Entry, intake: Intake) -> Glance {
    let mut glance = Glance { at: entry.heading.at, model: entry.model(), ..Glance::default() };
    let mut texts: Vec<&str> = Vec::new();
    for piece in &entry.pieces {
        texts.extend(piece.text());
        match piece {
            Piece::Kind(kind) => glance.kind.clone_from(kind),
            Piece::Message(said) | Piece::Words(said) => glance.attachments += u64::from(said.attachments),
            Piece::ToolCall { call, .. } => texts.extend(call.input.as_deref()),
            Piece::ToolResult { answer, .. } => glance.attachments += u64::from(answer.attachments),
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
    glance.text_chars = text.chars().count() as u64;
    glance.preview = (!text.is_empty()).then(|| intake.whole(&text));
    glance.counters = entry::calls(&entry.facts).find_map(|call| call.usage).map(counters).unwrap_or_default();
    glance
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
