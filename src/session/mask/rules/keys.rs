//! Keys and tokens that are known by their own shape, wherever they stand.

use std::ops::Range;

use regex::Captures;

use super::values::{is_inside_word, looks_random};
use super::{Rule, whole};

/// To its last line or, if that is missing, as far as the string goes.
const PRIVATE_KEY: &str =
    r#"(?s)-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:.*?-----END[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----|[^"]*[^"\\])"#;

/// Tokens whose mark is not at their start: the cue, the pattern and an example.
const MARKED_INSIDE: [(&str, &str, &str); 6] = [
    (".atlasv1.", r"(?-u)[[:alnum:]]{14}\.atlasv1\.[\w=-]{60,}", "Terraform «{a14}.atlasv1.{a67}»"),
    (":AA", r"(?-u)\d{8,10}:AA[\w-]{32,}", "api.telegram.org/bot«{d10}:AA{a33}»/getMe"),
    ("Q~", r"(?-u)[\w.~-]{3}\dQ~[\w.~-]{31,34}", "Entra «{a3}8Q~{a34}»"),
    ("JQQJ99", r"(?-u)[[:alnum:]]{52}JQQJ99[[:alnum:]]{26,}", "Azure «{a52}JQQJ99{a26}»"),
    ("-us1,-us2,-us3,-us4,-us5,-us6,-us7,-us8,-us9", r"(?-u)[0-9a-f]{32}-us\d\d?\b", "Mailchimp «{h32}-us12»"),
    ("sig=", r"(?-u)\bsig=[[:alnum:]%+/]{42,}=?", "blob?sv=2024-11-04&«sig={a43}%3D»&sp=r"),
];

pub fn rules() -> impl Iterator<Item = Rule> {
    let private_key = Rule::new(
        "private-key",
        "-----BEGIN",
        PRIVATE_KEY,
        whole,
        concat!("«-----BEGIN EC PRIVATE", " KEY-----\n{a64}\n-----END EC PRIVATE", " KEY-----»\n"),
    );
    let unnamed = Rule::new("key", "sk-,sk_", r"(?-u)\bsk_[[:alnum:]]{32,}|sk-[\w-]{20,}", unnamed_key, "«sk-{a48}»");
    let marked = MARKED_INSIDE.map(|(cues, pattern, example)| Rule::new("key", cues, pattern, whole, example));
    let prefixed = prefixed_tokens().map(|[_vendor, prefixes, rest, _example]| {
        let prefix = regex::escape(prefixes).replace(',', "|");
        Rule::new("key", prefixes, format!("(?-u)(?<prefix>{prefix}){rest}"), prefixed_token, "")
    });
    [private_key, unnamed].into_iter().chain(marked).chain(prefixed)
}

pub(super) fn prefixed_tokens() -> impl Iterator<Item = [&'static str; 4]> {
    let rows = include_str!("tokens.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|row| Vec::from_iter(row.split_ascii_whitespace()).try_into().expect("four columns"))
}

/// Base64 holds every short run of letters sooner or later, and the end of a word can look like a short prefix.
fn prefixed_token(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let (token, prefix) = (found.get_match(), &found["prefix"]);
    let is_distinct = prefix.len() >= 5 || prefix.starts_with("gh");
    (is_distinct || !is_inside_word(&text[..token.start()])).then(|| token.range())
}

fn unnamed_key(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let key = found.get_match();
    (!is_inside_word(&text[..key.start()]) && looks_random(key.as_str())).then(|| key.range())
}
