//! The commits and pull requests that a session made, as its commands' output tells.

use std::sync::LazyLock;

use regex::Regex;

use crate::session::{Action, Activity, EventNo, Item, Outcome, Tool};

pub struct Commit {
    /// The hash is unknown where git was told to be quiet.
    pub hash: Option<String>,
    pub branch: Option<String>,
    pub subject: Option<String>,
    pub event: EventNo,
}

pub struct PullRequest {
    pub url: String,
    pub event: Option<EventNo>,
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// A command that makes commits, where a command can start, with the options that follow it.
static COMMITS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:rtk\s+)?git\s+(?:-[Cc]\s+\S+\s+)*(?:commit|cherry-pick|revert)\b(?<options>[^\n;&|\x22']*)",
    )
});
/// What git prints for each commit: `[main 1a2b3c4] Subject`.
static MADE_COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\[(?<branch>[^\s\]]+)(?: \([^)]*\)| HEAD)? (?<hash>[0-9a-f]{7,40})\] (?<subject>.*)")
});
static MESSAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\s-\w*m\s*["'](?:\$\(cat <<\S+\s+)?(?<subject>[^"'\n]+)"#));
static OPENS_REQUEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:gh\s+pr|glab\s+mr)\s+create\b"));
/// The address that a command that opens a pull request prints, on a line of its own.
static REQUEST_URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*(?<url>https://\S+/(?:pull|merge_requests)/\d+)\s*$"));

/// The session's own commands, each with the output of the call that ran it.
fn commands<'a>(activity: &'a Activity, items: &'a [Item]) -> Vec<(&'a Item, Vec<&'a Tool>)> {
    let mut operations = activity.operations_by_call();
    let own = items.iter().filter(|item| !item.place.is_inherited);
    let mut commands: Vec<_> = own.filter_map(|item| Some((item, operations.remove(item.tool_id()?)?))).collect();
    for (_, tools) in &mut commands {
        tools.retain(|tool| tool.action == Action::Run && tool.argument.is_some());
    }
    commands
}

fn command(tool: &Tool) -> &str {
    tool.argument.as_deref().unwrap_or_default()
}

pub fn commits(activity: &Activity, items: &[Item]) -> Vec<Commit> {
    let mut commits = Vec::new();
    for (item, mut tools) in commands(activity, items) {
        tools.retain(|tool| COMMITS.is_match(command(tool)));
        if tools.is_empty() {
            continue;
        }
        let known = commits.len();
        commits.extend(MADE_COMMIT.captures_iter(item.plain_text().unwrap_or_default()).map(|made| Commit {
            hash: Some(made["hash"].to_owned()),
            branch: Some(made["branch"].to_owned()),
            subject: Some(made["subject"].trim_end().to_owned()),
            event: item.place.event,
        }));
        if commits.len() == known {
            commits.extend(tools.into_iter().filter_map(quiet_commit));
        }
    }
    commits
}

/// A quiet commit prints nothing, so only its command's success tells of it.
fn quiet_commit(tool: &Tool) -> Option<Commit> {
    let options = COMMITS.captures(command(tool))?.name("options")?;
    let is_quiet = |option: &str| {
        option == "--quiet" || (!option.starts_with("--") && option.starts_with('-') && option.contains('q'))
    };
    if tool.outcome != Outcome::Succeeded || !options.as_str().split_whitespace().any(is_quiet) {
        return None;
    }
    let subject = MESSAGE.captures(&command(tool)[options.start()..]).map(|message| message["subject"].to_owned());
    Some(Commit { hash: None, branch: None, subject, event: tool.event })
}

/// The pull requests that a command opened, and those that the program itself links to the session.
pub fn pull_requests(activity: &Activity, items: &[Item]) -> Vec<PullRequest> {
    let mut found = Vec::new();
    for (item, tools) in commands(activity, items) {
        if tools.iter().any(|tool| OPENS_REQUEST.is_match(command(tool)) && !tool.outcome.is_error()) {
            let urls = REQUEST_URL.captures_iter(item.plain_text().unwrap_or_default());
            found.extend(
                urls.map(|printed| PullRequest { url: printed["url"].to_owned(), event: Some(item.place.event) }),
            );
        }
    }
    found.extend(activity.pull_requests.iter().map(|url| PullRequest { url: url.to_string(), event: None }));
    let mut distinct: Vec<PullRequest> = Vec::new();
    for request in found {
        if distinct.iter().all(|known| known.url != request.url) {
            distinct.push(request);
        }
    }
    distinct
}
