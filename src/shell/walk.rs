//! Follows a script's tokens as a shell would, and lists the commands.

use std::mem::{replace, take};
use std::ops::Range;
use std::sync::Arc;

use super::scope::{self, Scope, Variables};
use super::token::{Group, Part, Purpose, Token};
use super::words::{Draft, UNKNOWN_OUTPUT};
use super::{Command, Input, Joint, Redirection, Script, Variable, Word, grammar, paths, plain, wrappers};

/// How often the loops of one command may be repeated in all. A loop beyond that is read once, with an unknown value.
const MAX_REPEATS: usize = 64;

/// A long command gets fewer repeats, so that they cover no more text than this.
const MAX_REPEATED_BYTES: usize = 1 << 18;

/// Values, inner scripts and inherited redirections may add this many times the command's length, and the minimum.
const GROWTH: usize = 8;
const MIN_GROWTH_BYTES: usize = 1 << 16;

pub fn script(text: &str, folder: Option<&str>) -> Script {
    script_from(text, folder, tokens(text))
}

pub fn script_from(text: &str, folder: Option<&str>, tokens: (Vec<Token>, bool)) -> Script {
    let folder = paths::resolve(Some("."), folder.unwrap_or("."));
    let home = folder.as_deref().and_then(paths::home_of);
    let scope = Scope::at(folder.map(Arc::from), home.as_deref().map(Arc::from));
    let mut output = Output {
        script: Script { commands: Vec::new(), is_clean: true, home },
        bytes_left: text.len() * GROWTH + MIN_GROWTH_BYTES,
        repeats_left: MAX_REPEATS.min(MAX_REPEATED_BYTES / text.len().max(1)),
    };
    Walk::new(text, scope, Level::default(), &mut output).run(tokens);
    output.script
}

fn tokens(text: &str) -> (Vec<Token>, bool) {
    plain::tokens(text).map_or_else(|| grammar::tokens(text), |tokens| (tokens, true))
}

/// What a script shares with the scripts inside it.
struct Output {
    script: Script,
    bytes_left: usize,
    repeats_left: usize,
}

impl Output {
    /// Whether there is room for a copy of this size.
    fn afford(&mut self, bytes: usize) -> bool {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.unwrap_or(0);
        self.script.is_clean &= left.is_some();
        left.is_some()
    }
}

/// A list of commands: the script's own, or a substitution's.
#[derive(Default)]
struct Level {
    draft: Draft,
    joint: Joint,
    /// The positions of its commands so far.
    members: Vec<usize>,
    /// Where in `members` the group that has just closed begins. Redirections that follow are the group's.
    closed_group: Option<usize>,
    /// The command that a pipe would read from.
    last: Option<usize>,
}

/// A group that is open.
struct Frame {
    group: Group,
    range: Range<usize>,
    first_token: usize,
    first_member: usize,
    /// For a subshell or substitution, what to go back to.
    outer_scope: Option<(Scope, usize)>,
    outer_level: Option<Level>,
    /// For a loop, the values that are still to come, last first.
    values: Vec<Arc<Variable>>,
}

struct Walk<'a> {
    text: Arc<str>,
    scope: Scope,
    variables: Variables,
    level: Level,
    frames: Vec<Frame>,
    output: &'a mut Output,
}

impl<'a> Walk<'a> {
    fn new(text: &str, scope: Scope, level: Level, output: &'a mut Output) -> Self {
        let mut variables = Variables::default();
        scope.exported.iter().for_each(|variable| variables.set(variable.clone()));
        Walk { text: text.into(), scope, variables, level, frames: Vec::new(), output }
    }

    /// Returns the positions of the commands that stand in no substitution.
    fn run(mut self, (tokens, is_clean): (Vec<Token>, bool)) -> Vec<usize> {
        self.output.script.is_clean &= is_clean;
        let mut next = 0;
        while let Some(token) = tokens.get(next) {
            next += 1;
            match token {
                Token::Start(purpose) => {
                    self.end_command();
                    self.level.draft.purpose = *purpose;
                }
                Token::Part(Part::Variable { is_quoted }, range) => self.expand(range, *is_quoted),
                Token::Part(part, range) => self.level.draft.add_text(&self.text, *part, range, self.scope.home()),
                Token::Redirect(range) => self.level.draft.redirect(&self.text, range),
                Token::Join(joint) => {
                    self.end_command();
                    self.level.joint = *joint;
                }
                Token::Open(group, range) => self.open(*group, range.clone(), next),
                Token::Close => next = self.close().unwrap_or(next),
            }
        }
        self.end_command();
        self.level.members
    }

    fn expand(&mut self, range: &Range<usize>, is_quoted: bool) {
        let expansion = self.text.get(range.clone()).unwrap_or_default();
        let (name, is_plain) = scope::parameter(expansion);
        let value = match self.variables.get(name) {
            Some(set) if is_plain && self.output.afford(size(&set.value)) => set.value.clone(),
            Some(_) => scope::partial(expansion),
            None => self.scope.outer_value(expansion),
        };
        self.level.draft.add_value(&self.text, range, value, is_quoted);
    }

    fn open(&mut self, group: Group, range: Range<usize>, first_token: usize) {
        let mut values = if group == Group::LoopBody { self.loop_values() } else { Vec::new() };
        let is_in_word = matches!(group, Group::Substitution | Group::Aside);
        let outer_level = is_in_word.then(|| take(&mut self.level));
        self.end_command();
        values.pop().into_iter().for_each(|value| self.variables.set(value));
        let is_subshell = is_in_word || group == Group::Subshell;
        let outer_scope = is_subshell.then(|| (self.scope.clone(), self.variables.checkpoint()));
        let first_member = self.level.members.len();
        self.frames.push(Frame { group, range, first_token, first_member, outer_scope, outer_level, values });
    }

    /// The values of the loop whose words have just been read, last first.
    fn loop_values(&mut self) -> Vec<Arc<Variable>> {
        self.level.draft.end_word();
        let Some((name, values)) = self.level.draft.words.split_first() else { return Vec::new() };
        match values.len().checked_sub(1).and_then(|repeats| self.output.repeats_left.checked_sub(repeats)) {
            Some(left) => self.output.repeats_left = left,
            None => return vec![scope::unknown(&name.text)],
        }
        values.iter().rev().map(|value| Arc::new(Variable { name: name.text.clone(), value: value.clone() })).collect()
    }

    /// Returns the token to go back to, if a loop has another value.
    fn close(&mut self) -> Option<usize> {
        self.end_command();
        let frame = self.frames.last_mut()?;
        if let Some(value) = frame.values.pop() {
            self.variables.set(value);
            return Some(frame.first_token);
        }
        let frame = self.frames.pop()?;
        if let Some((scope, checkpoint)) = frame.outer_scope {
            self.scope = scope;
            self.variables.undo_since(checkpoint);
        }
        let Some(outer) = frame.outer_level else {
            self.level.closed_group = Some(frame.first_member);
            return None;
        };
        let members = replace(&mut self.level, outer).members;
        let known = self.output_of(&members).filter(|_| frame.group == Group::Substitution);
        let mut value = known.unwrap_or_else(|| scope::partial(UNKNOWN_OUTPUT));
        if !self.output.afford(size(&value)) {
            value = scope::partial(UNKNOWN_OUTPUT);
        }
        self.level.draft.substituted.extend(&members);
        value.substitutions.extend(members);
        self.level.draft.add_value(&self.text, &frame.range, value, true);
        None
    }

    /// What the commands of a substitution print, where their words tell.
    fn output_of(&self, members: &[usize]) -> Option<Word> {
        let [only] = members else { return None };
        let command = &self.output.script.commands[*only];
        let text = match command.program() {
            "pwd" => command.folder.as_deref()?.into(),
            "mktemp" => format!("/tmp/mktemp.{only}"),
            _ => {
                let printed = command.printed().filter(|printed| size(printed) <= self.output.bytes_left)?;
                return Some(Word { text: printed.text.trim_end_matches('\n').into(), ..printed.clone() });
            }
        };
        Some(Word { text, ..Word::default() })
    }

    fn end_command(&mut self) {
        let mut draft = take(&mut self.level.draft);
        draft.end_word();
        let closed_group = self.level.closed_group.take();
        let Some(range) = draft.range.filter(|_| draft.purpose == Purpose::Command) else { return };
        if let Some(first) = closed_group.filter(|_| draft.words.is_empty() && draft.variables.is_empty()) {
            return self.hand_down(first, draft.document, &draft.redirections);
        }
        if matches!(&draft.words[..], [word] if UNKNOWN_OUTPUT.get(2..UNKNOWN_OUTPUT.len() - 1) == Some(&word.text)) {
            return;
        }
        if draft.words.is_empty() {
            draft.variables.iter().for_each(|variable| self.variables.set(variable.clone()));
        }
        let joint = take(&mut self.level.joint);
        let piped = self.level.last.filter(|_| joint == Joint::Pipe).map(Input::Pipe);
        let command = Command {
            words: draft.words,
            variables: self.scope.exported.iter().cloned().chain(draft.variables).collect(),
            folder: self.scope.folder.clone(),
            host: self.scope.host.clone(),
            wrappers: self.scope.wrappers.clone(),
            input: draft.document.map(Input::Text).or(piped).unwrap_or_default(),
            redirections: draft.redirections,
            joint,
            substituted_in: None,
            script: self.text.clone(),
            range,
        };
        let first = self.level.members.len();
        self.add(command);
        for inner in draft.substituted {
            self.output.script.commands[inner].substituted_in = self.level.members.get(first).copied();
        }
    }

    fn add(&mut self, mut command: Command) {
        // `unwrap` changes the command, so it cannot borrow a document from it.
        let input = take(&mut command.input);
        let text = match &input {
            Input::Text(text) => Some(text),
            Input::Pipe(from) => self.output.script.commands[*from].printed(),
            Input::Inherited => None,
        };
        let script = wrappers::unwrap(&mut command, text);
        let is_input_run = script.as_ref().zip(text).is_some_and(|(script, text)| *script == text.text);
        command.input = if is_input_run { Input::Inherited } else { input };
        match script {
            Some(script) if self.output.afford(script.len()) => return self.run_inner(&script, command),
            _ if command.program() == "git" => follow_git(&mut command),
            _ if command.joint != Joint::Pipe && command.host == self.scope.host => {
                self.scope.follow(&command, &mut self.variables);
            }
            _ => {}
        }
        let commands = &mut self.output.script.commands;
        self.level.last = Some(commands.len());
        self.level.members.push(commands.len());
        commands.push(command);
    }

    /// Lists the commands of a script that `shell` was given. This recurses once for each wrapper, and those are few.
    fn run_inner(&mut self, script: &str, shell: Command) {
        let home = self.scope.home.clone().filter(|_| shell.host == self.scope.host);
        let mut scope = Scope::at(shell.folder, home);
        (scope.host, scope.wrappers) = (shell.host, shell.wrappers);
        shell.variables.into_iter().for_each(|variable| scope.export(variable));
        let level = Level { joint: shell.joint, last: self.level.last, ..Level::default() };
        let members = Walk::new(script, scope, level, self.output).run(tokens(script));
        let first = self.level.members.len();
        self.level.last = members.last().copied().or(self.level.last);
        self.level.members.extend(members);
        let document = if let Input::Text(text) = shell.input { Some(text) } else { None };
        self.hand_down(first, document, &shell.redirections);
    }

    /// Gives the commands of a group its redirections, and the first of them its document.
    fn hand_down(&mut self, first: usize, mut document: Option<Word>, redirections: &[Redirection]) {
        let bytes: usize = redirections.iter().map(|it| 1 + it.operator.len() + size(&it.target)).sum();
        for member in &self.level.members[first..] {
            if (document.is_none() && redirections.is_empty()) || !self.output.afford(bytes) {
                return;
            }
            let command = &mut self.output.script.commands[*member];
            command.redirections.extend_from_slice(redirections);
            if let Some(document) = document.take().filter(|_| command.input == Input::Inherited) {
                command.input = Input::Text(document);
            }
        }
    }
}

/// Moves a git command to the folder that its `-C` options name.
fn follow_git(command: &mut Command) {
    let options = command.words.len() - command.git_words().len();
    for at in (1..options).filter(|at| command.words[at - 1].text == "-C") {
        let path = command.words[at].known().and_then(|path| paths::resolve(command.folder.as_deref(), path));
        command.folder = path.map(Arc::from);
    }
}

/// What a copy of a word takes.
fn size(word: &Word) -> usize {
    word.text.len() + word.substitutions.len() + word.outer_variables.len()
}
