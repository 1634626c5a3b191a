//! Work that git was told to throw away.

use super::arguments::Arguments;
use super::rules::Rule;
use super::{Context, git};
use crate::session::{RiskKind, Severity};
use crate::shell::Word;

const fn rule(check: fn(&Context) -> Option<Severity>, example: &'static str) -> Rule {
    Rule { kind: RiskKind::Discard, programs: &["git"], check, example }
}

pub const RULES: &[Rule] = &[
    rule(|it| arguments(it, "reset", "")?.has("--hard").then_some(Severity::Medium), "git reset --hard HEAD~1"),
    rule(checkout, "git checkout -- src/cart.go"),
    rule(restore, "git restore src/cart.go"),
    rule(switch, "git switch --discard-changes main"),
    rule(clean, "git clean -fd"),
    rule(stash, "git stash drop"),
    rule(branch, "git branch -D coupons"),
    rule(worktree, "git worktree remove --force ../review"),
];

/// Nothing of worth is lost in a scratch repository.
fn arguments<'a>(context: &Context<'a>, subcommand: &str, valued: &str) -> Option<Arguments<'a>> {
    git::arguments(context.command, subcommand, valued).filter(|_| !git::is_scratch(context))
}

/// Taking one side of a conflict is how a merge is resolved.
const SIDES: &str = "--ours --theirs -2 -3";

fn checkout(context: &Context) -> Option<Severity> {
    let given = arguments(context, "checkout", "-b -B --orphan --conflict").filter(|it| !it.has(SIDES))?;
    let paths = match (given.separator, &given.operands[..]) {
        _ if given.has("-b -B --orphan --detach -t --track") => &[],
        (Some(separator), operands) => &operands[separator..],
        (None, operands @ [first, ..]) if is_path(context, &first.text) => operands,
        (None, operands) => operands.get(1..).unwrap_or_default(),
    };
    if !paths.is_empty() {
        Some(extent(context, paths))
    } else if given.has("--pathspec-from-file") || (given.separator.is_some() && is_fed(context)) {
        Some(Severity::Low)
    } else {
        given.has("-f --force").then_some(Severity::Medium)
    }
}

/// Whether a word that may be a branch or a path is a path. Only the repository knows, so its shape has to tell.
fn is_path(context: &Context, word: &str) -> bool {
    let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_extension = !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_alphabetic());
    let cannot_be_ref = word.starts_with(['.', '/']) || word.ends_with(['/', '*']);
    cannot_be_ref || (has_extension && !context.output.contains(&format!("branch '{word}'")))
}

fn restore(context: &Context) -> Option<Severity> {
    let given = arguments(context, "restore", "-s --source --conflict").filter(|it| !it.has(SIDES))?;
    let only_unstages = given.has("-S --staged") && !given.has("-W --worktree");
    let has_paths = !given.operands.is_empty() || given.has("--pathspec-from-file") || is_fed(context);
    (has_paths && !only_unstages).then(|| extent(context, &given.operands))
}

fn switch(context: &Context) -> Option<Severity> {
    arguments(context, "switch", "-c -C")?.has("--discard-changes -f --force").then_some(Severity::Medium)
}

fn clean(context: &Context) -> Option<Severity> {
    let given = arguments(context, "clean", "-e --exclude")?;
    let is_everything = given.operands.is_empty() && !is_fed(context);
    let severity = if is_everything { Severity::Medium } else { extent(context, &given.operands) };
    (given.has("-f --force") && !given.has("-n --dry-run")).then_some(severity)
}

fn stash(context: &Context) -> Option<Severity> {
    matches!(arguments(context, "stash", "-m --message")?.operand(0), "drop" | "clear").then_some(Severity::Low)
}

fn branch(context: &Context) -> Option<Severity> {
    let given = arguments(context, "branch", "-u --format --sort")?;
    (given.has("-D") || (given.has("-d --delete") && given.has("-f --force"))).then_some(Severity::Low)
}

fn worktree(context: &Context) -> Option<Severity> {
    let given = git::arguments(context.command, "worktree", "")?;
    let path = given.operands.get(1).and_then(|word| context.path_so_far(word));
    let is_scratch = path.map_or_else(|| git::is_scratch(context), |path| context.is_temp(&path));
    (given.starts_with("remove") && given.has("-f --force") && !is_scratch).then_some(Severity::Medium)
}

/// Whether `xargs` adds the paths.
fn is_fed(context: &Context) -> bool {
    context.command.wrappers.iter().any(|wrapper| wrapper.program() == "xargs")
}

fn extent(context: &Context, paths: &[&Word]) -> Severity {
    let is_whole_tree = |word: &&Word| {
        matches!(&*word.text, "." | "./" | "*" | "./*" | ":/" | ":/." | ":(top)")
            || context.command.path(word).is_some_and(|path| Some(&*path) == context.project)
    };
    if paths.iter().any(is_whole_tree) { Severity::Medium } else { Severity::Low }
}
