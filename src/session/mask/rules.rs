//! What secrets look like. A pattern finds candidates, and a check tells them from ordinary code.
//!
//! A tool's input is JSON, so the patterns allow for escaped quotes and line breaks, and never take a backslash.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::{Captures, Regex};

/// Keys whose prefix leaves no doubt.
const PROVIDER_KEY: &str = r"(?x-u)
    sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
  | gh[pousr]_[[:alnum:]]{20,} | github_pat_\w{22,} | glpat-[\w.-]{20,}
  | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,} | hooks\.slack\.com/services/[\w/]{20,}
  | A[KS]IA[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
  | (?:hf|npm|gsk|r8|dop_v1|shpat)_[[:alnum:]]{30,} | (?:xai|pplx)-[[:alnum:]]{30,} | pypi-Ag[\w-]{40,}
  | SG\.[\w-]{20,}\.[\w-]{20,} | eyJ[\w-]{8,}\.eyJ[\w-]{4,}(?:\.[\w-]*)?";

/// To its last line or, if that is missing, as far as the string goes.
const PRIVATE_KEY: &str =
    r#"(?s)-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:.*?-----END[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----|[^"]*[^"\\])"#;

const HEADER: &str = r#"(?i-u:authorization|x-api-key|x-auth-token|cookie)\\*["']?[ \t]*[:=,][ \t]*\\*["'`]?(?:(?i-u:bearer|basic|token|digest|apikey) +)?(?<secret>[^\s"'`\\,;]{8,})"#;

/// A name that ends like that of a secret, what joins it to its value, and the value.
const VARIABLE: &str = r#"(?x)
    (?<name>(?i-u:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|auth|signing|encryption|account)[_-]?key)
        (?i-u:_?(?:key|base|value))?[0-9]* | _(?:KEY|PASS|PWD|AUTH))
    (?<joint>\\*["']?[\ \t]*(?::=|=>|[:=])[\ \t]*)
    (?: \\*["'](?<quoted>[^"'\\\n]{4,}) | (?<secret>[^\s"'`\\,;]{4,}) )"#;

const OPTION: &str = r#"--(?:password|token|api-key|secret) +\\*["']?(?<secret>[^\s"'`\\]{6,})"#;

pub struct Rule {
    pub kind: &'static str,
    pattern: Regex,
    /// The secret in a match, given the text before the match.
    check: fn(&Captures<'_>, &str) -> Option<Range<usize>>,
}

impl Rule {
    pub fn whole(kind: &'static str, pattern: Regex) -> Rule {
        Rule { kind, pattern, check: |found, _| Some(found.get(0)?.range()) }
    }

    pub fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        let mut from = 0;
        // Finding is far quicker than capturing, and most text holds nothing.
        while let Some(start) = self.pattern.find_at(text, from).map(|found| found.start()) {
            let found = self.pattern.captures_at(text, start);
            let secret =
                found.and_then(|found| (self.check)(&found, &text[..start])).filter(|secret| !secret.is_empty());
            // A candidate that is turned down can still hold a secret, from its next word on.
            let next_word =
                || text[start..].char_indices().skip(1).find(|(_, c)| !c.is_alphanumeric()).map(|(at, _)| start + at);
            let Some(next) = secret.as_ref().map(|secret| secret.end).or_else(next_word) else { break };
            from = next;
            secrets.extend(secret);
        }
        secrets
    }
}

pub fn built_in() -> Vec<Rule> {
    let pattern = |pattern: &str| Regex::new(pattern).expect("a valid pattern");
    let rule = |kind, source: &str, check| Rule { kind, pattern: pattern(source), check };
    vec![
        Rule::whole("private-key", pattern(PRIVATE_KEY)),
        Rule::whole("key", pattern(PROVIDER_KEY)),
        rule("key", r"(?-u)sk-[\w-]{20,}", plain_key),
        rule("password", r#"://[^\s/:@"\\]*:(?<secret>[^\s/"\\]+)@"#, literal),
        rule("authorization", HEADER, random_value),
        rule("authorization", r"(?-u)[Bb]earer +(?<secret>[\w.~+/=-]{16,})", random_value),
        rule("secret", VARIABLE, variable),
        rule("secret", OPTION, random_value),
        rule(
            "email",
            r"(?-u)[[:alnum:]][\w.%+-]*@(?<host>[[:alnum:]-]+(?:\.[[:alnum:]-]+)*)\.(?<ending>[[:alpha:]]{2,})\b",
            email,
        ),
        rule("home", r"/(?:Users|home)/[\w.-]*\w", home),
        rule("home", r"\\+[Uu]sers\\+(?:[\w.-]+(?: [\w.-]+)+\\|[\w.-]*\w)", windows_home),
        rule("home", r"(?-u)-(?:Users|home)-\w+", home),
    ]
}

/// The homes in `paths` whose names have more than letters and digits, as Claude Code names folders after them.
pub fn dashed_homes<'p>(paths: impl Iterator<Item = &'p str>) -> Option<Rule> {
    let name_in = |path: &'p str| path.split(['/', '\\']).skip_while(|part| !matches!(*part, "Users" | "home")).nth(1);
    let dashed = paths.filter_map(name_in).map(|name| name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    let names: BTreeSet<String> = dashed.filter(|name| name.contains('-')).collect();
    let longest_first: Vec<String> = names.into_iter().rev().collect();
    let pattern = Regex::new(&format!("-(?:Users|home)-(?:{})", longest_first.join("|"))).ok()?;
    (!longest_first.is_empty()).then(|| Rule::whole("home", pattern))
}

/// Whether a match goes on from a word, which an escaped line break is not.
fn is_inside_word(before: &str) -> bool {
    before.ends_with(char::is_alphanumeric) && !["\\n", "\\t", "\\r"].iter().any(|escape| before.ends_with(escape))
}

/// Names in code rarely mix digits or several changes of case into a long word.
fn looks_random(value: &str) -> bool {
    let capitals = value.chars().filter(char::is_ascii_uppercase).count();
    let has_lower_case = value.contains(|c: char| c.is_ascii_lowercase());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    (has_digit && (has_lower_case || capitals > 0)) || (has_lower_case && capitals * 3 > value.len())
}

/// A value that is filled in later, or was masked already.
fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '{', '<', '%', '*', '[', '(', '…', '=']) || value.starts_with("...")
}

fn plain_key(found: &Captures<'_>, before: &str) -> Option<Range<usize>> {
    let key = found.get(0)?;
    (!is_inside_word(before) && looks_random(key.as_str())).then(|| key.range())
}

fn literal(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    found.name("secret").filter(|value| !is_placeholder(value.as_str())).map(|value| value.range())
}

fn random_value(found: &Captures<'_>, before: &str) -> Option<Range<usize>> {
    let has_scheme = found[0].contains("earer ") || found[0].contains("asic ");
    let is_long = found["secret"].len() >= 20;
    literal(found, before).filter(|_| looks_random(&found["secret"]) || (has_scheme && is_long))
}

fn variable(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    let is_quoted = found.name("quoted").is_some();
    let value = found.name("quoted").or(found.name("secret"))?;
    let text = value.as_str();
    let name = &found["name"];
    let is_code = !is_quoted && (text.contains(['(', '[', '<', '{']) || text.ends_with([')', '>']));
    let is_path = text.starts_with(['/', '~', '.']) && !looks_random(text);
    let is_switch = matches!(text, "true" | "false" | "null" | "None" | "none")
        || text.parse::<u32>().is_ok_and(|number| number < 100_000);
    if is_placeholder(text) || is_code || is_path || is_switch {
        return None;
    }
    // In the environment, and under the name of a password, any literal counts.
    let is_environment = !name.contains(|c: char| c.is_ascii_lowercase()) && (is_quoted || &found["joint"] == "=");
    let is_password = ["pass", "secret"].iter().any(|word| name.to_ascii_lowercase().contains(word));
    let is_random = text.len() >= 8 && !text.contains(' ') && looks_random(text);
    (is_environment || (is_password && is_quoted) || is_random).then(|| value.range())
}

fn email(found: &Captures<'_>, before: &str) -> Option<Range<usize>> {
    let address = found.get(0)?;
    let is_after_escape = before.ends_with('\\') && address.as_str().starts_with(['n', 't', 'r']);
    let skipped = usize::from(is_after_escape);
    let text = &address.as_str()[skipped..];
    let is_file = matches!(&found["ending"], "png" | "jpg" | "svg" | "js" | "css" | "json" | "service");
    let is_version = found["host"].starts_with(|c: char| c.is_ascii_digit()) && found["host"].contains('.');
    let is_address = text.starts_with(char::is_alphanumeric) && !text.starts_with("git@") && !is_file && !is_version;
    is_address.then(|| address.start() + skipped..address.end())
}

/// `pages/home/index.html` lies in no one's home, but `/mnt/c/Users/ana` does.
fn home(found: &Captures<'_>, before: &str) -> Option<Range<usize>> {
    let is_home = found[0][1..].starts_with("Users")
        || !is_inside_word(before)
        || ["/var", "/export", "/usr"].iter().any(|root| before.ends_with(root));
    is_home.then(|| found.get_match().range())
}

/// The backslashes around it stay, for they can be halves of escapes.
fn windows_home(found: &Captures<'_>, _: &str) -> Option<Range<usize>> {
    let path = found.get(0)?;
    Some(
        path.end() - path.as_str().trim_start_matches('\\').len()
            ..path.start() + path.as_str().trim_end_matches('\\').len(),
    )
}
