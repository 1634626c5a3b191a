//! What the money bought: `commits`. Each form of it is one list, and that of commits has the outcomes above it.

mod forge;
mod of_session;
pub(super) mod outcomes;
pub mod page;
pub(super) mod tables;
pub(super) mod words;

use std::io::{self, Write};

use tables::{Layout, Outcomes};

use super::context::{Context, window_node};
use super::listing::Listing;
use super::usage::grouped_listing;
use crate::analysis::dimension::Grouping;
use crate::analysis::shipping::{Bought, Outcome, SessionRow, Shipping};
use crate::analysis::summary::Grouped;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::format::Format;
use crate::render::write::json::{self, Node, fields};
use crate::render::write::table::Table;
use crate::render::write::{human, markdown, terminal};

/// What is listed.
pub enum Rows<'a> {
    Commits,
    Requests,
    Groups(&'a Grouping<'a>, Box<Grouped<'a, Bought>>),
    Sessions(Outcome, Vec<SessionRow<'a>>),
}

pub struct Page<'a> {
    shipping: &'a Shipping<'a>,
    outcomes: Outcomes,
    rows: Rows<'a>,
    range: Option<&'a str>,
    /// Whether rows say which repository they are of.
    names_repos: bool,
    context: &'a Context<'a>,
}

impl<'a> Page<'a> {
    pub fn new(
        shipping: &'a Shipping<'a>,
        rows: Rows<'a>,
        range: Option<&'a str>,
        names_repos: bool,
        context: &'a Context<'a>,
    ) -> Self {
        Page { shipping, outcomes: Outcomes::of(shipping), rows, range, names_repos, context }
    }

    pub fn listing(&self) -> Listing<'_> {
        match &self.rows {
            Rows::Commits => Listing::new(self.commits(Layout::Full)),
            Rows::Requests => Listing {
                fields: fields!["group_by" => Cell::List(vec!["pull_request"])],
                ..Listing::new(self.requests())
            },
            Rows::Groups(grouping, groups) => grouped_listing(tables::groups(groups, grouping), grouping),
            Rows::Sessions(outcome, sessions) => Listing {
                fields: fields!["outcome" => outcome.name()],
                ..Listing::new(tables::sessions(sessions, self.context.look))
            },
        }
    }

    fn commits(&self, layout: Layout) -> Table<'_> {
        tables::commits(&self.shipping.rows, layout, self.names_repos, self.context.look)
    }

    fn requests(&self) -> Table<'_> {
        tables::requests(&self.shipping.pull_requests, self.names_repos, self.context.look)
    }

    /// Writes the rows of [`Page::listing`] that are at the positions `shown`.
    pub fn write<'b>(
        &'b self,
        listing: Listing<'b>,
        shown: &[usize],
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let listing = Listing { table: listing.table.select(shown), ..listing };
        let look = self.context.look;
        match format {
            Format::Json => json::write_pretty(&self.document(listing, shown), out),
            Format::Jsonl => {
                self.nodes(&listing.table, shown).iter().try_for_each(|row| writeln!(out, "{}", json::compact(row)))
            }
            Format::Csv => listing.write(format, self.context, out),
            Format::Table => out.write_all(terminal::blocks(self.blocks(listing, shown), look).as_bytes()),
            Format::Markdown => {
                let blocks = match (self.range, &self.rows) {
                    (Some(range), Rows::Commits) => {
                        self.comment(range, Listing { table: self.commits(Layout::Comment).select(shown), ..listing })
                    }
                    _ => self.blocks(listing, shown),
                };
                out.write_all(markdown::blocks(blocks, look).as_bytes())
            }
            Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
        }
    }

    fn nodes<'b>(&'b self, table: &Table<'b>, shown: &[usize]) -> Vec<Node<'b>> {
        let node = |(position, row): (usize, &usize)| match self.rows {
            Rows::Commits => tables::commit_node(table.fields(Some(position)), &self.shipping.rows[*row]),
            _ => Node::Object(table.fields(Some(position))),
        };
        shown.iter().enumerate().map(node).collect()
    }

    fn document<'b>(&'b self, listing: Listing<'b>, shown: &[usize]) -> Node<'b> {
        let table = listing.table;
        let total = if table.has_total { table.fields(None) } else { tables::total(&self.shipping.total) };
        let mut document = listing.fields;
        document.extend(fields![
            "window" => window_node(self.context.window),
            "rows" => Node::List(self.nodes(&table, shown)),
            "pull_requests" => Node::Rows(self.requests()),
            "outcomes" => Node::Rows(self.outcomes.table()),
            "total" => Node::Object(total),
        ]);
        self.context.document(document)
    }

    fn blocks<'b>(&'b self, listing: Listing<'b>, shown: &[usize]) -> Vec<Block<'b>> {
        let shipping = self.shipping;
        let mut blocks = Vec::from_iter(self.window().map(Block::Text));
        let outcomes = self.outcomes.with_calls();
        if outcomes.rows == 0 && listing.table.rows == 0 {
            blocks.push(Block::Text("Nothing matches.".to_owned()));
            blocks.extend(listing.notes.into_iter().map(Block::Note));
            return blocks;
        }
        let of_range = self.range.map(|range| format!(" of {range}")).unwrap_or_default();
        let shows_outcomes = outcomes.rows > 0 && matches!(self.rows, Rows::Commits);
        if shows_outcomes {
            blocks.extend([Block::Heading(format!("Where the cost{of_range} went")), Block::Table(outcomes)]);
            blocks.extend(words::shipped(&shipping.rows).map(Block::Text));
        }
        let (heading, if_empty, note) = match &self.rows {
            Rows::Commits => {
                ("Commits".to_owned(), "No commit matches.", words::commits(words::SHARES, &shipping.rows))
            }
            Rows::Requests => (
                "Pull requests".to_owned(),
                "No commit belongs to a known pull request.",
                words::requests(&shipping.rows),
            ),
            Rows::Groups(grouping, _) => {
                let names: Vec<&str> = grouping.dimensions.iter().map(|dimension| dimension.name()).collect();
                (format!("By {}", names.join(" and ")), "No call matches.", words::GROUPS.to_owned())
            }
            Rows::Sessions(outcome, _) => {
                (format!("Sessions behind {}", outcome.name()), "No call had this outcome.", words::SESSIONS.to_owned())
            }
        };
        let has_rows = listing.table.rows > 0;
        if has_rows {
            let heading = if shows_outcomes { heading } else { heading + &of_range };
            blocks.extend([Block::Heading(heading), Block::Table(listing.table)]);
            blocks.extend(self.about_outcome(shown));
        } else {
            // A saved result is known as abyss's own by its table, or else by these words.
            let opening = (!shows_outcomes).then_some("Nothing matches.");
            let sentences = Vec::from_iter(opening.into_iter().chain(listing.notes.is_empty().then_some(if_empty)));
            blocks.extend((!sentences.is_empty()).then(|| Block::Text(sentences.join(" "))));
        }
        let shows_unshipped = match self.rows {
            Rows::Commits | Rows::Groups(..) => true,
            Rows::Requests => false,
            Rows::Sessions(outcome, _) => has_rows && !matches!(outcome, Outcome::Shipped | Outcome::NotInClone),
        };
        let notes = listing.notes.into_iter().chain(has_rows.then_some(note));
        let notes = notes.chain(words::caveat(shipping, shows_unshipped));
        blocks.extend(notes.chain([self.context.price_note()]).map(Block::Note));
        blocks
    }

    /// What follows the sessions behind an outcome: its total, and what they tell of commits that the clone lacks.
    fn about_outcome(&self, shown: &[usize]) -> Vec<Block<'a>> {
        let Rows::Sessions(outcome, sessions) = &self.rows else { return Vec::new() };
        let look = self.context.look;
        let total = self.shipping.outcomes.iter().find(|row| row.outcome == *outcome);
        let mut blocks = Vec::from_iter(total.map(|row| Block::Text(words::one_outcome(row, look))));
        if *outcome == Outcome::NotInClone {
            let lines = shown.iter().map(|row| sessions[*row].session).flat_map(|session| {
                let missing = self.shipping.missing.get(&session.record).map(|it| words::missing(it, look));
                missing.into_iter().flatten().map(|line| format!("{}: {line}", look.short_id(&session.id)))
            });
            blocks.extend([
                Block::Heading("What the clone lacks".to_owned()),
                Block::List(lines.collect()),
                Block::Note(words::NOT_IN_CLONE.to_owned()),
            ]);
        }
        blocks
    }

    /// A comment for a pull request. Its readers never see standard error, so it says itself what is unknown.
    fn comment<'b>(&'b self, range: &str, listing: Listing<'b>) -> Vec<Block<'b>> {
        let mut blocks = vec![Block::Heading(format!("What {range} cost"))];
        let table = listing.table;
        if table.rows == 0 {
            blocks.push(Block::Text("Nothing matches.".to_owned()));
        } else {
            blocks.extend([Block::Text(words::range(self.shipping)), Block::Table(table)]);
            let notes = [words::commits(words::AGENT_SHARE, &self.shipping.rows), self.context.price_note()];
            blocks.push(Block::Note(notes.join(" ")));
        }
        let window = self.window().map(|window| format!("{window}."));
        blocks.extend(
            listing
                .notes
                .into_iter()
                .chain(window)
                .chain(words::gaps(&self.shipping.rows, self.context))
                .map(Block::Note),
        );
        blocks
    }

    fn window(&self) -> Option<String> {
        human::window(self.context.window, &self.context.look.zone)
    }
}
