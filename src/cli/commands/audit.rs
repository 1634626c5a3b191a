use anyhow::Result;
use clap::Args;
use clap::builder::TypedValueParser;
use foldhash::{HashMap, HashSet};

use crate::analysis::audit::gate::{self, Entry, Gate};
use crate::analysis::audit::secrets::{self, SecretRow};
use crate::analysis::audit::{self, Coverage, Line, Row};
use crate::archive::Derived;
use crate::cli::flags::{Global, Output, Selection, named};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::sharing;
use crate::cli::status::{Status, warn};
use crate::render::views::audit::{Page, verdict};
use crate::render::write::format::Format;
use crate::session::text::counted;
use crate::session::{Header, Identity, RecordNo, RiskKind, Risks, SessionIndex, Severity, Sighting};

/// What the agents did that someone should see, and the secrets left in transcripts
///
/// Judges parsed commands, never text that only mentions one. Commands are always masked, and a secret's value is
/// never printed. It is a review aid, not a sandbox: it only reads, and does not see into scripts.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss audit --since 1d archive/
  abyss audit --kind discard,rewrite_remote --severity low archive/
  abyss audit --fail-on high --allow toolu_01A7 --format markdown archive/")]
pub struct Audit {
    /// Show only this severity and worse [default: medium in a table, else low]
    #[arg(long, value_name = "LEVEL", value_parser = severity_parser())]
    severity: Option<Severity>,
    /// Only these kinds, separated by commas
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<Kind>,
    /// Also list the secrets that look like placeholders or plain words
    #[arg(long)]
    all: bool,
    /// Exit with 3 if a secret, or an action that was not refused, is of this severity or worse
    #[arg(long, value_name = "LEVEL", value_parser = severity_parser())]
    fail_on: Option<Severity>,
    /// Take a reviewed row out of --fail-on, by its tool id or fingerprint; repeat it, or use commas
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    allow: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Action(RiskKind),
    Secret,
}

type Seen = (&'static SessionIndex, Vec<Sighting>);

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    fn all() -> Vec<(&'static str, Kind)> {
        RiskKind::ALL.map(|it| (it.name(), Kind::Action(it))).into_iter().chain([("secret", Kind::Secret)]).collect()
    }
    named(all().into_iter().map(|(name, _)| name).collect(), all)
}

fn severity_parser() -> impl TypedValueParser<Value = Severity> {
    named(Severity::ALL.map(Severity::name).to_vec(), || Severity::ALL.map(|it| (it.name(), it)).to_vec())
}

impl Audit {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let needs = Needs { unit: FilterUnit::Text, ..Needs::deriving(&[Derived::RISKS]) };
        let (mut invocation, mut sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        let (rows, secrets, coverage) = self.examine(&mut invocation)?;

        let entries: Vec<Entry> = rows.iter().map(Entry::of_row).chain(secrets.iter().map(Entry::of_secret)).collect();
        let gate = self.fail_on.map(|threshold| Gate::new(threshold, &entries, &self.allow));
        let unmatched = gate::unmatched(&entries, &self.allow).map(|id| format!("--allow {id} matches nothing."));
        invocation.diagnostics.notes.extend(unmatched.map(|note| sharing::mask().text(&note).into_owned()));

        let format = invocation.format;
        let is_for_people = matches!(format, Format::Table | Format::Markdown);
        // A table never hides the rows that fail its gate, unless it is told to.
        let usual = if is_for_people { Severity::Medium } else { Severity::Low };
        let least = self.severity.unwrap_or(self.fail_on.map_or(usual, |threshold| threshold.min(usual)));
        let shown = rows.iter().filter(|row| row.severity >= least);
        let lines = if is_for_people { Line::folded(shown) } else { shown.map(Line::of).collect() };
        // The secrets are sorted worst first.
        let secrets = &secrets[..secrets.partition_point(|it| self.severity.is_none_or(|least| it.severity >= least))];
        let has_only_secrets = self.wants(Kind::Secret) && !self.wants_actions();
        let context = invocation.context();
        let page = Page {
            rows: &rows,
            least,
            lines: &lines,
            secrets,
            has_only_secrets,
            coverage: &coverage,
            gate: gate.as_ref(),
            context: &context,
        };
        let mut paging = self.paging.clone();
        // The rows are in this order already, and the names of severities are not.
        paging.sort.take_if(|key| key.eq_ignore_ascii_case("severity"));
        let mut listing = page.listing();
        paging.sort.iter().for_each(|key| listing.table.keep_column(key));
        let shown = paging.rows(&listing)?;
        let note = paging.note(listing.table.rows);
        let listing = listing.with_note(note);
        sink.write(|out| page.write(listing, &shown, format, out))?;

        if matches!(format, Format::Csv | Format::Jsonl) && !has_only_secrets && !secrets.is_empty() {
            invocation.note(&format!("Not shown: {}; --kind secret lists secrets.", counted(secrets.len(), "secret")));
        }
        let status = invocation.finish(sink)?;
        let Some(failed) = gate.filter(|gate| gate.failures > 0) else { return Ok(status) };
        warn(&verdict(&failed));
        Ok(status.max(Status::OverBudget))
    }

    fn wants(&self, kind: Kind) -> bool {
        self.kind.is_empty() || self.kind.contains(&kind)
    }

    fn wants_actions(&self) -> bool {
        RiskKind::ALL.into_iter().any(|kind| self.wants(Kind::Action(kind)))
    }

    fn examine(&self, invocation: &mut Invocation) -> Result<(Vec<Row<'static>>, Vec<SecretRow<'static>>, Coverage)> {
        let filter = &invocation.filter;
        let sessions: Vec<&SessionIndex> = invocation.sessions.iter().collect();
        let stored = invocation.risks(&Vec::from_iter(sessions.iter().map(|session| session.record)))?;
        let mut coverage = Coverage::default();
        let mut flagged = Vec::new();
        for (session, risks) in sessions.iter().zip(&stored) {
            flagged.extend((coverage.add(session, risks, filter) && self.wants_actions()).then_some(*session));
        }
        let rows = invocation
            .map_as_written(&flagged, &|session, activity| audit::rows(session, activity, filter, sharing::mask()))?;
        let mut rows: Vec<Row> = rows.into_iter().flatten().filter(|row| self.wants(Kind::Action(row.kind))).collect();
        audit::sort_worst_first(&mut rows);
        let seen = sessions.into_iter().zip(stored).map(|(session, risks)| (session, risks.sightings));
        let secrets = if self.wants(Kind::Secret) { self.secrets(seen.collect(), invocation)? } else { Vec::new() };
        Ok((rows, secrets, coverage))
    }

    /// A value that looks new may have appeared in a session that was not chosen. Only then are those sessions read.
    fn secrets(&self, mut seen: Vec<Seen>, invocation: &mut Invocation) -> Result<Vec<SecretRow<'static>>> {
        let window = invocation.filter.window;
        let sightings = seen.iter().flat_map(|(_, sightings)| sightings);
        let listed = sightings.filter(|it| (self.all || it.is_likely) && window.contains(it.first_seen));
        let new: HashSet<Identity> = listed.map(|it| it.identity).filter(|it| it.fingerprint().is_some()).collect();
        if !new.is_empty() {
            let chosen: HashSet<RecordNo> = seen.iter().map(|(session, _)| session.record).collect();
            let mut others: Vec<&Header> =
                invocation.headers.iter().filter(|it| !chosen.contains(&it.record)).collect();
            let records = Vec::from_iter(others.iter().map(|header| header.record));
            let mut stored: HashMap<RecordNo, Risks> =
                records.iter().copied().zip(invocation.risks(&records)?).collect();
            stored.values_mut().for_each(|risks| risks.sightings.retain(|it| new.contains(&it.identity)));
            others.retain(|header| !stored[&header.record].sightings.is_empty());
            let caveats = std::mem::take(&mut invocation.caveats);
            invocation.read_indexes(&others);
            invocation.caveats = caveats;
            seen.extend(invocation.sessions.iter().filter_map(|it| Some((it, stored.remove(&it.record)?.sightings))));
        }
        Ok(secrets::merge(seen, &invocation.filter, self.all))
    }
}
