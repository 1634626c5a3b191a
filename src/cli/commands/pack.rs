use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use crate::analysis::pricing::Prices;
use crate::cli::flags::{Global, Output};
use crate::cli::output::{Sink, screen};
use crate::cli::progress::Bar;
use crate::cli::sharing;
use crate::cli::sources::default_sources;
use crate::cli::status::{Status, note, warn};
use crate::cli::when::Clock;
use crate::input::is_database;
use crate::pack::{Source, pack};
use crate::render::views;
use crate::render::views::caveats::Caveats;
use crate::render::views::context::Context;
use crate::render::write::look::Look;
use crate::session::text::counted;
use crate::session::{Diagnostics, Window};

/// Copy live transcripts into a gzipped archive
///
/// Each file becomes ordinary gzip of its exact bytes, at the same place under DIR, readable by its owner only. A file
/// that was rewritten is kept beside its earlier version, if that holds anything more. Nothing is ever lost, and a run
/// that was cut short is completed by the next. Of an agent's home only the sessions are taken, and credentials never
/// are. An agent's database becomes a file for each session.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss pack --into archive/ana
  abyss pack ~/.claude/projects --into /backup/claude")]
pub struct Pack {
    /// Files or folders; each of several folders keeps its own name [default: the agents' own folders]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The archive's folder
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Pack {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let format = self.output.format(&[])?;
        let zone = Clock::new(global)?.zone().clone();
        let sources = self.sources()?;
        let inputs: Vec<PathBuf> = sources.iter().map(|source| source.path.clone()).collect();
        self.output.refuse_input(&inputs)?;
        let mut sink = Sink::open(self.output.output.as_deref())?;
        let progress = Bar::new();
        let packed = pack(&sources, &self.into, &progress);
        progress.clear();
        let packed = packed?;
        packed.notes.iter().for_each(|each| note(each));
        ensure!(packed.files() > 0, "no session data: the sources hold no files to pack");
        let diagnostics = &mut Diagnostics {
            files: packed.files(),
            problems: packed.problems.clone(),
            notes: packed.notes.clone(),
            ..Diagnostics::default()
        };
        sharing::mask().diagnostics(diagnostics);
        let (width, has_color) = screen(global, self.output.output.is_none());
        let look = &Look::new(zone, width, has_color, Vec::new());
        let prices = &Prices::embedded();
        let context = Context {
            look,
            window: Window::default(),
            prices,
            price_file: None,
            diagnostics,
            caveats: &Caveats::default(),
            site: None,
        };
        sink.write(|out| views::inventory::packed(&packed).write(format, &context, out))?;
        sink.finish(true)?;
        packed.problems.iter().take(8).for_each(|problem| warn(&problem.to_string()));
        ensure!(
            packed.problems.is_empty(),
            "{} not packed; run again to complete the archive",
            counted(packed.problems.len(), "file")
        );
        Ok(Status::Done)
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let name = |path: &Path| std::fs::canonicalize(path).ok()?.file_name().map(PathBuf::from);
        if self.sources.is_empty() {
            let under = |format, path: &Path| match path.file_name() {
                Some(name) if !is_database(path) => Path::new(format).join(name),
                _ => PathBuf::from(format),
            };
            return Ok(default_sources()?
                .into_iter()
                .map(|(format, path)| Source { under: under(format, &path), path })
                .collect());
        }
        let source = |path: &PathBuf| {
            let under = if self.sources.len() > 1 && path.is_dir() { name(path) } else { None };
            Source { path: path.clone(), under: under.unwrap_or_default() }
        };
        Ok(self.sources.iter().map(source).collect())
    }
}
