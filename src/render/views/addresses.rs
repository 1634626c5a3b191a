//! What files are called, and how pages link to one another. Every address is relative, so a site works anywhere.

use maud::{Markup, html};
use xxhash_rust::xxh3::xxh3_128;

use super::anchors;
use crate::render::write::format::Format;
use crate::session::text::prefix;
use crate::session::{EventNo, SessionIndex};

pub const REPORT: &str = "index.html";
pub const LIST: &str = "sessions.html";

pub fn session(index: &SessionIndex, at: Option<EventNo>) -> Option<String> {
    (!index.catch_all).then(|| {
        file_name(index, Format::Html) + &at.map(|event| format!("#{}", anchors::name_of(event))).unwrap_or_default()
    })
}

/// The list of sessions, filtered by one value.
pub fn sessions_with(filter: &str, value: &str) -> String {
    format!("{LIST}?{}", form_urlencoded::Serializer::new(String::new()).append_pair(filter, value).finish())
}

/// A name that is safe on every file system, and that no other session has even where case is ignored.
pub fn file_name(session: &SessionIndex, format: Format) -> String {
    let tame =
        |text: &str, chars| prefix(text, chars).replace(|c: char| !c.is_ascii_alphanumeric(), "-").to_ascii_lowercase();
    let agent = tame(&session.agent, 40);
    let id = tame(&session.id, 80);
    let extension = format.extensions()[0];
    if agent == *session.agent && id == *session.id && agent.starts_with(|c| c != '-') {
        format!("{agent}_{id}.{extension}")
    } else {
        let identity = xxh3_128(format!("{}:{}{}", session.agent.len(), session.agent, session.id).as_bytes());
        format!("{}_{id}_{identity:032x}.{extension}", agent.trim_start_matches('-'))
    }
}

/// The links at the top of every page of a site.
pub fn navigation() -> Markup {
    html! { nav { a href=(REPORT) { "Report" } a href=(LIST) { "Sessions" } } }
}
