//! A file that gets its name only once it is complete, and that an interrupted run does not leave behind.
//!
//! Where the system allows, a draft has no name at all, so even SIGKILL leaves nothing. Elsewhere it has a temporary
//! one, which is removed when a signal ends the process.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::input::TEMPORARY_PREFIX;
use crate::session::lock;

/// The temporary names in use. A name is made or given up only under this lock, so that no signal falls in between.
static TEMPORARY_NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Whom a draft is for, which sets its permissions and its temporary name.
#[derive(Clone, Copy)]
pub enum Audience {
    /// A copy in an archive, for its owner alone.
    Archive,
    /// A result, for whomever the umask allows.
    Output,
}

impl Audience {
    pub fn prefix(self) -> String {
        match self {
            Audience::Archive => format!("{TEMPORARY_PREFIX}pack-"),
            Audience::Output => TEMPORARY_PREFIX.to_owned(),
        }
    }

    fn options(self) -> fs::OpenOptions {
        let mut options = File::options();
        options.read(true).write(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            match self {
                Audience::Archive => 0o600,
                Audience::Output => 0o666,
            },
        );
        options
    }
}

pub struct Draft {
    file: File,
    folder: PathBuf,
    audience: Audience,
    name: Option<TemporaryName>,
}

impl Draft {
    /// `folder` must be on the file system where the draft is to stay.
    pub fn new(folder: &Path, audience: Audience) -> io::Result<Draft> {
        match nameless::create(folder, audience.options()) {
            Ok(file) => Ok(Draft { file, folder: folder.to_owned(), audience, name: None }),
            Err(_) => Draft::named(folder, audience),
        }
    }

    fn named(folder: &Path, audience: Audience) -> io::Result<Draft> {
        let (file, name) =
            TemporaryName::make(folder, audience, |path| audience.options().create_new(true).open(path))?;
        Ok(Draft { file, folder: folder.to_owned(), audience, name: Some(name) })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Waits for the disk, where the file system can.
    pub fn sync(&self) -> io::Result<()> {
        let synced = self.file.sync_all();
        // On macOS `sync_all` asks for a full flush, which an SMB share refuses though it has plain fsync.
        #[cfg(unix)]
        let synced = synced.or_else(|error| if is_unsupported(&error) { fsync(&self.file) } else { Err(error) });
        synced.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
    }

    /// Gives the draft the name `target` in one step, in place of any file there.
    pub fn publish(self, target: &Path) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None if nameless::link(&self.file, target).is_ok() => return Ok(()),
            // A link replaces nothing, so this takes a second name and a rename.
            None => TemporaryName::make(&self.folder, self.audience, |path| nameless::link(&self.file, path))?.1,
        };
        fs::rename(&name.0, target)
    }

    /// Gives the draft the name `target`, and fails if that is taken.
    pub fn publish_new(self, target: &Path) -> io::Result<()> {
        match &self.name {
            Some(name) => Ok(tempfile::TempPath::try_from_path(&name.0)?.persist_noclobber(target)?),
            None => nameless::link(&self.file, target),
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn fsync(file: &File) -> io::Result<()> {
    // SAFETY: the descriptor stays open while `file` is borrowed.
    let outcome = unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) };
    if outcome == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Network and FUSE file systems have several ways to say that they lack an operation.
fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [libc::ENOTSUP, libc::ENOTTY, libc::EINVAL];
    // Windows calls them ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED.
    #[cfg(not(unix))]
    let codes = [1, 50];
    error.kind() == io::ErrorKind::Unsupported || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// A name that is removed when it is dropped, or when a signal ends the process.
struct TemporaryName(PathBuf);

impl TemporaryName {
    /// Lets `create` make a file under a new name in `folder`.
    fn make<T>(
        folder: &Path,
        audience: Audience,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, TemporaryName)> {
        #[cfg(unix)]
        signals::watch();
        let mut names = lock(&TEMPORARY_NAMES);
        let made = tempfile::Builder::new().prefix(&audience.prefix()).make_in(folder, create)?;
        let (created, path) = made.keep()?;
        names.push(path.clone());
        Ok((created, TemporaryName(path)))
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        let mut names = lock(&TEMPORARY_NAMES);
        // After a rename there is nothing to remove.
        fs::remove_file(&self.0).ok();
        names.retain(|name| *name != self.0);
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::{self, File, OpenOptions};
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, linkat};

    pub fn create(folder: &Path, mut options: OpenOptions) -> io::Result<File> {
        let file = options.custom_flags(libc::O_TMPFILE).open(folder)?;
        // Without /proc the file could never be given a name.
        fs::metadata(path_in_proc(&file))?;
        Ok(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_in_proc(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::path::Path;

    pub fn create(_folder: &Path, _options: OpenOptions) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(unix)]
mod signals {
    use std::sync::{Once, mpsc};
    use std::{fs, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// From now on, a signal that ends the process first removes the temporary names.
    pub fn watch() {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let (ready, is_ready) = mpsc::channel();
            // The thread catches the signals itself, so that they still end the process if it cannot be started.
            thread::Builder::new().spawn(move || clean_up_on_signal(ready)).ok();
            is_ready.recv().ok();
        });
    }

    fn clean_up_on_signal(ready: mpsc::Sender<()>) {
        let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| !is_ignored(*signal));
        let Ok(mut signals) = Signals::new(fatal) else { return };
        ready.send(()).ok();
        for signal in signals.forever() {
            // The lock is held to the end, so that no other thread makes a new name.
            let names = crate::session::lock(&super::TEMPORARY_NAMES);
            for name in names.iter() {
                fs::remove_file(name).ok();
            }
            emulate_default_handler(signal).ok();
        }
    }

    /// A signal that the parent turned off, as `nohup` does, stays off.
    #[allow(unsafe_code)]
    fn is_ignored(signal: libc::c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the current one.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    /// On Linux the binary rarely needs a named draft, so this test runs itself again as a process that holds one.
    #[test]
    fn a_signal_removes_a_named_draft() {
        const FOLDER: &str = "ABYSS_TEST_DRAFT_FOLDER";
        if let Some(folder) = std::env::var_os(FOLDER) {
            let _draft = Draft::named(Path::new(&folder), Audience::Output).unwrap();
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
            signal_hook::low_level::raise(libc::SIGTERM).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(60));
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        let ended = child.arg("a_signal_removes_a_named_draft").env(FOLDER, folder.path()).output().unwrap();
        assert_eq!(ended.status.signal(), Some(libc::SIGTERM));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_file_that_cannot_be_synced_is_no_failure_but_a_full_disk_is() {
        let (_reader, pipe) = io::pipe().unwrap();
        let file = File::from(std::os::fd::OwnedFd::from(pipe));
        assert!(file.sync_all().is_err());
        Draft { file, folder: PathBuf::new(), audience: Audience::Output, name: None }.sync().unwrap();
        let verdicts =
            [libc::ENOTSUP, libc::ENOSPC, libc::EIO].map(|code| is_unsupported(&io::Error::from_raw_os_error(code)));
        assert_eq!(verdicts, [true, false, false]);
    }
}
