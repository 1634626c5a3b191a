//! The steps of a script: the tools that another tool ran.

use super::Assembler;
use crate::session::{Action, Outcome, Text, Tool};

/// Adds the steps of the tool at `position`, and gives that tool their arguments. The tool has failed if a step has.
pub fn add_steps(out: &mut Assembler<'_>, position: usize, steps: Vec<Tool>) {
    if steps.is_empty() {
        return;
    }
    let script = out.activity.tools[position].clone();
    let descriptions: Vec<Text> = steps.iter().map(description).collect();
    out.activity.tools[position].argument = Some(Text::join(&descriptions, "; "));
    let has = |outcome| steps.iter().any(|step| step.outcome == outcome);
    if let Some(worst) = [Outcome::Failed, Outcome::Denied].into_iter().find(|outcome| has(*outcome)) {
        out.set_outcome(&script.id, worst);
    }
    let within = |step| Tool { agent: script.agent, call: script.call, within: Some(script.id.clone()), ..step };
    out.activity.steps.extend(steps.into_iter().map(within));
}

/// How a step is shown: a command by its own text, and any other step by its tool's name and its argument.
fn description(step: &Tool) -> Text {
    let name = Text::stand_in(&step.name);
    match step.edits.first().map(|edit| &edit.path).or(step.argument.as_ref()) {
        Some(command) if step.action == Action::Run => command.clone(),
        Some(argument) => Text::join(&[name, argument.clone()], " "),
        None => name,
    }
}
