//! What each tool call is grouped by.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::session::{Action, Activity, Outcome, Text, Tool};

/// Commands that only prepare for the one that follows them.
const PREPARING: [&str; 6] = ["cd", "export", "set", "source", ".", "sleep"];

/// Commands that run the one that they are given.
const WRAPPING: [&str; 10] = ["sudo", "env", "time", "timeout", "nohup", "exec", "rtk", "bash", "sh", "zsh"];

pub fn fill(activity: &mut Activity) {
    let mut failed_commands: HashMap<Text, u32> = HashMap::default();
    for tool in activity.tools.iter_mut().chain(&mut activity.steps) {
        tool.target = target_of(tool);
        if let (Action::Run, Outcome::Failed, Some(command)) = (tool.action, tool.outcome, &tool.argument) {
            let next = failed_commands.len() as u32;
            tool.failed_command = Some(*failed_commands.entry(command.clone()).or_insert(next));
        }
    }
}

/// The file, the command's program or the host.
fn target_of(tool: &Tool) -> Option<Text> {
    let target = tool.argument.as_ref()?;
    match tool.action {
        Action::Read | Action::Edit => Some(target.clone()),
        Action::Run => target.part(program_of),
        Action::Fetch => target.part(host_of),
        Action::Search | Action::Spawn | Action::Wait | Action::Ask | Action::Script | Action::Other => None,
    }
}

fn host_of(address: &str) -> Option<&str> {
    address.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()
}

fn program_of(command: &str) -> Option<&str> {
    // A word of a quoted value may be part of a password, which no rule would know once it stands alone.
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)[A-Za-z0-9_-]+=(?:"(?:[^"\\]|\\.)*"|'[^']*')"#).expect("the pattern is valid")
    });
    let lines = ASSIGNMENT.split(command).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('#'));
    let commands = lines.flat_map(|line| line.split([';', '&', '|']));
    let mut programs = commands.filter_map(|command| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '(', ')', '{', '\\']));
        let is_name = |word: &&str| {
            !word.is_empty() && !word.contains('=') && !word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        words.filter(is_name).filter_map(|word| word.rsplit('/').next()).find(|name| !WRAPPING.contains(name))
    });
    let first = programs.next()?;
    Some([first].into_iter().chain(programs).find(|name| !PREPARING.contains(name)).unwrap_or(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_the_program_that_does_its_work() {
        assert_eq!(program_of("cd /app && RUST_LOG=1 timeout 60 /usr/bin/cargo test | tail"), Some("cargo"));
        assert_eq!(program_of("/bin/zsh -lc 'git status'"), Some("git"));
        assert_eq!(program_of("# list them\nls -l"), Some("ls"));
        assert_eq!(program_of(r#"A="b \" c" D='e;f' make"#), Some("make"));
        assert_eq!(program_of("sleep 30"), Some("sleep"));
    }
}
