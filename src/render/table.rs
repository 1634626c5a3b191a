//! A table whose columns are declared once, for programs and for people alike.

use super::cell::Cell;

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
    /// Its JSON key and CSV header, if programs get it.
    pub key: Option<&'static str>,
    /// Its heading, if people get it.
    pub heading: Option<(&'static str, Need)>,
    pub is_in_total: bool,
    cell: Box<dyn Fn(RowNo) -> Cell<'a> + 'a>,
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
        self.columns.push(Column { key, heading, is_in_total: total.is_some(), cell: Box::new(cell) });
        self
    }

    pub fn table(self) -> Table<'a> {
        Table { columns: self.columns, rows: self.rows.len(), has_total: self.total.is_some() }
    }
}

/// A column as people see it.
pub struct Shown {
    pub heading: &'static str,
    pub need: Need,
    pub is_numeric: bool,
    /// The total comes last, if it is shown.
    pub cells: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn data_columns(&self) -> impl Iterator<Item = (&'static str, &Column<'a>)> {
        self.columns.iter().filter_map(|column| Some((column.key?, column)))
    }

    /// A total of one row would only repeat it.
    pub fn shows_total(&self) -> bool {
        self.has_total && self.rows > 1
    }

    pub fn for_people(&self, look: &super::Look) -> Vec<Shown> {
        let show = |column: &Column<'a>| {
            let (heading, need) = column.heading?;
            let rows = (0..self.rows).map(Some).chain(self.shows_total().then_some(None));
            let cells: Vec<_> = rows.map(|row| column.cell(row)).collect();
            (need == Need::Always || !cells.iter().all(Cell::is_blank)).then(|| Shown {
                heading,
                need,
                is_numeric: cells.iter().any(Cell::is_numeric),
                cells: cells.iter().map(|cell| cell.for_people(look)).collect(),
            })
        };
        let mut shown: Vec<Shown> = self.columns.iter().filter_map(show).collect();
        if let Some(label) = shown.first_mut().and_then(|first| first.cells.last_mut()).filter(|_| self.shows_total()) {
            "Total".clone_into(label);
        }
        shown
    }
}
