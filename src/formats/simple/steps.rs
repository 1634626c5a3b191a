//! Tools that another tool ran, and that only its result tells of.

use super::contents::Contents;
use super::entry::Piece;
use crate::formats::activity::{Assembler, ToolCall, add_steps};
use crate::input::Json;
use crate::session::{Name, Outcome, Span, Tool, ToolResult};

/// A step, as a record tells it.
pub struct Step<'a> {
    pub name: &'a str,
    pub arguments: Json<'a>,
    pub outcome: Outcome,
    pub duration_ms: Option<i64>,
}

/// What is kept of one tool's steps.
pub struct Steps(Vec<(ToolCall, Outcome, Option<i64>)>);

impl Contents<'_> {
    /// The tools that the tool with the id `script` ran. They are told after its result.
    pub fn steps<'j>(&mut self, script: &str, steps: impl Iterator<Item = Step<'j>>) {
        if self.wants_tools() {
            let keep = |step: Step<'_>| {
                let call = ToolCall::new("", step.name, self.tools.spec(step.name), step.arguments, self.intake);
                (call, step.outcome, step.duration_ms)
            };
            let steps: Vec<_> = steps.map(keep).collect();
            self.pieces.extend((!steps.is_empty()).then(|| Piece::Steps(script.into(), Steps(steps))));
        }
    }
}

impl Steps {
    /// No record says when a step began, so each is taken to start with its script.
    pub fn add_to(self, script: &Name, out: &mut Assembler<'_>) {
        let Some(position) = out.tool(script).filter(|_| !out.here.is_inherited) else { return };
        let Tool { event, span: Span { start, .. }, .. } = out.activity.tools[position];
        let steps = self.0.into_iter().zip(1..).map(|((call, outcome, duration_ms), number)| {
            let span = duration_ms.map_or(Span::lost(start), |ms| Span::new(start, start.map(|at| at.plus_ms(ms))));
            let result = (outcome != Outcome::Unknown).then_some(ToolResult { event: out.here.event, bytes: 0 });
            Tool { event, id: format!("{script}-{number}").into(), outcome, result, ..out.new_tool(call, span) }
        });
        let steps = steps.collect();
        add_steps(out, position, steps);
    }
}
