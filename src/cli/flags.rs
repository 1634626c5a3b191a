//! The flags that commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, value_parser};
use regex::Regex;

use crate::analysis::choice::Choice;
use crate::analysis::dimension::Dimension;
use crate::analysis::filter::Filter;
use crate::formats;
use crate::render::write::format::Format;
use crate::session::{ItemKind, Window};

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct Global {
    /// Time zone that cuts days and shows times, such as Europe/Berlin [default: the system's]
    #[arg(short = 'z', long, global = true, value_name = "ZONE")]
    pub timezone: Option<String>,
    /// The time that `today`, `yesterday` and `7d` count from [default: the clock]
    #[arg(long, global = true, value_name = "TIME")]
    pub now: Option<String>,
    /// Threads to use; the output never depends on it [default: one per core]
    #[arg(short = 'j', long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Width of tables and charts [default: $COLUMNS, the terminal's, or 120]
    #[arg(long, global = true, value_name = "COLUMNS", value_parser = value_parser!(u16).range(20..))]
    pub width: Option<u16>,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Give no notes on standard error; damage is still reported
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Replace keys, passwords, e-mail addresses and home folders by markers
    #[arg(long, global = true)]
    pub redact: bool,
    /// Redact, and replace what this matches too
    #[arg(long, global = true, value_name = "REGEX", value_parser = Regex::new)]
    pub redact_pattern: Vec<Regex>,
}

/// What to read, and which part of it.
#[derive(Args)]
pub struct Input {
    /// Files, folders, or - for standard input [default: the agents' own folders]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Only this program, such as claude-code or codex
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    pub agent: Vec<String>,
    /// Only this provider, such as anthropic or openai
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    pub provider: Vec<String>,
    /// Only this model, by its exact name
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    pub model: Vec<String>,
    /// Only this repository, with its worktrees and everyone's checkouts
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    pub repo: Vec<String>,
    /// Only this person, named by the first folder under PATH
    #[arg(long, alias = "folder", value_name = "NAME", help_heading = "Filters")]
    pub person: Vec<String>,
    /// Only this one working directory, by its path or its last component
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    pub project: Vec<String>,
    /// Only this session, by its id or a unique prefix
    #[arg(long, value_name = "ID", help_heading = "Filters")]
    pub session: Vec<String>,
    /// From this time on: RFC 3339, '2026-10-08 14:30', 2026-10-08, 2026-10, 2026-W41, today, yesterday, last-week,
    /// last-month, or 7d (ago)
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    pub since: Option<String>,
    /// Up to this time; a day, week or month is included whole
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    pub until: Option<String>,

    /// Read only this format
    #[arg(long, value_name = "FORMAT", help_heading = "Input", value_parser = PossibleValuesParser::new(formats::format_names()))]
    pub input_format: Option<String>,
    /// Exit with 4 if any session data is damaged or unreadable
    #[arg(long, help_heading = "Input")]
    pub strict: bool,
    /// Keep what is learnt of each file here, and next time read only what has changed
    #[arg(long, value_name = "FILE", help_heading = "Input", env = "ABYSS_CATALOG", hide_env_values = true)]
    pub catalog: Option<OsString>,
    /// Prices in LiteLLM's format, which override the embedded ones
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub prices: Option<PathBuf>,
    /// Your own names for repositories, as CSV: the start of a path, and a name
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub repo_map: Option<PathBuf>,
    /// Exit with 4 if any call has no price
    #[arg(long, help_heading = "Input")]
    pub require_prices: bool,
}

impl Input {
    pub fn filter(&self, window: Window) -> Filter {
        Filter {
            agents: self.agent.clone(),
            providers: self.provider.clone(),
            models: self.model.clone(),
            projects: self.project.clone(),
            repos: self.repo.clone(),
            folders: self.person.clone(),
            sessions: self.session.clone(),
            window,
        }
    }
}

/// The input of a command that is no view of single sessions, where `--from` and `--to` are only other names.
#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub input: Input,
    /// Like --since, for absolute times
    #[arg(long, value_name = "TIME", help_heading = "Filters", conflicts_with = "since", allow_hyphen_values = true)]
    pub from: Option<String>,
    /// Like --until, for absolute times
    #[arg(long, value_name = "TIME", help_heading = "Filters", conflicts_with = "until", allow_hyphen_values = true)]
    pub to: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Output format [default: by the extension of -o, else table]
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(&[]))]
    pub format: Option<Format>,
    /// Short for --format json
    #[arg(long, conflicts_with_all = ["format", "csv"])]
    pub json: bool,
    /// Short for --format csv
    #[arg(long, conflicts_with = "format")]
    pub csv: bool,
    /// Write to this file, which is replaced only once the result is complete
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Repricing {
    /// Price the same tokens at this model's rates
    #[arg(long, value_name = "NAME")]
    pub as_model: Option<String>,
}

/// Which items of a conversation.
#[derive(Args)]
pub struct Items {
    /// Only items of this kind; error is a request that failed
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser())]
    kind: Vec<ItemKind>,
    /// Only calls of this tool, or scripts that ran it
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    tool: Vec<String>,
    /// Only tools and requests that failed
    #[arg(long)]
    failed: bool,
}

impl Items {
    pub fn choice(&self) -> Choice {
        Choice { kinds: self.kind.clone(), tools: self.tool.clone(), only_failed: self.failed }
    }
}

/// Accepts the common formats and a command's own.
pub fn format_parser(own: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
    let names: Vec<_> = Format::COMMON.iter().chain(own).map(|format| format.name()).collect();
    named(names, || Format::all().map(|format| (format.name(), format)).collect())
}

/// Accepts the dimensions that whole calls have.
pub fn dimension_parser() -> impl TypedValueParser<Value = Dimension> {
    dimensions(Dimension::all().filter(|dimension| !dimension.divides_calls()))
}

pub fn dimensions<D: Iterator<Item = Dimension>>(offered: D) -> impl TypedValueParser<Value = Dimension> + use<D> {
    PossibleValuesParser::new(offered.map(dimension_value)).try_map(|word| dimension_of(&word).ok_or("unknown name"))
}

/// Help offers a dimension's name, and its key works as well.
pub fn dimension_value(dimension: Dimension) -> PossibleValue {
    PossibleValue::new(dimension.name()).alias(dimension.key())
}

pub fn dimension_of(word: &str) -> Option<Dimension> {
    Dimension::all().find(|dimension| dimension_value(*dimension).matches(word, false))
}

pub fn kind_parser() -> impl TypedValueParser<Value = ItemKind> {
    named(ItemKind::ALL.map(ItemKind::name).to_vec(), || ItemKind::ALL.map(|kind| (kind.name(), kind)).to_vec())
}

/// Accepts `names`, and looks their values up in `values`.
pub fn named<T: Copy + Send + Sync + 'static>(
    names: Vec<&'static str>,
    values: fn() -> Vec<(&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(move |name| {
        values().into_iter().find(|(known, _)| *known == name).map(|(_, value)| value).ok_or("unknown name")
    })
}
