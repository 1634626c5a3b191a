//! A subscription's five-hour and weekly windows: how full each got, and when an agent was stopped.

use std::collections::BTreeMap;

use super::filter::Filter;
use super::summary::Spend;
use crate::session::{Call, LimitSign, Name, SessionIndex, Span, Time};

/// The end of one window is reported a little differently each time.
const SAME_RESET_MS: u64 = 5 * 60_000;

/// A refusal is tried again, told to each running agent, and written as several lines.
const SAME_HIT_MS: u64 = 60_000;

const HOUR_MS: i64 = 3_600_000;

pub struct LimitWindow<'a> {
    pub agent: &'a str,
    pub folder: Option<&'a str>,
    pub minutes: u32,
    pub start: Time,
    pub end: Time,
    /// Known only for a window that the agent recorded.
    pub peak_percent: Option<f64>,
    pub hits: Vec<Time>,
    pub spend: Spend,
}

/// All that one program did in one folder, which is taken to be one subscription.
#[derive(Default)]
struct Account<'a> {
    signs: Vec<LimitSign>,
    /// Each with whether the filters let it through.
    calls: Vec<(Time, &'a Call, bool)>,
    has_unrecorded_windows: bool,
    has_chosen_session: bool,
}

/// The windows that overlap the filter's, each whole, in order of time. Other filters choose the usage in them.
pub fn windows<'a>(sessions: &'a [SessionIndex], filter: &Filter) -> Vec<LimitWindow<'a>> {
    let mut accounts: BTreeMap<(&Name, Option<&Name>), Account<'a>> = BTreeMap::new();
    for session in sessions {
        let account = accounts.entry((&session.agent, session.folder.as_ref())).or_default();
        account.signs.extend(&session.limit_signs);
        account.has_unrecorded_windows |= session.has_unrecorded_windows;
        account.has_chosen_session |= filter.admits(session) && filter.admits_model(None);
        let is_chosen = |call| filter.admits(session) && filter.admits_model(Some(call));
        account.calls.extend(session.calls.iter().filter_map(|call| Some((call.at?, call, is_chosen(call)))));
    }
    let mut all = Vec::new();
    for ((agent, folder), account) in accounts {
        if account.calls.iter().any(|(.., is_chosen)| *is_chosen) || account.has_chosen_session {
            all.extend(account.windows(agent, folder.map(|folder| &**folder)));
        }
    }
    all.retain(|window| window.spend.usage.is_some() || !window.hits.is_empty() || window.peak_percent > Some(0.0));
    all.retain(|window| filter.window.overlaps(Span::new(Some(window.start), Some(window.end.plus_ms(-1)))));
    all.sort_by_key(|window| (window.agent, window.folder, window.minutes, window.start));
    all
}

impl<'a> Account<'a> {
    fn windows(&self, agent: &'a str, folder: Option<&'a str>) -> Vec<LimitWindow<'a>> {
        let window = |minutes: u32, end: Time, peak_percent| {
            let start = end.plus_ms(-i64::from(minutes) * 60_000);
            LimitWindow { agent, folder, minutes, start, end, peak_percent, hits: Vec::new(), spend: Spend::default() }
        };
        let mut by_length: BTreeMap<u32, Vec<LimitWindow<'a>>> = BTreeMap::new();
        for (minutes, end, percent) in self.gauges() {
            let list = by_length.entry(minutes).or_default();
            match list.last_mut() {
                Some(last) if end.ms_since(last.end) <= SAME_RESET_MS => {
                    last.peak_percent = last.peak_percent.map(|peak| peak.max(percent))
                }
                _ => list.push(window(minutes, end, Some(percent))),
            }
        }
        if by_length.is_empty() && self.has_unrecorded_windows {
            for minutes in [LimitSign::FIVE_HOURS, LimitSign::WEEK] {
                by_length.insert(
                    minutes,
                    self.inferred_ends(minutes).into_iter().map(|end| window(minutes, end, None)).collect(),
                );
            }
        }
        for (at, call, _) in self.calls.iter().filter(|(.., is_chosen)| *is_chosen) {
            for window in by_length.values_mut().filter_map(|list| holding(list, *at)) {
                window.spend += Spend::of([*call]);
            }
        }
        for (at, minutes) in self.hits() {
            // A notice that names no window is taken to be about the shortest.
            let lists = by_length.iter_mut().filter(|(length, _)| minutes.is_none_or(|minutes| minutes == **length));
            if let Some(window) = lists.filter_map(|(_, list)| holding(list, at)).next() {
                window.hits.push(at);
            }
        }
        by_length.into_values().flatten().collect()
    }

    /// Each window's length and end, and a reading of it, in order of their ends.
    fn gauges(&self) -> Vec<(u32, Time, f64)> {
        let gauge = |sign: &LimitSign| match *sign {
            LimitSign::Gauge { window_minutes, resets_at, percent } => Some((window_minutes, resets_at, percent)),
            LimitSign::Hit { .. } => None,
        };
        let mut gauges: Vec<_> = self.signs.iter().filter_map(gauge).collect();
        gauges.sort_by_key(|(_, end, _)| *end);
        gauges
    }

    fn hits(&self) -> Vec<(Time, Option<u32>)> {
        let hit = |sign: &LimitSign| match *sign {
            LimitSign::Hit { at, window_minutes } => Some((at, window_minutes)),
            LimitSign::Gauge { .. } => None,
        };
        let mut hits: Vec<_> = self.signs.iter().filter_map(hit).collect();
        hits.sort_unstable();
        let stops = hits.chunk_by(|(before, _), (at, _)| at.ms_since(*before) <= SAME_HIT_MS);
        stops.map(|stop| (stop[0].0, stop.iter().filter_map(|(_, minutes)| *minutes).max())).collect()
    }

    /// A window opens at the full hour before the first activity that no earlier window holds.
    fn inferred_ends(&self, minutes: u32) -> Vec<Time> {
        let calls = self.calls.iter().map(|(at, ..)| *at);
        let mut activity: Vec<Time> = calls.chain(self.hits().into_iter().map(|(at, _)| at)).collect();
        activity.sort_unstable();
        let mut ends: Vec<Time> = Vec::new();
        for at in activity {
            if ends.last().is_none_or(|end| at >= *end) {
                ends.push(Time::from_millis(at.millis() / HOUR_MS * HOUR_MS).plus_ms(i64::from(minutes) * 60_000));
            }
        }
        ends
    }
}

/// A window can be reset before its end, so of two that overlap the later holds an instant.
fn holding<'w, 'a>(windows: &'w mut [LimitWindow<'a>], at: Time) -> Option<&'w mut LimitWindow<'a>> {
    let begun = windows.partition_point(|window| window.start <= at);
    windows[..begun].last_mut().filter(|window| at < window.end)
}
