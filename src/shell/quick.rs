//! Which commands take only a moment.

use super::{Command, parse};

const PROGRAMS: [&str; 29] = [
    "awk", "cat", "cd", "chmod", "cp", "cut", "date", "diff", "echo", "gofmt", "grep", "head", "ln", "ls", "mkdir",
    "mv", "printf", "pwd", "rm", "rmdir", "sed", "sort", "tail", "touch", "tr", "true", "uniq", "wc", "which",
];
const GIT_SUBCOMMANDS: [&str; 13] = [
    "add",
    "branch",
    "checkout",
    "diff",
    "log",
    "reset",
    "restore",
    "rev-parse",
    "rm",
    "show",
    "stash",
    "status",
    "switch",
];

/// Whether every program of a command line is one that ends in a moment.
pub fn is_quick(line: &str) -> bool {
    let script = parse(line, None);
    let mut programs = script.commands.iter().filter(|command| !command.words.is_empty()).peekable();
    script.is_clean && programs.peek().is_some() && programs.all(ends_at_once)
}

fn ends_at_once(command: &Command) -> bool {
    let follows = |flag: &str| flag.starts_with('-') && flag.contains(['f', 'F']);
    match command.program() {
        _ if command.host.is_some() => false,
        "git" => command.git_words().first().is_some_and(|word| GIT_SUBCOMMANDS.contains(&&*word.text)),
        "tail" => !command.arguments().iter().any(|word| follows(&word.text)),
        program => PROGRAMS.contains(&program),
    }
}
