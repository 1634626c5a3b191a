//! The files whose content a git command prints.

use crate::facts::risks::git;
use crate::shell::Command;

const DIFF_VALUED: &str = "-S -G -n -L --grep --author --since --until --output";
/// With one of these, git names or counts the changes in place of showing them.
const DIFF_SUMMARIES: &str =
    "-s --no-patch --quiet --stat --numstat --shortstat --name-only --name-status --raw --summary --check";

/// The operands that may name such a file, each without the revision of `HEAD:.env`.
pub fn printed(command: &Command) -> Vec<&str> {
    let subcommand = command.git_words().first().map_or("", |word| &word.text);
    let valued = match subcommand {
        "show" | "diff" | "log" | "blame" | "cat-file" => DIFF_VALUED,
        "grep" => "-e -f -A -B -C -m",
        _ => return Vec::new(),
    };
    let Some(arguments) = git::arguments(command, subcommand, valued) else { return Vec::new() };
    let prints = match subcommand {
        "cat-file" => !arguments.has("-e -t -s"),
        "grep" => !arguments.has("-q -l -L -c --quiet --count --name-only --files-with-matches --files-without-match"),
        "blame" => true,
        _ if arguments.has("--output") => false,
        _ => arguments.has("-p -u --patch") || (subcommand != "log" && !arguments.has(DIFF_SUMMARIES)),
    };
    let patterns = usize::from(subcommand == "grep" && !arguments.has("-e -f"));
    let operands = arguments.operands.iter().skip(patterns).map(|word| &*word.text);
    let is_excluded = |path: &str| [":!", ":^", ":(exclude"].iter().any(|mark| path.starts_with(mark));
    operands.filter(|path| prints && !is_excluded(path)).filter_map(|path| path.rsplit(':').next()).collect()
}
