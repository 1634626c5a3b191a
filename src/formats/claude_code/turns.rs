//! Finds the user's prompts among the main agent's lines, the turn that each starts, and the session's title.

use foldhash::HashMap;

use super::event::{Event, Kind, Mark, Sender};
use super::transcript::TranscriptLine;
use crate::formats::agents::claude_code::prompts::works_after_printing;
use crate::formats::index::{IndexBuilder, Turns};
use crate::session::{Name, Span, Text, Turn};

/// The positions of the lines that start a turn. A command does so only if the model answers it.
pub fn prompt_lines(lines: &[TranscriptLine<'_, '_>]) -> Vec<usize> {
    let mut prompts = Vec::new();
    let mut unanswered_command = None;
    for (position, line) in lines.iter().enumerate() {
        match line.event.kind {
            Kind::Input { from: Sender::Person, .. } => {
                unanswered_command = None;
                prompts.push(position);
            }
            Kind::Input { from: Sender::Command, .. } => unanswered_command = Some(position),
            Kind::Input { from: Sender::Notification, .. } => unanswered_command = None,
            Kind::Response(_) => prompts.extend(unanswered_command.take()),
            _ => {}
        }
    }
    prompts
}

/// The turns of the session's own prompts, and for each line whether it was taken back, inherited ones included.
pub fn turns(lines: &[TranscriptLine<'_, '_>], prompts: &[usize]) -> (Turns, Vec<bool>) {
    let mut turns = Vec::new();
    let mut is_abandoned = vec![false; lines.len()];
    for (number, abandoned) in abandoned_prompts(lines, prompts).into_iter().enumerate() {
        let start = prompts[number];
        let end = prompts.get(number + 1).copied().unwrap_or(lines.len());
        is_abandoned[start..end].fill(abandoned);
        if !lines[start].is_inherited {
            let next_own = prompts[number + 1..].iter().copied().find(|prompt| !lines[*prompt].is_inherited);
            let span = span(&lines[start..next_own.unwrap_or(lines.len())]);
            turns.push((start, Turn { span, abandoned, skill: skill(&lines[start..end]) }));
        }
    }
    (Turns::new(turns), is_abandoned)
}

/// The command that opens a turn's lines. One that printed something was not what the model then answered.
fn skill(lines: &[TranscriptLine<'_, '_>]) -> Option<Name> {
    let Some(Mark::Prompt { skill: Some(skill), .. }) = lines[0].event.marks().first() else { return None };
    let unanswered = lines.iter().take_while(|line| line.event.response().is_none());
    let has_printed = unanswered.flat_map(|line| line.event.marks()).any(|mark| matches!(mark, Mark::CommandOutput));
    (!has_printed || works_after_printing(skill)).then(|| skill.clone())
}

/// A second prompt under the same parent is a rewind, which abandons the prompts from the first one on.
fn abandoned_prompts(lines: &[TranscriptLine<'_, '_>], prompts: &[usize]) -> Vec<bool> {
    let mut latest_child = HashMap::default();
    let mut replaced_by = vec![0; prompts.len()];
    for (number, prompt) in prompts.iter().enumerate() {
        if let Some(Mark::Prompt { parent: Some(parent), .. }) = lines[*prompt].event.marks().first()
            && let Some(earlier) = latest_child.insert(parent, number)
        {
            replaced_by[earlier] = number;
        }
    }
    let mut abandoned = Vec::with_capacity(prompts.len());
    let mut abandoned_until = 0;
    for (number, replacement) in replaced_by.into_iter().enumerate() {
        abandoned_until = abandoned_until.max(replacement);
        abandoned.push(number < abandoned_until);
    }
    abandoned
}

/// A turn's span, from its prompt to the last work for it. `lines` run up to the next prompt.
fn span(lines: &[TranscriptLine<'_, '_>]) -> Span {
    let start = lines[0].event.at;
    let mut end = None;
    for line in lines {
        if matches!(line.event.kind, Kind::Response(_) | Kind::Input { from: Sender::Tool, .. } | Kind::TurnEnd) {
            end = end.max(line.event.at);
        }
        if matches!(line.event.kind, Kind::TurnEnd) {
            break;
        }
    }
    Span::new(start, end.or(start))
}

/// The title that the session was given, else a summary that was written for it, else its first prompt. A summary is
/// for one of its lines, and is normally found in a later session's file.
pub fn set_title(builder: &mut IndexBuilder, lines: &[TranscriptLine<'_, '_>], prompts: &[usize]) {
    let given = lines.iter().flat_map(|line| line.event.marks()).filter_map(|mark| match mark {
        Mark::Title { rank, title } => Some((*rank, title)),
        _ => None,
    });
    let given = given.max_by_key(|(rank, _)| *rank).map(|(_, title)| title);
    if given.is_none() {
        builder.hint_keys.title = lines.iter().rev().map(|line| line.event.id).collect();
    }
    let first_prompt = || prompts.iter().find_map(|prompt| prompt_title(lines[*prompt].event));
    builder.session.title = given.or_else(first_prompt).cloned();
}

fn prompt_title(prompt: &Event) -> Option<&Text> {
    if let Some(Mark::Prompt { title, .. }) = prompt.marks().first() { title.as_ref() } else { None }
}
