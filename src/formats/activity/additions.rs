//! Names the parts of what a program tells its model, by the markup and the openings that agents use.

use std::collections::BTreeMap;

use crate::input::Json;
use crate::session::{Addition, AdditionKind, Intake, Role};

const REMINDER: &str = "system-reminder";

/// The openings of the parts of a text that are instructions or have a name of their own.
const OPENINGS: [(&str, AdditionKind, &str); 9] = [
    ("# AGENTS.md", AdditionKind::Guidance, "AGENTS.md"),
    ("<user_instructions", AdditionKind::Guidance, "AGENTS.md"),
    ("<skills_instructions", AdditionKind::Guidance, Addition::SKILLS),
    ("The following skills are available", AdditionKind::Guidance, Addition::SKILLS),
    ("The following deferred tools", AdditionKind::Guidance, Addition::TOOLS),
    ("Available agent types", AdditionKind::Guidance, Addition::TOOLS),
    ("<tools>", AdditionKind::Guidance, Addition::TOOLS),
    ("Base directory for this skill", AdditionKind::Reminder, "skill"),
    ("Stop hook feedback", AdditionKind::Reminder, "hook"),
];

/// What a message adds to the context, unless it is the model's own or is never sent.
pub fn of_message(role: &Role, text: &str, is_injected: bool, intake: Intake) -> Vec<Addition> {
    match role {
        Role::User if is_injected => of_injected(text, intake),
        Role::User | Role::Agent => of_prompt(text, intake),
        Role::System if !is_injected => vec![named(AdditionKind::Definition, Addition::SYSTEM, text, intake)],
        Role::Developer => {
            let as_guidance = |part| known(part, intake).unwrap_or_else(|| vec![developers(part, intake)]);
            parts(text).flat_map(as_guidance).collect()
        }
        Role::System | Role::Assistant | Role::Reasoning | Role::Other(_) => Vec::new(),
    }
}

fn developers(part: &str, intake: Intake) -> Addition {
    named(AdditionKind::Guidance, tag_of(part).unwrap_or("developer"), part, intake)
}

pub fn of_injected(text: &str, intake: Intake) -> Vec<Addition> {
    let reminder = |part| {
        let kind = tag_of(part).filter(|tag| *tag != REMINDER).unwrap_or("reminder");
        named(AdditionKind::Reminder, kind, part, intake)
    };
    parts(text).flat_map(|part| known(part, intake).unwrap_or_else(|| vec![reminder(part)])).collect()
}

/// A request joins the program's reminders to the person's words.
fn of_prompt(text: &str, intake: Intake) -> Vec<Addition> {
    let reminders = parts(text).filter(|part| tag_of(part) == Some(REMINDER));
    let mut additions: Vec<Addition> = reminders.flat_map(|part| of_injected(part, intake)).collect();
    let reminded: u64 = additions.iter().map(|addition| addition.chars).sum();
    additions.push(Addition::new(AdditionKind::Prompt, None, text.chars().count().saturating_sub(reminded as usize)));
    additions
}

pub fn named(kind: AdditionKind, target: &str, text: &str, intake: Intake) -> Addition {
    Addition::new(kind, Some(intake.whole(target)), text.chars().count())
}

/// The definitions of tools, each given by its name and size: one addition for each MCP server, and one for the rest.
pub fn of_tools<'t>(
    kind: AdditionKind,
    tools: impl Iterator<Item = (&'t str, usize)>,
    intake: Intake,
) -> Vec<Addition> {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for (name, chars) in tools {
        *sizes.entry(Addition::server_of(name).unwrap_or(Addition::TOOLS)).or_default() += chars;
    }
    sizes.into_iter().map(|(target, chars)| Addition::new(kind, Some(intake.whole(target)), chars)).collect()
}

/// Like [`of_tools`], for a list of definitions in the form that an API takes.
pub fn of_definitions(tools: Json<'_>, intake: Intake) -> Vec<Addition> {
    let sized = tools.items().map(|tool| (tool.get("name").text(), tool.to_text().chars().count()));
    of_tools(AdditionKind::Definition, sized, intake)
}

fn known(part: &str, intake: Intake) -> Option<Vec<Addition>> {
    let inside = part.strip_prefix("<system-reminder>").map_or(part, str::trim_start);
    if let Some((_, kind, target)) = OPENINGS.iter().find(|(opening, ..)| inside.starts_with(opening)) {
        return Some(vec![named(*kind, target, part, intake)]);
    }
    // Claude Code sends all memory files in one reminder, each under a line `Contents of PATH (what it is):`.
    let memory_file = |file: &str| {
        let heading = file.lines().next()?.strip_suffix(':')?;
        Some(named(AdditionKind::Guidance, heading.split(" (").next()?, file, intake))
    };
    let files: Vec<Addition> = part.split("\nContents of ").skip(1).filter_map(memory_file).collect();
    (tag_of(part) == Some(REMINDER) && !files.is_empty()).then_some(files)
}

/// The name of the element that a text opens with.
fn tag_of(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    let end = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_' && c != '-')?;
    (end > 0 && rest[end..].starts_with(['>', ' '])).then_some(&rest[..end])
}

/// A text's elements, and the stretches of plain lines between them.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let end = match tag_of(rest) {
            Some(tag) => rest.find(&format!("</{tag}")).and_then(|at| Some(at + rest[at..].find('>')? + 1)),
            None => next_part(rest),
        };
        let (part, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after.trim_start();
        (!part.is_empty()).then_some(part)
    })
}

/// Plain text can hold markup of its own, so only the elements that programs put after it end it.
fn next_part(text: &str) -> Option<usize> {
    let starts_part =
        |at: &usize| matches!(tag_of(&text[at + 1..]), Some(REMINDER | "environment_context" | "skills_instructions"));
    text.match_indices("\n<").map(|(at, _)| at).find(starts_part)
}
