//! What the agents did that someone should see: `audit`.

pub mod page;
pub mod secrets;
mod words;

use std::io::{self, Write};

use jiff::tz::TimeZone;

use super::context::{Context, window_node};
use super::listing::Listing;
use crate::analysis::audit::gate::Gate;
use crate::analysis::audit::secrets::SecretRow;
use crate::analysis::audit::{Coverage, Line, Row};
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Node, fields};
use crate::render::write::look::{DIM, Look};
use crate::render::write::table::{Columns, Need, Table};
use crate::render::write::{human, markdown, terminal};
use crate::session::{Outcome, RiskKind, Severity};
pub use words::verdict;

/// The heading of the commands that open the rows' events.
const OPEN_WITH: &str = "Open with";

pub struct Page<'a> {
    /// All rows of the chosen kinds, shown or not.
    pub rows: &'a [Row<'a>],
    /// The least severity that is shown.
    pub least: Severity,
    pub lines: &'a [Line<'a>],
    pub secrets: &'a [SecretRow<'a>],
    /// No kind of action was asked for, so the secrets are what is paged, and the rows of CSV and JSON Lines.
    pub has_only_secrets: bool,
    pub coverage: &'a Coverage,
    pub gate: Option<&'a Gate<'a>>,
    pub context: &'a Context<'a>,
}

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Succeeded => "ran",
        Outcome::Failed => "failed",
        Outcome::Denied => "refused",
        Outcome::Unknown => "unknown",
    }
}

/// The command that shows a row's call whole, with its output. `trajectory` finds the call by its second.
fn opening_command(row: &Row<'_>, look: &Look) -> String {
    // The output of such a call may be the very secret.
    let redact = if row.kind == RiskKind::Credentials { " --redact" } else { "" };
    let session = look.arguments_for(row.session);
    let Some(at) = row.asked_at else { return format!("abyss event {}{redact} {session}", row.event) };
    let [from, to] = [at, at.plus_ms(1000)].map(|at| human::time(at, &TimeZone::UTC, "%Y-%m-%dT%H:%M:%SZ"));
    format!("abyss trajectory --full{redact} --from {from} --to {to} {session}")
}

impl<'a> Page<'a> {
    /// The table that is sorted and paged.
    pub fn listing(&self) -> Listing<'a> {
        Listing::new(if self.has_only_secrets {
            secrets::table(self.secrets, self.context.look)
        } else {
            self.actions()
        })
    }

    fn actions(&self) -> Table<'a> {
        let look = self.context.look;
        let outcomes = |line: &Line<'_>| Vec::from_iter(line.outcomes.iter().copied().map(outcome_name)).join(", ");
        let columns = Columns::of(self.lines)
            .shown("Severity", Need::Always, |line| line.row.severity.name())
            .both("kind", "Kind", Need::Always, |line| line.row.kind.name())
            .data("severity", |line| line.row.severity.name())
            .shown("Count", Need::Always, |line| line.count)
            .both("outcome", "Outcome", Need::Always, outcomes)
            .data("agent", |line| &line.row.session.agent)
            .data("session_id", |line| Cell::SessionId(&line.row.session.id))
            .data("agent_id", |line| line.row.session.agent_id(line.row.agent))
            .data("event", |line| line.row.event)
            .data("tool_id", |line| &line.row.tool_id)
            .both("at", "When", Need::High, |line| line.row.at)
            .both("repo", "Repo", Need::Low, |line| line.row.session.repo.as_ref())
            .both("folder", "Person", Need::Medium, |line| line.row.session.folder.as_ref())
            .both("command", "Command", Need::Always, |line| &*line.row.command)
            .wide();
        columns.shown(OPEN_WITH, Need::Always, |line| opening_command(line.row, look)).table()
    }

    /// Writes the rows of [`Page::listing`] that are at the positions `shown`.
    pub fn write(&self, listing: Listing<'a>, shown: &[usize], format: Format, out: &mut dyn Write) -> io::Result<()> {
        let (paged, look) = (listing.table.select(shown), self.context.look);
        if matches!(format, Format::Jsonl | Format::Csv) {
            return Listing::new(paged).write(format, self.context, out);
        }
        let tables =
            if self.has_only_secrets { [self.actions(), paged] } else { [paged, secrets::table(self.secrets, look)] };
        match format {
            Format::Json => json::write_pretty(&self.document(tables), out),
            Format::Table => {
                let blocks = self.blocks(tables, listing.notes, &|table| with_commands(table, look));
                out.write_all(terminal::blocks(blocks, look).as_bytes())
            }
            Format::Markdown => {
                let mut blocks = self.blocks(tables, listing.notes, &Block::Table);
                // The readers of a job's summary never see standard error.
                blocks.extend(self.gate.map(verdict).map(Block::Text));
                blocks.extend(super::diagnostics::damage(self.context.diagnostics).into_iter().map(Block::Note));
                out.write_all(markdown::blocks(blocks, look).as_bytes())
            }
            _ => format.not_offered(),
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.rows.iter().filter(|row| row.severity == severity).count()
    }

    fn document(&self, [rows, secrets]: [Table<'a>; 2]) -> Node<'a> {
        let mut total = fields!["commands" => self.coverage.commands, "unparsed" => self.coverage.unparsed];
        total.extend(Severity::ALL.into_iter().rev().map(|it| (it.name(), Node::from(self.count(it)))));
        self.context.document(fields![
            "window" => window_node(self.context.window),
            "rows" => Node::Rows(rows),
            "secrets" => Node::Rows(secrets),
            "total" => Node::Object(total),
        ])
    }

    fn blocks(
        &self,
        [rows, secrets]: [Table<'a>; 2],
        notes: Vec<String>,
        draw: &dyn Fn(Table<'a>) -> Block<'a>,
    ) -> Vec<Block<'a>> {
        let mut blocks = Vec::from_iter(human::window(self.context.window, &self.context.look.zone).map(Block::Text));
        blocks.push(Block::Text(words::summary(self.rows, self.secrets, self.coverage)));
        blocks.extend((rows.rows > 0).then(|| draw(rows)));
        blocks.extend(notes.into_iter().chain(words::footer(self)).map(Block::Note));
        if secrets.rows > 0 {
            blocks.extend([Block::Heading("Secrets".to_owned()), draw(secrets)]);
        }
        blocks
    }
}

/// A table for a terminal. Each row's opening command goes under it, where it is never cut and can be copied.
fn with_commands<'a>(mut table: Table<'_>, look: &Look) -> Block<'a> {
    let position = table.columns.iter().position(|column| column.heading.is_some_and(|(it, _)| it == OPEN_WITH));
    let commands = table.columns.remove(position.expect("both tables have the column"));
    let drawn = terminal::table(&table, look);
    let mut lines = drawn.split_inclusive('\n');
    let mut text: String = lines.by_ref().take(2).collect();
    for (line, row) in lines.zip(0..table.rows) {
        text.extend([line, "  ", &look.paint(DIM, &commands.cell(Some(row)).for_people(look)), "\n"]);
    }
    Block::Drawing(text)
}
