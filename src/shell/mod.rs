//! Reads a shell command into the simple commands that it runs. Nothing is run, and no file is looked at.
//!
//! `plain` or `grammar` turns the text into tokens, and `walk` follows these as a shell would. Time and memory are
//! linear in the text: whatever could grow faster, such as a loop or a variable that doubles, has a limit.

mod command;
mod grammar;
mod paths;
mod plain;
mod quick;
mod scope;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod walk;
mod words;
mod wrappers;

pub use command::{Command, Host, Input, Joint, Redirection, Script, Variable, Word, Wrapper};
pub use paths::{below_home, resolve};
pub use quick::is_quick;

/// `folder` is where the command starts. Without one, folders are relative to `.`.
pub fn parse(command: &str, folder: Option<&str>) -> Script {
    walk::script(command, folder)
}
