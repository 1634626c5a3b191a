//! A session's folder, without what differs between people, systems and worktrees.

/// Stands for anyone's home.
const HOME: &str = "~";

/// The names that people give to the folders in which they keep their projects.
const HOLDERS: &str = "projects project src source sources code dev develop development work repos repositories git \
    github gitlab github.com gitlab.com go workspace workspaces documents desktop downloads onedrive tmp temp private var \
    opt srv mnt data home users volumes";

/// Where tools keep all their worktrees, each with how many folders then lie before a repository's name.
/// The first that fits counts, and `.*` is any hidden folder.
const SHARED_WORKTREES: [(&[&str], usize); 7] = [
    (&[HOME, ".codex", "worktrees"], 1),
    (&["vibe-kanban", "worktrees"], 1),
    (&[".vibe-kanban", "worktrees"], 1),
    (&[HOME, ".*", "worktrees"], 0),
    (&[HOME, ".claude-worktrees"], 0),
    (&[HOME, "conductor", "workspaces"], 0),
    (&[HOME, "worktrees"], 0),
];

const BRANCH_KINDS: [&str; 7] = ["feature", "feat", "fix", "bugfix", "hotfix", "chore", "release"];

pub struct Place {
    /// The parts of the path, in lower case.
    pub parts: Vec<String>,
    pub is_worktree: bool,
}

/// The parts of a path, whichever system wrote it.
pub fn split(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "?"))
}

/// The parts of a path in lower case.
pub fn parts_of(path: &str) -> Vec<String> {
    split(path).map(str::to_lowercase).collect()
}

/// Like [`parts_of`], but anyone's home folder becomes [`HOME`].
pub fn parts_from_home(path: &str) -> Vec<String> {
    let parts = parts_of(path);
    let homes = parts.iter().take(3).position(|part| part == "users" || part == "home");
    let homes = homes.filter(|at| at + 1 < parts.len() && (*at == 0 || holds_projects(&parts[..*at])));
    let inside = homes.map(|at| at + 2).or_else(|| (parts.first()? == "root").then_some(1));
    inside.map_or_else(|| parts.clone(), |inside| [&[HOME.to_owned()], &parts[inside..]].concat())
}

/// Whether a folder only holds projects, and is none itself: a home, a drive, or a folder in them with a name such as
/// `projects`.
pub fn holds_projects(parts: &[String]) -> bool {
    let is_drive = |part: &str| part.trim_end_matches(':').len() == 1 && part.starts_with(char::is_alphabetic);
    parts.iter().all(|part| part == HOME || is_drive(part) || HOLDERS.split_whitespace().any(|name| name == part))
}

impl Place {
    pub fn of(path: &str) -> Place {
        let mut parts = parts_from_home(path);
        if let Some((name, _)) = shared_worktree(&parts) {
            return Place { parts: vec![HOME.to_owned(), parts[name].clone()], is_worktree: true };
        }
        let is_worktree = parts.iter().any(|part| part.ends_with("worktrees"));
        for at in 0..parts.len() {
            let beside = parts[at].strip_suffix("-worktrees").or(parts[at].strip_suffix(".worktrees"));
            if let Some(name) = beside.filter(|name| !name.is_empty() && !name.starts_with('.')) {
                parts[at] = name.to_owned();
                parts.truncate(at + 1);
                break;
            }
            // What lies in a hidden folder of a project, such as `.claude/worktrees`, is that project's.
            if (parts[at].starts_with('.') || parts[at] == "worktrees") && !holds_projects(&parts[..at]) {
                parts.truncate(at);
                break;
            }
        }
        Place { parts, is_worktree }
    }
}

/// Whether a folder is a home, or the top of a file system.
pub fn is_home_or_root(parts: &[String]) -> bool {
    parts.last().is_none_or(|part| part == HOME || part.ends_with(':'))
}

/// How many of a path's parts lead to the top of the worktree that it lies in, if it lies in one.
pub fn worktree_top(parts: &[String]) -> Option<usize> {
    let top = match shared_worktree(parts) {
        // The worktree's own name stands either before the repository's, or after it.
        Some((name, is_last)) => name + if is_last { 1 } else { 2 },
        None => {
            let holds_worktrees =
                |part: &String| part == "worktrees" || part.ends_with("-worktrees") || part.ends_with(".worktrees");
            parts.iter().position(holds_worktrees)? + 2
        }
    };
    // A worktree that is named after a branch such as `feature/pay` lies a folder deeper.
    let is_kind = BRANCH_KINDS.contains(&&**parts.get(top - 1)?);
    Some(top + usize::from(is_kind && top < parts.len()))
}

/// The position of the repository's name in a shared worktree's path, and whether the worktree's top has that name.
fn shared_worktree(parts: &[String]) -> Option<(usize, bool)> {
    let fits = |(part, wanted): (&String, &&str)| part == wanted || (*wanted == ".*" && part.starts_with('.'));
    let name = |(folders, skipped): &(&[&str], usize)| {
        let start = parts.windows(folders.len()).position(|window| window.iter().zip(*folders).all(fits))?;
        let name = start + folders.len() + skipped;
        Some((name < parts.len()).then_some((name, *skipped > 0)))
    };
    SHARED_WORKTREES.iter().find_map(name)?
}
