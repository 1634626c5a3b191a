//! A timeline in each format.

mod axis;
mod chart;
mod data;
mod drawing;
pub mod page;
mod perfetto;
mod spans;
mod tracks;

use crate::analysis::states::{State, StateTimes};
use crate::analysis::timeline::Timeline;
use crate::render::views::envelope::Envelope;
use crate::render::views::states::look_of;
use crate::render::views::timeline::spans::SpanRow;
use crate::render::views::{hidden_waits, session};
use crate::render::write::block::Block;
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::render::write::{human, markdown, terminal};
use crate::session::{MAIN, SessionIndex, SharedSort};

const LISTED_NOTICES: usize = 6;

pub fn envelope(format: Format) -> Envelope {
    match format {
        Format::Perfetto => perfetto::envelope(),
        Format::Table
        | Format::Markdown
        | Format::Json
        | Format::Jsonl
        | Format::Csv
        | Format::Html
        | Format::Atif
        | Format::Folded => Envelope::new(format, &spans::table(&[], &SessionIndex::default())).with_all_blind_spots(),
    }
}

/// People get the chart, or with `lists_spans` a table.
pub fn render(timeline: &Timeline<'_>, lists_spans: bool, format: Format, look: &Look) -> String {
    let index = timeline.index;
    match format {
        Format::Json | Format::Jsonl => session::session_json(index, data::fields(timeline), format),
        Format::Csv => session::session_csv(&spans::table(&spans::rows(timeline), index)),

        Format::Perfetto => perfetto::render(timeline, look.number_of(index)),
        Format::Table => terminal::blocks(blocks(timeline, &spans::rows(timeline), lists_spans, look), look),
        Format::Markdown => markdown::blocks(blocks(timeline, &spans::rows(timeline), lists_spans, look), look),
        Format::Html | Format::Atif | Format::Folded => format.not_offered(),
    }
}

fn blocks<'a>(timeline: &'a Timeline<'a>, rows: &'a [SpanRow<'a>], lists_spans: bool, look: &Look) -> Vec<Block<'a>> {
    let index = timeline.index;
    let mut blocks = session::heading(index, timeline.window, look);
    if !lists_spans && let Some(chart) = chart::draw(timeline, look) {
        blocks.push(Block::Drawing(chart));
        blocks.extend(main_split(timeline).map(Block::Text));
        let notable: Vec<String> = rows.iter().filter_map(|row| row.notice(index)).collect();
        blocks.extend(notable.iter().take(LISTED_NOTICES).cloned().map(Block::Note));
        if notable.len() > LISTED_NOTICES {
            blocks.push(Block::Note(format!("And {} more, which --spans lists.", notable.len() - LISTED_NOTICES)));
        }
        if !timeline.waits.is_empty() {
            let waits = spans::waits(timeline);
            let note = hidden_waits::note(&waits);
            blocks.extend([Block::Heading(spans::WAITS_HEADING.to_owned()), Block::Table(waits)]);
            blocks.extend(note.map(Block::Note));
        }
    } else if rows.is_empty() {
        blocks.push(Block::Text(session::nothing_here("spans", !timeline.window.is_unbounded())));
    } else {
        blocks.push(Block::Table(spans::table(rows, index)));
    }
    blocks
}

/// Where the main agent's time in the window went, the largest share first.
fn main_split(timeline: &Timeline<'_>) -> Option<String> {
    let times = StateTimes::of(timeline.stretches(&timeline.lanes[MAIN]));
    let mut states: Vec<_> = State::ALL.into_iter().filter(|state| times[*state] > 0).collect();
    states.shared_sort_by_key(|state| std::cmp::Reverse(times[*state]));
    let shares: Vec<_> =
        states.iter().map(|state| format!("{} {}", look_of(*state).label, human::duration(times[*state]))).collect();
    (timeline.index.is_timed() && !shares.is_empty()).then(|| format!("Main agent: {}.", shares.join(", ")))
}
