use anyhow::Result;
use clap::Args;
use clap::builder::TypedValueParser;

use crate::analysis::audit::gate::{self, Entry, Gate};
use crate::analysis::audit::{Found, Line};
use crate::archive::Derived;
use crate::cli::auditing::{Auditor, Scope};
use crate::cli::flags::{Global, Output, Selection, named};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::sharing;
use crate::cli::status::{Status, warn};
use crate::render::views::audit::{Page, verdict};
use crate::render::views::caveats::Topic;
use crate::render::write::format::Format;
use crate::session::text::counted;
use crate::session::{RiskKind, Severity};

/// Risky commands, and secrets left in transcripts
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
    /// Take a reviewed row out of --fail-on, by the id that the failed gate prints; repeat it, or use commas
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
        let actions = self.actions();
        let scope = Scope { actions: &actions, secrets: self.wants(Kind::Secret), unlikely_secrets: self.all };
        let Found { rows, secrets, coverage } = Auditor::new(&invocation, scope).finish()?;

        let entries: Vec<Entry> = rows.iter().map(Entry::of_row).chain(secrets.iter().map(Entry::of_secret)).collect();
        let gate = self.fail_on.map(|threshold| Gate::new(threshold, &entries, &self.allow));
        let unmatched = gate::unmatched(&entries, &self.allow).map(|id| format!("--allow {id} matches nothing."));
        invocation.diagnostics.notes.extend(unmatched.map(|note| sharing::mask().text(&note).into_owned()));

        // The first sentence of the result counts the sessions without bodies.
        if invocation.is_read_at_once(&sink) {
            invocation.topics = &[Topic::Truncation];
        }
        let format = invocation.format;
        let is_for_people = matches!(format, Format::Table | Format::Markdown);
        // A table never hides the rows that fail its gate, unless it is told to.
        let usual = if is_for_people { Severity::Medium } else { Severity::Low };
        let least = self.severity.unwrap_or(self.fail_on.map_or(usual, |threshold| threshold.min(usual)));
        let shown = rows.iter().filter(|row| row.severity >= least);
        let lines = if is_for_people { Line::folded(shown) } else { shown.map(Line::of).collect() };
        // The secrets are sorted worst first.
        let secrets = &secrets[..secrets.partition_point(|it| self.severity.is_none_or(|least| it.severity >= least))];
        let has_only_secrets = self.wants(Kind::Secret) && actions.is_empty();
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

    fn actions(&self) -> Vec<RiskKind> {
        RiskKind::ALL.into_iter().filter(|kind| self.wants(Kind::Action(*kind))).collect()
    }
}
