//! Names each session's repository: what people think of as one project, wherever it is checked out.
//!
//! Only what the sessions record is used, since their folders are long gone or on another machine.

mod checkouts;
mod map;
mod place;
mod remotes;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use checkouts::{name_files, repository_root};
use foldhash::HashMap;
pub use map::RepoMap;
use place::Place;
use remotes::{Remote, Remotes};
pub use spellings::identity;

use crate::session::{Checkouts, Header, Name, stand_for};

/// What the sessions in one folder tell of it.
#[derive(Default)]
struct Known<'r> {
    remotes: BTreeSet<&'r Remote>,
    /// The folder has a remote, a branch or worktrees.
    is_in_repository: bool,
}

/// The names that come from folders which nothing shows to be repositories, and so could say anything.
pub struct PlainFolders(BTreeSet<Name>);

impl PlainFolders {
    /// Replaces these names with numbers, in the order of their first sessions. A hash would let a reader confirm a
    /// guess.
    pub fn withhold(&self, sessions: &mut [Header]) {
        let mut numbers: HashMap<Name, usize> = HashMap::default();
        for repo in sessions.iter_mut().flat_map(|session| &mut session.repo).filter(|repo| self.0.contains(*repo)) {
            let next = numbers.len() + 1;
            *repo = stand_for(format!("(folder {})", numbers.entry(repo.clone()).or_insert(next)), repo);
        }
    }
}

/// Names each project by its repository, since a path holds the names of people. A repository's several folders are
/// numbered in the order of their first sessions, so that they keep their own rows.
pub fn withhold_projects(sessions: &mut [Header]) {
    let mut repo_of: HashMap<Name, (Name, usize)> = HashMap::default();
    let mut folder_counts: HashMap<Name, usize> = HashMap::default();
    for (project, repo) in sessions.iter().filter_map(|session| session.project.as_ref().zip(session.repo.as_ref())) {
        repo_of.entry(project.clone()).or_insert_with(|| {
            let count = folder_counts.entry(repo.clone()).or_default();
            *count += 1;
            (repo.clone(), *count)
        });
    }
    for session in sessions {
        session.project = session.project.take().and_then(|project| {
            let (repo, number) = repo_of.get(&project)?;
            Some(if folder_counts[repo] == 1 {
                repo.clone()
            } else {
                stand_for(format!("{repo} ({number})"), &project)
            })
        });
    }
}

/// Sets each session's `repo` and `checkouts`. Also gives each Windows folder one spelling as a `project`.
pub fn name_repos(sessions: &mut [Header], map: &RepoMap) -> PlainFolders {
    spellings::join_windows_spellings(sessions);
    let remotes = Remotes::of(sessions);
    let remote_of = |session: &Header| remotes.current(session.remote.as_deref()?);
    let mut places: HashMap<Name, Place> = HashMap::default();
    for project in sessions.iter().flat_map(|session| &session.project) {
        places.entry(project.clone()).or_insert_with(|| Place::of(project));
    }
    let mut known: BTreeMap<&[String], Known<'_>> = BTreeMap::new();
    for session in sessions.iter() {
        let Some(place) = session.project.as_ref().map(|project| &places[project]) else { continue };
        let folder = known.entry(&place.parts).or_default();
        folder.remotes.extend(remote_of(session));
        folder.is_in_repository |= place.is_worktree || session.is_on_branch || session.remote.is_some();
    }
    let namer = Namer::new(&known, &remotes);
    let mut names: HashMap<(Option<Name>, Option<Name>), Option<Name>> = HashMap::default();
    let mut repositories: BTreeSet<Name> = BTreeSet::new();
    for session in sessions.iter_mut() {
        let name = || {
            let folder = session.project.as_ref().map(|project| &places[project].parts[..]);
            let mapped = session.project.as_deref().and_then(|path| map.name_of(path)).map(str::to_owned);
            let given = mapped.or_else(|| Some(remotes.label(remote_of(session)?)));
            let is_repository = given.is_some() || known[folder?].is_in_repository;
            let name = Name::from(given.or_else(|| Some(namer.of_folder(folder?)))?);
            repositories.extend(is_repository.then(|| name.clone()));
            Some(name)
        };
        session.repo = names.entry((session.project.clone(), session.remote.clone())).or_insert_with(name).clone();
    }
    set_checkouts(sessions, &|project| namer.top_of(&places[project].parts).to_vec());
    PlainFolders(names.into_values().flatten().filter(|name| !repositories.contains(name)).collect())
}

/// `top_of` gives the top folder of the main checkout that a project belongs to.
fn set_checkouts(sessions: &mut [Header], top_of: &dyn Fn(&Name) -> Vec<String>) {
    let mut tops: HashMap<Name, Arc<BTreeSet<Vec<String>>>> = HashMap::default();
    let projects: BTreeSet<_> = sessions.iter().filter_map(|it| it.repo.as_ref().zip(it.project.as_ref())).collect();
    // A worktree for the branch `ana/pay` shows that the folder `ana` holds worktrees, and is none itself.
    let named = sessions.iter().filter(|it| it.is_named_after_branch).filter_map(|it| it.project.as_deref());
    let holders: BTreeSet<Vec<String>> =
        named.filter_map(|project| Some(place::parts_from_home(project).split_last()?.1.to_vec())).collect();
    for (repo, project) in projects {
        let parts = place::parts_from_home(project);
        let worktree = place::worktree_top(&parts).filter(|length| *length <= parts.len()).map(|length| {
            let holder = (length..parts.len()).rev().find(|length| holders.contains(&parts[..*length]));
            parts[..holder.map_or(length, |holder| holder + 1)].to_vec()
        });
        let own = worktree.into_iter().chain([top_of(project)]).filter(|top| !place::is_home_or_root(top));
        Arc::make_mut(tops.entry(repo.clone()).or_default()).extend(own);
    }
    for session in sessions {
        let known = session.repo.as_ref().zip(session.project.clone());
        session.checkouts = known.map(|(repo, working_folder)| Checkouts { working_folder, tops: tops[repo].clone() });
    }
}

struct Namer<'k> {
    /// The folders that are the top of a project, each with the remotes found in and under it.
    roots: BTreeMap<&'k [String], BTreeSet<&'k Remote>>,
    known: &'k BTreeMap<&'k [String], Known<'k>>,
    remotes: &'k Remotes,
    /// The names of the roots that are known to be repositories.
    names: BTreeSet<&'k str>,
}

impl<'k> Namer<'k> {
    fn new(known: &'k BTreeMap<&'k [String], Known<'k>>, remotes: &'k Remotes) -> Namer<'k> {
        let mut namer = Namer { roots: BTreeMap::new(), known, remotes, names: BTreeSet::new() };
        // A folder sorts just before those under it.
        for (&folder, own) in known {
            namer.names.extend(own.remotes.iter().map(|remote| &*remote.name));
            if place::holds_projects(folder) || namer.root_of(folder).is_some() {
                continue;
            }
            let below: Vec<&Known<'_>> =
                known.range(folder..).take_while(|(other, _)| other.starts_with(folder)).map(|(_, it)| it).collect();
            let remotes: BTreeSet<&Remote> = below.iter().flat_map(|other| &other.remotes).copied().collect();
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

    fn of_folder(&self, folder: &[String]) -> String {
        let root = self.root_of(folder);
        // The nearest remote, so that a repository inside another keeps its own name.
        let up_to_root = (root.map_or(folder.len(), <[String]>::len)..=folder.len()).rev();
        let nearest = up_to_root.filter_map(|length| self.known.get(&folder[..length])?.remotes.first()).next();
        if let Some(remote) = nearest.or_else(|| self.roots[root?].first()) {
            return self.remotes.label(remote);
        }
        let name = self.named_top(root.unwrap_or(folder)).last().map_or("/", String::as_str);
        self.remotes.only_one_named(name).map_or_else(|| name.to_owned(), |remote| self.remotes.label(remote))
    }

    /// The top folder of the checkout that a folder lies in.
    fn top_of<'f>(&self, folder: &'f [String]) -> &'f [String] {
        let root = self.root_of(folder).map_or(folder.len(), <[String]>::len);
        // A repository inside another starts at the first folder that has its remote.
        let remote_at = |length: usize| self.known.get(&folder[..length])?.remotes.first();
        let nearest = (root..=folder.len()).rev().find_map(remote_at);
        let is_inner = remote_at(root).is_some_and(|outer| Some(outer) != nearest);
        match (root..=folder.len()).find(|length| is_inner && remote_at(*length) == nearest) {
            Some(length) => &folder[..length],
            None => self.named_top(&folder[..root]),
        }
    }

    /// A root, or the folder above it that has the name of a known repository.
    fn named_top<'f>(&self, top: &'f [String]) -> &'f [String] {
        let is_elsewhere_a_root = |length: &usize| {
            let above = &top[..*length];
            self.names.contains(&*top[length - 1]) && !place::holds_projects(above) && !self.known.contains_key(above)
        };
        &top[..(1..top.len()).find(is_elsewhere_a_root).unwrap_or(top.len())]
    }
}
