//! Subagents that have an ordinary session file. Such a file is known as a subagent's only because the parent names it.

use foldhash::HashMap;

use super::contents::Contents;
use super::entry::Fact;
use super::gather::Gathered;
use crate::session::Name;

/// A file, by a key that stays the same when the archive moves.
#[derive(Clone)]
pub struct OwnFile {
    pub key: u64,
    /// The subagent that the file is said to hold. `None` means the file that the record itself is in.
    child: Option<Name>,
}

impl Contents<'_> {
    /// This record's session is in the file with this key.
    pub fn stored_as(&mut self, key: u64) {
        self.facts.push(Fact::File(Box::new(OwnFile { key, child: None })));
    }

    /// If the input has the file with this key, it replaces what this session holds of the subagent `child`.
    pub fn child_stored_as(&mut self, child: Name, key: u64) {
        self.facts.push(Fact::File(Box::new(OwnFile { key, child: Some(child) })));
    }
}

/// Gives each such file's lines to its subagent, and returns the parent of each session that proved to be one.
pub fn adopt<'a>(sessions: &mut [Gathered<'a>]) -> HashMap<&'a Name, &'a Name> {
    let mut stored = HashMap::default();
    let mut named = Vec::new();
    for (session, position) in sessions.iter().zip(0..) {
        for line in &session.lines {
            for fact in &line.entry.facts {
                match fact {
                    Fact::File(file) if file.child.is_none() => drop(stored.insert(file.key, position)),
                    Fact::File(file) => {
                        named.extend(file.child.iter().map(|id| (position, id, file.key, line.is_inherited)))
                    }
                    _ => {}
                }
            }
        }
    }
    // A run that resumes a subagent names its file again, and is known by the id of the first.
    let mut adopters: HashMap<usize, (usize, &Name)> = HashMap::default();
    let mut replaced: HashMap<usize, HashMap<&Name, &Name>> = HashMap::default();
    for (parent, id, key, is_inherited) in named {
        let Some(&child) = stored.get(&key).filter(|child| **child != parent) else { continue };
        let first = if is_inherited { id } else { adopters.entry(child).or_insert((parent, id)).1 };
        replaced.entry(parent).or_default().insert(id, first);
    }
    for (parent, ids) in replaced {
        drop_stand_ins(&mut sessions[parent], &ids);
    }
    let mut parents = HashMap::default();
    for (child, (parent, id)) in adopters {
        parents.insert(sessions[child].id, sessions[parent].id);
        for line in &mut sessions[child].lines {
            line.agent = line.agent.or(Some(id));
        }
    }
    parents
}

/// `ids` has the subagents whose files were found, each with the id that it goes by from now on.
fn drop_stand_ins(parent: &mut Gathered<'_>, ids: &HashMap<&Name, &Name>) {
    parent.lines.retain(|line| !line.agent.is_some_and(|agent| ids.contains_key(agent)));
    let has_child = |facts: &[Fact]| facts.iter().any(|fact| matches!(fact, Fact::Child(_)));
    for line in parent.lines.iter_mut().filter(|line| has_child(&line.facts)) {
        for fact in line.facts.to_mut() {
            if let Fact::Child(child) = fact
                && let Some(first) = ids.get(&child.id)
            {
                child.id = Name::clone(first);
            }
        }
    }
}
