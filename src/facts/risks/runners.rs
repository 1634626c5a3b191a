//! Looks through the package managers that run a project's tools, such as `pnpm exec` and `uv run`.
//!
//! The shell parser leaves these alone, because calls are grouped by them.

use crate::shell::Command;

const VALUED: [&str; 9] =
    ["--with", "--from", "--python", "--project", "--directory", "--group", "--extra", "--package", "-p"];

/// The command that a runner was given, if it is one.
pub fn inner(command: &Command) -> Option<Command> {
    let mut start = match (command.program(), &*command.arguments().first()?.text) {
        ("npm" | "pnpm" | "yarn", "exec" | "dlx")
        | ("bun", "x")
        | ("uv" | "poetry" | "pipenv" | "pipx", "run")
        | ("python" | "python3", "-m") => 2,
        ("pnpm" | "yarn", "wrangler" | "firebase" | "cdk" | "prisma") | ("uvx" | "pnpx", _) => 1,
        _ => return None,
    };
    while command.words.get(start)?.text.starts_with('-') {
        start += 1 + usize::from(VALUED.contains(&&*command.words[start].text));
    }
    let mut inner = command.clone();
    inner.words.drain(..start);
    Some(inner)
}
