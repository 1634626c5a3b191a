//! Chooses calls and sessions: any value within a filter, all filters together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::dimension::Dimension;
use super::repos;
use crate::session::text::counted;
use crate::session::{Call, Header, Mask, Name, SessionIndex, SharedSort, Window};

/// How many values a message lists.
const LISTED: usize = 12;

#[derive(Clone, Default)]
pub struct Filter {
    pub agents: Vec<String>,
    pub providers: Vec<String>,
    pub models: Vec<String>,
    pub projects: Vec<String>,
    pub repos: Vec<String>,
    pub folders: Vec<String>,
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
    wanted == project_name(path) || repos::identity(wanted) == repos::identity(path)
}

/// Repositories that share a name are shown as `owner/name`, and the name alone matches all of them.
fn is_repo(wanted: &str, repo: &str) -> bool {
    [repo, project_name(repo)].iter().any(|name| name.to_lowercase() == wanted.to_lowercase())
}

/// The person's folders that a session and its calls lie in.
fn folders_of(session: &Header) -> impl Iterator<Item = &str> {
    let of_calls = session.labels.iter().map(|labels| &labels.folder);
    [&session.folder].into_iter().chain(of_calls).filter_map(Option::as_deref)
}

impl Filter {
    /// Completes session prefixes, marks the sessions that are filtered out, and returns notes on the filters' values.
    /// The notes list what there is to choose from if `lists_values`.
    pub fn bind(&mut self, sessions: &mut [Header], lists_values: bool) -> Result<Vec<String>> {
        self.complete_ids(sessions)?;
        for session in sessions.iter_mut() {
            session.is_filtered_out = !self.describes(session);
        }
        let mut notes = self.unmatched(sessions, lists_values);
        if lists_values {
            notes.extend(self.wider_repo(sessions));
        }
        Ok(notes)
    }

    fn complete_ids(&mut self, sessions: &[Header]) -> Result<()> {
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
        Ok(())
    }

    fn describes(&self, session: &Header) -> bool {
        let has = |wanted: &[String], value: Option<&str>, matches: fn(&str, &str) -> bool| {
            wanted.is_empty() || value.is_some_and(|value| wanted.iter().any(|wanted| matches(wanted, value)))
        };
        allows(&self.agents, Some(&session.agent))
            && allows(&self.sessions, Some(&session.id))
            && has(&self.projects, session.project.as_deref(), is_project)
            && has(&self.repos, session.repo.as_deref(), is_repo)
            && (self.folders.is_empty() || folders_of(session).any(|folder| allows(&self.folders, Some(folder))))
    }

    fn unmatched(&self, sessions: &[Header], lists_values: bool) -> Vec<String> {
        let labels = || sessions.iter().flat_map(|session| session.labels.iter());
        let mut notes = Vec::new();
        let mut check =
            |flag: &str, wanted: &[String], seen: &mut dyn Iterator<Item = &str>, matches: fn(&str, &str) -> bool| {
                let seen: BTreeSet<&str> = seen.take_while(|_| !wanted.is_empty()).collect();
                for wanted in wanted.iter().filter(|wanted| !seen.iter().any(|value| matches(wanted, value))) {
                    notes.push(match lists_values {
                        true => format!("--{flag} {wanted} matches nothing; seen: {}", listed(&seen)),
                        false => format!("A value of --{flag} matches nothing"),
                    });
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
        check("repo", &self.repos, &mut sessions.iter().filter_map(|session| session.repo.as_deref()), is_repo);
        check("person", &self.folders, &mut sessions.iter().flat_map(folders_of), str::eq);
        check("session", &self.sessions, &mut sessions.iter().map(|session| &*session.id), str::eq);
        notes
    }

    /// Says so if a project is only a part of its repository.
    fn wider_repo(&self, sessions: &[Header]) -> Vec<String> {
        let is_in_project = |session: &Header| {
            self.projects.iter().any(|wanted| session.project.as_deref().is_some_and(|path| is_project(wanted, path)))
        };
        let is_meant = |session: &&Header| {
            is_in_project(session)
                || self.projects.iter().any(|wanted| session.repo.as_deref().is_some_and(|repo| is_repo(wanted, repo)))
        };
        let repos: BTreeSet<&Name> =
            sessions.iter().filter(is_meant).filter_map(|session| session.repo.as_ref()).collect();
        let note = |repo: &Name| {
            let others =
                sessions.iter().filter(|session| session.repo.as_ref() == Some(repo) && !is_in_project(session));
            let others = others.count();
            (others > 0).then(|| {
                format!(
                    "--project takes one folder; --repo {repo} would find {} in its worktrees and other checkouts.",
                    counted(others, "more session")
                )
            })
        };
        repos.into_iter().filter_map(note).collect()
    }

    /// Once the sessions' names are masked, the values that calls are compared with must be too.
    pub fn mask(&mut self, mask: &Mask, sessions: &[Header]) {
        for value in [&mut self.providers, &mut self.models, &mut self.folders].into_iter().flatten() {
            let mut name = Name::from(value.as_str());
            mask.name(&mut name);
            *value = name.to_string();
        }
        // These have been applied, and are only shown from here on.
        for value in [&mut self.agents, &mut self.projects, &mut self.repos, &mut self.sessions].into_iter().flatten() {
            *value = mask.text(value).into_owned();
        }
        if mask.withholds_text {
            // What was typed may name a private folder, so the names that its sessions now go by stand for it.
            let chosen = sessions.iter().filter(|session| !session.is_filtered_out);
            let names: BTreeSet<&str> = chosen.filter_map(|session| session.repo.as_deref()).collect();
            for values in [&mut self.projects, &mut self.repos].into_iter().filter(|values| !values.is_empty()) {
                *values = vec![mask.text(&listed(&names)).into_owned()];
            }
        }
    }

    /// The filters other than the window that are set, each with its dimension.
    pub fn named(&self) -> Vec<(Dimension, &[String])> {
        let all = [
            (Dimension::Agent, &self.agents),
            (Dimension::Provider, &self.providers),
            (Dimension::Model, &self.models),
            (Dimension::Project, &self.projects),
            (Dimension::Repo, &self.repos),
            (Dimension::Person, &self.folders),
            (Dimension::Session, &self.sessions),
        ];
        all.into_iter().filter(|(_, values)| !values.is_empty()).map(|(by, values)| (by, &values[..])).collect()
    }

    /// Whether the filters on whole sessions, such as `--project`, let a session through.
    pub fn admits(&self, session: &SessionIndex) -> bool {
        !session.is_filtered_out
    }

    /// Whether the filters on model and provider let a call through, or the lack of one.
    pub fn admits_model(&self, call: Option<&Call>) -> bool {
        allows(&self.models, call.map(|call| &*call.labels.model))
            && allows(&self.providers, call.and_then(|call| call.labels.provider.as_deref()))
    }

    pub fn admits_call(&self, call: &Call) -> bool {
        self.admits_model(Some(call))
            && allows(&self.folders, call.labels.folder.as_deref())
            && self.window.contains(call.at)
    }

    /// The matching calls of a session, with or without usage.
    pub fn calls<'a>(&self, session: &'a SessionIndex) -> impl Iterator<Item = &'a Call> {
        let calls = if self.admits(session) { &session.calls[..] } else { &[] };
        calls.iter().filter(|call| self.admits_call(call))
    }

    /// Whether a session has a matching call and was active in the window.
    pub fn admits_whole(&self, session: &SessionIndex) -> bool {
        let has_call = || self.admits_model(None) || session.calls.iter().any(|call| self.admits_model(Some(call)));
        !session.catch_all && self.admits(session) && self.window.overlaps(session.span) && has_call()
    }

    /// The sessions that [`Filter::admits_whole`] accepts, latest activity first.
    pub fn whole_sessions<'s>(&self, sessions: &'s [SessionIndex]) -> Vec<&'s SessionIndex> {
        let mut chosen: Vec<&SessionIndex> = sessions.iter().filter(|session| self.admits_whole(session)).collect();
        chosen.shared_sort_by_key(|session| Reverse(session.span.end.or(session.span.start)));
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
