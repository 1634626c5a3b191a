//! The addresses of commits and pull requests on the server that hosts their repository.
//!
//! An address is text. It is left out if text is withheld, and if a mask has changed it, since it then leads nowhere.

use crate::analysis::shipping::{CommitRow, Linked, RequestRow};
use crate::render::write::look::Look;
use crate::session::as_written;

fn repository<'a>(repo: &'a Linked, look: &Look) -> Option<&'a str> {
    repo.web_address.as_deref().filter(|address| look.has_text && as_written(address) == *address)
}

pub(super) fn commit(row: &CommitRow<'_>, look: &Look) -> Option<String> {
    let repository = repository(row.repo, look)?;
    let folder = if repository.starts_with("https://bitbucket.org/") { "commits" } else { "commit" };
    Some(format!("{repository}/{folder}/{}", row.commit.id))
}

/// Servers differ in where they keep requests, so only GitHub's are worked out if no session opened them.
pub(super) fn request(row: &RequestRow<'_>, look: &Look) -> Option<String> {
    let is_on_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    let opened = row.url.filter(|url| look.has_text && ***url == **url.as_written() && is_on_web(url));
    opened.map(|url| url.to_string()).or_else(|| {
        let repository = repository(row.repo, look).filter(|address| address.starts_with("https://github.com/"))?;
        Some(format!("{repository}/pull/{}", row.number))
    })
}
