//! What every command that reads sessions does before and after its own work.

use std::io::Read;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

pub use super::caveats::Scope;
use super::flags::{Global, Input, Output, Selection};
use super::output::{self, Sink};
use super::progress::Bar;
use super::when::Clock;
use super::{Status, caveats, warn};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::Prices;
use crate::archive::{self, Archive, Options, Sieve, Want};
use crate::render::{self, Context, Format, Listing, Look};
use crate::session::text::counted;
use crate::session::{Session, SessionIndex, Window};

/// What a command needs of the input.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub scope: Scope,
    pub want: Option<Want>,
    pub sieve: Option<&'a Sieve>,
    /// Its formats besides the common ones.
    pub formats: &'a [Format],
}

impl Needs<'_> {
    pub const fn indexes(scope: Scope) -> Self {
        Needs { scope, want: None, sieve: None, formats: &[] }
    }

    pub const fn loading(scope: Scope, want: Want) -> Self {
        Needs { want: Some(want), ..Needs::indexes(scope) }
    }
}

pub struct Job {
    /// It lives until the process ends, which frees it faster than dropping would.
    pub archive: ManuallyDrop<Archive>,
    pub filter: Filter,
    pub prices: Prices,
    pub look: Look,
    pub format: Format,
    pub progress: Bar,
    price_file: Option<String>,
    pub is_strict: bool,
    /// Whether the diagnostics go to standard error, which they need not if they are the result.
    pub warns: bool,
    requires_prices: bool,
}

impl Selection {
    pub fn window(&self, clock: &Clock) -> Result<Window> {
        let since = self.from.as_deref().map_or(("since", self.input.since.as_deref()), |from| ("from", Some(from)));
        let until = self.to.as_deref().map_or(("until", self.input.until.as_deref()), |to| ("to", Some(to)));
        clock.window(since, until)
    }
}

impl Job {
    pub fn start(global: &Global, selection: &Selection, output: &Output, needs: Needs<'_>) -> Result<(Job, Sink)> {
        let clock = Clock::new(global)?;
        Job::start_in(selection.window(&clock)?, &clock, global, &selection.input, output, needs)
    }

    /// Everything that can be refused is checked before the long work begins.
    pub fn start_in(
        window: Window,
        clock: &Clock,
        global: &Global,
        input: &Input,
        output: &Output,
        needs: Needs<'_>,
    ) -> Result<(Job, Sink)> {
        let format = output.format(needs.formats)?;
        let prices = read_prices(input.prices.as_deref())?;
        let paths = if input.paths.is_empty() { default_paths()? } else { input.paths.clone() };
        let inputs: Vec<PathBuf> = paths.iter().chain(&input.prices).cloned().collect();
        output.refuse_input(&inputs)?;
        let sink = Sink::open(output.output.as_deref())?;
        let progress = Bar::new();
        let opened = Archive::open(
            &paths,
            &Options {
                format: input.input_format.as_deref(),
                want: needs.want,
                sieve: needs.sieve,
                progress: &progress,
            },
        );
        progress.clear();
        let mut archive = opened?;
        if archive.sessions.is_empty() {
            render::warnings(&archive.diagnostics).iter().for_each(|warning| warn(warning));
            let formats =
                input.input_format.clone().unwrap_or_else(|| archive::format_names().collect::<Vec<_>>().join(", "));
            bail!(
                "no session data in the input ({} read; looked for {formats})",
                counted(archive.diagnostics.files, "file")
            );
        }
        let mut filter = Filter {
            agents: input.agent.clone(),
            providers: input.provider.clone(),
            models: input.model.clone(),
            projects: input.project.clone(),
            sessions: input.session.clone(),
            window,
        };
        archive.diagnostics.notes.extend(filter.bind(&archive.sessions)?);
        archive.diagnostics.notes.extend(prices.apply(&mut archive.sessions));
        archive.report_overflow();
        caveats::assess(&mut archive, &filter, needs.scope);
        let (width, has_color) = output::screen(global, output.output.is_none());
        let mut look = Look::new(clock.zone().clone(), width, has_color && format == Format::Table, &archive.sessions);
        look.paths = input.paths.iter().map(|path| path.display().to_string()).collect();
        look.paths.sort_unstable();
        let price_file = input.prices.as_ref().map(|path| path.display().to_string());
        let is_strict = input.strict;
        let requires_prices = input.require_prices;
        Ok((
            Job {
                archive: ManuallyDrop::new(archive),
                filter,
                prices,
                look,
                format,
                progress,
                price_file,
                is_strict,
                warns: true,
                requires_prices,
            },
            sink,
        ))
    }

    pub fn sessions(&self) -> &[SessionIndex] {
        &self.archive.sessions
    }

    /// Loads the sessions at the positions `chosen`, and merges what `analyse` makes of each, in order.
    pub fn fold<'a, T: Send + Default>(
        &'a self,
        chosen: &'a [usize],
        want: Want,
        analyse: impl Fn(Session<'a>) -> T + Sync,
        merge: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let mut sum = T::default();
        self.archive.load(chosen, want, &self.progress, analyse, |part| {
            sum = merge(std::mem::take(&mut sum), part);
            Ok(())
        })?;
        self.progress.clear();
        Ok(sum)
    }

    pub fn context(&self) -> Context<'_> {
        let look = &self.look;
        let prices = &self.prices;
        let diagnostics = &self.archive.diagnostics;
        Context { look, window: self.filter.window, prices, price_file: self.price_file.as_deref(), diagnostics }
    }

    /// Writes a result that is one table, and finishes.
    pub fn show<'a>(&'a self, listing: Listing<'a>, mut sink: Sink) -> Result<Status> {
        sink.write(|out| listing.write(self.format, &self.context(), out))?;
        self.finish(sink)
    }

    /// Completes the output and gives the warnings.
    pub fn finish(&self, mut sink: Sink) -> Result<Status> {
        self.progress.clear();
        sink.finish(true)?;
        if self.warns && !sink.is_closed {
            render::warnings(&self.archive.diagnostics).iter().for_each(|warning| warn(warning));
        }
        Ok(self.status())
    }

    fn status(&self) -> Status {
        let diagnostics = &self.archive.diagnostics;
        let is_damaged = diagnostics.damaged_files() > 0;
        let is_unreliable = (self.is_strict && is_damaged) || (self.requires_prices && diagnostics.unpriced_calls > 0);
        if is_unreliable { Status::Unreliable } else { Status::Done }
    }
}

fn read_prices(file: Option<&Path>) -> Result<Prices> {
    let mut prices = Prices::embedded();
    if let Some(path) = file {
        let mut read = || {
            let mut text = String::new();
            encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?).read_to_string(&mut text)?;
            prices.override_with(&text)
        };
        read().with_context(|| format!("--prices {}", path.display()))?;
    }
    Ok(prices)
}

/// The agents' own folders that exist, each with its format. They are named on standard error.
pub fn default_sources() -> Result<Vec<(&'static str, PathBuf)>> {
    let (found, missing): (Vec<_>, Vec<_>) =
        archive::default_folders().into_iter().partition(|(_, path)| path.exists());
    let list = |places: &[(&str, PathBuf)]| {
        places.iter().map(|(_, path)| path.display().to_string()).collect::<Vec<_>>().join(", ")
    };
    ensure!(!found.is_empty(), "no session data: no path was given, and none of these exists: {}", list(&missing));
    warn(&format!("reading {}", list(&found)));
    Ok(found)
}

fn default_paths() -> Result<Vec<PathBuf>> {
    let found = default_sources()?.into_iter();
    // A link that leads nowhere is no absent agent, so the walk gets to report it.
    let broken_links = archive::default_folders().into_iter().filter(|(_, path)| path.is_symlink() && !path.exists());
    Ok(found.chain(broken_links).map(|(_, path)| path).collect())
}
