//! A session's tools and items, from the pieces of its entries.

use foldhash::{HashMap, HashSet};

use super::entry::{self, Ending, Entry, Piece, Speaker};
use crate::formats::activity::{Answer, Assembler, Said, ToolCall};
use crate::session::{
    Activity, AgentNo, EventNo, Intake, InterludeKind, MAIN, Name, Return, Role, SessionIndex, Span, Time,
};

struct Loader<'a> {
    assembler: Assembler<'a>,
    /// The subagents that return with the result of each tool call.
    children: HashMap<&'a str, Vec<AgentNo>>,
    /// Some providers use a tool's id again. This has the id under which each agent's latest such call was added.
    renamed: HashMap<(AgentNo, Name), Name>,
    /// The speaker of the message whose parts are being read.
    speaker: Speaker,
    compaction: Option<usize>,
    /// For each agent, the time of its latest event before this one.
    latest: Vec<Option<Time>>,
    /// The first event of the current run. A tool that an earlier run left unanswered will never be answered.
    run_start: EventNo,
}

pub fn activity(index: &SessionIndex, events: Vec<(EventNo, Entry)>, intake: Intake) -> Activity {
    let mut loader = Loader {
        assembler: Assembler::new(index, intake),
        children: children(index, &events),
        renamed: HashMap::default(),
        speaker: Speaker::Assistant,
        compaction: None,
        latest: vec![None; index.agents.len()],
        run_start: EventNo::FIRST,
    };
    for (event, entry) in events {
        loader.add(event, entry);
    }
    loader.assembler.finish_interleaved()
}

/// By the tool call that started them, the subagents whose return has no record of its own.
fn children<'a>(index: &'a SessionIndex, events: &[(EventNo, Entry)]) -> HashMap<&'a str, Vec<AgentNo>> {
    let is_return = |entry: &Entry| entry.pieces.iter().any(|piece| matches!(piece, Piece::Return));
    let returns = events.iter().filter(|(_, entry)| is_return(entry));
    let returned: HashSet<AgentNo> = returns.map(|(event, _)| index.placements.of(*event).agent).collect();
    let mut children: HashMap<&str, Vec<AgentNo>> = HashMap::default();
    for (agent, number) in index.agents.iter().zip(AgentNo::all()).filter(|(_, number)| !returned.contains(number)) {
        if let Some(tool) = &agent.spawn_tool {
            children.entry(tool).or_default().push(number);
        }
    }
    children
}

impl Loader<'_> {
    fn add(&mut self, event: EventNo, entry: Entry) {
        if entry.starts_run() {
            self.run_start = event;
        }
        let is_part = entry.heading.whole.is_some();
        let model = if is_part { self.assembler.here.model.clone() } else { entry.model() };
        if !is_part {
            self.speaker = entry::speaker(&entry.facts).unwrap_or(Speaker::Assistant);
        }
        self.assembler.begin(event, entry.heading.at, model);
        let at = self.assembler.here.at;
        for piece in entry.pieces {
            self.add_piece(piece);
            self.assembler.here.at = at;
        }
        self.latest[self.assembler.here.agent] = at.max(entry.until);
    }

    fn add_piece(&mut self, piece: Piece) {
        let assembler = &mut self.assembler;
        match piece {
            Piece::Kind(_) | Piece::Responding(_) => {}
            Piece::Message(said) => drop(assembler.say(said)),
            Piece::Additions(additions) => assembler.add_to_context(additions),
            Piece::Words(said) => match self.speaker {
                Speaker::User => drop(assembler.say(Said { role: Role::User, ..said })),
                Speaker::Assistant => drop(assembler.say(said)),
                Speaker::Summariser => assembler.fill_summary(self.compaction, Some(said.text)),
            },
            Piece::ToolCall { call, start } => self.add_tool_call(*call, start),
            Piece::ToolResult { answer, ending } => self.add_tool_result(*answer, ending),
            Piece::Permission { tool, question } => {
                let id = self.current_id(&tool);
                if let Some(clues) = self.assembler.clues(&id) {
                    // One tool can need several permissions.
                    clues.question.get_or_insert(question).include(question.end);
                }
            }
            Piece::Compaction { summary } => {
                self.compaction = assembler.compaction(None);
                assembler.fill_summary(self.compaction, summary);
            }
            Piece::Failure { start, end, status, message } => {
                let start = start.or(self.latest[assembler.here.agent]);
                assembler.here.at = end.or(assembler.here.at);
                assembler.interlude(InterludeKind::Retrying, start, assembler.here.at);
                assembler.failure(start, status, message);
            }
            Piece::Steps(script, steps) => steps.add_to(&self.current_id(&script), &mut self.assembler),
            Piece::Return if assembler.here.agent == MAIN || assembler.here.is_inherited => {}
            Piece::Return => {
                let agent = assembler.here.agent;
                let into = assembler.index.agents[agent].parent.unwrap_or(MAIN);
                assembler.activity.returns.push(Return { into, ..assembler.return_from(agent) });
            }
        }
    }

    fn current_id(&self, id: &Name) -> Name {
        self.renamed.get(&(self.assembler.here.agent, id.clone())).unwrap_or(id).clone()
    }

    /// A tool that is told again before its result, as when it begins to run, starts only then.
    fn add_tool_call(&mut self, mut call: ToolCall, start: Option<Time>) {
        let id = self.current_id(&call.id);
        let assembler = &mut self.assembler;
        let agent = assembler.here.agent;
        assembler.here.at = start.or(assembler.here.at);
        if assembler.has_tool(&id) {
            let known = assembler.tool(&id);
            let is_anothers = known
                .map(|tool| &assembler.activity.tools[tool])
                .is_some_and(|tool| tool.agent != agent || tool.event < self.run_start);
            if !is_anothers && !assembler.is_answered(&id) {
                if let Some(tool) = known {
                    assembler.activity.tools[tool].span = Span::lost(assembler.here.at);
                }
                return;
            }
            let unique = Name::from(format!("{}#{}", call.id, assembler.here.event));
            self.renamed.insert((agent, std::mem::replace(&mut call.id, unique.clone())), unique);
        }
        assembler.tool_call(call);
    }

    fn add_tool_result(&mut self, mut answer: Answer, ending: Ending) {
        answer.id = answer.id.map(|id| self.current_id(&id));
        let assembler = &mut self.assembler;
        let end = match ending {
            Ending::WithRecord => None,
            Ending::After { ms } => end_after(assembler, &answer, ms),
            Ending::At(end) => Some(end),
        };
        assembler.here.at = end.or(assembler.here.at);
        let returning = answer.id.as_deref().and_then(|tool| self.children.get(tool));
        if assembler.tool_result(answer).is_some() {
            for child in returning.into_iter().flatten() {
                assembler.activity.returns.push(assembler.return_from(*child));
            }
        }
    }
}

/// A tool's own duration ends it earlier than its result's record does, but never later.
fn end_after(assembler: &Assembler<'_>, answer: &Answer, duration_ms: u64) -> Option<Time> {
    let tool = &assembler.activity.tools[assembler.tool(answer.id.as_ref()?)?];
    let end = tool.span.start?.plus_ms(i64::try_from(duration_ms).ok()?);
    Time::earliest(Some(end), assembler.here.at)
}
