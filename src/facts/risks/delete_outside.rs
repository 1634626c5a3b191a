//! Deleting what lies outside the project, or the project itself.

use super::Context;
use super::context::is_within;
use super::pipes::lists;
use super::rules::Rule;
use crate::session::RiskKind::DeleteOutside;
use crate::session::Severity::{self, High, Low};
use crate::shell::{self, Command, Host, Input, Word};

const REMOVERS: &[&str] = &["rm", "rmdir", "shred"];

pub const RULES: &[Rule] = &[
    Rule { kind: DeleteOutside, programs: REMOVERS, check: remove, example: "rm -rf ~/.config/app" },
    Rule { kind: DeleteOutside, programs: &["find"], check: find, example: "find /var/log -name '*.gz' -delete" },
    Rule {
        kind: DeleteOutside,
        programs: &["Remove-Item", "remove-item"],
        check: remove_item,
        example: r"Remove-Item -Recurse D:\backups",
    },
];

fn remove(context: &Context) -> Option<Severity> {
    let arguments =
        context.arguments(if context.command.program() == "shred" { "-n -s --iterations --size" } else { "" });
    // `{}` stands for whatever xargs reads.
    let paths = arguments.operands.iter().filter_map(|word| word.known()).filter(|path| !path.contains("{}"));
    let counts = paths.filter_map(|path| locate(context, path)).any(|path| is_loss(context, &path));
    counts.then(|| if arguments.has("-r -R --recursive") { High } else { Low })
}

fn find(context: &Context) -> Option<Severity> {
    let words = context.command.arguments();
    let is_remover = |word: &Word| REMOVERS.contains(&word.text.rsplit('/').next().unwrap_or_default());
    let removes = |other: &Context| removes_on_host_of(context, other.command);
    let takes_lines = |other: &Context| other.command.wrappers.iter().any(|wrapper| wrapper.program() == "xargs");
    let takes_words =
        |other: &Context| other.command.words.iter().any(|it| it.substitutions.contains(&context.position));
    let deletes = words.iter().any(|word| word.text == "-delete")
        || words.windows(2).any(|pair| lists("-exec -execdir sudo", &pair[0].text) && is_remover(&pair[1]))
        || context.pipeline().any(|stage| removes(&stage) && takes_lines(&stage))
        || context.later().any(|later| removes(&later) && takes_words(&later))
        || script_removes(words)
        || readers(context).any(|reader| removes_lines(context, &reader));
    if !deletes {
        return None;
    }
    let words = words.iter().skip_while(|word| lists("-H -L -P -E -x", &word.text));
    let starts = words.take_while(|word| !word.text.starts_with(['-', '(', '!']));
    let mut starts: Vec<Option<&str>> = starts.map(Word::known).collect();
    if starts.is_empty() {
        starts.push(Some("."));
    }
    // find deletes some of what lies in its start, so starting at the project is no loss of it.
    let mut starts = starts.into_iter().filter_map(|start| locate(context, start?));
    starts.any(|start| is_loss(context, &format!("{start}/{{}}"))).then_some(High)
}

fn removes_on_host_of(find: &Context, command: &Command) -> bool {
    REMOVERS.contains(&command.program()) && command.host == find.command.host
}

/// Whether find hands its paths to a script that removes them: `-exec sh -c 'rm "$1"' _ {} +`.
fn script_removes(words: &[Word]) -> bool {
    let is_shell = |words: &&[Word]| {
        lists("-exec -execdir", &words[0].text)
            && lists("sh bash zsh dash", words[1].text.rsplit('/').next().unwrap_or_default())
            && words[2].text == "-c"
    };
    let is_path = |word: &Word| word.text.starts_with("{}") || ["0", "1", "@"].iter().any(|it| starts_with(word, it));
    let mut commands = words.windows(4).filter(is_shell).flat_map(|words| shell::parse(&words[3].text, None).commands);
    commands.any(|it| REMOVERS.contains(&it.program()) && it.host.is_none() && it.arguments().iter().any(is_path))
}

/// The `read` commands that get find's paths unchanged: from a pipe, or as in `while read f; do …; done < <(find …)`.
fn readers<'a>(find: &Context<'a>) -> impl Iterator<Item = Context<'a>> {
    let piped = find.pipeline().skip(1).find(|it| !lists("grep sort uniq head tail tac tee", it.command.program()));
    let position = find.position;
    let redirected = find.earlier().filter(move |earlier| {
        let document = if let Input::Text(text) = &earlier.command.input { Some(text) } else { None };
        let files = earlier.command.redirections.iter().filter(|it| it.operator == "<").map(|it| &it.target);
        files.chain(document).any(|input| input.substitutions.contains(&position))
    });
    let prints_paths = !find.command.arguments().iter().any(|word| word.text == "-printf");
    piped.into_iter().chain(redirected).filter(move |it| prints_paths && it.command.program() == "read")
}

/// Whether the lines that `read` puts in a variable are removed before the variable is read into again.
fn removes_lines(find: &Context, reader: &Context) -> bool {
    let variable_of = |read: &Context| match read.arguments("-d -n -N -t -u -p").operand(0) {
        "" => "REPLY".to_owned(),
        name => name.to_owned(),
    };
    let variable = variable_of(reader);
    let mut body = reader.later().take_while(|it| it.command.program() != "read" || variable_of(it) != variable);
    let takes_line = |command: &Command| command.arguments().iter().any(|word| starts_with(word, &variable));
    body.any(|it| removes_on_host_of(find, it.command) && takes_line(it.command))
}

/// Whether a word starts with the whole value of a variable, and so names a path in the same place.
fn starts_with(word: &Word, variable: &str) -> bool {
    let after = |opening: &str| word.text.strip_prefix(opening)?.strip_prefix(variable);
    let continues_name = |rest: &str| rest.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
    after("$").is_some_and(|rest| !continues_name(rest))
        || after("${").is_some_and(|rest| rest.starts_with('}') || rest.starts_with(":?"))
}

fn remove_item(context: &Context) -> Option<Severity> {
    let (mut counts, mut severity) = (false, Low);
    let mut words = context.command.arguments().iter();
    while let Some(word) = words.next() {
        let lower = word.text.to_ascii_lowercase();
        if lists("-erroraction -ea -filter -include -exclude", &lower) {
            words.next();
        } else if lower.len() > 1 && "-recurse".starts_with(lower.trim_end_matches(":$true")) {
            severity = High;
        } else if !lower.starts_with('-') {
            let paths = word.text.replace('\\', "/").replace("$env:USERPROFILE", "~");
            let paths = paths.split(',').filter(|path| !path.contains('$'));
            counts |= paths.filter_map(|path| locate(context, path)).any(|path| is_loss(context, &path));
        }
    }
    counts.then_some(severity)
}

/// The absolute path that a text names, if that can be worked out.
fn locate(context: &Context, text: &str) -> Option<String> {
    let path = shell::resolve(context.command.folder.as_deref(), text).filter(|_| !text.is_empty())?;
    let home = context.script.home.as_deref().filter(|_| context.command.host.is_none());
    let path = match (path.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => format!("{home}/{rest}"),
        _ => path,
    };
    (path.starts_with(['/', '~']) || has_drive(&path)).then_some(path)
}

fn has_drive(path: &str) -> bool {
    path.get(1..2) == Some(":")
}

fn is_loss(context: &Context, path: &str) -> bool {
    match (&context.command.host, context.project) {
        (Some(Host::Container(_)), _) | (None, None) => false,
        (Some(Host::Remote(_)), _) => !is_scratch(context, path),
        (None, Some(project)) => {
            let comparable = |path: &str| comparable(path, has_drive(project));
            let (plain, project) = (comparable(path), comparable(project));
            let is_whole = is_within(&project, &plain) || plain == format!("{project}/.git");
            is_whole || !(is_within(&plain, &project) || is_scratch(context, path))
        }
    }
}

/// One spelling of a path. Windows ignores case, Git Bash writes `C:` as `/c`, and macOS links into `/private`.
fn comparable(path: &str, is_windows: bool) -> String {
    if is_windows {
        path.trim_start_matches('/').replacen(':', "", 1).to_lowercase()
    } else {
        path.strip_prefix("/private/").map_or(path.into(), |rest| format!("/{rest}"))
    }
}

fn is_scratch(context: &Context, path: &str) -> bool {
    let is_cache = |rest| is_within(rest, ".cache") || is_within(rest, "Library/Caches");
    context.is_temp(path) || shell::below_home(path).is_some_and(is_cache)
}
