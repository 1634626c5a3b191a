//! Gives every call one destination.

use foldhash::{HashMap, HashSet};

use super::Linked;
use super::homes::Anchor;
use super::link::Work;
use super::order::Order;
use super::outcome::{Destination, Outcome};
use crate::analysis::filter::{Filter, project_name};
use crate::analysis::summary::counted_calls;
use crate::session::{Call, SessionIndex, TurnNo, as_written};

/// A call, and what it led to.
pub struct Charge<'a> {
    pub session: &'a SessionIndex,
    /// The session's position in the work that was linked.
    pub session_no: usize,
    pub call: &'a Call,
    pub to: Destination,
}

/// The calls that `summary` counts under this filter, or with a range of commits those of them that led to one.
pub(super) fn charges<'a>(
    repos: &[Linked],
    work: &[Work<'a>],
    anchors: &[Vec<Anchor>],
    filter: &Filter,
) -> Vec<Charge<'a>> {
    let is_elsewhere = in_other_repos(repos, work);
    let mut charges = Vec::new();
    for (session_no, session) in work.iter().map(|work| work.session).enumerate() {
        let route = Route::new(session, &anchors[session_no]);
        charges.extend(counted_calls(session, filter).map(|call| {
            let to = if is_elsewhere[session_no] { Outcome::OtherRepo.into() } else { route.destination(call) };
            Charge { session, session_no, call, to }
        }));
    }
    if repos.iter().any(|repo| repo.range.is_some()) {
        charges.retain(|charge| {
            charge.to.commit.is_some_and(|to| {
                let repo = &repos[to.repo];
                repo.range.as_ref().is_none_or(|range| range.contains(&repo.history.commits[to.commit].id))
            })
        });
    }
    charges
}

/// For each session, whether its repository is none of the clones. Renames and worktrees give one repository several
/// names, so a name belongs to a clone as soon as one of its sessions has a link.
fn in_other_repos(repos: &[Linked], work: &[Work<'_>]) -> Vec<bool> {
    let repo_of = |session: usize| work[session].session.repo.as_deref().map(as_written);
    let links = repos.iter().flat_map(|repo| &repo.links.commits).flat_map(|commit| &commit.sessions);
    let has_run_commit =
        |session: &usize| repos.iter().any(|repo| repo.links.commands[*session].iter().any(Option::is_some));
    let linked = links.map(|link| link.session).chain((0..work.len()).filter(has_run_commit));
    let linked: HashSet<&str> = linked.filter_map(repo_of).collect();
    // A clone in which nothing has been committed yet has no link, and is known by its name alone.
    let names_clone = |name: &str| {
        repos.iter().any(|repo| project_name(as_written(&repo.name)).eq_ignore_ascii_case(project_name(name)))
    };
    let is_other = |name: &str| !linked.contains(name) && !names_clone(name);
    (0..work.len()).map(|session| repo_of(session).is_some_and(is_other)).collect()
}

/// A session's anchors, as a whole and by turn.
struct Route<'a> {
    order: Order<'a>,
    anchors: &'a [Anchor],
    by_turn: HashMap<Option<TurnNo>, Vec<&'a Anchor>>,
}

impl<'a> Route<'a> {
    fn new(session: &'a SessionIndex, anchors: &'a [Anchor]) -> Self {
        let mut by_turn: HashMap<_, Vec<_>> = HashMap::default();
        for anchor in anchors {
            by_turn.entry(session.placements.of(anchor.moment.event()).turn).or_default().push(anchor);
        }
        Route { order: Order::new(session), anchors, by_turn }
    }

    /// A call goes with the next anchor of its turn, else the turn's last, else the session's next. So reading and
    /// planning count towards what they led to, and so does the answer that closes a turn.
    fn destination(&self, call: &Call) -> Destination {
        let moment = self.order.of_call(call);
        let in_turn = self.by_turn.get(&call.turn).and_then(|anchors| {
            anchors.get(anchors.partition_point(|anchor| anchor.moment < moment)).or(anchors.last()).copied()
        });
        let next = || self.anchors.get(self.anchors.partition_point(|anchor| anchor.moment < moment));
        match in_turn.or_else(next) {
            Some(anchor) => anchor.to,
            None if self.anchors.is_empty() => Outcome::NoEdits.into(),
            None => Outcome::AfterEdits.into(),
        }
    }
}
