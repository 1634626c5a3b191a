//! Markdown in which session text stays text.

use super::block::Block;
use super::inert;
use super::look::Look;
use super::table::{Shown, Table};

pub fn blocks(blocks: Vec<Block<'_>>, look: &Look) -> String {
    let write = |block| match block {
        Block::Title(title) => format!("## {}\n", escape(&title)),
        Block::Heading(heading) => format!("### {}\n", escape(&heading)),
        Block::Text(text) | Block::Note(text) => escape(&text) + "\n",
        Block::Drawing(lines) => fenced(&lines),
        Block::List(lines) => lines.iter().map(|line| format!("- {}\n", escape(line))).collect(),
        Block::Table(rows) => table(&rows, look),
    };
    blocks.into_iter().map(write).collect::<Vec<String>>().join("\n")
}

/// One line that can neither leave its cell nor become a link, an image, a mention or HTML.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in inert::line(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '~' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Several lines of text, none of which can become a heading, a list or a rule.
pub fn prose(text: &str) -> String {
    let line = |line: &str| {
        let escaped = escape(line.trim());
        let guard = if escaped.starts_with(['#', '-', '+', '=']) { "\\" } else { "" };
        format!("{guard}{escaped}")
    };
    let paragraph = |lines: &[String]| lines.join("\\\n") + "\n";
    let lines: Vec<_> = text.lines().map(line).collect();
    lines.split(String::is_empty).filter(|lines| !lines.is_empty()).map(paragraph).collect::<Vec<_>>().join("\n")
}

/// A code block whose fence is longer than any run of backticks inside it.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", inert::text(text).trim_end_matches('\n'))
}

pub fn table(table: &Table<'_>, look: &Look) -> String {
    let columns = table.for_people(look);
    let line =
        |cell: &dyn Fn(&Shown) -> String| format!("| {} |\n", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let mut text = line(&|column| column.heading.to_owned());
    text += &line(&|column| if column.is_numeric { "--:" } else { "---" }.to_owned());
    for row in 0..table.rows {
        text += &line(&|column| escape(&column.cells[row]));
    }
    if table.shows_total() {
        let bold = |cell: &str| if cell.is_empty() { String::new() } else { format!("**{}**", escape(cell)) };
        text += &line(&|column| bold(&column.cells[table.rows]));
    }
    text
}
