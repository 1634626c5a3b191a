//! List prices. Each expected cost is worked out from the published rates.

use serde_json::{Value, json};

use crate::build::claude::*;
use crate::build::{With, codex, cortex};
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
        "anthropic.claude-sonnet-4-5-20250929-v1:0",
        "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-sonnet-4-5@20250929",
        "vertex_ai/claude-sonnet-4-6@default",
        "claude-3-5-sonnet-v2@20241022",
        "projects/p/locations/global/publishers/anthropic/models/claude-sonnet-4-6",
        "azure_ai/Claude-Sonnet-4-6",
        "claude-sonnet-4-6-thinking",
        "claude-sonnet-4-5-20250929-thinking",
        "anthropic/claude-4.5-sonnet-thinking-20250929[1m]",
        "anthropic/claude-4.6-sonnet-20260217",
        "openrouter/anthropic/claude-sonnet-4.5:nitro",
    ] {
        assert_eq!(cost(name, json!({"input_tokens": 1000})), 0.003, "{name}");
    }
    for name in [
        "claude-opus-5-9",
        "gpt-5.3-codex-spark",
        "gemini-3-flash",
        "gpt-5.5-thinking",
        "claude-opus-5-9-thinking",
        "gpt-5-chat-latest",
        "my-claude-opus-5",
        "glm-4.6-tuned",
        "z-ai/glm-4.6:free",
        "ollama/gpt-oss-20b",
        "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2c3",
    ] {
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

fn input(tokens: u64) -> Value {
    json!({"input_tokens": tokens})
}

#[test]
fn the_newest_claude_models_cost_what_the_client_says() {
    // Per million: 10 × 4 + 1000 × 0.20 + 100 × 5 + 200 × 8 + 50 × 20, and half of that for Sonnet.
    assert_eq!(cost("claude-opus-5-6", every_bucket()), 0.00334);
    assert_eq!(cost("claude-sonnet-5-6", every_bucket()), 0.00167);
}

#[test]
fn other_makers_models_have_their_makers_rates_however_they_are_written() {
    let usage = json!({"input_tokens": 20_000, "cache_read_input_tokens": 80_000, "output_tokens": 2000});
    for (names, usd) in [
        ("glm-5.1 GLM-5.1 z-ai/glm-5.1", 0.0576),
        ("kimi-k2.5 moonshotai/Kimi-K2.5 moonshotai.kimi-k2.5", 0.026),
        ("deepseek-chat deepseek/deepseek-chat", 0.00868),
        ("qwen3-coder-plus qwen/qwen3-coder-plus", 0.0684),
        ("MiniMax-M2 minimax/minimax-m2.5", 0.0108),
        ("gemini-3.1-pro-preview models/gemini-3.1-pro-preview", 0.08),
        ("openai.gpt-5.5 azure/gpt-5.5", 0.2),
    ] {
        for name in names.split(' ') {
            assert_eq!(cost(name, usage.clone()), usd, "{name}");
        }
    }
}

#[test]
fn a_model_can_have_several_steps_of_prompt_size() {
    let costs = [32_000, 100_000, 200_000, 300_000].map(|tokens| cost("qwen3-coder-plus", input(tokens)));
    assert_eq!(costs, [0.032, 0.18, 0.6, 1.8]);
}

#[test]
fn deepseek_costs_double_in_peak_hours_on_weekdays() {
    let cost_at = |time: &str| {
        let line = call("deepseek-v4-pro", "2026-12-10", input(1_000_000)).with(json!({"timestamp": time}));
        Scratch::of(&[line]).total("cost_usd")
    };
    assert_eq!(cost_at("2026-12-10T09:59:00Z"), 1.32);
    assert_eq!(cost_at("2026-12-10T10:00:00Z"), 0.66);
    assert_eq!(cost_at("2026-12-12T09:59:00Z"), 0.66, "a Saturday");
    assert_eq!(cost_at("2026-08-10T09:59:00Z"), 0.435, "before there were peak hours");
}

#[test]
fn a_region_in_the_name_adds_its_premium() {
    for (name, usd) in [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-4-6", 0.33),
        ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.36),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", 0.3),
        ("projects/p/locations/us-east5/publishers/anthropic/models/claude-sonnet-4-6", 0.33),
        ("us.openai.gpt-5.5", 0.55),
        ("azure/eu/gpt-6-astra", 1.2),
    ] {
        assert_eq!(cost(name, input(100_000)), usd, "{name}");
    }
}

#[test]
fn before_a_tier_was_listed_it_is_a_multiple_of_that_days_standard_rate() {
    let fast = || input(100_000).with(json!({"speed": "fast"}));
    assert_eq!(cost_on("2026-08-05", "gpt-5.6-sol", fast()), 1.0);
    assert_eq!(cost_on("2026-09-05", "gpt-5.6-sol", fast()), 0.8);
    assert_eq!(cost_on("2026-07-01", "gpt-5.6-luna", fast()), 0.2);
}

/// The cost of one call under a price file, and what abyss says about it.
fn cost_with_file(prices: &Value, model: &str, usage: Value) -> (Value, String) {
    let scratch = Scratch::of(&[call(model, "2026-12-10", usage)]);
    scratch.write("prices.json", prices.to_string());
    let summary = scratch.json("summary --prices prices.json .");
    (summary["total"]["cost_usd"].clone(), summary["diagnostics"]["notes"].to_string())
}

fn entry(provider: &str, input: f64) -> Value {
    json!({"litellm_provider": provider, "input_cost_per_token": input, "output_cost_per_token": 0})
}

#[test]
fn a_file_has_a_model_under_its_makers_prefix_or_its_gateways_key() {
    let step = |from: u64, input: f64| json!({"range": [from, 1e6], "input_cost_per_token": input, "output_cost_per_token": 0});
    let prices = json!({
        "dashscope/glm-5": entry("dashscope", 9e-6),
        "zai/glm-5": entry("zai", 2e-6),
        "openrouter/z-ai/glm-5": entry("openrouter", 3e-6),
        "glm-4.6": entry("fireworks_ai", 4e-6),
        "minimax/MiniMax-M9": entry("minimax", 5e-6),
        "dashscope/qwen9": {"tiered_pricing": [step(0, 1e-6), step(32_000, 6e-6), step(128_000, 9e-6)]},
        "dashscope/qwen3-coder-plus": {"tiered_pricing": [step(0, 1e-6)]},
        "us.anthropic.claude-opus-5": entry("bedrock", 7e-6),
        "claude-opus-5": entry("anthropic", 8e-6),
    });
    for (name, usd) in [
        ("GLM-5", 0.2),
        ("openrouter/z-ai/glm-5", 0.3),
        ("glm-4.6", 0.4),
        ("MiniMax-M9", 0.5),
        ("qwen9", 0.6),
        ("qwen3-coder-plus", 0.1),
        ("bedrock/us.anthropic.claude-opus-5", 0.7),
        ("eu.anthropic.claude-opus-5", 0.88),
    ] {
        assert_eq!(cost_with_file(&prices, name, input(100_000)), (json!(usd), "[]".to_owned()), "{name}");
    }
}

#[test]
fn a_file_that_is_silent_on_long_context_or_speed_keeps_the_built_in_multiple() {
    let flat = entry("anthropic", 1e-6).with(json!({"input_cost_per_token_above_200k_tokens": 1e-6}));
    let prices = json!({
        "claude-sonnet-4-5": entry("anthropic", 1e-6),
        "claude-opus-4-8": entry("anthropic", 1e-6),
        "claude-sonnet-4": flat,
    });
    let (usd, notes) = cost_with_file(&prices, "claude-sonnet-4-5-20250929", input(300_000));
    assert_eq!(usd, 0.6);
    assert!(notes.contains("no long-context rate for claude-sonnet-4-5-20250929"), "{notes}");
    let (usd, notes) = cost_with_file(&prices, "claude-opus-4-8", input(300_000).with(json!({"speed": "fast"})));
    assert_eq!(usd, 0.6);
    assert!(notes.contains("no fast rate for claude-opus-4-8"), "{notes}");
    assert_eq!(cost_with_file(&prices, "claude-sonnet-4-5", input(100_000)), (json!(0.1), "[]".to_owned()));
    assert_eq!(cost_with_file(&prices, "claude-sonnet-4", input(300_000)), (json!(0.3), "[]".to_owned()));
}

#[test]
fn a_files_provider_and_aliases_may_be_spelt_in_any_case() {
    for provider in ["Anthropic", " ANTHROPIC ", ""] {
        let prices = json!({"Claude-Sonnet-4-6": entry(provider, 1e-6), "mine": {"alias_of": "claude-sonnet-4-6"}});
        for name in ["claude-sonnet-4-6", "claude-sonnet-4-6-20260217", "mine"] {
            assert_eq!(cost_with_file(&prices, name, input(100_000)), (json!(0.1), "[]".to_owned()), "{provider}");
        }
    }
    assert_eq!(cost_with_file(&json!({"Z-AI/glm-5": entry("Z.ai", 2e-6)}), "glm-5", input(100_000)).0, 0.2);
}

#[test]
fn a_resellers_entry_that_is_passed_over_is_named() {
    let prices = json!({"claude-sonnet-4-6": entry("a_reseller", 1e-6)});
    let (usd, notes) = cost_with_file(&prices, "claude-sonnet-4-6", input(100_000));
    assert_eq!(usd, 0.3);
    assert!(notes.contains("litellm_provider for claude-sonnet-4-6"), "{notes}");
}

#[test]
fn an_alias_keeps_its_name_and_costs_what_the_model_behind_it_did_that_day() {
    let review = |day: &str| {
        let ids = json!({"uuid": day, "requestId": day, "message": {"id": day}});
        call("codex-auto-review", day, input(100_000)).with(ids)
    };
    let scratch = Scratch::of(&[review("2026-07-29"), review("2026-07-30")]);
    assert_eq!(
        scratch.rows("calls", "model cost_usd"),
        json!([["codex-auto-review", 0.25], ["codex-auto-review", 0.02]])
    );
    assert_eq!(cost("openai/gpt-reserve", input(100_000)), 0.02);
}

#[test]
fn a_file_prices_an_alias_by_its_own_name_or_else_by_its_model() {
    let luna = json!({"gpt-5.6-luna": entry("openai", 1e-6)});
    assert_eq!(cost_with_file(&luna, "gpt-reserve", input(100_000)).0, 0.1);
    let both = luna.with(json!({"gpt-reserve": entry("openai", 2e-6)}));
    assert_eq!(cost_with_file(&both, "gpt-reserve", input(100_000)).0, 0.2);
}

#[test]
fn gemini_clis_name_for_flash_is_priced_as_3_5() {
    let time = "2026-08-20T09:00:00Z";
    let header = json!({"sessionId": "s", "projectHash": "p", "startTime": time, "lastUpdated": time});
    let tokens = json!({"input": 100_000, "output": 0, "cached": 0, "total": 100_000});
    let answer = json!({"id": "m", "timestamp": time, "type": "gemini", "content": "Done.", "model": "gemini-3-flash", "tokens": tokens});
    assert_eq!(Scratch::of(&[header, answer]).total("cost_usd"), 0.15);
}

#[test]
fn a_cache_lives_half_an_hour_from_gpt_5_6_on() {
    let idle_misses = |model: &str, minutes: i32| {
        let line = |second: i32, usage: Value| {
            using(second, &second.to_string(), usage).with(json!({"message": {"model": model}}))
        };
        let cached = line(1, json!({"input_tokens": 0, "cache_read_input_tokens": 20_000}));
        let prompt = user(minutes * 60, "go on");
        let total = &Scratch::of(&[cached, prompt, line(minutes * 60 + 1, input(20_000))]).json("cache .")["total"];
        assert_eq!(total["misses"], 1);
        total["idle_misses"].clone()
    };
    for model in ["gpt-5.6-terra", "azure/gpt-5-6-sol", "gpt-6-astra", "gpt-7-unlisted", "gpt-reserve"] {
        assert_eq!([idle_misses(model, 29), idle_misses(model, 31)], [0, 1], "{model}");
    }
    for model in ["gpt-5.5", "gpt-5-2025-08-07"] {
        assert_eq!([idle_misses(model, 9), idle_misses(model, 11)], [0, 1], "{model}");
    }
    assert_eq!(idle_misses("claude-opus-5", 6), 1);
}

#[test]
fn a_captures_one_hour_writes_are_part_of_its_writes_and_cost_twice_the_input_rate() {
    let inference = json!({"model": "claude-opus-5", "cacheWriteTokens": 1000, "cacheWrite1hTokens": 600, "totalTokens": null,
            "inputTokens": 0, "cacheReadTokens": 0, "outputTokens": 0});
    let response = cortex::response(1, "r").with(json!({"inference": inference}));
    let scratch = Scratch::of(&[cortex::request(0, "r", &["go"]), response]);
    // Per million: 400 × 6.25 + 600 × 10.
    assert_eq!(
        scratch.rows("calls", "cache_write_tokens cache_write_1h_tokens cost_usd"),
        json!([[1000, 600, 0.0085]])
    );
    assert!(!scratch.run("summary .").stderr.contains("one-hour cache writes"));
}

/// A Cortex capture of one call that wrote to the cache.
fn captured(model: &str, plugins: Value) -> Scratch {
    let inference = json!({"model": model, "cacheWriteTokens": 1000, "totalTokens": null});
    let response = cortex::response(1, "r").with(json!({"inference": inference, "plugins": plugins}));
    Scratch::of(&[cortex::request(0, "r", &["go"]), response])
}

#[test]
fn list_prices_on_a_captures_claude_cache_writes_are_said_to_be_low() {
    let is_noted = |scratch: Scratch| scratch.run("summary .").stderr.contains("one-hour cache writes");
    assert!(is_noted(captured("claude-opus-5", json!({}))));
    assert!(!is_noted(captured("claude-opus-5", json!({"cost": {"cost_usd": 0.5}}))));
    assert!(!is_noted(captured("gpt-6-astra", json!({}))));
    assert!(!is_noted(Scratch::of(&[call("claude-opus-5", "2026-12-10", every_bucket())])));
}

#[test]
fn in_a_capture_the_provider_is_the_models_maker() {
    assert_eq!(captured("GLM-4.6", json!({})).rows("summary --by provider", "provider"), json!(["zai"]));
}
