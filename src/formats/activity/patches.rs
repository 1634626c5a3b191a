//! Makes edits of the patches that commands hand to `apply_patch`, `git apply` or `patch`, and of the text that
//! `cat` or `tee` writes from a here-document.

use foldhash::HashSet;

use crate::formats::agents::edits;
use crate::session::{Action, Activity, Change, Edit, Intake, SessionIndex, Text, Tool};
use crate::shell::{self, Command, Script};

/// With one of these options, the files do not change as the diff says.
const NOT_APPLYING: [&str; 8] =
    ["--check", "--stat", "--numstat", "--summary", "--cached", "--dry-run", "-R", "--reverse"];

pub fn find_shell_patches(index: &SessionIndex, activity: &mut Activity, intake: Intake) {
    // Codex records a patch that a script sends through the shell as a step of its own.
    let with_edits = activity.steps.iter().filter(|step| !step.edits.is_empty());
    let recorded: HashSet<_> =
        with_edits.flat_map(|step| step.edits.iter().map(|edit| (step.within.clone(), file_name(edit)))).collect();
    for tool in activity.tools.iter_mut().chain(&mut activity.steps).filter(|tool| may_edit(tool)) {
        let folder = tool.folder.as_deref().or(index.project.as_deref());
        let script = shell::parse(tool.argument.as_deref().unwrap_or_default(), folder);
        let mut is_only_patch = true;
        for (position, command) in script.commands.iter().enumerate() {
            let patched = edits_of(&script, command, intake);
            let written = written_by(&script, position, intake);
            is_only_patch &= !patched.is_empty() || (written.is_empty() && matches!(command.program(), "cd" | "cat"));
            let is_new = |edit: &Edit| !recorded.contains(&(tool.within.clone(), file_name(edit)));
            tool.edits.extend(patched.into_iter().chain(written).filter(is_new));
        }
        if let Some(first) = tool.edits.first().filter(|_| is_only_patch) {
            tool.action = Action::Edit;
            tool.argument = Some(first.path.clone());
        }
    }
}

fn may_edit(tool: &Tool) -> bool {
    let has_patch = |command: &str| command.contains("*** Begin Patch") || command.contains("\n+++ ");
    // Most here-documents hold the message of a commit, and are not worth parsing.
    let writes = |line: &str| line.contains("<<") && (line.contains('>') || line.contains("tee"));
    let may_edit = |command: &str| {
        has_patch(command) || (command.contains("<<") && command.replace("\\\n", " ").lines().any(writes))
    };
    tool.action == Action::Run && tool.edits.is_empty() && tool.argument.as_deref().is_some_and(may_edit)
}

/// The files that the command at `position` fills with a text that the script holds.
fn written_by(script: &Script, position: usize, intake: Intake) -> Vec<Edit> {
    let command = &script.commands[position];
    let Some(text) = script.input_of(command).filter(|_| command.host.is_none()) else { return Vec::new() };
    let named = || command.arguments().iter().filter(|word| !word.text.starts_with('-'));
    if !(command.program() == "tee" || (command.program() == "cat" && named().next().is_none())) {
        return Vec::new();
    }
    // `>&2` names a descriptor and no file.
    let output = command.redirections.iter().rfind(|it| it.takes_output()).filter(|it| !it.operator.ends_with('&'));
    let files = named().chain(output.map(|redirection| &redirection.target));
    let paths = files.filter_map(|file| command.path(file).or_else(|| file.known().map(str::to_owned)));
    let edit = |path: String| Edit {
        path: intake.whole(&path),
        change: intake.body(&text.text).map(|after| Change::Replacement { before: Text::default(), after }),
        outlives_failure: position + 1 < script.commands.len(),
    };
    paths.filter(|path| !path.starts_with("/dev/")).map(edit).collect()
}

fn file_name(edit: &Edit) -> String {
    edit.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
}

fn edits_of(script: &Script, command: &Command, intake: Intake) -> Vec<Edit> {
    let words = || command.arguments().iter().map(|word| &*word.text);
    let input = script.input_of(command).map_or("", |input| &input.text);
    // `-p1` takes one folder off the start of each path.
    let stripped = words().find_map(|word| word.strip_prefix("-p")?.parse().ok());
    let is_git_apply = command.git_words().first().is_some_and(|word| word.text == "apply");
    let mut edits = match command.program() {
        _ if command.host.is_some() || words().any(|word| NOT_APPLYING.contains(&word)) => Vec::new(),
        "apply_patch" | "applypatch" => edits::of_patch(words().next().unwrap_or(input), intake),
        "patch" => edits::of_unified_diff(input, stripped.unwrap_or(0), intake),
        _ if is_git_apply => edits::of_unified_diff(input, stripped.unwrap_or(1), intake),
        _ => Vec::new(),
    };
    for edit in &mut edits {
        if let Some(path) = shell::resolve(command.folder.as_deref(), &edit.path) {
            edit.path = intake.whole(&path);
        }
    }
    edits
}
