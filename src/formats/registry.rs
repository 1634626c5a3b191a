//! The list of formats, with their event types erased so that one loop can drive them all.

use std::any::Any;
use std::marker::PhantomData;

use super::Ties;
use super::activity::{find_shell_patches, separate_waits};
use super::index::Resolved;
use super::info::FormatInfo;
use super::places::Fragment;
use super::reader::{Claim, Reader, ResolveReport};
use super::remarks::Remarks;
use super::simple::Simple;
use crate::input::Json;
use crate::session::{Activity, EventNo, EventSummary, Intake, Name, SessionIndex, position_type};

/// All formats. A session that several formats hold is read from the first of them.
pub static FORMATS: &[&dyn Format] = &[
    &Erased::<super::claude_code::ClaudeCode>(PhantomData),
    &Erased::<super::claude_code::ClaudeStream>(PhantomData),
    &Erased::<super::codex::Codex>(PhantomData),
    &Erased::<Simple<super::pi::Pi>>(PhantomData),
    &Erased::<Simple<super::gemini_cli::GeminiCli>>(PhantomData),
    &Erased::<Simple<super::copilot_cli::CopilotCli>>(PhantomData),
    &Erased::<Simple<super::opencode::OpenCode>>(PhantomData),
    &Erased::<super::cortex::Cortex>(PhantomData),
    &Erased::<super::abyss_events::AbyssEvents>(PhantomData),
    &Erased::<Simple<super::codex::CodexExec>>(PhantomData),
];

position_type!(
    /// A format's position in [`FORMATS`].
    FormatNo of &'static dyn Format
);

pub type AnyEvent = Box<dyn Any + Send>;

/// A [`Reader`]'s functions that concern no single file.
pub trait Format: Sync {
    fn info(&self) -> &'static FormatInfo;
    fn claim(&self, record: Json<'_>, path: &str) -> Claim;
    fn scanner(&self, path: &str, intake: Intake) -> Box<dyn Scanner>;
    fn tie(&self, path: &Name, events: &dyn Events, ties: &mut Ties);
    fn resolve(&self, files: &[(&Name, Option<&Name>, &dyn Events)], report: &mut ResolveReport) -> Vec<Resolved>;
    fn load(&self, index: &SessionIndex, events: Vec<(EventNo, AnyEvent)>, intake: Intake) -> Activity;
    fn supersedes(&self, new: &dyn Events, old: &dyn Events) -> bool;
}

/// A [`Reader`] at work on one file.
pub trait Scanner {
    /// Calls `each` for every event in the record, and keeps the events that `each` does not take.
    fn scan(&mut self, record: Json<'_>, remarks: &mut Remarks, each: &mut dyn FnMut(&mut dyn ScannedEvent));
    fn may_be_open(&self) -> bool;
    fn finish(self: Box<Self>) -> Box<dyn Events>;
}

/// An event that has just been scanned.
pub trait ScannedEvent {
    fn json(&self) -> Json<'_>;
    fn summary(&self, intake: Intake) -> EventSummary;
    fn restored(&self) -> Option<String>;
    fn take(&mut self) -> Option<AnyEvent>;
}

/// The events that a scanner kept.
pub trait Events: Any + Send + Sync {
    fn into_each(self: Box<Self>) -> Box<dyn Iterator<Item = AnyEvent>>;
}

impl<E: Send + Sync + 'static> Events for Vec<E> {
    fn into_each(self: Box<Self>) -> Box<dyn Iterator<Item = AnyEvent>> {
        Box::new((*self).into_iter().map(|event| Box::new(event) as AnyEvent))
    }
}

struct Erased<R>(PhantomData<fn() -> R>);

impl<R: Reader> Format for Erased<R> {
    fn info(&self) -> &'static FormatInfo {
        R::INFO
    }

    fn claim(&self, record: Json<'_>, path: &str) -> Claim {
        R::claim(record, path)
    }

    fn scanner(&self, path: &str, intake: Intake) -> Box<dyn Scanner> {
        Box::new(Scanning { reader: R::new(path, intake), events: Vec::new() })
    }

    fn tie(&self, path: &Name, events: &dyn Events, ties: &mut Ties) {
        R::tie(&Fragment { path, folder: None, events: typed::<R>(events) }, ties);
    }

    fn resolve(&self, files: &[(&Name, Option<&Name>, &dyn Events)], report: &mut ResolveReport) -> Vec<Resolved> {
        let fragments =
            files.iter().map(|&(path, folder, events)| Fragment { path, folder, events: typed::<R>(events) });
        let mut sessions = R::resolve(&fragments.collect::<Vec<_>>(), report);
        for Resolved { index, events, .. } in &mut sessions {
            index.format = R::INFO.name;
            index.folder = events.ranges.first().and_then(|first| files[first.fragment as usize].1.cloned());
        }
        sessions
    }

    fn load(&self, index: &SessionIndex, events: Vec<(EventNo, AnyEvent)>, intake: Intake) -> Activity {
        let typed =
            events.into_iter().map(|(number, event)| (number, *event.downcast().expect("scanned by this format")));
        let mut activity = R::load(index, typed.collect(), intake);
        find_shell_patches(index, &mut activity, intake);
        separate_waits(index, &mut activity);
        activity
    }

    fn supersedes(&self, new: &dyn Events, old: &dyn Events) -> bool {
        R::supersedes(typed::<R>(new), typed::<R>(old))
    }
}

fn typed<R: Reader>(events: &dyn Events) -> &[R::Event] {
    (events as &dyn Any).downcast_ref::<Vec<R::Event>>().expect("scanned by this format")
}

struct Scanning<R: Reader> {
    reader: R,
    events: Vec<R::Event>,
}

impl<R: Reader> Scanner for Scanning<R> {
    fn scan(&mut self, record: Json<'_>, remarks: &mut Remarks, each: &mut dyn FnMut(&mut dyn ScannedEvent)) {
        R::parts(record, &mut |json| {
            if let event @ Some(_) = self.reader.scan(json, remarks) {
                let mut scanned = JustScanned { reader: &self.reader, json, event };
                each(&mut scanned);
                self.events.extend(scanned.event);
            }
        });
    }

    fn may_be_open(&self) -> bool {
        self.reader.may_be_open()
    }

    fn finish(self: Box<Self>) -> Box<dyn Events> {
        Box::new(self.events)
    }
}

struct JustScanned<'a, R: Reader> {
    reader: &'a R,
    json: Json<'a>,
    event: Option<R::Event>,
}

impl<R: Reader> ScannedEvent for JustScanned<'_, R> {
    fn json(&self) -> Json<'_> {
        self.json
    }

    fn summary(&self, intake: Intake) -> EventSummary {
        self.event.as_ref().map(|event| self.reader.summary(self.json, event, intake)).unwrap_or_default()
    }

    fn restored(&self) -> Option<String> {
        self.reader.restore(self.json)
    }

    fn take(&mut self) -> Option<AnyEvent> {
        self.event.take().map(|event| Box::new(event) as AnyEvent)
    }
}
