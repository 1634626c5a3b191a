//! Reduces each line of a rollout to an [`Event`].

use foldhash::HashSet;

use super::body;
use super::event::{Count, Event, Evidence, Header, Kind, Link, Record, Settings, Task};
use crate::formats::shared::intern::{Names};
use crate::formats::shared::hash::{hash, mix};
use crate::session::{Intake};
use crate::formats::remarks::{Remarks};
use crate::input::{Json, fields, with_json};
use crate::session::text::headline;
use crate::session::{Name, ProblemKind, Time, Usage};

pub struct Codex {
    intake: Intake,
    names: Names,
    /// The rollout being read. A file holds several if they were joined by `cat`.
    thread: Option<Name>,
    header_at: Option<Time>,
    created: Option<Time>,
    ancestors: HashSet<Name>,
    is_past_headers: bool,
    is_named_rollout: bool,
    running_total: RawUsage,
    /// The calls whose output names a subagent.
    spawns: HashSet<u64>,
}

/// Counters as Codex gives them: input includes the cache.
#[derive(Clone, Copy, Default)]
struct RawUsage([u64; 5]);

impl RawUsage {
    fn read(usage: Json<'_>, remarks: &mut Remarks) -> RawUsage {
        let keys = [
            "input_tokens",
            "cached_input_tokens",
            "cache_write_input_tokens",
            "output_tokens",
            "reasoning_output_tokens",
        ];
        RawUsage(keys.map(|key| remarks.counter(key, usage.get(key))))
    }

    /// `None` if a counter fell.
    fn rise_since(self, earlier: RawUsage) -> Option<RawUsage> {
        let has_risen = self.0.iter().zip(earlier.0).all(|(now, before)| *now >= before);
        has_risen.then(|| RawUsage(std::array::from_fn(|at| self.0[at] - earlier.0[at])))
    }

    fn disjoint(self) -> Usage {
        let [input, cache_read, cache_write, output, reasoning] = self.0;
        Usage {
            input: input.saturating_sub(cache_read + cache_write),
            cache_read,
            cache_write,
            output,
            reasoning,
            ..Usage::default()
        }
    }

    /// Without input and output it is an estimate or a reset, whatever its total says.
    fn is_response(self) -> bool {
        let [input, _, _, output, _] = self.0;
        input > 0 || output > 0
    }
}

/// The first line of a rollout from before records had an envelope.
pub fn is_bare_header(record: Json<'_>) -> bool {
    record.get("instructions").exists() && record.get("timestamp").str().is_some()
}

impl Codex {
    pub(super) fn start(path: &str, intake: Intake) -> Codex {
        Codex {
            intake,
            names: Names::default(),
            thread: None,
            header_at: None,
            created: None,
            ancestors: HashSet::default(),
            is_past_headers: false,
            is_named_rollout: super::threads::thread_in_name(path).is_some(),
            running_total: RawUsage::default(),
            spawns: HashSet::default(),
        }
    }

    pub(super) fn event(&mut self, line: Json<'_>, remarks: &mut Remarks) -> Event {
        fields!(line; kind = "type", payload = "payload", timestamp = "timestamp", ordinal = "ordinal");
        let (at, ordinal) = (remarks.time(timestamp), ordinal.int().and_then(|ordinal| u32::try_from(ordinal).ok()));
        let (record, payload) = if payload.is_object() { (kind.text(), payload) } else { (bare_type(line), line) };
        let mut link = None;
        let kind = match record {
            "session_meta" => self.header(payload, at, ordinal, remarks),
            "turn_context" => self.settings(payload.get("model"), None),
            "response_item" => response_item(payload, &mut self.spawns, &mut link, remarks),
            "event_msg" => self.message(payload, &mut link, remarks),
            "token_usage_record" => self.record(payload, remarks),
            "compacted" => Kind::Compacted { response: payload.get("compaction_response_id").nonempty().map(hash) },
            "title" => {
                let title = headline(payload.get("thread_name").text()).unwrap_or_default();
                Kind::Title(Box::new((payload.get("id").text().into(), title)))
            }
            "state" => Kind::Other,
            other => {
                remarks.unknown(other);
                Kind::Other
            }
        };
        if self.thread.is_none() && !self.is_past_headers && !self.is_named_rollout && !matches!(kind, Kind::Title(_)) {
            remarks
                .problem(ProblemKind::Inconsistent, "rollout has no session_meta; its file name stands in for its id");
        }
        self.is_past_headers = !matches!(kind, Kind::Header(_) | Kind::RepeatedHeader | Kind::CopiedHeader);
        Event {
            at,
            ordinal,
            names_own_thread: self.thread.is_some() && payload.get("thread_id").str() == self.thread.as_deref(),
            kind,
            link: link.map(Box::new),
            piece: (self.intake.wants_spans())
                .then(|| body::piece(record, payload, self.intake))
                .flatten()
                .map(Box::new),
        }
    }

    fn header(&mut self, meta: Json<'_>, at: Option<Time>, ordinal: Option<u32>, remarks: &mut Remarks) -> Kind {
        let header = read_header(meta, &mut self.names, remarks);
        let sources = [&header.parent, &header.forked_from].into_iter().flatten().cloned();
        if self.thread.as_ref() == Some(&header.id) && header.base.is_none() {
            return Kind::RepeatedHeader;
        }
        // A copied header follows the thread's own, or is written after it. Any other starts a joined file.
        let is_ancestor = self.ancestors.contains(&header.id);
        let is_copy = match self.is_past_headers {
            false => is_ancestor || header.created <= self.created,
            true => is_ancestor && at >= self.header_at && ordinal != Some(0),
        };
        if is_copy && self.thread.as_ref().is_some_and(|thread| *thread != header.id) {
            self.ancestors.extend(sources.chain([header.id.clone()]));
            return Kind::CopiedHeader;
        }
        self.ancestors = sources.collect();
        (self.thread, self.header_at, self.created) = (Some(header.id.clone()), at, header.created);
        self.running_total = RawUsage::default();
        Kind::Header(Box::new(header))
    }

    fn settings(&mut self, model: Json<'_>, tier: Option<Json<'_>>) -> Kind {
        let tier = tier.map(|tier| match tier.nonempty()? {
            "default" | "standard" | "auto" => None,
            "priority" => Some("fast".into()),
            other => Some(other.into()),
        });
        Kind::Settings(Box::new(Settings { model: self.names.maybe(model.nonempty()), tier }))
    }

    fn message(&mut self, payload: Json<'_>, link: &mut Option<Link>, remarks: &mut Remarks) -> Kind {
        let mut child = |evidence, call: Json<'_>, child: Json<'_>| {
            *link =
                child.nonempty().map(|child| Link::Child { evidence, call: call.text().into(), child: child.into() });
        };
        let item = payload.get("item");
        match (payload.get("type").text(), item.get("type").text()) {
            ("token_count", _) => return self.count(payload.get("info"), remarks),
            ("task_started" | "turn_started", _) => {
                fields!(payload; id = "turn_id", started = "started_at");
                let is_imported = id.text().starts_with("external-import-turn-");
                return Kind::TaskStart(Box::new(Task {
                    id: id.nonempty().map(hash),
                    started_second: started.int(),
                    is_imported,
                }));
            }
            ("task_complete" | "turn_complete" | "turn_aborted", _) => return Kind::TaskEnd,
            ("user_message", _) => return Kind::Prompt(title(payload.get("message"))),
            ("item_completed", "UserMessage") => return Kind::Prompt(title(item.get("content"))),
            ("thread_settings_applied", _) => {
                fields!(payload.get("thread_settings"); model = "model", tier = "service_tier");
                return self.settings(model, Some(tier));
            }
            ("thread_rolled_back", _) => {
                return Kind::RolledBack {
                    tasks: payload.get("num_turns").int().and_then(|n| n.try_into().ok()).unwrap_or(0),
                };
            }
            ("thread_name_updated", _) => return title(payload.get("thread_name")).map_or(Kind::Other, Kind::Renamed),
            ("item_completed", "SubAgentActivity") if item.get("kind").text() == "started" => {
                child(Evidence::ActivityItem, item.get("id"), item.get("agent_thread_id"));
            }
            ("sub_agent_activity", _) if payload.get("kind").text() == "started" => {
                child(Evidence::ActivityEvent, payload.get("event_id"), payload.get("agent_thread_id"));
            }
            ("collab_agent_spawn_end", _) => {
                child(Evidence::SpawnEnd, payload.get("call_id"), payload.get("new_thread_id"))
            }
            (
                "item_completed" | "agent_message" | "agent_reasoning" | "context_compacted" | "sub_agent_activity"
                | "error",
                _,
            ) => {}
            (other, _) if other.ends_with("_end") => {}
            (other, _) => remarks.unknown(&format!("event_msg/{other}")),
        }
        Kind::Other
    }

    fn count(&mut self, info: Json<'_>, remarks: &mut Remarks) -> Kind {
        fields!(info; total = "total_token_usage", last = "last_token_usage");
        if !info.is_object() {
            return Kind::Other;
        }
        let running = RawUsage::read(total, remarks);
        let problems_before = remarks.problems.len();
        // The running total restarts and jumps, so a difference is used only where nothing better is given.
        let usage =
            if last.is_object() { Some(RawUsage::read(last, remarks)) } else { running.rise_since(self.running_total) };
        if usage.is_none() {
            remarks.problem(
                ProblemKind::Inconsistent,
                "the running total fell and the call's own usage is missing; not counted",
            );
        }
        self.running_total = running;
        let sent_total = total.get("total_tokens").int().unwrap_or(0) as u64;
        Kind::Count(Box::new(Count {
            total: total.is_object().then(|| running.0.into_iter().fold(sent_total, mix)),
            usage: usage.filter(|usage| usage.is_response()).map(RawUsage::disjoint),
            has_bad_counter: usage.is_some() && remarks.problems.len() > problems_before,
        }))
    }

    fn record(&mut self, payload: Json<'_>, remarks: &mut Remarks) -> Kind {
        fields!(payload; thread = "thread_id", response = "response_id", usage = "usage");
        let problems_before = remarks.problems.len();
        Kind::Record(Box::new(Record {
            thread: self.names.maybe(thread.nonempty()),
            response: response.nonempty().map_or_else(|| payload.fingerprint(0), hash),
            usage: RawUsage::read(usage, remarks).disjoint(),
            has_bad_counter: remarks.problems.len() > problems_before,
        }))
    }
}

/// The type that a line without an envelope would have had.
fn bare_type<'a>(line: Json<'a>) -> &'a str {
    match line.get("type").str() {
        Some(_) if line.get("timestamp").exists() && line.get("payload").exists() => "",
        Some(_) => "response_item",
        None if is_bare_header(line) => "session_meta",
        None if line.get("thread_name").exists() => "title",
        None => line.get("record_type").text(),
    }
}

fn title(content: Json<'_>) -> Option<Box<str>> {
    headline(&body::text_of(content)).map(Box::from)
}

fn response_item(item: Json<'_>, spawns: &mut HashSet<u64>, link: &mut Option<Link>, remarks: &mut Remarks) -> Kind {
    fields!(item; kind = "type", role = "role", content = "content", call = "call_id", name = "name", output = "output");
    match (kind.text(), role.text()) {
        ("message", "assistant") | ("reasoning", _) => Kind::ModelItem,
        ("message", "user") if !body::is_injected(content) => Kind::UserMessage(title(content)),
        ("message" | "agent_message", _) => Kind::Input,
        (kind, _) if kind.ends_with("_call") => {
            if name.text() == "spawn_agent" {
                let kind = with_json(item.get("arguments").text(), |arguments| {
                    arguments.get("agent_type").nonempty().map(Name::from)
                });
                spawns.insert(hash(call.text()));
                *link = Some(Link::Spawn { call: call.text().into(), kind });
            }
            Kind::ModelItem
        }
        (kind, _) if kind.ends_with("_output") => {
            if spawns.contains(&hash(call.text())) {
                *link = with_json(&body::text_of(output), |output| {
                    let child = output.get("agent_id").or(output.get("task_name")).nonempty()?.into();
                    Some(Link::Child { evidence: Evidence::Output, call: call.text().into(), child })
                });
            }
            Kind::ToolOutput
        }
        (other, _) => {
            remarks.unknown(&format!("response_item/{other}"));
            Kind::Other
        }
    }
}

fn read_header(meta: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> Header {
    fields!(meta; source = "source", thread_source = "thread_source", base = "history_base", version = "cli_version");
    let subagent = source.get("subagent");
    let spawn = subagent.get("thread_spawn");
    let mut name = |value: Json<'_>| names.maybe(value.nonempty());
    let ordinal = |value: Json<'_>| value.int().and_then(|ordinal| u32::try_from(ordinal).ok());
    let version: Vec<u32> = version.text().split('.').map_while(|part| part.parse().ok()).collect();
    let guardian = thread_source.str().filter(|source| *source == "guardian_review").map(Name::from);
    Header {
        id: name(meta.get("id")).unwrap_or_default(),
        root: name(meta.get("session_id")),
        parent: name(spawn.get("parent_thread_id").or(meta.get("parent_thread_id"))),
        forked_from: name(meta.get("forked_from_id")),
        is_subagent: subagent.exists() || guardian.is_some() || thread_source.text() == "subagent",
        created: remarks.time(meta.get("timestamp")),
        cwd: name(meta.get("cwd")),
        branch: name(meta.get("git").get("branch")),
        provider: name(meta.get("model_provider")),
        nickname: name(meta.get("agent_nickname").or(spawn.get("agent_nickname"))),
        role: name(meta.get("agent_role").or(spawn.get("agent_role")).or(subagent.get("other")).or(subagent))
            .or(guardian),
        path: name(meta.get("agent_path").or(spawn.get("agent_path"))),
        own_from_ordinal: ordinal(meta.get("subagent_history_start_ordinal")),
        base: name(base.get("thread_id"))
            .map(|thread| (thread, ordinal(base.get("end_ordinal_exclusive")).unwrap_or(u32::MAX))),
        settings_name_thread: version[..] >= [0, 152][..],
    }
}
