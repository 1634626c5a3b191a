//! A builder of git repositories. Times are seconds after the same instant as in `build`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::build::millis;
use crate::harness::{Ran, Scratch, finished, words};

pub struct Repo {
    pub root: PathBuf,
}

impl Repo {
    /// An empty repository on the branch `main`, in a folder of the scratch folder.
    pub fn new(scratch: &Scratch, folder: &str) -> Repo {
        Repo::init(scratch, folder, "")
    }

    pub fn init(scratch: &Scratch, folder: &str, options: &str) -> Repo {
        let repo = Repo { root: scratch.path(folder) };
        fs::create_dir_all(&repo.root).unwrap();
        repo.git(0, &format!("init -q -b main {options}"));
        repo
    }

    /// Runs git at this time, with none of the machine's settings, and gives its trimmed output.
    #[track_caller]
    pub fn git(&self, second: i32, line: &str) -> String {
        finished(self.command(second).args(words(line))).exits(0).stdout.trim().to_owned()
    }

    pub fn command(&self, second: i32) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_EDITOR", "true");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Ana").env(format!("GIT_{role}_EMAIL"), "ana@example.com");
            command.env(format!("GIT_{role}_DATE"), format!("{} +0000", millis(second) / 1000));
        }
        command
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Writes the files, commits all that has changed, and gives the commit's id.
    #[track_caller]
    pub fn commit(&self, second: i32, subject: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.git(second, "add -A");
        finished(self.command(second).args(["commit", "-q", "--allow-empty", "-m", subject])).exits(0);
        self.head()
    }

    #[track_caller]
    pub fn head(&self) -> String {
        self.git(0, "rev-parse HEAD")
    }
}

/// A repository without commits, for the tests that run every command.
pub fn empty() -> &'static PathBuf {
    static EMPTY: LazyLock<Repo> = LazyLock::new(|| {
        let repo = Repo { root: PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("empty") };
        fs::create_dir_all(&repo.root).unwrap();
        repo.git(0, "init -q -b main");
        repo
    });
    &EMPTY.root
}

/// Runs abyss where it can find git, which `Scratch::run` does not promise.
pub fn run_with_git(scratch: &Scratch, line: &str) -> Ran {
    finished(scratch.command(line).env("PATH", std::env::var_os("PATH").unwrap()))
}

/// Lines that are long enough to be matched, and that no other name gives.
pub fn lines(name: &str, count: usize) -> String {
    (1..=count).map(|number| format!("let {name}_{number} = compute({number});\n")).collect()
}
