//! What every command that reads sessions does before and after its own work.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use super::flags::{Global, Input, Output, Selection};
use super::needs::{Needs, Scope};
use super::output::{self, Sink};
use super::progress::Bar;
use super::status::{Status, warn};
use super::when::Clock;
use super::{hints, sharing, sources, status};
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::filter::Filter;
use crate::analysis::gist::Gist;
use crate::analysis::pricing::Prices;
use crate::analysis::repos::{RepoMap, name_repos};
use crate::archive::{Archive, Want, format_names};
use crate::render::views;
use crate::render::views::caveats::Caveats;
use crate::render::views::context::Context;
use crate::render::views::listing::Listing;
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::session::{Session, SessionIndex, Window};

const GISTS_AT_ONCE: usize = 256;

pub struct Job {
    /// It lives until the process ends, which frees it faster than dropping would.
    pub archive: ManuallyDrop<Archive>,
    pub caveats: Caveats,
    pub filter: Filter,
    pub prices: Prices,
    pub look: Look,
    pub format: Format,
    pub progress: Bar,
    want: Option<Want>,
    price_file: Option<String>,
    named_folders: usize,
    pub is_strict: bool,
    /// Whether the diagnostics go to standard error, which they need not if they are the result.
    pub warns: bool,
    requires_prices: bool,
    /// Among all that the filters chose, however few of them are shown.
    has_unpriced_calls: bool,
}

impl Job {
    pub fn start(global: &Global, selection: &Selection, output: &Output, needs: Needs<'_>) -> Result<(Job, Sink)> {
        let clock = Clock::new(global)?;
        Job::start_in(clock.selected_window(selection)?, &clock, global, &selection.input, output, needs)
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
        let prices = sources::read_prices(input.prices.as_deref(), needs.as_model)?;
        let repo_map = sources::read_repo_map(input.repo_map.as_deref())?;
        let paths = sources::paths(input)?;
        let inputs: Vec<PathBuf> = paths.iter().chain(&input.prices).chain(&input.repo_map).cloned().collect();
        output.refuse_input(&inputs)?;
        let sink = Sink::open(output.output.as_deref())?;

        let progress = Bar::new();
        let mut archive = sources::open_archive(&paths, input, window, needs, &progress)?;
        let mut filter = input.filter(window);
        prepare(&mut archive, &mut filter, &prices, &repo_map)?;
        let caveats = caveats(&archive.sessions, &filter, needs.scope);

        let (width, has_color) = output::screen(global, output.output.is_none());
        let mut look = Look::new(clock.zone().clone(), width, has_color && format == Format::Table, &archive.sessions);
        let mask = sharing::mask();
        look.has_text = !mask.withholds_text;
        let named = input.paths.iter().filter(|_| look.has_text);
        look.paths = named.map(|path| mask.text(&path.to_string_lossy()).into_owned()).collect();
        look.paths.sort_unstable();
        let job = Job {
            archive: ManuallyDrop::new(archive),
            has_unpriced_calls: caveats.unpriced_calls > 0,
            caveats,
            filter,
            prices,
            look,
            format,
            progress,
            want: needs.want,
            price_file: input.prices.as_ref().map(|path| mask.path(&path.to_string_lossy().into()).to_string()),
            named_folders: input.paths.iter().filter(|path| path.is_dir()).count(),
            is_strict: input.strict,
            warns: true,
            requires_prices: input.require_prices,
        };
        Ok((job, sink))
    }

    pub fn sessions(&self) -> &[SessionIndex] {
        &self.archive.sessions
    }

    pub fn at(&self, positions: &[usize]) -> Vec<&SessionIndex> {
        positions.iter().map(|at| &self.sessions()[*at]).collect()
    }

    pub fn grouping(&self, by: &[Dimension]) -> Grouping<'_> {
        let is_agents_name = |folder: &str| format_names().any(|name| name == folder.trim_start_matches('.'));
        let has_agents_folder =
            || self.sessions().iter().filter_map(|session| session.folder.as_deref()).any(is_agents_name);
        if by.contains(&Dimension::Folder) && (self.named_folders > 1 || has_agents_folder()) {
            self.note(hints::FOLDERS);
        }
        Grouping::new(by, &self.look.zone)
    }

    /// Keeps the notes to the sessions that are shown.
    pub fn narrow_to(&mut self, shown: &[usize]) {
        self.caveats = Caveats::of_sessions(&self.at(shown));
    }

    /// Loads the sessions at the positions `chosen`. `consume` gets what `build` makes of each, in order.
    pub fn load<'a, T: Send>(
        &'a self,
        chosen: &'a [usize],
        build: impl Fn(Session<'a>) -> T + Sync,
        consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let want = self.want.expect("a command that loads sessions says so in its needs");
        self.archive.load(chosen, want, &self.progress, build, consume)
    }

    /// Loads the sessions at the positions `chosen`, and returns what `analyse` makes of each.
    pub fn map<'a, T: Send>(
        &'a self,
        chosen: &'a [usize],
        analyse: impl Fn(Session<'a>) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.fold(
            chosen,
            |session| vec![analyse(session)],
            |mut all, one| {
                all.extend(one);
                all
            },
        )
    }

    /// Loads the sessions at the positions `chosen`, and merges what `analyse` makes of each, in order.
    pub fn fold<'a, T: Send + Default>(
        &'a self,
        chosen: &'a [usize],
        analyse: impl Fn(Session<'a>) -> T + Sync,
        merge: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let mut sum = T::default();
        self.load(chosen, analyse, |part| {
            sum = merge(std::mem::take(&mut sum), part);
            Ok(())
        })?;
        self.progress.clear();
        Ok(sum)
    }

    /// Like [`Job::fold`], for a command that wants gists. Only those that the first pass did not make are loaded.
    pub fn fold_gists<'a, T: Send + Default>(
        &'a self,
        chosen: &[usize],
        analyse: impl Fn(Gist<'a>) -> T + Sync,
        merge: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let missing: Vec<usize> =
            chosen.iter().copied().filter(|session| self.archive.gist(*session).is_none()).collect();
        let loaded: HashMap<usize, Box<[u8]>> =
            missing.iter().copied().zip(self.map(&missing, Gist::encode)?).collect();
        let gist = |session: &usize| {
            Gist::decode(&self.sessions()[*session], self.archive.gist(*session).unwrap_or_else(|| &loaded[session]))
        };
        let parts =
            chosen.chunks(GISTS_AT_ONCE).flat_map(|some| some.par_iter().map(gist).map(&analyse).collect::<Vec<T>>());
        Ok(parts.fold(T::default(), merge))
    }

    pub fn context(&self) -> Context<'_> {
        let look = &self.look;
        let prices = &self.prices;
        let diagnostics = &self.archive.diagnostics;
        Context {
            look,
            window: self.filter.window,
            prices,
            price_file: self.price_file.as_deref(),
            diagnostics,
            caveats: &self.caveats,
        }
    }

    /// Writes a result that is one table, and finishes.
    pub fn show<'a>(&'a self, listing: Listing<'a>, mut sink: Sink) -> Result<Status> {
        sink.write(|out| listing.write(self.format, &self.context(), out))?;
        self.finish(sink)
    }

    /// Says something on standard error that is no damage.
    pub fn note(&self, note: &str) {
        self.progress.clear();
        status::note(note);
    }

    /// Completes the output and gives the warnings.
    pub fn finish(&self, mut sink: Sink) -> Result<Status> {
        self.progress.clear();
        sink.finish(true)?;
        if self.warns && !sink.is_closed {
            let diagnostics = &self.archive.diagnostics;
            views::diagnostics::damage(diagnostics).iter().for_each(|line| warn(line));
            let tell = if self.requires_prices { warn } else { status::note };
            views::diagnostics::unpriced(&self.caveats).iter().for_each(|line| tell(line));
            views::diagnostics::notes(diagnostics, &self.caveats).for_each(|note| status::note(note));
        }
        if sharing::mask().is_on() && self.look.has_text {
            status::note(&sharing::summary());
        }
        Ok(self.status())
    }

    fn status(&self) -> Status {
        let diagnostics = &self.archive.diagnostics;
        let is_damaged = diagnostics.damaged_files() > 0;
        let is_unreliable = (self.is_strict && is_damaged) || (self.requires_prices && self.has_unpriced_calls);
        if is_unreliable { Status::Unreliable } else { Status::Done }
    }
}

/// Names, filters and prices go by the sessions as they were written, so the mask comes last.
fn prepare(archive: &mut Archive, filter: &mut Filter, prices: &Prices, repo_map: &RepoMap) -> Result<()> {
    let mask = sharing::mask();
    let plain_folders = name_repos(&mut archive.sessions, repo_map);
    mask.learn(&archive.sessions);
    archive.diagnostics.notes.extend(filter.bind(&mut archive.sessions, !mask.withholds_text)?);
    prices.apply(&mut archive.sessions);
    archive.diagnostics.notes.extend(prices.as_model.as_ref().map(|model| {
        format!("Priced as {model}. This assumes equal token counts, though models differ in how they count and how much they need.")
    }));
    archive.report_overflow();
    if mask.withholds_text {
        plain_folders.withhold(&mut archive.sessions);
    }
    archive.sessions.par_iter_mut().for_each(|session| mask.index(session));
    mask.diagnostics(&mut archive.diagnostics);
    filter.mask(mask, &archive.sessions);
    Ok(())
}

fn caveats(sessions: &[SessionIndex], filter: &Filter, scope: Scope) -> Caveats {
    let mut chosen: Vec<&SessionIndex> = filter.whole_sessions(sessions).into_iter().map(|at| &sessions[at]).collect();
    match scope {
        Scope::Calls => {
            let has_call = |session: &&SessionIndex| filter.calls(session).next().is_some();
            chosen.extend(sessions.iter().filter(|session| session.catch_all).filter(has_call));
            let calls = sessions.iter().flat_map(|session| filter.calls(session).map(move |call| (session, call)));
            Caveats::of_calls(calls, &chosen)
        }
        Scope::Sessions => Caveats::of_sessions(&chosen),
        Scope::Text => Caveats::of_text(&chosen),
    }
}
