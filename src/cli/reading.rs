//! How an invocation gets its sessions from the archive. The archive has measured each one; here it is priced, and then
//! masked.

use std::mem::take;
use std::sync::Mutex;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use super::invocation::Invocation;
use super::needs::FilterUnit;
use super::{sharing, status};
use crate::analysis::filter::Filter;
use crate::analysis::overflow::GrandTotal;
use crate::analysis::repos::name_files;
use crate::analysis::summary::Spend;
use crate::archive::{Derived, Loaded, Stored};
use crate::render::views::caveats::CaveatTally;
use crate::render::views::diagnostics::undated_note;
use crate::session::{
    Activity, Changes, Detail, EventNo, Header, Money, Outlined, RecordNo, Risks, Session, SessionIndex, Tool, Undated,
    Window, lock,
};

/// Records are decoded in parallel, this many at a time.
const RECORDS_AT_ONCE: usize = 128;

fn records(sessions: &[&SessionIndex]) -> Vec<RecordNo> {
    sessions.iter().map(|session| session.record).collect()
}

impl Invocation {
    /// The sessions that the filters let through and that overlap a window, which may be wider than the filters' own.
    pub fn headers_in(&self, window: Window) -> Vec<&'static Header> {
        self.headers.iter().filter(|header| !header.is_filtered_out && window.overlaps(header.extent)).collect()
    }

    /// Adds to the diagnostics what the window leaves out for lack of a time. The command itself may never read those
    /// sessions.
    pub(super) fn note_undated_usage(&mut self) {
        if self.filter.window.is_unbounded() {
            return;
        }
        let mut headers = self.headers_in(Window::default());
        headers.retain(|header| header.has_undated_calls);
        let at_any_time = Filter { window: Window::default(), ..self.filter.clone() };
        let mut undated = Undated::default();
        for some in headers.chunks(RECORDS_AT_ONCE) {
            let mut sessions = self.indexes_apart(some);
            // A session that is shown whole brings its undated calls along.
            sessions.retain(|session| self.needs_unit == FilterUnit::Calls || !self.filter.admits_whole(session));
            for session in &sessions {
                let spend = Spend::of(at_any_time.calls(session).filter(|call| call.at.is_none()));
                let cost = spend.cost.unwrap_or_default();
                undated.sessions += u64::from(spend.tokens() > 0 || cost > Money::default());
                undated.tokens = undated.tokens.saturating_add(spend.tokens());
                undated.cost += cost;
                undated.has_unpriced_calls |= spend.unpriced_calls > 0;
            }
        }
        self.diagnostics.undated = undated;
        self.diagnostics.notes.extend(undated_note(undated));
    }

    /// Indexes without titles, of sessions that the result is not about, and that so add nothing to its caveats.
    pub fn indexes_apart(&self, headers: &[&Header]) -> Vec<SessionIndex> {
        let mut sessions = self.archive.indexes(headers, false, &self.progress);
        self.prices.apply(&mut sessions);
        sessions.par_iter_mut().for_each(|session| sharing::mask().index(session));
        sessions
    }

    /// Reads the indexes of the sessions with these headers into `self.sessions`.
    pub fn read_indexes(&mut self, headers: &[&Header]) {
        let mut all = Vec::with_capacity(headers.len());
        self.stream_indexes(headers, &mut |_, sessions| all.extend(sessions));
        self.sessions = all.leak();
    }

    /// Hands over the indexes a few at a time, for a command that need not hold them all.
    pub fn stream_indexes(
        &mut self,
        headers: &[&Header],
        each: &mut (dyn FnMut(&Invocation, Vec<SessionIndex>) + Send),
    ) {
        let mask = sharing::mask();
        let mut total = GrandTotal::default();
        let mut overflows = Vec::new();
        let mut tally = CaveatTally::default();
        // Titles that hold a secret take a second scan, which is done once for all of them.
        let chunks = headers.chunks(if self.has_titles { usize::MAX } else { RECORDS_AT_ONCE });
        let fetched = chunks.map(|some| {
            let mut sessions = self.archive.indexes(some, self.has_titles, &self.progress);
            self.prices.apply(&mut sessions);
            if let Some(session) = total.add(&sessions) {
                overflows.push(GrandTotal::problem(session, &self.archive.path_of(session.record, &self.progress)));
            }
            sessions.par_iter_mut().for_each(|session| mask.index(session));
            sessions
        });
        pipeline(fetched, |sessions| {
            sessions.iter().for_each(|session| self.add_caveats(session, &mut tally));
            each(self, sessions);
        });
        self.diagnostics.problems.splice(..0, overflows.into_iter().map(|problem| mask.problem(problem)));
        self.caveats = if self.needs_unit == FilterUnit::Text { tally.of_text() } else { tally.of_figures() };
        self.has_unpriced_calls = self.caveats.unpriced_calls > 0;
        self.take_late_problems();
        self.progress.clear();
    }

    fn add_caveats(&self, session: &SessionIndex, tally: &mut CaveatTally) {
        let is_chosen = self.filter.admits_whole(session);
        if self.needs_unit == FilterUnit::Calls {
            tally.add_calls(session, &mut self.filter.calls(session));
            if is_chosen || (session.catch_all && self.filter.calls(session).next().is_some()) {
                tally.add_session(session);
            }
        } else if is_chosen {
            tally.add_calls(session, &mut session.calls.iter());
            tally.add_session(session);
        }
    }

    /// Merges, in order, what `analyse` makes of each session with its activity. A stored activity has no text and no
    /// tool arguments.
    pub fn fold_activity<'a, T: Send + Default>(
        &self,
        chosen: &[&'a SessionIndex],
        analyse: &(dyn Fn(Session<'a>) -> T + Sync),
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let stored = self.derived(Derived::ACTIVITY, &records(chosen))?;
        let analysed = chosen.chunks(RECORDS_AT_ONCE).zip(stored.chunks(RECORDS_AT_ONCE)).map(|(sessions, stored)| {
            let parts: Vec<Mutex<T>> = sessions.iter().map(|_| Mutex::default()).collect();
            in_parallel(sessions.len(), &|slot| {
                let mut activity = stored[slot].decode();
                name_files(sessions[slot], &mut activity);
                sharing::mask().activity(&mut activity);
                *lock(&parts[slot]) = analyse(Session::new(sessions[slot], activity));
            });
            parts
        });
        let mut sum = T::default();
        pipeline(analysed, |parts| sum = parts.iter().map(|part| take(&mut *lock(part))).fold(take(&mut sum), &merge));
        Ok(sum)
    }

    /// The edits and commit commands of each session.
    pub fn changes(&self, chosen: &[&SessionIndex]) -> Result<Vec<Changes>> {
        let stored = self.derived(Derived::CHANGES, &records(chosen))?;
        let masked = |stored: Stored| {
            let mut changes = stored.decode();
            sharing::mask().changes(&mut changes);
            changes
        };
        Ok(stored.into_iter().map(masked).collect())
    }

    /// What `audit` keeps of each session.
    pub fn risks(&self, records: &[RecordNo]) -> Result<Vec<Risks>> {
        let masked = |stored: Stored| {
            let mut risks: Risks = stored.decode();
            sharing::mask().sightings(&mut risks.sightings);
            risks
        };
        Ok(self.derived(Derived::RISKS, records)?.into_iter().map(masked).collect())
    }

    fn derived(&self, section: Derived, records: &[RecordNo]) -> Result<Vec<Stored>> {
        let stored = self.archive.derived(section, records, &self.progress);
        self.take_late_problems();
        self.progress.clear();
        stored
    }

    /// Loads sessions from their files. `consume` gets what `build` makes of each, in order.
    pub fn load<'a, T: Send>(
        &self,
        chosen: &[&'a SessionIndex],
        build: &(dyn Fn(Session<'a>) -> T + Sync),
        consume: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.load_examining(chosen, &|_, _| {}, build, consume)
    }

    /// Like [`Invocation::load`]. `examine` first sees each activity as it was written, and must mask all that it keeps.
    pub fn load_examining<'a, T: Send>(
        &self,
        chosen: &[&'a SessionIndex],
        examine: &(dyn Fn(&'a SessionIndex, &Activity) + Sync),
        build: &(dyn Fn(Session<'a>) -> T + Sync),
        consume: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let detail = self.loads.expect("a command that loads sessions says so in its needs");
        let results: Vec<Mutex<Option<T>>> = chosen.iter().map(|_| Mutex::new(None)).collect();
        let loaded = self.archive.load(
            &records(chosen),
            detail,
            self.with_facts,
            &self.progress,
            &|slot, loaded| {
                examine(chosen[slot], &loaded.activity);
                let result = build(self.masked(chosen[slot], loaded));
                *lock(&results[slot]) = Some(result);
            },
            &mut |slots| results[slots].iter().filter_map(|result| lock(result).take()).try_for_each(&mut *consume),
        );
        self.take_late_problems();
        loaded
    }

    /// Loads sessions, and returns what `analyse` makes of each.
    pub fn map<'a, T: Send>(
        &self,
        chosen: &[&'a SessionIndex],
        analyse: &(dyn Fn(Session<'a>) -> T + Sync),
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(chosen.len());
        self.load(chosen, analyse, &mut |result| {
            results.push(result);
            Ok(())
        })?;
        self.progress.clear();
        Ok(results)
    }

    /// Like [`Invocation::map`], but no mask has touched the activity, so `analyse` must mask all that it keeps.
    pub fn map_as_written<'a, T: Send + Default>(
        &self,
        chosen: &[&'a SessionIndex],
        analyse: &(dyn Fn(&'a SessionIndex, &Activity) -> T + Sync),
    ) -> Result<Vec<T>> {
        let results: Vec<Mutex<T>> = chosen.iter().map(|_| Mutex::default()).collect();
        let build = |slot: usize, loaded: Loaded| *lock(&results[slot]) = analyse(chosen[slot], &loaded.activity);
        self.archive.load(&records(chosen), Detail::Text, false, &self.progress, &build, &mut |_| Ok(()))?;
        self.take_late_problems();
        self.progress.clear();
        Ok(results.iter().map(|result| take(&mut *lock(result))).collect())
    }

    /// Gives tools from stored activity their arguments, such as command lines, which takes loading their sessions.
    pub fn load_arguments(&self, mut tools: Vec<(&SessionIndex, &mut Tool)>) -> Result<()> {
        tools.retain(|(_, tool)| tool.argument.is_none());
        let sessions: HashMap<RecordNo, &SessionIndex> = tools.iter().map(|(it, _)| (it.record, *it)).collect();
        let is_same = |a: &Tool, b: &Tool| (a.event, &a.id, a.span) == (b.event, &b.id, b.span);
        let found = self.map(&Vec::from_iter(sessions.into_values()), &|session| {
            let wanted = tools.iter().enumerate().filter(|(_, (own, _))| own.record == session.index.record);
            let loaded = |tool| session.activity.operations().find(|loaded| is_same(loaded, tool))?.argument.clone();
            Vec::from_iter(wanted.map(|(position, (_, tool))| (position, loaded(tool))))
        })?;
        found.into_iter().flatten().for_each(|(position, argument)| tools[position].1.argument = argument);
        Ok(())
    }

    /// The text of one event as its file has it.
    pub fn verbatim(&self, session: &SessionIndex, event: EventNo) -> Option<String> {
        let text = self.archive.verbatim(session.record, event, &self.progress);
        self.take_late_problems();
        text.map(|text| sharing::mask().record(text))
    }

    fn masked<'a>(&self, index: &'a SessionIndex, Loaded { mut activity, outline, paths, .. }: Loaded) -> Session<'a> {
        // A page lists the problems of its own files.
        self.take_late_problems();
        let mask = sharing::mask();
        name_files(index, &mut activity);
        mask.activity(&mut activity);
        let masked = |it: Outlined| Outlined { path: mask.path(&it.path), summary: mask.summary(it.summary), ..it };
        let outline = outline.into_iter().map(masked).collect();
        Session { index, activity, outline, paths: paths.iter().map(|path| mask.path(path)).collect() }
    }

    fn take_late_problems(&self) {
        for problem in self.archive.take_problems() {
            self.diagnostics.report_change(sharing::mask().problem(problem));
        }
        for note in self.archive.take_catalog_notes() {
            self.progress.clear();
            status::note(&note);
        }
    }
}

/// Calls `work` with each number below `count`. It is not generic, so that rayon's machinery is compiled once for all
/// commands.
fn in_parallel(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

/// Consumes each item while the next is being made, so that the serial parts of the two overlap.
fn pipeline<T: Send>(mut items: impl Iterator<Item = T> + Send, mut consume: impl FnMut(T) + Send) {
    let mut next = items.next();
    while let Some(item) = next {
        (next, ()) = rayon::join(|| items.next(), || consume(item));
    }
}
