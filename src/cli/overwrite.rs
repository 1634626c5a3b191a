//! The files that a result must never replace: those of the input, and session data wherever it lies.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;
use memchr::memmem;

use crate::files::identity::FileId;
use crate::formats::saved_output;
use crate::formats::{Claim, FORMATS, Remarks, is_plain_text};
use crate::input::{self, Json};
use crate::render::views::authorship;
use crate::session::{Detail, Intake};

/// How much of a file is looked at.
const HEAD_BYTES: u64 = 1 << 20;

/// The files that the user named as input. They are kept because `--out-dir` learns its file names only later.
static INPUTS: OnceLock<HashMap<FileId, String>> = OnceLock::new();
/// The real paths of the folders among the inputs.
static INPUT_FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Makes [`check`] refuse these files, and those in these folders, for the rest of the run. `-` is standard input.
pub fn protect(inputs: &[PathBuf]) {
    let identify = |path: &PathBuf| {
        if path == Path::new("-") {
            Some((FileId::of_stdin()?, "standard input".to_owned()))
        } else {
            Some((FileId::of(path)?, path.display().to_string()))
        }
    };
    INPUTS.get_or_init(|| inputs.iter().filter_map(identify).collect());
    INPUT_FOLDERS
        .get_or_init(|| inputs.iter().filter(|path| path.is_dir()).flat_map(|path| path.canonicalize()).collect());
}

/// Fails if there is a file at `path` that must not be replaced.
pub fn check(path: &Path) -> Result<()> {
    let Some(id) = FileId::of(path) else { return Ok(()) };
    let refusal = format!("refusing to replace {}", path.display());
    if let Some(input) = INPUTS.get().and_then(|inputs| inputs.get(&id)) {
        bail!("{refusal}: it is being read, as {input}; write to another file");
    }
    let unreadable = || format!("{refusal}: it cannot be read, and may hold session data");
    let real_path = path.canonicalize().with_context(unreadable)?;
    let head = read_head(&real_path).with_context(unreadable)?;
    // abyss writes only text, so a binary file is none of its results. Refusing them all also protects compressed
    // sessions that are too damaged to recognise.
    if is_binary(&head) {
        bail!("{refusal}: it is compressed or binary, and may hold session data; write to another file");
    }
    if is_session_data(head.trim_ascii(), &real_path) {
        bail!("{refusal}: it holds session data; write to another file");
    }
    let name = real_path.to_string_lossy();
    if saved_output(&name).is_some() {
        bail!("{refusal}: it is a tool's saved output; write to another file");
    }
    if is_in_input(path, &real_path) && (is_plain_text(&name) || !is_result(&head)) {
        bail!("{refusal}: it is in the input, and is no result of abyss; write to another file, or remove it first");
    }
    Ok(())
}

/// The input also has what its links lead to, so every folder on the way to the file counts.
fn is_in_input(path: &Path, real_path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_default();
    let way = path.ancestors().take_while(|part| part.file_name().is_some()).skip(1).flat_map(Path::canonicalize);
    let inputs = INPUT_FOLDERS.get().map_or(&[][..], Vec::as_slice);
    way.chain([real_path.to_owned()]).any(|place| inputs.iter().any(|input| place.starts_with(input)))
}

/// A command that writes beside its input can be run again.
fn is_result(head: &[u8]) -> bool {
    let text = head.trim_ascii();
    text.is_empty()
        || authorship::is_result(&String::from_utf8_lossy(text))
        || with_parsed(text, is_single_event) == Some(true)
}

fn read_head(path: &Path) -> io::Result<Vec<u8>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    let mut head = Vec::new();
    text.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn is_binary(head: &[u8]) -> bool {
    // A minimum is vectorised and a search is not, which counts when a site replaces thousands of pages.
    input::is_compressed(head) || head.iter().copied().min().is_some_and(|least| least < b'\t')
}

fn is_session_data(text: &[u8], path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named_jsonl = name.contains(".jsonl") || name.contains(".ndjson");
    let path = path.to_string_lossy();
    let is_one_line = !text.contains(&b'\n');
    let whole = with_parsed(text, |json| {
        let is_saved_event = is_one_line && !is_named_jsonl && is_single_event(json);
        is_claimed(json, &path) && !is_saved_event
    });
    if let Some(is_session_data) = whole {
        return is_session_data;
    }
    if !is_named_jsonl && (is_own_document(text) || is_own_view(text)) {
        return false;
    }
    let mut has_sound_line = false;
    for line in text.split(|byte| *byte == b'\n') {
        let line = line.strip_prefix(b"data:").map_or(line, <[u8]>::trim_ascii);
        // Prose can quote records, as a trajectory does, but never at the start of a line.
        if !starts_like_json(text) && !starts_like_json(line) {
            continue;
        }
        match with_parsed(line, |json| is_claimed(json, &path)) {
            Some(true) => return true,
            Some(false) => has_sound_line = true,
            None if has_telltale(line) => return true,
            None => {}
        }
    }
    // Damage has left no record to go by, but the name tells what the file was.
    let is_cut_record = is_one_line && starts_like_json(text) && !is_own_document(text);
    is_named_jsonl && !has_sound_line && (is_cut_record || is_named_by_agent(&name))
}

/// `None` if the text is no JSON object or array.
fn with_parsed(text: &[u8], test: impl FnOnce(Json<'_>) -> bool) -> Option<bool> {
    input::with_json(&UTF_8.decode_without_bom_handling(text).0, |json| json.exists().then(|| test(json)))
}

fn starts_like_json(text: &[u8]) -> bool {
    match text {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'{')),
        _ => text.starts_with(b"{"),
    }
}

/// Whether a reader knows the record, or one in the array, even if only as bookkeeping.
fn is_claimed(json: Json<'_>, path: &str) -> bool {
    let is_known = |record| FORMATS.iter().any(|format| format.claim(record, path) >= Claim::Maybe);
    if json.is_array() { json.items().any(is_known) } else { is_known(json) }
}

/// What `abyss event` writes: one event, and not a page of them or a file that is known by its name.
fn is_single_event(json: Json<'_>) -> bool {
    let Some(format) = FORMATS.iter().find(|format| format.claim(json, "") >= Claim::Maybe) else { return false };
    let mut events = 0;
    let intake = Intake::new(Detail::Index);
    format.scanner("", intake).scan(json, &mut Remarks::new(intake), &mut |_| events += 1);
    // One record that an agent printed can be all there is of a run.
    events == 1 && !format.info().is_printed && !json.get("events").is_array()
}

/// abyss's pages, Markdown and JSON documents, which can quote anything that a session held.
fn is_own_document(text: &[u8]) -> bool {
    const OPENINGS: [&[u8]; 5] =
        [b"<!DOCTYPE", b"#", b"{\"schema_version\":1,", b"{\"schema_version\":\"ATIF", b"{\"displayTimeUnit\""];
    let opening: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(32).collect();
    OPENINGS.iter().any(|known| opening.starts_with(known))
}

/// A session shown as text starts with its title, which can be a pasted record, and then a line of facts.
fn is_own_view(text: &[u8]) -> bool {
    let second_line = text.split(|byte| *byte == b'\n').nth(1).unwrap_or_default();
    !starts_like_json(second_line) && memmem::find(second_line, " · ".as_bytes()).is_some()
}

/// Whether a line that cannot be parsed has a key of one of the formats. In CSV, which doubles quotes, it has none.
fn has_telltale(line: &[u8]) -> bool {
    let has = |key: &&str| memmem::find_iter(line, key).any(|at| line.get(at + key.len()) != Some(&b'"'));
    FORMATS.iter().flat_map(|format| format.info().telltales).any(has)
}

fn is_named_by_agent(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let is_uuid = stem.len() == 36 && stem.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    is_uuid || stem.starts_with("rollout-") || stem.starts_with("agent-")
}
