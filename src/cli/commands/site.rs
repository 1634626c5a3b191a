use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::analysis::report::Activities;
use crate::analysis::tools::FirstUses;
use crate::cli::flags::{Global, Output};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::out_dir::OutDir;
use crate::cli::reporting::{self, ReportArgs};
use crate::cli::status::{Status, warn};
use crate::render::views::addresses::{self, LIST, REPORT, SPEND, TOOLS};
use crate::render::views::report::evidence;
use crate::render::views::session_list::{self, Listed};
use crate::render::views::session_page::{self, SessionPage};
use crate::render::write::format::Format;
use crate::session::Detail;
use crate::session::text::counted;
use crate::session::{Session, SessionIndex};

const COMMAND: &str = "site";

/// Linked pages, from the report down to a single tool result
///
/// index.html is the report. It leads to a list of sessions, and to a page for each with its timeline, spend and
/// conversation. The pages need no server and request nothing.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss site --out-dir site archive/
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
        let (mut invocation, sink, previous) =
            self.report.start(global, &output, Needs::loading(FilterUnit::Calls, Detail::Text))?;
        let site = addresses::Site { has_commits: false, window: invocation.filter.window };
        invocation.site = Some(site);
        let brief = reporting::brief(&invocation, previous);
        let chosen = brief.sessions_to_read(invocation.sessions);
        let out_dir = OutDir::create(&self.out_dir, COMMAND, &invocation)?;
        let pages = chosen.iter().filter_map(|session| page_of(session, &invocation));
        let names: BTreeSet<String> = pages.chain(site.summary_pages().map(|(file, _)| file.to_owned())).collect();
        if let Some(author) = out_dir.other_author(names.iter().cloned()) {
            bail!(
                "refusing to replace the pages of `abyss {author}` in {}; write to another folder",
                self.out_dir.display()
            );
        }

        let mut activities = Activities::default();
        let mut listed = Vec::new();
        invocation.load(
            &chosen,
            &|session| (Activities::of(&session, &brief), write_page(session, site, &out_dir, &invocation)),
            &mut |(own, written)| {
                activities = std::mem::take(&mut activities).merged(own);
                listed.extend(written?);
                Ok(())
            },
        )?;
        self.report.finish(&invocation, &brief, activities, None, sink, |report, _| {
            out_dir.write(LIST, &[&session_list::render(COMMAND, &listed, &invocation.filter, report.context)])?;
            out_dir.write(SPEND, &[&evidence::spend::render(report)])?;
            out_dir.write(TOOLS, &[&evidence::tools::render(report)])?;
            out_dir.write(REPORT, &[&report.html()])?;
            out_dir.remove_less_masked()?;
            invocation.note(&format!(
                "wrote {}; open {}",
                counted(listed.len(), "session"),
                self.out_dir.join(REPORT).display()
            ));
            warn_of_earlier_pages(&out_dir, &names)
        })
    }
}

/// A session that is loaded only for the period before has none.
fn page_of(session: &SessionIndex, invocation: &Invocation) -> Option<String> {
    let is_in_report = invocation.filter.admits_whole(session) || invocation.filter.calls(session).next().is_some();
    if is_in_report { addresses::session(session, None) } else { None }
}

fn write_page<'a>(
    session: Session<'a>,
    site: addresses::Site,
    out_dir: &OutDir<'_>,
    invocation: &Invocation,
) -> Result<Option<Listed<'a>>> {
    let Some(file) = page_of(session.index, invocation) else { return Ok(None) };
    let listed = Listed { index: session.index, file, tools: FirstUses::of(&session, &invocation.filter) };
    let draw =
        |session| site.navigation(None).0 + &SessionPage::whole(&invocation.look, &invocation.prices).render(session);
    out_dir.write_session(&listed.file, session, &session_page::envelope(COMMAND), draw)?;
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
