//! Gathers the events of all files into sessions, and keeps one copy of each.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::event::{Event, ExportedTool, Holding, Record};
use super::exchange::{Exchange, exchanges};
use super::exported;
use super::index::{self, Captured};
use crate::formats::Ties;
use crate::formats::capture::history::{Lineage, lineage_key};
use crate::formats::index::Resolved;
use crate::formats::places::{EventRef, Fragment, FragmentNo};
use crate::formats::reader::ResolveReport;
use crate::formats::shared::paths::{last_folders, path_parts};
use crate::session::{EventNo, Name, Problem, ProblemKind};

/// The newest layout of the archive that is read.
const ARCHIVE_VERSION: i64 = 1;

#[derive(Default)]
struct Gathered<'a> {
    events: Vec<(EventRef, &'a Event)>,
    holdings: Vec<&'a Holding>,
    tools: Vec<(EventRef, &'a ExportedTool)>,
}

pub fn tie(file: &Fragment<'_, Record>, ties: &mut Ties) {
    let mut events = Vec::new();
    for (record, number) in file.events.iter().zip(EventNo::all()) {
        match record {
            Record::Holding(holding) => ties.add_session(&holding.session),
            Record::Tool(tool) => ties.add_session(&tool.session),
            Record::Event(event) => {
                ties.add_session(&event.session);
                events.push((number, event));
            }
        }
    }
    let is_manifest = |record: &Record| matches!(record, Record::Holding(holding) if holding.version.is_some());
    if is_segment(file.path) || file.events.iter().any(is_manifest) {
        ties.add_in_folder(last_folders(file.path, 1), "segments");
    }
    ties.keys.extend(exchanges(&events).iter().filter(is_main_work).filter_map(|work| lineage_key(work.sent())));
}

/// Segments are named after the time at which they were opened.
pub fn is_segment(path: &str) -> bool {
    folder_and_name(path).1.starts_with(|c: char| c.is_ascii_digit())
}

fn is_main_work(exchange: &&Exchange<'_>) -> bool {
    exchange.subagent().is_none() && exchange.is_work
}

pub fn resolve(fragments: &[Fragment<'_, Record>], report: &mut ResolveReport) -> Vec<Resolved> {
    let mut sessions = gather(fragments, report);
    sessions.retain(|_, session| !session.events.is_empty());
    for session in sessions.values_mut() {
        drop_copies(&mut session.events, report);
        put_in_order(&mut session.events);
    }
    let captured = sessions.into_par_iter().map(|(id, Gathered { events, holdings, tools })| {
        let numbered: Vec<_> = EventNo::all().zip(events.iter().map(|(_, event)| *event)).collect();
        Captured { id, exchanges: exchanges(&numbered), events, holdings, tools }
    });
    let mut captured: Vec<Captured<'_>> = captured.collect();
    for session in &mut captured {
        report.duplicate_events += exported::drop_copies(&mut session.tools, &session.exchanges);
    }
    let lineage = Lineage::new(
        captured.iter().filter_map(|session| Some(main_work(session).next()?.sent())),
        captured.iter().flat_map(main_work).map(|work| (work.first.at, work.sent())),
    );
    captured.par_iter().map(|session| index::build(session, fragments, &lineage)).collect()
}

fn main_work<'s, 'a>(session: &'s Captured<'a>) -> impl Iterator<Item = &'s Exchange<'a>> {
    session.exchanges.iter().filter(is_main_work)
}

/// Groups events by session. A manifest names the session of its folder, whose events may have an older id.
fn gather<'a>(fragments: &[Fragment<'a, Record>], report: &mut ResolveReport) -> BTreeMap<&'a Name, Gathered<'a>> {
    let mut sessions: BTreeMap<&Name, Gathered<'a>> = BTreeMap::new();
    let mut manifests: HashMap<&str, &Holding> = HashMap::default();
    for (place, record) in EventRef::all(fragments) {
        let Record::Holding(holding) = record else { continue };
        sessions.entry(&holding.session).or_default().holdings.push(holding);
        let Some(version) = holding.version else { continue };
        let path = fragments[place.fragment].path;
        manifests.insert(folder_and_name(path).0, holding);
        if version > ARCHIVE_VERSION {
            let message = format!("archive version {version} is newer than this abyss reads; the session is left out");
            report.problems.push(Problem::in_file(path, ProblemKind::Unreadable, message));
        }
    }
    for (file, fragment) in fragments.iter().zip(FragmentNo::all()) {
        let manifest = if is_segment(file.path) { manifests.get(folder_and_name(file.path).0) } else { None };
        if manifest.is_some_and(|manifest| manifest.version > Some(ARCHIVE_VERSION)) {
            continue;
        }
        for (record, index) in file.events.iter().zip(0..) {
            if let Record::Tool(tool) = record {
                sessions.entry(&tool.session).or_default().tools.push((EventRef { fragment, index }, tool));
            }
            let Some(event) = record.event() else { continue };
            let session = manifest.map_or(&event.session, |manifest| &manifest.session);
            sessions.entry(session).or_default().events.push((EventRef { fragment, index }, event));
        }
    }
    sessions
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.split_at(path.len() - path_parts(path).next().map_or(0, str::len))
}

/// What the copies of an event have in common, in whatever container.
fn identity(event: &Event) -> impl Ord {
    // Old events have no number, and a tunnel shares its time with the request inside it.
    let unnumbered = (event.seq == 0).then_some((&event.host, event.is_tunnel));
    (event.at, event.seq, event.phase, event.request, unnumbered)
}

/// Keeps the fullest copy of each event.
fn drop_copies(events: &mut Vec<(EventRef, &Event)>, report: &mut ResolveReport) {
    events.sort_by(|(_, a), (_, b)| (identity(a), a.form).cmp(&(identity(b), b.form)));
    for copies in events.chunk_by(|(_, a), (_, b)| identity(a).cmp(&identity(b)).is_eq()) {
        for (_, copy) in &copies[1..] {
            report.duplicate_events += 1;
            report.duplicate_calls += u64::from(copy.reply().is_some_and(|reply| reply.usage.is_some()));
        }
    }
    events.dedup_by(|(_, a), (_, b)| identity(a).cmp(&identity(b)).is_eq());
}

/// Numbers restart when a proxy without an archive meets a session again. Then only the clock is left.
fn put_in_order(events: &mut [(EventRef, &Event)]) {
    let numbers: HashSet<u64> = events.iter().map(|(_, event)| event.seq).collect();
    if numbers.len() == events.len() && !numbers.contains(&0) {
        events.sort_by_key(|(_, event)| event.seq);
    } else {
        events.sort_by_key(|(place, event)| (event.at, event.seq, *place));
    }
}
