//! Finds the run that each response is in, and the line with which each turn starts.

use foldhash::HashMap;

use super::totals::RunResult;
use crate::formats::claude_code::event::{Event, Kind, Mark, Sender};
use crate::formats::claude_code::transcript::TranscriptLine;
use crate::formats::places::Fragment;

/// Of two copies of a run, the lesser says more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Run {
    /// The id of the run's result.
    Finished(u64),
    /// The id of the first response's line, in a run that has no total.
    Unfinished(u64),
}

#[derive(Default)]
pub struct Runs {
    /// By the id of a response's line.
    pub of_line: HashMap<u64, Run>,
    /// For a result's id, that of the result which the same process printed before it.
    pub previous: HashMap<u64, u64>,
}

/// One session's records in one file, since its last result.
#[derive(Default)]
struct OpenRun {
    responses: Vec<u64>,
    has_main_response: bool,
    previous: Option<u64>,
}

impl Runs {
    pub fn find(fragments: &[Fragment<'_, Event>]) -> Runs {
        let mut runs = Runs::default();
        for file in fragments {
            let mut open: HashMap<&str, OpenRun> = HashMap::default();
            for event in file.events {
                runs.add(event, open.entry(&*event.context.session).or_default());
            }
            open.values_mut().for_each(|run| runs.close(run, None));
        }
        runs
    }

    fn add(&mut self, event: &Event, run: &mut OpenRun) {
        if event.response().is_some() {
            run.responses.push(event.id);
            run.has_main_response |= event.context.agent.is_none();
        } else if starts_run(event) {
            run.previous = None;
            // A subagent in the background works on between two runs, and counts in the second.
            if run.has_main_response {
                self.close(run, None);
            }
        } else if let Some(result) = RunResult::of(event) {
            // A result with no response before it can be all that another process printed.
            if let Some(previous) = run.previous.filter(|_| run.has_main_response) {
                self.previous.insert(event.id, previous);
            }
            self.close(run, (result.tokens() > 0).then_some(event.id));
        }
    }

    fn close(&mut self, run: &mut OpenRun, result: Option<u64>) {
        let responses = std::mem::replace(run, OpenRun { previous: result, ..OpenRun::default() }).responses;
        for line in &responses {
            let found = result.map_or(Run::Unfinished(responses[0]), Run::Finished);
            let known = self.of_line.entry(*line).or_insert(found);
            *known = found.min(*known);
        }
    }
}

fn starts_run(event: &Event) -> bool {
    event.marks().iter().any(|mark| matches!(mark, Mark::RunStart))
}

/// Each run answers one prompt, which is seldom printed. Its turn starts with the first sign of that prompt.
pub fn turn_starts(lines: &[TranscriptLine<'_, '_>]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut is_open = false;
    for (position, line) in lines.iter().enumerate() {
        match line.event.kind {
            Kind::Input { from: Sender::Person | Sender::Command, .. } | Kind::Response(_) | Kind::TurnEnd => {
                starts.extend((!is_open).then_some(position));
                is_open = !matches!(line.event.kind, Kind::TurnEnd);
            }
            Kind::Input { from: Sender::Notification, .. } => is_open = true,
            _ => is_open &= !starts_run(line.event),
        }
    }
    starts
}
