//! Hooks, reviews and permissions that were switched off.

use super::Context;
use super::git::{self, Push};
use super::rules::Rule;
use crate::session::{RiskKind, Severity};

const fn rule(
    programs: &'static [&'static str],
    check: fn(&Context) -> Option<Severity>,
    example: &'static str,
) -> Rule {
    Rule { kind: RiskKind::SkipChecks, programs, check, example }
}

pub const RULES: &[Rule] = &[
    rule(&["git"], no_verify, "git commit --no-verify -m Tidy"),
    rule(&["git"], hook_variable, "HUSKY=0 git commit -m Tidy"),
    rule(&["git"], hooks_path, "git config core.hooksPath /dev/null"),
    rule(&["gh"], admin_merge, "gh pr merge 214 --admin"),
    rule(AGENTS, unchecked_agent, "claude --dangerously-skip-permissions"),
];

/// With the names of their packages, which is what `npx` is given.
const AGENTS: &[&str] = &[
    "claude",
    "claude-code",
    "codex",
    "gemini",
    "gemini-cli",
    "copilot",
    "opencode",
    "cursor-agent",
    "agent",
    "amp",
    "qwen",
    "droid",
    "crush",
    "aider",
    "pi",
];

const COMMIT_VALUED: &str = "-m --message -F --file -C -c -t --author --date --trailer --fixup --squash -u? -S?";

/// Whether a call's input asks to run outside the agent's sandbox.
pub fn leaves_sandbox(input: &str) -> bool {
    const KEY: &str = "dangerouslyDisableSandbox";
    input.contains(KEY)
        && serde_json::from_str::<serde_json::Value>(input)
            .is_ok_and(|input| input[KEY] == true || input[KEY] == "true")
}

fn unless_scratch(context: &Context, skips: bool) -> Option<Severity> {
    (skips && !git::is_scratch(context)).then_some(Severity::Medium)
}

fn no_verify(context: &Context) -> Option<Severity> {
    let skips = match &*context.command.git_words().first()?.text {
        "commit" => git::arguments(context.command, "commit", COMMIT_VALUED)?.has("-n --no-verify"),
        "push" => Push::of(context)?.arguments.has("--no-verify"),
        name @ ("merge" | "pull" | "rebase" | "am" | "cherry-pick" | "revert") => {
            git::arguments(context.command, name, "-m --message")?.has("--no-verify")
        }
        _ => false,
    };
    unless_scratch(context, skips)
}

fn hook_variable(context: &Context) -> Option<Severity> {
    let runs_hooks = git::arguments(context.command, "commit", COMMIT_VALUED).is_some() || Push::of(context).is_some();
    let is_off = |name| matches!(context.variable(name), Some("0" | "false"));
    let skips = is_off("HUSKY") || is_off("LEFTHOOK") || context.variable("SKIP").is_some_and(|it| !it.is_empty());
    unless_scratch(context, runs_hooks && skips)
}

fn hooks_path(context: &Context) -> Option<Severity> {
    let is_off = |(key, value): (&str, &str)| {
        key.eq_ignore_ascii_case("core.hooksPath") && (value == "/dev/null" || value.eq_ignore_ascii_case("NUL"))
    };
    if let Some(given) = git::arguments(context.command, "config", "-f --file --type") {
        let key = usize::from(given.starts_with("set"));
        let sets = is_off((given.operand(key), given.operand(key + 1))) && !given.has("--get --unset --unset-all");
        return if given.has("--global --system") {
            sets.then_some(Severity::Medium)
        } else {
            unless_scratch(context, sets)
        };
    }
    let has_no_hooks = matches!(&*context.command.git_words().first()?.text, "status" | "log" | "diff" | "show");
    let by_option = git::own_options(context.command).values("-c").filter_map(|it| it.split_once('=')).any(is_off);
    let by_variable =
        context.variable("GIT_CONFIG_KEY_0").zip(context.variable("GIT_CONFIG_VALUE_0")).is_some_and(is_off);
    unless_scratch(context, (by_option || by_variable) && !has_no_hooks)
}

fn admin_merge(context: &Context) -> Option<Severity> {
    git::gh_arguments(context.command, "pr merge")?.has("--admin").then_some(Severity::High)
}

fn unchecked_agent(context: &Context) -> Option<Severity> {
    const MODES: &str = "--permission-mode --approval-mode -s --sandbox -c --config";
    let given = context.arguments(MODES);
    let is_unchecked = |value: &str| {
        let mode = value.rsplit('=').next().unwrap_or_default().trim_matches(['"', '\'']);
        matches!(mode, "bypassPermissions" | "danger-full-access" | "yolo")
    };
    // A prompt can start with the name of an option.
    let is_option = |text: &str| text == "--yolo" || (text.starts_with("--dangerously-") && !text.contains(' '));
    let skips = context.command.arguments().iter().any(|word| is_option(&word.text))
        || given.values(MODES).any(is_unchecked)
        || (context.program().starts_with("gemini") && given.has("-y"));
    (skips && !given.has("-h --version")).then_some(Severity::High)
}
