//! Reduces each line of a rollout to an [`Event`].

use super::body;
use super::event::{Event, Kind, Rare, Settings, Task, ThreadTitle, Tier};
use super::headers::{self, HeaderPlace, OpenRollout};
use super::limits::LimitScanner;
use super::line::{Line, LineType, is_injected, small_number, text_of};
use super::links::LinkScanner;
use super::rollouts::thread_in_name;
use super::usage::{self, RawUsage};
use crate::formats::agents::{codex, skill_named};
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::hash;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{Intake, ProblemKind, Text, Time};

/// The state of one file's scan.
pub struct Codex {
    intake: Intake,
    names: Names,
    /// The file's name gives its thread's id, so that a lost header does no harm.
    is_named_for_thread: bool,
    previous: PreviousLine,
    /// `None` before the first header.
    rollout: Option<OpenRollout>,
    running_total: RawUsage,
    links: LinkScanner,
    limits: LimitScanner,
    review: Review,
    is_in_task: bool,
    /// A hash of the goal that was last set.
    goal: Option<u64>,
}

/// A subagent does a review, and its parent's rollout repeats some of its lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Review {
    None,
    Begun,
    /// The review's prompt has been seen, and may be written again.
    Prompted,
    /// The next answer is the reviewer's, and no call of this thread.
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PreviousLine {
    None,
    Header,
    Other,
}

impl Codex {
    pub(super) fn start(path: &str, intake: Intake) -> Codex {
        Codex {
            intake,
            names: Names::default(),
            is_named_for_thread: thread_in_name(path).is_some(),
            previous: PreviousLine::None,
            rollout: None,
            running_total: RawUsage::default(),
            links: LinkScanner::default(),
            limits: LimitScanner::default(),
            review: Review::None,
            is_in_task: false,
            goal: None,
        }
    }

    pub(super) fn event(&mut self, record: Json<'_>, remarks: &mut Remarks) -> Event {
        let line = Line::new(record);
        let at = remarks.time(line.timestamp);
        let kind = self.kind(line, at, remarks);
        if self.previous == PreviousLine::None {
            self.check_first_line(&kind, remarks);
        }
        self.previous = if kind.is_any_header() { PreviousLine::Header } else { PreviousLine::Other };
        let piece = if self.intake.wants_spans() { body::piece(line, self.intake) } else { None };
        let rare = self.rare(line, &kind, at);
        Event {
            at,
            ordinal: line.ordinal,
            names_own_thread: self.names_own_thread(line.payload),
            kind,
            rare,
            piece: piece.map(Box::new),
        }
    }

    fn rare(&mut self, line: Line<'_>, kind: &Kind, at: Option<Time>) -> Option<Box<Rare>> {
        let link = self.links.scan(line);
        let limit_signs =
            if matches!(line.kind, LineType::EventMsg) { self.limits.scan(line.payload, at) } else { Vec::new() };
        let skill = match kind {
            Kind::Prompt(_) if self.review == Review::Prompted => skill_named("review"),
            Kind::OtherMessage if line.payload.get("role").text() == "user" => {
                codex::skill(&text_of(line.payload.get("content")))
            }
            _ => None,
        };
        // A task is also aborted when another replaces it, or when a review ends.
        let is_interrupt = matches!(kind, Kind::TaskEnd)
            && line.payload.get("type").text() == "turn_aborted"
            && matches!(line.payload.get("reason").text(), "interrupted" | "");
        let is_rare = link.is_some() || !limit_signs.is_empty() || skill.is_some() || is_interrupt;
        is_rare.then(|| Box::new(Rare { link, limit_signs, skill, is_interrupt }))
    }

    fn check_first_line(&self, kind: &Kind, remarks: &mut Remarks) {
        if !self.is_named_for_thread && !matches!(kind, Kind::Header(_) | Kind::Title(_)) {
            let message = "rollout has no session_meta; its file name stands in for its id";
            remarks.problem(ProblemKind::Inconsistent, message);
        }
    }

    fn names_own_thread(&self, payload: Json<'_>) -> bool {
        self.rollout.as_ref().is_some_and(|rollout| payload.get("thread_id").str() == Some(&rollout.thread))
    }

    fn kind(&mut self, line: Line<'_>, at: Option<Time>, remarks: &mut Remarks) -> Kind {
        let payload = line.payload;
        match line.kind {
            LineType::SessionMeta => self.header(line, at, remarks),
            LineType::TurnContext => self.settings(payload.get("model"), None),
            LineType::ResponseItem => self.response_item(payload, remarks),
            LineType::EventMsg => self.event_msg(payload, remarks),
            LineType::UsageRecord => {
                Kind::UsageRecord(Box::new(usage::usage_record(payload, &mut self.names, remarks)))
            }
            LineType::Compacted => {
                Kind::Compacted { response: payload.get("compaction_response_id").nonempty().map(hash) }
            }
            LineType::Title => Kind::Title(Box::new(ThreadTitle {
                thread: payload.get("id").text().into(),
                title: self.title(payload.get("thread_name")),
            })),
            LineType::AgentMessage => Kind::OtherMessage,
            LineType::Bookkeeping => Kind::Other,
            LineType::Unknown(name) => {
                remarks.unknown(name);
                Kind::Other
            }
        }
    }

    fn header(&mut self, line: Line<'_>, at: Option<Time>, remarks: &mut Remarks) -> Kind {
        let header = headers::read(line.payload, &mut self.names, self.intake, remarks);
        let place = HeaderPlace { at, ordinal: line.ordinal, follows_header: self.previous == PreviousLine::Header };
        let kind = headers::classify(header, place, &mut self.rollout);
        if matches!(kind, Kind::Header(_)) {
            self.running_total = RawUsage::default();
            self.review = Review::None;
            self.is_in_task = false;
            self.goal = None;
        }
        kind
    }

    fn settings(&mut self, model: Json<'_>, tier: Option<Tier>) -> Kind {
        Kind::Settings(Box::new(Settings { model: self.names.maybe(model.nonempty()), tier }))
    }

    fn response_item(&self, item: Json<'_>, remarks: &mut Remarks) -> Kind {
        fields!(item; kind = "type", role = "role", content = "content");
        match kind.text() {
            "message" => match role.text() {
                "assistant" if self.review == Review::Ended => Kind::OtherMessage,
                "assistant" => Kind::ModelOutput,
                "user" if !is_injected(content) => Kind::UserMessage(self.title(content)),
                _ => Kind::OtherMessage,
            },
            "agent_message" => Kind::OtherMessage,
            "reasoning" => Kind::ModelOutput,
            "additional_tools" | "configuration_update" | "ghost_snapshot" | "compaction" => Kind::Other,
            kind if kind.ends_with("_call") => Kind::ModelOutput,
            kind if kind.ends_with("_output") => Kind::ToolOutput,
            unknown => {
                remarks.unknown(&format!("response_item/{unknown}"));
                Kind::Other
            }
        }
    }

    fn event_msg(&mut self, payload: Json<'_>, remarks: &mut Remarks) -> Kind {
        match payload.get("type").text() {
            "token_count" => self.token_count(payload.get("info"), remarks),
            "task_started" | "turn_started" => self.task_start(payload),
            "task_complete" | "turn_complete" | "turn_aborted" => {
                self.is_in_task = false;
                self.review = Review::None;
                Kind::TaskEnd
            }
            "user_message" => self.prompt(payload.get("message")),
            "thread_goal_updated" => self.goal(payload.get("goal").get("objective")),
            "entered_review_mode" => self.enter(Review::Begun),
            "exited_review_mode" => self.enter(Review::Ended),
            "item_completed" => self.completed_item(payload.get("item")),
            "thread_settings_applied" => {
                fields!(payload.get("thread_settings"); model = "model", service_tier = "service_tier");
                self.settings(model, Some(tier(service_tier.text())))
            }
            "thread_rolled_back" => Kind::RolledBack { tasks: small_number(payload.get("num_turns")).unwrap_or(0) },
            "thread_name_updated" => self.title(payload.get("thread_name")).map_or(Kind::Other, Kind::Renamed),
            // These types repeat other lines, or matter only as links and pieces.
            "agent_message" | "agent_reasoning" | "context_compacted" | "sub_agent_activity" | "error" => Kind::Other,
            "agent_reasoning_raw_content" | "item_started" | "thread_goal_cleared" => Kind::Other,
            "dynamic_tool_call_request" | "dynamic_tool_call_response" => Kind::Other,
            // This line repeats the usage of a call that another thread made and recorded.
            "raw_response_completed" => Kind::Other,
            kind if kind.ends_with("_end") || kind.ends_with("_begin") => Kind::Other,
            unknown => {
                remarks.unknown(&format!("event_msg/{unknown}"));
                Kind::Other
            }
        }
    }

    fn completed_item(&mut self, item: Json<'_>) -> Kind {
        match item.get("type").text() {
            "UserMessage" => self.prompt(item.get("content")),
            "EnteredReviewMode" => self.enter(Review::Begun),
            "ExitedReviewMode" => self.enter(Review::Ended),
            _ => Kind::Other,
        }
    }

    fn enter(&mut self, review: Review) -> Kind {
        self.review = review;
        Kind::Other
    }

    fn task_start(&mut self, payload: Json<'_>) -> Kind {
        self.is_in_task = true;
        let mut task = task(payload);
        match self.review {
            // The id is that of the reviewer's task, which must not pass for a copy of this one.
            Review::Begun => task.id = None,
            // The review has ended, or was broken off without a line that says so.
            Review::Prompted | Review::Ended => self.review = Review::None,
            Review::None => {}
        }
        Kind::TaskStart(Box::new(task))
    }

    fn prompt(&mut self, content: Json<'_>) -> Kind {
        if self.review == Review::Prompted || codex::is_from_machine(&text_of(content)) {
            return Kind::OtherMessage;
        }
        self.review = if self.review == Review::Begun { Review::Prompted } else { Review::None };
        Kind::Prompt(self.title(content))
    }

    /// A new goal is a person's prompt, unless the model set it during a task. Later updates only tell of progress.
    fn goal(&mut self, objective: Json<'_>) -> Kind {
        let goal = objective.nonempty().map(hash);
        let is_new = goal.is_some() && goal != self.goal;
        self.goal = goal;
        if is_new && !self.is_in_task { Kind::Prompt(self.title(objective)) } else { Kind::Other }
    }

    fn token_count(&mut self, info: Json<'_>, remarks: &mut Remarks) -> Kind {
        // A token count without `info` only tells of rate limits.
        if !info.is_object() {
            return Kind::Other;
        }
        Kind::TokenCount(Box::new(usage::token_count(info, &mut self.running_total, remarks)))
    }

    fn title(&self, content: Json<'_>) -> Option<Text> {
        self.intake.title(&codex::as_typed(&text_of(content)))
    }
}

fn task(payload: Json<'_>) -> Task {
    fields!(payload; id = "turn_id", started = "started_at");
    Task {
        id: id.nonempty().map(hash),
        started_second: started.int(),
        is_imported: id.text().starts_with("external-import-turn-"),
    }
}

fn tier(service_tier: &str) -> Tier {
    match service_tier {
        "" | "default" | "standard" | "auto" => Tier::Standard,
        "priority" => Tier::Named("fast".into()),
        other => Tier::Named(other.into()),
    }
}
