//! Which words of a simple command say what it does.
//!
//! A target is stored and shared, and a password that stands alone is known to no rule. So a word is taken only where
//! the table says that a name stands, and never after an option that may take a value.

use crate::shell::{Command, Word};

/// A program with subcommands. Each list is separated by spaces.
struct Program {
    names: &'static str,
    /// The subcommands that are followed by another name, or `*` for all.
    groups: &'static str,
    /// The options before a subcommand that take a value, and those that take none.
    valued: &'static str,
    flags: &'static str,
}

const fn program(names: &'static str, groups: &'static str, valued: &'static str, flags: &'static str) -> Program {
    Program { names, groups, valued, flags }
}

const PROGRAMS: &[Program] = &[
    program("git", "stash worktree remote submodule bisect lfs", "-C -c --git-dir --work-tree", "--no-pager -P"),
    program("gh glab", "pr mr issue run workflow release repo auth search label gist ci", "-R --repo", ""),
    program("go", "mod tool work", "-C", ""),
    program("cargo rustup", "nextest", "", "-q --quiet --locked --offline"),
    program(
        "npm pnpm yarn bun deno",
        "run run-script exec dlx task",
        "-C --prefix --dir --cwd -F --filter --workspace",
        "-s --silent -r --recursive",
    ),
    program("uv poetry pipenv pdm hatch", "run pip tool", "--project --directory --with --python", "-q --frozen"),
    program("mise turbo nx composer", "run exec x", "-C --cd", "-q"),
    program("make just task rake gradle gradlew mvn mvnw", "", "-C -f -j -pl", "-s -q -B -k"),
    program(
        "docker podman docker-compose",
        "compose buildx image container volume network system",
        "-f --file -p --profile --context",
        "",
    ),
    program("kubectl helm", "rollout config repo", "-n --namespace --context", ""),
    program("aws gcloud az", "*", "--profile --region --project", ""),
    program("pip pip3 pipx conda gem bundle brew apt apt-get dnf apk", "", "", "-y -q -qq"),
    program("dotnet swift flutter dart mix zig bazel rails jj hg svn", "", "", ""),
    program("golangci-lint ruff biome playwright vitest vite next prisma pre-commit", "", "", ""),
    program("terraform tofu pulumi cdk fly wrangler firebase systemctl tmux", "", "", ""),
];

/// Programs whose first operand is the script that they run.
const INTERPRETERS: &str = "python python3 node tsx ts-node ruby perl php sh bash zsh";
const SCRIPT_ENDINGS: &str = "py js mjs cjs ts rb pl php sh";

const MAX_NAME_BYTES: usize = 40;

fn lists(list: &str, word: &str) -> bool {
    !word.is_empty() && list.split(' ').any(|item| item == word)
}

/// Such as `go test`. `None` if the command has no program whose name is safe to show.
pub fn describe(command: &Command) -> Option<String> {
    // `npx` is given a version after the name.
    let name = command.program().split('@').next().filter(|name| is_name(name) || matches!(*name, "[" | "[["))?;
    let first = command.words.first()?;
    if !first.is_bare && !first.text.contains(['/', '\\']) && !command.source().contains(name) {
        // The name is the value of a variable.
        return None;
    }
    let mut words = vec![name];
    if lists(INTERPRETERS, name) {
        words.extend(script(command.arguments()));
    } else if let Some(program) = PROGRAMS.iter().find(|program| lists(program.names, name)) {
        let mut rest = command.arguments().iter();
        words.extend(program.next_name(&mut rest));
        if words.get(1).is_some_and(|first| program.groups == "*" || lists(program.groups, first)) {
            words.extend(program.next_name(&mut rest));
        }
    }
    Some(words.join(" "))
}

impl Program {
    fn next_name<'a>(&self, words: &mut impl Iterator<Item = &'a Word>) -> Option<&'a str> {
        loop {
            let word = words.next()?;
            let text = &*word.text;
            // These hold their own value: `--color=never`, `CC=clang`, `-j4`, `+nightly`.
            let is_whole =
                text.contains('=') || text.starts_with('+') || text.get(..2).is_some_and(|it| lists(self.valued, it));
            if lists(self.valued, text) {
                words.next();
            } else if !is_whole && text != "--" && !lists(self.flags, text) {
                let is_subcommand = word.is_bare && text.starts_with(|first: char| first.is_ascii_lowercase());
                return (is_subcommand && is_name(text) && !text.contains('.')).then_some(text);
            }
        }
    }
}

/// The module or the file that an interpreter runs.
fn script(arguments: &[Word]) -> Vec<&str> {
    let mut words = arguments.iter().skip_while(|word| lists("-u -B -x", &word.text));
    let Some(first) = words.next() else { return Vec::new() };
    if first.text == "-m" {
        let module = words.next().filter(|module| module.is_bare && is_name(&module.text));
        return module.map_or(Vec::new(), |module| vec!["-m", &module.text]);
    }
    let file = first.text.rsplit('/').next().filter(|file| is_name(file));
    Vec::from_iter(file.filter(|file| file.rsplit_once('.').is_some_and(|(_, ending)| lists(SCRIPT_ENDINGS, ending))))
}

fn is_name(word: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&word.len())
        && !word.starts_with('-')
        && word.chars().all(|it| it.is_alphanumeric() || "-_.:+".contains(it))
}
