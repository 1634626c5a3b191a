//! A table whose columns are declared once, for programs and for people alike.

use std::rc::Rc;

use maud::Markup;
use unicode_width::UnicodeWidthStr;

use super::cell::Cell;
use super::look::Look;

const TOTAL: &str = "Total";

/// How much people need a column. A narrow terminal loses the least needed first, from the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Low,
    Medium,
    High,
    Always,
}

/// `None` stands for the total row.
pub type RowNo = Option<usize>;

pub struct Column<'a> {
    /// The column's JSON key and CSV header, if programs get it.
    pub key: Option<&'static str>,
    /// The column's heading, if people get it.
    pub heading: Option<(&'static str, Need)>,
    pub is_in_total: bool,
    /// This is one of the columns that a terminal shows all together or not at all.
    is_in_set: bool,
    is_wide: bool,
    cell: Box<dyn Fn(RowNo) -> Cell<'a> + 'a>,
    /// Where the column's cells lead on a page, row by row.
    links: Vec<Option<String>>,
}

impl<'a> Column<'a> {
    pub fn cell(&self, row: RowNo) -> Cell<'a> {
        (self.cell)(row)
    }
}

pub struct Table<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    pub has_total: bool,
    /// How many rows a page shows until it is asked for all.
    pub unfolded_rows: usize,
    /// The names by which an address reaches the rows on a page.
    pub row_ids: Vec<Option<String>>,
    /// What a page shows under each row, across all columns.
    pub details: Vec<Option<Markup>>,
}

/// Declares the columns of a table of `T`.
pub struct Columns<'a, T> {
    rows: &'a [T],
    total: Option<&'a T>,
    columns: Vec<Column<'a>>,
}

impl<'a, T> Columns<'a, T> {
    pub fn of(rows: &'a [T]) -> Self {
        Columns { rows, total: None, columns: Vec::new() }
    }

    /// The columns declared from here on also have a value in the total row.
    pub fn totalled(self, total: &'a T) -> Self {
        Columns { total: Some(total), ..self }
    }

    /// A column for everyone.
    pub fn both<C: Into<Cell<'a>>>(
        self,
        key: &'static str,
        heading: &'static str,
        need: Need,
        cell: impl Fn(&'a T) -> C + 'a,
    ) -> Self {
        self.add(Some(key), Some((heading, need)), cell)
    }

    /// A column for programs only.
    pub fn data<C: Into<Cell<'a>>>(self, key: &'static str, cell: impl Fn(&'a T) -> C + 'a) -> Self {
        self.add(Some(key), None, cell)
    }

    /// A column for people only.
    pub fn shown<C: Into<Cell<'a>>>(self, heading: &'static str, need: Need, cell: impl Fn(&'a T) -> C + 'a) -> Self {
        self.add(None, Some((heading, need)), cell)
    }

    pub fn add<C: Into<Cell<'a>>>(
        mut self,
        key: Option<&'static str>,
        heading: Option<(&'static str, Need)>,
        cell: impl Fn(&'a T) -> C + 'a,
    ) -> Self {
        let rows = self.rows;
        let total = self.total;
        let cell = move |row: RowNo| row.map(|row| &rows[row]).or(total).map_or(Cell::from(""), |row| cell(row).into());
        self.columns.push(Column {
            key,
            heading,
            is_in_total: total.is_some(),
            is_in_set: false,
            is_wide: false,
            cell: Box::new(cell),
            links: Vec::new(),
        });
        self
    }

    /// Makes the last `count` columns a set, which a terminal shows whole or not at all.
    pub fn set_of(mut self, count: usize) -> Self {
        for column in self.columns.iter_mut().rev().take(count) {
            column.is_in_set = true;
        }
        self
    }

    /// Gives the last column twice the room of other text in a terminal, as sentences need.
    pub fn wide(mut self) -> Self {
        if let Some(column) = self.columns.last_mut() {
            column.is_wide = true;
        }
        self
    }

    pub fn table(self) -> Table<'a> {
        Table {
            columns: self.columns,
            rows: self.rows.len(),
            has_total: self.total.is_some(),
            unfolded_rows: usize::MAX,
            row_ids: Vec::new(),
            details: Vec::new(),
        }
    }
}

/// A column as people see it.
pub struct Shown {
    pub heading: &'static str,
    pub need: Need,
    pub is_numeric: bool,
    pub is_money: bool,
    /// For each cell, whether it loses its start, not its end, where it must be cut.
    pub keeps_end: Vec<bool>,
    pub is_wide: bool,
    pub is_in_set: bool,
    /// The width of the column's widest text.
    pub width: usize,
    /// The total comes last, if it is shown.
    pub cells: Vec<String>,
    pub links: Vec<Option<String>>,
}

impl<'a> Table<'a> {
    pub fn data_columns(&self) -> impl Iterator<Item = (&'static str, &Column<'a>)> {
        self.columns.iter().filter_map(|column| Some((column.key?, column)))
    }

    /// Only these rows, in this order.
    pub fn select(mut self, rows: &[usize]) -> Table<'a> {
        let rows: Rc<[usize]> = rows.into();
        self.rows = rows.len();
        let select = |column: Column<'a>| {
            let rows = rows.clone();
            let cell = column.cell;
            Column { cell: Box::new(move |row| cell(row.map(|row| rows[row]))), ..column }
        };
        Table { columns: self.columns.into_iter().map(select).collect(), ..self }
    }

    /// Makes the cells under a heading links, with an address or none for each row.
    pub fn linked(mut self, heading: &str, links: impl IntoIterator<Item = Option<String>>) -> Table<'a> {
        if let Some(column) =
            self.columns.iter_mut().find(|column| column.heading.is_some_and(|(own, _)| own == heading))
        {
            column.links = links.into_iter().collect();
        }
        self
    }

    /// On a page, the rows after the first `shown` wait behind "Show all".
    pub fn folded(self, shown: usize) -> Table<'a> {
        Table { unfolded_rows: shown, ..self }
    }

    /// Gives each row an id on a page, or none. An address that names a folded row unfolds the table.
    pub fn anchored(self, ids: impl IntoIterator<Item = Option<String>>) -> Table<'a> {
        Table { row_ids: ids.into_iter().collect(), ..self }
    }

    /// Explains those of `terms` that stand under a heading. Each is a word and its meaning.
    pub fn legend(&self, heading: &str, terms: &[(&str, &str)]) -> Option<String> {
        let column = self.columns.iter().find(|column| column.heading.is_some_and(|(own, _)| own == heading))?;
        let is_shown =
            |word: &str| (0..self.rows).any(|row| column.cell(Some(row)).raw_text().as_deref() == Some(word));
        let shown = terms.iter().filter(|(word, _)| is_shown(word));
        let meanings: Vec<String> = shown.map(|(word, meaning)| format!("{word}: {meaning}.")).collect();
        (!meanings.is_empty()).then(|| meanings.join(" "))
    }

    pub fn detailed(self, details: impl IntoIterator<Item = Option<Markup>>) -> Table<'a> {
        Table { details: details.into_iter().collect(), ..self }
    }

    /// A total of one row would only repeat it.
    pub fn shows_total(&self) -> bool {
        self.has_total && self.rows > 1
    }

    pub fn for_people(&self, look: &Look) -> Vec<Shown> {
        let mut shown: Vec<Shown> = self.columns.iter().filter_map(|column| self.show(column, look)).collect();
        if self.shows_total()
            && let Some(first) = shown.first_mut()
        {
            first.cells[self.rows] = TOTAL.to_owned();
        }
        for column in &mut shown {
            column.width = column.cells.iter().map(|cell| cell.width()).fold(column.heading.width(), usize::max);
        }
        shown
    }

    /// `None` for a column that is not for people, or would tell them nothing.
    fn show(&self, column: &Column<'a>, look: &Look) -> Option<Shown> {
        let (heading, need) = column.heading?;
        let rows = (0..self.rows).map(Some).chain(self.shows_total().then_some(None));
        let cells: Vec<Cell<'a>> = rows.map(|row| column.cell(row)).collect();
        let is_empty = self.rows > 0 && cells.iter().all(|cell| matches!(cell, Cell::Text(text) if text.is_empty()));
        if is_empty || (need != Need::Always && cells.iter().all(Cell::is_blank)) {
            return None;
        }
        Some(Shown {
            heading,
            need,
            is_numeric: cells.iter().any(Cell::is_numeric),
            is_money: cells.iter().any(Cell::is_money),
            keeps_end: cells.iter().map(|cell| matches!(cell, Cell::Path(_))).collect(),
            is_wide: column.is_wide,
            is_in_set: column.is_in_set,
            width: 0,
            links: column.links.clone(),
            cells: cells.iter().map(|cell| cell.for_people(look)).collect(),
        })
    }
}
