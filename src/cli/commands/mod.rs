//! The commands, a file each: help, flags, and the few lines that join an analysis to its rendering.

mod audit;
mod blame;
mod cache;
mod calls;
mod check;
mod commits;
mod event;
mod limits;
mod manual;
mod outline;
mod pack;
mod report;
mod search;
mod sessions;
mod show;
mod site;
mod spend;
mod summary;
mod time;
mod timeline;
mod tools;
mod trajectory;

use anyhow::Result;
use clap::Subcommand;

use super::flags::Global;
use crate::cli::status::Status;

#[derive(Subcommand)]
pub enum Command {
    Summary(summary::Summary),
    Spend(spend::Spend),
    Commits(commits::Commits),
    Audit(audit::Audit),
    Sessions(sessions::Sessions),
    Calls(calls::Calls),
    Show(show::Show),
    Timeline(timeline::Timeline),
    Trajectory(trajectory::Trajectory),
    Outline(outline::Outline),
    Event(event::Event),
    Search(search::Search),
    Time(time::Time),
    Tools(tools::Tools),
    Cache(cache::Cache),
    Limits(limits::Limits),
    Report(report::Report),
    Blame(blame::Blame),
    Site(site::Site),
    Pack(pack::Pack),
    Check(check::Check),
    Man(manual::Man),
    Completions(manual::Completions),
}

impl Command {
    pub(super) fn withholds_text(&self) -> bool {
        match self {
            Command::Report(command) => command.report.no_text,
            Command::Site(command) => command.report.no_text,
            _ => false,
        }
    }

    /// `definition` makes the whole command line's, for the commands that document it.
    pub(super) fn run(&self, global: &Global, definition: fn() -> clap::Command) -> Result<Status> {
        match self {
            Command::Summary(command) => command.run(global),
            Command::Spend(command) => command.run(global),
            Command::Commits(command) => command.run(global),
            Command::Audit(command) => command.run(global),
            Command::Limits(command) => command.run(global),
            Command::Sessions(command) => command.run(global),
            Command::Calls(command) => command.run(global),
            Command::Show(command) => command.run(global),
            Command::Timeline(command) => command.run(global),
            Command::Trajectory(command) => command.run(global),
            Command::Outline(command) => command.run(global),
            Command::Event(command) => command.run(global),
            Command::Search(command) => command.run(global),
            Command::Time(command) => command.run(global),
            Command::Tools(command) => command.run(global),
            Command::Cache(command) => command.run(global),
            Command::Report(command) => command.run(global),
            Command::Site(command) => command.run(global),
            Command::Pack(command) => command.run(global),
            Command::Blame(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Man(command) => command.run(definition()),
            Command::Completions(command) => command.run(definition()),
        }
    }
}
