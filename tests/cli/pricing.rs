//! List prices. Each expected cost is worked out from the published rates.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex};
use crate::harness::Scratch;

fn call(model: &str, day: &str, usage: Value) -> Value {
    let line = using(1, model, json!({"input_tokens": 0}).with(usage));
    line.with(json!({"timestamp": format!("{day}T12:00:00Z"), "uuid": model, "message": {"model": model}}))
}

fn cost_on(day: &str, model: &str, usage: Value) -> Value {
    Scratch::of(&[call(model, day, usage)]).total("cost_usd")
}

fn cost(model: &str, usage: Value) -> Value {
    cost_on("2026-12-10", model, usage)
}

fn every_bucket() -> Value {
    json!({"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": 50,
        "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}})
}

#[test]
fn each_bucket_has_its_own_rate() {
    assert_eq!(cost("claude-opus-5", every_bucket()), 0.004425);
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300, "output_tokens": 50});
    assert_eq!(cost("gpt-6-astra", usage), 0.00785);
}

#[test]
fn a_prompt_above_the_threshold_reprices_the_whole_call() {
    let cached = |tokens: u64, input: u64| json!({"input_tokens": input, "cache_read_input_tokens": tokens, "output_tokens": 1000});
    assert_eq!(cost("gpt-5.5", cached(290_000, 10_000)), 0.435);
    assert_eq!(cost("gpt-5.5", cached(262_000, 10_000)), 0.211);
    assert_eq!(cost("claude-sonnet-4-20250514", cached(300_000, 0)), 0.2025);
    let pass = json!({"type": "message", "cache_read_input_tokens": 150_000});
    assert_eq!(cost("claude-sonnet-4-20250514", cached(300_000, 0).with(json!({"iterations": [pass, pass]}))), 0.105);
}

#[test]
fn speed_tier_and_region_change_the_rates() {
    assert_eq!(cost("claude-opus-5", every_bucket().with(json!({"speed": "fast"}))), 0.00885);
    assert_eq!(cost("claude-opus-4-6", every_bucket().with(json!({"speed": "fast"}))), 0.02655);
    assert_eq!(cost("claude-opus-5", every_bucket().with(json!({"inference_geo": "us"}))), 0.0048675);
    let settings = codex::event(
        -9_000_000,
        "thread_settings_applied",
        json!({"thread_settings": {"model": "gpt-5.4", "service_tier": "priority"}}),
    );
    let before_it_was_listed =
        [codex::meta(-9_000_000, "p", json!({})), settings, codex::count(-9_000_000, 1000, 1000)];
    assert_eq!(Scratch::of(&before_it_was_listed).total("cost_usd"), 0.005);
}

#[test]
fn a_tier_without_a_rate_is_priced_as_standard_and_named() {
    let scratch =
        Scratch::of(&[call("claude-haiku-4-5", "2026-12-10", json!({"input_tokens": 1000, "speed": "fast"}))]);
    assert_eq!(scratch.total("cost_usd"), 0.001);
    assert!(scratch.run("summary .").stderr.contains("No fast rate is known for claude-haiku-4-5"));
}

#[test]
fn the_price_is_that_of_the_calls_date() {
    assert_eq!(cost_on("2026-07-29", "gpt-5.6-luna", json!({"input_tokens": 100_000})), 0.10);
    assert_eq!(cost_on("2026-07-31", "gpt-5.6-luna", json!({"input_tokens": 100_000})), 0.02);
}

#[test]
fn a_web_search_costs_a_cent_on_any_tier() {
    assert_eq!(cost("claude-opus-5", json!({"speed": "fast", "server_tool_use": {"web_search_requests": 3}})), 0.03);
}

#[test]
fn names_match_whole_or_through_their_known_decorations() {
    for name in [
        "claude-sonnet-4-5-20250929",
        "anthropic/claude-sonnet-4-5[1m]",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-sonnet-4-5@20250929",
    ] {
        assert_eq!(cost(name, json!({"input_tokens": 1000})), 0.003, "{name}");
    }
    for name in ["claude-opus-5-9", "gpt-5.3-codex-spark", "codex-auto-review", "gpt-5-chat-latest"] {
        assert_eq!(cost(name, json!({"input_tokens": 1000})), Value::Null, "{name}");
    }
}

#[test]
fn an_unknown_model_makes_the_sum_a_lower_bound() {
    let known = call("claude-opus-5", "2026-12-10", json!({"input_tokens": 400_000}));
    let scratch = Scratch::of(&[known, call("mystery", "2026-12-10", json!({"input_tokens": 500}))]);
    assert_eq!(scratch.total("cost_usd unpriced_calls"), json!([2.0, 1]));
    let table = scratch.run("summary --require-prices .").exits(4);
    assert!(
        table.stdout.contains("≥$2.00")
            && table.stdout.contains("list prices of 20")
            && table.stderr.contains("mystery")
    );
    scratch.run("summary --require-prices --model claude-opus-5 .").exits(0);
}

#[test]
fn a_litellm_file_overrides_the_models_that_it_has() {
    let calls = ["mine", "alias", "claude-opus-5", "claude-sonnet-5"]
        .map(|model| call(model, "2026-12-10", json!({"input_tokens": 200_000})));
    let scratch = Scratch::of(&calls);
    let rates = |input: f64| json!({"input_cost_per_token": input, "output_cost_per_token": 0, "litellm_provider": "anthropic"});
    let prices = json!({
        "sample_spec": {"input_cost_per_token": "a number"},
        "mine": rates(1e-6).with(json!({"input_cost_per_token_above_100k_tokens": 2e-6})),
        "alias": {"alias_of": "claude-opus-5"},
        "claude-opus-5": rates(1e-5),
        "claude-sonnet-5": rates(1.0).with(json!({"litellm_provider": "a_reseller"})),
    });
    scratch.write("prices.json", format!("\u{feff}{prices}"));
    let expected = json!([["alias", 2.0], ["claude-opus-5", 2.0], ["claude-sonnet-5", 0.4], ["mine", 0.4]]);
    assert_eq!(scratch.rows("summary --prices prices.json", "model cost_usd"), expected);
    scratch.write("prices.json", json!({"mine": rates(-1.0)}).to_string());
    assert!(
        scratch
            .run("summary --prices prices.json .")
            .exits(2)
            .stderr
            .contains("model mine: input_cost_per_token is -1")
    );
}
