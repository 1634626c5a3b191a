//! Where OpenCode keeps its sessions, and which of its tables hold them. Its other tables hold credentials.

use std::env;
use std::path::{Path, PathBuf};

use crate::formats::shared::paths::{entries, folders_in, in_home};
use crate::input::{Schema, Table};
use crate::session::SharedSort;

const SESSION_COLUMNS: &[&str] = &[
    "id",
    "parent_id",
    "fork_session_id",
    "directory",
    "title",
    "version",
    "agent",
    "time_created",
    "time_updated",
    "cost",
    "tokens_input",
    "tokens_output",
    "tokens_reasoning",
    "tokens_cache_read",
    "tokens_cache_write",
];

pub const SCHEMA: Schema = Schema {
    marks: &[&["session", "message", "part"], &["session_message"]],
    json_column: "data",
    tables: &[
        Table { name: "session", session_column: "id", columns: SESSION_COLUMNS },
        Table { name: "session_v2", session_column: "id", columns: SESSION_COLUMNS },
        Table { name: "message", session_column: "session_id", columns: &["id", "session_id", "data"] },
        Table { name: "part", session_column: "session_id", columns: &["id", "session_id", "message_id", "data"] },
        Table { name: "session_message", session_column: "session_id", columns: &["id", "session_id", "type", "data"] },
        Table {
            name: "session_part",
            session_column: "session_id",
            columns: &["id", "session_id", "message_id", "type", "data"],
        },
    ],
};

/// Each upgrade leaves the generation before it in place, and later work is only in the newer one.
pub fn default_folders() -> Vec<PathBuf> {
    let data_homes = folders_in("XDG_DATA_HOME").unwrap_or_else(|| in_home(".local/share"));
    let mut places = Vec::new();
    for root in data_homes.into_iter().map(|home| home.join("opencode")) {
        places.extend(env::var_os("OPENCODE_DB").filter(|name| !name.is_empty()).map(|name| root.join(name)));
        places.push(root.join("opencode.db"));
        places.extend(entries(&root).into_iter().filter(|path| is_channels_database(path)));
        let files = ["session", "message", "part"].map(|name| root.join("storage").join(name));
        let early_files = entries(&root.join("project")).into_iter().map(|project| project.join("storage/session"));
        places.extend(files.into_iter().chain(early_files).filter(|folder| folder.exists()));
    }
    places.shared_sort();
    places.dedup();
    places
}

fn is_channels_database(path: &Path) -> bool {
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with("opencode-") && name.ends_with(".db"))
}
