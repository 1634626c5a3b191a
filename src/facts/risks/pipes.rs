//! Where a command's output goes.

use super::Context;
use crate::shell::{Command, Input};

/// How many later commands, and how many stages of a pipeline, a rule looks at. This keeps a long script linear.
const MAX_LATER: usize = 128;
const MAX_STAGES: usize = 16;

impl<'a> Context<'a> {
    /// The commands that follow this one.
    pub fn later(&self) -> impl Iterator<Item = Context<'a>> {
        let commands = self.script.commands.iter().enumerate().skip(self.position + 1).take(MAX_LATER);
        commands.map(|(position, command)| Context { command, position, ..*self })
    }

    /// This command, and those that its output is piped through, in order.
    pub fn pipeline(&self) -> impl Iterator<Item = Context<'a>> {
        let reader = |writer: &Context<'a>| {
            let is_reader = |later: &Context| later.command.input == Input::Pipe(writer.position);
            writer.later().find(is_reader).filter(|_| output_file(writer.command).is_none())
        };
        std::iter::successors(Some(Context { ..*self }), reader).take(MAX_STAGES)
    }
}

/// The file that a command's output is redirected to.
pub fn output_file(command: &Command) -> Option<&str> {
    let target = &*command.redirections.iter().rfind(|it| it.takes_output())?.target.text;
    (!matches!(target, "1" | "2" | "/dev/stdout" | "/dev/stderr" | "/dev/tty")).then_some(target)
}

/// Whether a list of words, separated by spaces, has this one.
pub fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|item| item == word)
}
