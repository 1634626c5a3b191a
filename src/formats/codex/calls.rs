//! Finds a thread's calls: runs of model output, each closed by the line that reports its usage.

use foldhash::HashSet;

use super::copied::Inheritance;
use super::event::Kind;
use super::threads::Thread;
use crate::formats::shared::providers::maker_of;
use crate::formats::shared::hash::{hash, mix};
use crate::session::{Call, Labels, Name, Purpose, Span, Time, Usage};

#[derive(Default)]
pub struct ThreadCalls {
    /// Their `event` is the position of their first line in the thread.
    pub own: Vec<Call>,
    /// Usage records that name another thread, to which they belong.
    pub foreign: Vec<(Name, Call)>,
    pub copies: u64,
    pub copied_tokens: u64,
    /// For each line, whether it is part of a task that another agent did.
    pub imported: Vec<bool>,
}

/// Model output that no usage line has closed yet.
struct Run {
    line: usize,
    span: Span,
    labels: Labels,
    /// Something has come since that a response cannot go on after.
    is_over: bool,
}

struct Pairing<'t> {
    thread: &'t Name,
    labels: Labels,
    shared: SharedLabels,
    run: Option<Run>,
    last_input: Option<Time>,
    last_end: Option<Time>,
    found: ThreadCalls,
}

pub fn calls(thread: &Thread<'_>, inheritance: &Inheritance, folder: Option<&Name>) -> ThreadCalls {
    let labels = Labels {
        model: Labels::UNKNOWN_MODEL.into(),
        provider: Some(provider(thread, Labels::UNKNOWN_MODEL)),
        branch: thread.header.and_then(|header| header.branch.clone()),
        folder: folder.cloned(),
        ..Labels::default()
    };
    let (shared, found) = Default::default();
    let mut pairing =
        Pairing { thread: &thread.id, labels, shared, run: None, last_input: None, last_end: None, found };
    let compactions = thread
        .events
        .iter()
        .filter_map(|event| if let Kind::Compacted { response } = event.kind { response } else { None });
    let compactions: HashSet<u64> = compactions.collect();
    let (mut totals, mut responses) = (HashSet::default(), HashSet::default());
    let (mut is_covered, mut is_imported) = (false, false);
    for (line, (event, &is_copy)) in thread.events.iter().zip(&inheritance.lines).enumerate() {
        if let Kind::TaskStart(task) = &event.kind {
            is_imported = task.is_imported;
        }
        pairing.found.imported.push(is_imported);
        match &event.kind {
            Kind::Settings(settings) => {
                let labels = &mut pairing.labels;
                labels.model = settings.model.clone().unwrap_or(labels.model.clone());
                labels.provider = Some(provider(thread, &labels.model));
                labels.tier = settings.tier.clone().unwrap_or(labels.tier.clone());
            }
            Kind::Count(count) => {
                // Rate-limit updates send the last count again.
                let is_new = count.total.is_none_or(|total| totals.insert(total));
                // A usage record is written first, and then speaks for the response.
                if let Some(usage) = count.usage.filter(|_| is_new && !std::mem::take(&mut is_covered) && !is_imported)
                {
                    if is_copy {
                        pairing.found.copies += 1;
                        pairing.found.copied_tokens = pairing.found.copied_tokens.saturating_add(usage.total());
                    } else {
                        let call = pairing.close(line, event.at, false, usage, count.has_bad_counter);
                        let key = mix(hash(&thread.id), count.total.unwrap_or(line as u64));
                        pairing.found.own.push(Call { key, ..call });
                    }
                }
            }
            Kind::Record(record) => {
                is_covered = true;
                let owner = record.thread.as_ref().unwrap_or(&thread.id);
                let key = mix(hash(owner), record.response);
                if is_imported {
                } else if !responses.insert(key) || (is_copy && *owner == thread.id) {
                    pairing.found.copies += 1;
                } else if is_copy {
                    let call = pairing.call(line, pairing.labels.clone(), Span::new(event.at, event.at));
                    pairing.found.foreign.push((owner.clone(), Call { key, ..with_usage(call, record.usage) }));
                } else {
                    let purpose =
                        if compactions.contains(&record.response) { Purpose::Compaction } else { Purpose::Work };
                    let call = pairing.close(line, event.at, true, record.usage, record.has_bad_counter);
                    pairing.found.own.push(Call { key, purpose, ..call });
                }
            }
            _ if is_copy || is_imported => {}
            Kind::ModelItem => pairing.add_output(line, event.at),
            Kind::Prompt(_)
            | Kind::UserMessage(_)
            | Kind::Input
            | Kind::ToolOutput
            | Kind::TaskStart(_)
            | Kind::TaskEnd => {
                pairing.last_input = event.at;
                if let Some(run) = &mut pairing.run {
                    run.is_over = true;
                }
            }
            _ => {}
        }
        is_imported &= !matches!(event.kind, Kind::TaskEnd);
    }
    pairing.close_without_usage();
    pairing.found
}

/// Codex says `openai` unless another provider was set up, even where a gateway serves it another maker's model.
fn provider(thread: &Thread<'_>, model: &str) -> Name {
    match thread.header.and_then(|header| header.provider.as_ref()) {
        Some(configured) if &**configured != "openai" => configured.clone(),
        _ => maker_of(model).unwrap_or("openai").into(),
    }
}

fn with_usage(call: Call, usage: Usage) -> Call {
    Call { usage: Some(usage).into(), context_tokens: usage.prompt(), ..call }
}

impl Pairing<'_> {
    /// The start is not recorded: the request left after the latest input, and after the response before it.
    fn next_start(&self) -> Option<Time> {
        self.last_input.max(self.last_end)
    }

    fn add_output(&mut self, line: usize, at: Option<Time>) {
        if self.run.as_ref().is_some_and(|run| run.is_over) {
            self.close_without_usage();
        }
        let span = Span { start: self.next_start().or(at), end: at, lost: false };
        self.run.get_or_insert_with(|| Run { line, span, labels: self.labels.clone(), is_over: false }).span.end = at;
    }

    fn call(&mut self, line: usize, labels: Labels, span: Span) -> Call {
        Call { event: line as u32, labels: self.shared.of(labels), span, at: span.end, ..Call::default() }
    }

    /// A count can be written after the tools have run, so only a record's time is the end of the response.
    fn close(&mut self, line: usize, at: Option<Time>, is_record: bool, usage: Usage, incomplete: bool) -> Call {
        let (line, span) = match self.run.take() {
            Some(run) => (run.line, Span::ending_at(run.span.start, if is_record { at } else { run.span.end })),
            None => (line, Span::ending_at(self.next_start(), at)),
        };
        self.last_end = span.end;
        Call { at: at.or(span.end), incomplete, ..with_usage(self.call(line, self.labels.clone(), span), usage) }
    }

    fn close_without_usage(&mut self) {
        if let Some(Run { line, span, labels, .. }) = self.run.take() {
            self.last_end = span.end;
            let call = self.call(line, labels, Span::ending_at(span.start, span.end));
            self.found.own.push(Call { key: mix(hash(self.thread), !(line as u64)), ..call });
        }
    }
}
