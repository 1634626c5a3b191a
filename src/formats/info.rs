//! What is known of a format without reading a record: its name, the words that mark it, and where its files lie.

use std::path::{Path, PathBuf};

use crate::input::Schema;

/// A format sets the fields that apply to it, and takes the rest from [`FormatInfo::named`].
pub struct FormatInfo {
    /// The name that output and `--input-format` use.
    pub name: &'static str,
    /// Keys that hint at this format in a record that cannot be parsed. Other programs use some of them too.
    pub telltales: &'static [&'static str],
    /// Lists of words, separated by spaces, that mark a text as this format's if it has all the words of one list.
    /// Every file of session data must match a list, because a file of large records that matches none goes unparsed.
    pub signatures: &'static [&'static str],
    /// Whether each request holds the conversation so far. Even an index then reads all text, to find what is new.
    pub resends_history: bool,
    /// Whether the records are what a program prints, which a CI job's log keeps behind a prefix and among other lines.
    pub is_printed: bool,
    /// The tables that hold the records, if the program keeps them in a database.
    pub schema: Option<&'static Schema>,
    /// The folders in which the program keeps its sessions.
    pub default_folders: fn() -> Vec<PathBuf>,
    /// The files and folders that belong to the same session as a file that the user named.
    pub companions: fn(&Path) -> Vec<PathBuf>,
    /// Whether a file is named and placed like one of the program's transcripts, and so should hold one.
    pub expects_transcript: fn(&str) -> bool,
    /// Whether a file is a sidecar that is not JSON. The reader gets such a file as the one record `{"text": ...}`.
    pub is_plain_text: fn(&str) -> bool,
    /// Whether a file lies among sessions but must not be read as one, whatever it holds.
    pub rules_out: fn(&str) -> bool,
    /// The last folders of a path, as far up as their names matter to the reader. The catalog can reuse its records
    /// of a file that has moved only if these folders are the same.
    pub telling_folders: fn(&str) -> &str,
    /// If a file is a tool's saved output: its session's id, and the name by which a result refers to it.
    /// Such a file is never parsed, because it can be a transcript that the agent happened to print.
    pub saved_output: fn(&str) -> Option<(&str, &str)>,
}

impl FormatInfo {
    /// A format that has no marking words, no database and no rules about paths.
    pub const fn named(name: &'static str) -> FormatInfo {
        FormatInfo {
            name,
            telltales: &[],
            signatures: &[],
            resends_history: false,
            is_printed: false,
            schema: None,
            default_folders: Vec::new,
            companions: |_| Vec::new(),
            expects_transcript: |_| false,
            is_plain_text: |_| false,
            rules_out: |_| false,
            telling_folders: |_| "",
            saved_output: |_| None,
        }
    }
}
