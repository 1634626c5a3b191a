//! Seeded, invented conversations, written in every format. The tests and the benchmarks share them.
//!
//! A [`Script`] says what happened, so what abyss should find in the files is known without running it.

mod captures;
mod claude_messages;
mod claude_stream;
mod codex_exec;
pub mod opencode;
mod simple;
mod transcripts;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

const FIRST_DAY_MS: i64 = 1_790_000_000_000;
const WORDS: &str = "the a of to in is for and that with if let fn return error test value result file line parse \
    request config cache retry timeout buffer token session module index server client string option match struct \
    import async await handler worker queue schema migration deadline 缓存 naïve src/lib.rs => { } ( ) ; \"ok\" <T>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ClaudeCode,
    Codex,
    Pi,
    GeminiCli,
    CopilotCli,
    OpenCode,
    Cortex,
    AbyssEvents,
    ClaudeStream,
    CodexExec,
}

impl Format {
    pub const ALL: [Format; 9] = [
        Format::ClaudeCode,
        Format::Codex,
        Format::Pi,
        Format::GeminiCli,
        Format::CopilotCli,
        Format::OpenCode,
        Format::Cortex,
        Format::AbyssEvents,
        Format::ClaudeStream,
    ];

    /// `ALL`, and the formats that keep too little of a script for most tests: no prompts, calls or times.
    pub fn every() -> impl Iterator<Item = Format> {
        Format::ALL.into_iter().chain([Format::CodexExec])
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::ClaudeCode => "claude-code",
            Format::Codex => "codex",
            Format::Pi => "pi",
            Format::GeminiCli => "gemini-cli",
            Format::CopilotCli => "copilot-cli",
            Format::OpenCode => "opencode",
            Format::Cortex => "cortex",
            Format::AbyssEvents => "abyss-events",
            Format::ClaudeStream => "claude-stream",
            Format::CodexExec => "codex-exec",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub turns: usize,
    /// Of the main agent. All but the last ask for a tool.
    pub calls_per_turn: usize,
    pub subagents: usize,
    pub calls_per_subagent: usize,
    /// The main agent forgets its history after this many turns.
    pub remembered_turns: usize,
    pub words_per_output: usize,
}

pub struct Script {
    pub id: String,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub id: String,
    pub subagent: Option<String>,
    pub turn: usize,
    pub start_ms: i64,
    pub end_ms: i64,
    /// Its request holds no earlier call.
    pub opens_history: bool,
    pub prompt: Option<String>,
    pub reply: String,
    pub tool: Option<Tool>,
    /// Input, cache reads, cache writes and output.
    pub tokens: [u64; 4],
}

pub struct Tool {
    pub id: String,
    pub name: &'static str,
    pub input: Value,
    pub output: String,
    pub end_ms: i64,
    pub child: Option<String>,
}

struct Author {
    random: Rng,
    words: Vec<&'static str>,
    shape: Shape,
    now_ms: i64,
    calls: Vec<Call>,
}

impl Script {
    pub fn new(seed: u64, shape: Shape) -> Script {
        let mut random = Rng::with_seed(seed);
        let id = format!("{:08x}-0000-4000-8000-{seed:012x}", random.u32(..));
        let now_ms = FIRST_DAY_MS + random.i64(0..30 * 86_400_000);
        let mut author = Author { random, words: WORDS.split(' ').collect(), shape, now_ms, calls: Vec::new() };
        for turn in 0..shape.turns {
            author.now_ms += author.random.i64(5000..90_000);
            let spawns = shape.subagents * (turn + 1) / shape.turns - shape.subagents * turn / shape.turns;
            author.work(None, turn, shape.calls_per_turn + spawns, spawns);
        }
        Script { id, calls: author.calls }
    }

    pub fn tokens(&self) -> u64 {
        self.calls.iter().flat_map(|call| call.tokens).sum()
    }

    /// Each file's path and plain text.
    pub fn files(&self, format: Format) -> Vec<(String, String)> {
        match format {
            Format::ClaudeCode => transcripts::claude_code(self),
            Format::ClaudeStream => vec![(format!("ci/{}.jsonl", self.id), claude_stream::printed(self))],
            Format::Codex => transcripts::codex(self),
            Format::CodexExec => codex_exec::runs(self),
            Format::Pi => simple::pi(self),
            Format::GeminiCli => simple::gemini_cli(self),
            Format::CopilotCli => simple::copilot_cli(self),
            Format::OpenCode => opencode::exports(self),
            Format::Cortex => vec![(format!("data/{}/20260921-100000.jsonl", self.id), captures::cortex(self))],
            Format::AbyssEvents => vec![(format!("{}.events.jsonl", self.id), captures::abyss_events(self))],
        }
    }
}

impl Author {
    /// Its first word makes it unlike any other.
    fn text(&mut self, words: usize) -> String {
        let mut text = format!("n{:x}", self.random.u64(..));
        for at in 0..self.random.usize(words / 2..=words * 3 / 2) {
            text.push(if at % 12 == 11 { '\n' } else { ' ' });
            let most_likely = self.random.usize(..self.words.len()).min(self.random.usize(..self.words.len()));
            text += self.words[most_likely];
        }
        text
    }

    fn work(&mut self, subagent: Option<&str>, turn: usize, calls: usize, spawns: usize) {
        for at in 0..calls {
            let (id, start_ms) = (format!("{:016x}", self.random.u64(..)), self.now_ms);
            self.now_ms += self.random.i64(800..9000);
            let call = Call {
                subagent: subagent.map(str::to_owned),
                turn,
                start_ms,
                end_ms: self.now_ms,
                opens_history: at == 0 && (subagent.is_some() || turn.is_multiple_of(self.shape.remembered_turns)),
                prompt: (at == 0).then(|| self.text(30)),
                reply: self.text(40),
                tool: None,
                tokens: [1..40, 9000..90_000, 0..3000, 20..900].map(|range| self.random.u64(range)),
                id,
            };
            let place = self.calls.len();
            self.calls.push(call);
            self.calls[place].tool = (at + 1 < calls).then(|| self.tool(turn, at < spawns));
        }
    }

    fn tool(&mut self, turn: usize, spawns: bool) -> Tool {
        let child = spawns.then(|| format!("a{:016x}", self.random.u64(..)));
        let (mut output, what) = (self.text(self.shape.words_per_output), self.text(4));
        self.now_ms += self.random.i64(20..4000);
        let (name, input) = match &child {
            Some(child) => {
                self.work(Some(child), turn, self.shape.calls_per_subagent, 0);
                self.now_ms += 50;
                output += &format!("\nagentId: {child}");
                ("Agent", json!({"description": what, "subagent_type": "Explore"}))
            }
            None if self.random.bool() => ("Bash", json!({"command": what})),
            None => ("Grep", json!({"pattern": what})),
        };
        Tool { id: format!("toolu_{:016x}", self.random.u64(..)), name, input, output, end_ms: self.now_ms, child }
    }
}

fn at(ms: i64) -> String {
    Timestamp::from_millisecond(ms).unwrap().to_string()
}

fn push_line(text: &mut String, record: &Value) {
    text.extend([&record.to_string(), "\n"]);
}
