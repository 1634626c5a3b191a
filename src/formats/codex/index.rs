//! Builds one session's index from its threads.

use super::calls::ThreadCalls;
use super::copied::{Inheritance, LineOwner};
use super::event::{Event, Kind, Link};
use super::threads::Thread;
use super::turns;
use crate::formats::agents::codex::NAME;
use crate::formats::index::{EventFacts, InTurn, IndexBuilder, Links, Resolved, Spawn, Subagent, Team, Turns};
use crate::formats::shared::hash::hash;
use crate::session::{
    AgentNo, BlindSpot, Call, Compaction, EventNo, Labels, MAIN, Name, SessionIndex, SharedSort, Text,
};

/// An agent's thread, with what it inherited and the calls that it made.
pub struct AgentThread<'a> {
    pub thread: Thread<'a>,
    pub inheritance: Inheritance,
    pub calls: ThreadCalls,
}

impl<'a> AgentThread<'a> {
    fn own_events(&self) -> impl Iterator<Item = &'a Event> {
        let events = self.thread.events.iter().zip(&self.inheritance.line_owners);
        events.filter(|(_, line_owner)| **line_owner == LineOwner::Thread).map(|(event, _)| *event)
    }
}

/// The main thread is the one that has the session's `id`. It may be missing from `agents`.
pub fn build(id: Name, mut agents: Vec<AgentThread<'_>>) -> Resolved {
    // The main thread comes first, and then the subagents by id.
    agents.shared_sort_by_key(|agent| (agent.thread.id != id, agent.thread.id.clone()));
    let has_main = agents[0].thread.id == id;
    let numbers = AgentNo::all().skip(if has_main { 0 } else { 1 });
    let agents: Vec<(AgentNo, AgentThread<'_>)> = numbers.zip(agents).collect();
    let main = match &agents[0] {
        (MAIN, main) if !main.thread.events.is_empty() => Some(main),
        _ => None,
    };

    let turns =
        main.map_or_else(Turns::default, |main| turns::turns(&main.thread.events, &main.inheritance.line_owners));
    let mut builder = IndexBuilder::new(NAME.into(), id, team(&agents), turns);
    builder.session.project = agents.iter().find_map(|(_, agent)| agent.thread.header?.cwd.clone());
    builder.session.remote = agents.iter().find_map(|(_, agent)| agent.thread.header?.remote.clone());
    builder.session.blind_spots.extend([BlindSpot::ApiHosts, BlindSpot::Retries]);
    if let Some(main) = main {
        builder.session.title = title(main);
        // A title in `session_index.jsonl` goes first.
        builder.hint_keys.title = vec![hash(&builder.session.id)];
    } else {
        builder.session.blind_spots.insert(BlindSpot::MainAgent);
    }
    builder.expect_calls(agents.iter().map(|(_, agent)| agent.calls.own.len()).sum());
    for (number, agent) in agents {
        add_thread(&mut builder, number, agent);
    }
    let mut resolved = builder.finish();
    note_undated_calls(&mut resolved.index);
    resolved
}

/// The latest name that the thread was given, or else its first prompt.
fn title(main: &AgentThread<'_>) -> Option<Text> {
    let names = main.own_events().filter_map(|event| match &event.kind {
        Kind::Renamed(name) => Some(name),
        _ => None,
    });
    names.last().cloned().or_else(|| turns::first_prompt(&main.thread.events, &main.inheritance.line_owners))
}

/// The oldest rollouts date only their header, which tells when the session started and nothing more.
fn note_undated_calls(index: &mut SessionIndex) {
    if !index.calls.is_empty() && index.calls.iter().all(|call| call.at.is_none()) {
        index.blind_spots.insert(BlindSpot::Times);
        index.span.end = None;
    }
}

fn add_thread(builder: &mut IndexBuilder, agent: AgentNo, agent_thread: AgentThread<'_>) {
    let AgentThread { thread, inheritance, calls } = agent_thread;
    let events_before = builder.next_event().position();
    for (line, event) in thread.events.iter().enumerate() {
        let is_inherited = inheritance.line_owners[line] != LineOwner::Thread;
        let turn = if is_inherited {
            InTurn::None
        } else if agent == MAIN {
            InTurn::OfLine(line)
        } else {
            InTurn::OfSpawn
        };
        let number = builder.add_event(EventFacts {
            place: thread.places[line],
            at: event.at,
            agent,
            turn,
            is_inherited,
            is_abandoned: false,
        });
        if !is_inherited && let Some(rare) = &event.rare {
            builder.session.limit_signs.extend_from_slice(&rare.limit_signs);
            if rare.is_interrupt && agent == MAIN {
                builder.add_interrupt(number);
            }
        }
        if !is_inherited && matches!(event.kind, Kind::Compacted { .. }) {
            builder.add_compaction(Compaction::new(number, event.at));
        }
    }
    if inheritance.has_no_ancestor_in_input {
        builder.session.inherited_tokens = builder.session.inherited_tokens.saturating_add(calls.copied_tokens);
    }
    if inheritance.is_estimated {
        let note = "Where a thread's parent is missing, the end of its copied history was estimated from times";
        builder.session.notes.push(note.to_owned());
    }
    for call in calls.own {
        // A call that was found in another thread's copy has no line here to date the session by.
        builder.session.span.include(call.at);
        let event = EventNo::at(events_before + call.event.position());
        builder.add_call(Labels::clone(&call.labels), Call { agent, event, ..call });
    }
}

fn team(agents: &[(AgentNo, AgentThread<'_>)]) -> Team {
    let mut links = Links::default();
    for (number, agent) in agents {
        for event in agent.own_events() {
            match event.rare.as_ref().and_then(|rare| rare.link.as_ref()) {
                Some(Link::Spawn { tool, kind }) => {
                    links.add_spawn(
                        *number,
                        event.at,
                        &Spawn { tool: tool.clone(), kind: kind.clone(), ..Spawn::default() },
                    );
                }
                Some(Link::Child { evidence, tool, child }) => {
                    // Only this line shows that a child did start. A spawn from within a script has no other line.
                    links.add_spawn(
                        *number,
                        event.at,
                        &Spawn { tool: tool.clone(), expects_child: true, ..Spawn::default() },
                    );
                    links.add_claim(child, tool, *evidence);
                }
                None => {}
            }
        }
    }
    let subagents = agents.iter().filter(|(number, _)| *number != MAIN);
    links.into_team(subagents.map(|(_, agent)| subagent(&agent.thread)).collect())
}

fn subagent<'a>(thread: &Thread<'a>) -> Subagent<'a> {
    let id = thread.id.clone();
    let Some(header) = thread.header else { return Subagent { id, ..Subagent::default() } };
    // A spawn's result may give the agent path, or only its last part.
    let path = header.agent_path.as_deref();
    let task_name = path.and_then(|path| path.rsplit('/').next());
    Subagent {
        id,
        aliases: path.into_iter().chain(task_name).collect(),
        parent: header.parent.as_deref(),
        label: header.label.clone(),
        kind: header.role.clone(),
        ..Subagent::default()
    }
}
