//! Gathers the lines of all files into sessions.

use std::sync::Arc;

use rayon::prelude::*;

use super::event::{Event, Kind, Mark};
use super::sidecars::Sidecars;
use super::stretch::stretches;
use super::totals::{self, Account, Families};
use super::{copies, index, log};
use crate::formats::Ties;
use crate::formats::index::Resolved;
use crate::formats::places::Fragment;
use crate::formats::reader::Findings;

pub fn tie(file: &Fragment<'_, Event>, ties: &mut Ties) {
    for run in file.events.chunk_by(|a, b| Arc::ptr_eq(&a.context, &b.context)) {
        let context = &run[0].context;
        let converses = run.iter().any(|event| !matches!(event.kind, Kind::Sidecar | Kind::Bookkeeping));
        if converses || !context.session.is_empty() {
            ties.add_session(&context.session);
        }
        // A subagent's description may not say which session it is about.
        if let Some(agent) = &context.agent {
            ties.add_in_folder(file.path, agent);
        }
    }
    for event in file.events {
        if let Some(response) = event.response() {
            ties.add(response.key);
        }
        for mark in event.marks() {
            match mark {
                Mark::SummaryTitle { leaf, title } => ties.hint(*leaf, title),
                Mark::RunningTotal(total) => ties.keys.extend(total.since.map(|since| since.micros() as u64)),
                _ => {}
            }
        }
    }
}

pub fn resolve(fragments: &[Fragment<'_, Event>], findings: &mut Findings) -> Vec<Resolved> {
    let sidecars = Sidecars::gather(fragments);
    let mut logs = log::logs(&stretches(fragments), fragments);
    findings.duplicate_calls += copies::settle(&mut logs, fragments);
    findings.duplicate_calls += logs.iter().map(|log| log.duplicate_calls).sum::<u64>();
    findings.duplicate_events += logs.iter().map(|log| log.duplicate_lines).sum::<u64>();
    let by_session = logs.par_chunk_by(|a, b| a.context.session == b.context.session);
    let (mut sessions, accounts): (Vec<_>, Vec<_>) =
        by_session.filter_map(|logs| index::build(logs, fragments, &sidecars)).unzip();
    settle_totals(&mut sessions, &accounts);
    sessions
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
