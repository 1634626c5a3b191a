//! The remotes that sessions record, joined where one was renamed or moved.

use std::collections::{BTreeMap, BTreeSet};

use super::place::{holds_projects, parts_from_home, parts_of};
use crate::session::{Header, SharedSort, Span};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remote {
    pub name: String,
    owner: String,
}

impl Remote {
    /// Reads a URL, `host:owner/name.git` or `owner/name`.
    fn parse(address: &str) -> Option<Remote> {
        let address = address.trim().to_lowercase();
        let mut parts = address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '\\', '@']);
        let name = parts.next().filter(|name| !name.is_empty())?.to_owned();
        Some(Remote { name, owner: parts.next().unwrap_or_default().to_owned() })
    }
}

/// Every remote, with the one that its repository goes by today.
pub struct Remotes(BTreeMap<Remote, Remote>);

impl Remotes {
    pub fn of(sessions: &[Header]) -> Remotes {
        // A remote is recorded when a session starts, so the starts tell when it was in use.
        let mut overall: BTreeMap<Remote, Span> = BTreeMap::new();
        let mut by_checkout: BTreeMap<Vec<String>, BTreeMap<Remote, Span>> = BTreeMap::new();
        for session in sessions {
            let Some(remote) = session.remote.as_deref().and_then(Remote::parse) else { continue };
            overall.entry(remote.clone()).or_default().include(session.span.start);
            if let Some(path) = session.project.as_deref().filter(|path| !is_mount_point(path)) {
                by_checkout.entry(parts_of(path)).or_default().entry(remote).or_default().include(session.span.start);
            }
        }
        let mut current: BTreeMap<_, _> = overall.keys().map(|remote| (remote.clone(), remote.clone())).collect();
        for (old, new) in by_checkout.values().flat_map(renames) {
            let mut pair = [current[old].clone(), current[new].clone()];
            pair.shared_sort_by_key(|remote| overall[remote].end);
            let [earlier, latest] = pair;
            current.values_mut().filter(|remote| **remote == earlier).for_each(|remote| *remote = latest.clone());
        }
        Remotes(current)
    }

    pub fn current(&self, address: &str) -> Option<&Remote> {
        self.0.get(&Remote::parse(address)?)
    }

    /// The repository that has or had this name, unless several do.
    pub fn only_one_named(&self, name: &str) -> Option<&Remote> {
        let named = self.0.iter().filter(|(remote, _)| remote.name == name);
        let repositories: BTreeSet<&Remote> = named.map(|(_, current)| current).collect();
        repositories.first().copied().filter(|_| repositories.len() == 1)
    }

    /// Repositories of one name are told apart by their owners.
    pub fn label(&self, remote: &Remote) -> String {
        let has_namesake = self.0.values().any(|other| other.name == remote.name && other != remote);
        if has_namesake { format!("{}/{}", remote.owner, remote.name) } else { remote.name.clone() }
    }
}

/// Containers put any repository at `/app` or `/workspace`.
fn is_mount_point(path: &str) -> bool {
    let parts = parts_from_home(path);
    parts.len() <= 1 || holds_projects(&parts)
}

/// Each remote of one checkout with its successor. A folder that goes back and forth between two names is reused.
fn renames(remotes: &BTreeMap<Remote, Span>) -> Vec<(&Remote, &Remote)> {
    let mut in_order: Vec<(&Remote, &Span)> = remotes.iter().collect();
    in_order.shared_sort_by_key(|(_, used)| used.start);
    let pairs = in_order.iter().zip(in_order.iter().skip(1));
    pairs
        .filter(|((old, old_use), (new, new_use))| old.name == new.name || old_use.end <= new_use.start)
        .map(|((old, _), (new, _))| (*old, *new))
        .collect()
}
