//! The nightly report. `data` is what programs get. People get the `answer`, the `findings` and a few `sections`.

mod answer;
mod bought;
mod data;
pub mod evidence;
mod findings;
mod page;
mod sections;
mod verdict;

use std::io::{self, Write};

pub use bought::Purchases;

use super::context::Context;
use super::diagnostics;
use super::listing::Listing;
use crate::analysis::audit::Found;
use crate::analysis::report::{BudgetStatus, Report};
use crate::render::write::block::Block;
use crate::render::write::format::Format;
use crate::render::write::{human, json, markdown, terminal};
use crate::session::text::counted;

pub struct Page<'a> {
    pub report: &'a Report<'a>,
    pub purchases: Option<&'a Purchases<'a>>,
    pub blind_spots: Vec<String>,
    pub context: &'a Context<'a>,
}

impl<'a> Page<'a> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let look = self.context.look;
        match format {
            Format::Json => json::write_pretty(&data::document(self, &data::DataRows::of(self.report)), out),
            Format::Jsonl | Format::Csv => Listing::new(data::by_day(self)).write(format, self.context, out),
            Format::Html => out.write_all(page::render(self, None).as_bytes()),
            Format::Table | Format::Markdown => {
                let lay_out = if format == Format::Table { terminal::blocks } else { markdown::blocks };
                let rows = sections::SectionRows::of(self.report);
                out.write_all(lay_out(self.blocks(&rows, format), look).as_bytes())
            }
            Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
        }
    }

    /// The first page of a site, which also leads to what its audit found.
    pub fn front_page(&self, found: &Found<'_>) -> String {
        page::render(self, Some(found))
    }

    fn blocks<'b>(&'b self, rows: &'b sections::SectionRows<'b>, format: Format) -> Vec<Block<'b>> {
        let look = self.context.look;
        let mut blocks = self.heading();
        blocks.extend(self.verdict().map(Block::Text));
        blocks.extend(answer::sentences(self.report).map(Block::Text));
        blocks.extend(answer::changes(self.report));
        blocks.push(Block::Table(answer::table(&rows.headlines)));
        blocks.extend(findings::blocks(&self.report.findings, look));
        for section in sections::all(self, rows, format) {
            blocks.extend([Block::Heading(section.heading.to_owned()), Block::Table(section.table)]);
            blocks.extend(section.note.map(Block::Note));
        }
        blocks.extend(self.shortcomings());
        blocks.push(Block::Note(self.context.price_note()));
        blocks.push(Block::Note(self.not_covered().to_owned()));
        blocks
    }

    /// An audit would slow every report down, so a report only says that it has none.
    fn not_covered(&self) -> &'static str {
        match self.purchases {
            Some(_) => "Not covered: risky actions and leaked keys (run `abyss audit`).",
            None => {
                "Not covered: risky actions and leaked keys (run `abyss audit`), and what shipped (add --git REPO)."
            }
        }
    }

    fn heading(&self) -> Vec<Block<'a>> {
        let zone = &self.context.look.zone;
        let brief = self.report.brief;
        let filters: Vec<String> =
            brief.filter.named().iter().map(|(by, values)| format!("{} {}", by.name(), values.join(" or "))).collect();
        let unbounded = if filters.is_empty() { "The whole archive" } else { "All time" };
        let mut scope = human::window(brief.filter.window, zone).unwrap_or(unbounded.to_owned());
        if !filters.is_empty() {
            scope += &format!(", only {}", filters.join(", "));
        }
        let previous = brief.earlier.as_ref().and_then(|earlier| human::window(earlier.window, zone));
        let previous = previous.map(|window| match self.report.compared_with() {
            Some(_) => format!(" Previous: {}{}.", window[..1].to_lowercase(), &window[1..]),
            None => " The period before has no usage to compare with.".to_owned(),
        });
        vec![
            Block::Title("Agent usage report".to_owned()),
            Block::Note(format!("{scope}.{}", previous.unwrap_or_default())),
        ]
    }

    /// Whether the budget held, if there is one, given what could not be read.
    pub fn budget_status(&self) -> Option<BudgetStatus> {
        Some(self.report.budget_status(self.context.diagnostics.undated)?.given(self.context.diagnostics))
    }

    /// The budget's status in words, with its figures and what they lack.
    pub fn verdict(&self) -> Option<String> {
        Some(verdict::sentences(self.budget_status()?, self.report, self.context))
    }

    /// What could not be read or priced.
    fn shortcomings(&self) -> Vec<Block<'a>> {
        let all = self.context.diagnostics;
        let read = format!("{} read, {} damaged.", counted(all.files, "file"), all.damaged_files());
        let lines = [read]
            .into_iter()
            .chain(self.context.warnings())
            .chain(diagnostics::incomplete(self.context.caveats))
            .chain(self.blind_spots.clone());
        [Block::Heading("What could not be read or priced".to_owned())]
            .into_iter()
            .chain(lines.map(Block::Note))
            .collect()
    }
}
