//! tools.html: failing and slow commands and recurring errors, each with examples.

use maud::{Markup, html};

use super::{SHOWN, document, total};
use crate::analysis::dimension::Dimension;
use crate::analysis::examples::{FAILURES_KEPT, LONGEST_KEPT, Run, RunKind};
use crate::analysis::findings::Finding;
use crate::analysis::report::Report;
use crate::analysis::summary::Row;
use crate::analysis::tools::ToolStats;
use crate::render::views::addresses::{self, TOOLS};
use crate::render::views::hidden_waits;
use crate::render::views::report::Page;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need, Table};
use crate::render::write::{html, human, inert};
use crate::session::as_written;
use crate::session::text::counted;

/// A part of the page, which has a section for each row of one of the report's lists.
#[derive(Clone, Copy)]
pub enum Part {
    Failing,
    Slow,
    Errors,
    Findings,
}

impl Part {
    const ALL: [Part; 4] = [Part::Failing, Part::Slow, Part::Errors, Part::Findings];

    fn id_and_heading(self) -> (&'static str, &'static str) {
        match self {
            Part::Failing => ("failing", "Failing commands and tools"),
            Part::Slow => ("slow", "Slow commands and tools"),
            Part::Errors => ("errors", "Recurring errors"),
            Part::Findings => ("findings", "Examples for the report's findings"),
        }
    }

    fn note(self) -> String {
        let failures = format!("Each lists up to {FAILURES_KEPT} examples, the latest first.");
        match self {
            Part::Failing => format!("The commands, files and tools that failed most often. {failures}"),
            Part::Slow => format!(
                "The commands and tools with the longest total time. Each lists its {LONGEST_KEPT} longest calls."
            ),
            Part::Errors => format!(
                "The errors that occurred in most sessions. Those that differ only in paths, names or numbers count \
                 as one. {failures}"
            ),
            Part::Findings => "A finding adds up a command or an error over all tools, so its total can be larger \
                               than that of one tool above."
                .to_owned(),
        }
    }

    fn id_of(self, position: usize) -> String {
        format!("{}-{}", self.id_and_heading().0, position + 1)
    }

    /// The section of the row at this position of the report's list.
    pub fn address(self, position: usize) -> String {
        format!("{TOOLS}#{}", self.id_of(position))
    }

    /// The report's table of this part, with each row leading to its section. That takes the place of the one example.
    pub fn linked(self, mut table: Table<'_>) -> Table<'_> {
        table.columns.retain(|column| !matches!(column.key, Some("session_id" | "event")));
        let links: Vec<_> = (0..table.rows).map(|position| Some(self.address(position))).collect();
        table.linked(Dimension::Target.heading(), links.clone()).linked("Tool", links)
    }
}

/// What a section is about.
struct Topic<'a> {
    /// The command, the file or the error.
    text: Option<&'a str>,
    is_error: bool,
    /// The tool's name, or the kind of finding.
    label: &'a str,
    total: Markup,
    examples: Vec<Run<'a>>,
    detail: Detail,
}

/// What a table of examples shows besides the command.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Error,
    Length,
}

pub fn render(page: &Page<'_>) -> String {
    let look = page.context.look;
    let mut parts = Vec::from(Part::ALL.map(|part| (part, topics(part, page.report))));
    parts.retain(|(_, topics)| !topics.is_empty());
    let mut numbering = Numbering::default();
    let content = html! {
        @if parts.is_empty() { p.card { "No tool failed, and none has a recorded time." } }
        @for (part, topics) in &parts {
            @let (id, heading) = part.id_and_heading();
            section.card id=(id) {
                h2 { (heading) }
                p.note { (part.note()) }
                @for (position, topic) in topics { (section(&part.id_of(*position), topic, &mut numbering, look)) }
            }
        }
    };
    let contents: Vec<_> = parts.iter().map(|(part, _)| part.id_and_heading()).collect();
    document(page, TOOLS, "Failing and slow tools", &contents, &content, &[])
}

/// Each with its position in the report's list.
fn topics<'a>(part: Part, report: &'a Report<'a>) -> Vec<(usize, Topic<'a>)> {
    let of_rows = |rows: &'a [Row<'a, ToolStats>], topic: fn(_, _) -> Topic<'a>| {
        rows.iter().map(|row| topic(row, report)).enumerate().collect()
    };
    match part {
        Part::Failing => of_rows(&report.failing_tools, failing),
        Part::Slow => of_rows(&report.slow_tools, slow),
        Part::Errors => of_rows(&report.recurring_errors, error),
        Part::Findings => {
            let findings = report.findings.iter().enumerate();
            findings.filter_map(|(position, each)| Some((position, finding(each, report)?))).collect()
        }
    }
}

fn has_target_of(row: &Row<'_, ToolStats>, kind: &RunKind) -> bool {
    kind.tool == row.value.tool && kind.target.as_deref() == row.keys[0].text()
}

fn failing<'a>(row: &'a Row<'a, ToolStats>, report: &'a Report<'a>) -> Topic<'a> {
    let stats = &row.value;
    Topic {
        text: row.keys[0].text(),
        is_error: false,
        label: &stats.tool,
        total: total(&counted(stats.errors, "error"), &format!("in {}", counted(stats.count, "call"))),
        examples: report.run_examples.failures(&|kind| has_target_of(row, kind)),
        detail: Detail::Error,
    }
}

fn slow<'a>(row: &'a Row<'a, ToolStats>, report: &'a Report<'a>) -> Topic<'a> {
    let stats = &row.value;
    Topic {
        text: row.keys[0].text(),
        is_error: false,
        label: &stats.tool,
        total: time(stats.total_ms().unwrap_or_default(), &counted(stats.count, "call"), stats.sessions),
        examples: report.run_examples.longest(&|kind| has_target_of(row, kind)),
        detail: Detail::Length,
    }
}

fn error<'a>(row: &'a Row<'a, ToolStats>, report: &'a Report<'a>) -> Topic<'a> {
    let (text, stats) = (row.keys[0].text(), &row.value);
    Topic {
        text,
        is_error: true,
        label: &stats.tool,
        total: errors(stats.errors, stats.sessions),
        examples: report.run_examples.failures(&|kind| kind.tool == stats.tool && kind.error.as_deref() == text),
        detail: Detail::Error,
    }
}

/// `None` for a costly habit, whose evidence is on other pages.
fn finding<'a>(finding: &'a Finding<'a>, report: &'a Report<'a>) -> Option<Topic<'a>> {
    match finding {
        Finding::Costly(_) => None,
        Finding::Failure(failure) => Some(Topic {
            text: failure.subject().map(|text| &**text),
            is_error: failure.command.is_none(),
            label: "Recurring failure",
            total: errors(failure.count as u64, failure.sessions as u64),
            examples: report.run_examples.failures(&|kind| failure.covers(kind)),
            detail: Detail::Error,
        }),
        Finding::Slow(slow) => Some(Topic {
            text: Some(&slow.command),
            is_error: false,
            label: "Slow command",
            total: time(slow.total_ms, &counted(slow.count, "run"), slow.sessions as u64),
            examples: report
                .run_examples
                .longest(&|kind| kind.is_command && kind.target.as_ref() == Some(&slow.command)),
            detail: Detail::Length,
        }),
    }
}

fn errors(count: u64, sessions: u64) -> Markup {
    total(&counted(count, "error"), &format!("in {}", counted(sessions, "session")))
}

fn time(ms: u64, calls: &str, sessions: u64) -> Markup {
    total(&human::duration(ms), &format!("over {calls} in {}", counted(sessions, "session")))
}

/// Names the topics of a page without text: "Command 1". One command has one number in all parts.
#[derive(Default)]
struct Numbering<'a>(Vec<(&'static str, &'a str)>);

impl<'a> Numbering<'a> {
    fn name(&mut self, topic: &Topic<'a>) -> Option<String> {
        let noun = match topic.examples.first() {
            _ if topic.is_error => "Error",
            Some(run) if run.is_command => "Command",
            Some(run) if run.is_on_file => "File",
            _ => "Target",
        };
        let own = (noun, as_written(topic.text?));
        if !self.0.contains(&own) {
            self.0.push(own);
        }
        let position = self.0.iter().filter(|other| other.0 == noun).position(|other| *other == own)?;
        Some(format!("{noun} {}", position + 1))
    }
}

fn section<'a>(id: &str, topic: &Topic<'a>, numbering: &mut Numbering<'a>, look: &Look) -> Markup {
    let name = match look.has_text {
        true => topic.text.map(|text| html! { code { (inert::line(text)) } }),
        false => numbering.name(topic).map(|name| html! { (name) }),
    };
    let table = examples(&topic.examples, topic.detail, look.has_text).folded(SHOWN);
    html! {
        section id=(id) {
            @match name {
                Some(name) => h3 { (name) " " span.note { (inert::line(topic.label)) } },
                None => h3 { (inert::line(topic.label)) },
            }
            (topic.total)
            (html::table(&table, look))
            @if let Some(note) = hidden_waits::note(&table) { p.note { (note) } }
        }
    }
}

fn examples<'a>(runs: &'a [Run<'a>], detail: Detail, has_text: bool) -> Table<'a> {
    let text = |heading, is_wanted: bool| (has_text && is_wanted).then_some((heading, Need::High));
    let what = |run: &'a Run<'a>| {
        Cell::maybe(run.preview.as_deref(), |text| if run.is_on_file { Cell::Path(text.into()) } else { text.into() })
    };
    let links = || runs.iter().map(|run| addresses::session(run.session, Some(run.event)));
    let length = (detail == Detail::Length).then_some(("Length", Need::Always));
    Columns::of(runs)
        .shown("Session", Need::Always, |run| Cell::SessionId(&run.session.id))
        .shown("Time", Need::High, |run| run.at)
        .add(None, length, |run| Cell::maybe(run.duration_ms, Cell::Duration))
        .marking_waits(move |run| detail == Detail::Length && run.may_hide_wait)
        .add(None, text("What", true), what)
        .add(None, text("Error", detail == Detail::Error), |run| run.error.as_deref())
        .table()
        .linked("Session", links())
}
