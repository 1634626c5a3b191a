//! Tables and paragraphs that fit a terminal.

use comfy_table::{CellAlignment, LineStyle, TableStyle};
use unicode_width::UnicodeWidthStr;

use super::Look;
use super::human::{self, BOLD, DIM};
use super::table::{Need, Shown, Table};
use super::usage::BUCKETS;

const GAP: usize = 2;
/// Text is cut to this width before any column is given up, and further only when none is left to give up.
const COMFORTABLE_TEXT: usize = 26;
const NARROWEST_TEXT: usize = 6;

pub fn paragraph(text: &str, style: anstyle::Style, look: &Look) -> String {
    human::wrap(&human::line(text), look.width).map(|line| look.paint(style, line) + "\n").collect()
}

pub fn table(table: &Table<'_>, look: &Look) -> String {
    let columns = fitted(table.for_people(look), look.width);
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    drawn.set_header(columns.iter().map(|(column, width)| human::fit(column.heading, *width)));
    for row in 0..table.rows + usize::from(table.shows_total()) {
        drawn.add_row(columns.iter().map(|(column, width)| human::fit(&column.cells[row], *width)));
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
fn fitted(columns: Vec<Shown>, room: usize) -> Vec<(Shown, usize)> {
    let natural =
        |column: &Shown| column.cells.iter().map(|cell| cell.width()).fold(column.heading.width(), usize::max);
    let mut columns: Vec<_> = columns.into_iter().map(|column| (natural(&column), column)).collect();
    let cut =
        |(width, column): &(usize, Shown), limit: usize| if column.is_numeric { *width } else { limit.min(*width) };
    let fits = |columns: &[(usize, Shown)], limit| {
        columns.iter().map(|column| cut(column, limit) + GAP).sum::<usize>() <= room + GAP
    };
    let mut given_up = Vec::new();
    while !fits(&columns, COMFORTABLE_TEXT) {
        let least_needed = columns.iter().enumerate().rev().min_by_key(|(_, (_, column))| column.need);
        let Some((at, _)) = least_needed.filter(|(_, (_, column))| column.need < Need::Always) else { break };
        let is_bucket = BUCKETS.contains(&columns[at].1.heading);
        given_up.push((at, columns.remove(at)));
        // The buckets go together, which may leave room for columns that went before them.
        if is_bucket {
            given_up.drain(..).rev().for_each(|(at, column)| columns.insert(at, column));
            columns.retain(|(_, column)| !BUCKETS.contains(&column.heading));
        }
    }
    let limit = (NARROWEST_TEXT..=room).rev().find(|limit| fits(&columns, *limit)).unwrap_or(NARROWEST_TEXT);
    columns.into_iter().map(|column| (cut(&column, limit), column.1)).map(|(width, column)| (column, width)).collect()
}
