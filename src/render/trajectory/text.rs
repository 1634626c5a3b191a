//! A trajectory as a transcript, for a terminal or as Markdown.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::passage::{Body, Entry, Excerpt, Passage, passages};
use crate::analysis::trajectory::Trajectory;
use crate::render::human::{self, BOLD, DIM};
use crate::render::listing::for_people;
use crate::render::{Format, Look, markdown};
use crate::session::ItemKind;

const SHORT: Excerpt = Excerpt { lines: 5, chars: 400, has_input: false };
/// Deeper subagents are indented no further.
const DEEPEST: usize = 6;

pub fn render(trajectory: &Trajectory<'_>, is_full: bool, format: Format, look: &Look) -> String {
    let passages = passages(trajectory, if is_full { Excerpt::ALL } else { SHORT }, look);
    let heading = super::heading(trajectory, look);
    let mut text = for_people(heading, format, look);
    let mut depth = 0;
    for passage in &passages {
        let outer = depth.min(DEEPEST);
        match passage {
            Passage::Enter(_) => depth += 1,
            Passage::Leave => depth -= 1,
            Passage::Turn(_) | Passage::Entry(_) => {}
        }
        let (margin, lines) = match format {
            Format::Markdown => ("> ".repeat(depth.min(outer)), in_markdown(passage)),
            _ => {
                let levels = depth.min(outer);
                let room = look.width.saturating_sub(2 * levels).max(16);
                (look.paint(DIM, &"│ ".repeat(levels)), in_terminal(passage, room, look))
            }
        };
        let nested = if format == Format::Markdown && matches!(passage, Passage::Enter(_)) { "> " } else { "" };
        for line in lines.lines() {
            text += format!("{margin}{}{line}", if line.is_empty() { "" } else { nested }).trim_end();
            text.push('\n');
        }
    }
    text
}

fn in_terminal(passage: &Passage<'_>, room: usize, look: &Look) -> String {
    match passage {
        Passage::Turn(heading) => {
            let heading = human::fit(heading, room - 4);
            format!("\n{}", look.paint(BOLD, &format!("━━ {heading} {}", "━".repeat(room - 4 - heading.width()))))
        }
        Passage::Enter(heading) => {
            format!(
                "\n{} {}",
                look.paint(DIM, "┌"),
                look.paint(AnsiColor::Magenta.on_default().bold(), &human::fit(heading, room - 2))
            )
        }
        Passage::Leave => look.paint(DIM, "└"),
        Passage::Entry(entry) => {
            let style = if entry.is_background { DIM } else { Style::new() };
            let mut text = format!("\n{}\n", entry_heading(entry, room, look));
            for Body { text: body, is_code, size } in &entry.bodies {
                let indent = if *is_code { "  ┊ " } else { "  " };
                let body = body.replace('\t', "    ");
                for line in body.lines().flat_map(|line| human::wrap(line, room - indent.width())) {
                    text += &(look.paint(style, &format!("{indent}{line}")) + "\n");
                }
                text.extend(
                    size.iter().map(|size| look.paint(DIM, &format!("{indent}{}", human::fit(size, room - 4))) + "\n"),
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
        _ if item.role().map(|role| role.name()) == Some("user") => ("", AnsiColor::Green),
        _ => ("", AnsiColor::Blue),
    };
    let style = if *is_background && sign.is_empty() { DIM } else { color.on_default().bold() };
    let facts = human::fit(facts, room / 2);
    let label = human::fit(&format!("{sign}{label}"), room - facts.width() - 2).into_owned();
    let spare = (room - facts.width() - label.width()).saturating_sub(4);
    let preview = preview.as_ref().filter(|_| spare > 3).map(|preview| format!("  {}", human::fit(preview, spare)));
    format!("{}{}  {}", look.paint(style, &label), preview.unwrap_or_default(), look.paint(DIM, &facts))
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
