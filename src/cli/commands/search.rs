use std::cmp::Reverse;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::analysis::search::{self, Field, Hit, Query};
use crate::archive::Prefilter;
use crate::cli::flags::{Global, Items, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::paging::Paging;
use crate::cli::sharing;
use crate::cli::status::Status;
use crate::render::views;
use crate::session::{Detail, SharedSort};

/// Which sessions mention something
///
/// All words and "quoted phrases" must occur in one message or tool call. Letter case is ignored, and part of a word
/// matches too. Messages and the names, input and output of tools are searched, but not copies of earlier conversation.
#[derive(Args)]
#[command(mut_arg("sort", |sort| sort.help("The order of sessions: relevance (the default), recent, match_count, or a column of `sessions`")), after_help = "\
Examples:
  abyss search 'login timeout' archive/
  abyss search '\"connection pool\" postgres' --sort recent --limit 10 archive/
  abyss search --regex 'E[0-9]{4}' --tool Bash --in output --matches all archive/")]
pub struct Search {
    /// Words and quoted phrases, as one argument
    terms: String,
    /// Take TERMS as one regular expression; (?-i) makes it case-sensitive
    #[arg(long)]
    regex: bool,
    #[command(flatten)]
    items: Items,
    /// Only in what tools were given, or in what they returned
    #[arg(long = "in", value_name = "PART")]
    part: Option<Part>,
    /// How many matches to give for each session, or all
    #[arg(long, value_name = "N|all", default_value = "3", value_parser = most_matches)]
    matches: usize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Input,
    Output,
}

fn most_matches(text: &str) -> Result<usize, &'static str> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse().ok().filter(|most| *most > 0).ok_or("not a number from 1, or all")
    }
}

impl Search {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let only = self.part.map(|part| match part {
            Part::Input => Field::Input,
            Part::Output => Field::Output,
        });
        let scope = search::Scope { choice: self.items.choice(), only, most_matches: self.matches };
        let query = Query::new(&self.terms, self.regex, scope)?;
        // A mask's marker is in no file, so the prefilter could not find it.
        let prefilter = Prefilter::new(if sharing::mask().is_on() { &[] } else { &query.phrases });
        let needs =
            Needs { facts: false, prefilter: Some(&prefilter), ..Needs::loading(FilterUnit::Text, Detail::Text) };
        let (invocation, mut sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        let mut chosen = invocation.whole_sessions();
        chosen.retain(|session| invocation.archive.may_match(session.record));
        let mut hits: Vec<Hit<'_>> =
            invocation.map(&chosen, &|session| query.search(session))?.into_iter().flatten().collect();
        let mut paging = self.paging.clone();
        let own_order = paging.sort.take_if(|key| matches!(key.as_str(), "relevance" | "recent" | "match_count"));
        match own_order.as_deref() {
            Some("recent") => {}
            Some("match_count") => hits.shared_sort_by_key(|hit| Reverse(hit.match_count)),
            _ => hits.shared_sort_by(|a, b| b.score.total_cmp(&a.score)),
        }
        let found = hits.len();
        let shown = paging.of_sessions(hits, |hit| hit.session)?;
        sink.write(|out| {
            views::search::write(&shown, found, paging.note(found), invocation.format, &invocation.context(), out)
        })?;
        let left_out: usize = shown.iter().map(|hit| hit.match_count - hit.matches.len()).sum();
        if left_out > 0 {
            invocation.note(&format!("Not shown: {left_out} more in these sessions; --matches all gives every match."));
        }
        Ok(invocation.finish(sink)?.max(if found == 0 { Status::NothingFound } else { Status::Done }))
    }
}
