//! JSON documents, put together from cells and tables.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::cell::Cell;
use super::table::{RowNo, Table};

pub const SCHEMA_VERSION: u64 = 1;

pub enum Node<'a> {
    Cell(Cell<'a>),
    Rows(Table<'a>),
    Object(Fields<'a>),
    List(Vec<Node<'a>>),
}

pub type Fields<'a> = Vec<(&'static str, Node<'a>)>;

impl<'a, T: Into<Cell<'a>>> From<T> for Node<'a> {
    fn from(value: T) -> Self {
        Node::Cell(value.into())
    }
}

/// Builds [`Fields`]: `fields!["title" => title, "rows" => Node::Rows(table)]`.
macro_rules! fields {
    ($($key:literal => $value:expr),* $(,)?) => { vec![$(($key, $crate::render::write::json::Node::from($value))),*] };
}
pub(crate) use fields;

impl<'a> Table<'a> {
    /// One row, or the total, as the fields of an object.
    pub fn fields(&self, row: RowNo) -> Fields<'a> {
        let columns = self.data_columns().filter(|(_, column)| row.is_some() || column.is_in_total);
        columns.map(|(key, column)| (key, Node::Cell(column.cell(row)))).collect()
    }
}

struct Row<'t, 'a>(&'t Table<'a>, usize);

impl Serialize for Row<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.data_columns().map(|(key, column)| (key, column.cell(Some(self.1)))))
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Node::Cell(cell) => cell.serialize(serializer),
            Node::Rows(table) => serializer.collect_seq((0..table.rows).map(|row| Row(table, row))),
            Node::Object(fields) => serializer.collect_map(fields.iter().map(|(key, node)| (key, node))),
            Node::List(nodes) => serializer.collect_seq(nodes),
        }
    }
}

pub fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(Inert { out, held: Vec::new() });
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

pub fn write_lines(table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
    (0..table.rows).try_for_each(|row| writeln!(out, "{}", compact(&Row(table, row))))
}

pub fn compact(value: &impl Serialize) -> String {
    escape_controls(serde_json::to_string(value).expect("keys are strings, and memory takes any write"))
}

/// JSON allows DEL and the C1 controls to stand unescaped, but terminals act on them.
pub fn escape_controls(json: String) -> String {
    let is_control = |c: char| ('\u{7f}'..='\u{9f}').contains(&c);
    if memchr::memchr2(0x7f, 0xc2, json.as_bytes()).is_none() || !json.contains(is_control) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    json.chars().for_each(|c| if is_control(c) { escaped += &format!("\\u{:04x}", c as u32) } else { escaped.push(c) });
    escaped
}

/// Applies [`escape_controls`] to a stream, a line at a time.
struct Inert<'w> {
    out: &'w mut dyn Write,
    held: Vec<u8>,
}

impl Write for Inert<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1));
        if !lines.is_empty() {
            self.held.extend_from_slice(lines);
            let text = String::from_utf8(std::mem::take(&mut self.held)).map_err(io::Error::other)?;
            self.out.write_all(escape_controls(text).as_bytes())?;
        }
        self.held.extend_from_slice(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
