//! How each state of an agent is named and drawn.

use anstyle::{AnsiColor, Style};
use maud::Markup;

use crate::analysis::states::{State, StateTimes};
use crate::render::write::charts::{self, Share};
use crate::render::write::human;
use crate::render::write::look::DIM;

pub struct StateLook {
    /// The JSON key of the time spent in the state.
    pub key: &'static str,
    pub heading: &'static str,
    /// The state's name in legends and sentences.
    pub label: &'static str,
    /// The state's class in the style sheet.
    pub class: &'static str,
    /// The character that draws the state in a terminal.
    pub sign: char,
    pub style: Style,
}

pub fn look_of(state: State) -> StateLook {
    let look = |key, heading, label, class, sign, style| StateLook { key, heading, label, class, sign, style };
    match state {
        State::Model => look("model_ms", "Model", "model", "model", '█', AnsiColor::Blue.on_default()),
        State::Tools => look("tools_ms", "Tools", "tools", "tools", '▒', AnsiColor::Yellow.on_default()),
        State::Retrying => look("retrying_ms", "Retrying", "retrying", "retrying", '×', AnsiColor::Red.on_default()),
        State::Subagents => {
            look("subagents_ms", "Subagents", "waiting on subagents", "subagents", '░', AnsiColor::Magenta.on_default())
        }
        State::User => look("user_ms", "Waiting on you", "waiting on you", "user", '·', DIM),
        State::Unknown => look("unknown_ms", "Unknown", "unknown", "unknown", '?', DIM),
    }
}

/// One bar that the states fill.
pub fn band(times: &StateTimes) -> Markup {
    let share = |state: State| {
        let StateLook { label, class, .. } = look_of(state);
        let percent = human::percent(times[state] as f64 / times.total() as f64);
        Share {
            class,
            label: format!("{label} {} ({percent})", human::duration(times[state])),
            size: times[state],
            link: None,
        }
    };
    let shares: Vec<Share> = State::ALL.into_iter().filter(|state| times[*state] > 0).map(share).collect();
    charts::band("Time by state", &shares)
}
