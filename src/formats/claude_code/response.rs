//! The usage that one line of a response reports.

use std::num::NonZeroU64;

use super::content::Written;
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::hash;
use crate::formats::shared::ids::intact;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{Labels, Name, PackedUsage, ProblemKind, Purpose, Usage};

/// The vendor's message ids are longer than this.
const LONG_ID: usize = 20;

/// How far the id behind a key can be trusted to name one response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    Long,
    /// The id may be a word that a gateway puts on every response.
    Short,
    Redacted,
}

#[derive(PartialEq, Eq)]
pub struct Response {
    /// A hash of the message id; failing that of the request id, or of the line's own.
    pub key: u64,
    pub id_kind: IdKind,
    /// The server named the request, even if a scanner has since redacted that name.
    pub has_request_id: bool,
    /// A hash of the request id.
    pub request_id: Option<NonZeroU64>,
    /// A hash of the id of the record that was written when the request was sent.
    pub request: Option<NonZeroU64>,
    /// Set where the record says why the call was made.
    pub purpose: Option<Purpose>,
    /// A line without a stop reason may have been written before the output was counted.
    pub has_stopped: bool,
    /// Measured only on a line without a stop reason.
    pub written: Written,
    pub is_aborted: bool,
    pub has_bad_counter: bool,
    pub model: Name,
    pub usage: PackedUsage,
    pub web_searches: u32,
    /// The details that few responses have.
    pub special: Option<Box<Special>>,
}

#[derive(Default, PartialEq, Eq)]
pub struct Special {
    pub tier: Option<Name>,
    pub region: Option<Name>,
    /// What other models did for this response.
    pub other_models: Vec<(Name, Usage)>,
    /// The largest prompt, if the server made several passes.
    pub largest_pass: Option<u64>,
}

impl Response {
    /// Reads an `assistant` line.
    pub fn read(line: Json<'_>, message: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> Self {
        fields!(line; uuid = "uuid", request_id = "requestId", request = "requestRef", is_aborted = "isAbortedMidStream",
            printed_request_id = "request_id");
        let request_id = request_id.or(printed_request_id);
        fields!(message; id = "id", model = "model", usage = "usage", stop_reason = "stop_reason", content = "content");
        let model = names.of(model.nonempty().unwrap_or(Labels::UNKNOWN_MODEL));
        let intact_request_id = intact(request_id).nonempty();
        let (name, id_kind) = match intact(id).nonempty().or(intact_request_id) {
            Some(name) => (name, if name.len() < LONG_ID { IdKind::Short } else { IdKind::Long }),
            None => match id.nonempty().or(request_id.nonempty()) {
                Some(placeholder) => (placeholder, IdKind::Redacted),
                None => (uuid.text(), IdKind::Long),
            },
        };
        Response {
            key: hash(name),
            id_kind,
            has_request_id: request_id.nonempty().is_some() && id_kind != IdKind::Redacted,
            request_id: intact_request_id.map(hash).and_then(NonZeroU64::new),
            written: if stop_reason.is_some() { Written::default() } else { Written::of(content) },
            request: request.nonempty().map(hash).and_then(NonZeroU64::new),
            has_stopped: stop_reason.is_some(),
            is_aborted: is_aborted.is_true(),
            ..Response::of_usage(model, usage, names, remarks)
        }
    }

    /// Reads the `came` line of a call outside the conversation. Only the call's request names the model.
    pub fn of_model_call(came: Json<'_>, line_id: u64, model: Name, names: &mut Names, remarks: &mut Remarks) -> Self {
        fields!(came; id = "requestId", usage = "usage", stop_reason = "stop_reason", is_aborted = "isAborted");
        Response {
            key: intact(id).nonempty().map_or(line_id, hash),
            has_request_id: intact(id).nonempty().is_some(),
            has_stopped: stop_reason.is_some(),
            is_aborted: is_aborted.is_true(),
            ..Response::of_usage(model, usage, names, remarks)
        }
    }

    fn of_usage(model: Name, usage: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> Self {
        fields!(usage; iterations = "iterations", speed = "speed", tier = "service_tier", region = "inference_geo",
            server_tools = "server_tool_use");
        let problems_before = remarks.problems.len();
        let mut response = Response {
            key: 0,
            id_kind: IdKind::Long,
            has_request_id: false,
            request_id: None,
            written: Written::default(),
            request: None,
            purpose: None,
            has_stopped: false,
            is_aborted: false,
            has_bad_counter: false,
            model,
            usage: usage.is_object().then(|| counters(usage, remarks)).into(),
            web_searches: web_searches(server_tools.get("web_search_requests"), remarks),
            special: None,
        };
        let unless_standard = |value: Json<'_>| value.nonempty().filter(|value| *value != "standard").map(Name::from);
        let mut special = Special {
            tier: unless_standard(speed).or_else(|| unless_standard(tier)),
            region: region.nonempty().filter(|region| !matches!(*region, "not_available" | "global")).map(Name::from),
            ..Special::default()
        };
        let is_one_plain_pass =
            iterations.len() <= 1 && iterations.items().all(|pass| pass.get("type").text() == "message");
        if !is_one_plain_pass {
            response.add_iterations(iterations, &mut special, names, remarks);
        }
        response.special = (special != Special::default()).then(|| Box::new(special));
        response.has_bad_counter = remarks.problems.len() > problems_before;
        response
    }

    /// The top-level counters cover the ordinary passes, but not an advisor, a compaction or a declined attempt.
    fn add_iterations(&mut self, passes: Json<'_>, special: &mut Special, names: &mut Names, remarks: &mut Remarks) {
        let fallback = passes.items().filter(|pass| pass.get("type").text() == "fallback_message").last();
        let requested = self.model.clone();
        let mut own = self.usage.get();
        if let Some(fallback) = fallback {
            own = Some(Usage::default());
            self.model = names.maybe(fallback.get("model").nonempty()).unwrap_or(requested.clone());
        }
        for pass in passes.items() {
            let kind = pass.get("type").text();
            let usage = counters(pass, remarks);
            let model = names.maybe(pass.get("model").nonempty()).unwrap_or(requested.clone());
            let model = if kind == "compaction" { self.model.clone() } else { model };
            let is_extra = match kind {
                "advisor_message" | "compaction" | "fallback_message" => true,
                // An attempt that was declined before it wrote anything is not billed.
                "message" => fallback.is_some() && usage.output > 0,
                _ => false,
            };
            if model == self.model {
                special.largest_pass = special.largest_pass.max(Some(usage.prompt()));
            }
            if !is_extra {
                continue;
            }
            if model == self.model {
                *own.get_or_insert_default() += usage;
            } else if let Some((_, sum)) = special.other_models.iter_mut().find(|(other, _)| *other == model) {
                *sum += usage;
            } else {
                special.other_models.push((model, usage));
            }
        }
        self.usage = own.into();
    }

    pub fn prompt_tokens(&self) -> u64 {
        self.usage.get().map_or(0, |usage| usage.prompt())
    }

    /// Whether two lines with one key must be of different responses. A replay has a request id of its own too, but
    /// it repeats the size of the prompt.
    pub fn differs_from(&self, other: &Response) -> bool {
        self.request_id.zip(other.request_id).is_some_and(|(a, b)| a != b) && self.has_other_prompt_than(other)
    }

    pub fn has_other_prompt_than(&self, other: &Response) -> bool {
        let (size, other_size) = (self.prompt_tokens(), other.prompt_tokens());
        size != 0 && other_size != 0 && size != other_size
    }

    /// Early lines hold a streaming count and late copies can hold zeros, so the largest report is the true one.
    pub fn weight(&self) -> Option<(u64, u64)> {
        self.usage.get().map(|usage| (usage.output, usage.prompt()))
    }
}

fn web_searches(counter: Json<'_>, remarks: &mut Remarks) -> u32 {
    let searches = remarks.counter("web_search_requests", counter);
    u32::try_from(searches).unwrap_or_else(|_| {
        remarks.problem(
            ProblemKind::BadValue,
            format!("web_search_requests is {searches}, not a possible count; left out"),
        );
        0
    })
}

pub fn counters(usage: Json<'_>, remarks: &mut Remarks) -> Usage {
    fields!(usage; input = "input_tokens", read = "cache_read_input_tokens", write = "cache_creation_input_tokens",
        output = "output_tokens", lifetimes = "cache_creation", details = "output_tokens_details");
    fields!(lifetimes; short = "ephemeral_5m_input_tokens", long = "ephemeral_1h_input_tokens");
    let cache_write_1h = remarks.counter("ephemeral_1h_input_tokens", long);
    let split_write = remarks.counter("ephemeral_5m_input_tokens", short) + cache_write_1h;
    Usage {
        input: remarks.counter("input_tokens", input),
        cache_read: remarks.counter("cache_read_input_tokens", read),
        cache_write: remarks.counter("cache_creation_input_tokens", write).max(split_write),
        cache_write_1h,
        output: remarks.counter("output_tokens", output),
        reasoning: remarks.counter("thinking_tokens", details.get("thinking_tokens")),
        unsplit: 0,
    }
}
