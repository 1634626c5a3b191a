//! What all formats together say of paths. The fields of [`FormatInfo`] describe each question.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use super::FORMATS;
use super::info::FormatInfo;

fn infos() -> impl Iterator<Item = &'static FormatInfo> {
    FORMATS.iter().map(|format| format.info())
}

pub fn format_names() -> impl Iterator<Item = &'static str> {
    infos().map(|info| info.name)
}

/// Each format's name with each folder in which its program keeps sessions, whether or not that folder exists.
pub fn default_folders() -> Vec<(&'static str, PathBuf)> {
    infos().flat_map(|info| (info.default_folders)().into_iter().map(|folder| (info.name, folder))).collect()
}

pub fn companions(path: &Path) -> Vec<PathBuf> {
    infos().flat_map(|info| (info.companions)(path)).collect()
}

pub fn expects_transcript(path: &str) -> bool {
    infos().any(|info| (info.expects_transcript)(path))
}

pub fn is_plain_text(path: &str) -> bool {
    infos().any(|info| (info.is_plain_text)(path))
}

pub fn is_ruled_out(path: &str) -> bool {
    infos().any(|info| (info.rules_out)(path))
}

pub fn saved_output(path: &str) -> Option<(&str, &str)> {
    infos().find_map(|info| (info.saved_output)(path))
}

/// What a file is taken for because of where it lies, before any of it is read.
pub fn role_of(path: &str) -> impl Hash {
    (saved_output(path), is_ruled_out(path), expects_transcript(path))
}
