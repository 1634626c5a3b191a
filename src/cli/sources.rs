//! Finds and reads what a command takes in: sessions, and prices.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::flags::Input;
use super::needs::Needs;
use super::progress::Bar;
use super::sharing;
use super::status::{note, warn};
use crate::analysis::pricing::Prices;
use crate::analysis::repos::RepoMap;
use crate::archive::{Archive, Derived, Opened, Request};
use crate::formats;
use crate::render::views;
use crate::render::views::caveats::Caveats;
use crate::session::Window;
use crate::session::text::counted;

/// The paths that the user named, or else the agents' own folders.
pub fn paths(input: &Input) -> Result<Vec<PathBuf>> {
    if input.paths.is_empty() {
        return default_paths();
    }
    for path in input.paths.iter().filter(|path| path.symlink_metadata().is_err()) {
        if let Some(id) = path.to_str().filter(|name| looks_like_session_id(name)) {
            bail!(
                "{id}: no such file or folder. If it is a session's id, write --session {id} and then the archive's path"
            );
        }
    }
    Ok(input.paths.clone())
}

/// The start of a UUID, or of one of OpenCode's ids.
fn looks_like_session_id(name: &str) -> bool {
    let is_hex = name.len() >= 4 && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_hex || name.starts_with("ses_")
}

/// Fails if the input holds no session at all.
pub fn open_archive(
    paths: &[PathBuf],
    input: &Input,
    window: Window,
    needs: Needs<'_>,
    progress: &Bar,
) -> Result<Opened> {
    let format = input.input_format.as_deref();
    // Commits are linked with all sessions, whatever the filters choose.
    let is_about_all = needs.derived.contains(&Derived::CHANGES) || (window.from.is_none() && input.session.is_empty());
    let request = Request {
        format,
        // An empty variable is one that was not set.
        catalog: input.catalog.as_ref().filter(|path| !path.is_empty() && !needs.ignores_catalog).map(Path::new),
        titles: needs.titles,
        derived: needs.derived,
        derives_in_scan: !needs.derived.is_empty() && is_about_all,
        loads: needs.loads,
        prefilter: needs.prefilter,
        progress,
    };
    let opened = Archive::open(paths, &request);
    progress.clear();
    let mut opened = opened?;
    opened.archive.take_catalog_notes().iter().for_each(|each| note(each));
    if opened.headers.is_empty() {
        sharing::mask().diagnostics(&mut opened.diagnostics);
        views::diagnostics::warnings(&opened.diagnostics, &Caveats::default()).iter().for_each(|warning| warn(warning));
        let formats = format.map_or_else(|| Vec::from_iter(formats::format_names()).join(", "), str::to_owned);
        let files = counted(opened.diagnostics.files, "file");
        bail!("no session data in the input ({files} read; looked for {formats})");
    }
    Ok(opened)
}

fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}

pub fn read_prices(file: Option<&Path>, as_model: Option<&str>) -> Result<Prices> {
    let mut prices = Prices::embedded();
    if let Some(path) = file {
        read_text(path)
            .and_then(|text| prices.override_with(&text))
            .with_context(|| format!("--prices {}", path.display()))?;
    }
    if let Some(model) = as_model {
        prices.price_all_as(model).with_context(|| format!("--as-model {model}"))?;
    }
    Ok(prices)
}

pub fn read_repo_map(file: Option<&Path>) -> Result<RepoMap> {
    let Some(path) = file else { return Ok(RepoMap::default()) };
    read_text(path).and_then(|text| RepoMap::parse(&text)).with_context(|| format!("--repo-map {}", path.display()))
}

/// The agents' own folders that exist, each with its format. They are named on standard error.
pub fn default_sources() -> Result<Vec<(&'static str, PathBuf)>> {
    let (found, missing): (Vec<_>, Vec<_>) =
        formats::default_folders().into_iter().partition(|(_, path)| path.exists());
    let list = |places: &[(&str, PathBuf)]| {
        places.iter().map(|(_, path)| path.display().to_string()).collect::<Vec<_>>().join(", ")
    };
    ensure!(!found.is_empty(), "no session data: no path was given, and none of these exists: {}", list(&missing));
    note(&format!("reading {}", list(&found)));
    Ok(found)
}

fn default_paths() -> Result<Vec<PathBuf>> {
    let found = default_sources()?.into_iter();
    // A link that leads nowhere is no absent agent, so the walk gets to report it.
    let broken_links = formats::default_folders().into_iter().filter(|(_, path)| path.is_symlink() && !path.exists());
    Ok(found.chain(broken_links).map(|(_, path)| path).collect())
}
