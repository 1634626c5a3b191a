//! Has each reader turn the events of one group into sessions, and makes their records.

use std::collections::BTreeMap;
use std::mem::take;

use super::{GroupScanner, MemberNo, Members, ScannedGroup, ScannedSession};
use crate::archive::FileNo;
use crate::archive::record::{GroupHeader, IndexSection, Section, Source, Sources, TextPlace, Titles};
use crate::archive::scan::dispatch::Scanned;
use crate::archive::scan::prefilter::WordSet;
use crate::archive::scan::verdict::Verdict;
use crate::archive::scan::{ScannedFile, ScannedText};
use crate::archive::store::encode;
use crate::formats::{self, AnyEvent, EventRange, Events, FORMATS, FormatNo, ResolveReport, Resolved};
use crate::session::{Detail, EventNo, FormatTally, Header, Intake, Name, SessionIndex};

/// The events of one source, and what readers are told of it.
struct Fragment {
    source: Source,
    path: Name,
    folder: Name,
    words: WordSet,
    events: Box<dyn Events>,
}

#[derive(Default)]
struct Resolver {
    /// The start of all the group's paths.
    root: String,
    header: GroupHeader,
    fragments: Vec<Fragment>,
    /// Saved output, by the id of the session in whose folder it lies.
    saved: BTreeMap<Name, Vec<(Name, TextPlace)>>,
}

impl GroupScanner<'_> {
    /// `files` are in the order of their paths, and were scanned with `detail`.
    pub(super) fn resolve(&self, files: Vec<ScannedFile>, detail: Detail) -> ScannedGroup {
        let members: Box<[FileNo]> = files.iter().map(|scanned| scanned.file).collect();
        let checksums = files.iter().map(|scanned| scanned.checksum).collect();
        let mut resolver =
            Resolver { root: Members { files: self.files, members: &members }.root(), ..Resolver::default() };
        let mut ties = Vec::new();
        for (member, mut scanned) in MemberNo::all(files.len()).zip(files) {
            ties.append(&mut scanned.ties.keys);
            resolver.add_file(member, scanned);
        }
        ties.sort_unstable();
        ties.dedup();
        let resolved = resolver.sessions();
        let Resolver { root, mut header, fragments, saved } = resolver;
        header.problems = header.problems.with_paths(|path| relative(path, &root));
        header.sessions = resolved.iter().map(|(it, _)| (Header::of(&it.index), it.hint_keys.project)).collect();

        let sources: Vec<(Source, WordSet)> = fragments.iter().map(|it| (it.source.clone(), it.words)).collect();
        let with_text = fragments.into_iter().filter(|_| detail > Detail::Index);
        let mut events: Vec<Vec<Option<AnyEvent>>> =
            with_text.map(|it| it.events.into_each().map(Some).collect()).collect();
        let record = |(session, format): (Resolved, FormatNo)| {
            let events = (detail > Detail::Index).then(|| take_events(&session.events.ranges, &mut events));
            let (own, words) = sources_of(&session, &sources, &saved);
            // The scan does not search saved output.
            let is_ruled_out = own.saved.is_empty() && self.request.prefilter.is_some_and(|it| !it.has_all(words));
            ScannedSession { is_ruled_out, ..self.record(session, format, &own, events) }
        };
        ScannedGroup {
            sessions: resolved.into_iter().map(record).collect(),
            members,
            checksums,
            formats: header.tallies.iter().map(|(format, _)| *format).collect(),
            ties: ties.into(),
            header: encode(&header, self.request.catalog.is_some()),
        }
    }

    fn record(
        &self,
        Resolved { mut index, hint_keys, .. }: Resolved,
        format: FormatNo,
        sources: &Sources,
        mut events: Option<Vec<(EventNo, AnyEvent)>>,
    ) -> ScannedSession {
        let for_catalog = self.request.catalog.is_some();
        let mut sections = vec![(Section::Sources, encode(sources, for_catalog))];
        let titles = Titles {
            session: index.title.take(),
            agents: index.agents.iter_mut().map(|agent| take(&mut agent.label)).collect(),
            hint_keys: hint_keys.title.into_iter().map(u64::to_le_bytes).collect(),
        };
        if self.request.titles || for_catalog {
            sections.push((Section::Titles, encode(&titles, for_catalog)));
        }
        if let Some(events) = events.take_if(|_| !self.keeps_events) {
            let mut activity = FORMATS[format].load(&index, events, Intake::new(Detail::Text));
            let possible = self.request.derived.iter().filter(|it| !it.reads_saved || sources.saved.is_empty());
            sections.extend(possible.map(|derived| derived.make(&index, &mut activity, for_catalog)));
        }
        sections.push((Section::Index, encode(&IndexSection::new(index, format), for_catalog)));
        ScannedSession { sections, events, is_ruled_out: false }
    }
}

fn relative(path: &str, root: &str) -> Name {
    path.strip_prefix(root).unwrap_or(path).into()
}

/// A session's events, out of those of each fragment.
fn take_events(ranges: &[EventRange], fragments: &mut [Vec<Option<AnyEvent>>]) -> Vec<(EventNo, AnyEvent)> {
    let mut events = Vec::new();
    for range in ranges {
        let own = &mut fragments[range.fragment as usize][range.first as usize..][..range.length as usize];
        events.extend(own.iter_mut().flat_map(Option::take));
    }
    EventNo::all().zip(events).collect()
}

/// A session's part of the group's sources, and the prefilter's words that they hold.
fn sources_of(
    Resolved { index, events, .. }: &Resolved,
    all: &[(Source, WordSet)],
    saved: &BTreeMap<Name, Vec<(Name, TextPlace)>>,
) -> (Sources, WordSet) {
    let mut own = Sources::default();
    let mut words = WordSet::default();
    let mut positions = BTreeMap::new();
    for range in &events.ranges {
        let fragment = *positions.entry(range.fragment).or_insert_with(|| {
            let (source, found) = &all[range.fragment as usize];
            words = words.union(*found);
            own.sources.push(source.clone());
            own.sources.len() as u32 - 1
        });
        own.ranges.push(EventRange { fragment, ..*range });
    }
    // A result can lead only into its own session's folder, or that of a teammate that ran as a session of its own.
    let ids = [&index.id].into_iter().chain(index.agents.iter().skip(1).map(|agent| &agent.id));
    own.saved = ids.filter_map(|id| saved.get(id)).flatten().cloned().collect();
    (own, words)
}

impl Resolver {
    fn add_file(&mut self, member: MemberNo, file: ScannedFile) {
        self.header.hints.extend(file.ties.hints.into_iter().map(|hint| (member, hint)));
        self.header.problems.merge(file.problems);
        for (ScannedText { path, folder_in_tar, verdict, scanned, words, .. }, text) in file.texts.into_iter().zip(0..)
        {
            let place = TextPlace { member, text };
            let stored_path = relative(&path, &self.root);
            self.header.texts += 1;
            if let Some((session, name)) = formats::saved_output(&path) {
                self.saved.entry(session.into()).or_default().push((name.into(), place));
            }
            match verdict {
                Verdict::SessionData | Verdict::Damaged => {}
                Verdict::Sidecar => self.header.sidecar_files.push((member, stored_path.clone())),
                Verdict::Unsupported | Verdict::Foreign => self.header.other_files.push((member, stored_path.clone())),
            }
            for Scanned { format, events, digest, tally } in scanned {
                *self.tally(format) += FormatTally { files: 1, ..tally };
                let source = Source { place, path: stored_path.clone(), format, digest };
                let folder = Members::placeholder(member, folder_in_tar.as_deref());
                self.fragments.push(Fragment { source, path: path.clone(), folder, words, events });
            }
        }
    }

    fn tally(&mut self, format: FormatNo) -> &mut FormatTally {
        let tallies = &mut self.header.tallies;
        let position = tallies.iter().position(|(own, _)| *own == format).unwrap_or(tallies.len());
        if position == tallies.len() {
            tallies.push((format, FormatTally::default()));
        }
        &mut tallies[position].1
    }

    /// The group's sessions, each with its format. If several formats hold one session, the first format's copy is
    /// kept.
    fn sessions(&mut self) -> Vec<(Resolved, FormatNo)> {
        let mut sessions: BTreeMap<(Name, Name), (Resolved, FormatNo)> = BTreeMap::new();
        for format in FormatNo::all(FORMATS.len()) {
            for session in self.sessions_in(format) {
                let key = (session.index.agent.clone(), session.index.id.clone());
                match sessions.get_mut(&key) {
                    Some((kept, _)) => self.count_copy(&session.index, format, &mut kept.index),
                    None => drop(sessions.insert(key, (session, format))),
                }
            }
        }
        sessions.into_values().collect()
    }

    fn count_copy(&mut self, copy: &SessionIndex, format: FormatNo, kept: &mut SessionIndex) {
        let (used, other) = (kept.format, copy.format);
        kept.notes.push(format!(
            "Held both as {used} and as {other}, and counted once, from {used}; --input-format {other} reads the other"
        ));
        self.tally(format).duplicate_calls += copy.calls.iter().filter(|call| call.usage.is_known()).count() as u64;
    }

    fn sessions_in(&mut self, format: FormatNo) -> Vec<Resolved> {
        let own = (0..).zip(&self.fragments).filter(|(_, fragment)| fragment.source.format == format);
        let (positions, files): (Vec<u32>, Vec<_>) =
            own.map(|(position, it)| (position, (&it.path, Some(&it.folder), &*it.events))).unzip();
        if files.is_empty() {
            return Vec::new();
        }
        let mut report = ResolveReport::default();
        let mut sessions = FORMATS[format].resolve(&files, &mut report);
        for range in sessions.iter_mut().flat_map(|session| &mut session.events.ranges) {
            range.fragment = positions[range.fragment as usize];
        }
        *self.tally(format) += FormatTally {
            sessions: sessions.iter().filter(|session| !session.index.catch_all).count() as u64,
            duplicate_events: report.duplicate_events,
            duplicate_calls: report.duplicate_calls,
            ..FormatTally::default()
        };
        self.header.problems.extend(report.problems);
        self.header.notes.extend(report.notes);
        sessions
    }
}
