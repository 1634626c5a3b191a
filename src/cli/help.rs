//! The list of commands in `abyss --help` and on the first manual page, grouped by the question that they answer.

use clap::Command;

/// Each heading with its commands. The first are those that a newcomer needs.
const GROUPS: [(&str, &[&str]); 8] = [
    ("Start here", &["summary", "report", "site", "sessions", "show"]),
    ("Why did it cost that?", &["spend", "cache", "limits", "calls"]),
    ("What did it buy?", &["commits", "blame"]),
    ("What is slow or failing?", &["time", "tools"]),
    ("What needs review?", &["audit"]),
    ("What happened in a session?", &["search", "timeline", "trajectory", "outline", "event"]),
    ("Is the archive kept, and whole?", &["pack", "check"]),
    ("How do I look things up?", &["man", "completions"]),
];

/// A command's examples and its own flags come before the many that all commands share.
const COMMAND_TEMPLATE: &str = "{about-with-newline}\n{usage-heading} {usage}{after-help}\n\n{all-args}";

/// Each heading, with the name and the summary of each of its commands.
pub fn groups(root: &Command) -> impl Iterator<Item = (&'static str, Vec<(&'static str, String)>)> {
    let summary = |name: &&'static str| Some((*name, root.find_subcommand(name)?.get_about()?.to_string()));
    GROUPS.into_iter().map(move |(heading, names)| (heading, names.iter().filter_map(summary).collect()))
}

/// Gives the program and each command their layout of `--help`.
pub fn laid_out(root: Command) -> Command {
    let (header, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let width = root.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, commands) in groups(&root) {
        template += &format!("\n{header}{heading}{header:#}\n");
        for (name, summary) in commands {
            template += &format!("  {literal}{name:width$}{literal:#}  {summary}\n");
        }
    }
    template += &format!("\n{header}Options of every command:{header:#}\n{{options}}{{after-help}}");
    root.help_template(template).mut_subcommands(|command| command.help_template(COMMAND_TEMPLATE))
}
