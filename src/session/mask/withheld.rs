//! Leaves out all that was said, and all that could name a person.

use crate::session::{Activity, Agent, Body, Item, MAIN, Name, SessionIndex, Text, sorted_names};

/// Its project has been renamed in its header, where all sessions are known.
pub fn withhold(index: &mut SessionIndex) {
    index.title = None;
    index.device = None;
    index.turns.iter_mut().for_each(|turn| turn.skill = None);
    for (position, agent) in index.agents.iter_mut().enumerate() {
        let is_main = position == MAIN.position();
        agent.label = if is_main { Agent::main().label } else { Text::stand_in(&format!("subagent {position}")) };
    }
}

impl Activity {
    /// Keeps who did what kind of thing when. Spend goes by the lengths of the texts, so it is worked out before this.
    pub fn withhold_text(&mut self) {
        let Activity {
            tools,
            steps,
            jobs,
            hosts,
            failures,
            pull_requests,
            opened_requests,
            commits,
            items,
            additions,
            context,
            returns: _,
            interludes: _,
        } = self;
        for tool in tools.iter_mut().chain(steps) {
            tool.argument = None;
            tool.folder = None;
            tool.target = None;
            tool.error = None;
            tool.edits.clear();
        }
        for job in jobs {
            job.id = job.noun().into();
            job.label = None;
        }
        // Hosts stay apart and in order, since time is divided by which of them serve models.
        let names: Vec<Name> = sorted_names(hosts.iter().map(|host| &*host.host)).into_iter().map(Name::from).collect();
        let digits = names.len().to_string().len();
        for host in hosts {
            let number = names.iter().take_while(|name| **name != host.host).count() + 1;
            host.host = format!("host {number:0digits$}").into();
            if let Some(denial) = &mut host.denial {
                denial.path = None;
                denial.reason = None;
            }
        }
        failures.iter_mut().for_each(|failure| failure.message = None);
        items.iter_mut().for_each(empty);
        pull_requests.clear();
        opened_requests.clear();
        commits.clear();
        additions.clear();
        context.clear();
    }
}

fn empty(item: &mut Item) {
    item.plain = None;
    if let Some(output) = item.output_mut() {
        output.text = Text::default();
    }
    match &mut item.body {
        Body::Message { text, .. } | Body::Text(text) | Body::Error(text) => *text = Text::default(),
        Body::ToolCall { input, .. } | Body::Compaction { request: input, .. } => *input = None,
        Body::ToolResult { .. } => {}
    }
}
