//! A trajectory as a transcript, for a terminal or as Markdown.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::passage::heading;
use super::passage::{Body, Entry, Excerpt, Passage, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::look::{BOLD, DIM, Look};
use crate::render::write::{markdown, terminal, width};
use crate::session::{ItemKind, Role};

const SHORT: Excerpt = Excerpt { lines: 5, chars: 400, has_input: false, has_wrappers: false };
/// Deeper subagents are indented no further.
const DEEPEST: usize = 6;

pub fn for_terminal(trajectory: &Trajectory<'_>, is_full: bool, look: &Look) -> String {
    let mut text = terminal::blocks(heading(trajectory, look), look);
    for (passage, levels) in indented(trajectory, is_full, look) {
        let margin = look.paint(DIM, &"│ ".repeat(levels));
        let room = look.width.saturating_sub(2 * levels).max(16);
        for line in in_terminal(&passage, room, look).lines() {
            push_line(&mut text, &format!("{margin}{line}"));
        }
    }
    text
}

pub fn as_markdown(trajectory: &Trajectory<'_>, is_full: bool, look: &Look) -> String {
    let mut text = markdown::blocks(heading(trajectory, look), look);
    for (passage, levels) in indented(trajectory, is_full, look) {
        for line in in_markdown(&passage).lines() {
            // A subagent's heading opens the quotation that its items are in.
            let opens_quotation = matches!(passage, Passage::Enter(_)) && !line.is_empty();
            push_line(&mut text, &("> ".repeat(levels + usize::from(opens_quotation)) + line));
        }
    }
    text
}

fn push_line(text: &mut String, line: &str) {
    text.push_str(line.trim_end());
    text.push('\n');
}

/// Each passage with the levels that it is indented by. The marks around a subagent stand at its parent's level.
fn indented<'t>(trajectory: &'t Trajectory<'_>, is_full: bool, look: &Look) -> Vec<(Passage<'t>, usize)> {
    let mut indented = Vec::new();
    let mut depth = 0;
    for passage in passages(trajectory, if is_full { Excerpt::ALL } else { SHORT }, look) {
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

fn in_terminal(passage: &Passage<'_>, room: usize, look: &Look) -> String {
    match passage {
        Passage::Turn(heading) => {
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
            for Body { text: body, is_code, size } in &entry.bodies {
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
    Entry { item, label, preview, facts, is_background, .. }: &Entry<'_>,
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
        Some(preview) if spare > 3 => format!("  {}", width::fit(preview, spare)),
        _ => String::new(),
    };
    format!("{}{preview}  {}", look.paint(style, &label), look.paint(DIM, &facts))
}

fn in_markdown(passage: &Passage<'_>) -> String {
    match passage {
        Passage::Turn(heading) => format!("\n### {heading}"),
        Passage::Enter(heading) => format!("\n**{}**", markdown::escape(heading)),
        Passage::Leave => String::new(),
        Passage::Entry(Entry { label, preview, facts, bodies, .. }) => {
            let preview = preview.as_ref().map(|preview| format!(" {}", markdown::escape(preview))).unwrap_or_default();
            let mut text =
                format!("\n**{}**{preview} ({})\n", markdown::escape(label), facts.replacen('#', "event ", 1));
            for Body { text: body, is_code, size } in bodies {
                text += &format!("\n{}", if *is_code { markdown::fenced(body) } else { markdown::prose(body) });
                text.extend(size.iter().map(|size| format!("\n*{size}*\n")));
            }
            text
        }
    }
}
