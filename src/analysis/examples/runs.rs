//! The longest runs of each command, and some of its failures.

use std::cell::LazyCell;
use std::cmp::{Ordering, Reverse};

use foldhash::HashMap;

use super::{Example, Kept, compare_sessions};
use crate::analysis::filter::Filter;
use crate::analysis::tools::is_chosen;
use crate::facts::Outputs;
use crate::session::text::prefix;
use crate::session::{
    Action, EventNo, Name, Outcome, Session, SessionIndex, SharedSort, Text, Time, Tool, without_secrets,
};

pub const LONGEST_KEPT: usize = 10;
pub const FAILURES_KEPT: usize = 20;

/// Enough for a file's path and what a compiler says of it.
const ERROR_CHARS: usize = 240;

/// What the runs of a smallest group share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RunKind {
    pub tool: Name,
    pub target: Option<Text>,
    pub error: Option<Text>,
    pub is_command: bool,
}

/// One tool call, without the long texts that a [`Tool`] holds.
#[derive(Clone)]
pub struct Run<'a> {
    pub session: &'a SessionIndex,
    pub event: EventNo,
    pub at: Option<Time>,
    pub duration_ms: Option<u64>,
    /// The command line or the path, on one short line.
    pub preview: Option<String>,
    pub may_hide_wait: bool,
    pub is_on_file: bool,
    pub is_command: bool,
    /// Why it failed, in its own words.
    pub error: Option<String>,
    /// The run's place among those of its session. The steps of a script can share an event.
    position: usize,
}

#[derive(Clone)]
struct Long<'a>(Run<'a>);

#[derive(Clone)]
struct Failed<'a> {
    run: Run<'a>,
    /// How often the same has failed before in this session.
    repeats: usize,
}

#[derive(Default)]
pub struct RunExamples<'a> {
    longest: Kept<RunKind, Long<'a>>,
    failed: Kept<RunKind, Failed<'a>>,
}

impl<'a> RunExamples<'a> {
    pub fn of(session: &Session<'a>, filter: &Filter) -> Self {
        let index = session.index;
        let mut examples = RunExamples::default();
        let mut failures: HashMap<RunKind, usize> = HashMap::default();
        let outputs = LazyCell::new(|| Outputs::among(&session.activity.items));
        for (position, tool) in session.activity.operations().filter(|tool| is_chosen(tool, index, filter)).enumerate()
        {
            let (kind, run) = (RunKind::of(tool), Run::of(index, tool, position));
            if tool.outcome == Outcome::Failed {
                let count = failures.entry(kind.clone()).or_default();
                let run = Run { error: error_line(tool, &outputs), ..run.clone() };
                examples.failed.add(kind.clone(), Failed { run, repeats: *count });
                *count += 1;
            }
            if run.duration_ms.is_some() {
                examples.longest.add(kind, Long(run));
            }
        }
        examples
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.longest.merge(other.longest);
        self.failed.merge(other.failed);
        self
    }

    /// The longest runs of the kinds that `is_wanted` accepts, the longest first.
    pub fn longest(&self, is_wanted: &dyn Fn(&RunKind) -> bool) -> Vec<Run<'a>> {
        self.longest.among(is_wanted).into_iter().map(|long| long.0).collect()
    }

    /// Some failures of the kinds that `is_wanted` accepts, the latest first.
    pub fn failures(&self, is_wanted: &dyn Fn(&RunKind) -> bool) -> Vec<Run<'a>> {
        let mut runs: Vec<Run<'a>> = self.failed.among(is_wanted).into_iter().map(|failed| failed.run).collect();
        runs.shared_sort_by_key(|run| Reverse(run.at));
        runs
    }
}

/// A page about all sessions is read more widely than one session's, so credentials stay out even without a mask.
fn error_line(tool: &Tool, outputs: &Outputs<'_>) -> Option<String> {
    let line = without_secrets(outputs.error_line(tool)?.trim(), "<secret>");
    let start = prefix(&line, ERROR_CHARS);
    Some(format!("{start}{}", if start.len() < line.len() { "…" } else { "" }))
}

impl RunKind {
    pub fn of(tool: &Tool) -> RunKind {
        RunKind {
            tool: tool.name.clone(),
            target: tool.target.clone(),
            error: tool.error.clone(),
            is_command: tool.action == Action::Run,
        }
    }
}

impl<'a> Run<'a> {
    fn of(session: &'a SessionIndex, tool: &Tool, position: usize) -> Self {
        Run {
            session,
            event: tool.event,
            at: tool.started_at(),
            duration_ms: tool.duration_ms().filter(|_| session.is_timed()),
            preview: tool.brief(),
            may_hide_wait: tool.may_hide_wait,
            is_on_file: tool.is_on_file(),
            is_command: tool.action == Action::Run,
            error: None,
            position,
        }
    }

    fn compare_places(&self, other: &Self) -> Ordering {
        compare_sessions(self.session, other.session).then(self.position.cmp(&other.position))
    }
}

impl Example for Long<'_> {
    const KEPT: usize = LONGEST_KEPT;

    fn compare(&self, other: &Self) -> Ordering {
        other.0.duration_ms.cmp(&self.0.duration_ms).then_with(|| self.0.compare_places(&other.0))
    }
}

impl Example for Failed<'_> {
    const KEPT: usize = FAILURES_KEPT;

    /// Repeats come last, so that one session's loop does not crowd out the other sessions.
    fn compare(&self, other: &Self) -> Ordering {
        (self.repeats, Reverse(self.run.at))
            .cmp(&(other.repeats, Reverse(other.run.at)))
            .then_with(|| self.run.compare_places(&other.run))
    }
}
