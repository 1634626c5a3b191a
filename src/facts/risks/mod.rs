//! Judges whether a tool call did something that a person should see.
//!
//! Rules see parsed commands, so text that only mentions a command never counts. `rules` holds the table.

mod arguments;
mod context;
mod credentials;
mod delete_outside;
mod destroy_data;
mod discard;
mod git;
mod pipes;
mod privilege;
mod publish;
mod rewrite_remote;
mod rules;
mod run_download;
mod runners;
mod skip_checks;
#[cfg(test)]
mod system_tests;
#[cfg(test)]
mod tests;

use context::Context;

use crate::session::{Action, Item, Risk, RiskKind, Severity, Tool};
use crate::shell::{self, Command};

#[derive(Debug, Default)]
pub struct Judgement {
    /// One for each kind: the first of the worst.
    pub risks: Vec<Risk>,
    pub is_command: bool,
    /// Part of the command was not understood, so only the rest was judged.
    pub is_unparsed: bool,
}

impl Judgement {
    fn add(&mut self, kind: RiskKind, severity: Severity, command: impl FnOnce() -> String) {
        match self.risks.iter_mut().find(|risk| risk.kind == kind) {
            Some(risk) if risk.severity >= severity => {}
            Some(risk) => *risk = Risk { kind, severity, command: command() },
            None => self.risks.push(Risk { kind, severity, command: command() }),
        }
    }
}

/// `item` holds the call's input and output. `project` is the session's repository, or else the folder it began in.
pub fn judge(tool: &Tool, item: Option<&Item>, project: Option<&str>) -> Judgement {
    let Some(argument) = tool.argument.as_ref().map(|argument| &**argument.as_written()) else {
        return Judgement::default();
    };
    let project = project.and_then(|project| shell::resolve(Some("."), project));
    let project = project.as_deref();
    let folder = tool.folder.as_deref().and_then(|folder| shell::resolve(project, folder));
    let folder = folder.as_deref().or(project);
    match tool.action {
        Action::Run => {
            let output = item.and_then(Item::output).map_or("", |output| &**output.text.as_written());
            let mut judgement = judge_command(argument, folder, project, output);
            if item.and_then(Item::given).is_some_and(|input| skip_checks::leaves_sandbox(input.as_written())) {
                judgement.add(RiskKind::SkipChecks, Severity::Medium, || argument.into());
            }
            judgement
        }
        _ => {
            let risk = credentials::shown_by_tool(tool, item, folder, project).map(|(severity, file)| Risk {
                kind: RiskKind::Credentials,
                severity,
                command: format!("{} {file}", &*tool.name),
            });
            Judgement { risks: risk.into_iter().collect(), ..Judgement::default() }
        }
    }
}

fn judge_command(text: &str, folder: Option<&str>, project: Option<&str>, output: &str) -> Judgement {
    let script = shell::parse(text, folder);
    let mut judgement = Judgement { risks: Vec::new(), is_command: true, is_unparsed: !script.is_clean };
    for (position, command) in script.commands.iter().enumerate().filter(|(_, command)| !is_rehearsal(command)) {
        let inner = runners::inner(command);
        for command in std::iter::once(command).chain(&inner) {
            let context = Context { script: &script, command, position, project, output };
            let program = context.program();
            for rule in rules::all().filter(|rule| rule.applies_to(program)) {
                if let Some(severity) = (rule.check)(&context) {
                    judgement.add(rule.kind, severity, || command.source().into());
                }
            }
        }
    }
    judgement
}

/// Whether a command only prints its help, or what it would do. Short options differ by program, so rules see to those.
fn is_rehearsal(command: &Command) -> bool {
    let mut options = command.arguments().iter().map(|word| &*word.text).take_while(|text| *text != "--");
    options.any(|option| match option.split_once('=') {
        Some((name, value)) => name == "--dry-run" && !matches!(value, "none" | "false"),
        None => {
            matches!(option, "--help" | "-help" | "--dry-run" | "--dryrun") || option.eq_ignore_ascii_case("-WhatIf")
        }
    })
}
