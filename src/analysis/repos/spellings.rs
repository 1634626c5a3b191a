//! Windows ignores the case of a path and the direction of its slashes, and programs differ in both.

use std::collections::BTreeMap;

use crate::session::{Header, Name};

/// A Windows path with a capital drive letter and backslashes. `None` for any other system's path.
fn tidy(path: &str) -> Option<String> {
    let path = path.contains(':').then(|| path.replace('/', "\\"))?;
    let path = path.strip_prefix(r"\\?\").unwrap_or(&path);
    let (drive, rest) = path.split_once(":\\").filter(|(drive, _)| drive.len() == 1)?;
    Some(format!("{}:\\{}", drive.to_uppercase(), rest.trim_end_matches('\\')))
}

/// What all spellings of a folder have in common.
pub fn identity(path: &str) -> String {
    tidy(path).map_or_else(|| path.trim_end_matches(['/', '\\']).to_owned(), |tidy| tidy.to_lowercase())
}

/// Capitals sort first, so the spelling that is kept is the one that has most likely kept its case.
pub fn join_windows_spellings(sessions: &mut [Header]) {
    let mut chosen: BTreeMap<String, Name> = BTreeMap::new();
    for path in sessions.iter().filter_map(|session| tidy(session.project.as_deref()?)) {
        let spelling = chosen.entry(identity(&path)).or_insert_with(|| path.as_str().into());
        *spelling = spelling.clone().min(path.into());
    }
    if chosen.is_empty() {
        return;
    }
    for project in sessions.iter_mut().flat_map(|session| &mut session.project) {
        if let Some(spelling) = chosen.get(&identity(project)) {
            *project = spelling.clone();
        }
    }
}
