//! Chooses what of a source is packed: everything but credentials, and of an agent's home only its sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::export;
use super::homes::{Home, homes_at, is_credentials, is_scratch};
use crate::archive::scan::links;
use crate::files::identity::FileId;
use crate::input::{self, InputFile};
use crate::session::text::counted;
use crate::session::{Problem, SharedSort};

/// How many entries of a home a note names.
const LISTED: usize = 12;

#[derive(Default)]
pub struct Selection {
    /// The agents whose home each folder is, which for most folders is none.
    homes: HashMap<PathBuf, Vec<&'static Home>>,
    /// The credentials files seen, to know them again under another name.
    credentials: HashSet<FileId>,
    /// The folders above the sources that were searched for credentials.
    searched: HashSet<PathBuf>,
    left_in_homes: BTreeMap<PathBuf, BTreeSet<String>>,
    left_credentials: BTreeSet<PathBuf>,
    left_scratch: u64,
    /// Links, each with the number of files behind it that are no session data.
    left_links: BTreeMap<PathBuf, u64>,
    /// Tar files, each with the credentials file inside.
    left_tars: BTreeMap<PathBuf, PathBuf>,
}

impl Selection {
    /// Notes the credentials among the files of a source, and in the folders above it, such as its agent's home.
    pub fn learn_credentials(&mut self, source: &Path, files: &[InputFile]) {
        let real_source = fs::canonicalize(source).unwrap_or_default();
        let mut paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
        for folder in real_source.ancestors().skip(1) {
            if self.searched.insert(folder.to_owned()) {
                paths.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
        }
        self.credentials.extend(paths.iter().filter(|path| is_credentials(path)).filter_map(|path| FileId::of(path)));
    }

    /// Whether a file of the source `root` is packed. If not, [`Selection::notes`] will say so.
    pub fn takes(&mut self, file: &InputFile, root: &Path) -> bool {
        if export::is_beside_exported(&file.path) {
            return false;
        }
        if export::is_exported(&file.path) {
            return true;
        }
        if self.leaves_in_home(&file.path, root) {
            return false;
        }
        if is_scratch(&file.path) {
            self.left_scratch += 1;
            return false;
        }
        if self.leads_to_credentials(&file.path) {
            self.left_credentials.insert(file.path.clone());
            return false;
        }
        if let Some(member) = credentials_in_tar(file) {
            self.left_tars.insert(file.path.clone(), member);
            return false;
        }
        if links::is_foreign(file) {
            *self.left_links.entry(links::link_to(&file.path).to_owned()).or_default() += 1;
            return false;
        }
        true
    }

    /// Whether a place that could not be read would have been packed.
    pub fn misses(&mut self, problem: &Problem, root: &Path) -> bool {
        !self.leaves_in_home(Path::new(&*problem.path), root)
    }

    /// The innermost home decides, so that the sessions of a backup inside another home are still taken.
    fn leaves_in_home(&mut self, path: &Path, root: &Path) -> bool {
        for entry in path.ancestors() {
            let Some(folder) = entry.parent().filter(|folder| folder.starts_with(root)) else { break };
            let homes = self.homes.entry(folder.to_owned()).or_insert_with(|| homes_at(folder));
            if homes.is_empty() {
                continue;
            }
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            if homes.iter().any(|home| home.keeps_sessions_in(&name)) {
                return false;
            }
            let shown = if entry == path { name.into_owned() } else { format!("{name}/") };
            self.left_in_homes.entry(folder.to_owned()).or_default().insert(shown);
            return true;
        }
        false
    }

    fn leads_to_credentials(&self, path: &Path) -> bool {
        is_credentials(path)
            || fs::canonicalize(path).is_ok_and(|real| is_credentials(&real))
            || FileId::of(path).is_some_and(|id| self.credentials.contains(&id))
    }

    /// What was left, and why.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (folder, entries) in &self.left_in_homes {
            let agents: Vec<&str> = self.homes[folder].iter().map(|home| home.agent).collect();
            let agents = agents.join(" and ");
            let entries = listed(entries);
            notes.push(format!(
                "{} is a home of {agents}, so only its sessions are packed. Left: {entries}.",
                folder.display()
            ));
        }
        if self.left_scratch > 0 {
            let files = counted(self.left_scratch, "working file");
            notes.push(format!("Left {files} that Gemini CLI or Copilot CLI keeps beside its sessions."));
        }
        for path in &self.left_credentials {
            notes.push(format!("Left {}: credentials are never packed.", path.display()));
        }
        for (link, files) in &self.left_links {
            let files = counted(*files, "file");
            notes.push(format!(
                "Left {files} behind the link {}: only session data is packed through a link.",
                link.display()
            ));
        }
        for (tar, member) in &self.left_tars {
            notes.push(format!(
                "Left {}, which holds the credentials file {}: unpack it, and pack the folder.",
                tar.display(),
                member.display()
            ));
        }
        notes
    }
}

/// Credentials come first, since those are what a reader looks for.
fn listed(entries: &BTreeSet<String>) -> String {
    let mut names: Vec<&str> = entries.iter().map(String::as_str).collect();
    names.shared_sort_by_key(|name| !is_credentials(Path::new(name)));
    if names.len() <= LISTED {
        return names.join(", ");
    }
    format!("{} and {} more", names[..LISTED].join(", "), names.len() - LISTED)
}

/// A tar file is copied whole or not at all. Only those named so are opened, to spare inflating every other file.
fn credentials_in_tar(file: &InputFile) -> Option<PathBuf> {
    let name = file.path.file_name()?.to_string_lossy().to_ascii_lowercase();
    if !name.split('.').skip(1).any(|extension| matches!(extension, "tar" | "tgz" | "tzst")) {
        return None;
    }
    let mut found = None;
    input::read(file, &mut |text| {
        if let Some(member) = text.member.filter(|member| is_credentials(member)) {
            found = Some(member.to_owned());
        }
    });
    found
}
