//! Chooses calls and sessions: any value within a filter, all filters together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Result, bail};

use crate::session::{Call, SessionIndex, Window};

/// How many values a message lists.
const LISTED: usize = 12;

#[derive(Clone, Default)]
pub struct Filter {
    pub agents: Vec<String>,
    pub providers: Vec<String>,
    pub models: Vec<String>,
    pub projects: Vec<String>,
    pub sessions: Vec<String>,
    pub window: Window,
}

fn allows(wanted: &[String], value: Option<&str>) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| Some(wanted.as_str()) == value)
}

/// The last component of a project's path, whichever system wrote it.
pub fn project_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

fn is_project(wanted: &str, path: &str) -> bool {
    wanted.trim_end_matches(['/', '\\']) == path.trim_end_matches(['/', '\\']) || wanted == project_name(path)
}

impl Filter {
    /// Completes session prefixes, and returns a warning for each value that matches nothing.
    pub fn bind(&mut self, sessions: &[SessionIndex]) -> Result<Vec<String>> {
        for wanted in self.sessions.iter_mut().filter(|wanted| sessions.iter().all(|session| *session.id != ***wanted))
        {
            let ids: BTreeSet<&str> =
                sessions.iter().map(|session| &*session.id).filter(|id| id.starts_with(&**wanted)).collect();
            match ids.first() {
                Some(_) if ids.len() > 1 => bail!("--session {wanted} is ambiguous; it begins {}", listed(&ids)),
                Some(id) => *wanted = (*id).to_owned(),
                None => {}
            }
        }
        let labels = || sessions.iter().flat_map(|session| &session.calls).map(|call| &call.labels);
        let mut warnings = Vec::new();
        let mut check =
            |flag: &str, wanted: &[String], seen: &mut dyn Iterator<Item = &str>, matches: fn(&str, &str) -> bool| {
                let seen: BTreeSet<&str> = seen.take_while(|_| !wanted.is_empty()).collect();
                for wanted in wanted.iter().filter(|wanted| !seen.iter().any(|value| matches(wanted, value))) {
                    warnings.push(format!("--{flag} {wanted} matches nothing; seen: {}", listed(&seen)));
                }
            };
        check("agent", &self.agents, &mut sessions.iter().map(|session| &*session.agent), str::eq);
        check("provider", &self.providers, &mut labels().filter_map(|labels| labels.provider.as_deref()), str::eq);
        check("model", &self.models, &mut labels().map(|labels| &*labels.model), str::eq);
        check(
            "project",
            &self.projects,
            &mut sessions.iter().filter_map(|session| session.project.as_deref()),
            is_project,
        );
        check("session", &self.sessions, &mut sessions.iter().map(|session| &*session.id), str::eq);
        Ok(warnings)
    }

    /// Whether the filters on what a session is let it through.
    pub fn admits(&self, session: &SessionIndex) -> bool {
        let in_project = |path: &str| self.projects.iter().any(|wanted| is_project(wanted, path));
        allows(&self.agents, Some(&session.agent))
            && allows(&self.sessions, Some(&session.id))
            && (self.projects.is_empty() || session.project.as_deref().is_some_and(in_project))
    }

    /// Whether the filters on model and provider let a call through, or the lack of one.
    pub fn admits_model(&self, call: Option<&Call>) -> bool {
        allows(&self.models, call.map(|call| &*call.labels.model))
            && allows(&self.providers, call.and_then(|call| call.labels.provider.as_deref()))
    }

    pub fn admits_call(&self, call: &Call) -> bool {
        self.admits_model(Some(call)) && self.window.contains(call.at)
    }

    /// The matching calls of a session, with or without usage.
    pub fn calls<'a>(&self, session: &'a SessionIndex) -> impl Iterator<Item = &'a Call> {
        let calls = if self.admits(session) { &session.calls[..] } else { &[] };
        calls.iter().filter(|call| self.admits_call(call))
    }

    /// The positions of the sessions that have a matching call and were active in the window, latest activity first.
    pub fn whole_sessions(&self, sessions: &[SessionIndex]) -> Vec<usize> {
        let is_chosen = |session: &SessionIndex| {
            let has_call = self.admits_model(None) || session.calls.iter().any(|call| self.admits_model(Some(call)));
            !session.catch_all && self.admits(session) && self.window.overlaps(session.span) && has_call
        };
        let mut chosen: Vec<usize> = (0..sessions.len()).filter(|at| is_chosen(&sessions[*at])).collect();
        chosen.sort_by_key(|at| Reverse(sessions[*at].span.end.or(sessions[*at].span.start)));
        chosen
    }
}

fn listed(values: &BTreeSet<&str>) -> String {
    let shown = values.iter().take(LISTED * 3).copied().collect::<Vec<_>>();
    match values.len() {
        0 => "none".to_owned(),
        count if count == shown.len() => shown.join(", "),
        count => format!("{} and {} more", shown[..LISTED].join(", "), count - LISTED),
    }
}
