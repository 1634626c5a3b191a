//! The sessions that a search found, each with its strongest matches.

use std::io::{self, Write};

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::context::Context;
use super::listing::Listing;
use super::session;
use crate::analysis::search::{Hit, Match, Subject};
use crate::render::write::format::Format;
use crate::render::write::json::{self, Fields, Node, fields};
use crate::render::write::look::{BOLD, DIM, Look};
use crate::render::write::table::Columns;
use crate::render::write::{human, inert, markdown, terminal, width};
use crate::session::text::counted;

/// With less room than this for a command or a path, a line has only the text that matched.
const NARROWEST_SUBJECT: usize = 8;

/// `total` is the number of sessions found, of which `hits` are one page.
pub fn write(
    hits: &[Hit<'_>],
    total: usize,
    note: Option<String>,
    format: Format,
    context: &Context<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let look = context.look;
    match format {
        Format::Json => {
            let rows = Node::List(hits.iter().map(|hit| Node::Object(row(hit))).collect());
            json::write_pretty(&context.document(fields!["total_sessions" => total, "rows" => rows]), out)
        }
        Format::Jsonl => hits.iter().try_for_each(|hit| writeln!(out, "{}", json::compact(&Node::Object(row(hit))))),
        Format::Csv => {
            let matches: Vec<_> =
                hits.iter().flat_map(|hit| hit.matches.iter().map(move |found| (hit, found))).collect();
            let columns = Columns::of(&matches)
                .data("agent", |(hit, _)| &hit.session.agent)
                .data("session_id", |(hit, _)| &hit.session.id)
                .data("title", |(hit, _)| hit.session.title.as_deref())
                .data("match_count", |(hit, _)| hit.match_count);
            let columns = columns
                .matched(|(_, found)| found)
                .data("folder", |(hit, _)| hit.session.folder.as_ref())
                .data("repo", |(hit, _)| hit.session.repo.as_ref());
            Listing::new(columns.table()).write(format, context, out)
        }
        Format::Table => {
            hits.iter().try_for_each(|hit| writeln!(out, "{}", in_terminal(hit, look)))?;
            out.write_all(terminal::paragraph(&closing(total, note), DIM, look).as_bytes())
        }
        Format::Markdown => {
            hits.iter().try_for_each(|hit| writeln!(out, "{}", in_markdown(hit, look)))?;
            writeln!(out, "{}", closing(total, note))
        }
        Format::Html | Format::Perfetto | Format::Atif | Format::Folded => format.not_offered(),
    }
}

fn closing(total: usize, note: Option<String>) -> String {
    if total == 0 {
        return "No session matches.".to_owned();
    }
    let found = note.unwrap_or_else(|| format!("Found in {}.", counted(total, "session")));
    format!("{found} `abyss event N --session ID PATH` opens a match.")
}

impl<'a, T> Columns<'a, T> {
    fn matched(self, found: impl Fn(&'a T) -> &'a Match + Copy + 'a) -> Self {
        self.data("event", move |row| found(row).event)
            .data("turn", move |row| found(row).turn)
            .data("kind", move |row| found(row).kind.name())
            .data("at", move |row| found(row).at)
            .data("fragment", move |row| &*found(row).fragment)
    }
}

fn row<'a>(hit: &'a Hit<'_>) -> Fields<'a> {
    fields![
        "agent" => &hit.session.agent,
        "session_id" => &hit.session.id,
        "title" => hit.session.title.as_deref(),
        "folder" => hit.session.folder.as_ref(), "repo" => hit.session.repo.as_ref(), "match_count" => hit.match_count,
        "matches" => Node::Rows(Columns::of(&hit.matches).matched(|found| found).table()),
    ]
}

fn facts(Hit { session, match_count, .. }: &Hit<'_>, look: &Look) -> String {
    human::facts([
        session.folder.as_deref().map(str::to_owned),
        Some(session.agent.to_string()),
        Some(look.short_id(&session.id).to_owned()),
        session.span.end.map(|end| human::time(end, &look.zone, "%Y-%m-%d %H:%M")),
        Some(if *match_count == 1 { "1 match".to_owned() } else { format!("{match_count} matches") }),
    ])
}

/// A fragment in pieces, each with whether it is a term.
fn pieces(found: &Match) -> impl Iterator<Item = (&str, bool)> {
    let starts = [0].into_iter().chain(found.highlights.iter().flat_map(|range| [range.start, range.end]));
    let ends = starts.clone().skip(1).chain([found.fragment.len()]);
    let pieces = starts.zip(ends).zip([false, true].into_iter().cycle());
    pieces.map(|((start, end), is_term)| (&found.fragment[start..end], is_term)).filter(|(text, _)| !text.is_empty())
}

fn in_terminal(hit: &Hit<'_>, look: &Look) -> String {
    let title = inert::line(session::title(hit.session));
    let mut text =
        look.paint(BOLD, &width::fit(&title, look.width)) + "\n" + &terminal::paragraph(&facts(hit, look), DIM, look);
    for found in &hit.matches {
        let mut place = format!("{:>7} {:<10} ", format!("#{}", found.event), found.kind.name());
        let third = look.width.saturating_sub(place.width()) / 3;
        match found.subject.as_ref().filter(|_| third >= NARROWEST_SUBJECT) {
            Some(Subject::Path(path)) => place += &format!("{} · ", width::fit_end(&inert::line(path), third)),
            Some(Subject::Other(text)) => place += &format!("{} · ", width::fit(&inert::line(text), third)),
            None => {}
        }
        let mut room = look.width.saturating_sub(place.width());
        text += &look.paint(DIM, &place);
        for (at, (piece, is_term)) in pieces(found).enumerate() {
            let piece = inert::line(piece);
            let piece = match is_term {
                true if !look.has_color => format!("«{piece}»"),
                // What leads up to the first term must not push it off the line.
                false if at == 0 && !found.highlights.is_empty() => width::fit_end(&piece, room / 3),
                _ => piece.into_owned(),
            };
            let shown = width::fit(&piece, room);
            if room > 0 {
                text +=
                    &if is_term { look.paint(AnsiColor::Red.on_default().bold(), &shown) } else { shown.to_string() };
            }
            room = if shown == piece { room.saturating_sub(shown.width()) } else { 0 };
        }
        text.push('\n');
    }
    text
}

fn in_markdown(hit: &Hit<'_>, look: &Look) -> String {
    let mut text =
        format!("### {}\n\n{}\n\n", markdown::escape(session::title(hit.session)), markdown::escape(&facts(hit, look)));
    for found in &hit.matches {
        let piece =
            |(text, is_term)| if is_term { format!("**{}**", markdown::escape(text)) } else { markdown::escape(text) };
        let subject = match &found.subject {
            Some(Subject::Path(text) | Subject::Other(text)) => format!("{} · ", markdown::escape(text)),
            None => String::new(),
        };
        text += &format!(
            "- event {}, {}: {subject}{}\n",
            found.event,
            markdown::escape(found.kind.name()),
            pieces(found).map(piece).collect::<String>()
        );
    }
    text
}
