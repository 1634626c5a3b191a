//! Gives a script its steps: the tools that it ran.
//!
//! Codex records some steps with their times, and others, such as a patch that was rejected, not at all. Those are
//! taken from the script's text.

use crate::formats::activity::{Assembler, ToolCall, add_steps};
use crate::session::{Action, Outcome, Span, Tool};

pub struct Script {
    /// The script's position among the session's tools.
    pub tool: usize,
    pub written: Vec<ToolCall>,
    pub recorded: Vec<Tool>,
    /// How each command ended whose result the script printed.
    pub printed_outcomes: Vec<Outcome>,
}

impl Script {
    pub fn finish(self, out: &mut Assembler<'_>) {
        let position = self.tool;
        let steps = self.steps(&out.activity.tools[position]);
        add_steps(out, position, steps);
    }

    fn steps(self, script: &Tool) -> Vec<Tool> {
        let mut steps = self.recorded;
        let unrecorded = merge_into_recorded(self.written, &mut steps);
        let is_alone = steps.is_empty() && unrecorded.len() == 1;
        let recorded_names: Vec<_> = steps.iter().map(|step| step.name.clone()).collect();
        let recorded_commands = steps.iter().filter(|step| step.action == Action::Run).count();
        let mut printed = self.printed_outcomes.into_iter().skip(recorded_commands);
        let has_thrown = script.outcome.is_error();
        for (number, call) in unrecorded.into_iter().enumerate() {
            let printed = if call.action == Action::Run { printed.next() } else { None };
            let is_thrower = has_thrown && printed.is_none();
            // If Codex recorded steps of this tool, a call without a record was in a branch that was not taken.
            if recorded_names.contains(&call.name) && !is_thrower {
                continue;
            }
            let outcome = match call.action {
                _ if is_thrower => script.outcome,
                // A command that fails does not throw.
                Action::Run => printed.unwrap_or(Outcome::Unknown),
                _ => script.outcome,
            };
            steps.push(Tool {
                event: script.event,
                id: format!("{}-{}", script.id, number + 1).into(),
                name: call.name,
                action: call.action,
                argument: call.argument,
                target: call.target,
                folder: call.folder,
                edits: call.edits,
                span: if is_alone || script.span.lost { script.span } else { Span::new(script.span.start, None) },
                outcome,
                result: if is_alone { script.result } else { None },
                ..Tool::default()
            });
            if is_thrower {
                break;
            }
        }
        steps
    }
}

/// Pairs the written calls with the recorded steps of their names, in order, and returns those that are left.
fn merge_into_recorded(written: Vec<ToolCall>, recorded: &mut [Tool]) -> Vec<ToolCall> {
    let mut unpaired: Vec<&mut Tool> = recorded.iter_mut().collect();
    let mut unrecorded = Vec::new();
    for call in written {
        let Some(position) = unpaired.iter().position(|step| step.name == call.name) else {
            unrecorded.push(call);
            continue;
        };
        // The record has absolute paths, and the patch has them as the agent wrote them.
        for edit in &mut unpaired.remove(position).edits {
            if let Some(written) = call.edits.iter().find(|written| edit.path.ends_with(&format!("/{}", written.path)))
            {
                edit.path = written.path.clone();
            }
        }
    }
    unrecorded
}
