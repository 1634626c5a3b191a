//! Follows a value from the command that prints it, to tell whether it reaches the transcript.

use crate::facts::risks::Context;
use crate::facts::risks::arguments::Arguments;
use crate::facts::risks::pipes::{lists, output_file};
use crate::shell::{Command, Word};

/// The programs that print what they read, from files or from their input.
pub const PRINTERS: &[&str] = &[
    "cat",
    "bat",
    "head",
    "tail",
    "less",
    "more",
    "nl",
    "tac",
    "strings",
    "xxd",
    "od",
    "hexdump",
    "base64",
    "sort",
    "uniq",
    "cut",
    "column",
    "diff",
    "sed",
    "awk",
    "jq",
    "yq",
    "grep",
    "egrep",
    "fgrep",
    "rg",
    "Get-Content",
    "get-content",
    "gc",
    "type",
    "Select-String",
];

pub fn is_search(command: &Command) -> bool {
    matches!(command.program(), "grep" | "egrep" | "fgrep" | "rg")
}

/// What one of the `PRINTERS` was given.
pub struct Printer<'a> {
    pub arguments: Arguments<'a>,
    /// Its patterns, or its script.
    pub expressions: Vec<&'a str>,
    pub files: Vec<&'a str>,
    /// It prints no values: only names, a count, or nothing.
    pub hides_values: bool,
}

impl<'a> Printer<'a> {
    pub fn read(command: &'a Command) -> Self {
        let (valued, has_expression) = match command.program() {
            _ if is_search(command) => {
                ("-e --regexp -f -A -B -C -m -g --glob --include --exclude --exclude-dir -t --type", true)
            }
            "sed" => ("-e --expression -f", true),
            "awk" => ("-F -v -f", true),
            "jq" | "yq" => ("", true),
            "cut" => ("-d -f --delimiter --fields", false),
            _ => ("", false),
        };
        let arguments = Arguments::read(command.arguments(), valued);
        let mut expressions: Vec<&str> = arguments.values("-e --regexp --expression").collect();
        let mut files: Vec<&str> = arguments.operands.iter().map(|word| &*word.text).collect();
        if has_expression && expressions.is_empty() && !arguments.has("-f") && !files.is_empty() {
            expressions.push(files.remove(0));
        }
        files.extend(command.redirections.iter().filter(|it| it.operator == "<").map(|it| &*it.target.text));
        files.extend(arguments.values("--include -g --glob").filter(|glob| !glob.starts_with('!')));
        let any = |test: fn(&str) -> bool| expressions.iter().any(|expression| test(expression));
        let hides_values = match command.program() {
            _ if is_search(command) => {
                arguments.has("-q -l -L -c --quiet --silent --count --files --files-with-matches --files-without-match")
                    || (arguments.has("-o --only-matching") && any(matches_only_names))
            }
            "sed" => arguments.has("-i --in-place") || any(replaces_values),
            "awk" => any(|script| {
                script.contains("print")
                    && !["$0", "$2", "$NF", "print}", "print }"].iter().any(|it| script.contains(it))
            }),
            "jq" | "yq" => any(|filter| {
                lists("keys keys[] keys_unsorted length type empty", filter.rsplit('|').next().unwrap_or(filter).trim())
            }),
            "cut" => arguments.values("-f --fields").eq(["1"]),
            "diff" => arguments.has("-q --brief"),
            _ => false,
        };
        Printer { arguments, expressions, files, hides_values }
    }
}

/// Whether a pattern stops at the `=` of `NAME=value`.
fn matches_only_names(pattern: &str) -> bool {
    pattern.ends_with('=') || (pattern.starts_with('^') && !pattern.replace("[^=]", "").contains(['=', '.']))
}

/// Whether a sed script replaces all that follows a `=`, as `s/=.*/=***/` does.
fn replaces_values(script: &str) -> bool {
    let script = script.replace(['\\', '(', ')'], "");
    let keeps_value = script.contains(".*/1/") && script.contains("=.*/") && !script.contains("]*=");
    ["=.*", "=.+", "=..*"].iter().any(|it| script.contains(it)) && !script.contains(".*=") && !keeps_value
}

/// Whether the values that a command prints are still there when the output reaches the transcript.
pub fn is_shown(context: &Context) -> bool {
    let Some(last) = last_stage(context) else { return false };
    let echoes = |later: &Context| {
        let holds = |word: &Word| word.substitutions.contains(&last.position);
        lists("echo printf", later.command.program()) && later.command.arguments().iter().any(holds)
    };
    let is_direct = |stage: &Context| stage.command.substituted_in.is_none();
    is_direct(&last) || last.later().filter(echoes).any(|echo| last_stage(&echo).is_some_and(|it| is_direct(&it)))
}

/// The end of a command's pipeline, unless the values are hidden, saved or handed to another program on the way.
fn last_stage<'a>(context: &Context<'a>) -> Option<Context<'a>> {
    let mut last = None;
    for stage in context.pipeline() {
        let program = stage.command.program();
        let passes_on = last.is_none()
            || lists("tee tr xargs fold rev", program)
            || (PRINTERS.contains(&program) && !Printer::read(stage.command).hides_values)
            || stage.command.arguments().iter().any(|word| word.text == "json.tool");
        if !passes_on || output_file(stage.command).is_some() {
            return None;
        }
        last = Some(stage);
    }
    last
}
