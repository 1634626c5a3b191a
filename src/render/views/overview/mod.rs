//! What a session did, on one screen: `show`.

pub mod page;
mod resume;

use std::cmp::Reverse;

use super::envelope::Envelope;
use super::{hidden_waits, session, spend, usage};
use crate::analysis::overview::{Answer, CommandUse, FileUse, Overview, TurnSummary};
use crate::analysis::spend::Amount;
use crate::analysis::summary::Spend;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{Fields, Node, fields};
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::render::write::{human, markdown, terminal};
use crate::session::text::{counted, prefix, without_cd};
use crate::session::{Cause, Commit, Money, SessionIndex, SharedSort, sorted_names};

/// People get this many rows of each table, and on a page the others folded. Programs get all.
const LISTED: usize = 8;
const MAIN_CAUSES: usize = 4;
const ASKED_CHARS: usize = 300;
const ANSWER_CHARS: usize = 500;
const COMMANDS_NOTE: &str = "A command counts as failed by its exit status, which a pipe such as \"| tail\" hides.";

pub fn envelope(format: Format) -> Envelope {
    let index = SessionIndex::default();
    Envelope::new(format, &turn_columns(Columns::of_session(&[], &index)).table())
}

pub fn render(overview: &Overview<'_>, format: Format, look: &Look) -> String {
    let index = overview.index;
    let turns: Vec<&TurnSummary<'_>> = overview.turns.iter().collect();
    match format {
        Format::Json | Format::Jsonl => session::session_json(index, data(overview, &turns), format),
        Format::Csv => session::session_csv(&turn_columns(Columns::of_session(&turns, index)).table()),
        Format::Table | Format::Markdown => {
            let turns = costliest_turns(overview);
            let mut all = session::heading(index, overview.window, look);
            all.extend(blocks(overview, &turns));
            if format == Format::Table { terminal::blocks(all, look) } else { markdown::blocks(all, look) }
        }
        Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
    }
}

fn data<'a>(overview: &'a Overview<'a>, turns: &'a [&'a TurnSummary<'a>]) -> Fields<'a> {
    let index = overview.index;
    let causes = Columns::of(&overview.causes)
        .data("cause", |(cause, _)| cause.name())
        .data("tokens", |(_, amount)| amount.tokens)
        .data("cost_usd", |(_, amount)| spend::cost(*amount));
    let pull_requests = Columns::of(&overview.pull_requests)
        .data("url", |request| &**request.url)
        .data("event", |request| request.event);
    fields![
        "turns" => Node::Rows(turn_columns(Columns::of(turns)).table()),
        "files" => Node::Rows(files(&overview.files, index)),
        "commands" => Node::Rows(commands(&overview.commands, usize::MAX)),
        "commits" => Node::Rows(commits(&overview.commits)),
        "pull_requests" => Node::Rows(pull_requests.table()),
        "resume" => resume::command(index),
        "asked" => overview.asked,
        "project" => index.project.as_ref(),
        "branches" => Cell::List(branches(index)),
        "version" => index.version(),
        "cost_usd" => usage::cost(&Spend::of(&index.calls)),
        "failed_requests" => overview.failed_requests,
        "causes" => Node::Rows(causes.table()),
        "repo" => index.repo.as_ref(),
        "unavailable" => Cell::List(index.blind_spot_names()),
        "last_answer" => overview.last_answer.as_ref().map(|answer| answer.text),
    ]
}

/// The first turn and the costliest others, in their order.
fn costliest_turns<'o, 'a>(overview: &'o Overview<'a>) -> Vec<&'o TurnSummary<'a>> {
    let mut turns: Vec<&TurnSummary<'_>> = overview.turns.iter().collect();
    turns.shared_sort_by_key(|turn| Reverse((turn.number == 1, turn.spend.cost, turn.spend.tokens())));
    turns.truncate(LISTED);
    turns.shared_sort_by_key(|turn| turn.number);
    turns
}

/// All that follows the heading.
fn blocks<'a>(overview: &'a Overview<'a>, turns: &'a [&'a TurnSummary<'a>]) -> Vec<Block<'a>> {
    let index = overview.index;
    let mut blocks = Vec::from_iter(whereabouts(index).map(Block::Note));
    if let Some(asked) = overview.asked {
        blocks.extend([Block::Heading("Asked".to_owned()), Block::Text(start_of(asked, ASKED_CHARS))]);
    }
    if let Some(answer) = &overview.last_answer {
        let heading = format!("Last answer (event {})", answer.place.event);
        blocks.extend([Block::Heading(heading), Block::Text(start_of(answer.text, ANSWER_CHARS))]);
        blocks.extend(answer_note(answer));
    }
    if !turns.is_empty() {
        let heading = match overview.turns.len() {
            all if all > turns.len() => format!("Turns: the first and the costliest, of {all}"),
            _ => "Turns".to_owned(),
        };
        blocks.extend([Block::Heading(heading), Block::Table(turn_columns(Columns::of(turns)).table())]);
    }
    blocks.extend(remarks(overview).into_iter().map(Block::Note));

    blocks.extend(main_causes(&overview.causes).map(Block::Text));
    if !overview.files.is_empty() {
        let changed = changed(&overview.files);
        blocks.push(Block::Heading(files_heading(&overview.files) + &among(changed.len())));
        blocks.extend((!changed.is_empty()).then(|| Block::Table(files(first(changed), index))));
        blocks.extend(files_note(overview));
    }
    if !overview.commands.is_empty() {
        let is_cut = overview.notable_commands.len() < overview.commands.len();
        let choice = if is_cut { " (those that failed most or took longest)" } else { "" };
        blocks.push(Block::Heading(commands_heading(&overview.commands) + choice));
        let table = commands(&overview.notable_commands, usize::MAX);
        let note = hidden_waits::note(&table);
        blocks.push(Block::Table(table));
        blocks.extend(note.map(Block::Note));
        let has_pipe = overview.commands.iter().any(|used| used.command.contains('|'));
        blocks.extend(has_pipe.then(|| Block::Note(COMMANDS_NOTE.to_owned())));
    }
    if !overview.commits.is_empty() {
        let heading = format!("Commits: {}{}", overview.commits.len(), among(overview.commits.len()));
        blocks.extend([Block::Heading(heading), Block::Table(commits(first(&overview.commits)))]);
    }
    if !overview.pull_requests.is_empty() {
        let urls = overview.pull_requests.iter().map(|request| request.url.to_string());
        blocks.extend([Block::Heading("Pull requests".to_owned()), Block::List(urls.collect())]);
    }
    if let Some(command) = resume::from_anywhere(index) {
        blocks.extend([Block::Heading("Resume".to_owned()), Block::List(vec![command])]);
    }
    blocks
}

/// The first `chars` characters, on one line.
fn start_of(text: &str, chars: usize) -> String {
    let words = text.split_whitespace().take(chars).collect::<Vec<_>>().join(" ");
    let shown = prefix(&words, chars);
    if shown.len() < words.len() { format!("{shown}…") } else { words }
}

fn answer_note<'a>(answer: &Answer<'_>) -> Option<Block<'a>> {
    (!answer.is_final).then(|| Block::Note("The session went on after it, and ended without an answer.".to_owned()))
}

fn changed<'f, 'a>(files: &'f [FileUse<'a>]) -> &'f [FileUse<'a>] {
    &files[..files.partition_point(|file| !file.edits.is_empty())]
}

fn files_heading(files: &[FileUse<'_>]) -> String {
    let read = files.iter().filter(|file| file.reads > 0).count();
    format!("Files: {} changed, {read} read", changed(files).len())
}

fn files_note<'a>(overview: &Overview<'_>) -> Option<Block<'a>> {
    let note = "Only edit tools, patches and here-documents are counted, not what commands such as \"sed -i\" changed.";
    (!overview.commands.is_empty()).then(|| Block::Note(note.to_owned()))
}

fn commands_heading(commands: &[CommandUse<'_>]) -> String {
    let runs: u64 = commands.iter().map(|used| used.count).sum();
    let failures: u64 = commands.iter().map(|used| used.failures).sum();
    format!("Commands: {runs} run, {failures} failed")
}

fn main_causes(causes: &[(Cause, Amount)]) -> Option<String> {
    let named = |(cause, amount): &(Cause, Amount)| {
        let size = amount.cost.map_or_else(
            || format!("{} tokens", human::tokens(amount.tokens)),
            |cost| human::dollars(cost, amount.has_unpriced),
        );
        format!("{} {size}", spend::in_words(cause.name()))
    };
    let main: Vec<String> = causes.iter().take(MAIN_CAUSES).map(named).collect();
    (!main.is_empty()).then(|| format!("Main causes: {}.", main.join(", ")))
}

fn first<T>(rows: &[T]) -> &[T] {
    &rows[..rows.len().min(LISTED)]
}

fn among(rows: usize) -> String {
    if rows > LISTED { format!(" ({LISTED} of {rows} listed)") } else { String::new() }
}

fn whereabouts(index: &SessionIndex) -> Option<String> {
    let branches = branches(index);
    let facts = human::facts([
        index.project.as_ref().map(|project| format!("in {project}")),
        (!branches.is_empty()).then(|| format!("on {}", branches.join(", "))),
        index.device.as_ref().map(|device| device.to_string()),
        index.version().map(|version| format!("version {version}")),
        (index.agents.len() > 1).then(|| counted(index.agents.len() - 1, "subagent")),
    ]);
    (!facts.is_empty()).then_some(facts)
}

fn branches(index: &SessionIndex) -> Vec<&str> {
    sorted_names(index.calls.iter().filter_map(|call| call.labels.branch.as_deref()))
}

fn remarks(overview: &Overview<'_>) -> Vec<String> {
    let mut remarks = Vec::new();
    let compacted =
        overview.turns.iter().flat_map(|turn| turn.compactions.iter().map(|compaction| (turn.number, compaction)));
    for (turn, compaction) in compacted.take(LISTED) {
        let change = session::context_change(compaction).map(|change| format!(": {change}"));
        remarks.push(format!("Compacted in turn {turn}{}.", change.unwrap_or_default()));
    }
    if let Some(cost) = overview.outside_turns.cost.filter(|cost| *cost > Money::default()) {
        remarks.push(format!("Outside any turn: {}.", human::dollars(cost, overview.outside_turns.unpriced_calls > 0)));
    }
    if overview.failed_requests > 0 {
        remarks.push(format!("{} to the model failed.", counted(overview.failed_requests, "request")));
    }
    remarks
}

fn turn_columns<'a>(columns: Columns<'a, &'a TurnSummary<'a>>) -> Columns<'a, &'a TurnSummary<'a>> {
    let shown_prompt = |turn: &TurnSummary<'_>| {
        format!(
            "{}{}",
            if turn.turn.abandoned { "(taken back) " } else { "" },
            turn.prompt.as_deref().unwrap_or_default()
        )
    };
    columns
        .both("turn", "Turn", Need::Always, |turn| turn.number)
        .data("prompt", |turn| turn.prompt.as_deref())
        .shown("Prompt", Need::Always, move |turn| shown_prompt(turn))
        .both("event", "Event", Need::Low, |turn| turn.event)
        .data("start", |turn| turn.turn.span.start)
        .data("end", |turn| turn.turn.span.end)
        .shown("Length", Need::Medium, |turn| Cell::maybe(turn.length_ms, Cell::Duration))
        .both("calls", "Calls", Need::Medium, |turn| turn.spend.calls)
        .both("peak_context_tokens", "Context", Need::High, |turn| Cell::maybe(turn.peak_context, Cell::Tokens))
        .data("total_tokens", |turn| turn.spend.usage.map(|usage| usage.total()))
        .both("cost_usd", "Cost", Need::Always, |turn| usage::cost(&turn.spend))
        .data("compactions", |turn| turn.compactions.len())
        .data("abandoned", |turn| turn.turn.abandoned)
}

fn in_project<'a>(path: &'a str, index: &SessionIndex) -> &'a str {
    let inside = index.project.as_deref().and_then(|project| path.strip_prefix(project)?.strip_prefix(['/', '\\']));
    inside.unwrap_or(path)
}

fn files<'a>(files: &'a [FileUse<'a>], index: &'a SessionIndex) -> Table<'a> {
    Columns::of(files)
        .data("path", |file| file.path)
        .shown("File", Need::Always, move |file| Cell::Path(in_project(file.path, index).into()))
        .both("reads", "Reads", Need::Medium, |file| file.reads)
        .both("edits", "Edits", Need::High, |file| file.edits.len())
        .both("added", "Added", Need::Always, FileUse::added)
        .both("removed", "Removed", Need::Always, FileUse::removed)
        .table()
}

fn commands<'a>(commands: &'a [CommandUse<'a>], shown_chars: usize) -> Table<'a> {
    Columns::of(commands)
        .data("command", |used| used.command)
        .shown("Command", Need::Always, move |used| start_of(without_cd(used.command), shown_chars))
        .both("count", "Runs", Need::Always, |used| used.count)
        .both("failures", "Failed", Need::High, |used| Cell::Exception(used.failures))
        .shown("Time", Need::High, |used| Cell::maybe(used.total_ms, Cell::Duration))
        .marking_waits(|used| used.may_hide_wait)
        .both("event", "Event", Need::Medium, |used| used.tool.event)
        .data("total_ms", |used| used.total_ms)
        .table()
}

fn commits(commits: &[Commit]) -> Table<'_> {
    Columns::of(commits)
        .both("hash", "Commit", Need::High, |commit| commit.hash.as_deref())
        .both("branch", "Branch", Need::Low, |commit| commit.branch.as_deref())
        .both("subject", "Subject", Need::Always, |commit| commit.subject.as_deref())
        .both("event", "Event", Need::Medium, |commit| commit.event)
        .data("at", |commit| commit.at)
        .data("folder", |commit| commit.folder.as_deref())
        .data("amended", |commit| commit.is_amend)
        .table()
}
