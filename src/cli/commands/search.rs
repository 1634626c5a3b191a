use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::analysis::search::{Hit, Query};
use crate::archive::{Sieve, Want};
use crate::cli::flags::{Global, Output, Paging, Selection, kind_parser};
use crate::cli::job::Job;
use crate::cli::needs::{Needs, Scope};
use crate::cli::status::Status;
use crate::render::views;
use crate::session::ItemKind;

/// Which sessions mention something
///
/// All words and "quoted phrases" must occur in one item of the trajectory, as substrings in any letter case.
/// Messages, tool names, tool input and tool output are searched; re-sent and inherited history is not.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss search 'login timeout' archive/
  abyss search '\"connection pool\" postgres' --sort recent --limit 10 archive/
  abyss search --regex 'E[0-9]{4}' --kind tool_result archive/")]
pub struct Search {
    /// Words and quoted phrases, as one argument
    terms: String,
    /// Take TERMS as one regular expression; (?-i) makes it case-sensitive
    #[arg(long)]
    regex: bool,
    /// Only items of this kind; tool_result is the output of any tool
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<ItemKind>,
    /// The order of sessions
    #[arg(long, value_name = "ORDER", default_value = "relevance")]
    sort: Order,
    /// Load every session, even those that cannot match
    #[arg(long, hide = true)]
    no_shortcut: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Order {
    Relevance,
    Recent,
}

impl Search {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let query = Query::new(&self.terms, self.regex, &self.kind)?;
        let sieve = Sieve::new(if self.no_shortcut { &[] } else { &query.phrases });
        let needs = Needs { sieve: Some(&sieve), ..Needs::loading(Scope::Sessions, Want::Text) };
        let (job, mut sink) = Job::start(global, &self.selection, &self.output, needs)?;
        let mut chosen = job.filter.whole_sessions(job.sessions());
        chosen.retain(|session| job.archive.may_hold(*session, &sieve));
        let search = |session| query.search(session).into_iter().collect::<Vec<Hit<'_>>>();
        let mut hits = job.fold(&chosen, search, |mut hits, more| {
            hits.extend(more);
            hits
        })?;
        if self.sort == Order::Relevance {
            hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        let shown = self.paging.of(&hits);
        let note = self.paging.note(hits.len());
        sink.write(|out| views::search::write(shown, hits.len(), note, job.format, &job.context(), out))?;
        Ok(job.finish(sink)?.max(if hits.is_empty() { Status::NothingFound } else { Status::Done }))
    }
}
