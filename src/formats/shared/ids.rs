//! Ids that a secret scanner has replaced. Ids look random, so a scanner can take them for secrets and replace them all
//! with the same word.

use crate::input::Json;

const PLACEHOLDERS: [&str; 3] = ["REDACTED", "redacted", "***"];
/// A run of letters and digits this long is a part that the scanner left, and still tells ids apart.
const TELLING_LENGTH: usize = 12;

/// Whether a scanner replaced the id, as in `REDACTED`, `msg_REDACTED` or `[REDACTED:token]`.
pub fn is_redacted(id: &str) -> bool {
    id.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).all(|run| run.len() < TELLING_LENGTH)
        && PLACEHOLDERS.iter().any(|placeholder| id.contains(placeholder))
}

/// The id, or nothing if it was redacted.
pub fn intact(id: Json<'_>) -> Json<'_> {
    if is_redacted(id.text()) { Json::default() } else { id }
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
