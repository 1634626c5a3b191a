//! The dimensions that results can be grouped by.

use std::cell::Cell;
use std::cmp::Ordering;

use jiff::tz::TimeZone;
use jiff::{ToSpan, ZonedDateTime};

use crate::session::{AgentNo, Call, SessionIndex, Time, TurnNo, as_written};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Model,
    Provider,
    Agent,
    Session,
    Project,
    Branch,
    Device,
    Subagent,
    Purpose,
    Hour,
    Day,
    Week,
    Month,
    /// The first folder under a path of the input. A team's archive has one for each person.
    Person,
    Repo,
    Turn,
    Version,
    Skill,
    // This dimension and those after it divide a single call, so only `spend` and `tools` have them.
    Cause,
    Tool,
    Target,
    /// Why a tool failed, which only `tools` has.
    Error,
}

/// Each dimension with its name and its heading.
const DIMENSIONS: [(Dimension, &str, &str); 22] = [
    (Dimension::Model, "model", "Model"),
    (Dimension::Provider, "provider", "Provider"),
    (Dimension::Agent, "agent", "Agent"),
    (Dimension::Session, "session", "Session"),
    (Dimension::Project, "project", "Project"),
    (Dimension::Branch, "branch", "Branch"),
    (Dimension::Device, "device", "Device"),
    (Dimension::Subagent, "subagent", "Subagent"),
    (Dimension::Purpose, "purpose", "Purpose"),
    (Dimension::Hour, "hour", "Hour"),
    (Dimension::Day, "day", "Day"),
    (Dimension::Week, "week", "Week"),
    (Dimension::Month, "month", "Month"),
    (Dimension::Person, "person", "Person"),
    (Dimension::Repo, "repo", "Repo"),
    (Dimension::Turn, "turn", "Turn"),
    (Dimension::Version, "version", "Version"),
    (Dimension::Skill, "skill", "Skill"),
    (Dimension::Cause, "cause", "Cause"),
    (Dimension::Tool, "tool", "Tool"),
    (Dimension::Target, "target", "Target"),
    (Dimension::Error, "error", "Error"),
];

impl Dimension {
    pub fn all() -> impl Iterator<Item = Dimension> {
        DIMENSIONS.iter().map(|(dimension, ..)| *dimension)
    }

    /// The word that people type and read.
    pub fn name(self) -> &'static str {
        DIMENSIONS[self as usize].1
    }

    /// The word in JSON and CSV, which flags accept too.
    pub fn key(self) -> &'static str {
        if self == Dimension::Person { "folder" } else { self.name() }
    }

    pub fn heading(self) -> &'static str {
        DIMENSIONS[self as usize].2
    }

    pub fn divides_calls(self) -> bool {
        matches!(self, Dimension::Cause | Dimension::Tool | Dimension::Target | Dimension::Error)
    }

    pub fn is_period(self) -> bool {
        matches!(self, Dimension::Hour | Dimension::Day | Dimension::Week | Dimension::Month)
    }

    /// The name of the period that begins at `start`. An hour carries its offset, since one a year comes twice.
    pub fn period_name(self, start: Time, zone: &TimeZone) -> String {
        let format = match self {
            Dimension::Hour => "%Y-%m-%dT%H:00%:z",
            Dimension::Week => "%G-W%V",
            Dimension::Month => "%Y-%m",
            _ => "%Y-%m-%d",
        };
        start.timestamp().to_zoned_datetime(zone.clone()).strftime(format).to_string()
    }

    /// The start and the end of the period that holds `at`.
    fn period(self, at: &ZonedDateTime) -> Result<(Time, Time), jiff::Error> {
        let (first_day, length) = match self {
            Dimension::Hour => {
                let into_hour = i64::from(at.minute()) * 60 + i64::from(at.second());
                let start = Time::from_millis((at.timestamp().as_second() - into_hour) * 1000);
                return Ok((start, start.plus_ms(3_600_000)));
            }
            Dimension::Week => {
                (at.date().checked_sub(i64::from(at.weekday().to_monday_zero_offset()).days())?, 1.week())
            }
            Dimension::Month => (at.date().first_of_month(), 1.month()),
            _ => (at.date(), 1.day()),
        };
        let midnight = |day: jiff::civil::Date| {
            day.to_zoned_datetime(at.time_zone().clone()).map(|start| Time::from(start.timestamp()))
        };
        Ok((midnight(first_day)?, midnight(first_day.checked_add(length)?)?))
    }
}

/// A row's value in one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Text(&'a str),
    /// An id, and the agent without which it is not unique.
    Session(&'a str, &'a str),
    Period(Time),
    Turn(TurnNo),
    /// This many rows, which a table for people shows as one.
    Rest(usize),
    Unknown,
}

impl<'a> Key<'a> {
    pub fn map<'b>(self, mut text: impl FnMut(&str) -> &'b str) -> Key<'b> {
        match self {
            Key::Text(name) => Key::Text(text(name)),
            Key::Session(id, agent) => Key::Session(text(id), text(agent)),
            Key::Period(start) => Key::Period(start),
            Key::Turn(turn) => Key::Turn(turn),
            Key::Rest(rows) => Key::Rest(rows),
            Key::Unknown => Key::Unknown,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        if let Key::Text(text) = self { Some(text) } else { None }
    }
}

/// Names sort as they were written, so that a mask moves no row.
impl Ord for Key<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let position = |key: &Self| match key {
            Key::Text(_) => 0,
            Key::Session(..) => 1,
            Key::Period(_) => 2,
            Key::Turn(_) => 3,
            Key::Rest(_) => 4,
            Key::Unknown => 5,
        };
        let by_name = |a: &str, b: &str| as_written(a).cmp(as_written(b));
        match (self, other) {
            (Key::Text(a), Key::Text(b)) => by_name(a, b),
            (Key::Session(a, a_agent), Key::Session(b, b_agent)) => {
                by_name(a, b).then_with(|| by_name(a_agent, b_agent))
            }
            (Key::Period(a), Key::Period(b)) => a.cmp(b),
            (Key::Turn(a), Key::Turn(b)) => a.cmp(b),
            (Key::Rest(a), Key::Rest(b)) => a.cmp(b),
            _ => position(self).cmp(&position(other)),
        }
    }
}

impl PartialOrd for Key<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What is being grouped: a call, or something that happened around one.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub session: &'a SessionIndex,
    pub agent: AgentNo,
    pub call: Option<&'a Call>,
    pub at: Option<Time>,
}

impl<'a> Subject<'a> {
    pub fn call(session: &'a SessionIndex, call: &'a Call) -> Self {
        Subject { session, agent: call.agent, call: Some(call), at: call.at }
    }
}

pub struct Grouping<'z> {
    pub dimensions: Vec<Dimension>,
    pub zone: &'z TimeZone,
}

impl<'z> Grouping<'z> {
    pub fn new(dimensions: &[Dimension], zone: &'z TimeZone) -> Self {
        let is_first = |(at, dimension): &(usize, &Dimension)| !dimensions[..*at].contains(dimension);
        Grouping {
            dimensions: dimensions.iter().enumerate().filter(is_first).map(|(_, dimension)| *dimension).collect(),
            zone,
        }
    }

    pub fn keyer(&self) -> Keyer<'_> {
        Keyer { grouping: self, periods: vec![Cell::new(None); self.dimensions.len()] }
    }

    /// Rows sort by their periods and turns, then by `weight`, which is how the heavier compares to the lighter, then by name.
    pub fn compare(&self, a: &[Key<'_>], b: &[Key<'_>], weight: Ordering) -> Ordering {
        let periods = a
            .iter()
            .zip(b)
            .zip(&self.dimensions)
            .filter(|(_, dimension)| dimension.is_period() || **dimension == Dimension::Turn);
        periods
            .fold(Ordering::Equal, |order, ((a, b), _)| order.then(a.cmp(b)))
            .then(weight.reverse())
            .then_with(|| a.cmp(b))
    }
}

/// Makes keys. It remembers the last periods, which nearly always hold the next subject too.
pub struct Keyer<'g> {
    grouping: &'g Grouping<'g>,
    periods: Vec<Cell<Option<(Time, Time)>>>,
}

impl Keyer<'_> {
    pub fn keys<'a>(&self, subject: Subject<'a>) -> impl Iterator<Item = Key<'a>> {
        self.keys_in_turn(subject, subject.call.and_then(|call| call.turn))
    }

    /// For a subject that may be in a later turn than its call.
    pub fn keys_in_turn<'a>(&self, subject: Subject<'a>, turn: Option<TurnNo>) -> impl Iterator<Item = Key<'a>> {
        let Subject { session, agent, call, at } = subject;
        let labels = call.map(|call| &*call.labels);
        self.grouping.dimensions.iter().enumerate().map(move |(position, dimension)| {
            let text = match dimension {
                Dimension::Model => labels.map(|labels| &*labels.model),
                Dimension::Provider => labels.and_then(|labels| labels.provider.as_deref()),
                Dimension::Agent => Some(&*session.agent),
                Dimension::Session => return Key::Session(&session.id, &session.agent),
                Dimension::Project => session.project.as_deref(),
                Dimension::Branch => labels.and_then(|labels| labels.branch.as_deref()),
                Dimension::Device => labels.map_or(&session.device, |labels| &labels.device).as_deref(),
                Dimension::Subagent => session.subagent(agent),
                Dimension::Purpose => call.map(|call| call.purpose.name()),
                Dimension::Person => labels.map_or(&session.folder, |labels| &labels.folder).as_deref(),
                Dimension::Repo => session.repo.as_deref(),
                Dimension::Version => labels.and_then(|labels| labels.version.as_deref()),
                Dimension::Skill => session.turn(turn).and_then(|turn| turn.skill.as_deref()),
                Dimension::Turn => return turn.map_or(Key::Unknown, Key::Turn),
                Dimension::Cause | Dimension::Tool | Dimension::Target | Dimension::Error => None,
                Dimension::Hour | Dimension::Day | Dimension::Week | Dimension::Month => {
                    return at
                        .and_then(|at| self.period(position, at))
                        .map_or(Key::Unknown, |(start, _)| Key::Period(start));
                }
            };
            text.map_or(Key::Unknown, Key::Text)
        })
    }

    /// The first instant after `at` at which a period ends.
    pub fn next_boundary(&self, at: Time) -> Option<Time> {
        let periods = self.grouping.dimensions.iter().enumerate().filter(|(_, dimension)| dimension.is_period());
        periods.filter_map(|(position, _)| self.period(position, at)).map(|(_, end)| end).filter(|end| *end > at).min()
    }

    fn period(&self, position: usize, at: Time) -> Option<(Time, Time)> {
        let period = self.periods[position].get().filter(|(start, end)| (*start..*end).contains(&at)).or_else(|| {
            self.grouping.dimensions[position]
                .period(&at.timestamp().to_zoned_datetime(self.grouping.zone.clone()))
                .ok()
        });
        self.periods[position].set(period);
        period
    }
}
