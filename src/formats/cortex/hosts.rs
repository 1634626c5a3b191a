//! A span for each outbound request, with the tunnels that the proxy looked into folded away.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::event::{Event, Phase};
use super::exchange::Numbered;
use crate::session::{Denial, EventNo, Host, HostKind, Span};

/// Opens of several tunnels can interleave, so the request inside one need not be the very next event.
const FOLD_WITHIN_MS: u64 = 5000;

pub fn hosts(events: &[Numbered<'_>]) -> Vec<Host> {
    let events: Vec<_> =
        events.iter().copied().filter(|(_, event)| event.is_outbound && event.host.is_some()).collect();
    let folded = folded_opens(&events);
    let mut hosts: Vec<Host> = Vec::new();
    // Each request that has no answer yet, with its position in `hosts`.
    let mut unanswered: HashMap<u64, (usize, &Event)> = HashMap::default();
    for (position, &(number, event)) in events.iter().enumerate() {
        if folded.contains(&position) {
            continue;
        }
        if event.phase == Phase::Request {
            if let Some(id) = event.request {
                unanswered.insert(id, (hosts.len(), event));
            }
            hosts.push(new_host(number, event));
        } else if let Some((host, request)) = event.request.and_then(|id| unanswered.remove(&id)) {
            end(&mut hosts[host], Span::new(request.at, event.end_of(request)), request, event);
        } else if event.phase == Phase::Denied {
            // A request can be refused before it is recorded.
            let mut host = new_host(number, event);
            end(&mut host, Span::new(event.at, event.at), event, event);
            hosts.push(host);
        }
    }
    hosts
}

fn new_host(number: EventNo, event: &Event) -> Host {
    let host = event.host.clone().unwrap_or_default();
    Host {
        event: number,
        host,
        kind: kind(event),
        span: Span::lost(event.at),
        status: None,
        error: false,
        denial: None,
    }
}

fn end(host: &mut Host, span: Span, request: &Event, answer: &Event) {
    host.span = span;
    host.status = answer.status;
    host.error = answer.failed();
    if answer.phase == Phase::Denied
        && let Some((asked, denial)) = request.details.as_ref().zip(answer.details.as_ref())
    {
        host.denial = Some(Box::new(Denial {
            method: denial.method.clone().or(asked.method.clone()),
            path: denial.path.clone().or(asked.path.clone()),
            reason: denial.reason.clone(),
        }));
    }
    // Sometimes only the answer shows that a plain request went to a model or to an MCP server.
    if host.kind == HostKind::Http && kind(answer) != HostKind::Tunnel {
        host.kind = kind(answer);
    }
}

fn kind(event: &Event) -> HostKind {
    if event.inference.is_some() {
        HostKind::Llm
    } else if event.is_mcp {
        HostKind::Mcp
    } else if event.is_tunnel {
        HostKind::Tunnel
    } else {
        HostKind::Http
    }
}

/// The positions of the opens that only announce a request to the same host. Each request absorbs one.
fn folded_opens(events: &[Numbered<'_>]) -> HashSet<usize> {
    let closes = events.iter().filter(|(_, event)| event.is_tunnel && event.phase == Phase::Response);
    let closed: HashSet<u64> = closes.filter_map(|(_, event)| event.request).collect();
    let mut folded = HashSet::default();
    let mut opens_by_host: HashMap<&str, VecDeque<usize>> = HashMap::default();
    for (position, (_, event)) in events.iter().enumerate() {
        if event.is_tunnel {
            let was_looked_into = !event.has_tunnel_reason && event.request.is_none_or(|id| !closed.contains(&id));
            if event.phase == Phase::Request && was_looked_into {
                opens_by_host.entry(event.host.as_deref().unwrap_or_default()).or_default().push_back(position);
            }
        } else if event.phase != Phase::Response {
            for host in [&event.host, &event.requested_host].into_iter().flatten() {
                if let Some(open) = opens_by_host.get_mut(&**host).and_then(|opens| take_near(opens, position, events))
                {
                    folded.insert(open);
                    break;
                }
            }
        }
    }
    folded
}

/// Takes the oldest open that came just before the request at `request`, and forgets those that are too old.
fn take_near(opens: &mut VecDeque<usize>, request: usize, events: &[Numbered<'_>]) -> Option<usize> {
    let time = |position: usize| events[position].1.at;
    while let Some(open) = opens.pop_front() {
        let gap = time(request).zip(time(open)).map(|(request, open)| request.ms_since(open));
        if open + 1 == request || gap.is_some_and(|gap| gap <= FOLD_WITHIN_MS) {
            return Some(open);
        }
    }
    None
}
