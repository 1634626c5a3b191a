//! A table on a page. Long text wraps, and no figure is cut or out of sight: where the columns do not fit side by
//! side, the style sheet stacks each row's cells under their headings.

use maud::{Markup, html};

use super::human;
use super::look::Look;
use super::table::{Need, Shown, Table};

/// A column of longer text wraps, and gets at least the room of this many characters.
const UNWRAPPED_CHARS: usize = 18;
/// The style sheet shows a few lines of a cell, so text that may need more also gets a tooltip.
const UNCUT_CHARS: usize = 60;

/// The width of a digit in a wide font, the space around a cell, and the room for a table on a small phone, in pixels.
const CHAR_WIDTH: f64 = 8.4;
const PADDING: f64 = 16.0;
const PHONE_PADDING: f64 = 10.0;
const PHONE_WIDTH: f64 = 320.0;

pub fn table(table: &Table<'_>, look: &Look) -> Markup {
    let columns = table.for_people(look);
    let room =
        (columns.iter().map(|column| least_width(column) + PADDING).sum::<f64>() / 100.0).ceil().clamp(3.0, 15.0);
    let on_phone = columns.iter().filter(|column| is_on_phone(column));
    let fits_phone = on_phone.map(|column| least_width(column) + PHONE_PADDING).sum::<f64>() <= PHONE_WIDTH;
    let row = |at: usize| {
        let id = table.row_ids.get(at).and_then(Option::as_ref);
        let detail = table.details.get(at).and_then(Option::as_ref);
        html! {
            tr id=[id] class=[detail.map(|_| "detailed")] { @for column in &columns { (cell(column, at)) } }
            @if let Some(detail) = detail { tr.detail { td colspan=(columns.len()) { (detail) } } }
        }
    };
    let shown = table.unfolded_rows.min(table.rows);
    html! {
        div.table.{ "needs-" (room) "00" }.fits-phone[fits_phone] {
            div.scroll { table {
                thead { tr { @for column in &columns {
                    th.number[column.is_numeric].if-wide[!is_on_phone(column)] { (column.heading) }
                } } }
                tbody { @for at in 0..shown { (row(at)) } }
                @if shown < table.rows { tbody.folded { @for at in shown..table.rows { (row(at)) } } }
                @if table.shows_total() { tfoot { (row(table.rows)) } }
            } }
            @if shown < table.rows { details.unfold { summary { "Show all " (human::count(table.rows as u64)) } } }
        }
    }
}

fn is_on_phone(column: &Shown) -> bool {
    column.is_money || column.need >= Need::High
}

fn wraps(column: &Shown) -> bool {
    !column.is_numeric && column.width > UNWRAPPED_CHARS
}

fn least_width(column: &Shown) -> f64 {
    CHAR_WIDTH * if wraps(column) { UNWRAPPED_CHARS } else { column.width } as f64
}

fn cell(column: &Shown, row: usize) -> Markup {
    let text = &column.cells[row];
    // A path is shown whole, for its end says most.
    let may_be_cut = wraps(column) && !column.keeps_end[row] && text.chars().count() > UNCUT_CHARS;
    let content = html! {
        @match column.links.get(row) {
            Some(Some(address)) => a href=(address) { (text) },
            _ => (text),
        }
    };
    html! {
        td.number[column.is_numeric].long[wraps(column)].if-wide[!is_on_phone(column)] data-heading=(column.heading) {
            @if may_be_cut { div.lines title=(text) { (content) } } @else { (content) }
        }
    }
}
