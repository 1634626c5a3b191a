//! Gathers the lines of all files into sessions.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::event::{Event, Kind, Mark};
use super::interrupts::Interrupts;
use super::log::Log;
use super::response::IdKind;
use super::sidecars::Sidecars;
use super::stretch::{Stretch, stretches};
use super::totals::{self, Account, Families};
use super::{copies, index, log, teammates, turns};
use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::places::Fragment;
use crate::formats::reader::ResolveReport;
use crate::formats::shared::hash::mix;

pub fn tie(file: &Fragment<'_, Event>, ties: &mut Ties) {
    for run in file.events.chunk_by(|a, b| Arc::ptr_eq(&a.context, &b.context)) {
        let context = &run[0].context;
        let converses = run.iter().any(|event| !matches!(event.kind, Kind::Sidecar | Kind::Bookkeeping));
        if converses || !context.session.is_empty() {
            ties.add_session(&context.session);
        }
        // A subagent's description may not say which session it is about.
        if let Some(agent) = &context.agent {
            ties.add_in_folder(super::telling_folders(file.path), agent);
        }
    }
    tie_responses(file, ties);
    for event in file.events {
        for mark in event.marks() {
            match mark {
                Mark::SummaryTitle { leaf, title } => ties.hint(*leaf, title),
                Mark::RunningTotal(total) => ties.keys.extend(total.since.map(|since| since.micros() as u64)),
                Mark::Teammate(member) | Mark::TeammateSpawned { member, .. } => ties.add(*member),
                _ => {}
            }
        }
    }
}

/// A response's id ties its copies. One that all responses share would tie every file, so what else a copy keeps
/// stands in for it: its request id, its line and its time.
pub fn tie_responses(file: &Fragment<'_, Event>, ties: &mut Ties) {
    let responses = file.events.iter().filter_map(|event| Some((event, event.response()?)));
    let in_order = responses.clone().map(|(_, response)| response);
    let neighbours = in_order.clone().zip(in_order.skip(1));
    let reused = neighbours.filter(|(a, b)| {
        a.key == b.key && (a.request_id.is_none() || a.request_id != b.request_id) && a.has_other_prompt_than(b)
    });
    let reused: HashSet<u64> = reused.map(|(response, _)| response.key).collect();
    // A file with one response cannot show that its id is reused, but may be the start of a file that does.
    let sole_key = responses.clone().next().map(|(_, first)| first.key);
    let sole_key = sole_key.filter(|key| responses.clone().all(|(_, response)| response.key == *key));
    for (event, response) in responses {
        let is_sole = sole_key == Some(response.key);
        let is_doubtful = match response.id_kind {
            IdKind::Redacted => true,
            // Nearly every session has a subagent with one call.
            IdKind::Short if is_sole && event.context.agent.is_some() => true,
            IdKind::Short | IdKind::Long => reused.contains(&response.key),
        };
        if !is_doubtful {
            ties.add(response.key);
        }
        if is_doubtful || is_sole {
            let clues = [response.request_id.map(u64::from), Some(event.id), event.at.map(|at| at.micros() as u64)];
            ties.keys.extend(clues.into_iter().flatten().map(|clue| mix(response.key, clue)));
        }
    }
}

pub fn resolve(fragments: &[Fragment<'_, Event>], report: &mut ResolveReport) -> Vec<Resolved> {
    let sidecars = Sidecars::gather(fragments);
    let mut logs = settled_logs(&stretches(fragments), fragments, report);
    teammates::join(&mut logs, fragments);
    let interrupts = Interrupts::settle(&logs, fragments);
    let by_session = logs.par_chunk_by(|a, b| a.session() == b.session());
    let (mut sessions, accounts): (Vec<_>, Vec<_>) = by_session
        .filter_map(|logs| index::build(logs, fragments, &sidecars, &interrupts, turns::prompt_lines))
        .unzip();
    settle_totals(&mut sessions, &accounts);
    sessions
}

/// Each agent's log, in which every response has one owner.
pub fn settled_logs<'a>(
    stretches: &[Stretch<'a>],
    fragments: &[Fragment<'a, Event>],
    report: &mut ResolveReport,
) -> Vec<Log<'a>> {
    let mut logs = log::logs(stretches, fragments);
    report.duplicate_calls += copies::settle(&mut logs, fragments);
    report.duplicate_calls += logs.iter().map(|log| log.duplicate_calls).sum::<u64>();
    report.duplicate_events += logs.iter().map(|log| log.duplicate_lines).sum::<u64>();
    logs
}

/// A session has an account for its main agent, and one for each teammate.
fn settle_totals(sessions: &mut [Resolved], accounts: &[Vec<Account<'_>>]) {
    let families = Families::new(accounts.iter().enumerate().flat_map(|(at, own)| own.iter().map(move |it| (at, it))));
    sessions.par_iter_mut().zip(accounts).enumerate().for_each(|(at, (session, accounts))| {
        let mut is_told = true;
        for account in accounts {
            is_told &= totals::settle(&mut session.index, at, account, &families);
        }
        if !is_told {
            let note = "Not counted: a fork's usage without a line, as the agent's total includes a parent's that is not in the input";
            session.index.notes.push(note.to_owned());
        }
    });
}
