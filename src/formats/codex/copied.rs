//! Finds the lines that a fork or a subagent copied from its ancestors.

use foldhash::{HashMap, HashSet};

use super::event::{Event, Kind};
use super::threads::Thread;

/// What a thread inherited.
#[derive(Default)]
pub struct Inheritance {
    /// For each line, whether it is a copy.
    pub lines: Vec<bool>,
    /// No ancestor is in the input, so the copied usage is counted nowhere.
    pub is_orphaned: bool,
    /// Where the copy ends was inferred from times.
    pub is_estimated: bool,
}

/// The running totals and task ids of a thread's ancestors, with how many ancestors have each.
type Lineage = HashMap<u64, u32>;

/// One result for each of `threads`, which are sorted by id.
pub fn inheritances(threads: &[Thread<'_>]) -> Vec<Inheritance> {
    let source_of = |thread: &Thread<'_>| {
        let header = thread.header?;
        let mut sources = [&header.forked_from, &header.parent].into_iter().flatten().filter(|id| **id != thread.id);
        sources.find_map(|id| threads.binary_search_by(|other| other.id.cmp(id)).ok())
    };
    let mut heirs = vec![Vec::new(); threads.len()];
    let (mut roots, mut others) = (Vec::new(), Vec::new());
    for (at, thread) in threads.iter().enumerate() {
        match source_of(thread) {
            Some(source) => {
                heirs[source].push(at);
                others.push(at);
            }
            None => roots.push(at),
        }
    }
    // One walk down each family keeps the cost linear, however deep or wide it is. `others` only matter in a cycle.
    let mut found: Vec<Option<Inheritance>> = threads.iter().map(|_| None).collect();
    let mut lineage = Lineage::default();
    for root in roots.into_iter().chain(others) {
        let mut pending = vec![(root, true)];
        while let Some((at, is_entering)) = pending.pop() {
            let clues = threads[at].events.iter().filter_map(|event| clue(event));
            if !is_entering {
                clues.for_each(|clue| *lineage.entry(clue).or_insert(1) -= 1);
            } else if found[at].is_none() {
                found[at] = Some(inheritance(&threads[at], (at != root).then_some(&lineage)));
                if !heirs[at].is_empty() {
                    clues.for_each(|clue| *lineage.entry(clue).or_default() += 1);
                    pending.push((at, false));
                    pending.extend(heirs[at].iter().map(|heir| (*heir, true)));
                }
            }
        }
    }
    found.into_iter().flatten().collect()
}

/// What identifies a line across threads. Its time does not, for a copy gets a new one.
fn clue(event: &Event) -> Option<u64> {
    match &event.kind {
        Kind::Count(count) => count.total,
        Kind::TaskStart(task) => task.id,
        _ => None,
    }
}

fn inheritance(thread: &Thread<'_>, lineage: Option<&Lineage>) -> Inheritance {
    let events = &thread.events;
    let has_copied_header = events.iter().any(|event| matches!(event.kind, Kind::CopiedHeader));
    let mut is_estimated = false;
    let mut lines = if let Some(boundary) = usable_boundary(thread, has_copied_header) {
        events.iter().map(|event| is_below(event, boundary)).collect()
    } else if let Some(lineage) = lineage {
        found_in_ancestors(events, lineage)
    } else {
        let start = if has_copied_header { own_start(thread, &mut is_estimated) } else { 0 };
        (0..events.len()).map(|line| line < start).collect()
    };
    for (is_copy, event) in lines.iter_mut().zip(events) {
        *is_copy = match &event.kind {
            Kind::Header(_) => false,
            Kind::CopiedHeader => true,
            Kind::Record(record) => record.thread.as_ref().map_or(*is_copy, |owner| *owner != thread.id),
            _ => *is_copy,
        };
    }
    Inheritance { lines, is_orphaned: lineage.is_none(), is_estimated }
}

fn is_below(event: &Event, boundary: u32) -> bool {
    event.ordinal.is_some_and(|ordinal| ordinal < boundary) && !matches!(event.kind, Kind::Header(_))
}

/// Codex's migration of old files sets the boundary past their end, which would make all their work a copy.
fn usable_boundary(thread: &Thread<'_>, has_copied_header: bool) -> Option<u32> {
    let boundary = thread.header?.own_from_ordinal?;
    let below = || thread.events.iter().filter(|event| is_below(event, boundary));
    let responses: HashSet<_> = below()
        .filter_map(|event| match &event.kind {
            Kind::Count(count) => count.usage.and(count.total),
            _ => None,
        })
        .collect();
    let is_misplaced = below().any(|event| event.names_own_thread) || (!has_copied_header && responses.len() >= 2);
    (!is_misplaced).then_some(boundary)
}

fn found_in_ancestors(events: &[&Event], lineage: &Lineage) -> Vec<bool> {
    let is_known =
        |event: &Event| clue(event).is_some_and(|clue| lineage.get(&clue).is_some_and(|holders| *holders > 0));
    let last_known = events.iter().rposition(|event| is_known(event));
    // Whether the task that is open is a copy.
    let mut task = None;
    let lines = events.iter().enumerate().map(|(line, event)| {
        if matches!(event.kind, Kind::TaskStart(_)) {
            task = Some(is_known(event));
        }
        let is_copy = match event.kind {
            Kind::Count(_) => is_known(event) || task == Some(true),
            _ => task.unwrap_or(Some(line) < last_known),
        };
        if matches!(event.kind, Kind::TaskEnd) {
            task = None;
        }
        is_copy
    });
    lines.collect()
}

/// The first line of a thread's own history, when its ancestors are missing.
fn own_start(thread: &Thread<'_>, is_estimated: &mut bool) -> usize {
    let (events, header) = (&thread.events, thread.header);
    let is_own_settings = |event: &&Event| {
        event.names_own_thread && matches!(&event.kind, Kind::Settings(settings) if settings.tier.is_some())
    };
    if let Some(line) =
        events.iter().position(is_own_settings).filter(|_| header.is_some_and(|header| header.settings_name_thread))
    {
        return line;
    }
    *is_estimated = true;
    let created_second = header.and_then(|header| header.created).map(|created| created.millis() / 1000);
    let is_task = |event: &&Event| matches!(event.kind, Kind::TaskStart(_));
    let starts_later = |event: &&Event| matches!(&event.kind, Kind::TaskStart(task) if task.started_second.zip(created_second).is_some_and(|(task, thread)| task >= thread));
    // A copy is written in one go, so the first pause comes after it.
    let is_pause =
        |pair: &[&Event]| pair[0].at.zip(pair[1].at).is_some_and(|(before, after)| after.ms_since(before) > 1000);
    let after_pause = || {
        let line = events.windows(2).position(is_pause)? + 1;
        Some(events[..=line].iter().rposition(is_task).unwrap_or(line))
    };
    // Real copies hold tasks, so a file with none has nothing to leave out.
    let otherwise = if events.iter().any(is_task) { events.len() } else { 0 };
    events.iter().position(starts_later).or_else(after_pause).unwrap_or(otherwise)
}
