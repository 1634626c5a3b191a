//! Joins a command and the calls that poll it into one tool.
//!
//! `exec_command` answers after a short time, whether or not its command has ended. The model then calls `write_stdin`
//! with the process's id until it has, and each answer holds the output since the one before.

use foldhash::{HashMap, HashSet};

use super::outcomes::Process;
use crate::formats::activity::Assembler;
use crate::session::{Action, Activity, AgentNo, Name, Outcome, Output, Span, Text, Time, ToolResult};

/// What a call to `write_stdin` asks for.
#[derive(Clone, Copy)]
pub struct Poll {
    pub process: i64,
    /// The call also types something, so it stays a call of its own.
    pub has_input: bool,
}

/// How Codex saw a command end, whether or not the model ever asked.
pub struct Exit {
    pub at: Option<Time>,
    pub output: Option<Text>,
}

/// A command that was still running when its tool answered. Tools are named by their positions.
#[derive(Default)]
struct Command {
    tool: usize,
    /// Which of a script's commands this is.
    number: usize,
    task: usize,
    polls: Vec<AnsweredPoll>,
    /// How the command ended, if a poll told the model.
    outcome: Outcome,
}

struct AnsweredPoll {
    tool: usize,
    task: usize,
    has_input: bool,
}

#[derive(Default)]
pub struct Polls {
    task: usize,
    commands: Vec<Command>,
    /// The latest command with each process id, since ids are used again.
    by_process: HashMap<(AgentNo, i64), usize>,
    unanswered: HashMap<usize, Poll>,
    exits: HashMap<usize, Exit>,
}

impl Polls {
    pub fn begin_task(&mut self) {
        self.task += 1;
    }

    pub fn add_call(&mut self, tool: usize, poll: Poll) {
        self.unanswered.insert(tool, poll);
    }

    pub fn add_exit(&mut self, tool: usize, exit: Exit) {
        self.exits.insert(tool, exit);
    }

    pub fn add_answer(&mut self, activity: &Activity, tool: usize, processes: &[Process]) {
        let answered = &activity.tools[tool];
        let Some(Poll { process, has_input }) = self.unanswered.remove(&tool) else {
            for (number, process) in processes.iter().enumerate() {
                let Some(id) = process.running_as else { continue };
                self.by_process.insert((answered.agent, id), self.commands.len());
                self.commands.push(Command { tool, number, task: self.task, ..Command::default() });
            }
            return;
        };
        let is_refused = processes.is_empty() && answered.outcome.is_error();
        if let Some(&command) = self.by_process.get(&(answered.agent, process)).filter(|_| !is_refused) {
            let command = &mut self.commands[command];
            command.polls.push(AnsweredPoll { tool, task: self.task, has_input });
            command.outcome = processes.first().map_or(command.outcome, |process| process.outcome);
        }
    }

    /// The outcomes that polls told of, each with its command's tool and its number there.
    pub fn outcomes(&self) -> impl Iterator<Item = (usize, usize, Outcome)> {
        let ended = self.commands.iter().filter(|command| command.outcome != Outcome::Unknown);
        ended.map(|command| (command.tool, command.number, command.outcome))
    }

    /// Gives each command the time and output of its polls. Returns the ids of the polls that are now part of one.
    pub fn join(&self, out: &mut Assembler<'_>) -> HashSet<Name> {
        let mut joined = HashSet::default();
        for command in &self.commands {
            join_output(out, command);
            for poll in &command.polls {
                add_time(&mut out.activity, command, poll);
                let id = out.activity.tools[poll.tool].id.clone();
                if poll.has_input {
                    // The exit code in the answer is the command's.
                    out.set_outcome(&id, Outcome::Succeeded);
                } else {
                    joined.insert(id);
                }
            }
            let Some(exit) = self.exits.get(&command.tool) else { continue };
            let tool = &mut out.activity.tools[command.tool];
            if !command.polls.is_empty() {
                tool.span = Span::ending_at(tool.span.start, Time::earliest(tool.span.end, exit.at));
            }
            if command.outcome == Outcome::Unknown
                && let Some(item) = out.item_of(command.tool)
            {
                item.plain = exit.output.clone().or(item.plain.take());
            }
        }
        joined
    }
}

/// A process that outlives its task, such as a server, is not charged with the time that passes between tasks.
fn add_time(activity: &mut Activity, command: &Command, poll: &AnsweredPoll) {
    let (span, result) = (activity.tools[poll.tool].span, activity.tools[poll.tool].result);
    let tool = &mut activity.tools[command.tool];
    if tool.polled.is_empty() {
        tool.polled.push(tool.span);
    }
    if poll.task == command.task {
        tool.span.end = tool.span.end.max(span.end);
    }
    // The timeout was only that of the first answer.
    tool.timeout_ms = None;
    if !poll.has_input {
        tool.polled.push(span);
        let earlier = tool.result.map_or(0, |result| result.bytes);
        tool.result = result.map(|result| ToolResult { bytes: earlier + result.bytes, ..result });
    }
}

fn join_output(out: &mut Assembler<'_>, command: &Command) {
    let mut plain = Vec::new();
    let mut seen = Vec::new();
    let polls = command.polls.iter().map(|poll| (poll.tool, poll.has_input));
    for (tool, is_own_call) in [(command.tool, false)].into_iter().chain(polls) {
        let Some(item) = out.item_of(tool) else { continue };
        let Some(output) = item.output() else { continue };
        plain.push(item.plain.clone().unwrap_or_else(|| output.text.clone()));
        seen.extend((!is_own_call).then(|| output.clone()));
    }
    plain.retain(|text| !text.is_empty());
    // A command's output can be cut in the middle of a line, and a script's is made of whole lines.
    let separator = if out.activity.tools[command.tool].action == Action::Script { "\n" } else { "" };
    let Some(item) = out.item_of(command.tool) else { return };
    item.plain = Some(Text::join(&plain, separator));
    let Some(output) = item.output_mut() else { return };
    output.parts = seen.iter().flat_map(Output::parts).collect();
    output.event = seen.last().map_or(output.event, |last| last.event);
    output.text = Text::join(&Vec::from_iter(seen.into_iter().map(|answer| answer.text)), "\n");
}
