//! Has each reader turn the events of one group into sessions, and keeps one of a session that several formats hold.

use super::dispatch::Scanned;
use super::encoding::encode;
use super::gists;
use super::group::{Body, Cover, Group, Head, Member, Stored, Unstored};
use super::options::{Keep, Options};
use super::origin::{Origin, TextPlace};
use super::scan::{ScannedFile, ScannedText, saved_output};
use super::stored_session::{SessionBody, SessionHead};
use super::verdict::Verdict;
use crate::formats::{Events, FORMATS, Findings, Resolved};
use crate::session::{FormatTally, Name};

/// The events of one origin.
struct Fragment {
    format: usize,
    path: Name,
    folder: Option<Name>,
    events: Box<dyn Events>,
}

#[derive(Default)]
struct Resolver {
    head: Head<'static>,
    body: Body<'static>,
    /// One for each origin.
    fragments: Vec<Fragment>,
}

/// `files` are in the order of their paths.
pub fn resolve(files: Vec<ScannedFile>, keep: Keep, options: &Options<'_>) -> Group {
    let mut resolver = Resolver::default();
    let mut members = Vec::with_capacity(files.len());
    let mut ties = Vec::new();
    let mut hints = Vec::new();
    for (member, scanned) in files.into_iter().enumerate() {
        members.push(Member { file: scanned.file, checksum: scanned.checksum });
        ties.extend(scanned.ties.keys);
        hints.extend(scanned.ties.hints.into_iter().map(|hint| (member, hint)));
        resolver.head.problems.merge(scanned.problems);
        for (position, text) in scanned.texts.into_iter().enumerate() {
            resolver.add_text(text, TextPlace { file: member, text: position });
        }
    }
    ties.sort_unstable();
    ties.dedup();
    let sessions = resolver.sessions();
    let Resolver { head, mut body, fragments } = resolver;
    let events = fragments.into_iter().map(|fragment| fragment.events);
    let mut unstored =
        Unstored { words: body.origins.iter().map(|origin| origin.words).collect(), ..Unstored::default() };
    match keep {
        Keep::Events(_) => unstored.events = events.collect(),
        // Saved output is read only when a session is loaded.
        Keep::Gists(make_gist) if body.saved.is_empty() => unstored.gists = gists::make(&sessions, events, make_gist),
        Keep::Gists(_) | Keep::Indexes => drop(events),
    }
    let is_needed = options.sieve.is_some() || !matches!(keep, Keep::Indexes);
    let cover = Cover {
        hints: hints.into(),
        latest: sessions.iter().filter_map(|(session, _)| session.index.span.end).max(),
        sessions: sessions.len(),
        head: encode(&Head {
            sessions: sessions.iter().map(|(session, _)| SessionHead::of(session)).collect(),
            ..head
        }),
    };
    body.sessions = sessions.into_iter().map(|(session, format)| SessionBody::of(session, format)).collect();
    Group {
        members: members.into(),
        cover,
        ties: ties.as_slice().into(),
        body: Stored::Here(encode(&body)),
        unstored: is_needed.then(|| Box::new(unstored)),
    }
}

impl Resolver {
    fn add_text(
        &mut self,
        ScannedText { path, folder, member_folders, verdict, scanned, words, .. }: ScannedText,
        place: TextPlace,
    ) {
        self.head.texts += 1;
        if let Some((session, name)) = saved_output(&path) {
            self.body.saved.push((session.into(), name.into(), place));
        }
        match verdict {
            Verdict::SessionData | Verdict::Damaged => {}
            Verdict::Sidecar => self.head.sidecar_files.push((place.file, path.clone())),
            Verdict::Unsupported | Verdict::Foreign => self.head.other_files.push((place.file, path.clone())),
        }
        for Scanned { format, events, digest, tally } in scanned {
            *self.tally(format) += FormatTally { files: 1, ..tally };
            let member_path = member_folders.as_ref().map(|_| path.clone());
            self.body.origins.push(Origin {
                file: place.file,
                text: place.text,
                format,
                member_path,
                digest,
                words: Some(words),
            });
            self.fragments.push(Fragment { format, path: path.clone(), folder: folder.clone(), events });
        }
    }

    fn tally(&mut self, format: usize) -> &mut FormatTally {
        let tallies = &mut self.head.tallies;
        let position = tallies.iter().position(|(own, _)| *own == format).unwrap_or(tallies.len());
        if position == tallies.len() {
            tallies.push((format, FormatTally::default()));
        }
        &mut tallies[position].1
    }

    /// Each with its format.
    fn sessions(&mut self) -> Vec<(Resolved, usize)> {
        let mut sessions = Vec::new();
        for format in 0..FORMATS.len() {
            sessions.extend(self.sessions_in(format).into_iter().map(|session| (session, format)));
        }
        // The sort is stable, so the earlier format's copy of a session comes first.
        sessions.sort_by(|(a, _), (b, _)| (&a.index.agent, &a.index.id).cmp(&(&b.index.agent, &b.index.id)));
        sessions.dedup_by(|(copy, format), (kept, _)| {
            let is_copy = copy.index.agent == kept.index.agent && copy.index.id == kept.index.id;
            if is_copy {
                let used = kept.index.format;
                let other = copy.index.format;
                kept.index.notes.push(format!("Held both as {used} and as {other}, and counted once, from {used}; --input-format {other} reads the other"));
                self.tally(*format).duplicate_calls += copy.index.calls.iter().filter(|call| call.usage.is_known()).count() as u64;
            }
            is_copy
        });
        sessions
    }

    fn sessions_in(&mut self, format: usize) -> Vec<Resolved> {
        let origins: Vec<usize> =
            (0..self.fragments.len()).filter(|origin| self.fragments[*origin].format == format).collect();
        if origins.is_empty() {
            return Vec::new();
        }
        let own = origins.iter().map(|origin| &self.fragments[*origin]);
        let files: Vec<_> = own.map(|fragment| (&fragment.path, fragment.folder.as_ref(), &*fragment.events)).collect();
        let mut findings = Findings::default();
        let mut sessions = FORMATS[format].resolve(&files, &mut findings);
        for run in sessions.iter_mut().flat_map(|session| &mut session.events.runs) {
            run.fragment = origins[run.fragment as usize] as u32;
        }
        *self.tally(format) += FormatTally {
            sessions: sessions.iter().filter(|session| !session.index.catch_all).count() as u64,
            duplicate_events: findings.duplicate_events,
            duplicate_calls: findings.duplicate_calls,
            ..FormatTally::default()
        };
        self.head.problems.extend(findings.problems);
        self.head.notes.extend(findings.notes);
        sessions
    }
}
