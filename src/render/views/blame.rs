//! A file's lines in groups, each under the commit, session and prompt that it came from.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use foldhash::HashSet;

use super::context::Context;
use super::listing::Listing;
use crate::analysis::blame::prompts::{Prompt, Prompts};
use crate::analysis::blame::{self, Author, Line};
use crate::render::write::format::Format;
use crate::render::write::json::fields;
use crate::render::write::look::{BOLD, DIM, Look};
use crate::render::write::table::{Columns, Table};
use crate::render::write::{human, inert, markdown, terminal, width};
use crate::session::text::{counted, prefix};
use crate::session::{MAIN, SessionIndex};

const SHORT_COMMIT_CHARS: usize = 8;
const LABEL_WIDTH: usize = 9;
/// A terminal shows this many lines of a prompt or an answer.
const QUOTED_LINES: usize = 3;
const EDIT_MARK: char = '│';
const NO_EDIT_MARK: char = '·';

pub struct Blame<'a> {
    /// The file's path in its repository.
    pub path: &'a str,
    pub working_file_differs: bool,
    pub lines: &'a [Line<'a>],
    /// Every line of the file, as it may be shown.
    pub texts: &'a [String],
    pub prompts: &'a Prompts,
}

/// What people are told about a group, under its commit.
enum Detail<'a> {
    Fact(&'static str, String),
    /// Text of which the start says most.
    Prompt(&'a str),
    /// A prompt that an earlier group has shown.
    Repeated(&'a str),
    /// Text of which the end says most.
    Answer(&'a str),
    Command(String),
}

impl<'a> Blame<'a> {
    pub fn write(&'a self, format: Format, context: &Context<'a>, out: &mut dyn Write) -> io::Result<()> {
        if !matches!(format, Format::Table | Format::Markdown) {
            let mut listing = Listing::new(self.table());
            listing.fields = fields!["file" => self.path, "working_file_differs" => self.working_file_differs];
            return listing.write(format, context, out);
        }
        let look = context.look;
        let draw = if format == Format::Table { in_terminal } else { in_markdown };
        let mut shown = HashSet::default();
        for group in blame::groups(self.lines) {
            let author = group.iter().find_map(|line| line.author);
            let mut is_new = |author: Author<'_>, prompt: &Prompt| shown.insert((author.session.record, prompt.event));
            let details = match author {
                Some(author) => {
                    let prompt = self.prompts.behind(author);
                    edit_details(author, prompt, prompt.is_some_and(|prompt| is_new(author, prompt)), look)
                }
                None => commit_details(group, look),
            };
            writeln!(out, "{}", draw(&heading(&group[0], look), &details, &self.numbered(group), look))?;
        }
        let closing = self.closing();
        let closing = match format {
            Format::Table => terminal::paragraph(&closing, DIM, look),
            _ => markdown::escape(&closing) + "\n",
        };
        out.write_all(closing.as_bytes())
    }

    fn text(&self, line: &Line<'_>) -> &'a str {
        self.texts.get(line.blamed.line as usize - 1).map_or("", String::as_str)
    }

    fn table(&'a self) -> Table<'a> {
        let prompt = |line: &Line<'_>| self.prompts.behind(line.author?);
        Columns::of(self.lines)
            .data("line", |line| line.blamed.line)
            .data("text", |line| self.text(line))
            .data("commit", |line| line.blamed.commit.as_ref())
            .data("evidence", |line| line.evidence())
            .data("agent", |line| line.session().map(|session| &session.agent))
            .data("session_id", |line| line.session().map(|session| &session.id))
            .data("agent_id", |line| line.author.map(|author| author.session.agent_id(author.edit.agent)))
            .data("turn", |line| line.author.and_then(|author| author.turn()))
            .data("prompt", move |line| prompt(line).map(|prompt| &*prompt.text))
            .data("event", |line| line.author.map(|author| author.edit.event))
            .data("at", |line| line.author.and_then(|author| author.edit.at))
            .data("folder", |line| line.session().and_then(|session| session.folder.as_ref()))
            .data("answer_before", move |line| prompt(line).and_then(|prompt| prompt.answer.as_deref()))
            .table()
    }

    /// Each line's number and mark, and its text.
    fn numbered(&self, group: &[Line<'_>]) -> Vec<(String, String)> {
        let digits = self.lines.last().map_or(0, |last| last.blamed.line.to_string().len());
        let numbered = |line: &Line<'_>| {
            let mark = if line.author.is_some() { EDIT_MARK } else { NO_EDIT_MARK };
            let text = inert::line(&self.text(line).replace('\t', "    ")).into_owned();
            (format!("{:>digits$} {mark}", line.blamed.line), text)
        };
        group.iter().map(numbered).collect()
    }

    fn closing(&self) -> String {
        let edited = self.lines.iter().filter(|line| line.author.is_some()).count();
        let path = self.path;
        let mut closing = match self.lines.len() {
            0 => format!("{path} in HEAD: no line to show."),
            all => format!("{path} in HEAD: an edit was found for {edited} of {}.", counted(all, "line")),
        };
        if edited < self.lines.len() {
            closing += &format!(
                " A line marked {NO_EDIT_MARK} is too short to match, or is in no recorded edit. Only its commit's \
                 sessions are known, and a person need not have written it."
            );
        }
        closing
    }
}

/// The commit's short id, and its date and subject.
fn heading<'a>(line: &Line<'a>, look: &Look) -> (&'a str, String) {
    let about = line
        .commit
        .map(|commit| format!("{} {}", human::time(commit.authored_at, &look.zone, "%Y-%m-%d"), commit.subject));
    let id = line.blamed.commit.as_deref().map_or(human::UNKNOWN, |id| prefix(id, SHORT_COMMIT_CHARS));
    (id, about.unwrap_or_else(|| "a commit that this clone lacks".to_owned()))
}

fn session_facts(session: &SessionIndex, look: &Look) -> String {
    human::facts([Some(look.short_id(&session.id)), session.folder.as_deref(), Some(&*session.agent)])
}

fn edit_details<'a>(author: Author<'_>, prompt: Option<&'a Prompt>, is_new: bool, look: &Look) -> Vec<Detail<'a>> {
    let Author { session, edit } = author;
    let facts = human::facts([
        Some(session_facts(session, look)),
        author.turn().map(|turn| format!("turn {}", turn.get())),
        edit.at.map(|at| human::time(at, &look.zone, "%Y-%m-%d %H:%M")),
    ]);
    let mut details = vec![Detail::Fact("Session", facts)];
    match prompt {
        Some(prompt) if is_new => {
            details.extend(prompt.answer.as_deref().map(Detail::Answer));
            details.push(Detail::Prompt(&prompt.text));
        }
        Some(prompt) => details.push(Detail::Repeated(&prompt.text)),
        None => details.push(Detail::Fact("Prompt", "not recorded".to_owned())),
    }
    if edit.agent != MAIN {
        details.push(Detail::Fact("Subagent", session.agents[edit.agent].label.to_string()));
    }
    details.push(Detail::Command(format!("abyss event {} {}", edit.event, look.arguments_for(session))));
    details
}

fn commit_details(group: &[Line<'_>], look: &Look) -> Vec<Detail<'static>> {
    let sessions = &group[0].sessions;
    if sessions.is_empty() {
        let outcome = if group[0].commit.is_some() { "none found" } else { "unknown" };
        return vec![Detail::Fact("Session", outcome.to_owned())];
    }
    let why = if group.iter().all(|line| line.is_short) { "too short to match" } else { "none found" };
    let sessions = sessions.iter().map(|session| Detail::Fact("Session", session_facts(session, look)));
    sessions.chain([Detail::Fact("Edit", format!("{why}, so only the commit's sessions are known"))]).collect()
}

fn on_one_line(text: &str) -> String {
    inert::line(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// At most `most` lines of the start of a text.
fn opening(text: &str, room: usize, most: usize) -> Vec<String> {
    let text = on_one_line(text);
    let lines = width::wrap(&text, room);
    let (whole, rest) = lines.split_at(lines.len().min(most) - 1);
    whole.iter().map(|line| (*line).to_owned()).chain([width::fit(&rest.join(" "), room).into_owned()]).collect()
}

/// The last lines of a text.
fn ending(text: &str, room: usize) -> Vec<String> {
    let text = on_one_line(text);
    let lines = width::wrap(&text, room);
    let (rest, whole) = lines.split_at(lines.len().saturating_sub(QUOTED_LINES) + 1);
    [width::fit_end(&rest.join(" "), room)].into_iter().chain(whole.iter().map(|line| (*line).to_owned())).collect()
}

impl Detail<'_> {
    fn label(&self) -> &'static str {
        match self {
            Detail::Fact(label, _) => label,
            Detail::Prompt(_) | Detail::Repeated(_) => "Prompt",
            Detail::Answer(_) => "Agent",
            Detail::Command(_) => "Edit",
        }
    }
}

fn in_terminal(heading: &(&str, String), details: &[Detail<'_>], lines: &[(String, String)], look: &Look) -> String {
    let (commit, about) = heading;
    let about = inert::line(about);
    let about = width::fit(&about, look.width.saturating_sub(commit.len() + 1));
    let mut text = format!("{} {}\n", look.paint(AnsiColor::Yellow.on_default(), commit), look.paint(BOLD, &about));
    let room = look.width.saturating_sub(LABEL_WIDTH);
    for detail in details {
        let (wrapped, style) = match detail {
            Detail::Fact(_, fact) => (opening(fact, room, QUOTED_LINES), Style::new()),
            Detail::Prompt(prompt) => (opening(prompt, room, QUOTED_LINES), AnsiColor::Cyan.on_default()),
            Detail::Repeated(prompt) => (opening(prompt, room, 1), AnsiColor::Cyan.on_default()),
            Detail::Answer(answer) => (ending(answer, room), Style::new()),
            // A command is never cut, so that it can be copied.
            Detail::Command(command) => (vec![inert::line(command).into_owned()], DIM),
        };
        for (at, line) in wrapped.iter().enumerate() {
            let label = width::pad(if at == 0 { detail.label() } else { "" }, LABEL_WIDTH);
            text += &format!("{}{}\n", look.paint(DIM, &label), look.paint(style, line));
        }
    }
    for (gutter, line) in lines {
        let line = width::fit(line, look.width.saturating_sub(gutter.chars().count() + 1));
        text.extend([format!("{} {line}", look.paint(DIM, gutter)).trim_end(), "\n"]);
    }
    text
}

fn in_markdown(heading: &(&str, String), details: &[Detail<'_>], lines: &[(String, String)], _: &Look) -> String {
    /// As much as a wide terminal shows.
    const QUOTED_WIDTH: usize = 480;
    let mut text = format!("### {} {}\n\n", heading.0, markdown::escape(&heading.1));
    for detail in details {
        let said = match detail {
            Detail::Fact(_, said) | Detail::Command(said) => said.clone(),
            Detail::Prompt(prompt) | Detail::Repeated(prompt) => opening(prompt, QUOTED_WIDTH, 1).concat(),
            Detail::Answer(answer) => width::fit_end(&on_one_line(answer), QUOTED_WIDTH),
        };
        text += &format!("- {}: {}\n", detail.label(), markdown::escape(&said));
    }
    let code: String = lines.iter().map(|(gutter, line)| format!("{gutter} {line}\n")).collect();
    text + "\n" + &markdown::fenced(&code)
}
