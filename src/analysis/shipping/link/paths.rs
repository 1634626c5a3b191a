//! Finds an edited file's path in the repository, whichever machine, checkout or worktree it was edited in.

use foldhash::HashMap;

use super::Work;
use crate::git::History;
use crate::session::Name;

/// One way to read an edited path: the top folder of a checkout, and a path that the repository has.
struct Reading<'h> {
    top: String,
    path: &'h Name,
}

/// By session and edit, the ending of the edit's path that the history has.
///
/// `/app/main.py` may be `main.py` or `app/main.py`. The top folder that explains more of all edited files decides,
/// and otherwise the longer ending.
pub fn in_repository(history: &History, work: &[Work]) -> Vec<Vec<Option<Name>>> {
    let mut by_lower_case: HashMap<String, &Name> = HashMap::default();
    for path in &history.paths {
        let first = by_lower_case.entry(path.to_lowercase()).or_insert(path);
        *first = path.min(*first);
    }
    let mut readings: HashMap<&str, Vec<Reading>> = HashMap::default();
    for edit in work.iter().flat_map(|work| &work.changes.edits) {
        readings.entry(edit.path.as_written()).or_insert_with_key(|path| readings_of(path, history, &by_lower_case));
    }
    let mut files_below: HashMap<&str, usize> = HashMap::default();
    for reading in readings.values().flatten() {
        *files_below.entry(&reading.top).or_default() += 1;
    }
    let choose = |path: &str| {
        let best = readings[path].iter().max_by_key(|reading| (files_below[&*reading.top], reading.path.len()));
        best.map(|reading| reading.path.clone())
    };
    work.iter().map(|work| work.changes.edits.iter().map(|edit| choose(edit.path.as_written())).collect()).collect()
}

fn readings_of<'h>(path: &str, history: &'h History, by_lower_case: &HashMap<String, &'h Name>) -> Vec<Reading<'h>> {
    // Windows and macOS open a file under any letter case.
    let ignores_case = path.contains('\\') || path.get(1..2) == Some(":") || path.starts_with("/Users/");
    let path = path.replace('\\', "/");
    let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    let read = |start: usize| {
        let (top, ending) = path.split_at(start);
        let in_other_case = || by_lower_case.get(&ending.to_lowercase()).copied().filter(|_| ignores_case);
        Some(Reading { path: history.paths.get(ending).or_else(in_other_case)?, top: top.to_lowercase() })
    };
    starts.filter_map(read).collect()
}
