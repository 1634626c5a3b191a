//! Finds the line of a failed call's output that says why it failed.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde_json::Value;

use crate::session::text::prefix;

/// Output of up to this many lines is taken for a message, whatever its words. Longer output may be any data.
const MESSAGE_LINES: usize = 3;
/// A line is judged by this many of its first characters.
const JUDGED_CHARS: usize = 400;
/// The fields in which tools and servers that answer in JSON put their text.
const TEXT_FIELDS: [&str; 8] = ["error", "message", "stderr", "output", "stdout", "content", "text", "value"];

/// What a line tells, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// The program was stopped, so whatever it had printed is not why it failed.
    Stopped,
    /// A compiler's, linter's or interpreter's finding, or a merge conflict.
    Diagnostic,
    FailedTest,
    /// A line that calls itself an error, or has the system's words for one.
    Error,
    /// A line with a word that errors often have.
    Complaint,
    Plain,
    /// A task runner or test runner says only that something failed.
    Verdict,
    ExitCode,
    /// Headings, progress and passing tests.
    Noise,
}

/// The first pattern that matches a line gives its kind.
const PATTERNS: &[(Kind, &str)] = &[
    (
        Kind::Stopped,
        r"(?i)^(error: )?command (timed out|was (cancelled|aborted|killed)|aborted)|tool terminated command",
    ),
    (Kind::ExitCode, r"(?i)^[<(\[]?((process|command) )?(exited with (exit )?|exit )(code|status):? -?\d+[>)\].]?$"),
    (Kind::Noise, r"^(Command|Directory|Signal|Background PIDs|Process Group PGID|Chunk ID|Original token count): "),
    (
        Kind::Noise,
        r"^(Wall time|Process running with session|Total output lines|Traceback \(most|Script (failed|completed|error:)$|Output:$)",
    ),
    (
        Kind::Noise,
        r"^(\w+: )?\((none|empty|no output)\)$|^(\$|>|#|\?|\d* ?\||//|===|hint:|help:|note:|(?i:warn(ing)?)\b)",
    ),
    (
        Kind::Noise,
        r"^(ok\s|PASS\b|--- (PASS|SKIP)|\(pass\)|✓|✔|at \S+.*:\d+$|i )|\.\.\. ok$|\bPASSED\b|\b0 (fail|error|issue)",
    ),
    (Kind::Noise, r"^[^A-Za-z\x80-\x{10FFFF}]*$|^[─━\s]+$|^(\S+ ){0,2}\[?(INFO|DEBUG|WARN)\b"),
    // Quoted source code and help text have the words of errors, and so does what a Go test logs.
    (Kind::Noise, r#"^[\w.]+\(.*\)[;,]?$|^(if|for|func|fn|return|\}) .*[{;]$|^"[^"]*": |^--[a-z-]+ .*  "#),
    (Kind::Complaint, r"^\S+_test\.go:\d+: .*[^)]$"),
    (Kind::Diagnostic, r"^\S+\.\w+:\d+: .* \([a-z]+\)$"),
    (
        Kind::Verdict,
        r"^ERROR task failed|^error: (script .* exited|could not compile|test failed|aborting due|recipe )",
    ),
    (
        Kind::Verdict,
        r"^FAIL(ED)?$|^FAIL\t|^g?make(\[\d+\])?: \*\*\* .*Error \d|ELIFECYCLE|^error Command failed|^test result:",
    ),
    (Kind::Verdict, r"^npm (ERR!|error) (code|path|errno|command|A complete|Lifecycle)|^× Some (errors|warnings) were"),
    (Kind::Verdict, r"^error: failed to push some refs|^(Found )?\d+ (errors?|issues?|fail(ed)?)\b|^failures:$"),
    (Kind::Diagnostic, r"^\S+\.\w+(:\d+:\d+:|:\d+: (fatal )?error|\(\d+,\d+\): error|:\d+:\d+ (- error|lint/))"),
    (Kind::Diagnostic, r"^error\[\w+\]|^CONFLICT \(|^panic: |^\d+:\d+ +error |^at \S+ lint/|^! \[(remote )?rejected"),
    (
        Kind::FailedTest,
        r"^--- FAIL: |^FAILED \S|^test \S+ \.\.\. FAILED|^\(fail\) |^(FAIL|ERROR): \w+ \(|^● .* › |^not ok \d",
    ),
    (
        Kind::Error,
        r"^(?i:fatal|error)( \w+)?:|^([\w.]+\.)?\w*(Error|Exception)( \[\w+\])?(:|$)|^(×|✕|✖|✗|FAIL) |^E[A-Z]{4,}: ",
    ),
    (Kind::Error, r"(?i)command not found|no such file or directory|permission denied|no matches found|is a directory"),
    (
        Kind::Error,
        r"(?i)(syntax|parse) error|\(HTTP \d{3}\)|operation not permitted|connection refused|^level=(error|fatal) |cycle not allowed|exec format error",
    ),
    (Kind::Complaint, r"(?i)\b(errors?|fail(s|ed|ure)?|cannot|can't|could not|couldn't|unable to|not found|denied)\b"),
    (
        Kind::Complaint,
        r"(?i)\b(invalid|illegal|unknown|unrecognized|unexpected|missing|refused|timed out|no such|please)\b",
    ),
    (
        Kind::Complaint,
        r"(?i)\b(does not exist|already exists|needs? to be|nothing to commit|not defined|is not|are ignored)\b",
    ),
];

static KINDS: LazyLock<RegexSet> = LazyLock::new(|| {
    // Word boundaries and classes in ASCII keep the search in the regex crate's fast engine.
    let ascii =
        |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]").replace(r"\d", "[0-9]");
    RegexSet::new(PATTERNS.iter().map(|(_, pattern)| ascii(pattern))).expect("the patterns are valid")
});

/// Colours, and the tags that agents put around an error.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|</?(tool_use_error|error|bash-std(out|err)|bash_metadata|untrusted_context)>")
        .expect("the pattern is valid")
});

/// What task runners and agents put before a program's own line.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\[[a-z][a-z0-9:_-]*\]( +|$)|(Stdout|Stderr|Output): +|E {3,})").expect("the pattern is valid")
});

pub fn telling(output: &str, is_program: bool) -> Option<String> {
    let text = unpacked(output);
    let text = MARKUP.replace_all(&text, "");
    let lines = text.split(['\n', '\r']).map(|line| unlabelled(line.trim())).filter(|line| !line.is_empty());
    let lines: Vec<(Kind, &str)> = lines.map(|line| (kind_of(line), line)).collect();
    let said: Vec<&str> = lines.iter().filter(|(kind, _)| *kind <= Kind::Plain).map(|(_, line)| *line).collect();
    let has_exit_code = lines.iter().any(|(kind, _)| *kind == Kind::ExitCode);
    // A tool's own message starts with the reason, and goes on to quote what it was given.
    if !is_program && !has_exit_code {
        return match said[..] {
            [heading, reason, ..] if heading.ends_with("issue:") || heading.ends_with("issues:") => {
                Some(format!("{heading} {reason}"))
            }
            _ => said.first().or(lines.first().map(|(_, line)| line)).map(|line| (*line).to_owned()),
        };
    }
    let tells = |kind: Kind| kind != Kind::Noise && (kind != Kind::Plain || said.len() <= MESSAGE_LINES);
    let best = lines.iter().map(|(kind, _)| *kind).filter(|kind| tells(*kind)).min()?;
    let mut found = lines.iter().filter(|(kind, _)| *kind == best).map(|(_, line)| (*line).to_owned());
    // The first error causes the later ones. Without one, what a program says last is why it gave up.
    if best == Kind::Plain { found.next_back() } else { found.next() }
}

fn unlabelled(line: &str) -> &str {
    LABEL.find(line).map_or(line, |label| &line[label.end()..])
}

fn kind_of(line: &str) -> Kind {
    KINDS.matches(prefix(line, JUDGED_CHARS)).iter().next().map_or(Kind::Plain, |position| PATTERNS[position].0)
}

/// The output, with the text that it holds in place of any JSON.
fn unpacked(output: &str) -> String {
    text_in_json(output).unwrap_or_else(|| {
        output.lines().map(|line| text_in_json(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
    })
}

fn text_in_json(text: &str) -> Option<String> {
    fn texts(value: &Value) -> String {
        match value {
            Value::String(text) => format!("{text}\n"),
            Value::Array(items) => items.iter().map(texts).collect(),
            _ => TEXT_FIELDS.iter().filter_map(|field| value.get(field)).map(texts).collect(),
        }
    }
    let value = text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())??;
    Some(texts(&value)).filter(|text| !text.trim().is_empty())
}
