use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use foldhash::HashMap;

use crate::analysis::blame::prompts::{self, Prompts};
use crate::analysis::blame::{self, Line};
use crate::analysis::shipping::link::link;
use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::status::Status;
use crate::cli::{clones, sharing};
use crate::files::identity::FileId;
use crate::git::{Repository, path_of};
use crate::render::views;

/// The session, prompt and edit behind each line of a file
///
/// Git names the commit of each line of the file in HEAD, and the line is matched with the edits of that commit's
/// sessions, as `commits` does. A line without an edit gets only the commit's sessions. Filters choose among the lines.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss blame src/cart.rs
  abyss blame src/cart.rs:2 archive/
  abyss blame src/cart.rs:1-3 --json archive/")]
pub struct Blame {
    /// A file in a git clone, and a line or a range of lines; FILE:FROM- goes to the end
    #[arg(value_name = "FILE[:FROM[-TO]]")]
    place: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

/// The first line, and the last unless that is the file's last.
type Range = (u32, Option<u32>);

impl Blame {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let (file, range) = file_and_range(&self.place)?;
        ensure!(!file.is_dir(), "cannot blame {}: it is a folder", file.display());
        let output = self.output.output.as_deref().and_then(FileId::of);
        let replaces_file = output.is_some() && output == FileId::of(&file);
        ensure!(!replaces_file, "refusing to replace {}: it is being blamed; write to another file", file.display());
        let repository = Repository::around(&file)?;
        let blamed = repository.blame(&file, range)?;

        let needs = Needs { unit: FilterUnit::Text, titles: true, facts: false, ..Needs::changes() };
        let (mut invocation, mut sink) = Invocation::open(global, &self.selection, &self.output, needs)?;
        invocation.read_all_indexes();
        let work = invocation.work()?;
        let commits = blamed.lines.iter().filter_map(|line| line.commit.clone()).collect();
        let history = clones::read_history(&work, &|since| repository.history_behind(since, &commits))?;
        let links = link(&history, &work);

        let mask = sharing::mask();
        let mut lines = blame::trace(&blamed, &history, &links, &work);
        if !invocation.filter.named().is_empty() || !invocation.filter.window.is_unbounded() {
            lines.retain(|line| line.is_chosen(&invocation.filter));
        }
        let view = views::blame::Blame {
            path: &mask.text(&blamed.path),
            working_file_differs: blamed.has_changed,
            lines: &lines,
            texts: &mask.lines(&blamed.text),
            prompts: &load_prompts(&invocation, &lines)?,
        };
        invocation.diagnostics.notes.extend(blamed.notes.iter().map(|note| mask.text(note).into_owned()));
        invocation.diagnostics.notes.extend(history.notes.iter().cloned());
        sink.write(|out| view.write(invocation.format, &invocation.context(), out))?;
        invocation.finish(sink)
    }
}

/// No record holds a prompt, so the sessions that wrote the lines are loaded.
fn load_prompts(invocation: &Invocation, lines: &[Line<'_>]) -> Result<Prompts> {
    let authors = lines.iter().filter_map(|line| line.author);
    let sessions: HashMap<_, _> = authors.map(|author| (author.session.record, author.session)).collect();
    let sessions = Vec::from_iter(sessions.into_values());
    Ok(invocation.map(&sessions, &|session| (session.index.record, prompts::of(&session)))?.into_iter().collect())
}

/// A file that exists is taken by its whole name, even if that ends like a range.
fn file_and_range(place: &Path) -> Result<(PathBuf, Option<Range>)> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let bytes = place.as_os_str().as_encoded_bytes();
    let Some(colon) = bytes.iter().rposition(|byte| *byte == b':').filter(|_| !exists(place)) else {
        return Ok((place.to_owned(), None));
    };
    let (file, lines) = (path_of(&bytes[..colon]), String::from_utf8_lossy(&bytes[colon + 1..]));
    let range = parse_range(&lines);
    ensure!(range.is_some() || !file.is_file(), "'{lines}' names no lines; write FILE:LINE or FILE:FROM-TO");
    Ok(if range.is_some() { (file, range) } else { (place.to_owned(), None) })
}

fn parse_range(lines: &str) -> Option<Range> {
    // `git blame -L` has a comma.
    let (first, last) = lines.split_once(['-', ',']).unwrap_or((lines, lines));
    Some((first.parse().ok()?, if last.is_empty() { None } else { Some(last.parse().ok()?) }))
}
