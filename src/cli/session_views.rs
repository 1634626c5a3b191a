//! Drives the views of single sessions: one document of many sessions, or a file for each.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;

use super::flags::{Global, Input, Output};
use super::job::Job;
use super::needs::{Needs, Scope};
use super::output::Sink;
use super::status::Status;
use super::when::Clock;
use crate::analysis::pricing::Prices;
use crate::analysis::timeline::Clip;
use crate::archive::Want;
use crate::cli::paging::Paging;
use crate::render::views::addresses::file_name;
use crate::render::views::caveats::Caveats;
use crate::render::views::context::Context;
use crate::render::views::envelope::Envelope;
use crate::render::views::index_page;
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::session::Session;
use crate::session::text::counted;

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

/// What a view needs to draw a session.
pub struct Canvas<'a> {
    pub clip: Clip,
    pub format: Format,
    pub look: &'a Look,
    pub prices: &'a Prices,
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
        want: Want,
        formats: &'static [Format],
        envelope: fn(Format) -> Envelope,
        draw: impl Fn(Session<'_>, &Canvas<'_>) -> String + Sync,
    ) -> Result<Status> {
        let clock = Clock::new(global)?;
        let window = clock.window(("since", self.input.since.as_deref()), ("until", self.input.until.as_deref()))?;
        let clip = clock.clip(self.from.as_deref(), self.to.as_deref())?;
        let needs = Needs { formats, ..Needs::loading(Scope::Sessions, want) };
        let (mut job, mut sink) = Job::start_in(window, &clock, global, &self.input, &self.output, needs)?;
        job.look.has_color &= self.out_dir.is_none();
        let chosen = job.filter.whole_sessions(job.sessions());
        let shown = self.paging.of_sessions(chosen.clone(), |at| &job.sessions()[*at])?;
        job.narrow_to(&shown);
        let canvas = Canvas { clip, format: job.format, look: &job.look, prices: &job.prices };
        let view = View { job: &job, chosen: &shown, envelope: envelope(job.format) };
        match &self.out_dir {
            Some(folder) => view.write_files(folder, |session| draw(session, &canvas))?,
            None => view.write_document(&mut sink, |session| draw(session, &canvas))?,
        }
        if chosen.is_empty() {
            job.note("No session matches.");
        }
        job.finish(sink)
    }
}

struct View<'a> {
    job: &'a Job,
    chosen: &'a [usize],
    envelope: Envelope,
}

impl View<'_> {
    fn write_document(&self, sink: &mut Sink, draw: impl Fn(Session<'_>) -> String + Sync) -> Result<()> {
        let only = if let [only] = self.chosen { Some(&self.job.sessions()[*only]) } else { None };
        sink.text(&self.envelope.opening(only))?;
        let mut separator = "";
        let loaded = self.job.load(self.chosen, draw, |text| {
            if sink.is_terminal {
                self.job.progress.clear();
            }
            sink.text(std::mem::replace(&mut separator, self.envelope.separator))?;
            sink.text(&text)?;
            ensure!(!sink.is_closed, Unwanted);
            Ok(())
        });
        loaded.or_else(|error| error.downcast::<Unwanted>().map(drop))?;
        sink.text(&self.envelope.closing(&self.job.context()))?;
        Ok(())
    }

    fn write_files(&self, folder: &Path, draw: impl Fn(Session<'_>) -> String + Sync) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let format = self.job.format;
        let write = |name: &str, parts: &[&str]| {
            let mut sink = Sink::open(Some(&folder.join(name)))?;
            parts.iter().try_for_each(|part| sink.text(part))?;
            sink.finish(false)
        };
        let write_session = |session: Session<'_>| {
            let name = file_name(session.index, format);
            let opening = self.envelope.opening(Some(session.index));
            // It holds the diagnostics, which grow if this session's file has changed.
            let caveats = &Caveats::of_sessions(&[session.index]);
            let closing = self.envelope.closing(&Context { caveats, ..self.job.context() });
            write(&name, &[&opening, &draw(session), &closing])
        };
        self.job.load(self.chosen, write_session, |written| written)?;
        if format == Format::Html {
            let sessions = self.chosen.iter().map(|at| &self.job.sessions()[*at]);
            let pages: Vec<_> = sessions.map(|session| (session, file_name(session, format))).collect();
            write("index.html", &[&index_page::render(&pages, &self.job.context())])?;
        }
        self.job.progress.clear();
        self.job.note(&format!("wrote {} to {}", counted(self.chosen.len(), "session"), folder.display()));
        Ok(())
    }
}
