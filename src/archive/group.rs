//! A group: files that share something, and all that the first pass learnt from them.
//!
//! It is held encoded, which takes a fraction of the room and is what a catalog stores. Every run decodes its `Head`,
//! and its `Body` only if the question is about one of its sessions. Within both, files are numbered as its members.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::origin::{Origin, TextPlace};
use super::problems::Problems;
use super::sieve::WordSet;
use crate::archive::gists::Gists;
use crate::formats::{Events, FORMATS, Hint, Interned, Names, Resolved, Run, resume_command};
use crate::input::Checksum;
use crate::session::{FormatTally, Labels, Name, SessionIndex, Span, Time};

pub struct Group {
    /// In the order of their paths.
    pub members: Box<[Member]>,
    pub cover: Cover,
    /// Empty in a group from a catalog, until it is needed.
    pub ties: Box<[u64]>,
    pub body: Stored,

    pub unstored: Option<Box<Unstored>>,
}

pub struct Member {
    /// Its position among all files.
    pub file: usize,
    pub checksum: Option<Checksum>,
}

/// What must be known of every group before any is unpacked.
#[derive(Serialize, Deserialize)]
pub struct Cover {
    /// Each with its member.
    pub hints: Box<[(usize, Hint)]>,
    pub latest: Option<Time>,
    pub sessions: usize,
    pub head: Box<[u8]>,
}

pub enum Stored {
    Here(Box<[u8]>),
    InCatalog { row: i64 },
}

/// What only this run can use. The first two lists have an element for each origin, or none.
#[derive(Default)]
pub struct Unstored {
    pub words: Vec<Option<WordSet>>,
    pub events: Vec<Box<dyn Events>>,
    pub gists: Gists,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    pub texts: u64,
    /// By the position of their format.
    pub tallies: Vec<(usize, FormatTally)>,
    /// Each with its member.
    pub other_files: Vec<(usize, Name)>,
    pub sidecar_files: Vec<(usize, Name)>,
    pub problems: Problems,
    pub notes: Vec<String>,
    pub sessions: Vec<SessionHead>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Body {
    pub origins: Vec<Origin>,
    /// Each with its session's id and its name.
    pub saved: Vec<(Name, Name, TextPlace)>,
    /// One for each session of the head.
    pub sessions: Vec<SessionBody>,
}

/// What a question needs of a session that it is not about.
#[derive(Serialize, Deserialize)]
pub struct SessionHead {
    pub id: Name,
    agent: Name,
    project: Option<Name>,
    pub wished_project: Option<u64>,
    remote: Option<Name>,
    is_on_branch: bool,
    folder: Option<Name>,
    span: Span,
    /// Its span, and the times of all its calls.
    pub extent: Span,
    /// Only the parts that filters go by.
    labels: Vec<Labels>,
}

#[derive(Serialize, Deserialize)]
pub struct SessionBody {
    format: usize,
    /// Without the names that its head has.
    index: SessionIndex,
    /// Each with the number of calls in a row that have them.
    labels: Vec<(Arc<Labels>, usize)>,
    pub runs: Vec<Run>,
    /// As bytes, since hashes take more room as numbers.
    pub wished_titles: Vec<[u8; 8]>,
}

/// The values that thousands of sessions have in common.
#[derive(Default)]
pub struct Commons {
    names: Names,
    labels: Interned<Labels>,
}

pub fn encode(value: &impl Serialize) -> Box<[u8]> {
    // The copy has no spare room.
    postcard::to_stdvec(value).expect("memory takes any write").as_slice().into()
}

pub fn split(Resolved { mut index, events, wishes }: Resolved, format: usize) -> (SessionHead, SessionBody) {
    let runs = index.calls.chunk_by(|a, b| Arc::ptr_eq(&a.labels, &b.labels));
    let labels: Vec<(Arc<Labels>, usize)> = runs.map(|run| (run[0].labels.clone(), run.len())).collect();
    let mut filterable = Vec::new();
    for (labels, _) in &labels {
        let part = Labels {
            model: labels.model.clone(),
            provider: labels.provider.clone(),
            folder: labels.folder.clone(),
            ..Labels::default()
        };
        if !filterable.contains(&part) {
            filterable.push(part);
        }
    }
    let mut extent = index.span;
    index.calls.iter().for_each(|call| extent.include(call.at));
    let head = SessionHead {
        id: std::mem::take(&mut index.id),
        agent: std::mem::take(&mut index.agent),
        project: index.project.take(),
        wished_project: wishes.project,
        remote: index.remote.take(),
        is_on_branch: index.is_on_branch,
        folder: index.folder.take(),
        span: index.span,
        extent,
        labels: filterable,
    };
    let wished_titles = wishes.title.into_iter().map(u64::to_le_bytes).collect();
    (head, SessionBody { format, index, labels, runs: events.runs, wished_titles })
}

impl SessionHead {
    pub fn end(&self) -> Option<Time> {
        self.span.end
    }

    pub fn into_index(self, commons: &mut Commons) -> SessionIndex {
        let SessionHead { id, agent, project, remote, is_on_branch, folder, span, labels, .. } = self;
        let labels_left_out = labels.into_iter().map(|labels| commons.labels.of(labels)).collect();
        commons.share(SessionIndex {
            id,
            agent,
            project,
            remote,
            is_on_branch,
            folder,
            span,
            labels_left_out,
            ..SessionIndex::default()
        })
    }
}

impl SessionBody {
    pub fn into_index(self, head: SessionHead, commons: &mut Commons) -> SessionIndex {
        let SessionHead { id, agent, project, remote, folder, .. } = head;
        let mut index = SessionIndex { id, agent, project, remote, folder, ..self.index };
        let mut calls = index.calls.iter_mut();
        for (labels, count) in self.labels {
            let shared = commons.labels.of(Arc::unwrap_or_clone(labels));
            calls.by_ref().take(count).for_each(|call| call.labels = shared.clone());
        }
        index.format = FORMATS[self.format].name();
        index.resume_command = resume_command(&index.agent);
        commons.share(index)
    }
}

impl Commons {
    fn share(&mut self, mut index: SessionIndex) -> SessionIndex {
        let optional = [&mut index.project, &mut index.remote, &mut index.folder].into_iter().flatten();
        let main_id = index.agents.iter_mut().take(1).map(|main| &mut main.id);
        optional.chain([&mut index.agent]).chain(main_id).for_each(|name| *name = self.names.of(name));
        index
    }
}
