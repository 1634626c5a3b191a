//! Names each session's repository: what people think of as one project, wherever it is checked out.
//!
//! Only what the sessions record is used, since their folders are long gone or on another machine.

mod map;
mod place;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
pub use map::RepoMap;
use place::Place;
pub use spellings::identity;

use crate::session::{Name, SessionIndex};

/// What the sessions in one folder tell of it.
#[derive(Default)]
struct Known {
    remotes: BTreeSet<Remote>,
    /// It has a branch or worktrees.
    is_in_repository: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Remote {
    name: String,
    owner: String,
}

/// Also gives a Windows folder one spelling as a `project`.
pub fn name_repos(sessions: &mut [SessionIndex], map: &RepoMap) {
    spellings::join_windows_spellings(sessions);
    let mut places: HashMap<Name, Place> = HashMap::default();
    for project in sessions.iter().flat_map(|session| &session.project) {
        places.entry(project.clone()).or_insert_with(|| Place::of(project));
    }
    let mut known: BTreeMap<&[String], Known> = BTreeMap::new();
    for session in sessions.iter() {
        let Some(place) = session.project.as_ref().map(|project| &places[project]) else { continue };
        let folder = known.entry(&place.parts).or_default();
        folder.remotes.extend(session.remote.as_deref().and_then(Remote::parse));
        folder.is_in_repository |= place.is_worktree || session.is_on_branch || session.remote.is_some();
    }
    let namer = Namer::new(&known);
    let mut names: HashMap<(Option<Name>, Option<Name>), Option<Name>> = HashMap::default();
    for session in sessions {
        let name = || {
            let mapped = session.project.as_deref().and_then(|path| map.name_of(path)).map(str::to_owned);
            let by_remote = || session.remote.as_deref().and_then(Remote::parse).map(|remote| namer.of_remote(&remote));
            let by_folder = || session.project.as_ref().map(|project| namer.of_folder(&places[project].parts));
            mapped.or_else(by_remote).or_else(by_folder).map(Name::from)
        };
        session.repo = names.entry((session.project.clone(), session.remote.clone())).or_insert_with(name).clone();
    }
}

impl Remote {
    /// From a URL, `host:owner/name.git` or `owner/name`.
    fn parse(address: &str) -> Option<Remote> {
        let address = address.trim().to_lowercase();
        let mut parts = address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '\\', '@']);
        let name = parts.next().filter(|name| !name.is_empty())?.to_owned();
        Some(Remote { name, owner: parts.next().unwrap_or_default().to_owned() })
    }
}

struct Namer<'k> {
    /// The folders that are the top of a project, each with the remotes found in and under it.
    roots: BTreeMap<&'k [String], BTreeSet<&'k Remote>>,
    known: &'k BTreeMap<&'k [String], Known>,
    owners: BTreeMap<&'k str, BTreeSet<&'k str>>,
    /// The names of the roots that are known to be repositories.
    names: BTreeSet<&'k str>,
}

impl<'k> Namer<'k> {
    fn new(known: &'k BTreeMap<&'k [String], Known>) -> Namer<'k> {
        let mut namer = Namer { roots: BTreeMap::new(), known, owners: BTreeMap::new(), names: BTreeSet::new() };
        // A folder sorts just before those under it.
        for (&folder, own) in known {
            for remote in &own.remotes {
                namer.owners.entry(&remote.name).or_default().insert(&remote.owner);
                namer.names.insert(&remote.name);
            }
            if place::holds_projects(folder) || namer.root_of(folder).is_some() {
                continue;
            }
            let below: Vec<&Known> =
                known.range(folder..).take_while(|(other, _)| other.starts_with(folder)).map(|(_, it)| it).collect();
            let remotes: BTreeSet<&Remote> = below.iter().flat_map(|other| &other.remotes).collect();
            let holds_repositories = !own.is_in_repository && below.iter().any(|other| other.is_in_repository);
            if !holds_repositories && (remotes.len() <= 1 || !own.remotes.is_empty()) {
                namer.roots.insert(folder, remotes);
            }
        }
        // Where only a subfolder of one person's checkout is known, another person's gives the name.
        let names = namer.roots.keys().filter_map(|root| root.last()).map(String::as_str);
        namer.names.extend(names.collect::<Vec<_>>());
        namer
    }

    fn root_of(&self, folder: &[String]) -> Option<&'k [String]> {
        (1..=folder.len()).find_map(|length| self.roots.get_key_value(&folder[..length])).map(|(root, _)| *root)
    }

    /// Repositories of one name are told apart by their owners.
    fn of_remote(&self, remote: &Remote) -> String {
        let has_namesake = self.owners.get(&*remote.name).is_some_and(|owners| owners.len() > 1);
        if has_namesake { format!("{}/{}", remote.owner, remote.name) } else { remote.name.clone() }
    }

    fn of_folder(&self, folder: &[String]) -> String {
        let root = self.root_of(folder);
        // The nearest remote, so that a repository inside another keeps its own name.
        let up_to_root = (root.map_or(folder.len(), <[String]>::len)..=folder.len()).rev();
        let nearest = up_to_root.filter_map(|length| self.known.get(&folder[..length])?.remotes.first()).next();
        if let Some(remote) = nearest.or_else(|| self.roots[root?].first().copied()) {
            return self.of_remote(remote);
        }
        let top = root.unwrap_or(folder);
        let is_elsewhere_a_root = |length: &usize| {
            let above = &top[..*length];
            self.names.contains(&*top[length - 1]) && !place::holds_projects(above) && !self.known.contains_key(above)
        };
        let length = (1..top.len()).find(is_elsewhere_a_root).unwrap_or(top.len());
        top[..length].last().map_or("/".to_owned(), String::clone)
    }
}
