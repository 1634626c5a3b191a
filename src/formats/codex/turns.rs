//! Finds the user's prompts in a main thread, and the turn that each starts.

use super::copied::LineOwner;
use super::event::{Event, Header, Kind};
use crate::formats::index::Turns;
use crate::session::{Name, Span, Text, Time, Turn};

/// Which lines of a thread are its prompts.
#[derive(Clone, Copy)]
enum Prompts {
    Events,
    /// The user's messages are the prompts. This is for rollouts without prompt events, such as the oldest.
    UserMessages,
}

impl Prompts {
    fn of(events: &[&Event]) -> Prompts {
        let has_events = events.iter().any(|event| matches!(event.kind, Kind::Prompt(_)));
        if has_events { Prompts::Events } else { Prompts::UserMessages }
    }

    fn include(self, event: &Event) -> bool {
        match self {
            Prompts::Events => matches!(event.kind, Kind::Prompt(_)),
            Prompts::UserMessages => matches!(event.kind, Kind::UserMessage(_)),
        }
    }
}

/// The title of the thread's first own prompt, or else of the first that it inherited.
pub fn first_prompt(events: &[&Event], line_owners: &[LineOwner]) -> Option<Text> {
    let prompts = Prompts::of(events);
    let own = events
        .iter()
        .zip(line_owners)
        .filter(|(_, line_owner)| **line_owner == LineOwner::Thread)
        .map(|(event, _)| event);
    own.chain(events).filter(|event| prompts.include(event)).find_map(|event| match &event.kind {
        Kind::Prompt(title) | Kind::UserMessage(title) => title.clone(),
        _ => None,
    })
}

pub fn turns(events: &[&Event], line_owners: &[LineOwner]) -> Turns {
    let prompts = Prompts::of(events);
    let mut finder = TurnFinder {
        events,
        turns: Vec::new(),
        next_first_line: None,
        is_open: false,
        is_in_task: false,
        awaits_task: false,
        tasks: Vec::new(),
    };
    for (line, event) in events.iter().enumerate() {
        if line_owners[line] != LineOwner::Thread {
            continue;
        }
        if prompts.include(event) {
            finder.start_turn(line);
        } else {
            finder.add_line(line);
        }
        if let Some(skill) = event.rare.as_ref().and_then(|rare| rare.skill.as_ref()) {
            finder.add_skill(skill);
        }
    }
    Turns::new(finder.turns)
}

struct TurnFinder<'a> {
    events: &'a [&'a Event],
    /// The turns, each with its first line.
    turns: Vec<(usize, Turn)>,
    /// Where the next prompt's turn would begin: at its task's start, or at the message that repeats it.
    next_first_line: Option<usize>,
    /// The latest turn's task is still running.
    is_open: bool,
    is_in_task: bool,
    /// The latest prompt came before the task that does its work, as a goal does.
    awaits_task: bool,
    /// For each task that has not been rolled back, the number of turns before it.
    tasks: Vec<usize>,
}

impl TurnFinder<'_> {
    fn start_turn(&mut self, prompt_line: usize) {
        let first_line = self.next_first_line.take().unwrap_or(prompt_line);
        let span = Span::new(self.events[first_line].at, self.events[prompt_line].at);
        self.turns.push((first_line, Turn { span, ..Turn::default() }));
        self.is_open = true;
        self.awaits_task = !self.is_in_task;
    }

    fn add_line(&mut self, line: usize) {
        let event = self.events[line];
        match &event.kind {
            Kind::TaskStart(_) => {
                self.next_first_line = Some(line);
                self.is_in_task = true;
                self.is_open = std::mem::take(&mut self.awaits_task);
                self.tasks.push(self.turns.len() - usize::from(self.is_open));
            }
            Kind::UserMessage(_) => self.next_first_line = self.next_first_line.or(Some(line)),
            Kind::ModelOutput | Kind::ToolOutput => self.add_work(event.at),
            Kind::TaskEnd => {
                self.add_work(event.at);
                self.is_open = false;
                self.is_in_task = false;
            }
            Kind::RolledBack { tasks } => self.abandon_latest_tasks(*tasks as usize),
            Kind::Header(header) => self.abandon_reverted(header),
            _ => {}
        }
    }

    /// Of several skills that a prompt names, the first counts.
    fn add_skill(&mut self, skill: &Name) {
        if self.is_open
            && let Some((_, turn)) = self.turns.last_mut()
        {
            turn.skill.get_or_insert_with(|| skill.clone());
        }
    }

    fn add_work(&mut self, at: Option<Time>) {
        self.next_first_line = None;
        self.awaits_task = false;
        if self.is_open
            && let Some((_, turn)) = self.turns.last_mut()
        {
            turn.span = Span::new(turn.span.start, at.max(turn.span.end));
        }
    }

    fn abandon_latest_tasks(&mut self, count: usize) {
        let kept_tasks = self.tasks.len().saturating_sub(count);
        let Some(&kept_turns) = self.tasks.get(kept_tasks) else { return };
        self.tasks.truncate(kept_tasks);
        for (_, turn) in &mut self.turns[kept_turns..] {
            turn.abandoned = true;
        }
    }

    /// A segment that continues from an earlier line of its own thread takes back the turns since that line.
    fn abandon_reverted(&mut self, header: &Header) {
        let Some(base) = header.base.as_ref().filter(|base| base.thread == header.id) else { return };
        for (first_line, turn) in self.turns.iter_mut().rev() {
            let is_reverted = self.events[*first_line].ordinal.is_some_and(|ordinal| ordinal >= base.end_ordinal);
            if !is_reverted {
                break;
            }
            turn.abandoned = true;
        }
    }
}
