//! Tells a damaged record from the other lines of a CI job's log.

use memchr::{memchr_iter, memmem};

use super::signatures::Signatures;
use crate::input::{Fault, starts_like_record};

/// Whether a fault would be damage in a job's log too. `text` is what could not be read.
pub fn is_damage(fault: &Fault, text: &[u8]) -> bool {
    let text = text.trim_ascii();
    if fault.in_stream || text.is_empty() {
        return true;
    }
    let count = |bracket| memchr_iter(bracket, text).count();
    let has_signature = || Signatures::of_printed_formats().found_in(text);
    if starts_like_record(text) {
        // A script that the log quotes can hold a whole template, such as `{"text": $TEXT}`.
        let is_whole = matches!(text.last(), Some(b'}' | b']')) && count(b'{') == count(b'}');
        return !is_whole || text.starts_with(br#"{"type":""#) || has_signature();
    }
    // A record may have lost its start, or follow other text on its line. GitHub hides even a brace as `***` if that
    // is a line of a secret.
    let ends_like_record = (text.ends_with(b"}") || text.ends_with(b"***")) && memmem::find(text, b"\":").is_some();
    ends_like_record && (count(b'}') > count(b'{') || has_signature())
}
