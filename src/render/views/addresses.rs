//! What files are called, and how pages link to one another. Every address is relative, so a site works anywhere.

use maud::{Markup, html};
use xxhash_rust::xxh3::xxh3_128;

use super::anchors;
use crate::analysis::filter::Filter;
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::session::text::prefix;
use crate::session::{EventNo, SessionIndex};

pub const REPORT: &str = "index.html";
pub const LIST: &str = "sessions.html";
pub const SPEND: &str = "spend.html";
pub const TOOLS: &str = "tools.html";
pub const AUDIT: &str = "audit.html";
pub const COMMITS: &str = "commits.html";

/// What a page needs to know of the site that it is part of.
#[derive(Clone, Copy)]
pub struct Site {
    pub has_commits: bool,
}

impl Site {
    /// The pages that are about no single session, each with its name in the navigation.
    pub fn summary_pages(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let all = [
            (REPORT, "Report"),
            (LIST, "Sessions"),
            (SPEND, "Spend"),
            (TOOLS, "Tools"),
            (COMMITS, "Commits"),
            (AUDIT, "Audit"),
        ];
        all.into_iter().filter(move |(file, _)| *file != COMMITS || self.has_commits)
    }

    /// The links at the top of every page, and what a mask hides there. `current` is the file of the summary page that they are on.
    pub fn navigation(self, current: Option<&str>, look: &Look) -> Markup {
        html! {
            nav aria-label="Site" { @for (file, name) in self.summary_pages() {
                a href=(file) aria-current=[(current == Some(file)).then_some("page")] { (name) }
            } }
            @if let Some(note) = look.mask_note() { p.card.notice { (note) } }
        }
    }
}

pub fn session(index: &SessionIndex, at: Option<EventNo>) -> Option<String> {
    let page = (!index.catch_all).then(|| file_name(index, Format::Html))?;
    Some(at.map(|event| event_on(&page, event)).unwrap_or(page))
}

pub fn event_on(page: &str, event: EventNo) -> String {
    format!("{page}#{}", anchors::name_of(event))
}

/// Like [`session`], but `None` for a session that has no page in a site made with this filter.
pub fn session_if_written(index: &SessionIndex, filter: &Filter, at: Option<EventNo>) -> Option<String> {
    session(index, at).filter(|_| filter.admits_whole(index) || filter.calls(index).next().is_some())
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
