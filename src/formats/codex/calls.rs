//! Finds a thread's calls: each is a run of model output, closed by the line that reports its usage.

use std::sync::Arc;

use foldhash::HashSet;

use super::copied::LineOwner;
use super::event::{Event, Kind, Settings, Tier, TokenCount, UsageRecord};
use super::threads::Thread;
use super::usage::RepeatFilter;
use crate::formats::index::StartClock;
use crate::formats::shared::hash::{hash, mix};
use crate::formats::shared::providers::maker_of;
use crate::session::{Call, EventNo, Labels, Name, Purpose, Span, Time, Usage};

/// The calls of one thread. Their events are numbered within the thread, until the index numbers them within the
/// session.
#[derive(Default)]
pub struct ThreadCalls {
    pub own: Vec<Call>,
    /// Copied usage records, each with the thread that it names and belongs to.
    pub foreign: Vec<(Name, Call)>,
    /// The number of calls that were dropped as copies.
    pub duplicates: u64,
    /// The sum of the copied token counts.
    pub copied_tokens: u64,
}

/// Finds a thread's calls. `line_owners` has an entry for each of the thread's lines.
pub fn calls(thread: &Thread<'_>, line_owners: &[LineOwner], folder: Option<&Name>) -> ThreadCalls {
    let mut finder = CallFinder::new(thread, folder);
    for (line, (event, &line_owner)) in thread.events.iter().zip(line_owners).enumerate() {
        finder.add_line(line, event, line_owner);
    }
    finder.close_without_usage();
    finder.found
}

/// Model output that no usage line has closed yet.
struct OpenResponse {
    first_line: usize,
    span: Span,
    /// The labels when the response began. A call that gets a usage line takes the labels in force at that line
    /// instead.
    labels: Arc<Labels>,
    /// Input has come since, so any further output is another response.
    is_over: bool,
}

struct CallFinder<'t> {
    thread: &'t Thread<'t>,
    /// The responses that wrote a compaction's summary.
    compactions: HashSet<u64>,
    /// The labels of the next call.
    labels: Arc<Labels>,
    clock: StartClock,
    response: Option<OpenResponse>,
    repeats: RepeatFilter,
    /// The call keys of the usage records so far.
    recorded: HashSet<u64>,
    found: ThreadCalls,
}

impl<'t> CallFinder<'t> {
    fn new(thread: &'t Thread<'t>, folder: Option<&Name>) -> CallFinder<'t> {
        let labels = Labels {
            model: Labels::UNKNOWN_MODEL.into(),
            provider: Some(provider(thread, Labels::UNKNOWN_MODEL)),
            branch: thread.header.and_then(|header| header.branch.clone()),
            folder: folder.cloned(),
            version: thread.header.and_then(|header| header.version.clone()),
            ..Labels::default()
        };
        let compactions = thread.events.iter().filter_map(|event| match event.kind {
            Kind::Compacted { response } => response,
            _ => None,
        });
        CallFinder {
            thread,
            compactions: compactions.collect(),
            labels: Arc::new(labels),
            clock: StartClock::default(),
            response: None,
            repeats: RepeatFilter::default(),
            recorded: HashSet::default(),
            found: ThreadCalls::default(),
        }
    }

    fn add_line(&mut self, line: usize, event: &Event, line_owner: LineOwner) {
        match &event.kind {
            Kind::Header(header) => self.apply_version(header.version.as_ref()),
            Kind::RepeatedHeader { version } => self.apply_version(version.as_ref()),
            Kind::Settings(settings) => self.apply_settings(settings),
            Kind::TokenCount(count) => self.add_token_count(line, event.at, count, line_owner),
            Kind::UsageRecord(record) => self.add_usage_record(line, event.at, record, line_owner),
            _ if line_owner != LineOwner::Thread => {}
            Kind::ModelOutput => self.add_output(line, event.at),
            Kind::Prompt(_)
            | Kind::UserMessage(_)
            | Kind::OtherMessage
            | Kind::ToolOutput
            | Kind::TaskStart(_)
            | Kind::TaskEnd => self.add_input(event.at),
            _ => {}
        }
    }

    /// A thread can be resumed by a newer Codex.
    fn apply_version(&mut self, version: Option<&Name>) {
        if version.is_some() {
            self.set_labels(Labels { version: version.cloned(), ..Labels::clone(&self.labels) });
        }
    }

    fn apply_settings(&mut self, settings: &Settings) {
        let mut labels = Labels::clone(&self.labels);
        if let Some(model) = &settings.model {
            labels.model = model.clone();
            labels.provider = Some(provider(self.thread, model));
        }
        match &settings.tier {
            Some(Tier::Standard) => labels.tier = None,
            Some(Tier::Named(tier)) => labels.tier = Some(tier.clone()),
            None => {}
        }
        self.set_labels(labels);
    }

    /// Every task states the settings again, and calls go on sharing their labels while those stay the same.
    fn set_labels(&mut self, labels: Labels) {
        if *self.labels != labels {
            self.labels = Arc::new(labels);
        }
    }

    fn add_input(&mut self, at: Option<Time>) {
        self.clock.saw_input(at);
        if let Some(response) = &mut self.response {
            response.is_over = true;
        }
    }

    fn add_output(&mut self, line: usize, at: Option<Time>) {
        if let Some(response) = &mut self.response
            && !response.is_over
        {
            response.span.end = at;
            return;
        }
        self.close_without_usage();
        let span = Span { start: self.clock.next_start().or(at), end: at, lost: false };
        self.response = Some(OpenResponse { first_line: line, span, labels: self.labels.clone(), is_over: false });
    }

    fn add_token_count(&mut self, line: usize, at: Option<Time>, count: &TokenCount, line_owner: LineOwner) {
        let Some(usage) = self.repeats.admit(count) else { return };
        match line_owner {
            LineOwner::OtherProgram => {}
            LineOwner::Ancestor => {
                self.found.duplicates += 1;
                self.found.copied_tokens = self.found.copied_tokens.saturating_add(usage.total());
            }
            LineOwner::Thread => {
                // A token count can be written after the tools have run, so the response ended with its last output.
                let end = self.response.as_ref().map_or(at, |response| response.span.end);
                let key_of = |id| mix(hash(&self.thread.id), id);
                // Totals with gaps can be equal for several calls, and only the first of them gets that key.
                let key = count.id_with_gaps.map(key_of).filter(|key| self.recorded.insert(*key));
                let key = key.unwrap_or_else(|| key_of(count.id.unwrap_or(line as u64)));
                let call = self.close(line, end, Some(usage));
                self.found.own.push(Call { key, at: at.or(end), incomplete: count.has_bad_counter, ..call });
            }
        }
    }

    fn add_usage_record(&mut self, line: usize, at: Option<Time>, record: &UsageRecord, line_owner: LineOwner) {
        self.repeats.saw_usage_record();
        if line_owner == LineOwner::OtherProgram {
            return;
        }
        let owner = record.thread.as_ref().unwrap_or(&self.thread.id);
        let key = mix(hash(owner), record.response);
        let is_new = self.recorded.insert(key);
        if is_new && line_owner == LineOwner::Thread {
            let purpose = if self.compactions.contains(&record.response) { Purpose::Compaction } else { Purpose::Work };
            let call = self.close(line, at, record.usage);
            self.found.own.push(Call { key, purpose, incomplete: record.has_bad_counter, ..call });
        } else if is_new && *owner != self.thread.id {
            let call = new_call(line, self.labels.clone(), Span::new(at, at), record.usage);
            self.found.foreign.push((owner.clone(), Call { key, incomplete: record.has_bad_counter, ..call }));
        } else {
            self.found.duplicates += 1;
        }
    }

    /// Ends the open response. If there is none, the usage line stands for the whole call.
    fn close(&mut self, usage_line: usize, end: Option<Time>, usage: Option<Usage>) -> Call {
        let response = self.response.take();
        let first_line = response.as_ref().map_or(usage_line, |response| response.first_line);
        let start = response.map_or(self.clock.next_start(), |response| response.span.start);
        self.clock.saw_response_end(end);
        new_call(first_line, self.labels.clone(), Span::ending_at(start, end), usage)
    }

    /// A response that was interrupted is still a call, of unknown usage.
    fn close_without_usage(&mut self) {
        let Some(OpenResponse { first_line, span, labels, .. }) = self.response.take() else { return };
        self.clock.saw_response_end(span.end);
        // The line's number is inverted, to differ from the keys of token counts that have no id.
        let key = mix(hash(&self.thread.id), !(first_line as u64));
        let call = new_call(first_line, labels, Span::ending_at(span.start, span.end), None);
        self.found.own.push(Call { key, ..call });
    }
}

fn new_call(first_line: usize, labels: Arc<Labels>, span: Span, usage: Option<Usage>) -> Call {
    Call {
        event: EventNo::at(first_line),
        labels,
        span,
        at: span.end,
        usage: usage.into(),
        context_tokens: usage.map_or(0, |usage| usage.prompt()),
        ..Call::default()
    }
}

/// Codex says `openai` unless another provider was set up, even where a gateway serves it another maker's model.
fn provider(thread: &Thread<'_>, model: &str) -> Name {
    match thread.header.and_then(|header| header.provider.as_ref()) {
        Some(configured) if &**configured != "openai" => configured.clone(),
        _ => maker_of(model).unwrap_or("openai").into(),
    }
}
