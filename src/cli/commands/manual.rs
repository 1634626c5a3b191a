//! The manual pages and shell completions, made from the same definition as `--help`.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use clap::Args;
use clap_complete::Shell;
use clap_mangen::roff::{Roff, roman};

use crate::cli::help;
use crate::cli::output::Sink;
use crate::cli::status::Status;

/// Print a manual page, or write them all
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss man timeline | man -l -
  abyss man --out-dir ~/.local/share/man/man1")]
pub struct Man {
    /// The command whose page to print [default: the overview]
    command: Option<String>,
    /// Write every page into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    out_dir: Option<PathBuf>,
}

impl Man {
    pub(super) fn run(&self, root: clap::Command) -> Result<Status> {
        let mut root = root.disable_help_subcommand(true);
        root.build();
        let write = |command: &clap::Command, path: Option<PathBuf>| {
            let mut sink = Sink::open(path.as_deref())?;
            sink.write(|out| write_page(command, out))?;
            sink.finish(false)
        };
        match (&self.out_dir, &self.command) {
            (Some(folder), _) => {
                fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
                for command in [&root].into_iter().chain(root.get_subcommands()) {
                    let name = command.get_display_name().unwrap_or(command.get_name());
                    write(command, Some(folder.join(format!("{name}.1"))))?;
                }
            }
            (None, Some(name)) => {
                write(root.find_subcommand(name).with_context(|| format!("there is no command {name}"))?, None)?
            }
            (None, None) => write(&root, None)?,
        }
        Ok(Status::Done)
    }
}

/// The blocks at the end of `--help` become sections of their own, whose lines stay as they are.
fn write_page(command: &clap::Command, out: &mut dyn io::Write) -> io::Result<()> {
    let plain = command.clone().after_help(None::<&str>).mut_subcommands(|command| command.hide(true));
    let mut page = Vec::new();
    clap_mangen::Man::new(plain).source(concat!("abyss ", env!("CARGO_PKG_VERSION"))).render(&mut page)?;
    let commands = if command.has_subcommands() { commands_section(command) } else { String::new() };
    let page = String::from_utf8_lossy(&page).replacen(".SH OPTIONS", &(commands + ".SH OPTIONS"), 1);
    out.write_all(page.as_bytes())?;
    let mut sections = Roff::new();
    let blocks = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for (title, lines) in blocks.split("\n\n").filter_map(|block| block.split_once(":\n")) {
        sections.control("SH", [title.to_uppercase().as_str()]).control("nf", []);
        lines.lines().for_each(|line| _ = sections.text([roman(line.trim_start())]));
        sections.control("fi", []);
    }
    sections.to_writer(out)
}

fn commands_section(root: &clap::Command) -> String {
    let mut section = Roff::new();
    section.control("SH", ["COMMANDS"]);
    for (heading, commands) in help::groups(root) {
        section.control("SS", [heading]);
        for (name, summary) in commands {
            section.control("TP", []).text([roman(format!("abyss-{name}(1)"))]).text([roman(summary)]);
        }
    }
    section.to_roff()
}

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss completions bash > ~/.local/share/bash-completion/completions/abyss
  abyss completions fish > ~/.config/fish/completions/abyss.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(&self, mut root: clap::Command) -> Result<Status> {
        // The generator panics on a failed write, so it writes to memory.
        let mut script = Vec::new();
        let mut sink = Sink::open(None)?;
        clap_complete::generate(self.shell, &mut root, "abyss", &mut script);
        sink.write(|out| io::Write::write_all(out, &script))?;
        sink.finish(false)?;
        Ok(Status::Done)
    }
}
