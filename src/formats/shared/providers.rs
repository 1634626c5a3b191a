//! Who makes a model. An agent can be pointed at any maker's models, so only the model's name tells.

/// The word that names a family of models, and the family's maker.
const FAMILIES: [(&str, &str); 30] = [
    ("claude", "anthropic"),
    ("opus", "anthropic"),
    ("sonnet", "anthropic"),
    ("haiku", "anthropic"),
    ("gpt", "openai"),
    ("chatgpt", "openai"),
    ("codex", "openai"),
    ("gemini", "google"),
    ("gemma", "google"),
    ("glm", "zai"),
    ("kimi", "moonshot"),
    ("moonshot", "moonshot"),
    ("deepseek", "deepseek"),
    ("qwen", "alibaba"),
    ("qwq", "alibaba"),
    ("minimax", "minimax"),
    ("grok", "xai"),
    ("mistral", "mistral"),
    ("mixtral", "mistral"),
    ("ministral", "mistral"),
    ("magistral", "mistral"),
    ("codestral", "mistral"),
    ("devstral", "mistral"),
    ("llama", "meta"),
    ("codellama", "meta"),
    ("nova", "amazon"),
    ("nemotron", "nvidia"),
    ("mimo", "xiaomi"),
    ("doubao", "bytedance"),
    ("ernie", "baidu"),
];

/// The provider that makes a model, from its name in any gateway's spelling. `None` when the name does not tell.
///
/// What stands before a slash is a route, not a maker: `openai/glm-4.6` is GLM behind OpenAI's protocol. Of several
/// families the first counts, as in `deepseek-r1-distill-llama-70b`.
pub fn maker_of(model: &str) -> Option<&'static str> {
    let name = model.rsplit('/').next()?;
    name.split(|c: char| !c.is_ascii_alphanumeric()).find_map(maker_of_word)
}

fn maker_of_word(word: &str) -> Option<&'static str> {
    if matches!(word, "o1" | "o3" | "o4") {
        return Some("openai");
    }
    // A version may be joined to its family, as in `qwen3`.
    let letters = word.split(|c: char| c.is_ascii_digit()).next()?;
    let (_, maker) = FAMILIES.iter().find(|(family, _)| family.eq_ignore_ascii_case(letters))?;
    Some(maker)
}

#[cfg(test)]
mod tests {
    use super::maker_of;

    #[test]
    fn the_maker_follows_the_model_through_any_gateway() {
        for (model, maker) in [
            ("claude-opus-5[1m]", "anthropic"),
            ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-6-v1", "anthropic"),
            ("openai.gpt-5.5", "openai"),
            ("azure/o4-mini", "openai"),
            ("models/gemini-2.5-pro", "google"),
            ("openai/GLM-4.6", "zai"),
            ("moonshotai/kimi-k2.5", "moonshot"),
            ("deepseek-r1-distill-llama-70b", "deepseek"),
            ("qwen3-coder:30b", "alibaba"),
            ("MiniMax-M2", "minimax"),
        ] {
            assert_eq!(maker_of(model), Some(maker), "{model}");
        }
    }

    #[test]
    fn a_name_without_a_family_has_no_maker() {
        for model in ["", "unknown", "openai/house-model", "octopus-2", "application-inference-profile/a1b2c3"] {
            assert_eq!(maker_of(model), None, "{model}");
        }
    }
}
