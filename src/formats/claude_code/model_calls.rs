//! Calls that the main agent makes outside its conversation, such as for a title or a compaction.
//!
//! Such calls are written as if by a subagent named `model-calls`. Each is a chain of lines: what was `sent`, its
//! prompt, and what `came`.

use std::num::NonZeroU64;
use std::sync::Arc;

use foldhash::HashMap;

use super::event::Kind;
use super::response::Response;
use crate::formats::remarks::Remarks;
use crate::formats::shared::hash::hash;
use crate::formats::shared::intern::Names;
use crate::input::{Json, fields};
use crate::session::{Labels, Name, Purpose};

#[derive(Clone)]
struct Request {
    /// A hash of the id of the request's line.
    id: u64,
    model: Name,
}

#[derive(Default)]
pub struct ModelCalls {
    /// The request that each line so far descends from.
    requests: HashMap<u64, Request>,
}

impl ModelCalls {
    pub fn scan(&mut self, line: Json<'_>, names: &mut Names, remarks: &mut Remarks) -> Kind {
        fields!(line; uuid = "uuid", parent = "parentUuid", attachment = "attachment");
        fields!(attachment; source = "source", sent = "sent", came = "came");
        let id = hash(uuid.text());
        let request = match sent.get("model").nonempty() {
            Some(model) => Some(Request { id, model: names.of(model) }),
            None => parent.str().and_then(|parent| self.requests.get(&hash(parent))).cloned(),
        };
        if let Some(request) = &request {
            self.requests.insert(id, request.clone());
        }
        if !came.is_object() {
            return if sent.is_object() { Kind::Request(id) } else { Kind::Other };
        }
        let request = request.unwrap_or_else(|| Request { id: 0, model: Labels::UNKNOWN_MODEL.into() });
        let mut response = Response::of_model_call(came, id, request.model, names, remarks);
        response.request = NonZeroU64::new(request.id);
        response.purpose = Some(purpose(source.text()));
        Kind::Response(Arc::new(response))
    }
}

fn purpose(source: &str) -> Purpose {
    if source == "compact" {
        Purpose::Compaction
    } else if source.contains("title") {
        Purpose::Title
    } else {
        Purpose::Side
    }
}
