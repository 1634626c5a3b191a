//! Reads the fields that every line of the conversation has: whose it is, and where it was written.

use std::sync::Arc;

use foldhash::HashMap;

use super::event::Context;
use crate::formats::shared::hash::hash;
use crate::formats::shared::intern::Names;
use crate::formats::shared::paths::file_stem;
use crate::input::Json;
use crate::session::Name;

#[derive(Clone, Copy)]
pub struct Envelope<'a> {
    pub session: &'a str,
    pub uuid: Option<&'a str>,
    pub parent: Json<'a>,
    pub agent: Option<&'a str>,
    pub is_sidechain: Option<bool>,
    pub cwd: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub version: Option<&'a str>,
    pub is_forked: bool,
    pub is_background: bool,
}

/// Follows the envelopes of one file, so that runs of lines share one [`Context`].
pub struct Contexts {
    /// The agent that the file is named after.
    pub file_agent: Option<Name>,
    latest: Arc<Context>,
    /// The agent of each line of an inline sidechain.
    chains: HashMap<u64, Name>,
    names: Names,
}

impl Contexts {
    pub fn new(path: &str) -> Contexts {
        Contexts {
            file_agent: file_stem(path).strip_prefix("agent-").map(Name::from),
            latest: Arc::default(),
            chains: HashMap::default(),
            names: Names::default(),
        }
    }

    pub fn is_in_session(&self, session: &str) -> bool {
        *self.latest.session == *session
    }

    pub fn of(&mut self, envelope: Envelope<'_>) -> Arc<Context> {
        let agent = self.agent(envelope);
        if self.latest.agent != agent || !self.goes_on(envelope) {
            self.latest = Arc::new(Context {
                session: self.names.of(envelope.session),
                agent,
                cwd: self.names.maybe(envelope.cwd),
                branch: self.names.maybe(envelope.branch),
                version: self.names.maybe(envelope.version),
                is_forked: envelope.is_forked,
                is_background: envelope.is_background,
                is_embedded: false,
            });
        }
        self.latest.clone()
    }

    /// Whether the envelope says nothing new. Bookkeeping names no folder and no version, and changes neither.
    fn goes_on(&self, envelope: Envelope<'_>) -> bool {
        let latest = &*self.latest;
        let is_same_place = match envelope.cwd {
            Some(cwd) => latest.cwd.as_deref() == Some(cwd) && latest.branch.as_deref() == envelope.branch,
            None => envelope.branch.is_none(),
        };
        self.is_in_session(envelope.session)
            && is_same_place
            && envelope.version.is_none_or(|version| latest.version.as_deref() == Some(version))
            && latest.is_forked == envelope.is_forked
            && latest.is_background == envelope.is_background
    }

    /// `None` is the main agent.
    fn agent(&mut self, envelope: Envelope<'_>) -> Option<Name> {
        if let Some(agent) = envelope.agent
            && (envelope.is_sidechain != Some(false) || self.file_agent.is_some())
        {
            Some(self.names.of(agent))
        } else if envelope.is_sidechain == Some(true) {
            Some(self.inline_agent(envelope))
        } else if envelope.uuid.is_none() {
            // Bookkeeping names no agent, and belongs to the agent of its file.
            self.file_agent.clone()
        } else {
            None
        }
    }

    /// The oldest versions write subagents into the main file, unnamed. Each is a chain, named here by its first line.
    fn inline_agent(&mut self, envelope: Envelope<'_>) -> Name {
        let uuid = envelope.uuid.unwrap_or_default();
        let chain = envelope.parent.str().and_then(|parent| self.chains.get(&hash(parent)));
        let agent = chain.or(self.file_agent.as_ref()).cloned().unwrap_or_else(|| uuid.into());
        self.chains.insert(hash(uuid), agent.clone());
        agent
    }
}
