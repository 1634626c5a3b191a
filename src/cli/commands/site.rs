use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::analysis::report::Activities;
use crate::archive::Derived;
use crate::cli::auditing::{Auditor, Scope};
use crate::cli::flags::{Global, Output};
use crate::cli::invocation::Invocation;
use crate::cli::needs::Needs;
use crate::cli::out_dir::OutDir;
use crate::cli::reporting::{self, ReportArgs, Started};
use crate::cli::status::{Status, warn};
use crate::render::views::addresses::{self, AUDIT, COMMITS, LIST, REPORT, SPEND, TOOLS};
use crate::render::views::audit;
use crate::render::views::commits::page::CommitPages;
use crate::render::views::report::evidence;
use crate::render::views::session_list::{self, Listed};
use crate::render::views::session_page::{self, SessionPage};
use crate::render::write::format::Format;
use crate::session::Session;
use crate::session::text::counted;

const COMMAND: &str = "site";

/// The report as linked web pages, down to each tool result
///
/// index.html is the report. It leads to what needs review, to a list of sessions, and to a page for each with its
/// timeline, spend and conversation. With --git it also leads to pull requests and commits. The pages need no server and request nothing.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss site --out-dir site archive/
  abyss site --git shop --out-dir site archive/
  abyss site --since last-month --until last-month --redact --out-dir site archive/")]
pub struct Site {
    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    #[command(flatten)]
    pub(super) report: ReportArgs,
}

impl Site {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let output = Output { format: Some(Format::Html), json: false, csv: false, output: None };
        let derived: &[Derived] = if self.report.has_clones() { &[Derived::CHANGES] } else { &[] };
        let Started { mut invocation, sink, previous, linked } =
            self.report.start(global, &output, Needs::deriving(derived))?;
        let site = addresses::Site { has_commits: linked.is_some() };
        invocation.site = Some(site);
        let brief = reporting::brief(&invocation, previous);
        let chosen = brief.sessions_to_read(invocation.sessions);
        let out_dir = OutDir::create(&self.out_dir, COMMAND, &invocation)?;
        let pages =
            chosen.iter().filter_map(|session| addresses::session_if_written(session, &invocation.filter, None));
        let names: BTreeSet<String> = pages.chain(site.summary_pages().map(|(file, _)| file.to_owned())).collect();
        if let Some(author) = out_dir.other_author(names.iter().cloned()) {
            bail!(
                "refusing to replace the pages of `abyss {author}` in {}; write to another folder",
                self.out_dir.display()
            );
        }

        let purchases = linked.as_ref().map(|linked| linked.purchases(&brief));
        let commits = purchases.as_ref().zip(linked.as_ref()).map(|(purchases, linked)| {
            CommitPages::new(purchases, linked.trails(), &invocation.filter, &invocation.look)
        });
        let auditor = Auditor::new(&invocation, Scope::USUAL);
        let mut activities = Activities::default();
        let mut listed = Vec::new();
        invocation.load_examining(
            &chosen,
            &|session, activity| auditor.examine(session, activity),
            &|session| {
                (Activities::of(&session, &brief), write_page(session, site, commits.as_ref(), &out_dir, &invocation))
            },
            &mut |(own, written)| {
                activities = std::mem::take(&mut activities).merged(own);
                listed.extend(written?);
                Ok(())
            },
        )?;
        let found = auditor.finish()?;
        self.report.finish(&invocation, &brief, activities, purchases.as_ref(), sink, |report, _| {
            out_dir.write(LIST, &[&session_list::render(COMMAND, &listed, &invocation.filter, report.context)])?;
            out_dir.write(SPEND, &[&evidence::spend::render(report)])?;
            out_dir.write(TOOLS, &[&evidence::tools::render(report)])?;
            out_dir.write(AUDIT, &[&audit::page::render(&found, &invocation.filter, report.context)])?;
            match &commits {
                Some(commits) => out_dir.write(COMMITS, &[&commits.render(report.context)])?,
                // It would pass for a page of this run, whose period and masks may differ.
                None => out_dir.remove_own(COMMITS)?,
            }
            out_dir.write(REPORT, &[&report.front_page(&found)])?;
            out_dir.remove_less_masked()?;
            invocation.note(&format!(
                "wrote {}; open {}",
                counted(listed.iter().filter(|listed| listed.has_page()).count(), "session"),
                self.out_dir.join(REPORT).display()
            ));
            warn_of_earlier_pages(&out_dir, &names)
        })
    }
}

fn write_page<'a>(
    session: Session<'a>,
    site: addresses::Site,
    commits: Option<&CommitPages<'_>>,
    out_dir: &OutDir<'_>,
    invocation: &Invocation,
) -> Result<Option<Listed<'a>>> {
    let Invocation { filter, look, prices, .. } = invocation;
    let file = addresses::session_if_written(session.index, filter, None);
    let listed = Listed::new(&session, file.clone(), filter, look);
    // Calls outside any session have no page, but are listed so that the list adds up to the report.
    let Some(file) = file else { return Ok(Some(listed).filter(Listed::has_usage)) };
    let page = SessionPage { commits, reported: Some(filter), ..SessionPage::whole(look, prices) };
    let draw = |session| site.navigation(None, look).0 + &page.render(session);
    out_dir.write_session(&file, session, &session_page::envelope(COMMAND), draw)?;
    Ok(Some(listed))
}

/// They are kept, since people have sent their addresses.
fn warn_of_earlier_pages(out_dir: &OutDir<'_>, written: &BTreeSet<String>) -> Result<()> {
    let names = std::fs::read_dir(out_dir.path)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let earlier = names.filter(|name| !written.contains(name) && out_dir.author_of(name).is_some()).count();
    if earlier > 0 {
        warn(&format!(
            "{} also holds {} of earlier runs, unchanged and unlinked.",
            out_dir.path.display(),
            counted(earlier, "page")
        ));
    }
    Ok(())
}
