//! Finds the lines that are not a thread's own work: those that a fork or a subagent copied, and imported tasks.
//!
//! The best evidence of a copy is the boundary that a header states. Next comes a comparison with the ancestors. If
//! they are missing too, the place where the thread's own history starts is looked for.

use foldhash::{HashMap, HashSet};

use super::event::{Event, Kind};
use super::threads::Thread;

/// The first version of Codex whose settings events name their thread.
const SETTINGS_NAME_THREAD_SINCE: [u32; 2] = [0, 152];
/// A copy is written in one go, without a pause longer than this between two lines.
const LONGEST_PAUSE_IN_COPY_MS: u64 = 1000;

/// Whose work a line is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineOwner {
    /// The thread that the line stands in wrote it.
    Thread,
    /// The line was copied from an ancestor.
    Ancestor,
    /// The line was imported from another program.
    OtherProgram,
}

/// What a thread inherited.
#[derive(Default)]
pub struct Inheritance {
    /// The owner of each line.
    pub line_owners: Vec<LineOwner>,
    /// No ancestor is in the input, so the copied usage is counted nowhere.
    pub has_no_ancestor_in_input: bool,
    /// Where the copy ends was inferred from times.
    pub is_estimated: bool,
}

/// The [`line_id`]s of a thread's ancestors, each with the number of lines that have it.
#[derive(Default)]
struct AncestorLines(HashMap<u64, u32>);

impl AncestorLines {
    fn add(&mut self, ancestor: &Thread<'_>) {
        for id in ancestor.events.iter().filter_map(|event| line_id(event)) {
            *self.0.entry(id).or_default() += 1;
        }
    }

    fn remove(&mut self, ancestor: &Thread<'_>) {
        for id in ancestor.events.iter().filter_map(|event| line_id(event)) {
            self.0.entry(id).and_modify(|lines| *lines -= 1);
        }
    }

    fn contains(&self, event: &Event) -> bool {
        line_id(event).and_then(|id| self.0.get(&id)).is_some_and(|lines| *lines > 0)
    }
}

/// What identifies a line across threads. Its time does not, for a copy gets a new one.
fn line_id(event: &Event) -> Option<u64> {
    match &event.kind {
        Kind::TokenCount(count) => count.id,
        Kind::TaskStart(task) => task.id,
        _ => None,
    }
}

/// A move in the depth-first walk of a family of threads.
enum Visit {
    Enter(usize),
    Leave(usize),
}

/// What each of `threads` inherited. The threads are sorted by id.
pub fn inheritances(threads: &[Thread<'_>]) -> Vec<Inheritance> {
    let mut children = vec![Vec::new(); threads.len()];
    let mut roots = Vec::new();
    for (position, thread) in threads.iter().enumerate() {
        match source_of(thread, threads) {
            Some(source) => children[source].push(position),
            None => roots.push(position),
        }
    }
    // One walk down each family keeps the cost linear, however deep or wide it is.
    let mut found: Vec<Option<Inheritance>> = threads.iter().map(|_| None).collect();
    let mut ancestors = AncestorLines::default();
    // Threads that descend from each other in a cycle have no root, so any that is left over serves as one.
    for root in roots.into_iter().chain(0..threads.len()) {
        let mut pending = vec![Visit::Enter(root)];
        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(position) if found[position].is_some() => {}
                Visit::Enter(position) => {
                    let known_ancestors = if position == root { None } else { Some(&ancestors) };
                    found[position] = Some(inheritance(&threads[position], known_ancestors));
                    if !children[position].is_empty() {
                        ancestors.add(&threads[position]);
                        pending.push(Visit::Leave(position));
                        pending.extend(children[position].iter().copied().map(Visit::Enter));
                    }
                }
                Visit::Leave(position) => ancestors.remove(&threads[position]),
            }
        }
    }
    found.into_iter().flatten().collect()
}

/// The position of the thread that `thread` may have copied from.
fn source_of(thread: &Thread<'_>, threads: &[Thread<'_>]) -> Option<usize> {
    let header = thread.header?;
    let mut sources = header.forked_from.iter().chain(&header.parent).filter(|id| **id != thread.id);
    sources.find_map(|id| threads.binary_search_by(|other| other.id.cmp(id)).ok())
}

fn inheritance(thread: &Thread<'_>, ancestors: Option<&AncestorLines>) -> Inheritance {
    let events = &thread.events;
    let has_copied_header = events.iter().any(|event| matches!(event.kind, Kind::CopiedHeader));
    let mut is_estimated = false;
    let seems_copied = if let Some(boundary) = usable_boundary(thread, has_copied_header) {
        events.iter().map(|event| is_below(event, boundary)).collect()
    } else if let Some(ancestors) = ancestors {
        found_in_ancestors(events, ancestors)
    } else if has_copied_header {
        let marked_start = marked_own_start(thread);
        is_estimated = marked_start.is_none();
        let own_start = marked_start.unwrap_or_else(|| estimated_own_start(thread));
        (0..events.len()).map(|line| line < own_start).collect()
    } else {
        vec![false; events.len()]
    };
    Inheritance {
        line_owners: line_owners(thread, &seems_copied),
        has_no_ancestor_in_input: ancestors.is_none(),
        is_estimated,
    }
}

/// What a line itself says of its owner overrules `seems_copied`.
fn line_owners(thread: &Thread<'_>, seems_copied: &[bool]) -> Vec<LineOwner> {
    let mut line_owners = Vec::with_capacity(thread.events.len());
    let mut is_in_imported_task = false;
    for (event, &seems_copied) in thread.events.iter().zip(seems_copied) {
        if let Kind::TaskStart(task) = &event.kind {
            is_in_imported_task = task.is_imported;
        }
        let is_copied = match &event.kind {
            Kind::Header(_) => false,
            Kind::CopiedHeader => true,
            Kind::UsageRecord(record) => record.thread.as_ref().map_or(seems_copied, |owner| *owner != thread.id),
            _ => seems_copied,
        };
        line_owners.push(if is_in_imported_task {
            LineOwner::OtherProgram
        } else if is_copied {
            LineOwner::Ancestor
        } else {
            LineOwner::Thread
        });
        if matches!(event.kind, Kind::TaskEnd) {
            is_in_imported_task = false;
        }
    }
    line_owners
}

fn is_below(event: &Event, boundary: u32) -> bool {
    event.ordinal.is_some_and(|ordinal| ordinal < boundary) && !matches!(event.kind, Kind::Header(_))
}

/// The first own ordinal that the header states, unless the lines below it are evidently the thread's own.
/// Codex's migration of old files sets the boundary past their end, which would make all their work a copy.
fn usable_boundary(thread: &Thread<'_>, has_copied_header: bool) -> Option<u32> {
    let boundary = thread.header?.first_own_ordinal?;
    let mut responses = HashSet::default();
    for event in thread.events.iter().filter(|event| is_below(event, boundary)) {
        if event.names_own_thread {
            return None;
        }
        if let Kind::TokenCount(count) = &event.kind
            && count.usage.is_some()
        {
            responses.extend(count.id);
        }
    }
    // A copy of several responses would have brought its thread's header along.
    if responses.len() >= 2 && !has_copied_header {
        return None;
    }
    Some(boundary)
}

/// A task is copied as a whole or not at all. A line outside tasks is copied if a later line is.
fn found_in_ancestors(events: &[&Event], ancestors: &AncestorLines) -> Vec<bool> {
    let last_found = events.iter().rposition(|event| ancestors.contains(event));
    let mut is_copied = Vec::with_capacity(events.len());
    // `None` outside tasks.
    let mut is_task_copied = None;
    for (line, event) in events.iter().enumerate() {
        if matches!(event.kind, Kind::TaskStart(_)) {
            is_task_copied = Some(ancestors.contains(event));
        }
        is_copied.push(match event.kind {
            // A token count can be looked up itself.
            Kind::TokenCount(_) => ancestors.contains(event) || is_task_copied == Some(true),
            _ => is_task_copied.unwrap_or(last_found.is_some_and(|last| line < last)),
        });
        if matches!(event.kind, Kind::TaskEnd) {
            is_task_copied = None;
        }
    }
    is_copied
}

/// Newer versions open a thread's own history with a `thread_settings_applied` that names it.
/// A `turn_context` is `Kind::Settings` too, and is told apart by having no tier.
fn marked_own_start(thread: &Thread<'_>) -> Option<usize> {
    let version = thread.header?.version.as_deref()?;
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    if numbers[..] < SETTINGS_NAME_THREAD_SINCE[..] {
        return None;
    }
    thread.events.iter().position(|event| {
        event.names_own_thread && matches!(&event.kind, Kind::Settings(settings) if settings.tier.is_some())
    })
}

/// The first line of a thread's own history, going by times.
fn estimated_own_start(thread: &Thread<'_>) -> usize {
    let events = &thread.events;
    if let Some(line) = first_task_since_creation(thread).or_else(|| task_of_first_pause(events)) {
        return line;
    }
    // Real copies hold tasks, so a file with none has nothing to leave out.
    if events.iter().any(|event| is_task_start(event)) { events.len() } else { 0 }
}

fn first_task_since_creation(thread: &Thread<'_>) -> Option<usize> {
    let created_second = thread.header?.created?.millis() / 1000;
    thread.events.iter().position(|event| match &event.kind {
        Kind::TaskStart(task) => task.started_second.is_some_and(|started| started >= created_second),
        _ => false,
    })
}

/// The first pause comes after the copy, so the task in which it falls is the thread's own.
fn task_of_first_pause(events: &[&Event]) -> Option<usize> {
    let after_pause = (1..events.len()).find(|line| is_pause(events[line - 1], events[*line]))?;
    let task_start = events[..=after_pause].iter().rposition(|event| is_task_start(event));
    Some(task_start.unwrap_or(after_pause))
}

fn is_pause(before: &Event, after: &Event) -> bool {
    before.at.zip(after.at).is_some_and(|(before, after)| after.ms_since(before) > LONGEST_PAUSE_IN_COPY_MS)
}

fn is_task_start(event: &Event) -> bool {
    matches!(event.kind, Kind::TaskStart(_))
}
