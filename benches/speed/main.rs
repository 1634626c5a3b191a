//! Times the real binary against floors and a peer. `benches/README.md` gives the method and the current figures.

mod floor;
#[path = "../../tests/generate/mod.rs"]
mod generate;
mod inputs;
mod measure;
mod team;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use generate::Format;
use inputs::Input;
use measure::{Table, Work};

#[derive(Parser)]
struct Args {
    /// Measure only the groups with these names
    #[arg(value_parser = GROUPS.map(|(name, _)| name))]
    groups: Vec<String>,
    /// A folder with the same `.claude` and `.codex` in both `plain` and `gzip` [default: a seeded one]
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// A folder like --corpus with ten times the sessions
    #[arg(long, requires = "corpus")]
    tenfold: Option<PathBuf>,
    /// A folder with only those sessions of --corpus and --tenfold that are dated since 2025
    #[arg(long, requires = "corpus")]
    recent: Option<PathBuf>,
    /// A folder with a team's sessions in `archive` and its clone in `repo`, for `commits` and `blame`
    #[arg(long, value_name = "DIR")]
    team: Option<PathBuf>,
    /// The ccusage binary, to compare with
    #[arg(long)]
    ccusage: Option<PathBuf>,
    /// The binary of an earlier abyss, to compare with
    #[arg(long)]
    earlier: Option<PathBuf>,
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
    #[command(subcommand)]
    chore: Option<Chore>,
}

/// What runs in a process of its own: floors, to be timed like abyss, and all that needs much memory, because a
/// child's peak is never reported below its parent's.
#[derive(Subcommand)]
enum Chore {
    #[command(hide = true)]
    Inflate { path: PathBuf },
    #[command(hide = true)]
    Parse { path: PathBuf },
    #[command(hide = true)]
    Select { path: PathBuf },
    #[command(hide = true)]
    List { path: PathBuf },
    #[command(hide = true)]
    Make { input: Input, path: PathBuf, corpus: Option<PathBuf> },
}

type Group = fn(&Bench) -> Result<()>;

const GROUPS: [(&str, Group); 10] = [
    ("summary", Bench::summary),
    ("commands", Bench::commands),
    ("catalog", Bench::catalog),
    ("pages", Bench::pages),
    ("one-file", Bench::one_file),
    ("small", Bench::small),
    ("tenfold", Bench::tenfold),
    ("formats", Bench::formats),
    ("cortex", Bench::cortex),
    ("commits", Bench::commits),
];

fn main() -> Result<()> {
    let args = Args::parse();
    match &args.chore {
        Some(Chore::Inflate { path }) => floor::inflate(path),
        Some(Chore::Parse { path }) => floor::parse(path),
        Some(Chore::Select { path }) => floor::select(path),
        Some(Chore::List { path }) => floor::list(path),
        Some(Chore::Make { input, path, corpus }) => input.make(path, corpus.as_deref()),
        None => {
            let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
            let bench = Bench { table: Table::new(args.rounds.into()), scratch: scratch.path().to_owned(), args };
            let is_wanted = |name: &str| bench.args.groups.is_empty() || bench.args.groups.iter().any(|it| it == name);
            GROUPS.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, group)| group(&bench))
        }
    }
}

struct Bench {
    args: Args,
    scratch: PathBuf,
    table: Table,
}

fn abyss(line: &str, path: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_abyss"));
    command.args(line.split(' ')).arg(path).env_remove("ABYSS_CATALOG");
    command
}

fn chore(line: &str, path: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(line.split(' ')).arg(path);
    Ok(command)
}

/// A time means nothing if the work was not done.
fn ensure_tokens(path: &Path, expected: u64) -> Result<()> {
    let found = tokens(path)?;
    ensure!(found == expected, "{} gives {found} tokens, not {expected}", path.display());
    Ok(())
}

fn tokens(path: &Path) -> Result<u64> {
    let summary: serde_json::Value = serde_json::from_slice(&abyss("summary --json", path).output()?.stdout)?;
    summary["total"]["total_tokens"].as_u64().context("a summary has a total")
}

fn commits(line: &str, team: &Path) -> Command {
    let mut command = abyss(line, &team.join("archive"));
    command.arg("--git").arg(team.join("repo"));
    command
}

fn commit_rows(team: &Path) -> Result<Vec<serde_json::Value>> {
    let mut result: serde_json::Value = serde_json::from_str(&team::output(&mut commits("commits --json", team))?)?;
    Ok(serde_json::from_value(result["rows"].take())?)
}

const SUMMARY: &str = "summary --by day,model";

impl Bench {
    fn made(&self, input: Input) -> Result<PathBuf> {
        let path = self.scratch.join(input.name());
        if !path.exists() {
            let corpus = if matches!(input, Input::OneFile | Input::Tar) { Some(self.corpus()?) } else { None };
            let made = chore(&format!("make {}", input.name()), &path)?.args(corpus).status()?;
            ensure!(made.success(), "cannot make {}", path.display());
        }
        Ok(path)
    }

    fn corpus(&self) -> Result<PathBuf> {
        self.args.corpus.as_ref().map_or_else(|| self.made(Input::Corpus), |corpus| Ok(fs::canonicalize(corpus)?))
    }

    fn summary(&self) -> Result<()> {
        let (plain, gzip) = (self.corpus()?.join("plain"), self.corpus()?.join("gzip"));
        ensure_tokens(&gzip, tokens(&plain)?)?;
        let inflating = Work::of("inflating it", chore("inflate", &gzip)?);
        self.table.compare(
            Work::of("`summary`, gzipped", abyss(SUMMARY, &gzip)).within_mib(50.0),
            inflating,
            Some(2.0),
        )?;
        for (name, folder, limit) in [("`summary`, gzipped", gzip, 0.55), ("`summary`, plain", plain, 0.32)] {
            if let Some(peer) = self.peer()? {
                self.table.compare(Work::of(name, abyss(SUMMARY, &folder)), peer, Some(limit))?;
            }
            if let Some(earlier) = &self.args.earlier {
                let mut command = Command::new(earlier);
                command.args(SUMMARY.split(' ')).arg(&folder).env_remove("ABYSS_CATALOG");
                let work = Work::of(name, abyss(SUMMARY, &folder)).within_mib(50.0);
                self.table.compare(work, Work::of("the earlier abyss", command), Some(1.0))?;
            }
        }
        Ok(())
    }

    fn peer(&self) -> Result<Option<Work>> {
        let Some(ccusage) = &self.args.ccusage else { return Ok(None) };
        let plain = self.corpus()?.join("plain");
        let mut peer = Command::new(ccusage);
        peer.args(["daily", "--offline", "--json"]).env_clear().env("HOME", &self.scratch);
        peer.env("CLAUDE_CONFIG_DIR", plain.join(".claude")).env("CODEX_HOME", plain.join(".codex"));
        Ok(Some(Work::of("ccusage on the plain copy", peer)))
    }

    fn catalog(&self) -> Result<()> {
        const REPORT: &str = "report --since 2025-01-01";
        let gzip = self.corpus()?.join("gzip");
        let catalog = self.scratch.join("catalog");
        let with_catalog = |name: &str, line: &str, path: &Path| {
            let mut command = abyss(line, path);
            command.arg("--catalog").arg(&catalog);
            Work::of(name, command)
        };
        let first = with_catalog("`summary`, building the catalog", SUMMARY, &gzip).after_removing(catalog.clone());
        self.table.compare(first, Work::of("without one", abyss(SUMMARY, &gzip)), Some(1.3))?;
        let warm =
            [(SUMMARY, "`summary`", 0.12), ("report --no-text", "`report --no-text`", 0.3), ("tools", "`tools`", 0.2)];
        for (line, name, limit) in warm {
            let mut work = with_catalog(&format!("{name}, warm catalog"), line, &gzip);
            if line == SUMMARY {
                work = work.within_mib(30.0);
            }
            match self.peer()? {
                Some(peer) => self.table.compare(work, peer, Some(limit))?,
                None => self.table.compare(work, Work::of("without one", abyss(line, &gzip)), None)?,
            }
        }
        let corpus_bytes: u64 = floor::files(&gzip)?.iter().map(|(_, size)| size).sum();
        let share = catalog.metadata()?.len() as f64 / corpus_bytes as f64;
        let verdict = if share > 0.1 { ", **missed**" } else { "" };
        println!("| the catalog's size, with activity | the gzipped corpus | {share:.3} | 0.1{verdict} | | | |");
        self.table.repeated(3).compare(
            with_catalog("`audit` of the recent 3%, warm catalog", "audit --since 2025-01-01", &gzip),
            with_catalog("`report` of the same", REPORT, &gzip),
            Some(2.0),
        )?;
        let recent = match (&self.args.corpus, &self.args.recent) {
            (_, Some(recent)) => recent.clone(),
            (None, None) => self.made(Input::Recent)?.join("gzip"),
            (Some(_), None) => return Ok(()),
        };
        let alone = || Work::of("the same on those files alone", abyss(REPORT, &recent));
        self.table.repeated(3).compare(
            with_catalog("`report` of the recent 3%, warm catalog", REPORT, &gzip),
            alone(),
            Some(2.0),
        )?;
        let Some(tenfold) = self.args.tenfold.as_ref().map(|tenfold| tenfold.join("gzip")) else { return Ok(()) };
        let listing = || chore("list", &tenfold).map(|command| Work::of("listing all files", command));
        fs::remove_file(&catalog)?;
        let work = with_catalog("the same in the tenfold corpus", REPORT, &tenfold).within_mib(100.0);
        self.table.compare(work, alone().plus(listing()?), Some(2.0))?;
        let work = with_catalog("`summary` of the tenfold corpus, warm catalog", SUMMARY, &tenfold).within_mib(60.0);
        self.table.compare(work, listing()?, None)
    }

    fn pages(&self) -> Result<()> {
        let gzip = self.corpus()?.join("gzip");
        for (place, is_new) in [("over its earlier pages", false), ("into a new folder", true)] {
            let into_folder = |line: &str| {
                let (mut command, folder) = (abyss(line, &gzip), self.scratch.join(line));
                command.arg("--out-dir").arg(&folder);
                let work = Work::of(&format!("`{line}`, {place}"), command);
                if is_new { work.after_removing(folder) } else { work }
            };
            self.table.compare(into_folder("site"), into_folder("trajectory --format html"), Some(1.5))?;
        }
        let trajectory = || Work::of("`trajectory`", abyss("trajectory", &gzip));
        self.table.compare(
            Work::of("`trajectory --redact`", abyss("trajectory --redact", &gzip)),
            trajectory(),
            Some(1.5),
        )?;
        let of_tar = Work::of("`trajectory --json`, one tar file", abyss("trajectory --json", &self.made(Input::Tar)?));
        self.table.compare(of_tar, Work::of("the folder", abyss("trajectory --json", &gzip)), None)
    }

    fn commands(&self) -> Result<()> {
        let gzip = self.corpus()?.join("gzip");
        let limits = [
            ("timeline --format jsonl", 3.0),
            ("spend", 2.5),
            ("report", 2.0),
            ("audit", 4.0),
            ("search zyzzyva", 1.5),
            ("search the", 4.0),
        ];
        for (line, limit) in limits {
            let summary = Work::of("`summary`", abyss(SUMMARY, &gzip));
            self.table.compare(Work::of(&format!("`{line}`"), abyss(line, &gzip)), summary, Some(limit))?;
        }
        Ok(())
    }

    fn one_file(&self) -> Result<()> {
        let file = self.made(Input::OneFile)?;
        ensure_tokens(&file, tokens(&self.corpus()?.join("gzip"))?)?;
        let work = Work::of("`summary`, the corpus as one gzipped file", abyss(SUMMARY, &file));
        self.table.compare(work, Work::of("inflating it", chore("inflate", &file)?), Some(1.3))
    }

    fn small(&self) -> Result<()> {
        let file = floor::median_transcript(&self.corpus()?.join("gzip"))?;
        for command in ["summary", "timeline"] {
            let name = format!("`{command}`, one session of {} kB gzipped", file.metadata()?.len() / 1000);
            let allowance = Work::allowance(abyss("--version", &file), file.clone());
            self.table.repeated(30).compare(Work::of(&name, abyss(command, &file)), allowance, Some(1.0))?;
        }
        Ok(())
    }

    fn tenfold(&self) -> Result<()> {
        let (small, large) = match (&self.args.corpus, &self.args.tenfold) {
            (Some(corpus), Some(tenfold)) => (corpus.clone(), tenfold.clone()),
            _ => (self.made(Input::Tenth)?, self.made(Input::Corpus)?),
        };
        let work = Work::of("`summary`, ten times the sessions", abyss(SUMMARY, &large.join("gzip"))).within_mib(250.0);
        self.table.compare(work, Work::of("`summary`", abyss(SUMMARY, &small.join("gzip"))), Some(11.0))
    }

    fn formats(&self) -> Result<()> {
        for format in Format::every() {
            let folder = self.made(Input::Formats)?.join(format.name());
            ensure_tokens(&folder, inputs::tokens_in_each_format())?;
            let work = Work::of(&format!("`summary`, seeded {}", format.name()), abyss(SUMMARY, &folder));
            let is_simple = matches!(format, Format::Pi | Format::GeminiCli | Format::CopilotCli | Format::OpenCode);
            self.table.compare(
                work,
                Work::of("decompressing it", chore("inflate", &folder)?),
                is_simple.then_some(3.0),
            )?;
        }
        let database = self.made(Input::Database)?.join("opencode.db");
        ensure_tokens(&database, inputs::tokens_in_each_format())?;
        let work = Work::of("`summary`, seeded opencode database", abyss(SUMMARY, &database));
        self.table.compare(work, Work::of("selecting its rows", chore("select", &database)?), Some(2.0))
    }

    fn commits(&self) -> Result<()> {
        let (small, large) = (self.made(Input::Team)?, self.made(Input::TenfoldTeam)?);
        let linked = commit_rows(&large)?.iter().filter(|row| row["agent_lines"].as_u64() > Some(0)).count() as u64;
        let made = inputs::TEAM_SESSIONS * 10 * team::COMMITS_PER_SESSION;
        ensure!(linked == made, "{linked} of {made} seeded commits have agent lines");
        let work = Work::of("`commits`, ten times the commits and sessions", commits("commits", &large));
        self.table.compare(work, Work::of("`commits`", commits("commits", &small)), Some(12.0))?;
        self.args.team.as_ref().map_or(Ok(()), |team| self.real_team(&fs::canonicalize(team)?))
    }

    fn real_team(&self, team: &Path) -> Result<()> {
        let (archive, repo, ids) = (team.join("archive"), team.join("repo"), self.scratch.join("commit-ids"));
        let rows = commit_rows(team)?;
        fs::write(
            &ids,
            rows.iter().filter_map(|row| row["commit"].as_str()).flat_map(|id| [id, "\n"]).collect::<String>(),
        )?;
        let allowance = Work::of("`summary`", abyss(SUMMARY, &archive)).times(4);
        self.table.compare(
            Work::of("`commits`, a team", commits("commits", team)).within_mib(200.0),
            allowance.plus(Work::of("git's own time", team::reading(&repo, &ids))),
            Some(1.0),
        )?;
        let file = team::busiest_file(&repo)?;
        let mut git_blame = team::git(&repo);
        git_blame.args(["blame", "--no-textconv", "--porcelain", "HEAD", "--", &file]);
        let (mut blame, mut summary) = (abyss("blame", &repo.join(&file)), abyss(SUMMARY, &archive));
        let catalog = self.scratch.join("team-catalog");
        blame.arg(&archive).arg("--catalog").arg(&catalog);
        summary.arg("--catalog").arg(&catalog);
        self.table.compare(
            Work::of("`blame` of its most changed file, warm catalog", blame),
            Work::of("`git blame`", git_blame).times(3).plus(Work::of("a warm `summary`", summary)),
            Some(1.0),
        )
    }

    fn cortex(&self) -> Result<()> {
        let made = self.made(Input::Cortex)?;
        for (folder, history) in [("short", "a short"), ("long", "a long")] {
            let (folder, name) = (made.join(folder), format!("`timeline`, 6,000 Cortex events with {history} history"));
            let parsing = Work::of("decompressing and parsing it", chore("parse", &folder)?);
            self.table.repeated(3).compare(Work::of(&name, abyss("timeline", &folder)), parsing, Some(1.5))?;
        }
        Ok(())
    }
}
