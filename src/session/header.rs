//! A session's header: the little that every run knows of every session.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Labels, Name, RecordNo, SessionIndex, Span};

/// Enough to name a session's repository, and to tell whether a question is about it.
#[derive(Serialize, Deserialize)]
pub struct Header {
    #[serde(skip)]
    pub record: RecordNo,
    pub agent: Name,
    pub id: Name,
    pub project: Option<Name>,
    pub remote: Option<Name>,
    pub is_on_branch: bool,
    /// The project's path ends in the name of a branch such as `ana/pay`, so it is the top of a worktree.
    pub is_named_after_branch: bool,
    pub folder: Option<Name>,
    pub span: Span,
    /// The session's span together with the times of all its calls.
    pub extent: Span,
    /// Some call has no time, so a window leaves it out and has to say so.
    pub has_undated_calls: bool,
    /// The distinct labels of the session's calls, with only the parts that filters go by.
    pub labels: Arc<Vec<Labels>>,
    /// The session's repository, which is named once all sessions are known.
    #[serde(skip)]
    pub repo: Option<Name>,
    #[serde(skip)]
    pub checkouts: Option<Checkouts>,
    /// A filter on whole sessions, such as `--project`, excludes this one.
    #[serde(skip)]
    pub is_filtered_out: bool,
}

/// Where a session's repository is checked out, which is known once all sessions are. It is never masked or shown.
#[derive(Clone, Debug)]
pub struct Checkouts {
    /// The folder that the session's relative paths start from.
    pub working_folder: Name,
    /// The top folders of everyone's checkouts, each as its parts in lower case, with one name for all homes.
    pub tops: Arc<BTreeSet<Vec<String>>>,
}

impl Header {
    pub fn of(index: &SessionIndex) -> Header {
        let mut labels = Vec::new();
        for calls in index.calls.chunk_by(|a, b| Arc::ptr_eq(&a.labels, &b.labels)) {
            let Labels { model, provider, folder, .. } = Labels::clone(&calls[0].labels);
            let filterable = Labels { model, provider, folder, ..Labels::default() };
            if !labels.contains(&filterable) {
                labels.push(filterable);
            }
        }
        let project = index.project.as_deref().unwrap_or_default().replace('\\', "/");
        let mut branches = index.calls.iter().filter_map(|call| call.labels.branch.as_deref());
        let is_named_after_branch = branches.any(|branch| project.ends_with(branch) && branch.contains('/'));
        let mut extent = index.span;
        index.calls.iter().for_each(|call| extent.include(call.at));
        Header {
            record: RecordNo::default(),
            agent: index.agent.clone(),
            id: index.id.clone(),
            project: index.project.clone(),
            // An address can have a token before its host.
            remote: index.remote.as_deref().and_then(|address| address.rsplit('@').next()).map(Name::from),
            is_on_branch: index.is_on_branch,
            is_named_after_branch,
            folder: index.folder.clone(),
            span: index.span,
            extent,
            has_undated_calls: index.calls.iter().any(|call| call.at.is_none()),
            labels: labels.into(),
            repo: None,
            checkouts: None,
            is_filtered_out: false,
        }
    }
}

impl SessionIndex {
    /// Copies the names from the session's header, where they were settled in view of all sessions.
    pub fn take_names(&mut self, header: &Header) {
        self.record = header.record;
        self.agent = header.agent.clone();
        self.id = header.id.clone();
        self.project = header.project.clone();
        self.repo = header.repo.clone();
        self.checkouts = header.checkouts.clone();
        self.folder = header.folder.clone();
        self.is_filtered_out = header.is_filtered_out;
    }
}
