//! The command line: flags, resolved once; one thin file per command; exit codes.

mod auditing;
mod clones;
mod commands;
mod flags;
mod help;
mod hints;
mod invocation;
mod masked_files;
mod needs;
mod out_dir;
mod output;
mod overwrite;
mod paging;
mod progress;
mod reading;
mod reporting;
mod session_views;
mod sharing;
mod sources;
mod status;
mod when;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches, Parser};
use status::{FAILED, Status, warn};

/// Deeply nested records are walked recursively.
const STACK_BYTES: usize = 16 << 20;

/// What archived coding-agent sessions cost, where their time went, and what the agent did
///
/// Reads the sessions of Claude Code, Codex, Pi, Gemini CLI, Copilot CLI and OpenCode, and the captures of Cortex and
/// Abyss. Files may be plain, gzipped, zstd or in tar files. A copy counts once, and whatever cannot be read is reported.
/// With no path, abyss reads the agents' own folders. `abyss COMMAND --help` gives a command's examples and flags.
#[derive(Parser)]
#[command(name = "abyss", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: flags::Global,
}

const EXAMPLES: &str = "\
Examples:
  abyss summary --by person,month archive/
  abyss report --since last-month --until last-month archive/
  abyss search 'login timeout' archive/

Exit status:
  0  done, perhaps with warnings
  1  search found nothing
  2  bad usage, a missing path, a failed write, or no session data in the input
  3  over budget (report, site), or a finding under --fail-on (audit)
  4  damaged input (check, --strict), or an unpriced call (--require-prices)";

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn run() -> ExitCode {
    let matches = help::laid_out(Cli::command()).try_get_matches();
    let outcome = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => execute(cli),
        Err(error) => match hints::for_error(&error) {
            Some(hint) => Err(anyhow!(hint)),
            None => error.exit(),
        },
    };
    match outcome {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            warn(&format!("{error:#}"));
            ExitCode::from(FAILED)
        }
    }
}

fn execute(cli: Cli) -> Result<Status> {
    status::set_quiet(cli.global.quiet);
    sharing::set_mask(&cli.global, cli.command.withholds_text());
    let threads = cli.global.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).use_current_thread().build_global()?;
    cli.command.run(&cli.global, Cli::command)
}
