//! What reading a shell command yields.

use std::ops::Range;
use std::sync::Arc;

use super::paths;

#[derive(Debug, Default, PartialEq)]
pub struct Script {
    /// In the order in which they start, so those of a substitution come before the command that it stands in. The
    /// body of a `for` loop is listed for each of its values, every branch once, and a function where it is defined.
    pub commands: Vec<Command>,
    /// All of the text was understood. Otherwise `commands` holds what could be recovered.
    pub is_clean: bool,
    /// The home that the start folder lies in, which is what `~` was replaced by. Without one, `~` stays.
    pub home: Option<String>,
}

impl Script {
    /// The text that a command reads: its here-document or here-string, or what `cat` or `echo` pipes into it.
    pub fn input_of<'a>(&'a self, command: &'a Command) -> Option<&'a Word> {
        match &command.input {
            Input::Text(text) => Some(text),
            Input::Pipe(from) => self.commands.get(*from)?.printed(),
            Input::Inherited => None,
        }
    }
}

/// A simple command, without the wrappers that it ran through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The program and its arguments. Empty for a command that only assigns or redirects.
    pub words: Vec<Word>,
    /// Those exported earlier, set before the program, or given to `env`. Later ones override.
    pub variables: Vec<Arc<Variable>>,
    /// Where it works, after `cd` and git's `-C`. `None` if that cannot be worked out.
    pub folder: Option<Arc<str>>,
    /// `None` on the agent's own machine.
    pub host: Option<Host>,
    /// Outermost first.
    pub wrappers: Vec<Arc<Wrapper>>,
    pub input: Input,
    /// Those to and from files and descriptors, with those of the groups and shells around it.
    pub redirections: Vec<Redirection>,
    pub joint: Joint,
    /// The position of the command in whose `$(…)` or `<(…)` this one stands.
    pub substituted_in: Option<usize>,
    pub(super) script: Arc<str>,
    pub(super) range: Range<usize>,
}

impl Command {
    /// The program's name, without its folder or `.exe`. Empty if there is none.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", Word::program)
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// For git, the words from its subcommand on. Empty for any other program.
    pub fn git_words(&self) -> &[Word] {
        let mut words = if self.program() == "git" { self.arguments() } else { &[] };
        while let Some(option) = words.first().filter(|word| word.text.starts_with('-')) {
            let has_value = matches!(&*option.text, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace");
            words = words.get(1 + usize::from(has_value)..).unwrap_or_default();
        }
        words
    }

    /// The command as it was written, without the body of a here-document.
    pub fn source(&self) -> &str {
        self.script.get(self.range.clone()).unwrap_or_default()
    }

    /// The path that a word names, without `.` and `..`, if that can be worked out.
    pub fn path(&self, word: &Word) -> Option<String> {
        paths::resolve(self.folder.as_deref(), word.known()?)
    }

    /// The text that the command prints, if it does nothing else.
    pub(super) fn printed(&self) -> Option<&Word> {
        match (self.program(), self.arguments(), &self.input) {
            _ if self.redirections.iter().any(Redirection::takes_output) => None,
            ("cat", [], Input::Text(text)) => Some(text),
            ("echo", [text], _) => Some(text),
            ("printf", [text], _) if !text.text.contains(['%', '\\']) => Some(text),
            ("printf", [format, text], _) if matches!(&*format.text, "%s" | "%s\\n") => Some(text),
            _ => None,
        }
    }
}

/// A word without its quotes, and with the values of variables that the script set. Patterns such as `*.rs` stay.
///
/// `$TMPDIR` reads as `/tmp`, and what `mktemp` prints as a path in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// What could not be worked out stands as `$NAME`, `${NAME:-…}` or `$(…)`.
    pub text: String,
    /// Part of it could not be worked out.
    pub is_partial: bool,
    /// It was written without quotes, variables or substitutions.
    pub is_bare: bool,
    /// The expansions of variables that the script did not set, as written: `$TOKEN`, `${#TOKEN}`.
    pub outer_variables: Vec<String>,
    /// The positions of the commands that stand directly in its substitutions.
    pub substitutions: Vec<usize>,
}

impl Word {
    /// The text, if all of it could be worked out.
    pub fn known(&self) -> Option<&str> {
        (!self.is_partial).then_some(&self.text)
    }

    pub(super) fn program(&self) -> &str {
        let name = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }
}

#[derive(Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub value: Word,
}

/// A program that runs the command that it is given, such as `sudo`, `ssh` or `sh -c`.
#[derive(Debug, PartialEq)]
pub struct Wrapper {
    /// Its name and its own arguments: `ssh -p 22 root@db`.
    pub words: Vec<Word>,
}

impl Wrapper {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", Word::program)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Host {
    /// The destination given to `ssh`, with its user if it has one: `root@db`.
    Remote(Arc<str>),
    Container(Arc<str>),
}

/// A command's standard input. One from a file is among its redirections.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Input {
    #[default]
    Inherited,
    /// A here-document or a here-string.
    Text(Word),
    /// The output of the command at this position.
    Pipe(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Redirection {
    /// With its descriptor, if one was written: `>`, `2>>`, `<`, `2>&`.
    pub operator: String,
    pub target: Word,
}

impl Redirection {
    /// Whether it sends standard output elsewhere.
    pub fn takes_output(&self) -> bool {
        self.operator.trim_start_matches(['1', '&']).starts_with('>')
    }
}

/// How a command is joined to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
    /// It is the first, or follows `;`, `&` or a line break.
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
}
