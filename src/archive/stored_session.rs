//! A session's index as a group holds it: a head that every question needs, and a body that few do.

use std::sync::Arc;

use postcard::Result;
use serde::{Deserialize, Serialize};

use super::encoding::{Decoded, Encoded};
use crate::formats::{FORMATS, Names, Resolved, Run, resume_command};
use crate::session::{Labels, Name, SessionIndex, Span};

/// What a question needs of a session that it is not about.
#[derive(Serialize, Deserialize)]
pub struct SessionHead<'a> {
    pub id: &'a str,
    agent: &'a str,
    project: Option<&'a str>,
    pub wished_project: Option<u64>,
    remote: Option<&'a str>,
    is_on_branch: bool,
    folder: Option<&'a str>,
    span: Span,
    /// Its span, and the times of all its calls.
    pub extent: Span,
    /// A list, with only the parts that filters go by.
    #[serde(borrow)]
    labels: Encoded<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct SessionBody<'a> {
    format: usize,
    /// Without the names that its head has.
    index: SessionIndex,
    /// Each with the number of calls in a row that have them.
    #[serde(borrow)]
    labels: Vec<(Encoded<'a>, usize)>,
    pub runs: Vec<Run>,
    /// As bytes, since hashes take more room as numbers.
    pub wished_titles: Vec<[u8; 8]>,
}

/// The values that thousands of sessions have in common.
#[derive(Default)]
pub struct Commons {
    names: Names,
    labels: Decoded<Labels>,
    lists_of_labels: Decoded<Vec<Labels>>,
}

/// Each with the number of calls in a row that have them.
fn runs_of_labels(index: &SessionIndex) -> impl Iterator<Item = (&Labels, usize)> {
    index.calls.chunk_by(|a, b| Arc::ptr_eq(&a.labels, &b.labels)).map(|run| (&*run[0].labels, run.len()))
}

impl<'a> SessionHead<'a> {
    pub fn of(Resolved { index, wishes, .. }: &'a Resolved) -> SessionHead<'a> {
        let mut filterable = Vec::new();
        for (labels, _) in runs_of_labels(index) {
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
        SessionHead {
            id: &index.id,
            agent: &index.agent,
            project: index.project.as_deref(),
            wished_project: wishes.project,
            remote: index.remote.as_deref(),
            is_on_branch: index.is_on_branch,
            folder: index.folder.as_deref(),
            span: index.span,
            extent,
            labels: Encoded::of(&filterable),
        }
    }

    /// The index of a session that the question is not about.
    pub fn to_index(&self, commons: &mut Commons) -> Result<SessionIndex> {
        let labels_left_out = Some(commons.lists_of_labels.of(&self.labels)?);
        let SessionHead { is_on_branch, span, .. } = *self;
        Ok(self.name(SessionIndex { is_on_branch, span, labels_left_out, ..SessionIndex::default() }, commons))
    }

    fn name(&self, index: SessionIndex, commons: &mut Commons) -> SessionIndex {
        SessionIndex {
            id: self.id.into(),
            agent: commons.names.of(self.agent),
            project: commons.names.maybe(self.project),
            remote: commons.names.maybe(self.remote),
            folder: commons.names.maybe(self.folder),
            ..index
        }
    }
}

impl SessionBody<'_> {
    pub fn of(Resolved { index, events, wishes }: Resolved, format: usize) -> SessionBody<'static> {
        SessionBody {
            format,
            labels: runs_of_labels(&index).map(|(labels, calls)| (Encoded::of(labels), calls)).collect(),
            index: SessionIndex {
                id: Name::default(),
                agent: Name::default(),
                project: None,
                remote: None,
                folder: None,
                ..index
            },
            runs: events.runs,
            wished_titles: wishes.title.into_iter().map(u64::to_le_bytes).collect(),
        }
    }

    pub fn into_index(self, head: &SessionHead<'_>, commons: &mut Commons) -> Result<SessionIndex> {
        let mut index = head.name(self.index, commons);
        let mut calls = index.calls.iter_mut();
        for (labels, count) in &self.labels {
            let shared = commons.labels.of(labels)?;
            calls.by_ref().take(*count).for_each(|call| call.labels = shared.clone());
        }
        if let Some(main) = index.agents.first_mut() {
            main.id = commons.names.of(&main.id);
        }
        index.format = FORMATS[self.format].name();
        index.resume_command = resume_command(&index.agent);
        Ok(index)
    }
}
