//! What a shell remembers from one command to the next: its folder and its variables.

use std::sync::Arc;

use foldhash::HashMap;

use super::words::{UNKNOWN_OUTPUT, is_name, variable};
use super::{Command, Host, Variable, Word, Wrapper};
use crate::session::text::prefix;

/// How many exported variables, and folders of `pushd`, are remembered. Each command or subshell gets a copy.
const MAX_REMEMBERED: usize = 32;

/// How much of an expansion is kept as text. Expansions nest, so keeping all would be quadratic.
const MAX_EXPANSION_CHARS: usize = 200;

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone, Default)]
pub struct Scope {
    pub folder: Option<Arc<str>>,
    pub home: Option<Arc<str>>,
    pub host: Option<Host>,
    pub wrappers: Vec<Arc<Wrapper>>,
    pub exported: Vec<Arc<Variable>>,
    previous_folder: Option<Arc<str>>,
    pushed_folders: Vec<Option<Arc<str>>>,
}

impl Scope {
    pub fn at(folder: Option<Arc<str>>, home: Option<Arc<str>>) -> Scope {
        Scope { folder, home, ..Scope::default() }
    }

    pub fn home(&self) -> &str {
        self.home.as_deref().unwrap_or("~")
    }

    pub fn export(&mut self, variable: Arc<Variable>) {
        self.exported.retain(|earlier| earlier.name != variable.name);
        if self.exported.len() == MAX_REMEMBERED {
            self.exported.remove(0);
        }
        self.exported.push(variable);
    }

    /// Applies a command that changes the shell itself.
    pub fn follow(&mut self, command: &Command, variables: &mut Variables) {
        let is_option = |word: &&Word| word.text.starts_with('-') && word.text != "-";
        let mut operands = command.arguments().iter().filter(|word| !is_option(word));
        match command.program() {
            program @ ("cd" | "pushd" | "popd" | "Set-Location") => {
                let folder = match (program, operands.next()) {
                    ("popd", _) => self.pushed_folders.pop().flatten(),
                    ("cd", None) => Some(self.home().into()),
                    (_, Some(word)) if word.text == "-" => self.previous_folder.clone(),
                    (_, word) => word.and_then(|word| command.path(word)).map(Arc::from),
                };
                if program == "pushd" && self.pushed_folders.len() < MAX_REMEMBERED {
                    self.pushed_folders.push(self.folder.clone());
                }
                self.previous_folder = std::mem::replace(&mut self.folder, folder);
            }
            program @ ("export" | "declare" | "local" | "readonly" | "typeset") => {
                for word in operands {
                    let Some(variable) = variable(word).or_else(|| variables.get(&word.text).cloned()) else {
                        continue;
                    };
                    variables.set(variable.clone());
                    if program == "export" {
                        self.export(variable);
                    }
                }
            }
            "read" | "unset" => {
                for word in operands.filter(|word| is_name(&word.text)) {
                    self.exported.retain(|variable| variable.name != word.text);
                    variables.set(unknown(&word.text));
                }
            }
            _ => {}
        }
    }

    /// The value of an expansion that the script did not set, such as `$HOME` or `${TOKEN:-none}`.
    pub fn outer_value(&self, expansion: &str) -> Word {
        let known = match parameter(expansion) {
            ("HOME", true) => Some(self.home()),
            ("PWD", true) => self.folder.as_deref(),
            ("TMPDIR", is_plain) if is_plain || expansion.starts_with("${TMPDIR:-") => Some("/tmp"),
            _ => None,
        };
        known.map_or_else(
            || Word { outer_variables: vec![prefix(expansion, MAX_EXPANSION_CHARS).into()], ..partial(expansion) },
            |text| Word { text: text.into(), ..Word::default() },
        )
    }
}

/// The variable that an expansion names, and whether the expansion is just its value.
pub fn parameter(expansion: &str) -> (&str, bool) {
    let inner = expansion.trim_start_matches(['$', '{']);
    let name = inner.trim_start_matches(['#', '!']);
    let name = name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or_default();
    (name, inner.strip_prefix(name).is_some_and(|rest| matches!(rest, "" | "}") || rest.starts_with(":?")))
}

/// An expansion whose value is not known.
pub fn partial(expansion: &str) -> Word {
    let is_short = expansion.len() <= MAX_EXPANSION_CHARS && !expansion.contains("$(") && !expansion.contains('`');
    Word { text: if is_short { expansion } else { UNKNOWN_OUTPUT }.into(), is_partial: true, ..Word::default() }
}

/// A variable that the script set to something unknown.
pub fn unknown(name: &str) -> Arc<Variable> {
    Arc::new(Variable { name: name.into(), value: partial(&format!("${{{name}}}")) })
}

/// The variables of one shell. A subshell's changes are undone, since a copy for each would be quadratic.
#[derive(Default)]
pub struct Variables {
    values: HashMap<String, Vec<Arc<Variable>>>,
    changes: Vec<Arc<Variable>>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Arc<Variable>> {
        self.values.get(name)?.last()
    }

    pub fn set(&mut self, variable: Arc<Variable>) {
        self.values.entry(variable.name.clone()).or_default().push(variable.clone());
        self.changes.push(variable);
    }

    pub fn checkpoint(&self) -> usize {
        self.changes.len()
    }

    pub fn undo_since(&mut self, checkpoint: usize) {
        for variable in self.changes.drain(checkpoint..) {
            self.values.get_mut(&variable.name).and_then(Vec::pop);
        }
    }
}
