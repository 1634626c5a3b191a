//! Links a session's subagents to their spawns, and tells those that work from those that the program runs for itself.

use super::event::{Mark, Meta};
use super::sidecars::Sidecars;
use super::transcript::Transcript;
use crate::formats::index::{Clue, Links, Subagent, Team};
use crate::formats::shared::hash::hash;
use crate::formats::shared::paths::{file_stem, path_parts};
use crate::session::{Agent, AgentNo, Evidence, MAIN, Purpose};

pub fn team<'a>(main: Option<&Transcript<'_, 'a>>, subagents: &[Transcript<'_, 'a>], sidecars: &Sidecars<'a>) -> Team {
    let mut links = Links::default();
    if let Some(main) = main {
        add_evidence(&mut links, MAIN, main);
    }
    let mut described = Vec::new();
    for (agent, transcript) in AgentNo::subagents().zip(subagents) {
        add_evidence(&mut links, agent, transcript);
        let id = transcript.agent().unwrap_or_default();
        let meta = meta(transcript, sidecars);
        if let Some(tool) = meta.and_then(|meta| meta.tool.as_deref()) {
            links.add_claim(id, tool, Evidence::Meta);
        }
        if let Some(lead) = transcript.log.lead.filter(|_| transcript.is_teammate()) {
            links.add_claim(id, lead.tool, Evidence::Result);
        }
        let workflow_run = path_parts(transcript.log.path).find_map(|part| part.strip_prefix("wf_"));
        let teammate = meta.and_then(|meta| meta.teammate.as_deref()).or_else(|| name_in_id(id));
        described.push(Subagent {
            id: id.into(),
            aliases: workflow_run.into_iter().chain(teammate).collect(),
            parent: meta.and_then(|meta| meta.parent.as_deref()),
            label: meta.and_then(|meta| meta.description.clone()),
            kind: meta.and_then(|meta| meta.kind.clone()),
            clue: briefing(transcript),
            ..Subagent::default()
        });
    }
    links.into_team(described)
}

/// A teammate's id is `a`, its name, a dash and some hex digits.
fn name_in_id(id: &str) -> Option<&str> {
    Some(id.strip_prefix('a')?.rsplit_once('-')?.0)
}

fn add_evidence<'a>(links: &mut Links<'a>, agent: AgentNo, transcript: &Transcript<'_, 'a>) {
    for event in transcript.own_events() {
        for mark in event.marks() {
            match mark {
                Mark::Spawn(spawn) => links.add_spawn(agent, event.at, spawn),
                Mark::SpawnFailed(tool) => links.add_failure(tool),
                Mark::Link { evidence, child, tool } => links.add_claim(child, tool, *evidence),
                _ => {}
            }
        }
    }
}

fn meta<'a>(subagent: &Transcript<'_, 'a>, sidecars: &Sidecars<'a>) -> Option<&'a Meta> {
    sidecars.meta(&subagent.log.context.session, subagent.agent()?)
}

/// The subagent's first prompt.
fn briefing(subagent: &Transcript<'_, '_>) -> Clue {
    for event in subagent.own_events() {
        if let Some(Mark::Briefing(prompt)) = event.marks().first() {
            return Clue::Prompt(*prompt, event.at);
        }
    }
    Clue::None
}

/// Why the calls of a subagent were made.
pub fn purpose<'a>(agent: &Agent, transcript: &Transcript<'_, 'a>, sidecars: &Sidecars<'a>) -> Purpose {
    if agent.id.starts_with("acompact") {
        Purpose::Compaction
    } else if agent.id.starts_with("aside_question") || agent.id.starts_with("aprompt_suggestion") {
        Purpose::Side
    } else if agent.spawn_tool.is_none() && meta(transcript, sidecars).is_none() && is_warmup(transcript) {
        Purpose::Warmup
    } else {
        Purpose::Work
    }
}

fn is_warmup(transcript: &Transcript<'_, '_>) -> bool {
    if matches!(briefing(transcript), Clue::Prompt(prompt, _) if prompt == hash("Warmup")) {
        return true;
    }
    // Later warm-ups omit their prompt, and are a lone answer in a file beside the sessions.
    let path = transcript.log.path;
    let lies_beside = file_stem(path).starts_with("agent-") && !path_parts(path).any(|part| part == "subagents");
    let is_lone_answer =
        transcript.log.drafts.len() == 1 && transcript.lines.iter().all(|line| line.event.response().is_some());
    lies_beside && is_lone_answer
}
