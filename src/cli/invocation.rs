//! What every command that reads sessions does before and after its own work.

use std::path::PathBuf;

use anyhow::Result;

use super::flags::{Global, Input, Output, Selection};
use super::needs::{FilterUnit, Needs};
use super::output::{self, Sink};
use super::progress::Bar;
use super::status::{Status, warn};
use super::when::Clock;
use super::{hints, sharing, sources, status};
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::filter::Filter;
use crate::analysis::pricing::Prices;
use crate::analysis::repos::{RepoMap, name_repos, withhold_projects};
use crate::archive::{Archive, Opened};
use crate::formats::format_names;
use crate::render::views;
use crate::render::views::addresses::Site;
use crate::render::views::caveats::{Caveats, Topic};
use crate::render::views::context::Context;
use crate::render::views::listing::Listing;
use crate::render::write::format::Format;
use crate::render::write::look::Look;
use crate::session::{Detail, Diagnostics, Header, SessionIndex, SharedSort, Window};

/// One run of a command that reads sessions. The archive and its sessions live until the process ends, which frees them
/// faster than dropping would.
pub struct Invocation {
    pub archive: &'static Archive,
    /// The headers of all sessions, unmasked.
    pub headers: &'static [Header],
    /// The indexes that have been read, priced and masked.
    pub sessions: &'static [SessionIndex],
    pub diagnostics: Diagnostics,
    pub caveats: Caveats,
    pub filter: Filter,
    pub prices: Prices,
    pub look: Look,
    pub format: Format,
    pub progress: Bar,
    /// The site that is being written, if one is.
    pub site: Option<Site>,
    pub(super) needs_unit: FilterUnit,
    pub(super) has_titles: bool,
    pub(super) loads: Option<Detail>,
    pub(super) with_facts: bool,
    price_file: Option<String>,
    named_folders: usize,
    pub is_strict: bool,
    /// Whether the diagnostics go to standard error, which they need not if they are the result.
    pub warns: bool,
    /// The notes that standard error gets. JSON has them all.
    pub topics: &'static [Topic],
    /// The result on standard output has all the notes itself.
    pub has_shown_notes: bool,
    requires_prices: bool,
    /// Whether a call lacks a price, among all that the filters chose, however few of them are shown.
    pub(super) has_unpriced_calls: bool,
}

impl Invocation {
    /// Opens the input, and reads the indexes of the sessions that the filters can choose from.
    pub fn start(
        global: &Global,
        selection: &Selection,
        output: &Output,
        needs: Needs<'_>,
    ) -> Result<(Invocation, Sink)> {
        let (mut invocation, sink) = Invocation::open(global, selection, output, needs)?;
        invocation.read_indexes(&invocation.headers_in(invocation.filter.window));
        Ok((invocation, sink))
    }

    /// Opens the input, and reads only headers.
    pub fn open(
        global: &Global,
        selection: &Selection,
        output: &Output,
        needs: Needs<'_>,
    ) -> Result<(Invocation, Sink)> {
        let clock = Clock::new(global)?;
        Invocation::open_in(clock.selected_window(selection)?, &clock, global, &selection.input, output, needs)
    }

    /// Like [`Invocation::open`], for a given window. Everything that can be refused is checked before the long work
    /// begins.
    pub fn open_in(
        window: Window,
        clock: &Clock,
        global: &Global,
        input: &Input,
        output: &Output,
        needs: Needs<'_>,
    ) -> Result<(Invocation, Sink)> {
        let format = output.format(needs.formats)?;
        let prices = sources::read_prices(input.prices.as_deref(), needs.as_model)?;
        let repo_map = sources::read_repo_map(input.repo_map.as_deref())?;
        let paths = sources::paths(input)?;
        let inputs: Vec<PathBuf> = paths.iter().chain(&input.prices).chain(&input.repo_map).cloned().collect();
        output.refuse_input(&inputs)?;
        let sink = Sink::open(output.output.as_deref())?;

        let progress = Bar::new();
        let mask = sharing::mask();
        let needs = Needs { titles: needs.titles && !mask.withholds_text, ..needs };
        let Opened { archive, mut headers, mut diagnostics } =
            sources::open_archive(&paths, input, window, needs, &progress)?;
        let mut filter = input.filter(window);
        diagnostics.notes.extend(settle_names(&mut headers, &mut filter, &repo_map)?);
        diagnostics.notes.extend(prices.as_model.as_ref().map(|model| {
            format!("Priced as {model}. This assumes equal token counts, though models differ in how they count and how much they need.")
        }));
        mask.diagnostics(&mut diagnostics);

        let (width, has_color) = output::screen(global, output.output.is_none());
        let ids = headers.iter().map(|header| (header.id.clone(), header.agent.clone()));
        let mut look = Look::new(clock.zone().clone(), width, has_color && format == Format::Table, ids.collect());
        look.has_text = !mask.withholds_text;
        look.is_redacted = mask.is_on();
        let named = input.paths.iter().filter(|_| look.has_text);
        look.paths = named.map(|path| mask.text(&path.to_string_lossy()).into_owned()).collect();
        look.paths.shared_sort();
        let mut invocation = Invocation {
            archive: Box::leak(Box::new(archive)),
            headers: headers.leak(),
            sessions: &[],
            diagnostics,
            has_unpriced_calls: false,
            caveats: Caveats::default(),
            filter,
            prices,
            look,
            format,
            progress,
            site: None,
            needs_unit: needs.unit,
            has_titles: needs.titles,
            with_facts: needs.facts,
            loads: needs.loads,
            price_file: input.prices.as_ref().map(|path| mask.path(&path.to_string_lossy().into()).to_string()),
            named_folders: input.paths.iter().filter(|path| path.is_dir()).count(),
            is_strict: input.strict,
            warns: true,
            topics: if needs.unit == FilterUnit::Text { Topic::TEXT } else { Topic::ALL },
            has_shown_notes: false,
            requires_prices: input.require_prices,
        };
        invocation.note_undated_usage();
        Ok((invocation, sink))
    }

    /// The sessions that the filters choose as a whole, latest activity first.
    pub fn whole_sessions(&self) -> Vec<&'static SessionIndex> {
        self.filter.whole_sessions(self.sessions)
    }

    pub fn grouping(&self, by: &[Dimension]) -> Grouping<'_> {
        let is_agents_name = |folder: &str| format_names().any(|name| name == folder.trim_start_matches('.'));
        let has_agents_folder =
            || self.headers.iter().filter_map(|header| header.folder.as_deref()).any(is_agents_name);
        if by.contains(&Dimension::Person) && (self.named_folders > 1 || has_agents_folder()) {
            self.note(hints::PEOPLE);
        }
        Grouping::new(by, &self.look.zone)
    }

    /// Whether the result is text for people, on standard output.
    pub fn is_read_at_once(&self, sink: &Sink) -> bool {
        matches!(self.format, Format::Table | Format::Markdown) && !sink.is_file
    }

    /// Limits the caveats to the sessions that are shown.
    pub fn narrow_to(&mut self, shown: &[&SessionIndex]) {
        self.caveats = Caveats::of_sessions(shown);
    }

    pub fn context(&self) -> Context<'_> {
        let look = &self.look;
        let prices = &self.prices;
        let diagnostics = &self.diagnostics;
        Context {
            look,
            window: self.filter.window,
            prices,
            price_file: self.price_file.as_deref(),
            diagnostics,
            caveats: &self.caveats,
            site: self.site,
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
            let diagnostics = &self.diagnostics;
            views::diagnostics::damage(diagnostics).iter().for_each(|line| warn(line));
            // A price that was required is the reason for the exit status, whatever the result is about.
            let failure = views::diagnostics::unpriced(&self.caveats).filter(|_| self.requires_prices);
            failure.iter().for_each(|line| warn(line));
            if !self.has_shown_notes {
                let notes = views::diagnostics::notes_on(self.topics, diagnostics, &self.caveats);
                notes.iter().filter(|note| Some(*note) != failure.as_ref()).for_each(|note| status::note(note));
            }
        }
        if sharing::mask().is_on() && self.look.has_text {
            status::note(&sharing::summary());
        }
        Ok(self.status())
    }

    fn status(&self) -> Status {
        let diagnostics = &self.diagnostics;
        let is_damaged = diagnostics.damaged_files() > 0;
        let is_unreliable = (self.is_strict && is_damaged) || (self.requires_prices && self.has_unpriced_calls);
        if is_unreliable { Status::Unreliable } else { Status::Done }
    }
}

/// Names repositories and applies the filters on sessions, which go by the names as they were written. Returns notes.
fn settle_names(headers: &mut [Header], filter: &mut Filter, repo_map: &RepoMap) -> Result<Vec<String>> {
    let mask = sharing::mask();
    let plain_folders = name_repos(headers, repo_map);
    mask.learn(headers);
    let notes = filter.bind(headers, !mask.withholds_text)?;
    if mask.withholds_text {
        plain_folders.withhold(headers);
        withhold_projects(headers);
    }
    filter.mask(mask, headers);
    Ok(notes)
}
