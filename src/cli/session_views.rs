//! Drives the views of single sessions: one document of many sessions, or a file for each.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::flags::{Global, Input, Output};
use super::invocation::Invocation;
use super::needs::{FilterUnit, Needs};
use super::out_dir::OutDir;
use super::output::Sink;
use super::paging::Paging;
use super::status::Status;
use super::when::Clock;
use crate::analysis::filter::Filter;
use crate::analysis::pricing::Prices;
use crate::analysis::timeline::Clip;
use crate::render::views::addresses::file_name;
use crate::render::views::caveats::Topic;
use crate::render::views::envelope::Envelope;
use crate::render::views::session_list;
use crate::render::views::session_list::Listed;
use crate::render::views::session_page::{self, Parts, SessionPage};
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::session::Detail;
use crate::session::text::counted;
use crate::session::{Session, SessionIndex};

const INDEX: &str = "index.html";

#[derive(Args)]
pub struct ViewArgs {
    #[command(flatten)]
    input: Input,
    /// Show each session from here: a time, an offset from its start (10m), or one from its end (-10m)
    #[arg(long, value_name = "TIME", help_heading = "Filters", allow_hyphen_values = true)]
    from: Option<String>,
    /// Show each session up to here, in the same forms
    #[arg(long, value_name = "TIME", help_heading = "Filters", allow_hyphen_values = true)]
    to: Option<String>,
    #[command(flatten)]
    output: Output,
    /// Write a file for each session into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    paging: Paging,
}

/// A command that shows single sessions.
pub struct ViewKind {
    pub command: &'static str,
    /// The detail that the command needs for anything but a page, which always holds the conversation.
    pub detail: Detail,
    /// The command uses facts, such as the targets of tools. A page always does.
    pub facts: bool,
    /// The command breaks a session's cost down. The others have it only in a heading.
    pub shows_totals: bool,
    /// The command's formats besides the common ones.
    pub formats: &'static [Format],
    pub envelope: fn(Format) -> Envelope,
}

/// What a view needs to draw a session.
pub struct Canvas<'a> {
    pub clip: Clip,
    pub format: Format,
    pub look: &'a Look,
    pub prices: &'a Prices,
    is_alone: bool,
}

impl Canvas<'_> {
    /// `None` unless a page is what was asked for.
    pub fn page(&self, parts: Parts) -> Option<SessionPage<'_>> {
        let page = SessionPage {
            parts,
            clip: self.clip,
            is_alone: self.is_alone,
            ..SessionPage::whole(self.look, self.prices)
        };
        (self.format == Format::Html).then_some(page)
    }
}

/// The reader has closed the pipe, so the remaining sessions need not be loaded.
#[derive(Debug)]
struct Unwanted;

impl std::fmt::Display for Unwanted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the output was closed")
    }
}

impl ViewArgs {
    pub fn run(
        &self,
        global: &Global,
        kind: &ViewKind,
        draw: &(dyn Fn(Session<'_>, &Canvas<'_>) -> String + Sync),
    ) -> Result<Status> {
        let clock = Clock::new(global)?;
        let window = clock.window(("since", self.input.since.as_deref()), ("until", self.input.until.as_deref()))?;
        let clip = clock.clip(self.from.as_deref(), self.to.as_deref())?;
        let is_page = self.output.format(kind.formats)? == Format::Html;
        let detail = if is_page { Detail::Text } else { kind.detail };
        let needs = Needs {
            formats: kind.formats,
            facts: is_page || kind.facts,
            ..Needs::loading(FilterUnit::Sessions, detail)
        };
        let (mut invocation, mut sink) = Invocation::open_in(window, &clock, global, &self.input, &self.output, needs)?;
        invocation.read_indexes(&invocation.headers_in(window));
        invocation.look.has_color &= self.out_dir.is_none();
        let chosen = invocation.whole_sessions();
        let shown = self.paging.of_sessions(chosen.clone(), |session| *session)?;
        invocation.narrow_to(&shown);
        // Text for people ends with what its sessions lack.
        invocation.topics = match (invocation.is_read_at_once(&sink) && self.out_dir.is_none(), kind.shows_totals) {
            (true, true) => &[Topic::Unpriced, Topic::Rates, Topic::Totals],
            (true, false) => &[Topic::Unpriced],
            (false, _) if is_page || kind.shows_totals => Topic::ALL,
            (false, _) => &[Topic::Unpriced, Topic::MissingSubagents, Topic::Bodies, Topic::Truncation],
        };
        let is_alone = self.out_dir.is_some() || shown.len() == 1;
        let canvas =
            Canvas { is_alone, clip, format: invocation.format, look: &invocation.look, prices: &invocation.prices };
        let envelope = if is_page { session_page::envelope(kind.command) } else { (kind.envelope)(invocation.format) };
        let view = View { invocation: &invocation, chosen: &shown, command: kind.command, envelope };
        match &self.out_dir {
            Some(folder) => view.write_files(folder, |session| draw(session, &canvas))?,
            None => view.write_document(&mut sink, |session| draw(session, &canvas))?,
        }
        if chosen.is_empty() {
            invocation.note("No session matches.");
        }
        invocation.finish(sink)
    }
}

/// A session's text, until those before it have been written. A tar file gives sessions in its own order, so nearly all
/// of them wait.
enum Waiting {
    Plain(String),
    Compressed(Box<[u8]>),
}

impl Waiting {
    fn new(text: String, compresses: bool) -> Waiting {
        match compresses.then(|| zstd::bulk::compress(text.as_bytes(), 1)) {
            Some(Ok(compressed)) => Waiting::Compressed(compressed.as_slice().into()),
            _ => Waiting::Plain(text),
        }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Waiting::Plain(text) => out.write_all(text.as_bytes()),
            Waiting::Compressed(compressed) => zstd::stream::copy_decode(&**compressed, out),
        }
    }
}

struct View<'a> {
    invocation: &'a Invocation,
    chosen: &'a [&'a SessionIndex],
    command: &'static str,
    envelope: Envelope,
}

impl<'a> View<'a> {
    fn write_document(&self, sink: &mut Sink, draw: impl Fn(Session<'_>) -> String + Sync) -> Result<()> {
        let only = if let [only] = self.chosen { Some(*only) } else { None };
        sink.text(&self.envelope.opening(only))?;
        let mut separator = "";
        let compresses = self.invocation.archive.has_bundle();
        let loaded =
            self.invocation.load(self.chosen, &|session| Waiting::new(draw(session), compresses), &mut |waiting| {
                if sink.is_terminal {
                    self.invocation.progress.clear();
                }
                sink.text(std::mem::replace(&mut separator, self.envelope.separator))?;
                sink.write(|out| waiting.write_to(out))?;
                ensure!(!sink.is_closed, Unwanted);
                Ok(())
            });
        loaded.or_else(|error| error.downcast::<Unwanted>().map(drop))?;
        sink.text(&self.envelope.closing(&self.invocation.context()))?;
        Ok(())
    }

    fn write_files(&self, folder: &Path, draw: impl Fn(Session<'_>) -> String + Sync) -> Result<()> {
        let View { invocation, command, .. } = *self;
        let out_dir = OutDir::create(folder, command, invocation)?;
        let usual_names = self.chosen.iter().map(|session| file_name(session, invocation.format));
        let other_author =
            out_dir.other_author(usual_names.chain((invocation.format == Format::Html).then(|| INDEX.to_owned())));
        let own_name = |usual: &str| {
            if other_author.is_some() { usual.replacen('.', &format!(".{command}."), 1) } else { usual.to_owned() }
        };

        let mut listed = Vec::new();
        let write = |session: Session<'a>| {
            let file = own_name(&file_name(session.index, invocation.format));
            let entry = Listed::new(&session, Some(file.clone()), &Filter::default(), &invocation.look);
            out_dir.write_session(&file, session, &self.envelope, &draw).map(|()| entry)
        };
        invocation.load(self.chosen, &write, &mut |written| written.map(|entry| listed.push(entry)))?;
        if invocation.format == Format::Html {
            out_dir.write(
                &own_name(INDEX),
                &[&session_list::render(command, &listed, &Filter::default(), &invocation.context())],
            )?;
        }
        out_dir.remove_less_masked()?;
        invocation.note(&format!("wrote {} to {}", counted(self.chosen.len(), "session"), folder.display()));
        if let Some(author) = &other_author {
            invocation.note(&format!(
                "The usual names are taken by `abyss {author}`, so these files have .{command} in theirs."
            ));
        }
        Ok(())
    }
}
