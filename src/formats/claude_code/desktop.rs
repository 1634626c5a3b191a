//! Claude's desktop app runs Claude Code for its local agent sessions, and gives each a home of its own.

use std::path::{Path, PathBuf};

use crate::formats::shared::paths::{entries, folders_in, in_home};

/// A home lies under an account, an organisation and a session, and some under one more folder.
const DEPTH: usize = 4;

/// The app's homes for Claude Code. The folders around them are left out, because they hold the user's own files.
pub fn homes() -> Vec<PathBuf> {
    let mut settings = if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else if cfg!(windows) {
        folders_in("APPDATA").unwrap_or_default()
    } else {
        folders_in("XDG_CONFIG_HOME").unwrap_or_else(|| in_home(".config"))
    };
    settings.extend(store_settings());
    settings.iter().flat_map(|folder| homes_under(&folder.join("Claude/local-agent-mode-sessions"), DEPTH)).collect()
}

/// Windows gives the build from its Store a private copy of the settings folder.
fn store_settings() -> impl Iterator<Item = PathBuf> {
    let packages = folders_in("LOCALAPPDATA").into_iter().flatten().flat_map(|local| entries(&local.join("Packages")));
    let is_claude =
        |package: &PathBuf| package.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"Claude_"));
    packages.filter(is_claude).map(|package| package.join("LocalCache/Roaming"))
}

fn homes_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let home = folder.join(".claude");
    if home.join("projects").is_dir() {
        return vec![home];
    }
    if depth == 0 {
        return Vec::new();
    }
    entries(folder).iter().flat_map(|entry| homes_under(entry, depth - 1)).collect()
}
