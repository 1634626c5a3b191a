//! Finds the secrets in a session's text, and keeps of each only what may be stored.

mod values;

use std::borrow::Cow;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use crate::session::text::unescaped;
use crate::session::{
    Action, Activity, Body, EventNo, Identity, Item, MAIN, Role, SecretSource, SessionIndex, Sighting, Time, Tool,
    find_secrets,
};

/// One text of a session, and where it came from.
struct Passage<'a> {
    text: &'a str,
    source: SecretSource,
    event: EventNo,
    at: Option<Time>,
    is_inherited: bool,
}

/// The session's distinct secrets, in the order in which they appeared.
pub fn find(index: &SessionIndex, activity: &Activity) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = Vec::new();
    let mut identities: HashMap<String, Identity> = HashMap::default();
    let mut positions: HashMap<(Identity, bool), usize> = HashMap::default();
    for Passage { text, source, event, at, is_inherited } in passages(index, activity) {
        let text = unescaped(text);
        let mut end_of_last = 0;
        for secret in find_secrets(&text) {
            // A name is looked for only after the last secret, so that it cannot be a part of one.
            let before = &text[end_of_last..secret.range.start];
            end_of_last = secret.range.end;
            let value = match secret.kind {
                values::PRIVATE_KEY => Cow::Owned(values::bare_private_key(&text[secret.range])),
                _ => Cow::Borrowed(&text[secret.range]),
            };
            let number = identities.len();
            let identity = *identities.entry(value.to_string()).or_insert_with(|| identity_of(&value, number));
            let position = *positions.entry((identity, is_inherited)).or_insert(sightings.len());
            if position == sightings.len() {
                sightings.push(Sighting {
                    identity,
                    kind: secret.kind.into(),
                    name: None,
                    is_likely: false,
                    is_inherited,
                    source,
                    event,
                    first_seen: at,
                    last_seen: at,
                    count: 0,
                });
            }
            let sighting = &mut sightings[position];
            sighting.count += 1;
            sighting.last_seen = sighting.last_seen.max(at);
            sighting.is_likely = sighting.is_likely || values::is_likely(secret.kind, &value);
            sighting.name = sighting.name.take().or_else(|| Some(values::name_ending(before, &value)?.into()));
        }
    }
    sightings
}

fn identity_of(value: &str, number: usize) -> Identity {
    if value.chars().count() < values::LONG_CHARS {
        return Identity::Short(number);
    }
    Identity::Hash(Sha256::digest(value).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte)))
}

/// Every text of the session, the earliest first.
fn passages<'a>(index: &SessionIndex, activity: &'a Activity) -> Vec<Passage<'a>> {
    let tools: HashMap<&str, &Tool> = activity.tools.iter().map(|tool| (&*tool.id, tool)).collect();
    let mut passages = Vec::new();
    let mut at = index.span.start;
    for item in &activity.items {
        at = item.place.at.or(at);
        let is_inherited = item.place.is_inherited;
        if let Some(text) = item.text().or(item.input()) {
            passages.push(Passage { text, source: author(item), event: item.place.event, at, is_inherited });
        }
        if let Some(output) = item.output() {
            let tool = item.tool_id().and_then(|id| tools.get(id));
            let source = match (&item.body, tool.map(|tool| tool.action)) {
                (Body::Compaction { .. }, _) => SecretSource::Model,
                (_, Some(Action::Ask)) => SecretSource::Person,
                _ => SecretSource::Tool,
            };
            let at = at.max(tool.and_then(|tool| tool.span.end));
            passages.push(Passage { text: &output.text, source, event: output.event, at, is_inherited });
        }
    }
    passages.sort_by_key(|passage| (passage.at, passage.event));
    passages
}

/// Who wrote an item's text or input.
fn author(item: &Item) -> SecretSource {
    match &item.body {
        Body::Message { role: Role::Assistant | Role::Reasoning | Role::Agent, .. } | Body::ToolCall { .. } => {
            SecretSource::Model
        }
        _ if !item.is_prompt() || item.place.is_side => SecretSource::Tool,
        _ if item.place.agent == MAIN => SecretSource::Person,
        // A subagent's prompt is the task that a model gave it.
        _ => SecretSource::Model,
    }
}
