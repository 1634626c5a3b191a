//! Finds a clone, and names it.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;

use super::program::{Git, path_of};
use crate::session::Name;

pub struct Repository {
    /// The last part of its web address, or else the name of its folder.
    pub name: Name,
    /// Such as `https://github.com/owner/name`, if `origin` is on a server.
    pub web_address: Option<Name>,
    pub(super) git: Git,
}

impl Repository {
    /// The clone that holds a folder or a file, which must exist.
    pub fn open(path: &Path) -> Result<Repository> {
        path.symlink_metadata().with_context(|| format!("cannot open {}", path.display()))?;
        if path.is_dir() { Repository::find(path, path) } else { Repository::around(path) }
    }

    /// The clone in which a file lies, or would lie if it were checked out.
    pub fn around(file: &Path) -> Result<Repository> {
        Repository::find(split_at_folder(file).0, file)
    }

    fn find(folder: &Path, asked: &Path) -> Result<Repository> {
        let git = Git::at(folder);
        let explain = |cause: &str| match cause.starts_with("not a git repository (or any") {
            true => format!("{} is not in a git repository", asked.display()),
            false => format!("cannot open the git repository of {}: {cause}", asked.display()),
        };
        let is_checkout = git.run("rev-parse --is-inside-work-tree", &[])?.or_fail(explain)?.starts_with(b"true");
        let root = git.line(if is_checkout { "rev-parse --show-toplevel" } else { "rev-parse --absolute-git-dir" })?;
        let root = path_of(&root.with_context(|| explain("git does not say where it starts"))?);
        let git = Git::at(&root);
        let remote = git.line("config --get remote.origin.url")?;
        let web_address = remote.and_then(|remote| web_address(&String::from_utf8_lossy(&remote))).map(Name::from);
        let name = match web_address.as_deref().and_then(|address| address.rsplit('/').next()) {
            Some(name) => name.into(),
            // A linked worktree goes by the clone that it belongs to.
            None => folder_name(&root.join(path_of(&git.line("rev-parse --git-common-dir")?.unwrap_or_default()))),
        };
        Ok(Repository { name, web_address, git })
    }

    /// The ids of the commits that revisions such as `main..HEAD` choose.
    pub fn range(&self, range: &str) -> Result<HashSet<Name>> {
        let unknown = |cause: &str| format!("{} has no range '{range}': {cause}", self.name);
        let mut words: Vec<&str> = range.split_whitespace().collect();
        ensure!(!words.is_empty(), unknown("it is empty"));
        ensure!(!words.iter().any(|word| word.starts_with('-')), unknown("a revision cannot start with '-'"));
        words.push("--");
        let ids = self.git.run("rev-list", &words.into_iter().map(OsStr::new).collect::<Vec<_>>())?.or_fail(unknown)?;
        Ok(String::from_utf8_lossy(&ids).lines().map(Name::from).collect())
    }
}

/// The nearest folder above a file that exists, and the file's path from there.
pub(super) fn split_at_folder(file: &Path) -> (&Path, &Path) {
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir());
    folder.and_then(|folder| Some((folder, file.strip_prefix(folder).ok()?))).unwrap_or((Path::new("."), file))
}

/// `shop` for both `shop/.git` and `shop.git`.
fn folder_name(git_folder: &Path) -> Name {
    let path = git_folder.canonicalize().unwrap_or_else(|_| git_folder.to_owned());
    let mut names = path.iter().rev().map(|part| part.to_string_lossy().trim_end_matches(".git").to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default().into()
}

/// Reads a URL or `user@host:owner/name.git`. A user and a password are dropped.
fn web_address(remote: &str) -> Option<String> {
    let (scheme, (authority, path)) = match remote.trim().split_once("://") {
        Some((scheme, rest)) => (scheme, rest.split_once('/')?),
        None => ("ssh", remote.trim().split_once(':')?),
    };
    let host = authority.rsplit('@').next()?;
    let (scheme, host) = match scheme {
        "http" | "https" => (scheme, host),
        _ => ("https", host.split(':').next()?),
    };
    let path = path.trim_matches('/').trim_end_matches(".git");
    let is_plain = |text: &str, others: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    // A single letter is a drive.
    let is_valid = host.len() > 1 && is_plain(host, ".-_:") && !path.is_empty() && is_plain(path, ".-_/~%+");
    is_valid.then(|| format!("{scheme}://{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn a_remote_gives_its_web_address_without_credentials() {
        for remote in [
            "git@example.com:acme/shop.git",
            "ssh://git@example.com:2222/acme/shop.git",
            "https://ana:secret@example.com/acme/shop/",
        ] {
            assert_eq!(web_address(remote).as_deref(), Some("https://example.com/acme/shop"), "{remote}");
        }
        for remote in
            ["/src/shop", "../a:b", "file:///src/shop", "C:/src/shop", "ext::sh -c x", "https://example.com/a)b"]
        {
            assert_eq!(web_address(remote), None, "{remote}");
        }
    }
}
