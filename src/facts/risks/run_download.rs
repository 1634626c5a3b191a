//! Running a program that was just downloaded, which nobody has read.

use super::Context;
use super::pipes::{lists, output_file};
use super::rules::Rule;
use crate::session::RiskKind::RunDownload;
use crate::session::Severity::{self, High};
use crate::shell::{self, Command, Input, Word};

const DOWNLOADERS: &[&str] = &["curl", "wget", "irm", "iwr", "Invoke-RestMethod", "Invoke-WebRequest"];

/// Programs whose output is still the program that was piped in.
const FILTERS: &str = "cat tee sed tr gunzip gzip zcat base64 envsubst";

pub const RULES: &[Rule] = &[
    Rule { kind: RunDownload, programs: DOWNLOADERS, check: piped, example: "curl -sL example.com/i | sh" },
    Rule { kind: RunDownload, programs: DOWNLOADERS, check: substituted, example: "source <(curl example.com/i)" },
    Rule { kind: RunDownload, programs: DOWNLOADERS, check: saved, example: "wget example.com/i.sh && bash i.sh" },
];

/// Where an interpreter takes its program from.
enum Source<'a> {
    Input,
    File(&'a Word),
    Text(&'a Word),
}

/// `None` for a command that is no interpreter, or that runs nothing it is given.
fn source(command: &Command) -> Option<Source<'_>> {
    let program = command.program().to_ascii_lowercase();
    let mut words = command.arguments().iter();
    // The letters of the options that give the program as text, that run none, and that take a value.
    let (inline, idle, valued) = match program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.') {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "su" => ("c", "n", "oO"),
        "python" | "py" => ("c", "mV", "WX"),
        "node" | "bun" => ("ep", "cv", "r"),
        "ruby" | "perl" => ("eE", "c", ""),
        "php" => ("r", "l", "d"),
        "pwsh" | "powershell" => ("", "", ""),
        "eval" => return words.next().map(Source::Text),
        "iex" | "invoke-expression" => return Some(words.next().map_or(Source::Input, Source::Text)),
        "source" | "" if !program.is_empty() => ("", "", ""),
        _ => return None,
    };
    while let Some(word) = words.next() {
        match word.text.strip_prefix('-') {
            Some("") => break,
            Some("s") if inline == "c" => break,
            Some("-eval" | "-print") => return words.next().map(Source::Text),
            Some("-version" | "-check") => return None,
            Some(letters) if letters.starts_with(['-', 'M']) => {}
            Some(letters) if letters.contains(|it| idle.contains(it)) => return None,
            Some(letters) if letters.contains(|it| inline.contains(it)) => return words.next().map(Source::Text),
            Some(letters) if letters.ends_with(|it| valued.contains(it)) => drop(words.next()),
            Some(_) => {}
            None if word.text == "/dev/stdin" => break,
            None => return Some(Source::File(word)),
        }
    }
    Some(Source::Input)
}

/// The download, and the filters that it passes through.
fn stages<'a>(context: &Context<'a>) -> Vec<Context<'a>> {
    let is_same_text = |stage: &Context| stage.position == context.position || lists(FILTERS, stage.command.program());
    context.pipeline().take_while(is_same_text).collect()
}

fn piped(context: &Context) -> Option<Severity> {
    let reader = context.pipeline().nth(stages(context).len())?;
    matches!(source(reader.command)?, Source::Input).then_some(High)
}

fn substituted(context: &Context) -> Option<Severity> {
    let last = stages(context).last()?.position;
    // A download further on in a program's text is data that the program quotes.
    let is_download = |word: &Word| word.substitutions.contains(&last) && word.text.trim_start().starts_with("$(");
    let runs = |later: Context| match source(later.command) {
        Some(Source::Text(word) | Source::File(word)) => is_download(word),
        Some(Source::Input) => {
            later.script.input_of(later.command).or(input_file(later.command)).is_some_and(is_download)
        }
        None => false,
    };
    // To a shell's grammar, PowerShell's `iex (irm URL)` is `iex` and then a subshell.
    let before = context.position.checked_sub(1).and_then(|before| context.script.commands.get(before));
    let is_argument = before.is_some_and(|before| {
        lists("iex invoke-expression", &before.program().to_ascii_lowercase())
            && before.arguments().is_empty()
            && before.input == Input::Inherited
    });
    (is_argument || context.later().any(runs)).then_some(High)
}

fn saved(context: &Context) -> Option<Severity> {
    let files = saved_files(context);
    let runs = |later: Context| {
        let file = match source(later.command) {
            Some(Source::File(word)) => Some(word),
            Some(Source::Input) => input_file(later.command),
            Some(Source::Text(_)) => None,
            None => later.command.words.first().filter(|word| word.text.contains('/')),
        };
        let file = file.and_then(|word| shell::resolve(later.command.folder.as_deref(), &word.text));
        file.is_some_and(|file| files.contains(&file)) && later.command.host == context.command.host
    };
    context.later().any(runs).then_some(High)
}

fn input_file(command: &Command) -> Option<&Word> {
    command.redirections.iter().find(|it| it.operator == "<").map(|it| &it.target)
}

fn saved_files(context: &Context) -> Vec<String> {
    let is_wget = context.command.program() == "wget";
    let (output, folder) =
        if is_wget { ("-O --output-document", "-P --directory-prefix") } else { ("-o --output", "--output-dir") };
    let arguments = context.arguments(&format!("{output} {folder} -H -X -d"));
    let mut files: Vec<String> = arguments.values(output).map(String::from).collect();
    if arguments.has("-O --remote-name") != is_wget && files.is_empty() {
        let folder = arguments.values(folder).last().unwrap_or(".");
        let names = arguments.operands.iter().filter_map(|url| url.text.split('?').next()?.rsplit_once('/'));
        files.extend(names.map(|(_, name)| format!("{folder}/{name}")));
    }
    let pairs = context.command.arguments().windows(2);
    files.extend(pairs.filter(|pair| pair[0].text.eq_ignore_ascii_case("-OutFile")).map(|pair| pair[1].text.clone()));
    for stage in stages(context) {
        files.extend(output_file(stage.command).map(String::from));
        if stage.command.program() == "tee" {
            files.extend(stage.arguments("").operands.iter().map(|word| word.text.clone()));
        }
    }
    files.iter().filter_map(|file| shell::resolve(context.command.folder.as_deref(), file)).collect()
}
