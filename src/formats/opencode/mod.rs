//! OpenCode's sessions, messages and parts: as a file each, as rows of a database, or in an export.
//!
//! ```json
//! {"id": "ses_1", "directory": "/home/ann/shop", "title": "Cart", "time": {"created": 1791450000000}}
//! {"table": "message", "id": "msg_2", "session_id": "ses_1", "data": {"role": "assistant", "modelID": "gpt-5.5",
//!   "time": {"created": 1791450001000}, "tokens": {"input": 60, "output": 10, "cache": {"read": 40, "write": 0}}}}
//! {"id": "prt_3", "sessionID": "ses_1", "messageID": "msg_2", "type": "text", "text": "Done."}
//! ```
//!
//! A row has its ids in columns and the rest in `data`. An upgrade copies messages with their ids, and a fork copies
//! them with new ids and their old times. A subagent is a session that has a parent.

mod messages;
mod store;
mod usage;

use foldhash::HashSet;

use super::agents::{ToolTable, opencode};
use super::info::FormatInfo;
use super::reader::Claim;
use super::shared::hash::hash;
use super::shared::paths::{height_of, last_folders, path_parts};
use super::simple::{Child, Contents, Heading, SimpleFormat, Total};
use crate::formats::shared::ids::intact;
use crate::input::{Json, fields};
use crate::session::{Name, ProblemKind};

pub struct OpenCode {
    /// The session for records that do not name their own: the export's session, or the one in the file's path.
    session: Name,
    /// The ids of the model's messages so far, whose parts are no prompts.
    responses: HashSet<u64>,
    has_warned: bool,
}

impl SimpleFormat for OpenCode {
    const INFO: &'static FormatInfo = &FormatInfo {
        telltales: &["\"ses_"],
        signatures: &[r#""ses_ "msg_"#, r#""prt_ "msg_"#, r#""ses_ "directory""#],
        schema: Some(&store::SCHEMA),
        default_folders: store::default_folders,
        telling_folders,
        ..FormatInfo::named(opencode::TOOLS.agent)
    };
    const TOOLS: &'static ToolTable = &opencode::TOOLS;

    fn claim(record: Json<'_>, _path: &str) -> Claim {
        fields!(record; id = "id", table = "table", session = "session_id", info = "info", time = "time");
        let is_own = match id.text().split_once('_') {
            _ if table.is_some() => session.or(id).text().starts_with("ses_"),
            Some(("ses", _)) => time.is_object(),
            Some(("msg", _)) => record.get("sessionID").is_some() && record.get("role").is_some(),
            Some(("prt", _)) => record.get("messageID").is_some(),
            _ => is_export(info),
        };
        if is_own { Claim::Yes } else { Claim::No }
    }

    fn new(path: &str) -> OpenCode {
        let session = path_parts(path).skip(1).find(|folder| folder.starts_with("ses_"));
        OpenCode { session: session.unwrap_or_default().into(), responses: HashSet::default(), has_warned: false }
    }

    fn parts<'a>(record: Json<'a>, each: &mut dyn FnMut(Json<'a>)) {
        if !is_export(record.get("info")) {
            return each(record);
        }
        each(record.get("info"));
        for message in record.get("messages").items() {
            each(message.get("info").or(message));
            message.get("parts").items().for_each(&mut *each);
        }
    }

    fn read(&mut self, record: Json<'_>, contents: &mut Contents<'_>) -> Option<Heading> {
        fields!(record; table = "table", id = "id", data = "data", kind = "type", session = "sessionID",
            session_column = "session_id", whole = "messageID", whole_column = "message_id");
        if table.text() == "session_part" {
            if !std::mem::replace(&mut self.has_warned, true) {
                let message = "the table session_part is not read, so text or tools may be missing";
                contents.remarks.problem(ProblemKind::Unsupported, message);
            }
            return None;
        }
        if id.text().starts_with("ses_") {
            self.session = id.text().into();
            return Some(self.read_session(record, contents));
        }
        let data = if table.is_some() { data } else { record };
        let mut heading = Heading {
            session: contents.name(session.or(session_column)).unwrap_or_else(|| self.session.clone()),
            id: intact(id).or(record).fingerprint(0),
            sequence: Some(sequence(id.text())),
            ..Heading::default()
        };
        if whole.or(whole_column).is_some() {
            let message = *heading.whole.insert(whole.or(whole_column).fingerprint(0));
            messages::read_part(data, heading.id, !self.responses.contains(&message), contents);
            return Some(heading);
        }
        if data.get("role").text() == "assistant" {
            self.responses.insert(heading.id);
        }
        heading.at = contents.remarks.time_in_millis(data.get("time").get("created"));
        // The move to version 2 lost some of what a message told, so the older copy goes first.
        heading.rank = if data.get("role").is_some() {
            (messages::read_version_1(data, heading.at, contents).into(), 1)
        } else {
            (messages::read_version_2(kind.text(), data, heading.at, contents).into(), 0)
        };
        Some(heading)
    }
}

fn telling_folders(path: &str) -> &str {
    last_folders(path, height_of(path, |folder| folder.starts_with("ses_")).unwrap_or(0))
}

impl OpenCode {
    fn read_session(&self, session: Json<'_>, contents: &mut Contents<'_>) -> Heading {
        fields!(session; table = "table", time = "time", title = "title", location = "location");
        contents.kind(&["session"]);
        contents.opening();
        contents.project(session.get("directory").or(location.get("directory")).nonempty());
        contents.version(session.get("version").nonempty());
        if !title.text().starts_with("New session - ") {
            contents.title(title.text());
        }
        if let Some(parent) = session.get("parent_id").or(session.get("parentID")).nonempty() {
            contents.parent(parent);
            let kind = contents.name(session.get("agent"));
            contents.child(Child { id: self.session.clone(), kind, ..Child::default() });
        }
        let updated = contents.remarks.time_in_millis(time.get("updated").or(session.get("time_updated")));
        let mut tokens = 0;
        // The totals of version 1 include a fork's copies and lose undone calls, so they tell nothing.
        if table.text() == "session_v2" || location.is_some() {
            let usage = usage::session_total(session, contents);
            let cost = contents.remarks.dollars("cost", session.get("cost")).unwrap_or_default();
            let holds_copies = !session.get("fork_session_id").or(session.get("fork").get("sessionID")).is_some();
            contents.total(Total { usage, cost, at: updated, holds_copies });
            tokens = usage.total();
        }
        Heading {
            session: self.session.clone(),
            id: hash("session"),
            rank: (tokens, updated.map_or(0, |at| at.millis().unsigned_abs())),
            at: contents.remarks.time_in_millis(time.get("created").or(session.get("time_created"))),
            sequence: Some(0),
            ..Heading::default()
        }
    }
}

fn is_export(info: Json<'_>) -> bool {
    info.get("id").text().starts_with("ses_")
}

/// The ids of messages and parts ascend, so the first characters after their prefix order them.
fn sequence(id: &str) -> u64 {
    let rest = id.split_once('_').map_or(id, |(_, rest)| rest);
    let counted = rest.get(..12).and_then(|digits| u64::from_str_radix(digits, 16).ok());
    counted.unwrap_or_else(|| {
        (0..8).fold(0, |key, at| key << 8 | u64::from(rest.as_bytes().get(at).copied().unwrap_or(0)))
    })
}
