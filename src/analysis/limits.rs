//! A subscription's five-hour and weekly windows: how full each got, and when an agent was stopped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::filter::Filter;
use super::summary::Spend;
use crate::session::{Call, Gauge, Hit, Limit, LimitSign, Name, SessionIndex, SharedSort, Span, Time, as_written};

/// The end of one window is reported a little differently each time.
const SAME_RESET_MS: u64 = 5 * 60_000;

/// A refusal is tried again, told to each running agent, and written as several lines.
const SAME_HIT_MS: u64 = 60_000;

const HOUR_MS: i64 = 3_600_000;

const NEAR_PERCENT: f64 = 80.0;

pub struct LimitWindow<'a> {
    pub agent: &'a str,
    pub folder: Option<&'a str>,
    /// `None` is the main limit.
    pub limit: Option<&'a str>,
    /// The model or family that the limit is for.
    pub model: Option<&'a str>,
    pub minutes: u32,
    pub start: Time,
    pub end: Time,
    /// The agent recorded when the window ends.
    pub is_recorded: bool,
    pub peak_percent: Option<f64>,
    pub hits: Vec<Time>,
    pub spend: Spend,
}

impl LimitWindow<'_> {
    pub fn is_near_or_hit(&self) -> bool {
        !self.hits.is_empty() || self.peak_percent >= Some(NEAR_PERCENT)
    }

    /// The number of calls. It is unknown for a limit other than the main one if no call in the window has usage that
    /// counts towards it.
    pub fn calls(&self) -> Option<u64> {
        (self.limit.is_none() || self.spend.usage.is_some()).then_some(self.spend.calls)
    }
}

/// All that one program did in one folder, which is taken to be one subscription.
#[derive(Default)]
struct Account<'a> {
    /// The account's limits, by id. The main limit is always there.
    allowances: BTreeMap<Option<&'a str>, Allowance<'a>>,
    /// Each call with its time, and whether the filters let it through.
    calls: Vec<(Time, &'a Call, bool)>,
    has_unrecorded_windows: bool,
    has_chosen_session: bool,
}

/// What is known of one limit.
#[derive(Default)]
struct Allowance<'a> {
    model: Option<&'a str>,
    gauges: Vec<&'a Gauge>,
    hits: Vec<&'a Hit>,
}

/// A window of some length, before its usage is added.
struct Period {
    start: Time,
    end: Time,
    is_recorded: bool,
    peak_percent: Option<f64>,
    hits: Vec<Time>,
    spend: Spend,
}

/// The windows that overlap the filter's, each whole, in order of time. Other filters choose the usage in them.
pub fn windows<'a>(sessions: &'a [SessionIndex], filter: &Filter) -> Vec<LimitWindow<'a>> {
    let mut accounts: BTreeMap<(&Name, Option<&Name>), Account<'a>> = BTreeMap::new();
    for session in sessions {
        accounts.entry((&session.agent, session.folder.as_ref())).or_default().add(session, filter);
    }
    let mut all = Vec::new();
    for ((agent, folder), account) in accounts {
        if !account.has_chosen_session && !account.calls.iter().any(|(.., is_chosen)| *is_chosen) {
            continue;
        }
        for (&limit, allowance) in &account.allowances {
            for (minutes, periods) in account.periods(limit, allowance) {
                all.extend(periods.into_iter().map(|period| LimitWindow {
                    agent,
                    folder: folder.map(|folder| &**folder),
                    limit,
                    model: allowance.model,
                    minutes,
                    start: period.start,
                    end: period.end,
                    is_recorded: period.is_recorded,
                    peak_percent: period.peak_percent,
                    hits: period.hits,
                    spend: period.spend,
                }));
            }
        }
    }
    all.shared_sort_by_key(|window| [Some(window.agent), window.folder, window.limit].map(|name| name.map(as_written)));
    all.retain(|window| window.spend.usage.is_some() || !window.hits.is_empty() || window.peak_percent > Some(0.0));
    all.retain(|window| filter.window.overlaps(Span::new(Some(window.start), Some(window.end.plus_ms(-1)))));
    all
}

/// Puts the windows with a hit first, the latest on top; then the fullest; then the costliest.
pub fn rank(windows: &mut [LimitWindow<'_>]) {
    windows.shared_sort_by_key(|window| {
        let peak = window.peak_percent.map(|percent| (percent * 100.0) as i64);
        Reverse((window.hits.last().copied(), peak, window.spend.cost))
    });
}

impl<'a> Account<'a> {
    fn add(&mut self, session: &'a SessionIndex, filter: &Filter) {
        self.allowances.entry(None).or_default();
        for sign in &session.limit_signs {
            match sign {
                LimitSign::Gauge(gauge) => self.allowance(&gauge.limit).gauges.push(gauge),
                LimitSign::Hit(hit) => self.allowance(&hit.limit).hits.push(hit),
            }
        }
        self.has_unrecorded_windows |= session.has_unrecorded_windows;
        self.has_chosen_session |= filter.admits(session) && filter.admits_model(None);
        let is_chosen = |call| filter.admits(session) && filter.admits_model(Some(call));
        self.calls.extend(session.calls.iter().filter_map(|call| Some((call.at?, call, is_chosen(call)))));
    }

    fn allowance(&mut self, limit: &'a Limit) -> &mut Allowance<'a> {
        let allowance = self.allowances.entry(limit.id.as_deref()).or_default();
        allowance.model = allowance.model.or(limit.model.as_deref());
        allowance
    }

    /// Whether a call counts towards a limit. A model with gauges of its own does not draw on the main limit. One whose
    /// limit is only a cap does.
    fn draws_on(&self, limit: Option<&str>, allowance: &Allowance<'_>, call: &Call) -> bool {
        match limit {
            Some(_) => allowance.is_for(call),
            None => !self.allowances.values().any(|other| !other.gauges.is_empty() && other.is_for(call)),
        }
    }

    /// One limit's windows, by their length and in order of time.
    fn periods(&self, limit: Option<&str>, allowance: &Allowance<'_>) -> BTreeMap<u32, Vec<Period>> {
        let calls: Vec<_> = self.calls.iter().filter(|(_, call, _)| self.draws_on(limit, allowance, call)).collect();
        let stops = allowance.stops();
        let mut by_length = allowance.recorded();
        if limit.is_none() && self.has_unrecorded_windows {
            for minutes in [LimitSign::FIVE_HOURS, LimitSign::WEEK] {
                let activity = calls.iter().map(|(at, ..)| *at).chain(stops.iter().map(|(at, _)| *at));
                let mut activity: Vec<Time> = activity.collect();
                activity.shared_sort();
                let periods = by_length.entry(minutes).or_default();
                for at in activity {
                    holding_or_inferred(periods, minutes, at);
                }
            }
        }
        for (at, minutes) in stops {
            // A notice that names no window is taken to be about the shortest.
            let shortest = by_length.iter().find(|(_, periods)| holding(periods, at).is_some());
            let minutes = minutes.or(shortest.map(|(minutes, _)| *minutes)).unwrap_or(LimitSign::FIVE_HOURS);
            holding_or_inferred(by_length.entry(minutes).or_default(), minutes, at).hits.push(at);
        }
        for (at, call, _) in calls.into_iter().filter(|(.., is_chosen)| *is_chosen) {
            for periods in by_length.values_mut() {
                if let Some(position) = holding(periods, *at) {
                    periods[position].spend += Spend::of([*call]);
                }
            }
        }
        by_length
    }
}

impl Allowance<'_> {
    fn is_for(&self, call: &Call) -> bool {
        self.model.is_some_and(|model| as_written(&call.labels.model).to_lowercase().contains(as_written(model)))
    }

    /// The windows whose end a gauge or a refusal gives.
    fn recorded(&self) -> BTreeMap<u32, Vec<Period>> {
        let gauges = self.gauges.iter().map(|gauge| (gauge.window_minutes, gauge.resets_at, Some(gauge.percent)));
        let resets = self.hits.iter().filter_map(|hit| Some((hit.window_minutes?, hit.resets_at?, None)));
        let mut ends: Vec<_> = gauges.chain(resets).collect();
        ends.shared_sort_by_key(|(_, end, _)| *end);
        let mut by_length: BTreeMap<u32, Vec<Period>> = BTreeMap::new();
        for (minutes, end, peak_percent) in ends {
            let periods = by_length.entry(minutes).or_default();
            match periods.last_mut() {
                Some(last) if end.ms_since(last.end) <= SAME_RESET_MS => {
                    if peak_percent > last.peak_percent {
                        last.peak_percent = peak_percent;
                    }
                }
                _ => {
                    let start = end.plus_ms(-length_ms(minutes));
                    periods.push(Period { is_recorded: true, peak_percent, ..Period::new(start, end) });
                }
            }
        }
        by_length
    }

    /// When each run of refusals began, and the longest window that it names.
    fn stops(&self) -> Vec<(Time, Option<u32>)> {
        let mut hits: Vec<_> = self.hits.iter().map(|hit| (hit.at, hit.window_minutes)).collect();
        hits.shared_sort();
        let stops = hits.chunk_by(|(before, _), (at, _)| at.ms_since(*before) <= SAME_HIT_MS);
        stops.map(|stop| (stop[0].0, stop.iter().filter_map(|(_, minutes)| *minutes).max())).collect()
    }
}

impl Period {
    fn new(start: Time, end: Time) -> Period {
        Period { start, end, is_recorded: false, peak_percent: None, hits: Vec::new(), spend: Spend::default() }
    }
}

fn length_ms(minutes: u32) -> i64 {
    i64::from(minutes) * 60_000
}

/// The position of the window that holds `at`. A window can be reset before its end, so if two overlap the later one
/// counts.
fn holding(periods: &[Period], at: Time) -> Option<usize> {
    let last_begun = periods.partition_point(|period| period.start <= at).checked_sub(1)?;
    (at < periods[last_begun].end).then_some(last_begun)
}

/// The window that holds `at`. If there is none, one is inferred: it starts at the full hour before `at`, and is cut so
/// as not to overlap its neighbours.
fn holding_or_inferred(periods: &mut Vec<Period>, minutes: u32, at: Time) -> &mut Period {
    let position = holding(periods, at).unwrap_or_else(|| {
        let next = periods.partition_point(|period| period.start <= at);
        let hour = Time::from_millis(at.millis() / HOUR_MS * HOUR_MS);
        let start = periods[..next].last().map_or(hour, |before| before.end.max(hour));
        let end = start.plus_ms(length_ms(minutes));
        periods.insert(next, Period::new(start, periods.get(next).map_or(end, |after| after.start.min(end))));
        next
    });
    &mut periods[position]
}
