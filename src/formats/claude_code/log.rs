//! One agent's lines, merged from every file that holds some, and the responses that they make up.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rayon::prelude::*;

use super::event::{Context, Event, Kind, Mark, Sender};
use super::response::Response;
use super::stretch::Stretch;
use crate::formats::places::{EventRef, Fragment};
use crate::session::{Money, Span, Time};

pub struct Log<'a> {
    /// The context of its first line.
    pub context: &'a Context,
    pub path: &'a str,
    /// Each line once, in order.
    pub lines: Vec<Line>,
    pub drafts: Vec<Draft<'a>>,
    /// It has a record of at least one request.
    pub records_requests: bool,
    pub duplicate_lines: u64,
    pub duplicate_calls: u64,
}

#[derive(Clone, Copy)]
pub struct Line {
    pub place: EventRef,
    /// For a line of a response, its position in `drafts`.
    pub draft: u32,
}

/// A response as one log has it, which may turn out to be a copy of another log's.
pub struct Draft<'a> {
    pub key: u64,
    /// The line whose usage counts.
    pub best: &'a Response,
    pub first: &'a Event,
    /// The position of its first line.
    pub line: u32,
    pub span: Span,
    /// Searches that the results of its `WebSearch` calls report.
    pub searches: u32,
    pub has_request_id: bool,
    pub has_stopped: bool,
    pub is_aborted: bool,
    pub is_cut_off: bool,
    /// The record of its request is in this log, which shows that the call was made here: forks do not copy those.
    pub has_request_record: bool,
    /// What the earliest versions say that it cost.
    pub cost: Option<Money>,
    /// The number of logs that have it.
    pub holders: u32,
    pub is_owned: bool,
}

impl<'a> Draft<'a> {
    /// Lets another line of the response compete; of equal ones the later wins.
    fn consider(&mut self, response: &'a Response) {
        if response.weight() >= self.best.weight() {
            self.best = response;
        }
        self.has_request_id |= response.has_request_id;
        self.has_stopped |= response.has_stopped;
        self.is_aborted |= response.is_aborted;
    }
}

/// The logs of the agents that have sorted `stretches`: by session and then by agent, the main one first.
pub fn logs<'a>(stretches: &[Stretch<'a>], fragments: &[Fragment<'a, Event>]) -> Vec<Log<'a>> {
    let same_agent = |a: &Stretch<'_>, b: &Stretch<'_>| {
        (&a.context.session, &a.context.agent) == (&b.context.session, &b.context.agent)
    };
    stretches.par_chunk_by(same_agent).map(|stretches| Merger::merge(stretches, fragments)).collect()
}

struct Merger<'a> {
    log: Log<'a>,
    /// The position of each line seen so far.
    seen: HashMap<u64, u32>,
    /// The latest draft with each key, and the position of its latest line.
    open: HashMap<u64, (u32, u32)>,
    searches: HashMap<u64, u32>,
    /// When each request left.
    requests: HashMap<u64, Option<Time>>,
    /// The position and time of the latest `user` line.
    last_input: Option<(u32, Option<Time>)>,
}

impl<'a> Merger<'a> {
    fn merge(stretches: &[Stretch<'a>], fragments: &[Fragment<'a, Event>]) -> Log<'a> {
        let Stretch { context, fragment, length, .. } = stretches[0];
        let (path, lines) = (fragments[fragment as usize].path, Vec::with_capacity(length));
        let log = Log {
            context,
            path,
            lines,
            drafts: Vec::new(),
            records_requests: false,
            duplicate_lines: 0,
            duplicate_calls: 0,
        };
        let seen = HashMap::with_capacity_and_hasher(length, Default::default());
        let mut merger = Merger {
            log,
            seen,
            open: HashMap::default(),
            searches: HashMap::default(),
            requests: HashMap::default(),
            last_input: None,
        };
        stretches.iter().flat_map(Stretch::places).for_each(|place| merger.add(place, place.of(fragments)));
        merger.log
    }

    fn add(&mut self, place: EventRef, event: &'a Event) {
        let position = self.log.lines.len() as u32;
        let response = event.response();
        match self.seen.entry(event.id ^ response.map_or(0, |response| response.key.rotate_left(1))) {
            Entry::Vacant(entry) => entry.insert(position),
            // Compaction and resume append old lines again. Only their usage may be news.
            Entry::Occupied(entry) => {
                let original = *entry.get();
                self.log.duplicate_lines += 1;
                if let Some(response) = response
                    && let Some(draft) = self.log.drafts.get_mut(self.log.lines[original as usize].draft as usize)
                {
                    self.log.duplicate_calls += u64::from(draft.line == original);
                    draft.consider(response);
                }
                return;
            }
        };
        let draft = response.map_or(u32::MAX, |response| self.add_to_draft(position, event, response));
        if matches!(event.kind, Kind::Input { is_queued: false, .. } | Kind::Summary) {
            self.last_input = Some((position, event.at));
        }
        if let Kind::Request(id) = event.kind {
            self.requests.insert(id, event.at);
            self.log.records_requests = true;
        }
        for mark in event.marks() {
            match *mark {
                Mark::CutOff => {
                    if let Some(draft) = self.log.drafts.last_mut() {
                        draft.is_cut_off = true;
                    }
                }
                Mark::LineCost(cost) => {
                    if let Some(draft) = self.log.drafts.get_mut(draft as usize) {
                        draft.cost = draft.cost.max(Some(cost));
                    }
                }
                Mark::SearchCall(tool) => drop(self.searches.insert(tool, draft)),
                Mark::SearchResult { tool, searches } => {
                    if let Some(draft) = self.searches.remove(&tool) {
                        let total = &mut self.log.drafts[draft as usize].searches;
                        *total = total.saturating_add(searches);
                    }
                }
                _ => {}
            }
        }
        self.log.lines.push(Line { place, draft });
    }

    fn add_to_draft(&mut self, position: u32, event: &'a Event, response: &'a Response) -> u32 {
        let drafts = &mut self.log.drafts;
        // Some gateways give every response the same id. After new input, another prompt size gives that away.
        let continues = |&(number, last_line): &(u32, u32)| {
            let (draft, size) = (&drafts[number as usize], response.prompt_tokens());
            let follows_input = self.last_input.is_some_and(|(input, _)| input > last_line);
            let sizes_differ = ![0, size].contains(&draft.best.prompt_tokens()) && size != 0;
            response.has_request_id || draft.has_request_id || !follows_input || !sizes_differ
        };
        let number = self.open.get(&response.key).copied().filter(continues).map(|(number, _)| number);
        let number = number.unwrap_or_else(|| {
            let request = response.request.and_then(|request| self.requests.get(&request.get()));
            // Without a record of it, the request left after the latest input, and after the response before it.
            let inferred = self.last_input.and_then(|(_, at)| at).max(drafts.last().and_then(|draft| draft.span.end));
            let start = request.copied().flatten().or(inferred);
            drafts.push(Draft {
                key: response.key,
                best: response,
                first: event,
                line: position,
                span: Span { start: start.or(event.at), end: None, lost: false },
                searches: 0,
                has_request_id: false,
                has_stopped: false,
                is_aborted: false,
                is_cut_off: false,
                has_request_record: request.is_some(),
                cost: None,
                holders: 1,
                is_owned: true,
            });
            drafts.len() as u32 - 1
        });
        let draft = &mut drafts[number as usize];
        draft.consider(response);
        if event.at.is_some() && event.context.is_embedded == draft.first.context.is_embedded {
            draft.span.end = event.at;
        }
        self.open.insert(response.key, (number, position));
        number
    }
}

impl<'a> Log<'a> {
    /// The responses at its start that it marks as copies, or whose requests it lacks although it records requests.
    pub fn copied_opening(&self) -> &[Draft<'a>] {
        let is_copy = |draft: &&Draft<'a>| {
            let lacks_request = self.records_requests && draft.best.request.is_some() && !draft.has_request_record;
            !draft.is_owned || draft.first.context.is_forked || lacks_request
        };
        &self.drafts[..self.drafts.iter().take_while(is_copy).count()]
    }

    /// For each line, whether it goes with a response that `is_marked`: results with the response before them, and
    /// everything else with the response that it leads to.
    pub fn lines_around(&self, fragments: &[Fragment<'a, Event>], is_marked: impl Fn(&Draft<'a>) -> bool) -> Vec<bool> {
        let mut marks = vec![false; self.lines.len()];
        if self.drafts.iter().any(&is_marked) {
            let own_mark = |line: &Line| self.drafts.get(line.draft as usize).map(&is_marked);
            let mut next = false;
            for (line, mark) in self.lines.iter().zip(&mut marks).rev() {
                next = own_mark(line).unwrap_or(next);
                *mark = next;
            }
            let mut previous = None;
            for (line, mark) in self.lines.iter().zip(&mut marks) {
                previous = own_mark(line).or(previous);
                if matches!(line.place.of(fragments).kind, Kind::Input { from: Sender::Tool, .. } | Kind::TurnEnd) {
                    *mark = previous.unwrap_or(*mark);
                }
            }
        }
        marks
    }
}
