//! A timeline in each format.

mod axis;
mod chart;
mod data;
mod lanes;
mod page;
mod perfetto;
mod spans;

use super::listing::{Block, for_people};
use super::view::{self, Envelope};
use super::{Format, Look, human};
use crate::analysis::states::{State, StateTimes};
use crate::analysis::timeline::Timeline;
use crate::session::{MAIN, SessionIndex};

pub(super) use data::STATE_KEYS;

pub fn envelope(format: Format) -> Envelope {
    match format {
        Format::Html => page::envelope(),
        Format::Perfetto => perfetto::envelope(),
        _ => Envelope::new(format, &spans::table(&[], &SessionIndex::default())),
    }
}

/// People get the chart, or with `lists_spans` a table.
pub fn render(timeline: &Timeline<'_>, lists_spans: bool, format: Format, look: &Look) -> String {
    let index = timeline.index;
    match format {
        Format::Json | Format::Jsonl => view::session_json(index, data::fields(timeline), format),
        Format::Csv => view::session_csv(&spans::table(&spans::rows(timeline), index)),
        Format::Html => page::render(timeline, look),
        Format::Perfetto => perfetto::render(timeline, look.number_of(index)),
        _ => {
            let rows = spans::rows(timeline);
            let waits = spans::longest_waits(&rows, index);
            let mut blocks = view::heading(index, timeline.window, look);
            match (!lists_spans).then(|| chart::draw(timeline, look)).flatten() {
                Some(chart) => {
                    blocks.push(Block::Drawing(chart));
                    blocks.extend(main_split(timeline).map(Block::Text));
                    if !waits.is_empty() {
                        blocks.extend([
                            Block::Heading("Longest waits".to_owned()),
                            Block::Table(spans::waits(&waits, index)),
                        ]);
                    }
                }
                None if rows.is_empty() => {
                    blocks.push(Block::Text(view::nothing_here("spans", !timeline.window.is_unbounded())))
                }
                None => blocks.push(Block::Table(spans::table(&rows, index))),
            }
            for_people(blocks.into_iter().chain(view::caveats(index).into_iter().map(Block::Note)), format, look)
        }
    }
}

/// Where the main agent's time in the window went, the largest share first.
fn main_split(timeline: &Timeline<'_>) -> Option<String> {
    let times = StateTimes::of(timeline.stretches(&timeline.lanes[MAIN]));
    let mut states: Vec<_> = State::ALL.into_iter().filter(|state| times[*state] > 0).collect();
    states.sort_by_key(|state| std::cmp::Reverse(times[*state]));
    let shares: Vec<_> =
        states.iter().map(|state| format!("{} {}", state.label(), human::duration(times[*state]))).collect();
    (timeline.index.is_timed() && !shares.is_empty()).then(|| format!("Main agent: {}.", shares.join(", ")))
}
