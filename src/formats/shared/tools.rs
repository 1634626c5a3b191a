//! Tool calls and results, as every reader hands them to the assembler.

use super::markers;
use crate::formats::Detail;
use crate::input::{Json, with_json};
use crate::session::text::headline;
use crate::session::{Name, ToolKind};

/// The arguments that say most about a call, best first.
const TELLING_ARGUMENTS: [&str; 9] =
    ["command", "cmd", "file_path", "pattern", "url", "query", "skill", "description", "path"];

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: Name,
    pub name: Name,
    pub preview: Option<String>,
    pub input: Option<Name>,
    /// The host that it fetches from, where no capture records the request itself.
    pub host: Option<Name>,
}

impl ToolCall {
    pub fn new(id: &str, name: &str, arguments: Json<'_>, detail: Detail) -> ToolCall {
        ToolCall {
            id: id.into(),
            name: name.into(),
            preview: arguments.str().map_or_else(|| preview(arguments), |text| with_json(text, preview)),
            input: (detail == Detail::Text && arguments.is_some()).then(|| arguments.to_text().into()),
            host: None,
        }
    }

    pub fn kind(&self) -> ToolKind {
        match &*self.name {
            "AskUserQuestion" | "request_user_input" => ToolKind::Question,
            "spawn_agent" | "wait_agent" => ToolKind::Subagent,
            name if markers::is_spawn(name) => ToolKind::Subagent,
            _ => ToolKind::Work,
        }
    }
}

fn preview(arguments: Json<'_>) -> Option<String> {
    let telling = TELLING_ARGUMENTS.iter().find_map(|key| headline(arguments.get(key).text()));
    telling.or_else(|| headline(&format!("to {}", arguments.get("to").nonempty()?)))
}

#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    pub id: Option<Name>,
    pub output: Option<Name>,
    pub bytes: u64,
    /// `None` if the source does not say.
    pub error: Option<bool>,
    pub denied: bool,
    /// The HTTP status of a fetch.
    pub status: Option<u16>,
}

impl ToolResult {
    pub fn new(id: Option<&str>, output: &str, error: Option<bool>, detail: Detail) -> ToolResult {
        let refusals = ["The user doesn't want to", "Claude requested permissions to"];
        ToolResult {
            id: id.map(Name::from),
            output: (detail == Detail::Text).then(|| output.into()),
            bytes: output.len() as u64,
            error,
            denied: error == Some(true) && refusals.iter().any(|refusal| output.starts_with(refusal)),
            status: None,
        }
    }
}

/// Host names are compared in lower case and without the usual port.
pub fn normal_host(host: &str) -> String {
    host.strip_suffix(":443").unwrap_or(host).to_lowercase()
}

pub fn host_of_url(url: &str) -> Option<Name> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next()?;
    let host = authority.rsplit('@').next().filter(|host| !host.is_empty())?;
    Some(normal_host(host).into())
}
