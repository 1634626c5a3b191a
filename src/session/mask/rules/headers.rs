//! Credentials in a request: in its address, its headers and its cookies.

use std::ops::Range;

use regex::Captures;

use super::Rule;
use super::values::{is_placeholder, looks_random};

const HEADER: &str = r#"(?i-u:authorization|x-api-key|x-auth-token|cookie)\\*["']?[ \t]*[:=,][ \t]*\\*["'`]?(?:(?i-u:bearer|basic|token|digest|apikey) +)?(?<secret>[^\s"'`\\,;]{8,})"#;

/// A cookie's name and value. The value can be JSON, or be quoted.
const COOKIE: &str = r#"[^\s"'`\\,;=(){}<>]+=(?:\{[^}\n]*\}|\\*"[^\s"\\;,}\]]*\\*"|[^\s"'`\\;]*)"#;

/// What leads up to the cookies of a request: a header, as text or in code, or an option of curl.
const BEFORE_COOKIES: &str = r#"(?:(?i-u:cookies?)\\*["']?\]?[ \t]*[:=,][ \t]*\[?|(?:--cookie| -b) +)\\*["'`]?"#;

pub fn rules() -> impl Iterator<Item = Rule> {
    let later_cookies = format!(r#"(?:(?: [^\s;"'\\]+)*(?:; *[A-Za-z_]+)*; *{COOKIE})*"#);
    [
        Rule::new("password", "://", r#"://[^\s/:@"\\]*:(?<secret>[^\s/"\\]+)@"#, literal, "redis://ana:«plain»@cache"),
        Rule::new(
            "authorization",
            "authorization,x-api-key,x-auth-token,cookie",
            HEADER,
            random_value,
            "Authorization: Basic «{a24}»",
        ),
        Rule::new(
            "authorization",
            "bearer ",
            r"(?-u)[Bb]earer +(?<secret>[\w.~+/=-]{16,})",
            random_value,
            "Bearer «{a24}»",
        ),
        Rule::new(
            "authorization",
            "cookie, -b ",
            format!("{BEFORE_COOKIES}(?<secret>(?<first>{COOKIE}){later_cookies})"),
            cookies,
            "Cookie: «theme=dark; id=plain»\nAccept: */*",
        ),
    ]
    .into_iter()
}

fn literal(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    found.name("secret").filter(|value| !is_placeholder(value.as_str())).map(|value| value.range())
}

fn random_value(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let has_scheme = found[0].contains("earer ") || found[0].contains("asic ");
    let is_long = found["secret"].len() >= 20;
    literal(found, text).filter(|_| looks_random(&found["secret"]) || (has_scheme && is_long))
}

/// Any cookie can be the one that signs in, so they go together. In `Set-Cookie`, the rest are attributes.
fn cookies(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let before = &text[..found.get_match().start()];
    let is_response = ["Set-", "set-", "SET-"].iter().any(|word| before.ends_with(word));
    let cookies = found.name(if is_response { "first" } else { "secret" })?;
    let mut values = cookies.as_str().split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1));
    values.any(|value| !value.is_empty() && !is_placeholder(value) && !value.starts_with('>')).then(|| cookies.range())
}
