//! A subscription's windows.

use serde_json::{Value, json};

use crate::build::*;
use crate::harness::*;

const KEYS: &str = "window_minutes start end recorded peak_percent hits total_tokens";

#[test]
fn codex_gives_each_window_its_peak_and_its_hits() {
    let reading = |second: i32, total: u64, percent: f64, resets: i32| -> Value {
        let window = json!({"used_percent": percent, "window_minutes": 300, "resets_at": millis(resets) / 1000});
        codex::count(second, total, 10).with(json!({"payload": {"rate_limits": {"primary": window}}}))
    };
    let scratch = Scratch::of(&[
        codex::meta(0, "a", json!({})),
        reading(10, 10, 40.0, 18_000),
        reading(20, 20, 100.0, 18_000),
        codex::event(30, "error", json!({"codex_error_info": "usage_limit_exceeded"})),
        reading(20_000, 30, 2.0, 37_000),
    ]);
    let expected =
        json!([[300, at(0), at(18_000), true, 100.0, 1, 20], [300, at(19_000), at(37_000), true, 2.0, 0, 10]]);
    assert_eq!(scratch.rows("limits", KEYS), expected);
}

#[test]
fn claude_codes_windows_are_inferred_and_a_refusal_that_is_repeated_is_one_hit() {
    let refused = |second| claude::system(second, "api_error").with(json!({"error": {"status": 429}}));
    let scratch =
        Scratch::of(&[claude::answer(600, "a", 5), refused(700), refused(710), claude::answer(22_000, "b", 1)]);
    let expected = json!([
        [300, at(0), at(18_000), false, null, 1, 15],
        [300, at(21_600), at(39_600), false, null, 0, 11],
        [10_080, at(0), at(604_800), false, null, 0, 26],
    ]);
    assert_eq!(scratch.rows("limits", KEYS), expected);
}
