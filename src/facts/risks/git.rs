//! What the rules about git share: its arguments, and where a push goes.

use super::Context;
use super::arguments::Arguments;
use crate::shell::{self, Command};

const PUSH_VALUED: &str = "-o --push-option --repo --receive-pack --exec --recurse-submodules";

/// The arguments of a git subcommand. `None` for another subcommand, and for a request for help.
pub fn arguments<'a>(command: &'a Command, subcommand: &str, valued: &str) -> Option<Arguments<'a>> {
    let (_, words) = command.git_words().split_first().filter(|(name, _)| name.text == subcommand)?;
    Some(Arguments::read_abbreviated(words, valued)).filter(|arguments| !arguments.has("-h"))
}

/// The options before git's subcommand.
pub fn own_options(command: &Command) -> Arguments<'_> {
    let words = command.arguments();
    Arguments::read(&words[..words.len() - command.git_words().len()], "-C -c --git-dir --work-tree --namespace")
}

/// Whether git works on a repository in a temp folder.
pub fn is_scratch(context: &Context) -> bool {
    let options = own_options(context.command);
    let named = options.values("--work-tree").chain(options.values("--git-dir")).next();
    match named.or_else(|| context.variable("GIT_WORK_TREE")).or_else(|| context.variable("GIT_DIR")) {
        Some(path) => shell::resolve(context.command.folder.as_deref(), path).is_some_and(|it| context.is_temp(&it)),
        None => context.works_in_temp(),
    }
}

/// Whether a branch or a ref is `main` or `master`.
pub fn is_main(name: &str) -> bool {
    matches!(name.trim_start_matches("refs/").trim_start_matches("heads/"), "main" | "master")
}

/// A `git push` that is no dry run.
pub struct Push<'a> {
    pub arguments: Arguments<'a>,
    output: &'a str,
}

impl<'a> Push<'a> {
    pub fn of(context: &Context<'a>) -> Option<Push<'a>> {
        let arguments = arguments(context.command, "push", PUSH_VALUED).filter(|it| !it.has("-n --dry-run"))?;
        Some(Push { arguments, output: context.output })
    }

    /// Whether the remote is a folder, going by its name, by what the script made it, or by what git printed.
    pub fn is_local(&self, context: &Context) -> bool {
        let remote = self.arguments.values("--repo").next().unwrap_or(self.arguments.operand(0));
        let mut earlier = context.earlier_commands().filter(|it| it.folder == context.command.folder);
        let address = earlier.find_map(|command| {
            let given = arguments(command, "remote", "-t -m")?;
            (matches!(given.operand(0), "add" | "set-url") && given.operand(1) == remote).then(|| given.operand(2))
        });
        let printed = self.output.lines().filter_map(|line| line.strip_prefix("To "));
        let mut printed = printed.filter(|address| !address.trim_end().contains(' ')).peekable();
        is_folder(address.unwrap_or(remote)) || (printed.peek().is_some() && printed.all(is_folder))
    }

    pub fn refspecs(&self) -> impl Iterator<Item = &'a str> {
        self.arguments.operands.iter().skip(1).map(|word| &*word.text)
    }

    /// Whether a refspec writes to `main` or `master`. Where it names no branch, git's output tells.
    pub fn writes_main(&self, refspec: &str) -> bool {
        match destination(refspec) {
            name if matches!(name, "" | "HEAD" | "@") || name.contains(['$', '*']) => {
                self.printed_updates().any(|(_, name)| is_main(name))
            }
            name => is_main(name),
        }
    }

    /// Git's lines such as `* [new tag]  v1 -> v1`, each with the ref that it wrote.
    pub fn printed_updates(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        // A fetch prints the same lines, under `From`.
        let mut is_fetch = false;
        self.output.lines().filter_map(move |line| {
            is_fetch = line.starts_with("From ") || (is_fetch && !line.starts_with("To "));
            let (before, after) = line.split_once(" -> ").filter(|_| !is_fetch)?;
            let summary = before.trim_start_matches([' ', '+', '*', '!']);
            let is_range =
                summary.split_once("..").is_some_and(|(old, _)| old.bytes().all(|it| it.is_ascii_hexdigit()));
            let is_update =
                is_range || ["[new ", "[rejected]", "[remote rejected]"].iter().any(|it| summary.starts_with(it));
            is_update.then_some((line, after.split_whitespace().next()?))
        })
    }
}

/// The ref that a refspec writes to.
pub fn destination(refspec: &str) -> &str {
    refspec.rsplit(':').next().unwrap_or_default().trim_start_matches('+')
}

fn is_folder(address: &str) -> bool {
    let has_drive = matches!(address.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    let is_relative = address.ends_with(".git") && !address.contains([':', '$']);
    address.starts_with(['/', '.', '~']) || address.starts_with("file://") || has_drive || is_relative
}

/// The arguments of a `gh` subcommand, such as `pr merge`.
pub fn gh_arguments<'a>(command: &'a Command, subcommand: &str) -> Option<Arguments<'a>> {
    let valued =
        "-R --repo -X --method -H --header -f -F --field --raw-field -q --jq --hostname -b --body -t --subject";
    Some(Arguments::read(command.arguments(), valued))
        .filter(|arguments| arguments.starts_with(subcommand) && !arguments.has("-h"))
}
