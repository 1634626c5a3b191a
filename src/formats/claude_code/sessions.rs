//! Gathers the lines of all files into sessions.

use rayon::prelude::*;

use super::event::Event;
use super::sidecars::Sidecars;
use super::stretch::{Stretch, stretches};
use super::totals::{self, Account, Families};
use super::{copies, index, log};
use crate::formats::index::Resolved;
use crate::formats::places::Fragment;
use crate::formats::reader::Findings;

pub fn resolve(fragments: &[Fragment<'_, Event>], findings: &mut Findings) -> Vec<Resolved> {
    let (sidecars, groups) =
        rayon::join(|| Sidecars::gather(fragments), || copies::groups(stretches(fragments), fragments));
    let groups: Vec<Group<'_>> =
        groups.into_par_iter().map(|group| resolve_group(&group, fragments, &sidecars)).collect();
    let mut sessions = Vec::new();
    let mut accounts = Vec::new();
    for group in groups {
        findings.duplicate_calls += group.duplicate_calls;
        findings.duplicate_events += group.duplicate_events;
        for (session, account) in group.sessions {
            sessions.push(session);
            accounts.push(account);
        }
    }
    settle_totals(&mut sessions, &accounts);
    sessions
}

/// Sessions that share responses with none outside the group.
struct Group<'a> {
    sessions: Vec<(Resolved, Account<'a>)>,
    duplicate_calls: u64,
    duplicate_events: u64,
}

fn resolve_group<'a>(
    stretches: &[Stretch<'a>],
    fragments: &[Fragment<'a, Event>],
    sidecars: &Sidecars<'a>,
) -> Group<'a> {
    let mut logs = log::logs(stretches, fragments);
    let copied_calls = copies::settle(&mut logs, fragments);
    let by_session = logs.par_chunk_by(|a, b| a.context.session == b.context.session);
    Group {
        sessions: by_session.filter_map(|logs| index::build(logs, fragments, sidecars)).collect(),
        duplicate_calls: copied_calls + logs.iter().map(|log| log.duplicate_calls).sum::<u64>(),
        duplicate_events: logs.iter().map(|log| log.duplicate_lines).sum(),
    }
}

fn settle_totals(sessions: &mut [Resolved], accounts: &[Account<'_>]) {
    let families = Families::new(accounts.iter());
    sessions.par_iter_mut().zip(accounts).enumerate().for_each(|(at, (session, account))| {
        let is_told = totals::settle(&mut session.index, at, account, &families);
        if !is_told {
            let note = "Not counted: a fork's usage without a line, as the agent's total includes a parent's that is not in the input";
            session.index.notes.push(note.to_owned());
        }
    });
}
