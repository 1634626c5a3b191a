//! What is known of agents' homes: where the sessions are, and which files hold credentials.

use std::fs;
use std::path::Path;

pub struct Home {
    pub agent: &'static str,
    /// The usual name of the home's folder.
    name: &'static str,
    /// The entries that are packed.
    sessions: &'static [&'static str],
    /// Other entries by which the home is recognised under any name. Its credentials files serve for that too.
    marks: &'static [&'static str],
    credentials: &'static [&'static str],
}

const HOMES: &[Home] = &[
    Home {
        agent: "Claude Code",
        name: ".claude",
        sessions: &["projects"],
        marks: &["settings.json", "shell-snapshots", "session-env", "file-history", "statsig", "todos"],
        credentials: &[".credentials.json"],
    },
    Home {
        agent: "Codex",
        name: ".codex",
        sessions: &["sessions", "archived_sessions", "session_index.jsonl"],
        marks: &["config.toml", "version.json", "installation_id", "shell_snapshots"],
        credentials: &["auth.json"],
    },
    Home { agent: "Pi", name: ".pi/agent", sessions: &["sessions"], marks: &["models.json"], credentials: &[] },
    Home {
        agent: "Gemini CLI",
        name: ".gemini",
        sessions: &["tmp"],
        marks: &["projects.json", "trustedFolders.json"],
        credentials: &["oauth_creds.json"],
    },
    Home {
        agent: "Copilot CLI",
        name: ".copilot",
        sessions: &["session-state"],
        marks: &["session-store.db"],
        credentials: &[],
    },
    Home {
        agent: "OpenCode",
        name: "share/opencode",
        sessions: &["storage", "project"],
        marks: &["opencode.db", "snapshot"],
        credentials: &[],
    },
];

/// Credentials that mark none of [`HOMES`], as the ends of their paths. A common name needs its folder.
const OTHER_CREDENTIALS: &[&str] = &[
    // Claude Code keeps this one beside its home.
    ".claude.json",
    // Pi
    "agent/models.json",
    "agent/oauth.json",
    // Gemini CLI
    "google_accounts.json",
    "gemini-credentials.json",
    "mcp-oauth-tokens.json",
    ".gemini/.env",
    // Copilot CLI
    ".copilot/config.json",
    ".copilot/mcp-config.json",
    // OpenCode, whose database has tables of tokens.
    "mcp-auth.json",
    "opencode.db",
];

/// The first two agents of [`HOMES`] both write this file and have a `sessions` folder, so it tells only that a folder
/// is the home of some agent.
const SHARED_MARK: &str = "history.jsonl";

impl Home {
    pub fn keeps_sessions_in(&self, entry: &str) -> bool {
        has_any(self.sessions, entry)
    }

    /// One sign alone is no proof: many a folder has a `projects` or a `settings.json`.
    fn is_shown_by(&self, entries: &[String]) -> bool {
        let holds = |names| entries.iter().any(|entry| has_any(names, entry));
        let signs = [holds(self.sessions), holds(self.marks), holds(self.credentials)];
        signs.into_iter().filter(|sign| *sign).count() >= 2
    }
}

/// The agents whose home `folder` is. Several can share one.
pub fn homes_at(folder: &Path) -> Vec<&'static Home> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let real_folder = fs::canonicalize(folder).unwrap_or_default();
    let is_named = |home: &Home| folder.ends_with(home.name) || real_folder.ends_with(home.name);
    let mut homes: Vec<_> = HOMES.iter().filter(|home| is_named(home)).collect();
    // Several agents have a `sessions` and an `auth.json`, and a home's name tells whose they are.
    let is_explained = |entry: &String| homes.iter().any(|home| home.keeps_sessions_in(entry));
    let unexplained: Vec<String> = entries.iter().filter(|entry| !is_explained(entry)).cloned().collect();
    homes.extend(HOMES.iter().filter(|home| !is_named(home) && home.is_shown_by(&unexplained)));
    if !homes.is_empty() || !entries.iter().any(|entry| is_copy_of(entry, SHARED_MARK)) {
        return homes;
    }
    HOMES[..2].iter().filter(|home| entries.iter().any(|entry| home.keeps_sessions_in(entry))).collect()
}

/// Whether `path` is named like an agent's credentials, or like a copy of them.
pub fn is_credentials(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().unwrap_or(path);
    // OpenCode has a database for each release channel, and keeps the secrets of shared sessions in files.
    let is_database = name.starts_with("opencode-") && name.contains(".db");
    if is_database || folder.ends_with("session_share") || folder.ends_with("storage/session/share") {
        return true;
    }
    let mut known = HOMES.iter().flat_map(|home| home.credentials).chain(OTHER_CREDENTIALS);
    known.any(|known| match known.split_once('/') {
        Some((folder, file)) => path.parent().is_some_and(|parent| parent.ends_with(folder)) && is_copy_of(&name, file),
        None => is_copy_of(&name, known),
    })
}

/// Whether `path` is one of the working files that some agents keep in their session folders, such as a downloaded
/// tool.
pub fn is_scratch(path: &Path) -> bool {
    let parts: Vec<&str> = path.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    let is_scratch_from = |start: usize| match parts[start..] {
        ["session-state", _, entry, ..] => !has_any(&["events.jsonl", "workspace.yaml"], entry),
        [".gemini", "tmp", _, entry, ..] => entry != "chats" && !entry.starts_with(".project_root"),
        _ => false,
    };
    (0..parts.len()).any(is_scratch_from)
}

fn has_any(names: &[&str], entry: &str) -> bool {
    names.iter().any(|name| if name.contains('.') { is_copy_of(entry, name) } else { entry == *name })
}

/// Whether `name` is `original`, or what `pack`, a compressor or a backup makes of it: `auth.v2.json.gz`, `auth.json~`.
fn is_copy_of(name: &str, original: &str) -> bool {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let parts: Vec<&str> = name.split('.').filter(|part| !is_version(part)).collect();
    let name = parts.join(".").to_ascii_lowercase();
    name.strip_prefix(original).is_some_and(|ending| !ending.starts_with(char::is_alphanumeric))
}
