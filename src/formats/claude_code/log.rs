//! One agent's lines, merged from every file that holds some, and the responses that they make up.

use foldhash::HashMap;
use rayon::prelude::*;

use super::content::WrittenSum;
use super::event::{Context, Event, Kind, Mark, Sender};
use super::response::Response;
use super::stretch::Stretch;
use super::teammates::Lead;
use crate::formats::index::StartClock;
use crate::formats::places::{EventRef, Fragment};
use crate::session::{Money, Name, Span, Time};

pub struct Log<'a> {
    /// The context of the log's first line.
    pub context: &'a Context,
    pub path: &'a str,
    /// The lead, if the log's session is a teammate's.
    pub lead: Option<Lead<'a>>,
    /// Each line once, in order.
    pub lines: Vec<Line>,
    pub drafts: Vec<Draft<'a>>,
    /// The log has a record of at least one request.
    pub records_requests: bool,
    pub duplicate_lines: u64,
    pub duplicate_calls: u64,
}

#[derive(Clone, Copy)]
pub struct Line {
    pub place: EventRef,
    /// For a line of a response, its position in `drafts`. For any other, [`NO_DRAFT`].
    pub draft: u32,
}

/// Stands for no draft. It is smaller than an `Option`, and no list of drafts is this long.
const NO_DRAFT: u32 = u32::MAX;
/// The usual number of lines for one response, with the results of its tools.
const USUAL_LINES_PER_RESPONSE: usize = 3;

/// A response as one log has it, which may turn out to be a copy of another log's.
pub struct Draft<'a> {
    pub key: u64,
    /// The line whose usage counts.
    pub best: &'a Response,
    pub first: &'a Event,
    /// The position of the response's first line.
    pub line: u32,
    pub span: Span,
    /// The number of searches that the results of the response's `WebSearch` calls report.
    pub searches: u32,
    pub has_request_id: bool,
    /// Other responses have the same id.
    pub has_reused_id: bool,
    pub written: WrittenSum,
    pub has_stopped: bool,
    pub is_aborted: bool,
    pub is_cut_off: bool,
    pub has_new_instructions: bool,
    /// This log has the record of the response's request. That shows that the call was made here, since forks do not
    /// copy such records.
    pub has_request_record: bool,
    /// The cost of the response, which only the earliest versions record.
    pub cost: Option<Money>,
    /// The number of logs that have the response.
    pub holders: u32,
    pub is_owned: bool,
}

impl<'a> Draft<'a> {
    /// Takes another line's usage if it is the better report. Of two equal reports the later wins.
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
    let is_same_agent =
        |a: &Stretch<'_>, b: &Stretch<'_>| a.context.session == b.context.session && a.context.agent == b.context.agent;
    stretches.par_chunk_by(is_same_agent).map(|stretches| merge(stretches, fragments)).collect()
}

fn merge<'a>(stretches: &[Stretch<'a>], fragments: &[Fragment<'a, Event>]) -> Log<'a> {
    let mut merger = Merger::new(&stretches[0], fragments);
    for place in stretches.iter().flat_map(Stretch::places) {
        merger.add(place, place.of(fragments));
    }
    merger.log
}

struct Merger<'a> {
    log: Log<'a>,
    /// The position of each line seen so far.
    seen: HashMap<u64, u32>,
    /// The latest draft with each key.
    open: HashMap<u64, OpenDraft>,
    /// The draft that asked for each web search.
    searches: HashMap<u64, u32>,
    /// When each request was sent.
    requests: HashMap<u64, Option<Time>>,
    /// The position of the latest `user` line.
    last_input: Option<u32>,
    clock: StartClock,
    /// The request that awaits its response has new instructions.
    has_new_instructions: bool,
    /// A run began or ended after the last response, whose end then says nothing of when the next request was sent.
    is_new_run: bool,
}

#[derive(Clone, Copy)]
struct OpenDraft {
    draft: u32,
    last_line: u32,
}

impl<'a> Merger<'a> {
    fn new(first: &Stretch<'a>, fragments: &[Fragment<'a, Event>]) -> Merger<'a> {
        let likely_drafts = first.length / USUAL_LINES_PER_RESPONSE;
        let log = Log {
            context: first.context,
            path: fragments[first.fragment].path,
            lead: None,
            lines: Vec::with_capacity(first.length),
            drafts: Vec::with_capacity(likely_drafts),
            records_requests: false,
            duplicate_lines: 0,
            duplicate_calls: 0,
        };
        Merger {
            log,
            seen: HashMap::with_capacity_and_hasher(first.length, Default::default()),
            open: HashMap::with_capacity_and_hasher(likely_drafts, Default::default()),
            searches: HashMap::default(),
            requests: HashMap::default(),
            last_input: None,
            clock: StartClock::default(),
            has_new_instructions: false,
            is_new_run: false,
        }
    }

    fn add(&mut self, place: EventRef, event: &'a Event) {
        let position = self.log.lines.len() as u32;
        let identity = event.id ^ event.response().map_or(0, |response| response.key.rotate_left(1));
        let original = *self.seen.entry(identity).or_insert(position);
        if original != position {
            self.add_repeat(original, event);
            return;
        }
        let mut draft = NO_DRAFT;
        match &event.kind {
            Kind::Response(response) => draft = self.add_to_draft(position, event, response),
            Kind::Input { is_queued: false, .. } | Kind::Summary => {
                self.last_input = Some(position);
                self.clock.saw_input(event.at);
            }
            Kind::Request(id) => {
                self.requests.insert(*id, event.at);
                self.log.records_requests = true;
            }
            _ => {}
        }
        for mark in event.marks() {
            self.add_mark(mark, draft);
        }
        self.log.lines.push(Line { place, draft });
    }

    /// Compaction and resume append old lines again. Only their usage may be news.
    fn add_repeat(&mut self, original: u32, event: &'a Event) {
        self.log.duplicate_lines += 1;
        if let Some(response) = event.response()
            && let Some(draft) = self.log.drafts.get_mut(self.log.lines[original as usize].draft as usize)
        {
            self.log.duplicate_calls += u64::from(draft.line == original);
            draft.consider(response);
        }
    }

    /// `draft` is the draft of the line that has the mark.
    fn add_mark(&mut self, mark: &Mark, draft: u32) {
        match *mark {
            Mark::CutOff => {
                if let Some(latest) = self.log.drafts.last_mut() {
                    latest.is_cut_off = true;
                }
            }
            Mark::NewInstructions => match self.log.drafts.get_mut(draft as usize) {
                Some(draft) => draft.has_new_instructions = true,
                None => self.has_new_instructions = true,
            },
            Mark::RunStart | Mark::RunEnd(_) => {
                self.is_new_run = true;
                self.clock.saw_input(None);
            }
            Mark::LineCost(cost) => {
                if let Some(draft) = self.log.drafts.get_mut(draft as usize) {
                    draft.cost = draft.cost.max(Some(cost));
                }
            }
            Mark::SearchCall(tool) => {
                self.searches.insert(tool, draft);
            }
            Mark::SearchResult { tool, searches } => {
                if let Some(asker) = self.searches.remove(&tool) {
                    let asker = &mut self.log.drafts[asker as usize];
                    asker.searches = asker.searches.saturating_add(searches);
                }
            }
            _ => {}
        }
    }

    /// Returns the position of the draft that the line has joined or begun.
    fn add_to_draft(&mut self, position: u32, event: &'a Event, response: &'a Response) -> u32 {
        let number = match self.open.get(&response.key) {
            Some(&open) if !self.reuses_id(open, response) => open.draft,
            _ => self.begin_draft(position, event, response),
        };
        let draft = &mut self.log.drafts[number as usize];
        draft.consider(response);
        draft.written.add(response.written);
        // A line that is embedded in a progress record has the time of that record.
        if event.at.is_some() && event.context.is_embedded == draft.first.context.is_embedded {
            draft.span.end = event.at;
        }
        self.open.insert(response.key, OpenDraft { draft: number, last_line: position });
        number
    }

    /// Some gateways give every response the same id. Another prompt size gives that away, if it comes with another
    /// request id or, for lack of those, after new input.
    fn reuses_id(&self, open: OpenDraft, response: &Response) -> bool {
        let earlier = self.log.drafts[open.draft as usize].best;
        if response.request_id.is_some() && earlier.request_id.is_some() {
            return response.differs_from(earlier);
        }
        self.last_input.is_some_and(|input| input > open.last_line) && response.has_other_prompt_than(earlier)
    }

    fn begin_draft(&mut self, position: u32, event: &'a Event, response: &'a Response) -> u32 {
        let request = response.request.and_then(|request| self.requests.get(&request.get()));
        let is_new_run = std::mem::take(&mut self.is_new_run);
        self.clock.saw_response_end(self.log.drafts.last().filter(|_| !is_new_run).and_then(|draft| draft.span.end));
        let start = request.copied().flatten().or(self.clock.next_start()).or(event.at);
        self.log.drafts.push(Draft {
            key: response.key,
            best: response,
            first: event,
            line: position,
            span: Span { start, end: None, lost: false },
            searches: 0,
            has_request_id: false,
            has_reused_id: false,
            written: WrittenSum::default(),
            has_stopped: false,
            is_aborted: false,
            is_cut_off: false,
            has_new_instructions: std::mem::take(&mut self.has_new_instructions),
            has_request_record: request.is_some(),
            cost: None,
            holders: 1,
            is_owned: true,
        });
        self.log.drafts.len() as u32 - 1
    }
}

impl<'a> Log<'a> {
    /// The session that the log counts in.
    pub fn session(&self) -> &'a Name {
        self.lead.map_or(&self.context.session, |lead| lead.session)
    }

    /// The responses at the log's start that it marks as copies, or whose requests it lacks although it records
    /// requests.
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
        if !self.drafts.iter().any(&is_marked) {
            return marks;
        }
        // `None` for a line that is no part of a response.
        let own_mark = |line: &Line| self.drafts.get(line.draft as usize).map(&is_marked);
        let mut next_response = false;
        for (line, mark) in self.lines.iter().zip(&mut marks).rev() {
            next_response = own_mark(line).unwrap_or(next_response);
            *mark = next_response;
        }
        let mut previous_response = None;
        for (line, mark) in self.lines.iter().zip(&mut marks) {
            previous_response = own_mark(line).or(previous_response);
            if matches!(line.place.of(fragments).kind, Kind::Input { from: Sender::Tool, .. } | Kind::TurnEnd) {
                *mark = previous_response.unwrap_or(*mark);
            }
        }
        marks
    }
}
