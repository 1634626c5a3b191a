//! The sections of a record, as they are stored.
//!
//! A stored section must hold for any way of naming its files. So its paths are relative to its group's root, and
//! in place of a person's folder it has a placeholder that [`Members::folder`] fills in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::group::{MemberNo, Members};
use super::scan::dispatch::Digest;
use super::scan::problems::Problems;
use crate::formats::{EventRange, FORMATS, FormatNo, Hint, resume_command};
use crate::session::{FormatTally, Header, Labels, Name, SessionIndex, Text};

/// The parts of a record that are stored apart, so that a command reads only those that it needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Section {
    /// An [`IndexSection`].
    Index,
    /// [`Titles`].
    Titles,
    /// [`Sources`].
    Sources,
    /// An `Activity`, with the facts that were measured of its text, and without that text.
    Activity,
    /// `Changes`: hashes of the edited lines, and the commit commands.
    Changes,
    /// `Risks`: when commands ran, which of them a rule flags, and where secrets were seen.
    Risks,
}

/// What every run reads of a group: what became of its files, and the headers of its sessions.
#[derive(Default, Serialize, Deserialize)]
pub struct GroupHeader {
    /// The number of the group's files, with each member of a tar file as one.
    pub texts: u64,
    pub tallies: Vec<(FormatNo, FormatTally)>,
    pub other_files: Vec<(MemberNo, Name)>,
    pub sidecar_files: Vec<(MemberNo, Name)>,
    pub problems: Problems,
    pub notes: Vec<String>,
    pub hints: Vec<(MemberNo, Hint)>,
    /// Each session's header, with the key of the hint that would name its project.
    pub sessions: Vec<(Header, Option<u64>)>,
}

/// A session's calls, turns and agents, without its titles.
#[derive(Serialize, Deserialize)]
pub struct IndexSection {
    format: FormatNo,
    index: SessionIndex,
    /// The calls' distinct labels.
    labels: Vec<Labels>,
    /// For each run of calls with the same labels, their position in `labels` and the number of calls.
    runs: Vec<(usize, usize)>,
}

impl IndexSection {
    pub fn new(index: SessionIndex, format: FormatNo) -> IndexSection {
        let mut labels: Vec<Labels> = Vec::new();
        let mut runs = Vec::new();
        for calls in index.calls.chunk_by(|a, b| Arc::ptr_eq(&a.labels, &b.labels)) {
            let known = labels.iter().rposition(|labels| *labels == *calls[0].labels);
            runs.push((known.unwrap_or(labels.len()), calls.len()));
            labels.extend(known.is_none().then(|| Labels::clone(&calls[0].labels)));
        }
        IndexSection { format, index, labels, runs }
    }

    pub fn format(&self) -> FormatNo {
        self.format
    }

    pub fn into_index(self, members: Members<'_>) -> SessionIndex {
        let IndexSection { format, mut index, labels, runs } = self;
        let labels: Vec<Arc<Labels>> = labels
            .into_iter()
            .map(|labels| Labels { folder: members.folder(&labels.folder), ..labels }.into())
            .collect();
        let mut calls = index.calls.iter_mut();
        for (position, count) in runs {
            calls.by_ref().take(count).for_each(|call| call.labels = labels[position].clone());
        }
        index.format = FORMATS[format].info().name;
        index.resume_command = resume_command(&index.agent);
        index
    }
}

/// The titles and labels of an index, which people and models wrote. They are a section of their own, so that a secret
/// in a prompt keeps only them out of the catalog.
#[derive(Serialize, Deserialize)]
pub struct Titles {
    pub session: Option<Text>,
    pub agents: Vec<Text>,
    /// The keys of the hints that would replace the session's title. Bytes take less room than numbers this large.
    pub hint_keys: Vec<[u8; 8]>,
}

/// Where a session's events are, by which it is loaded.
#[derive(Default, Serialize, Deserialize)]
pub struct Sources {
    /// A range's `fragment` is a position in `sources`.
    pub ranges: Vec<EventRange>,
    pub sources: Vec<Source>,
    /// The tools' output that its agent saved in files, each with the name by which a result refers to it.
    pub saved: Vec<(Name, TextPlace)>,
}

/// A file, and which of its texts is meant: a tar file has several.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TextPlace {
    pub member: MemberNo,
    pub text: u32,
}

/// The events of one format in one text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub place: TextPlace,
    pub path: Name,
    pub format: FormatNo,
    pub digest: Digest,
}
