//! Takes out of an error's line all that differs from one occurrence to the next.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::session::text::prefix;
use crate::session::{holds_secret, without_secrets};

const LONGEST_ERROR: usize = 120;
/// No more than this many characters of a line are reworded.
const LONGEST_LINE: usize = 2000;

type Rewrites = Vec<(Regex, &'static str)>;

fn regex(pattern: &str) -> Regex {
    let ascii = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]").replace(r"\d", "[0-9]");
    Regex::new(&ascii).expect("the pattern is valid")
}

fn rewrites(rules: &[(&str, &'static str)]) -> Rewrites {
    rules.iter().map(|(pattern, replacement)| (regex(pattern), *replacement)).collect()
}

/// The place in a source file that a diagnostic starts with.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(at )?(\S+\.\w+(:\d+(:\d+)?|\(\d+,\d+\))|\d+:\d+)(:| -)? +(: )?"));

/// A diagnostic names the code that it is about, and seldom in quotes.
static IN_DIAGNOSTICS: LazyLock<Rewrites> = LazyLock::new(|| {
    rewrites(&[
        (r" \(typecheck\)$| +FIXABLE.*| *━.*", ""),
        (r"^(undefined|declared and not used): .*", "$1: <name>"),
        (r"^\S+ (undefined|redeclared)\b.*", "<name> $1"),
        (r"^cannot use .* as .* value in (\w+).*", "cannot use <name> as <name> value in $1"),
        (r"^(func|var|const|type|field) \S+ is unused", "$1 <name> is unused"),
        (r"(in call to|assignment to) \S+", "$1 <name>"),
        // What follows a colon quotes the code, and the linter's name comes last.
        (r"^([^:]{20,}): .*( \([a-z0-9]+\))$", "$1$2"),
        (r"(^| )\*?(\w+\.\w[\w.]*|\w*[a-z][A-Z_]\w*)", "$1<name>"),
    ])
});

static EVERYWHERE: LazyLock<Rewrites> = LazyLock::new(|| {
    rewrites(&[
        (r#"^(time=\S+ )?level=\w+ msg="(.*)"$"#, "$2"),
        // Shells name themselves and the line, each in its own way.
        (r"^(\(eval\)|(/\S+/)?(ba|z|da)?sh)(:[a-z]+)?:( ?(-c: )?(line )?\d+:)? ", ""),
        (r"^(\S+): (command )?not found$", "command not found: $1"),
        (
            r"(?i)^(cat|ls|wc|grep|rg|sed|head|tail|find|stat|cd|nl|cp|mv|rm): .*no such file or directory.*|^no such file or directory: .*",
            "No such file or directory: <path>",
        ),
        (r"^(no matches found|Path does not exist|File not found|Directory does not exist): .*", "$1: <path>"),
        (r"(Merge conflict in) .*", "$1 <path>"),
        (r"^(E[A-Z]{4,}: [^,]+), [a-z_]+( '.*)?$", "$1"),
        (r"^(Error return value) of `[^`]*`", "$1"),
        (r"(variable|function|parameter|import) \S+ (is unused)", "$1 <name> $2"),
        (r"^(error: could not apply) .*", "$1 <id>"),
        (r"^(Cancelled: parallel tool call \w+)\(.*", "$1 errored"),
        (r"^(FAILED|ERROR) \S+::(\S+).*", "$1 $2"),
        (r"^(--- FAIL: [^ /]+).*| [(\[][0-9.]+ ?m?s[)\]]$|^[×✕✖✗] ", "$1"),
        (r#"(^|[^0-9A-Za-z])("([^"\\]|\\.)*"|'[^']*'|`[^`']*'|`[^`]*`|‘[^’]*’|“[^”]*”)"#, "$1'…'"),
        (r"\{.*\}", "{…}"),
        (r"\[[0-9a-f:]*:[0-9a-f:]*\]:\d+", "<id>"),
        (r"^Process exited with code|^Command exited with code|^<?exited with exit code|^Exit [Cc]ode:", "Exit code"),
        (r"^(Exit code -?\d+)>$", "$1"),
        // Further sentences give advice.
        (r"([^. ]{2}|[…>)])[.!] +[A-Z].*", "$1"),
    ])
});

/// A status or an exit code, which is the cause itself, or else any word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i)(\b(?:HTTP|status|code|error):? -?\d{1,3}\b)|[^\s"'`()\[\]{}<>,;=]*[^\s"'`()\[\]{}<>,;=:.!?]"#)
});

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"^(\.[a-z][\w.-]+|[\w.*-]+\.[a-z][a-z0-9]{0,4})(:\d+)*$"));
/// The code of a compiler's or a linter's rule, such as `E0308` or `TS2345`.
static RULE_CODE: LazyLock<Regex> = LazyLock::new(|| regex(r"^[A-Z]{1,3}\d{3,5}$"));

/// The line without its secrets, paths, numbers, ids and quoted values. `None` if nothing is left.
pub fn general(line: &str) -> Option<String> {
    // Secrets go first, since a secret that has been cut or reworded matches no rule.
    let line = without_secrets(line, "…");
    let mut line = prefix(&line, LONGEST_LINE).to_owned();
    if let Some(place) = PLACE.find(&line) {
        line = rewritten(line[place.end()..].to_owned(), &IN_DIAGNOSTICS);
    }
    let line = rewritten(line, &EVERYWHERE);
    let line = WORD.replace_all(&line, |found: &Captures<'_>| match found.get(1) {
        Some(status) => status.as_str().to_owned(),
        None => general_word(&found[0]).to_owned(),
    });
    let mut words: Vec<&str> = line.split_whitespace().collect();
    words.dedup();
    let mut length = 0;
    words.retain(|word| {
        length += word.chars().count() + 1;
        length <= LONGEST_ERROR
    });
    // A rule can take a placeholder for a secret, which would keep the session out of the catalog.
    while holds_secret(&words.join(" ")) {
        words.pop();
    }
    Some(words.join(" ").trim_end_matches(['.', ':', ',']).to_owned()).filter(|error| !error.is_empty())
}

fn rewritten(line: String, rules: &Rewrites) -> String {
    rules.iter().fold(line, |line, (pattern, replacement)| pattern.replace_all(&line, *replacement).into_owned())
}

fn general_word(word: &str) -> &str {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_number = word.trim_start_matches(['#', '-', '+', '$', ':']).starts_with(|c: char| c.is_ascii_digit());
    match word {
        _ if word.contains("://") => "<url>",
        _ if [".com", ".org", ".net", ".io"].iter().any(|end| word.ends_with(end)) => "<host>",
        "fork/exec" | "and/or" | "I/O" | "i/o" => word,
        _ if word.starts_with("lint/") || RULE_CODE.is_match(word) => word,
        _ if word.contains(['/', '\\']) || FILE_NAME.is_match(word) => "<path>",
        _ if word.contains('@') || (is_hex && digits > 0 && digits < word.len()) => "<id>",
        _ if is_number && word.bytes().filter(u8::is_ascii_alphabetic).count() <= 3 => "N",
        _ if is_number || digits >= 3 || (digits > 0 && word.contains(['_', '-']) && !word.starts_with(['T', 't'])) => {
            "<id>"
        }
        _ => word,
    }
}
