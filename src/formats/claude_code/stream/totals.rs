//! Counts a session's results. Each is a running total, which may carry on that of an earlier run.
//!
//! A response is printed before its output is counted, and some requests are not printed at all. So a run's calls are
//! only a part of what its total grew by, and the rest becomes a row that is not itemised.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::runs::{Run, Runs};
use crate::formats::claude_code::event::{Event, Mark};
use crate::formats::claude_code::response::counters;
use crate::formats::claude_code::totals::{Amount, ByModel, RunningTotal, difference, share_cost, unitemised};
use crate::formats::index::Resolved;
use crate::formats::places::{Fragment, FragmentNo};
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::providers::maker_of;
use crate::input::{Json, fields};
use crate::session::{BlindSpot, Call, EventNo, Labels, MAIN, Money, Name, Purpose, SessionIndex, SharedSort, Usage};

const UNFINISHED: &str = "A run's saved output ends without its totals, so its tokens and cost are a lower bound";
const MAIN_AGENT_ONLY: &str = "A run's result has only the main agent's usage, so its tokens are a lower bound";

/// One `result` record.
pub struct RunResult {
    models: ByModel,
    cost: Option<Money>,
    /// The main agent's usage in this run alone.
    own: Usage,
    /// Early versions give no `modelUsage`, so `own` stands in for it.
    is_main_agent_only: bool,
    pub(super) has_failed: bool,
}

impl RunResult {
    /// `model` is the main agent's.
    pub(super) fn read(record: Json<'_>, model: Option<&Name>, remarks: &mut Remarks) -> RunResult {
        fields!(record; usage = "usage", cost = "total_cost_usd", is_error = "is_error", subtype = "subtype");
        let mut models = RunningTotal::read(record, remarks).models;
        let (own, cost) = (counters(usage, remarks), remarks.dollars("total_cost_usd", cost));
        let is_main_agent_only = models.is_empty() && own.total() > 0;
        if is_main_agent_only {
            let model = model.map_or(Labels::UNKNOWN_MODEL, |model| model.trim_end_matches("[1m]"));
            models.insert(model.into(), Amount { usage: own, web_searches: 0, cost: cost.unwrap_or_default() });
        }
        let has_failed = is_error.is_true() || subtype.text().starts_with("error");
        RunResult { models, cost, own, is_main_agent_only, has_failed }
    }

    pub(super) fn of(event: &Event) -> Option<&RunResult> {
        event.marks().iter().find_map(|mark| if let Mark::RunEnd(result) = mark { Some(&**result) } else { None })
    }

    pub(super) fn tokens(&self) -> u64 {
        sum(&self.models).total()
    }

    /// Whether this total has all of `other`, and `besides` on top of it.
    fn holds(&self, other: &RunResult, besides: Usage) -> bool {
        let mut both = sum(&other.models);
        both += besides;
        sum(&difference(&other.models, &self.models)).total() == 0 && fits(both, sum(&self.models))
    }
}

fn sum(models: &ByModel) -> Usage {
    let mut sum = Usage::default();
    models.values().for_each(|amount| sum += amount.usage);
    sum
}

fn fits(part: Usage, whole: Usage) -> bool {
    let counters = |usage: Usage| [usage.input, usage.cache_read, usage.cache_write, usage.output];
    counters(part).into_iter().zip(counters(whole)).all(|(part, whole)| part <= whole)
}

fn itemised<'c>(calls: impl Iterator<Item = &'c Call>) -> ByModel {
    let mut models = ByModel::new();
    calls.for_each(|call| models.entry(call.labels.model.clone()).or_default().add(Amount::of(call)));
    models
}

/// An event of the session, and the folder of its file.
type Source<'a> = (&'a Event, Option<&'a Name>);

/// A run with a total.
struct Finished<'a> {
    number: EventNo,
    source: Source<'a>,
    result: &'a RunResult,
    /// What the run added to the total that it carried on.
    growth: ByModel,
    /// The positions of the calls that `growth` holds.
    calls: Vec<usize>,
}

/// Adds to a session what only its results have, and says where a result is missing.
pub fn settle(session: &mut Resolved, fragments: &[Fragment<'_, Event>], runs: &Runs) {
    let mut sources: Vec<Source<'_>> = Vec::new();
    for range in &session.events.ranges {
        let file = &fragments[FragmentNo::at(range.fragment as usize)];
        let events = &file.events[range.first as usize..][..range.length as usize];
        sources.extend(events.iter().map(|event| (event, file.folder)));
    }
    let index = &mut session.index;
    let mut finished = finished_runs(&sources);
    index.reported_cost = find_growth(&mut finished, runs);

    let mut calls_of: BTreeMap<Option<Run>, Vec<usize>> = BTreeMap::new();
    for (position, call) in index.calls.iter().enumerate() {
        let (event, _) = sources[call.event.position()];
        calls_of.entry(runs.of_line.get(&event.id).copied()).or_default().push(position);
    }
    for run in &mut finished {
        run.calls = calls_of.remove(&Some(Run::Finished(run.source.0.id))).unwrap_or_default();
    }
    let results = || sources.iter().filter_map(|(event, _)| RunResult::of(event));
    // A crash leaves a result of zeros.
    let mut is_cut = results().next().is_none() || results().any(|result| result.has_failed && result.tokens() == 0);
    for calls in calls_of.into_values() {
        is_cut |= !adopt(&mut finished, calls, &index.calls);
    }
    index.notes.extend(is_cut.then(|| UNFINISHED.to_owned()));
    index.notes.extend(results().any(|result| result.is_main_agent_only).then(|| MAIN_AGENT_ONLY.to_owned()));
    if index.calls.is_empty() && !finished.is_empty() {
        index.blind_spots.insert(BlindSpot::Bodies);
        index.has_only_results = true;
        index.interrupts = None;
    }
    fill_turns(index, &finished);
    add_remainders(index, &finished);
}

/// A subagent's turn is found by its times. Without any, its calls are in their run's turn.
fn fill_turns(index: &mut SessionIndex, finished: &[Finished<'_>]) {
    for run in finished {
        let turn = index.placements.of(run.number).turn;
        for &position in &run.calls {
            let call = &mut index.calls[position];
            call.turn = call.turn.or(turn);
        }
    }
}

/// The smallest total comes first, so each run follows all that it can have carried on.
fn finished_runs<'a>(sources: &[Source<'a>]) -> Vec<Finished<'a>> {
    let mut finished = Vec::new();
    for (source, number) in sources.iter().zip(EventNo::all()) {
        if let Some(result) = RunResult::of(source.0).filter(|result| result.tokens() > 0) {
            finished.push(Finished { number, source: *source, result, growth: ByModel::new(), calls: Vec::new() });
        }
    }
    finished.shared_sort_by_key(|run| (run.result.tokens(), Reverse(run.result.own.total())));
    finished
}

/// Takes off each total the largest one that it carries on, and returns the cost that all of them recorded.
///
/// One process always carries on its total. A resumed run does so only in newer versions, which shows in a total that
/// has room for the earlier one beside the run's own usage.
fn find_growth(finished: &mut [Finished<'_>], runs: &Runs) -> Option<Money> {
    let mut recorded_cost = None;
    for position in 0..finished.len() {
        let (result, id) = (finished[position].result, finished[position].source.0.id);
        let is_carried_on = |earlier: &&Finished<'_>| {
            let is_same_process = runs.previous.get(&id) == Some(&earlier.source.0.id);
            result.holds(earlier.result, if is_same_process { Usage::default() } else { result.own })
        };
        let earlier = finished[..position].iter().rfind(is_carried_on).map(|earlier| earlier.result);
        let mut growth = earlier.map_or_else(|| result.models.clone(), |it| difference(&result.models, &it.models));
        // Older totals do not tell one-hour cache writes apart, which cost more. The main agent's usage does.
        if sum(&growth).cache_write_1h == 0
            && let Some(main) = growth.values_mut().find(|amount| fits(result.own, amount.usage))
        {
            main.usage.cache_write_1h = result.own.cache_write_1h;
        }
        finished[position].growth = growth;
        if let Some(cost) = result.cost {
            let carried = earlier.and_then(|earlier| earlier.cost).unwrap_or_default();
            *recorded_cost.get_or_insert(Money::default()) += cost.saturating_sub(carried);
        }
    }
    recorded_cost
}

/// Gives the calls of a run without a total to a total that holds them, so that they do not count twice. Returns
/// whether they turned out to be the start of a finished run, which was saved in two files.
fn adopt(finished: &mut [Finished<'_>], orphans: Vec<usize>, calls: &[Call]) -> bool {
    let usage = |positions: &[usize], is_main: bool| {
        sum(&itemised(positions.iter().map(|at| &calls[*at]).filter(|call| (call.agent == MAIN) == is_main)))
    };
    let (of_main, of_subagents) = (usage(&orphans, true), usage(&orphans, false));
    // Prompts are counted in full from the start.
    let is_rest = |run: &&mut Finished<'_>| {
        let prompts = of_main.prompt().saturating_add(usage(&run.calls, true).prompt());
        of_main.prompt() > 0 && prompts == run.result.own.prompt()
    };
    if let Some(run) = finished.iter_mut().find(is_rest) {
        run.calls.extend(orphans);
        return true;
    }
    let began = orphans.iter().find_map(|at| calls[*at].at);
    let carries_on = |run: &&mut Finished<'_>| {
        let mut needed = run.result.own;
        [of_main, of_subagents, usage(&run.calls, false)].into_iter().for_each(|usage| needed += usage);
        run.source.0.at.is_none_or(|ended| began <= Some(ended)) && fits(needed, sum(&run.growth))
    };
    if let Some(run) = finished.iter_mut().find(carries_on) {
        run.calls.extend(orphans);
    }
    false
}

fn add_remainders(index: &mut SessionIndex, finished: &[Finished<'_>]) {
    let mut total = ByModel::new();
    let mut is_covered = vec![false; index.calls.len()];
    for run in finished {
        run.growth.iter().for_each(|(model, amount)| total.entry(model.clone()).or_default().add(*amount));
        run.calls.iter().for_each(|at| is_covered[*at] = true);
    }
    // A subagent's call can be printed in one run and counted in the next, so the session's remainder caps each run's.
    let covered = finished.iter().flat_map(|run| &run.calls).map(|at| &index.calls[*at]);
    let mut left = unitemised(total.clone(), &itemised(covered));
    let mut rows = Vec::new();
    for run in finished {
        let calls = itemised(run.calls.iter().map(|at| &index.calls[*at]));
        for (model, remainder) in unitemised(run.growth.clone(), &calls) {
            let left = left.entry(model.clone()).or_default();
            let amount = remainder.beyond(remainder.beyond(*left));
            *left = left.beyond(amount);
            if amount.usage.total() > 0 || amount.web_searches > 0 {
                rows.push(remainder_row(index, run, model, amount));
            }
        }
    }
    let covered = index.calls.iter_mut().zip(is_covered).filter(|(_, is_covered)| *is_covered);
    let mut covered: Vec<&mut Call> = covered.map(|(call, _)| call).collect();
    for call in &mut covered {
        call.unconfirmed_bytes = 0;
        call.has_remainder = true;
    }
    share_cost(&total, covered.into_iter().chain(&mut rows));
    index.calls.extend(rows);
    index.calls.sort_by_key(|call| call.event);
}

fn remainder_row(index: &SessionIndex, run: &Finished<'_>, model: Name, amount: Amount) -> Call {
    let (event, folder) = run.source;
    let labels = Labels {
        provider: maker_of(&model).map(Name::from),
        model,
        folder: folder.cloned(),
        version: event.context.version.clone(),
        ..Labels::default()
    };
    Call {
        key: mix(hash(&index.id), event.id),
        labels: Arc::new(labels),
        agent: MAIN,
        event: run.number,
        turn: index.placements.of(run.number).turn,
        purpose: Purpose::Side,
        at: event.at,
        usage: Some(amount.usage).into(),
        web_searches: u32::try_from(amount.web_searches).unwrap_or(u32::MAX),
        is_unitemised: true,
        ..Call::default()
    }
}
