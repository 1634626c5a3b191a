//! Tells the notices that a subscription's limit was reached.

use super::event::Mark;
use crate::session::LimitSign;

const TOO_MANY_REQUESTS: u16 = 429;

/// A notice is one short line. A longer text only talks about limits.
const LONGEST_NOTICE: usize = 300;

/// `text` is the program's own, and `status` that of the request that failed.
pub fn hit(text: &str, status: Option<u16>) -> Option<Mark> {
    let notice = if text.len() <= LONGEST_NOTICE { text.to_lowercase() } else { String::new() };
    let says_so = ["limit reached", "hit your"].iter().any(|words| notice.contains(words)) && notice.contains("limit");
    let is_of_context = notice.contains("context");
    let is_hit = status == Some(TOO_MANY_REQUESTS) || (says_so && !is_of_context);
    is_hit.then(|| Mark::LimitHit { window_minutes: notice.contains("weekly").then_some(LimitSign::WEEK) })
}
