use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::cli::flags::{Global, Output, Selection};
use crate::cli::invocation::Invocation;
use crate::cli::needs::{FilterUnit, Needs};
use crate::cli::status::{Status, warn};
use crate::render::write::format::Format;
use crate::render::write::json;
use crate::session::Detail;
use crate::session::EventNo;
use crate::session::text::counted;

/// One event, exactly as it was recorded
///
/// The other commands give the numbers of events, which hold as long as the input is the same. In a Cortex archive,
/// references to shared strings are filled in.
#[derive(Args)]
#[command(after_help = "\
Examples:
  abyss event 12 session.jsonl.gz
  abyss event 12 --session 7f3a archive/ | jq .")]
pub struct Event {
    /// The event's number in its session, from 1
    #[arg(value_name = "N")]
    number: u32,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Event {
    pub(super) fn run(&self, global: &Global) -> Result<Status> {
        let is_json = matches!(self.output.format(&[])?, Format::Table | Format::Json | Format::Jsonl);
        ensure!(is_json, "an event is printed only as the JSON that it is");
        let needs = Needs::loading(FilterUnit::Sessions, Detail::Outline);
        let (mut invocation, mut sink) = Invocation::start(global, &self.selection, &self.output, needs)?;
        invocation.topics = &[];
        let session = match invocation.whole_sessions()[..] {
            [session] => session,
            [] => bail!("no session matches. {}", invocation.diagnostics.notes.join(" ")),
            ref several => {
                let ids: Vec<_> = several.iter().take(5).map(|session| invocation.look.short_id(&session.id)).collect();
                bail!("the input has {} sessions; choose one with --session, such as {}", several.len(), ids.join(", "))
            }
        };
        let events = counted(session.events, "event");
        let text = EventNo::new(self.number).and_then(|event| invocation.verbatim(session, event));
        if text.is_none() {
            invocation.context().warnings().iter().for_each(|warning| warn(warning));
        }
        let text = text.with_context(|| format!("there is no event {}; the session has {events}", self.number))?;
        sink.text(&json::escape_controls(text.replace('\r', "")))?;
        sink.text("\n")?;
        invocation.finish(sink)
    }
}
