//! Reads headers, and tells those that start a rollout from those that are repeated or copied.

use foldhash::HashSet;

use super::event::{Base, Header, Kind};
use super::line::small_number;
use crate::formats::remarks::Remarks;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{Intake, Name, Time};

/// The rollout that is being scanned. A file holds several if they were joined by `cat`.
pub struct OpenRollout {
    pub thread: Name,
    /// When the rollout's header was written.
    header_at: Option<Time>,
    created: Option<Time>,
    /// The threads that the rollout may have copied from, as far as the headers so far tell.
    ancestors: HashSet<Name>,
}

/// Where in its file a header stands.
pub struct HeaderPlace {
    pub at: Option<Time>,
    pub ordinal: Option<u32>,
    pub follows_header: bool,
}

/// Decides what a header is. One that starts a rollout replaces `open`.
pub fn classify(header: Header, place: HeaderPlace, open: &mut Option<OpenRollout>) -> Kind {
    if let Some(rollout) = open {
        let is_same_thread = rollout.thread == header.id;
        if is_same_thread && header.base.is_none() {
            return Kind::RepeatedHeader { version: header.version };
        }
        if !is_same_thread && rollout.has_copied(&header, &place) {
            rollout.ancestors.extend(sources(&header));
            rollout.ancestors.insert(header.id);
            return Kind::CopiedHeader;
        }
    }
    *open = Some(OpenRollout {
        thread: header.id.clone(),
        header_at: place.at,
        created: header.created,
        ancestors: sources(&header).collect(),
    });
    Kind::Header(Box::new(header))
}

impl OpenRollout {
    /// Whether another thread's header came with copied history, rather than with a file that was appended.
    fn has_copied(&self, header: &Header, place: &HeaderPlace) -> bool {
        let is_ancestor = self.ancestors.contains(&header.id);
        if place.follows_header {
            is_ancestor || header.created <= self.created
        } else {
            // An ancestor's own file would begin earlier than this rollout, or count its lines from zero.
            is_ancestor && place.at >= self.header_at && place.ordinal != Some(0)
        }
    }
}

fn sources(header: &Header) -> impl Iterator<Item = Name> {
    header.parent.iter().chain(&header.forked_from).cloned()
}

/// `meta` is the payload of a `session_meta`.
pub fn read(meta: Json<'_>, names: &mut Names, intake: Intake, remarks: &mut Remarks) -> Header {
    fields!(meta; source = "source", thread_source = "thread_source", base = "history_base");
    let subagent = source.get("subagent");
    let spawn = subagent.get("thread_spawn");
    let is_guardian = thread_source.text() == "guardian_review";

    let nickname = meta.get("agent_nickname").or(spawn.get("agent_nickname")).nonempty();
    let mut role = meta.get("agent_role").or(spawn.get("agent_role")).or(subagent.get("other")).or(subagent).nonempty();
    if role.is_none() && is_guardian {
        role = thread_source.str();
    }
    let path = agent_path(meta);
    Header {
        id: names.of(meta.get("id").text()),
        root: names.maybe(meta.get("session_id").nonempty()),
        parent: names.maybe(spawn.get("parent_thread_id").or(meta.get("parent_thread_id")).nonempty()),
        forked_from: names.maybe(meta.get("forked_from_id").nonempty()),
        is_subagent: subagent.exists() || is_guardian || thread_source.text() == "subagent",
        created: remarks.time(meta.get("timestamp")),
        cwd: names.maybe(meta.get("cwd").nonempty()),
        branch: names.maybe(meta.get("git").get("branch").nonempty()),
        remote: names.maybe(meta.get("git").get("repository_url").nonempty()),
        provider: names.maybe(meta.get("model_provider").nonempty()),
        version: names.maybe(meta.get("cli_version").nonempty()),
        label: nickname.or(role).or(path).map(|label| intake.whole(label)),
        role: names.maybe(role),
        agent_path: names.maybe(path),
        first_own_ordinal: small_number(meta.get("subagent_history_start_ordinal")),
        base: base.get("thread_id").nonempty().map(|thread| Base {
            thread: names.of(thread),
            end_ordinal: small_number(base.get("end_ordinal_exclusive")).unwrap_or(u32::MAX),
        }),
    }
}

pub fn agent_path(meta: Json<'_>) -> Option<&str> {
    let spawn = meta.get("source").get("subagent").get("thread_spawn");
    meta.get("agent_path").or(spawn.get("agent_path")).nonempty()
}
