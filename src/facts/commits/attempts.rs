//! The commands of a script that set out to commit, and what the rest of the script can tell of them.

use foldhash::HashMap;

use crate::shell::{Command, Joint, Redirection, Script, Word};

/// With one of these options, git commits nothing.
const IDLE: [&str; 9] =
    ["--dry-run", "--short", "--porcelain", "--long", "--help", "-h", "--no-commit", "--abort", "--quit"];
/// The options of `git commit` that take a value. Those of `cherry-pick` and `revert` are never a message.
const VALUED_LETTERS: &str = "mFCct";
const VALUED: [&str; 11] = [
    "--message",
    "--file",
    "--author",
    "--date",
    "--reuse-message",
    "--reedit-message",
    "--fixup",
    "--squash",
    "--template",
    "--cleanup",
    "--trailer",
];

pub struct Attempt {
    pub folder: Option<String>,
    pub subject: Option<String>,
    pub is_amend: bool,
    pub voice: Voice,
    /// The script can succeed only if this command does.
    pub decides_exit_code: bool,
    /// `git log --oneline` follows, and would show the commit.
    pub is_logged: bool,
    /// `git push` follows, and runs only if this command succeeds.
    pub guards_push: bool,
}

/// How much of what git says of a new commit reaches the output.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Whole,
    /// It goes through a pipe.
    Filtered,
    /// It is turned off, sent elsewhere or reworded by a wrapper.
    Silent,
}

pub fn subcommand(command: &Command) -> &str {
    command.git_words().first().map_or("", |word| &word.text)
}

pub fn has_word(command: &Command, wanted: &[&str]) -> bool {
    command.arguments().iter().any(|word| wanted.contains(&&*word.text))
}

pub fn find(script: &Script) -> Vec<Attempt> {
    let written = written_files(script);
    let mut attempts = Vec::new();
    // These describe the commands after the current one, so the script is read from its end.
    let (mut is_chained, mut is_logged, mut guards_push, mut is_piped) = (true, false, false, false);
    for command in script.commands.iter().rev() {
        if let Some(options) = Options::of(command) {
            let is_substituted = command.substituted_in.is_some();
            // `rtk` rewords git's output, and can exit with 0 when git has failed.
            let is_reworded = command.wrappers.iter().any(|wrapper| wrapper.program() == "rtk");
            let is_diverted = is_substituted || command.redirections.iter().any(Redirection::takes_output);
            let message = options.message.or_else(|| match options.file? {
                "-" | "/dev/stdin" => Some(&script.input_of(command)?.text),
                file => written.get(file).copied(),
            });
            attempts.push(Attempt {
                folder: command.folder.as_deref().map(str::to_owned),
                subject: message.and_then(subject_of),
                is_amend: options.is_amend,
                voice: match is_piped {
                    _ if options.is_quiet || is_diverted || is_reworded => Voice::Silent,
                    true => Voice::Filtered,
                    false => Voice::Whole,
                },
                decides_exit_code: is_chained && command.joint != Joint::Or && !is_substituted && !is_reworded,
                is_logged,
                guards_push,
            });
        }
        if command.substituted_in.is_none() {
            is_logged |= subcommand(command) == "log" && has_word(command, &["--oneline"]) && !is_piped;
            guards_push = (guards_push || subcommand(command) == "push") && command.joint == Joint::And;
            is_chained &= command.joint == Joint::And;
            is_piped = command.joint == Joint::Pipe;
        }
    }
    attempts.reverse();
    attempts
}

/// The text of each file that the script fills from a here-document.
fn written_files(script: &Script) -> HashMap<&str, &str> {
    let copies = script.commands.iter().filter(|command| command.program() == "cat");
    let files = copies.filter_map(|command| {
        let file = command.redirections.iter().find(|redirection| redirection.takes_output())?;
        Some((&*file.target.text, &*script.input_of(command)?.text))
    });
    files.collect()
}

/// Git takes a message's first paragraph for its subject. One that the shell has yet to work out is unknown.
fn subject_of(message: &str) -> Option<String> {
    let lines = message.trim_start().lines().map(str::trim).take_while(|line| !line.is_empty());
    let subject = lines.collect::<Vec<_>>().join(" ");
    let is_unknown = subject.starts_with('$') && !subject.contains(' ');
    (!subject.is_empty() && !is_unknown).then_some(subject)
}

#[derive(Default)]
struct Options<'a> {
    message: Option<&'a str>,
    file: Option<&'a str>,
    is_amend: bool,
    is_quiet: bool,
}

impl<'a> Options<'a> {
    /// `None` for a command that does not set out to commit.
    fn of(command: &'a Command) -> Option<Options<'a>> {
        match subcommand(command) {
            "commit" => Options::of_commit(&command.git_words()[1..]),
            "cherry-pick" | "revert" if !has_word(command, &IDLE) && !has_word(command, &["-n", "--skip"]) => {
                Some(Options { is_quiet: has_word(command, &["--quiet"]), ..Options::default() })
            }
            _ => None,
        }
    }

    fn of_commit(words: &'a [Word]) -> Option<Options<'a>> {
        let mut options = Options::default();
        let mut words = words.iter().map(|word| &*word.text);
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if IDLE.contains(&word) {
                return None;
            } else if word.starts_with("--") {
                let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                let value = if VALUED.contains(&name) { attached.or_else(|| words.next()) } else { None };
                options.set(name, value);
            } else if let Some(letters) = word.strip_prefix('-') {
                // `-S` and `-u` take the rest of their word, but never the next word.
                let end = letters.find(|letter| VALUED_LETTERS.contains(letter) || "Su".contains(letter));
                let (flags, rest) = letters.split_at(end.unwrap_or(letters.len()));
                options.is_quiet |= flags.contains('q');
                if let Some((letter, attached)) = rest.split_at_checked(1)
                    && VALUED_LETTERS.contains(letter)
                {
                    options.set(letter, if attached.is_empty() { words.next() } else { Some(attached) });
                }
            }
        }
        Some(options)
    }

    fn set(&mut self, name: &str, value: Option<&'a str>) {
        match name {
            "m" | "--message" => self.message = self.message.or(value),
            "F" | "--file" => self.file = value,
            "--amend" => self.is_amend = true,
            "--quiet" => self.is_quiet = true,
            _ => {}
        }
    }
}
