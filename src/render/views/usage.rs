//! The tables of tokens and cost: `summary`, `sessions` and `calls`.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::caveats::Caveats;
use super::diagnostics;
use super::listing::{CostRole, Listing};
use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::summary::{Row, Spend, Totals};
use crate::analysis::work_filter::Ran;
use crate::render::write::cell::Cell;
use crate::render::write::json::fields;
use crate::render::write::table::{Columns, Need, Table};
use crate::session::text::headline;
use crate::session::{Call, SessionIndex, Usage, sorted_names};

impl<'a, T> Columns<'a, T> {
    /// The token counters and the cost. `need` says how much people need the four kinds of token, if they are to see
    /// them.
    pub(super) fn spend<S: Borrow<Spend>>(self, need: Option<Need>, spend: impl Fn(&'a T) -> S + Copy + 'a) -> Self {
        let tokens = move |counter: fn(&Usage) -> u64| {
            move |row| {
                // A source that gives only a total says nothing of the buckets.
                let usage =
                    spend(row).borrow().usage.filter(|usage| usage.unsplit == 0 || usage.unsplit < usage.total());
                Cell::maybe(usage, |usage| Cell::Tokens(counter(&usage)))
            }
        };
        let heading = |heading| need.map(|need| (heading, need));
        self.add(Some("input_tokens"), heading("Input"), tokens(|usage| usage.input))
            .add(Some("cache_read_tokens"), heading("Cache read"), tokens(|usage| usage.cache_read))
            .add(Some("cache_write_tokens"), heading("Cache write"), tokens(|usage| usage.cache_write))
            .add(Some("output_tokens"), heading("Output"), tokens(|usage| usage.output))
            .set_of(4)
            .data("reasoning_tokens", tokens(|usage| usage.reasoning))
            .both("total_tokens", "Tokens", Need::Always, move |row| {
                Cell::maybe(spend(row).borrow().usage, |usage| Cell::Tokens(usage.total()))
            })
            .both("cost_usd", "Cost", Need::Always, move |row| cost(spend(row).borrow()))
            .data("unpriced_calls", move |row| spend(row).borrow().unpriced_calls)
    }

    /// The columns of some totals. `need` says how much people need the numbers of sessions and turns.
    pub(super) fn totals(self, need: Need, totals: impl Fn(&'a T) -> &'a Totals + Copy + 'a) -> Self {
        self.both("sessions", "Sessions", need, move |row| totals(row).sessions)
            .both("turns", "Turns", need, move |row| totals(row).turns)
            .both("calls", "Calls", Need::Medium, move |row| totals(row).spend.calls)
            .spend(Some(Need::Low), move |row| as_sum(&totals(row).spend))
            .data("web_searches", move |row| totals(row).spend.web_searches)
            .other_costs(move |row| &totals(row).spend)
    }

    fn other_costs<S: Borrow<Spend>>(self, spend: impl Fn(&'a T) -> S + 'a) -> Self {
        self.both("other_costs", "Other cost", Need::High, move |row| {
            Cell::Amounts(Cow::Owned(spend(row).borrow().other_costs.clone()))
        })
    }
}

/// A sum covers the calls that have usage, so the sum of none is zero. Those without are counted beside it.
fn as_sum(spend: &Spend) -> Spend {
    Spend { usage: Some(spend.usage.unwrap_or_default()), ..spend.clone() }
}

pub(super) fn cost<'a>(spend: &Spend) -> Cell<'a> {
    Cell::Dollars(spend.cost, spend.unpriced_calls > 0)
}

impl<'a, T> Columns<'a, Row<'a, T>> {
    /// A column for each dimension.
    pub(super) fn grouped(rows: &'a [Row<'a, T>], grouping: &'a Grouping<'a>) -> Self {
        grouping.dimensions.iter().enumerate().fold(Columns::of(rows), |columns, (at, &dimension)| {
            let mut ends = HashMap::default();
            if dimension == Dimension::Project {
                ends = telling_ends(rows.iter().filter_map(|row| row.keys[at].text()).collect());
            }
            let columns =
                columns.both(dimension.key(), dimension.heading(), Need::Always, move |row| match row.keys[at] {
                    Key::Text(path) if dimension == Dimension::Project => Cell::Project(path, ends[path]),
                    // A command says most at its start, and a file at its end.
                    Key::Text(text) if dimension == Dimension::Target && !text.contains(' ') => Cell::Path(text.into()),
                    Key::Text(text) => text.into(),
                    Key::Session(id, _) => Cell::SessionId(id),
                    Key::Period(start) => dimension.period_name(start, grouping.zone).into(),
                    Key::Rest(rows) => format!("{rows} others").into(),
                    Key::Turn(turn) => turn.into(),
                    Key::Unknown => Cell::Unknown,
                });
            if dimension == Dimension::Error { columns.wide() } else { columns }
        })
    }
}

/// The fewest last components that tell each path from the others.
fn telling_ends(paths: BTreeSet<&str>) -> HashMap<&str, &str> {
    fn ends(path: &str) -> impl Iterator<Item = &str> {
        let starts = path.trim_end_matches(['/', '\\']).rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
        starts.map(|start| &path[start..])
    }
    let mut uses: HashMap<&str, usize> = HashMap::default();
    paths.iter().flat_map(|path| ends(path)).for_each(|end| *uses.entry(end).or_default() += 1);
    paths.into_iter().map(|path| (path, ends(path).find(|end| uses[end] == 1).unwrap_or(path))).collect()
}

pub(super) fn grouped_listing<'a>(table: Table<'a>, grouping: &Grouping<'_>) -> Listing<'a> {
    let names = Cell::List(grouping.dimensions.iter().map(|dimension| dimension.key()).collect());
    Listing { fields: fields!["group_by" => names], ..Listing::new(table) }
}

pub fn summary<'a>(
    rows: &'a [Row<'a, Totals>],
    total: &'a Row<'a, Totals>,
    grouping: &'a Grouping<'a>,
    caveats: &Caveats,
) -> Listing<'a> {
    let table = Columns::grouped(rows, grouping).totalled(total).totals(Need::High, |row| &row.value).table();
    let listing = grouped_listing(table, grouping);
    Listing { cost: CostRole::Answer, ..listing }.with_note(diagnostics::incomplete(caveats))
}

pub fn sessions<'a>(rows: &'a [(&'a SessionIndex, Spend)], total_sessions: usize) -> Listing<'a> {
    let models = |session: &'a SessionIndex| sorted_names(session.calls.iter().map(|call| &*call.labels.model));
    let table = Columns::of(rows)
        .both("agent", "Agent", Need::Medium, |(session, _)| &session.agent)
        .both("session_id", "Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
        .data("format", |(session, _)| session.format)
        .both("title", "Title", Need::Always, |(session, _)| session.title.as_ref())
        .data("purpose", |(session, _)| session.purpose.name())
        .data("project", |(session, _)| session.project.as_ref())
        .shown("Repo", Need::Medium, |(session, _)| session.repo.as_ref())
        .shown("Person", Need::Medium, |(session, _)| session.folder.as_ref())
        .data("device", |(session, _)| session.device.as_ref())
        .data("platform", |(session, _)| session.platform.as_ref())
        .data("start", |(session, _)| session.span.start)
        .both("end", "Last active", Need::High, |(session, _)| session.span.end)
        .shown("Length", Need::Medium, |(session, _)| Cell::maybe(session.length_ms(session.span), Cell::Duration))
        .data("models", move |(session, _)| Cell::List(models(session).into_iter().collect()))
        .both("turns", "Turns", Need::Medium, |(session, _)| session.turns.len())
        .data("events", |(session, _)| session.events)
        .both("calls", "Calls", Need::Medium, |(_, spend)| spend.calls)
        .both("subagents", "Subagents", Need::Medium, |(session, _)| session.agents.len() - 1)
        .spend(None, |(_, spend)| as_sum(spend))
        .other_costs(|(_, spend)| spend)
        .both("calls_without_usage", "No usage", Need::High, |(session, _)| {
            Cell::Exception(session.calls.iter().filter(|call| !call.usage.is_known()).count() as u64)
        })
        .data("compactions", |(session, _)| session.compactions.len())
        .data("missing_subagents", |(session, _)| session.missing_subagents)
        .data("inherited_tokens", |(session, _)| session.inherited_tokens)
        .data("reported_cost_usd", |(session, _)| Cell::Dollars(session.reported_cost, false))
        .data("unavailable", |(session, _)| Cell::List(session.blind_spot_names()))
        .data("repo", |(session, _)| session.repo.as_ref())
        .data("folder", |(session, _)| session.folder.as_ref())
        .data("version", |(session, _)| session.version())
        .both("interrupts", "Interrupts", Need::Low, |(session, _)| {
            Cell::maybe(session.interrupts.as_ref(), |interrupts| Cell::Exception(interrupts.len() as u64))
        })
        .table();
    Listing { fields: fields!["total_sessions" => total_sessions], cost: CostRole::Detail, ..Listing::new(table) }
}

/// Adds to each row of `sessions` the command by which it was found.
pub fn add_commands<'a>(listing: &mut Listing<'a>, ran: &'a [Ran]) {
    // A long command is cut at its end, so what comes long before the match is left out.
    const LEAD_BYTES: usize = 12;
    let from_match = |ran: &Ran| {
        let (lead, start) = if ran.offset > LEAD_BYTES { ("…", ran.offset) } else { ("", 0) };
        headline(&ran.command[start..]).map(|line| format!("{lead}{line}"))
    };
    let columns = Columns::of(ran)
        .data("command", |ran| &*ran.command)
        .shown("Command", Need::Always, from_match)
        .both("command_event", "Event", Need::High, |ran| ran.event);
    listing.table.columns.extend(columns.table().columns);
}

pub fn calls<'a>(rows: &'a [(&'a SessionIndex, &'a Call)]) -> Listing<'a> {
    let table = Columns::of(rows)
        .data("call_key", |(_, call)| format!("k{:016x}", call.key))
        .data("format", |(session, _)| session.format)
        .data("agent", |(session, _)| &session.agent)
        .shown("Time", Need::Always, |(_, call)| call.at)
        .both("session_id", "Session", Need::Always, |(session, _)| Cell::SessionId(&session.id))
        .data("agent_id", |(session, call)| session.agent_id(call.agent))
        .data("subagent", |(session, call)| session.subagent(call.agent))
        .shown("Subagent", Need::Medium, |(session, call)| {
            if call.is_unitemised { Some("(not itemised)") } else { session.subagent(call.agent) }
        })
        .both("turn", "Turn", Need::Medium, |(_, call)| call.turn)
        .both("purpose", "Purpose", Need::Low, |(_, call)| call.purpose.name())
        .data("provider", |(_, call)| call.labels.provider.as_ref())
        .both("model", "Model", Need::Always, |(_, call)| &call.labels.model)
        .data("project", |(session, _)| session.project.as_ref())
        .data("branch", |(_, call)| call.labels.branch.as_ref())
        .data("device", |(_, call)| call.labels.device.as_ref())
        .data("folder", |(_, call)| call.labels.folder.as_ref())
        .data("start", |(_, call)| call.span.start)
        .data("end", |(_, call)| call.span.end)
        .spend(Some(Need::Medium), |(_, call)| Spend::of([*call]))
        .data("cache_write_1h_tokens", |(_, call)| call.usage.get().map(|usage| usage.cache_write_1h))
        .data("web_searches", |(_, call)| call.web_searches)
        .data("tier", |(_, call)| call.labels.tier.as_deref().unwrap_or("standard"))
        .data("cost_source", |(_, call)| call.cost.source())
        .data("incomplete", |(_, call)| call.incomplete)
        .other_costs(|(_, call)| Spend::of([*call]))
        .data("dated_at", |(_, call)| call.at)
        .data("event", |(_, call)| call.event)
        .data("itemised", |(_, call)| !call.is_unitemised)
        .data("repo", |(session, _)| session.repo.as_ref())
        .data("version", |(_, call)| call.labels.version.as_ref())
        .table();
    Listing { cost: CostRole::Detail, ..Listing::new(table) }
}
