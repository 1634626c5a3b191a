//! Values that are secrets by the name they stand under, in the environment, settings files and code.

use std::ops::Range;

use regex::Captures;

use super::values::{is_among, is_placeholder, is_plain_word, looks_random, word_at};
use super::{Check, Rule};

/// The end of a secret's name. In a pattern below, `NAME` stands for it.
const NAME: &str = r"(?<name>(?i-u:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|auth|signing|encryption|account|master|license|client)[_-]?key)(?i-u:_?(?:key|base|value)|-data)?[0-9]*|_(?:KEY|PASS|PWD|AUTH)|[_.-]pass|;Pwd|;PWD)";

/// The cues, what leads up to the value, its check, and an example.
const FORMS: [(&str, &str, Check, &str); 5] = [
    (
        "secret,token,pass,credential,key,pwd,_auth",
        r#"NAME(?<joint>\\*["']?\]?[ \t]*(?::=|=>|[:=])[ \t]*)"#,
        assigned,
        "DB_PASSWORD: «plain»\nDB_USER: shop",
    ),
    (": |,: >", r"NAME: +[|>][+-]?(?:\r?\n|\\n)(?<indent> +)", block, "password: |\n  «plain\n  words»\nuser: shop"),
    (
        "value:,value\",value\\",
        r#"(?:name|key)\\*"?: *\\*["']?[0-9A-Za-z_-]*NAME\\*["']?,?(?:\s|\\n)+(?:[0-9]+(?:→|\t|\\t) *|[+-] +)?\\*"?value\\*"?: *"#,
        following,
        "- name: DB_PASSWORD\n  value: «plain»",
    ),
    ("</", r#"NAME>(?<value>[^<>\s\\"]+)</"#, element, "<password>«plain»</password>"),
    ("env ,setx ", r"(?:ENV|setenv|setx) [0-9A-Z_]*NAME +", following, "ENV DB_PASSWORD «plain»"),
];

pub fn rules() -> impl Iterator<Item = Rule> {
    let rules =
        FORMS.map(|(cues, form, check, example)| Rule::new("secret", cues, form.replace("NAME", NAME), check, example));
    rules.into_iter()
}

fn is_capitals(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

fn is_password(name: &str) -> bool {
    ["pass", "secret", "pwd"].iter().any(|word| name.to_ascii_lowercase().contains(word))
}

/// Whatever its name says, this is no secret.
fn is_harmless(value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.']) && !looks_random(value);
    let is_small_number = value.parse::<u32>().is_ok_and(|number| number < 100_000);
    value.len() < 4 || is_placeholder(value) || is_path || is_small_number || is_plain_word(value)
}

/// Where code takes its settings from.
const SOURCES: &str = "process import env os config cfg settings options opts args secrets var this self";

/// A type, a field or another variable, as code has them where settings have a value. A name in capitals is far more
/// often a setting, so under one it takes more to be code.
fn is_reference(value: &str, name: &str) -> bool {
    let is_name = value.chars().all(|c| c.is_ascii_alphabetic() || "_.!?*&:".contains(c));
    let owner = value.trim_end_matches('.').split_once(['.', ':']).map(|(owner, _)| owner);
    let is_type = value.starts_with(['&', '!']) || value.ends_with("Str") || value.ends_with("String");
    if is_capitals(name) {
        return is_name && (is_type || owner.is_some_and(|owner| is_among(SOURCES, owner)));
    }
    let has_humps = value.chars().skip(1).any(|c| c.is_ascii_uppercase());
    let lower = value.to_ascii_lowercase();
    let is_namesake = ["token", "key", "cred", "secret", "pass", "str"].iter().any(|word| lower.contains(word));
    is_name && (is_type || owner.is_some() || (is_namesake && (has_humps || !is_password(name))))
}

/// A call, an index or a generic type. A password can hold brackets too, but seldom after nothing but a name.
fn is_expression(value: &str) -> bool {
    let is_callee = |name: &str| !name.trim_matches('!').contains(['@', '#', '%', '^', '~', '!']);
    value.split_once(['(', '[', '<', '{']).is_some_and(|(name, _)| is_callee(name)) || value.ends_with('>')
}

fn assigned(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let (name, joint) = (found.name("name")?, &found["joint"]);
    let word = word_at(text, found.get_match().end());
    let mut range = word.range;
    if word.quote.is_none() {
        range.end = text[range.clone()].find(',').map_or(range.end, |comma| range.start + comma);
    }
    let (value, after) = (&text[range.clone()], &text[range.end..]);
    let (is_capitals, is_password) = (is_capitals(name.as_str()), is_password(name.as_str()));
    let is_random = value.len() >= 8 && !value.contains(' ') && looks_random(value);
    if word.quote.is_some() {
        // The quote can be one that ends a string, as in `print("token: " + token)`.
        let is_text = !value.starts_with([',', ' ', ')', '}', ']']) && !is_harmless(value);
        return (is_text && (is_capitals || is_password || is_random)).then_some(range);
    }
    let is_environment = is_capitals && joint == "=";
    // In the environment, a bracket that opens in the middle of a word and never closes is part of a password.
    let is_unclosed = is_environment && ends_word(value, after) && !value.contains([')', ']', '>', '}', '$']);
    let is_code = if after.starts_with(')') { !is_environment } else { is_expression(value) && !is_unclosed };
    if is_code || is_harmless(value) {
        return None;
    }
    let begins_line = || begins_line(&text[..name.start()]);
    let is_setting = !is_reference(value, name.as_str())
        && match joint.trim_end_matches([' ', '\t']) {
            "=" => (is_password || text[..name.start()].ends_with("_auth")) && !after.starts_with(','),
            ":" if joint != ":" => is_capitals || begins_line(),
            // An INI file has spaces around the sign, and so does code that hands a password on.
            " =" => is_password && !value.contains("pass") && begins_line() && rest_of_line(after).is_empty(),
            _ => false,
        };
    if is_setting && joint.starts_with(':') {
        // In YAML a value lasts to the end of its line.
        let more = rest_of_line(after);
        let line = &text[range.start..range.end + more.len()];
        let is_sentence = line.split(' ').any(is_plain_word) || line.ends_with(['.', ',', ';', '{', ':']);
        if more.is_empty() || (is_password && !is_sentence && !more.contains(['=', '|', '(', '}'])) {
            return Some(range.start..range.end + more.len());
        }
        return (is_random || (is_capitals && is_password && !after.starts_with([';', ' ']))).then_some(range);
    }
    (is_environment || is_setting || is_random).then_some(range)
}

/// Whether the value is all there is. A call goes on after its bracket, with a quote, a comma or a new line.
fn ends_word(value: &str, after: &str) -> bool {
    !value.ends_with(['(', '[', '<', '{']) && !value.contains('.') && !after.starts_with([',', '\''])
}

/// Whether only indentation, a list's dash or a line number stands before the name that `before` ends in.
fn begins_line(before: &str) -> bool {
    let name_start = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let lead = name_start.trim_end_matches([' ', '\t', '-', '+', '#']);
    let is_after_number = lead.ends_with(|c: char| c.is_ascii_digit() || c == '→' || c == ':');
    lead.is_empty() || is_after_number || ["\n", "\\", "\\n", "\\t", "\""].iter().any(|end| lead.ends_with(end))
}

/// Without a comment.
fn rest_of_line(text: &str) -> &str {
    let line = text.split(['\n', '\\', '"', '`']).next().unwrap_or_default();
    line.split(" #").next().unwrap_or_default().trim_end()
}

/// The lines of a YAML block, which last as long as their indentation does.
fn block(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    let start = found.get_match().end();
    let mut end = start;
    loop {
        end += text[end..].find(['\n', '\r', '\\', '"']).unwrap_or(text.len() - end);
        let next = ["\n", "\r\n", "\\n"].iter().find_map(|line_break| text[end..].strip_prefix(line_break));
        match next.and_then(|line| line.strip_prefix(&found["indent"])) {
            Some(line) => end = text.len() - line.len(),
            None => return (!is_harmless(&text[start..end])).then_some(start..end),
        }
    }
}

fn following(found: &Captures<'_>, text: &str) -> Option<Range<usize>> {
    Some(word_at(text, found.get_match().end()).range).filter(|value| !is_harmless(&text[value.clone()]))
}

fn element(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    let value = found.name("value").filter(|value| !is_harmless(value.as_str()))?;
    (is_password(&found["name"]) || looks_random(value.as_str())).then(|| value.range())
}
