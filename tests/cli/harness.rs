//! A scratch folder per test, and the binary run inside it.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

use crate::generate::{Format, Script};

/// The name that a command line gives to the repository's `testdata/`.
const TESTDATA: &str = "@testdata";

const BINARY: &str = env!("CARGO_BIN_EXE_abyss");

/// Where this is set, each scratch folder has a catalog outside it, and most commands run twice, to find it warm.
const WARM_CATALOG: &str = "ABYSS_TEST_WARM_CATALOG";

pub struct Scratch {
    folder: TempDir,
    catalog_folder: Option<TempDir>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn micros(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_microsecond()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 3).unwrap()
}

pub fn gunzip(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(fs::File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// A decompressed copy of a folder, in `plain/`.
pub fn plain_copy(folder: &Path) -> Scratch {
    let scratch = Scratch::new();
    for file in files_under(folder) {
        let name = format!("plain/{}", file.strip_prefix(folder).unwrap().display());
        match name.strip_suffix(".gz") {
            Some(name) => scratch.write(name, gunzip(&file)),
            None => scratch.write(&name, fs::read(&file).unwrap()),
        }
    }
    scratch
}

/// The values that each element of a list has under the keys, which are separated by spaces and may be `a/b` paths.
#[track_caller]
pub fn pluck(list: &Value, keys: &str) -> Value {
    let of = |row: &Value| {
        let value = |key: &str| row.pointer(&format!("/{key}")).unwrap_or_else(|| panic!("no {key} in {row}")).clone();
        if keys.contains(' ') { keys.split(' ').map(value).collect() } else { value(keys) }
    };
    list.as_array().expect("a list").iter().map(of).collect()
}

/// Splits a command line at spaces, but not inside single quotes.
pub fn words(line: &str) -> Vec<String> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .map(str::to_owned)
        .collect()
}

impl Scratch {
    pub fn new() -> Scratch {
        let catalog_folder = std::env::var_os(WARM_CATALOG).map(|_| TempDir::new().unwrap());
        Scratch { folder: TempDir::new().unwrap(), catalog_folder }
    }

    /// A scratch folder with files of records.
    pub fn with(files: &[(&str, &[Value])]) -> Scratch {
        let scratch = Scratch::new();
        files.iter().for_each(|(name, records)| scratch.write(name, jsonl(records)));
        scratch
    }

    /// A scratch folder with one file of records.
    pub fn of(records: &[Value]) -> Scratch {
        Scratch::with(&[("s1.jsonl", records)])
    }

    pub fn generated(scripts: &[Script], format: Format) -> Scratch {
        let scratch = Scratch::new();
        scripts.iter().flat_map(|script| script.files(format)).for_each(|(name, text)| scratch.write(&name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Nothing of the machine's own settings or sessions reaches the program.
    fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_clear().env("HOME", self.path("home")).env("TZ", "UTC");
        command.envs(self.catalog_folder.iter().map(|folder| ("ABYSS_CATALOG", folder.path().join("catalog"))));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let (mut command, testdata) = (self.isolated(BINARY), repository("testdata"));
        command.args(words(line).iter().map(|word| word.replace(TESTDATA, testdata.to_str().unwrap())));
        command.envs(std::env::var_os("PATH").filter(|_| line.contains("--git ")).map(|path| ("PATH", path)));
        command
    }

    /// Runs a shell script that finds the binary as `abyss`, and stops at its first failure.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Ran {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        finished(self.isolated("sh").env("PATH", path).args(["-ec", script]))
    }

    pub fn run(&self, line: &str) -> Ran {
        let writes = |word: &str| matches!(word, "pack" | "-o" | "--output" | "--out-dir" | "--catalog");
        if self.catalog_folder.is_some() && !line.split(' ').any(writes) {
            self.command(line).output().unwrap();
        }
        finished(&mut self.command(line))
    }

    /// Runs once, and with no catalog but one that the line names.
    pub fn run_cold(&self, line: &str) -> Ran {
        finished(self.command(line).env_remove("ABYSS_CATALOG"))
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0).json()
    }

    /// Some columns of the rows that a command gives for the whole folder.
    #[track_caller]
    pub fn rows(&self, command: &str, keys: &str) -> Value {
        pluck(&self.json(&format!("{command} ."))["rows"], keys)
    }

    #[track_caller]
    pub fn total(&self, keys: &str) -> Value {
        pluck(&vec![self.json("summary .")["total"].clone()].into(), keys)[0].clone()
    }

    /// The first session of a view of the whole folder.
    #[track_caller]
    pub fn view(&self, command: &str) -> Value {
        self.json(&format!("{command} ."))["sessions"][0].clone()
    }
}

pub fn finished(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Every file under a folder, sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}
