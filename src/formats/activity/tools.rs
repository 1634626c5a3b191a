//! Tool calls and their answers, as every reader hands them to the assembler.

use crate::formats::agents::ToolSpec;
use crate::input::{Json, with_json};
use crate::session::{Action, Intake, Name, Outcome, Text};

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: Name,
    pub name: Name,
    pub action: Action,
    pub target: Option<Text>,
    pub input: Option<Text>,
    pub input_bytes: u64,
    /// The host that it fetches from, where no capture records the request itself.
    pub host: Option<Name>,
}

impl ToolCall {
    /// `arguments` is an object, a string that holds one as JSON, or free text.
    pub fn new(id: &str, name: &str, spec: ToolSpec, arguments: Json<'_>, intake: Intake) -> ToolCall {
        let target_in = |arguments: Json<'_>| spec.target(arguments).map(|target| intake.whole(&target));
        let target = with_json(arguments.text(), |parsed| target_in(parsed.or(arguments)));
        let has_input = intake.wants_bodies() && arguments.is_some();
        ToolCall {
            id: id.into(),
            name: name.into(),
            action: spec.action,
            target,
            input: has_input.then(|| intake.whole(&arguments.to_text())),
            input_bytes: arguments.text_bytes(),
            host: None,
        }
    }
}

/// What came back from a tool.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Of the call that it answers.
    pub id: Option<Name>,
    pub output: Option<Text>,
    pub bytes: u64,
    pub outcome: Outcome,
    /// The HTTP status of a fetch.
    pub status: Option<u16>,
}

impl Answer {
    pub fn new(id: Option<&str>, output: &str, outcome: Outcome, intake: Intake) -> Answer {
        Answer {
            id: id.map(Name::from),
            output: intake.body(output),
            bytes: output.len() as u64,
            outcome,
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
