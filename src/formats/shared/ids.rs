//! What an id tells: when it was made, or that a secret scanner has replaced it. Ids look random, so a scanner can take
//! them for secrets and replace them all with the same word.

use memchr::memchr3;

use crate::formats::remarks::PLAUSIBLE_SECONDS;
use crate::input::Json;
use crate::session::Time;

const PLACEHOLDERS: [&str; 3] = ["REDACTED", "redacted", "***"];
/// A run of letters and digits this long is a part that the scanner left, and still tells ids apart.
const TELLING_LENGTH: usize = 12;

/// Whether a scanner replaced the id, as in `REDACTED`, `msg_REDACTED` or `[REDACTED:token]`.
pub fn is_redacted(id: &str) -> bool {
    // Every line has ids, and hardly any has even the first letter of a placeholder.
    let [a, b, c] = PLACEHOLDERS.map(|placeholder| placeholder.as_bytes()[0]);
    memchr3(a, b, c, id.as_bytes()).is_some()
        && id.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).all(|run| run.len() < TELLING_LENGTH)
        && PLACEHOLDERS.iter().any(|placeholder| id.contains(placeholder))
}

/// The id, or nothing if it was redacted.
pub fn intact(id: Json<'_>) -> Json<'_> {
    if is_redacted(id.text()) { Json::default() } else { id }
}

/// When a UUID of version 7 was made: its first 48 bits are Unix milliseconds. No other id tells a time.
pub fn time_of_uuid(id: &str) -> Option<Time> {
    let is_uuid =
        id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    if !is_uuid || &id[14..15] != "7" {
        return None;
    }
    let millis = i64::from_str_radix(&id[..13].replace('-', ""), 16).ok()?;
    PLAUSIBLE_SECONDS.contains(&(millis / 1000)).then(|| Time::from_millis(millis))
}

#[cfg(test)]
mod tests {
    use super::is_redacted;

    #[test]
    fn an_id_is_redacted_when_little_but_a_placeholder_is_left() {
        for id in ["REDACTED", "msg_REDACTED", "[REDACTED:api_key]", "<redacted>", "toolu_********"] {
            assert!(is_redacted(id), "{id}");
        }
        for id in ["", "m1", "msg_8a2b127062ff", "call_h3Kd92LmQx7a|REDACTED"] {
            assert!(!is_redacted(id), "{id}");
        }
    }
}
