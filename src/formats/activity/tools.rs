//! Tool calls and their answers, as every reader hands them to the assembler.

use crate::formats::agents::ToolSpec;
use crate::input::{Json, with_json};
use crate::session::{Action, Edit, Intake, Name, Outcome, Text};

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub id: Name,
    pub name: Name,
    pub action: Action,
    pub argument: Option<Text>,
    /// The skill or the type of subagent that the call names.
    pub target: Option<Text>,
    pub folder: Option<Name>,
    pub edits: Vec<Edit>,
    pub timeout_ms: Option<u64>,
    pub is_quick: bool,
    pub input: Option<Text>,
    pub input_bytes: u64,
    /// The host that the tool fetches from, for sources that do not record the request itself.
    pub host: Option<Name>,
}

impl ToolCall {
    /// `arguments` is an object, a string that holds one as JSON, or free text.
    pub fn new(id: &str, name: &str, spec: ToolSpec, arguments: Json<'_>, intake: Intake) -> ToolCall {
        let has_input = intake.wants_bodies() && arguments.is_some();
        with_json(arguments.text(), |parsed| {
            let parsed = parsed.or(arguments);
            ToolCall {
                id: id.into(),
                name: name.into(),
                action: spec.action,
                argument: spec.main_argument(parsed).map(|argument| intake.whole(&argument)),
                target: spec.named(parsed).map(|name| intake.whole(name)),
                folder: spec.folder(parsed).map(Name::from),
                edits: spec.edits(parsed, intake),
                timeout_ms: spec.timeout_ms(parsed),
                is_quick: spec.is_quick(),
                input: has_input.then(|| intake.whole(&arguments.to_text())),
                input_bytes: arguments.text_bytes(),
                host: None,
            }
        })
    }
}

/// What came back from a tool.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The id of the call that is answered.
    pub id: Option<Name>,
    pub output: Option<Text>,
    pub bytes: u64,
    pub outcome: Outcome,
    /// If the tool was denied, it was by a rule, and no person was asked.
    pub is_by_rule: bool,
    /// How long the tool ran, by the program's own clock.
    pub run_ms: Option<f64>,
    /// The answer shows that a tool which can take long had only a moment's work.
    pub was_quick: bool,
    /// The HTTP status of a fetch.
    pub status: Option<u16>,
    pub attachments: u32,
    /// What the program recorded of the changes that were made. It replaces what the call asked for.
    pub edits: Vec<Edit>,
    /// The same as the hunks of a diff, for a call that changes one file.
    pub hunks: Option<Text>,
    /// The output without the program's wrapper, if it has one.
    pub plain: Option<Text>,
    /// The file that holds all of the output, if this is only its start.
    pub saved_as: Option<Name>,
}

impl Answer {
    pub fn new(id: Option<&str>, output: &str, outcome: Outcome, intake: Intake) -> Answer {
        let bytes = output.len() as u64;
        Answer { id: id.map(Name::from), output: intake.body(output), bytes, outcome, ..Answer::default() }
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

pub fn http_status(status: Json<'_>) -> Option<u16> {
    u16::try_from(status.int()?).ok().filter(|status| *status > 0)
}
