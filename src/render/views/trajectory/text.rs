//! A trajectory as a transcript, for a terminal or as Markdown.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::excerpt::{Body, Excerpt};
use super::passage::{Entry, Passage, heading, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::look::{BOLD, DIM, Look};
use crate::render::write::{markdown, terminal, width};
use crate::session::{ItemKind, Role, Tool};

const SHORT: Excerpt = Excerpt { lines: 5, chars: 400, has_input: false, has_wrappers: false };
/// Deeper subagents are indented no further.
const DEEPEST: usize = 6;

pub fn for_terminal(trajectory: &Trajectory<'_>, is_full: bool, look: &Look) -> String {
    let mut text = terminal::blocks(heading(trajectory, look), look);
    for (passage, levels) in indented(trajectory, look) {
        let margin = look.paint(DIM, &"│ ".repeat(levels));
        let room = look.width.saturating_sub(2 * levels).max(16);
        for line in in_terminal(&passage, excerpt(is_full), room, look).lines() {
            push_line(&mut text, &format!("{margin}{line}"));
        }
    }
    text
}

pub fn as_markdown(trajectory: &Trajectory<'_>, is_full: bool, look: &Look) -> String {
    let mut text = markdown::blocks(heading(trajectory, look), look);
    for (passage, levels) in indented(trajectory, look) {
        for line in in_markdown(&passage, excerpt(is_full)).lines() {
            // A subagent's heading opens the quotation that its items are in.
            let opens_quotation = matches!(passage, Passage::Enter(_)) && !line.is_empty();
            push_line(&mut text, &("> ".repeat(levels + usize::from(opens_quotation)) + line));
        }
    }
    text
}

fn excerpt(is_full: bool) -> Excerpt {
    if is_full { Excerpt::ALL } else { SHORT }
}

fn push_line(text: &mut String, line: &str) {
    text.push_str(line.trim_end());
    text.push('\n');
}

/// Each passage with the levels that it is indented by. The marks around a subagent stand at its parent's level.
fn indented<'t>(trajectory: &'t Trajectory<'_>, look: &Look) -> Vec<(Passage<'t>, usize)> {
    let mut indented = Vec::new();
    let mut depth = 0;
    for passage in passages(trajectory, look) {
        if matches!(passage, Passage::Leave) {
            depth -= 1;
        }
        let levels = DEEPEST.min(depth);
        if matches!(passage, Passage::Enter(_)) {
            depth += 1;
        }
        indented.push((passage, levels));
    }
    indented
}

fn in_terminal(passage: &Passage<'_>, excerpt: Excerpt, room: usize, look: &Look) -> String {
    match passage {
        Passage::Turn(_, heading) => {
            let heading = width::fit(heading, room - 4);
            format!("\n{}", look.paint(BOLD, &format!("━━ {heading} {}", "━".repeat(room - 4 - heading.width()))))
        }
        Passage::Enter(heading) => {
            format!(
                "\n{} {}",
                look.paint(DIM, "┌"),
                look.paint(AnsiColor::Magenta.on_default().bold(), &width::fit(heading, room - 2))
            )
        }
        Passage::Leave => look.paint(DIM, "└"),
        Passage::Entry(entry) => {
            let style = if entry.is_background { DIM } else { Style::new() };
            let mut text = format!("\n{}\n", entry_heading(entry, room, look));
            for Body { text: body, is_code, size } in &excerpt.bodies(entry) {
                let indent = if *is_code { "  ┊ " } else { "  " };
                let body = body.replace('\t', "    ");
                for line in body.lines().flat_map(|line| width::wrap(line, room - indent.width())) {
                    text += &(look.paint(style, &format!("{indent}{line}")) + "\n");
                }
                text.extend(
                    size.iter().map(|size| look.paint(DIM, &format!("{indent}{}", width::fit(size, room - 4))) + "\n"),
                );
            }
            text
        }
    }
}

fn entry_heading(
    Entry { item, tool, label, preview, facts, is_background, .. }: &Entry<'_>,
    room: usize,
    look: &Look,
) -> String {
    let (sign, color) = match item.kind() {
        ItemKind::ToolCall | ItemKind::ToolResult => {
            ("▸ ", if item.outcome().is_error() { AnsiColor::Red } else { AnsiColor::Yellow })
        }
        ItemKind::Error => ("", AnsiColor::Red),
        _ if item.role() == Some(&Role::User) => ("", AnsiColor::Green),
        _ => ("", AnsiColor::Blue),
    };
    let style = if *is_background && sign.is_empty() { DIM } else { color.on_default().bold() };
    let facts = width::fit(facts, room / 2);
    let label = width::fit(&format!("{sign}{label}"), room - facts.width() - 2).into_owned();
    let spare = (room - facts.width() - label.width()).saturating_sub(4);
    let preview = match preview {
        Some(path) if spare > 3 && tool.is_some_and(Tool::is_on_file) => format!("  {}", width::fit_end(path, spare)),
        Some(preview) if spare > 3 => format!("  {}", width::fit(preview, spare)),
        _ => String::new(),
    };
    format!("{}{preview}  {}", look.paint(style, &label), look.paint(DIM, &facts))
}

fn in_markdown(passage: &Passage<'_>, excerpt: Excerpt) -> String {
    match passage {
        Passage::Turn(_, heading) => format!("\n### {heading}"),
        Passage::Enter(heading) => format!("\n**{}**", markdown::escape(heading)),
        Passage::Leave => String::new(),
        Passage::Entry(entry @ Entry { label, preview, facts, .. }) => {
            let preview = preview.as_ref().map(|preview| format!(" {}", markdown::escape(preview))).unwrap_or_default();
            let mut text =
                format!("\n**{}**{preview} ({})\n", markdown::escape(label), facts.replacen('#', "event ", 1));
            for Body { text: body, is_code, size } in &excerpt.bodies(entry) {
                text += &format!("\n{}", if *is_code { markdown::fenced(body) } else { markdown::prose(body) });
                text.extend(size.iter().map(|size| format!("\n*{size}*\n")));
            }
            text
        }
    }
}
