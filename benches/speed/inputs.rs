//! The seeded inputs, written afresh for each run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use crate::generate::{Format, Script, Shape, opencode};
use crate::{floor, team};

/// About 1 GB of transcripts.
const CORPUS_SESSIONS: u64 = 3000;
/// The others are dated years back.
const RECENT_SESSIONS: u64 = 90;
const SESSIONS_IN_EACH_FORMAT: u64 = 200;
pub const TEAM_SESSIONS: u64 = 300;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Input {
    /// Claude Code and Codex sessions, in `plain` and in `gzip`.
    Corpus,
    /// The first tenth of those.
    Tenth,
    /// Those of them that are dated since 2025.
    Recent,
    /// The gzipped transcripts of a corpus, as one tar file.
    Tar,
    /// All transcripts of a corpus, joined and then gzipped.
    OneFile,
    /// The same sessions in a folder for each format.
    Formats,
    /// Those sessions in OpenCode's database.
    Database,
    /// A Cortex session whose requests re-send a `short` history, and the same with a `long` one.
    Cortex,
    /// Sessions, and the repository that they made.
    Team,
    /// The same with ten times the sessions and commits.
    TenfoldTeam,
}

impl Input {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn make(self, path: &Path, corpus: Option<&Path>) -> Result<()> {
        match self {
            Input::Corpus => transcripts(path, CORPUS_SESSIONS),
            Input::Tenth => transcripts(path, CORPUS_SESSIONS / 10),
            Input::Recent => transcripts(path, RECENT_SESSIONS),
            Input::Tar => {
                let mut tar = tar::Builder::new(create(&path.join("all.tar"))?);
                tar.append_dir_all("all", corpus.context("no corpus to bundle")?.join("gzip"))?;
                Ok(tar.finish()?)
            }
            Input::OneFile => join(&corpus.context("no corpus to join")?.join("plain"), path),
            Input::Team => team::make(path, TEAM_SESSIONS),
            Input::TenfoldTeam => team::make(path, TEAM_SESSIONS * 10),
            Input::Formats => in_each_format(path),
            Input::Database => {
                let scripts: Vec<Script> = (0..SESSIONS_IN_EACH_FORMAT).map(typical).collect();
                fs::create_dir_all(path)?;
                opencode::database(&scripts, &path.join("opencode.db"))?;
                Ok(())
            }
            Input::Cortex => [("short", 5), ("long", 50)].into_iter().try_for_each(|(name, remembered_turns)| {
                let shape = Shape { turns: 200, calls_per_turn: 12, subagents: 12, remembered_turns, ..TYPICAL };
                compressed(&Script::new(1, Shape { calls_per_subagent: 49, ..shape }), Format::Cortex, &path.join(name))
            }),
        }
    }
}

const TYPICAL: Shape = Shape {
    turns: 8,
    calls_per_turn: 8,
    subagents: 2,
    calls_per_subagent: 12,
    remembered_turns: 4,
    words_per_output: 400,
};

fn typical(seed: u64) -> Script {
    Script::new(seed, Shape { turns: 1 + seed as usize % 20, subagents: seed as usize % 4, ..TYPICAL })
}

fn backdated(mut script: Script) -> Script {
    const EIGHT_YEARS_MS: i64 = 8 * 365 * 86_400_000;
    for call in &mut script.calls {
        let times =
            [&mut call.start_ms, &mut call.end_ms].into_iter().chain(call.tool.as_mut().map(|tool| &mut tool.end_ms));
        times.for_each(|time| *time -= EIGHT_YEARS_MS);
    }
    script
}

pub fn tokens_in_each_format() -> u64 {
    (0..SESSIONS_IN_EACH_FORMAT).map(|seed| typical(seed).tokens()).sum()
}

fn create(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    Ok(File::create(path)?)
}

fn compressed(script: &Script, format: Format, folder: &Path) -> Result<()> {
    for (name, text) in script.files(format) {
        if format == Format::Cortex {
            zstd::stream::copy_encode(text.as_bytes(), create(&folder.join(name + ".zst"))?, 3)?;
        } else {
            let mut gzip = GzEncoder::new(create(&folder.join(name + ".gz"))?, Compression::default());
            gzip.write_all(text.as_bytes())?;
            gzip.finish()?;
        }
    }
    Ok(())
}

fn in_each_format(folder: &Path) -> Result<()> {
    (0..SESSIONS_IN_EACH_FORMAT).into_par_iter().try_for_each(|seed| {
        Format::every().try_for_each(|format| compressed(&typical(seed), format, &folder.join(format.name())))
    })
}

fn transcripts(folder: &Path, sessions: u64) -> Result<()> {
    (0..sessions).into_par_iter().try_for_each(|seed| {
        let (script, format) = (
            if seed < RECENT_SESSIONS { typical(seed) } else { backdated(typical(seed)) },
            if seed % 3 == 0 { Format::Codex } else { Format::ClaudeCode },
        );
        for (name, text) in script.files(format) {
            create(&folder.join("plain").join(name))?.write_all(text.as_bytes())?;
        }
        compressed(&script, format, &folder.join("gzip"))
    })
}

fn join(plain: &Path, file: &Path) -> Result<()> {
    let file = file.join("all.jsonl.gz");
    let mut gzip = GzEncoder::new(create(&file)?, Compression::default());
    for (path, _) in floor::files(plain)?.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "jsonl")) {
        io::copy(&mut File::open(path)?, &mut gzip)?;
    }
    gzip.finish()?;
    Ok(())
}
