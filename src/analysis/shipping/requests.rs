//! The pull request that each commit belongs to.

use foldhash::{HashMap, HashSet};

use super::Linked;
use super::homes::Anchor;
use super::link::Work;
use super::order::Order;
use super::outcome::{CommitRef, Outcome};
use super::rows::CommitRow;
use super::survival::add_surviving;
use crate::analysis::filter::project_name;
use crate::analysis::summary::{Spend, add_known};
use crate::git::{Commit, CommitNo, History};
use crate::session::{Name, Text, as_written};

/// The sum of a request's rows, without the copies.
pub struct RequestRow<'a> {
    pub repo: &'a Linked,
    pub number: u64,
    /// Known if a session opened the request.
    pub url: Option<&'a Text>,
    /// The oldest of its commits that were chosen, whose subject stands in for a title.
    pub first_commit: &'a Commit,
    pub is_shipped: bool,
    /// The positions of its commits among the rows of commits. There is at least one.
    pub commits: Vec<usize>,
    pub added_lines: Option<u64>,
    pub agent_lines: Option<u64>,
    pub surviving_lines: Option<u64>,
    pub spend: Spend,
}

pub(super) struct Requests<'a> {
    /// For each repository, the number of each commit's request.
    numbers: Vec<Vec<Option<u64>>>,
    urls: HashMap<(usize, u64), &'a Text>,
}

impl<'a> Requests<'a> {
    /// The history is the authority. Addresses in sessions supply only the link, and the requests that are not merged.
    pub fn new(repos: &[Linked], work: &'a [Work<'a>], anchors: &[Vec<Anchor>]) -> Self {
        let mut requests = Requests { numbers: Vec::new(), urls: HashMap::default() };
        for (repo, linked) in repos.iter().enumerate() {
            let mut numbers = numbers_in(&linked.history);
            let on_default = numbers.iter().zip(&linked.history.commits).filter(|(_, commit)| commit.is_on_default);
            let merged: HashSet<u64> = on_default.filter_map(|(number, _)| *number).collect();
            let addresses = own_addresses(linked, repo, &numbers, work, anchors);
            for (work, anchors) in work.iter().zip(anchors).filter(|(work, _)| !work.changes.requests.is_empty()) {
                let (mut opened, urls) = (Vec::new(), &work.changes.requests);
                for (moment, position) in Order::new(work.session).sorted(urls.iter().map(|(event, _)| *event)) {
                    let url = &urls[position].1;
                    let Some((_, number)) = split_url(url).filter(|(at, _)| addresses.contains(at)) else { continue };
                    requests.urls.entry((repo, number)).or_insert(url);
                    opened.push((moment, number));
                }
                for anchor in anchors.iter().filter(|anchor| anchor.to.outcome == Outcome::Unmerged) {
                    let Some(to) = anchor.to.commit.filter(|to| to.repo == repo) else { continue };
                    // A commit is in the request that its session opened next, or else was pushed to the last one.
                    let next = opened.get(opened.partition_point(|(moment, _)| *moment < anchor.moment));
                    let number = next.or(opened.last()).map(|(_, number)| *number);
                    let known = &mut numbers[to.commit.position()];
                    *known = known.or(number.filter(|number| !merged.contains(number)));
                }
            }
            requests.numbers.push(numbers);
        }
        requests
    }

    pub fn number(&self, of: CommitRef) -> Option<u64> {
        self.numbers[of.repo][of.commit.position()]
    }

    /// Whether a clone has a commit of the request at this address.
    pub fn has_commits_of(&self, url: &Text) -> bool {
        let Some((_, number)) = split_url(url) else { return false };
        self.numbers.iter().enumerate().any(|(repo, numbers)| {
            let is_own = self.urls.get(&(repo, number)).is_some_and(|own| split_url(own) == split_url(url));
            is_own && numbers.contains(&Some(number))
        })
    }

    pub fn rows(&self, commits: &[CommitRow<'a>]) -> Vec<RequestRow<'a>> {
        let mut rows: Vec<RequestRow<'a>> = Vec::new();
        let mut positions = HashMap::default();
        for (commit_position, commit) in commits.iter().enumerate().filter(|(_, commit)| commit.landed_as.is_none()) {
            let Some(number) = commit.pull_request else { continue };
            let key = (commit.at.repo, number);
            let position = *positions.entry(key).or_insert(rows.len());
            if position == rows.len() {
                rows.push(RequestRow {
                    repo: commit.repo,
                    number,
                    url: self.urls.get(&key).copied(),
                    first_commit: commit.commit,
                    is_shipped: false,
                    commits: Vec::new(),
                    added_lines: None,
                    agent_lines: None,
                    surviving_lines: Some(0),
                    spend: Spend::default(),
                });
            }
            let row = &mut rows[position];
            row.is_shipped |= commit.commit.is_on_default;
            row.first_commit = commit.commit;
            row.commits.push(commit_position);
            add_known(&mut row.added_lines, commit.added_lines);
            add_known(&mut row.agent_lines, commit.agent_lines);
            add_surviving(&mut row.surviving_lines, commit.surviving_lines);
            row.spend += commit.spend.clone();
        }
        rows
    }
}

/// A merge gives its number to the commits that it brought in, and an inner merge comes before an outer one.
/// The walk finishes a merge's first parent before it starts the others, so what it then still finds was brought in.
fn numbers_in(history: &History) -> Vec<Option<u64>> {
    let count = history.commits.len();
    let (mut numbers, mut is_seen) = (vec![None; count], vec![false; count]);
    let mut stack: Vec<(CommitNo, Option<u64>)> =
        CommitNo::all(count).chain(history.tip).map(|commit| (commit, None)).collect();
    while let Some((number, outer)) = stack.pop() {
        if std::mem::replace(&mut is_seen[number.position()], true) {
            continue;
        }
        let commit = &history.commits[number];
        let request = named_by(commit).or(outer);
        numbers[number.position()] = request;
        stack.extend(commit.parents.iter().skip(1).map(|parent| (*parent, request)));
        stack.extend(commit.parents.first().map(|parent| (*parent, outer)));
    }
    numbers
}

/// The number in `Merge pull request #7 from …`, or at the end of `Add a parser (#7)`.
fn named_by(commit: &Commit) -> Option<u64> {
    let subject = commit.subject.as_written().trim_end();
    let of_merge = subject.strip_prefix("Merge pull request #").and_then(leading_number);
    of_merge.or_else(|| subject.strip_suffix(')')?.rsplit_once("(#")?.1.parse().ok())
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// The repository's address in lower case, and the request's number.
fn split_url(url: &Text) -> Option<(String, u64)> {
    let markers = ["/pull/", "/pulls/", "/pull-requests/", "/-/merge_requests/"];
    let (address, rest) = markers.iter().find_map(|marker| url.as_written().rsplit_once(marker))?;
    Some((address.to_lowercase(), leading_number(rest)?))
}

/// The addresses at which requests are this repository's. Beside its remote, that is any where a session opened the
/// very request that the history has the session's commit in, as a fork's upstream or a former name. A clone without a
/// remote also goes by its name, and by the name that its commits' sessions give their repository.
fn own_addresses(
    linked: &Linked,
    repo: usize,
    numbers: &[Option<u64>],
    work: &[Work<'_>],
    anchors: &[Vec<Anchor>],
) -> HashSet<String> {
    let mut addresses: HashSet<String> = linked.web_address.iter().map(|own| as_written(own).to_lowercase()).collect();
    for (work, anchors) in work.iter().zip(anchors).filter(|(work, _)| !work.changes.requests.is_empty()) {
        let commits = anchors.iter().filter_map(|anchor| anchor.to.commit).filter(|to| to.repo == repo);
        let contributed: HashSet<Option<u64>> = commits.map(|to| numbers[to.commit.position()]).collect();
        let names = [Some(&linked.name), work.session.repo.as_ref().filter(|_| !contributed.is_empty())];
        let names = names.into_iter().flatten().filter(|_| linked.web_address.is_none());
        for (address, number) in work.changes.requests.iter().filter_map(|(_, url)| split_url(url)) {
            let is_named = |name: &Name| project_name(as_written(name)).eq_ignore_ascii_case(project_name(&address));
            if contributed.contains(&Some(number)) || names.clone().any(is_named) {
                addresses.insert(address);
            }
        }
    }
    addresses
}
