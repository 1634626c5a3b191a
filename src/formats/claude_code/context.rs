//! What the program sends the model besides the conversation: its instructions, and its attachments.

use super::content::text_of;
use crate::formats::activity::additions::{named, of_definitions, of_injected, of_tools};
use crate::input::{Json, fields};
use crate::session::{Addition, AdditionKind, Intake};

/// Attachments that only keep a record, and are sent to no model.
const UNSENT: [&str; 4] = ["prompt_snapshot", "model_call", "command_permissions", "goal_status"];

/// `shape` is what every request opens with.
pub fn of_shape(shape: Json<'_>, intake: Intake) -> Vec<Addition> {
    let mut additions = of_definitions(shape.get("tools"), intake);
    additions.push(named(AdditionKind::Definition, Addition::SYSTEM, &text_of(shape.get("system")), intake));
    additions
}

pub fn of_attachment(line: Json<'_>, intake: Intake) -> Vec<Addition> {
    fields!(line; attachment = "attachment", rendered = "rendered");
    fields!(attachment; kind = "type", content = "content", names = "addedNames", lines = "addedLines", blocks = "addedBlocks");
    // Newer versions record the very text that they sent.
    let sent: String = rendered.items().map(|message| text_of(message.get("content"))).collect();
    let chars = match sent.chars().count() {
        0 if kind.text().starts_with("hook_") => content.text_bytes() as usize,
        0 => content.or(lines).or(attachment).text_bytes() as usize,
        chars => chars,
    };
    let whole = |kind, target: &str| vec![Addition::new(kind, Some(intake.whole(target)), chars)];
    match kind.text() {
        kind if UNSENT.contains(&kind) && sent.is_empty() => Vec::new(),
        "skill_listing" => whole(AdditionKind::Guidance, Addition::SKILLS),
        "agent_listing_delta" => whole(AdditionKind::Guidance, Addition::TOOLS),
        "deferred_tools_delta" => {
            let tools = names.items().map(|name| (name.text(), name.text().len() + 1));
            of_tools(AdditionKind::Guidance, tools, intake)
        }
        "mcp_instructions_delta" => {
            let of_server = |(name, block): (Json<'_>, Json<'_>)| {
                // The server's name is spelled as it is in the names of its tools.
                let server = name.text().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
                named(AdditionKind::Guidance, &format!("{}{server}", Addition::MCP), block.text(), intake)
            };
            names.items().zip(blocks.items()).map(of_server).collect()
        }
        "nested_memory" => whole(AdditionKind::Guidance, attachment.get("path").nonempty().unwrap_or("memory")),
        _ if sent.contains("\nContents of ") => of_injected(&sent, intake),
        kind if kind.starts_with("hook_") => whole(AdditionKind::Reminder, "hook"),
        kind => whole(AdditionKind::Reminder, kind),
    }
}
