//! Finds the tool calls and results that matter to an index: web searches, which cost money, and spawns.

use foldhash::HashSet;

use super::content::text_of;
use super::event::Mark;
use super::teammates::member_key;
use crate::formats::agents::claude_code::{TOOLS, markers};
use crate::formats::index::Spawn;
use crate::formats::shared::hash::hash;
use crate::formats::shared::paths::path_parts;
use crate::input::{Json, fields};
use crate::session::{Action, Evidence, Intake, Name};

/// Follows the lines of one file. Tool calls are known by the hashes of their ids.
#[derive(Default)]
pub struct ToolMarks {
    searches: HashSet<u64>,
    spawns: HashSet<u64>,
}

impl ToolMarks {
    /// `block` is a `tool_use`. `new_id` replaces a redacted id, here and for a result.
    pub fn of_call(&mut self, block: Json<'_>, new_id: Option<&str>, intake: Intake) -> Option<Mark> {
        fields!(block; id = "id", name = "name", input = "input");
        let id = new_id.unwrap_or(id.text());
        let name = name.text();
        if name == "WebSearch" {
            self.searches.insert(hash(id));
            return Some(Mark::SearchCall(hash(id)));
        }
        // A skill or a workflow may start any number of subagents, or none.
        let expects_child = TOOLS.spec(name).action == Action::Spawn;
        if !expects_child && !matches!(name, "Workflow" | "Skill") {
            return None;
        }
        self.spawns.insert(hash(id));
        Some(Mark::Spawn(Box::new(Spawn {
            tool: id.into(),
            expects_child,
            description: intake.title(input.get("description").text()),
            kind: input.get("subagent_type").nonempty().map(Name::from),
            prompt: input.get("prompt").str().map(|prompt| hash(prompt.trim())),
        })))
    }

    /// Adds what a `tool_result` block tells, and returns the subagent that it names. `details` is its `toolUseResult`.
    pub fn add_result(
        &self,
        block: Json<'_>,
        new_id: Option<&str>,
        details: Json<'_>,
        marks: &mut Vec<Mark>,
    ) -> Option<Name> {
        fields!(block; id = "tool_use_id", content = "content", is_error = "is_error");
        fields!(details; agent = "agentId", count = "searchCount", query = "query", results = "results", run = "runId",
            folder = "transcriptDir");
        let id = new_id.unwrap_or(id.text());
        let tool = hash(id);
        if self.searches.contains(&tool) || count.is_some() || (query.is_some() && results.is_some()) {
            let stated = count.int().and_then(|count| u32::try_from(count).ok());
            let searches = stated.unwrap_or(if is_error.is_true() { 0 } else { 1 });
            marks.push(Mark::SearchResult { tool, searches });
        }
        if !self.spawns.contains(&tool) && !agent.is_some() {
            return None;
        }
        let link = |evidence, child: &str| Mark::Link { evidence, child: child.into(), tool: id.into() };
        let folder_name = path_parts(folder.text()).find(|part| !part.is_empty());
        for run in run.nonempty().into_iter().chain(folder_name) {
            marks.push(link(Evidence::Workflow, run.trim_start_matches("wf_")));
        }
        if is_error.is_true() {
            marks.push(Mark::SpawnFailed(id.into()));
        }
        let text = text_of(content);
        fields!(details; status = "status", teammate_id = "teammate_id", team = "team_name", name = "name");
        let teammate = name.nonempty().filter(|_| teammate_id.is_some() || status.text() == "teammate_spawned");
        if let Some(member) = teammate.and(member_key(team, name)) {
            marks.push(Mark::TeammateSpawned { member, tool: id.into() });
        }
        let child = teammate.or(agent.nonempty()).or_else(|| markers::named_agents(&text).last())?;
        marks.push(link(Evidence::Result, child));
        Some(child.into())
    }
}
