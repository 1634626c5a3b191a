//! The commands, a file each: help, flags, and the few lines that join an analysis to its rendering.

mod calls;
mod sessions;
mod summary;
mod timeline;

use anyhow::Result;
use clap::Subcommand;

use super::Status;
use super::flags::Global;

#[derive(Subcommand)]
pub enum Command {
    Summary(summary::Summary),
    Sessions(sessions::Sessions),
    Calls(calls::Calls),
    Timeline(timeline::Timeline),
}

impl Command {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        match self {
            Command::Summary(command) => command.run(global),
            Command::Sessions(command) => command.run(global),
            Command::Calls(command) => command.run(global),
            Command::Timeline(command) => command.run(global),
        }
    }
}
