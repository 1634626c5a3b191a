//! The one way to run `git`. A clone is someone else's data: git must not write to it, fetch for it, or run a program
//! that its config names. So callers use only plumbing, `config --get` and the blame of a commit, and never `log`, which
//! runs the config's signature checker and text converters.

use std::ffi::OsStr;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Result, anyhow};

const ENVIRONMENT: [(&str, &str); 7] = [
    // A partial clone fetches what it lacks, and its config can overrule `-c protocol.allow=never`.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Nothing here needs the index, and merely reading a split one touches a file.
    ("GIT_INDEX_FILE", ""),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("LC_ALL", "C"),
];

/// After this many failures in a row, the remaining requests of a batch are not worth a process each.
const MOST_FAILURES: u32 = 100;

pub struct Git {
    folder: PathBuf,
}

/// What a run printed, which is worth having even if it then failed.
pub struct Printed {
    pub bytes: Vec<u8>,
    /// Why git failed, in its own words.
    pub failure: Option<String>,
}

impl Printed {
    pub fn or_fail(self, message: impl FnOnce(&str) -> String) -> Result<Vec<u8>> {
        self.failure.map_or(Ok(self.bytes), |cause| Err(anyhow!(message(&cause))))
    }
}

impl Git {
    pub fn at(folder: &Path) -> Git {
        Git { folder: folder.to_owned() }
    }

    /// `fixed` is the subcommand and its options, separated by spaces.
    fn command(&self, fixed: &str) -> Command {
        let mut command = Command::new("git");
        // `GIT_DIR` and its kin, which are set in a hook, would point git at another repository.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command.envs(ENVIRONMENT).arg("-C").arg(&self.folder);
        command.args(["--no-pager", "-c", "core.fsmonitor=false"]).args(fixed.split(' '));
        command
    }

    /// The caller sees to it that no operand can be taken for an option. It is an error only if git cannot be started.
    pub fn run(&self, fixed: &str, operands: &[&OsStr]) -> Result<Printed> {
        let output = self.command(fixed).args(operands).output().map_err(cannot_start)?;
        let failure = (!output.status.success()).then(|| {
            let said = String::from_utf8_lossy(&output.stderr);
            let cause = said.lines().find_map(|line| line.strip_prefix("fatal: ")).or(said.lines().next());
            cause.map_or_else(|| format!("git ended with {}", output.status), str::to_owned)
        });
        Ok(Printed { bytes: output.stdout, failure })
    }

    /// The one line that a command prints, or `None` if it fails.
    pub fn line(&self, fixed: &str) -> Result<Option<Vec<u8>>> {
        let Printed { mut bytes, failure } = self.run(fixed, &[])?;
        bytes.pop_if(|last| *last == b'\n');
        Ok(failure.is_none().then_some(bytes))
    }

    /// Prepares a command that answers each line of its input.
    pub fn batch<'r>(&self, fixed: &str, requests: impl IntoIterator<Item = &'r str>) -> Batch {
        let mut command = self.command(fixed);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let requests: Vec<String> = requests.into_iter().map(|request| format!("{request}\n")).collect();
        Batch { command, unanswered: requests.into_iter(), running: None, failures: 0 }
    }
}

fn cannot_start(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!("cannot find the git program: install it, or add its folder to PATH"),
        _ => anyhow!("cannot run git: {error}"),
    }
}

pub type Answers = BufReader<ChildStdout>;

/// One process for many requests. Git gives up at an object that is missing or damaged, and is then started again
/// after that request, so that the object costs only itself.
pub struct Batch {
    command: Command,
    unanswered: std::vec::IntoIter<String>,
    running: Option<Running>,
    failures: u32,
}

impl Batch {
    /// Reads the answer to the next request. `None` if git gave none.
    pub fn answer<T>(&mut self, read: impl FnOnce(&mut Answers) -> io::Result<T>) -> Result<Option<T>> {
        if self.failures == MOST_FAILURES {
            return Ok(None);
        }
        let mut running = match self.running.take() {
            Some(running) => running,
            None => Running::start(&mut self.command, self.unanswered.as_slice().concat()).map_err(cannot_start)?,
        };
        self.unanswered.next();
        let answer = read(&mut running.answers).ok();
        (self.running, self.failures) = if answer.is_some() { (Some(running), 0) } else { (None, self.failures + 1) };
        Ok(answer)
    }
}

struct Running {
    child: Child,
    answers: Answers,
}

impl Running {
    fn start(command: &mut Command, requests: String) -> io::Result<Running> {
        let mut child = command.spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let running = Running { child, answers: BufReader::with_capacity(1 << 16, output) };
        // Git reads no more requests while its answers wait in the pipe, so one thread cannot serve both ends. A failed
        // write shows as a missing answer.
        std::thread::Builder::new().spawn(move || input.write_all(requests.as_bytes()).ok())?;
        Ok(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A path as git prints it, which need not be UTF-8.
pub fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
