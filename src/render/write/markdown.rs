//! Markdown in which session text stays text.

use std::sync::LazyLock;

use regex::Regex;

use super::block::Block;
use super::inert;
use super::look::Look;
use super::table::{Shown, Table};

pub fn blocks(blocks: Vec<Block<'_>>, look: &Look) -> String {
    let write = |block| match block {
        Block::Title(title) => format!("## {}\n", escape(&title)),
        Block::Heading(heading) => format!("### {}\n", escape(&heading)),
        Block::Text(text) | Block::Note(text) => escape(&text) + "\n",
        Block::Numbered(number, title, paragraphs) => {
            format!(
                "{number}. **{}**\\\n   {}\n",
                escape(&title),
                prose(&paragraphs.join("\n")).trim_end().replace('\n', "\n   ")
            )
        }
        Block::Drawing(lines) => fenced(&lines),
        Block::List(lines) => lines.iter().map(|line| format!("- {}\n", escape(line))).collect(),
        Block::Table(rows) => table(&rows, look),
    };
    blocks.into_iter().map(write).collect::<Vec<String>>().join("\n")
}

/// What GitHub and its like turn into a link or a notification, whatever is escaped in it: a mention, an address, or
/// a reference to an issue.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)[\w.+-]*@[\w-][\w./-]*|(?:[a-z][a-z0-9+.-]*://|www\.)[^\s`|<>\\]*|[\w./-]*#[0-9]+\b";
    Regex::new(&format!("(?:{pattern})+")).expect("a valid pattern")
});

/// One line that can neither leave its cell nor become a link, an image, a mention or HTML.
pub fn escape(text: &str) -> String {
    let line = inert::line(text);
    let mut escaped = String::with_capacity(line.len());
    let mut end = 0;
    if line.contains(['@', '#', ':', 'w', 'W']) {
        for live in LIVE.find_iter(&line) {
            push_escaped(&mut escaped, &line[end..live.start()]);
            // A backtick just before it would make a longer fence, which nothing closes.
            escaped.extend([if escaped.ends_with('`') { " `" } else { "`" }, live.as_str(), "`"]);
            end = live.end();
        }
    }
    push_escaped(&mut escaped, &line[end..]);
    escaped
}

fn push_escaped(escaped: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '~' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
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
