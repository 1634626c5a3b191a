//! The commands and errors that fail in many sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{EXAMPLES, FEWEST_SESSIONS, by_tool, commands_in, is_among};
use crate::analysis::examples::RunKind;
use crate::session::{EventNo, Money, Name, Outcome, SessionIndex, SharedSort, Text, Tool};

const MOST_FINDINGS: usize = 3;
const FEWEST_FAILURES: usize = 5;

/// A failure must reach one in this many of the sessions that used tools.
const RAREST: usize = 20;

/// Commands that are run to ask a question, and that answer no by failing.
const PROBES: &str =
    "grep,egrep,fgrep,rg,ag,git grep,pgrep,diff,cmp,git diff,git check-ignore,test,[,which,command,type,ls,lsof";

/// Claude Code's answer to a call that it cancelled because another call of the same response failed.
const CANCELLED: [&str; 2] = ["Sibling tool call errored", "Cancelled: parallel tool call"];

/// A command goes by its target, since what it says differs from run to run. Any other tool goes by what it says.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Command(Text),
    Error(Text),
}

/// The failures of one subject in one session.
pub struct FailedIn<'a> {
    pub session: &'a SessionIndex,
    /// Each failure's event, and what it says.
    failures: Vec<(EventNo, Option<Text>)>,
    /// The tool of each failure.
    tools: Vec<Name>,
    /// What the calls that asked in vain cost, unless one of them has no price.
    pub cost: Option<Money>,
    /// The failure to open.
    pub event: EventNo,
}

pub struct RecurringFailure<'a> {
    /// `None` for an error of other tools than the shell.
    pub command: Option<Text>,
    /// What it says in most sessions, and how many times in all.
    pub error: Option<(Text, usize)>,
    pub count: usize,
    pub sessions: usize,
    /// The tools that failed, each with its part of `count`.
    pub tools: Vec<(Name, usize)>,
    /// The further failures of command lines in which the command is one of several.
    pub among_others: usize,
    pub cost: Option<Money>,
    pub examples: Vec<FailedIn<'a>>,
}

#[derive(Default)]
pub struct Failures<'a> {
    subjects: BTreeMap<Subject, Vec<FailedIn<'a>>>,
    sessions_with_tools: usize,
}

impl<'a> Failures<'a> {
    pub fn of(session: &'a SessionIndex, tools: &[&Tool]) -> Self {
        let mut failed: BTreeMap<Subject, Vec<&Tool>> = BTreeMap::new();
        for tool in tools.iter().filter(|tool| tool.outcome == Outcome::Failed) {
            if let Some(subject) = subject_of(&RunKind::of(tool)) {
                failed.entry(subject).or_default().push(tool);
            }
        }
        let subjects = failed.into_iter().map(|(subject, tools)| (subject, vec![FailedIn::new(session, &tools)]));
        Failures { subjects: subjects.collect(), sessions_with_tools: usize::from(!tools.is_empty()) }
    }

    pub fn merged(mut self, other: Self) -> Self {
        for (subject, sessions) in other.subjects {
            self.subjects.entry(subject).or_default().extend(sessions);
        }
        self.sessions_with_tools += other.sessions_with_tools;
        self
    }

    /// Those that reached most sessions come first.
    pub fn recurring(self) -> Vec<RecurringFailure<'a>> {
        let fewest_sessions = FEWEST_SESSIONS.max(self.sessions_with_tools.div_ceil(RAREST));
        let mut all: Vec<_> = self.subjects.into_iter().map(|(subject, sessions)| sum_up(subject, sessions)).collect();
        all.shared_sort_by_key(|failure| Reverse((failure.sessions, failure.count)));
        let mut chosen: Vec<RecurringFailure<'a>> = Vec::new();
        for failure in all {
            // `make fmt && make lint` tells a reader nothing new once `make lint` has been named.
            if let Some(named) = chosen.iter_mut().find(|named| failure.includes(named)) {
                named.among_others += failure.count;
            } else if chosen.len() < MOST_FINDINGS
                && failure.sessions >= fewest_sessions
                && failure.count >= FEWEST_FAILURES
                && !chosen.iter().any(|named| named.includes(&failure))
            {
                chosen.push(failure);
            }
        }
        chosen
    }
}

impl<'a> FailedIn<'a> {
    fn new(session: &'a SessionIndex, tools: &[&Tool]) -> Self {
        let calls = tools.iter().map(|tool| session.call_at(tool.agent, tool.event));
        let costs: BTreeSet<_> = calls.map(|call| call.and_then(|call| Some((call.event, call.cost.usd()?)))).collect();
        FailedIn {
            session,
            failures: tools.iter().map(|tool| (tool.event, tool.error.clone())).collect(),
            tools: tools.iter().map(|tool| tool.name.clone()).collect(),
            cost: sum(costs.into_iter().map(|call| call.map(|(_, cost)| cost))),
            event: tools[0].event,
        }
    }

    pub fn count(&self) -> usize {
        self.failures.len()
    }

    fn first_saying(&self, error: Option<&Text>) -> Option<EventNo> {
        self.failures.iter().find(|(_, said)| said.as_ref() == error).map(|(event, _)| *event)
    }
}

impl RecurringFailure<'_> {
    /// The command, or else the error.
    pub fn subject(&self) -> Option<&Text> {
        self.command.as_ref().or(self.error.as_ref().map(|(error, _)| error))
    }

    /// Whether the failures of this kind are among those counted.
    pub fn covers(&self, kind: &RunKind) -> bool {
        match subject_of(kind) {
            Some(Subject::Command(command)) => self.command == Some(command),
            Some(Subject::Error(error)) => self.command.is_none() && self.subject() == Some(&error),
            None => false,
        }
    }

    /// Whether this command line runs all the commands of the other.
    fn includes(&self, other: &Self) -> bool {
        let (Some(own), Some(other)) = (&self.command, &other.command) else { return false };
        commands_in(other).all(|command| commands_in(own).any(|own| own == command))
    }
}

/// `None` for a failure that is expected, or that cannot be told from others.
fn subject_of(tool: &RunKind) -> Option<Subject> {
    let says = |words: &str| tool.error.as_ref().is_some_and(|error| error.as_written().contains(words));
    if CANCELLED.into_iter().any(says) {
        return None;
    }
    if !tool.is_command {
        return tool.error.clone().map(Subject::Error);
    }
    let target = tool.target.as_ref()?;
    let is_expected = is_among(commands_in(target).last()?, PROBES) && !says("command not found");
    (!is_expected).then(|| Subject::Command(target.clone()))
}

fn sum_up(subject: Subject, mut sessions: Vec<FailedIn<'_>>) -> RecurringFailure<'_> {
    let error = commonest_error(&sessions);
    let said = error.as_ref().map(|(error, _)| error);
    let count = sessions.iter().map(FailedIn::count).sum();
    let cost = sum(sessions.iter().map(|session| session.cost));
    let tools = by_tool(sessions.iter().flat_map(|session| &session.tools));
    let reached = sessions.len();
    // An example must show the error that the finding quotes.
    sessions.retain_mut(|session| session.first_saying(said).map(|event| session.event = event).is_some());
    sessions.shared_sort_by_key(|session| Reverse(session.count()));
    sessions.truncate(EXAMPLES);
    let command = match subject {
        Subject::Command(command) => Some(command),
        Subject::Error(_) => None,
    };
    RecurringFailure { command, error, count, sessions: reached, tools, among_others: 0, cost, examples: sessions }
}

/// The error that most sessions met, so that one session's loop does not speak for the team.
fn commonest_error(sessions: &[FailedIn<'_>]) -> Option<(Text, usize)> {
    let mut errors: BTreeMap<&Text, (BTreeSet<usize>, usize)> = BTreeMap::new();
    for (position, session) in sessions.iter().enumerate() {
        for error in session.failures.iter().filter_map(|(_, error)| error.as_ref()) {
            let (met_by, count) = errors.entry(error).or_default();
            met_by.insert(position);
            *count += 1;
        }
    }
    let commonest = errors.into_iter().min_by_key(|(_, (met_by, count))| Reverse((met_by.len(), *count)));
    commonest.map(|(error, (_, count))| (error.clone(), count))
}

fn sum(mut costs: impl Iterator<Item = Option<Money>>) -> Option<Money> {
    costs.try_fold(Money::default(), |mut sum, cost| {
        sum += cost?;
        Some(sum)
    })
}
