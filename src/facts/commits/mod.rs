//! The commits and pull requests that a session's commands made.
//!
//! The command says what was attempted, and its output and exit code say what came of it. Neither is enough alone: git
//! can be quiet, a pipe hides its exit code, and a script that failed may have committed first.

mod attempts;
mod printed;

use attempts::{Attempt, Voice, has_word, subcommand};
use foldhash::{HashMap, HashSet};
use printed::{Printed, Summary};

use crate::session::{Action, Activity, Commit, Outcome, SessionIndex, Text, Tool};
use crate::shell::{self, Command, Script};

/// A command without any of these is not worth parsing.
const TELLTALES: [&str; 5] = ["commit", "cherry-pick", "revert", "gh ", "glab "];

/// Fills in an activity's `commits` and `opened_requests`. It needs the items, with their whole output.
pub fn fill(index: &SessionIndex, activity: &mut Activity) {
    let mut operations = activity.operations_by_call();
    let in_background = activity.job_starters();
    let mut commits = Vec::new();
    let mut requests = Vec::new();
    for item in activity.items.iter().filter(|item| !item.place.is_inherited) {
        let Some(tools) = item.tool_id().and_then(|id| operations.remove(id)) else { continue };
        let scripts: Vec<(&Tool, Script)> = tools.into_iter().filter_map(|it| Some((it, parse(index, it)?))).collect();
        let commands = || scripts.iter().flat_map(|(_, script)| &script.commands);
        let output = item.plain_text().unwrap_or_default();
        if commands().any(opens_request) {
            let addresses = printed::request_addresses(output).into_iter();
            requests.extend(addresses.map(|address| (item.place.event, Text::stand_in(address))));
        }
        let mut attempts = Vec::new();
        for (tool, script) in &scripts {
            attempts.extend(attempts::find(script).into_iter().map(|attempt| (*tool, attempt)));
        }
        if attempts.is_empty() {
            continue;
        }
        let evidence =
            Evidence::new(output, commands(), item.tool_id().is_some_and(|id| in_background.contains_key(id)));
        commits.extend(evidence.commits(&attempts));
    }
    activity.commits = commits;
    activity.opened_requests = requests;
}

fn parse(index: &SessionIndex, tool: &Tool) -> Option<Script> {
    let command = tool.argument.as_ref().filter(|_| tool.action == Action::Run)?;
    let folder = tool.folder.as_deref().or(index.project.as_deref());
    TELLTALES.iter().any(|word| command.contains(word)).then(|| shell::parse(command, folder))
}

fn opens_request(command: &Command) -> bool {
    let mut pairs = command.arguments().windows(2).map(|pair| (command.program(), &*pair[0].text, &*pair[1].text));
    pairs.any(|words| matches!(words, ("gh", "pr", "create" | "new") | ("glab", "mr", "create" | "new")))
}

/// What one call tells of its attempts to commit. The steps of a script share its output.
struct Evidence<'a> {
    printed: Printed<'a>,
    is_refused: bool,
    /// Changed files were counted, and no other command would have counted them.
    has_statistics: bool,
    /// The call answered before its command had run.
    is_in_background: bool,
}

impl<'a> Evidence<'a> {
    fn new<'c>(output: &'a str, commands: impl Iterator<Item = &'c Command> + Clone, is_in_background: bool) -> Self {
        let printed = Printed::read(output);
        let is_status =
            |it: &&Command| subcommand(it) == "status" && !has_word(it, &["-s", "-sb", "--short", "--porcelain"]);
        let counts_files = |it: &Command| matches!(subcommand(it), "diff" | "show" | "pull" | "merge");
        Evidence {
            is_refused: printed.has_refusal || printed.nothing_staged > commands.clone().filter(is_status).count(),
            has_statistics: printed.has_statistics && !commands.clone().any(counts_files),
            is_in_background,
            printed,
        }
    }

    fn commits(&self, attempts: &[(&Tool, Attempt)]) -> Vec<Commit> {
        let mut commits = Vec::new();
        let mut made = HashSet::default();
        for ((tool, attempt), summaries) in attempts.iter().zip(self.summaries_of(attempts)) {
            let commit = Commit {
                event: tool.event,
                at: tool.span.start,
                folder: attempt.folder.as_deref().map(Text::stand_in),
                subject: attempt.subject.as_deref().map(Text::stand_in),
                logged_subject: None,
                hash: None,
                branch: None,
                is_amend: attempt.is_amend,
                has_taken_effect: true,
            };
            // A second attempt with the same subject is a retry, as in `git commit … || git commit --no-verify …`.
            let key = (&attempt.folder, &attempt.subject, attempt.is_amend);
            if summaries.is_empty() {
                let hash = attempt.subject.as_deref().and_then(|subject| self.printed.logged_hash(subject));
                let has_taken_effect = self.has_committed(tool, attempt, hash.is_some()) && made.insert(key);
                commits.push(Commit {
                    hash: hash.filter(|_| has_taken_effect).map(Text::stand_in),
                    logged_subject: self.printed.first_logged.filter(|_| commit.subject.is_none()).map(Text::stand_in),
                    has_taken_effect,
                    ..commit
                });
                continue;
            }
            made.insert(key);
            commits.extend(summaries.into_iter().map(|summary| Commit {
                subject: Some(Text::stand_in(summary.subject)),
                hash: Some(Text::stand_in(summary.hash)),
                branch: summary.branch.map(Text::stand_in),
                ..commit.clone()
            }));
        }
        commits
    }

    /// Shares the summaries out: by subject, then in order, and what is left to the last attempt that got one.
    fn summaries_of(&self, attempts: &[(&Tool, Attempt)]) -> Vec<Vec<&Summary<'a>>> {
        let mut shares = vec![Vec::new(); attempts.len()];
        let mut by_subject: HashMap<&str, Vec<usize>> = HashMap::default();
        for (position, (_, attempt)) in attempts.iter().enumerate().rev() {
            attempt.subject.iter().for_each(|subject| by_subject.entry(subject).or_default().push(position));
        }
        let mut unmatched = Vec::new();
        for summary in &self.printed.summaries {
            match by_subject.get_mut(summary.subject).and_then(Vec::pop) {
                Some(position) => shares[position].push(summary),
                None => unmatched.push(summary),
            }
        }
        let mut open: Vec<usize> = (0..attempts.len()).filter(|at| shares[*at].is_empty()).collect();
        if open.iter().any(|at| attempts[*at].1.voice != Voice::Silent) {
            open.retain(|at| attempts[*at].1.voice != Voice::Silent);
        }
        for (number, summary) in unmatched.into_iter().enumerate() {
            shares[open.get(number).or(open.last()).copied().unwrap_or(attempts.len() - 1)].push(summary);
        }
        shares
    }

    /// Whether an attempt for which git printed no summary made a commit.
    fn has_committed(&self, tool: &Tool, attempt: &Attempt, is_in_log: bool) -> bool {
        let has_exited_well = tool.outcome == Outcome::Succeeded && attempt.decides_exit_code;
        // The subject can hold a variable, and then differs from what a log shows.
        let would_be_in_log = attempt.is_logged && attempt.subject.as_ref().is_some_and(|it| !it.contains('$'));
        match attempt.voice {
            _ if tool.outcome == Outcome::Denied || self.is_in_background => false,
            Voice::Whole if !self.printed.summaries.is_empty() => false,
            _ if has_exited_well => true,
            _ if self.is_refused => false,
            _ if is_in_log || attempt.guards_push && self.printed.has_failed_push => true,
            Voice::Whole | Voice::Filtered => self.has_statistics,
            Voice::Silent => tool.has_taken_effect() && !would_be_in_log,
        }
    }
}
