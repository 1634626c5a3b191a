//! Tools' output that an agent saved in files of their own, having shown the model only its start.

use std::collections::BTreeMap;

use super::origin::TextPlace;
use crate::input::{self, InputFile};
use crate::session::{Intake, Item, Name, Problem, SessionIndex};

/// Where each is, by its session's id and its name. So a result can lead only into its own session's folder.
#[derive(Default)]
pub struct SavedOutputs(BTreeMap<Name, BTreeMap<Name, TextPlace>>);

impl SavedOutputs {
    pub fn add(&mut self, session: &str, name: &str, place: TextPlace) {
        self.0.entry(session.into()).or_default().entry(name.into()).or_insert(place);
    }

    /// A teammate that ran as a session of its own has that session's id, and its folder.
    fn folders<'a>(&'a self, session: &'a SessionIndex) -> impl Iterator<Item = &'a BTreeMap<Name, TextPlace>> {
        let subagents = session.agents.iter().skip(1).map(|agent| &agent.id);
        std::iter::once(&session.id).chain(subagents).filter_map(|id| self.0.get(id))
    }

    pub fn has_any(&self, session: &SessionIndex) -> bool {
        self.folders(session).next().is_some()
    }

    /// Gives the items their whole output, and returns what could not be read.
    pub fn fill(
        &self,
        session: &SessionIndex,
        items: &mut [Item],
        files: &[InputFile],
        intake: Intake,
    ) -> Vec<Problem> {
        let mut problems = Vec::new();
        for output in items.iter_mut().filter_map(Item::output_mut) {
            let Some(place) =
                output.saved_as.as_ref().and_then(|name| self.folders(session).find_map(|folder| folder.get(name)))
            else {
                continue;
            };
            let file = &files[place.file];
            match input::read_whole(file, place.text) {
                Ok(text) => output.text = intake.whole(&text),
                Err(fault) => problems.push(Problem::in_file(&file.name(), fault.kind, fault.message)),
            }
        }
        problems
    }
}
