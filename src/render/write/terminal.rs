//! Tables and paragraphs that fit a terminal.

use comfy_table::{CellAlignment, LineStyle, TableStyle};

use super::block::Block;
use super::look::{BOLD, DIM, Look};
use super::table::{Need, Shown, Table};
use super::{inert, width};

const GAP: usize = 2;
/// Text is cut to this width before any column is given up, and further only when none is left to give up.
const COMFORTABLE_TEXT: usize = 26;
const NARROWEST_TEXT: usize = 6;

/// An empty line parts the blocks, except after a heading and between notes.
pub fn blocks(blocks: Vec<Block<'_>>, look: &Look) -> String {
    let mut text = String::new();
    for (at, block) in blocks.iter().enumerate() {
        let is_attached = matches!(
            (blocks[..at].last(), block),
            (None | Some(Block::Title(_) | Block::Heading(_)), _) | (Some(Block::Note(_)), Block::Note(_))
        );
        if !is_attached {
            text.push('\n');
        }
        text += &match block {
            Block::Title(text) | Block::Heading(text) => paragraph(text, BOLD, look),
            Block::Text(text) => paragraph(text, anstyle::Style::new(), look),
            Block::Note(note) => paragraph(note, DIM, look),
            Block::Numbered(number, title, paragraphs) => numbered(*number, title, paragraphs, look),
            Block::Drawing(lines) => lines.clone(),
            Block::List(lines) => lines.iter().map(|line| format!("{}\n", inert::line(line))).collect(),
            Block::Table(rows) => table(rows, look),
        };
    }
    text
}

pub fn paragraph(text: &str, style: anstyle::Style, look: &Look) -> String {
    width::wrap(&inert::line(text), look.width).into_iter().map(|line| look.paint(style, line) + "\n").collect()
}

fn numbered(number: usize, title: &str, paragraphs: &[String], look: &Look) -> String {
    const INDENT: &str = "   ";
    let mut text = paragraph(&format!("{number}. {title}"), BOLD, look);
    for each in paragraphs {
        for line in width::wrap(&inert::line(each), look.width.saturating_sub(INDENT.len())) {
            text.extend([INDENT, line, "\n"]);
        }
    }
    text
}

pub fn table(table: &Table<'_>, look: &Look) -> String {
    let columns = fitted(table.for_people(look), look.width);
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    drawn.set_header(columns.iter().map(|(column, width)| width::fit(column.heading, *width)));
    for row in 0..table.rows + usize::from(table.shows_total()) {
        drawn.add_row(columns.iter().map(|(column, width)| {
            let text = &column.cells[row];
            if column.keeps_end[row] { width::fit_end(text, *width) } else { width::fit(text, *width).into_owned() }
        }));
    }
    for (at, (drawn, (column, _))) in drawn.column_iter_mut().zip(&columns).enumerate() {
        drawn.set_padding((if at == 0 { 0 } else { GAP as u16 }, 0));
        drawn.set_cell_alignment(if column.is_numeric { CellAlignment::Right } else { CellAlignment::Left });
    }
    let mut lines: Vec<String> = drawn.lines().map(|line| line.trim_end().to_owned()).collect();
    if let [heading, rule, ..] = &mut lines[..] {
        (*heading, *rule) = (look.paint(BOLD, heading), look.paint(DIM, rule));
    }
    if let Some(total) = lines.pop_if(|_| table.shows_total()) {
        lines.extend([lines[1].clone(), look.paint(BOLD, &total)]);
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The columns that fit, each with its width.
fn fitted(mut columns: Vec<Shown>, room: usize) -> Vec<(Shown, usize)> {
    let mut given_up = Vec::new();
    while !fit_in(&columns, COMFORTABLE_TEXT, room)
        && let Some(at) = least_needed(&columns)
    {
        let goes_with_others = columns[at].is_in_set;
        given_up.push((at, columns.remove(at)));
        // Dropping a whole set of columns may leave room for the columns that were dropped before it.
        if goes_with_others {
            while let Some((at, column)) = given_up.pop() {
                columns.insert(at, column);
            }
            columns.retain(|column| !column.is_in_set);
        }
    }
    let limit = (NARROWEST_TEXT..=room).rev().find(|limit| fit_in(&columns, *limit, room)).unwrap_or(NARROWEST_TEXT);
    let widths: Vec<usize> = columns.iter().map(|column| column_width(column, limit)).collect();
    columns.into_iter().zip(widths).collect()
}

/// The last of the columns that people need least, unless all are always needed.
fn least_needed(columns: &[Shown]) -> Option<usize> {
    let optional = columns.iter().enumerate().filter(|(_, column)| column.need < Need::Always);
    optional.rev().min_by_key(|(_, column)| column.need).map(|(at, _)| at)
}

fn fit_in(columns: &[Shown], text_limit: usize, room: usize) -> bool {
    columns.iter().map(|column| column_width(column, text_limit) + GAP).sum::<usize>() <= room + GAP
}

/// Numbers are never cut.
fn column_width(column: &Shown, text_limit: usize) -> usize {
    let text_limit = if column.is_wide { text_limit.saturating_mul(2) } else { text_limit };
    if column.is_numeric { column.width } else { column.width.min(text_limit) }
}
