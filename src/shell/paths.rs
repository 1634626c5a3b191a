//! Paths as text, in the spelling of any system.

/// No system takes a longer path, and the limit keeps a run of `cd` linear.
const MAX_PATH_BYTES: usize = 4096;

/// `path` as seen from `folder`, with `/` between its parts and without `.` and `..`.
pub fn resolve(folder: Option<&str>, path: &str) -> Option<String> {
    let is_absolute = path.starts_with(['/', '~']) || has_drive(path);
    let mut whole = if is_absolute { path.to_owned() } else { format!("{}/{path}", folder?) };
    if has_drive(&whole) {
        whole = whole.replace('\\', "/");
    }
    let root = if whole.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = Vec::new();
    for part in whole.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match (part, &parts[..]) {
            ("..", []) if root == "/" => {}
            ("..", [drive]) if has_drive(drive) => {}
            ("..", [.., last]) if !matches!(*last, ".." | "~") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let path = format!("{root}{}", parts.join("/"));
    (path.len() <= MAX_PATH_BYTES).then(|| if path.is_empty() { ".".into() } else { path })
}

pub(super) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The home that a resolved folder lies in, going by where systems keep homes.
pub(super) fn home_of(folder: &str) -> Option<String> {
    let parts: Vec<&str> = folder.splitn(4, '/').collect();
    match parts[..] {
        ["", "root", ..] => Some("/root".into()),
        ["", "home" | "Users", _, ..] => Some(parts[..3].join("/")),
        [drive, "Users", _, ..] if has_drive(drive) => Some(parts[..3].join("/")),
        _ => None,
    }
}

/// What follows the home in a resolved path, if it lies in one.
pub fn below_home(path: &str) -> Option<&str> {
    let home = if path == "~" || path.starts_with("~/") { 1 } else { home_of(path)?.len() };
    Some(path[home..].trim_start_matches('/'))
}
