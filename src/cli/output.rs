//! Where a result goes: standard output, or a file that is replaced only once it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ColorChoice;

use super::flags::{Global, Output};
use super::overwrite;
use super::sharing::{self, Counting};
use crate::files::draft::{Audience, Draft};
use crate::render::write::format::Format;

const DEFAULT_WIDTH: usize = 120;
const NARROWEST: usize = 20;

/// Extensions that promise a format which abyss cannot write. A table under such a name would only seem broken.
const UNWRITABLE: &[&str] = &[
    "xlsx", "xlsm", "xlsb", "xls", "ods", "numbers", "tsv", // spreadsheets
    "parquet", "arrow", "feather", "avro", "orc", "sqlite", "sqlite3", "db", "duckdb", "xml", "yaml",
    "yml", // data
    "pdf", "docx", "doc", "odt", "rtf", "pptx", // documents
    "png", "svg", "jpg", "jpeg", "gif", "webp", // pictures
    "gz", "tgz", "zst", "xz", "bz2", "zip", "7z", "tar", // containers
];

impl Output {
    /// `own` are the formats that the command has besides the common ones.
    pub fn format(&self, own: &[Format]) -> Result<Format> {
        let named = self.format.or(self.json.then_some(Format::Json)).or(self.csv.then_some(Format::Csv));
        let name = self.output.as_ref().map(|path| path.to_string_lossy().to_ascii_lowercase()).unwrap_or_default();
        let is_implied = |format: &Format| format.extensions().iter().any(|known| name.ends_with(&format!(".{known}")));
        let implied = own.iter().copied().chain(Format::all()).find(is_implied);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if named.is_none() && UNWRITABLE.contains(&extension) {
            let usual: Vec<_> = Format::COMMON.iter().chain(own).map(|format| format.extensions()[0]).collect();
            bail!(
                "cannot write .{extension} files; end the name in .{}, or keep it and choose with --format",
                usual.join(", .")
            );
        }
        let format = named.or(implied).unwrap_or(Format::Table);
        ensure!(
            Format::COMMON.contains(&format) || own.contains(&format),
            "this command has no {} output; choose another with --format",
            format.name()
        );
        Ok(format)
    }

    /// Fails if `-o` leads to one of `inputs`, and keeps every later [`Sink`] from replacing them.
    pub fn refuse_input(&self, inputs: &[PathBuf]) -> Result<()> {
        overwrite::protect(inputs);
        match &self.output {
            Some(path) if path != Path::new("-") => overwrite::check(path),
            _ => Ok(()),
        }
    }
}

/// The width of tables, and whether they are coloured.
pub fn screen(global: &Global, is_stdout: bool) -> (usize, bool) {
    let columns = || std::env::var("COLUMNS").ok()?.parse().ok();
    let terminal = || if is_stdout { Some(terminal_size::terminal_size_of(io::stdout())?.0.0) } else { None };
    let width =
        global.width.or_else(columns).or_else(terminal).filter(|width| *width > 0).map_or(DEFAULT_WIDTH, usize::from);
    let has_color = match global.color {
        ColorChoice::Auto => is_stdout && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        choice => choice == ColorChoice::Always,
    };
    (width.max(NARROWEST), has_color)
}

pub struct Sink {
    writer: BufWriter<Box<dyn Write>>,
    name: String,
    /// The file being written, and the path that it is to have.
    pending: Option<(Draft, PathBuf)>,
    pub is_terminal: bool,
    pub is_file: bool,
    /// The reader has gone, as `head` does, which is no error.
    pub is_closed: bool,
}

impl Sink {
    /// Refuses to replace a file of the input, or session data.
    pub fn open(path: Option<&Path>) -> Result<Sink> {
        let sink = |writer: Box<dyn Write>, name, pending, is_terminal| Sink {
            writer: BufWriter::with_capacity(
                64 << 10,
                if sharing::mask().is_on() { Box::new(Counting::new(writer)) } else { writer },
            ),
            is_file: Option::is_some(&pending),
            name,
            pending,
            is_terminal,
            is_closed: false,
        };
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(sink(Box::new(io::stdout()), "the output".to_owned(), None, io::stdout().is_terminal()));
        };
        overwrite::check(path)?;
        let open = || -> io::Result<Sink> {
            let name = path.display().to_string();
            let earlier = fs::metadata(path).ok();
            if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
                return Ok(sink(Box::new(File::options().write(true).open(path)?), name, None, false));
            }
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let draft = Draft::new(target.parent().unwrap_or(&target), Audience::Output)?;
            if let Some(earlier) = earlier {
                draft.file().set_permissions(earlier.permissions())?;
            }
            Ok(sink(Box::new(draft.file().try_clone()?), name, Some((draft, target)), false))
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if self.is_closed {
            return Ok(());
        }
        let written = write(&mut self.writer);
        self.is_closed = written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if self.is_closed { Ok(()) } else { written.with_context(|| format!("cannot write {}", self.name)) }
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()))
    }

    /// Puts a finished file in its place. With `is_durable` it first waits for the disk, which may only then report
    /// that it is full.
    pub fn finish(&mut self, is_durable: bool) -> Result<()> {
        self.write(|out| out.flush())?;
        let Some((draft, target)) = self.pending.take() else { return Ok(()) };
        let synced = if is_durable { draft.sync() } else { Ok(()) };
        synced.and_then(|()| draft.publish(&target)).with_context(|| format!("cannot write {}", self.name))
    }
}
