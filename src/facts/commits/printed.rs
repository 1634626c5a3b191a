//! What a call's output says of commits.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::session::text::prefix;

/// What git says when there is nothing to commit. `git status` ends in the same words.
const NOTHING_STAGED: [&str; 3] = ["nothing to commit", "nothing added to commit", "no changes added to commit"];

/// What git, or a well-known runner of hooks, says when a commit is not made.
const REFUSALS: [&str; 14] = [
    "Aborting commit",
    "failed to write commit object",
    "Please tell me who you are",
    "Committing is not possible",
    "index.lock': File exists",
    "fatal: not a git repository",
    "did not match any file",
    "error: could not apply",
    "error: could not revert",
    "pre-commit script failed",
    "commit-msg script failed",
    "pre-commit hook exited",
    "pre-commit hook failed",
    "- hook id: ",
];

/// Subjects are compared by their start, since a log can be cut to a width.
const COMPARED_CHARS: usize = 50;

/// The line that git prints for a new commit: `[main 1a2b3c4] Subject`.
pub struct Summary<'a> {
    pub branch: Option<&'a str>,
    pub hash: &'a str,
    pub subject: &'a str,
}

#[derive(Default)]
pub struct Printed<'a> {
    pub summaries: Vec<Summary<'a>>,
    /// The hashes in lines of `git log --oneline`, by the start of their subjects.
    logged: HashMap<&'a str, &'a str>,
    /// The subject in the first of those lines.
    pub first_logged: Option<&'a str>,
    /// There is a line like those that follow a summary.
    pub has_statistics: bool,
    pub nothing_staged: usize,
    pub has_refusal: bool,
    pub has_failed_push: bool,
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

impl<'a> Printed<'a> {
    pub fn read(output: &'a str) -> Printed<'a> {
        // A hook's question can stand before the summary, on the same line.
        static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:^|[:?\]] )\[(?:detached HEAD|([^ \]]+))(?: \([^)]*\))? ([0-9a-f]{7,64})\] (.*)")
        });
        static LOGGED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:\* )?([0-9a-f]{7,64}) (?:\(HEAD[^)]*\) )?(.*)"));
        static STATISTICS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^ ?(?:[0-9]+ files? changed|(?:create|delete) mode [0-9]|rename .* => )"));
        let mut printed = Printed {
            has_refusal: REFUSALS.iter().any(|refusal| output.contains(refusal)),
            has_failed_push: output.contains("failed to push") || output.contains("has no upstream branch"),
            ..Printed::default()
        };
        for line in output.split(['\n', '\r']).map(str::trim_end) {
            if let Some(found) = SUMMARY.captures(line) {
                let part = |number| found.get(number).map(|part| part.as_str());
                let (hash, subject) = part(2).zip(part(3)).unwrap_or_default();
                printed.summaries.push(Summary { branch: part(1), hash, subject });
            } else if let Some((_, [hash, subject])) = LOGGED.captures(line).map(|found| found.extract()) {
                printed.logged.entry(prefix(subject, COMPARED_CHARS)).or_insert(hash);
                printed.first_logged.get_or_insert(subject);
            }
            printed.has_statistics |= STATISTICS.is_match(line);
            printed.nothing_staged += usize::from(NOTHING_STAGED.iter().any(|words| line.starts_with(words)));
        }
        printed
    }

    pub fn logged_hash(&self, subject: &str) -> Option<&'a str> {
        self.logged.get(prefix(subject, COMPARED_CHARS)).copied()
    }
}

/// The addresses of the pull requests that were opened. One that has a line to itself is the surest.
pub fn request_addresses(output: &str) -> Vec<&str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https?://[^ ]+/(?:pull|merge_requests)/[0-9]+$"));
    if output.contains("already exists") {
        return Vec::new();
    }
    let alone: Vec<&str> = output.lines().map(str::trim).filter(|line| ADDRESS.is_match(line)).collect();
    if alone.is_empty() { Vec::from_iter(output.split_whitespace().find(|word| ADDRESS.is_match(word))) } else { alone }
}
