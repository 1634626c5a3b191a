//! A span for each outbound request, with the tunnels that the proxy looked into folded away.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::event::{Event, Phase};
use super::exchange::Numbered;
use crate::session::{Host, HostKind, Span};

/// Opens of several tunnels can interleave, so the request inside one need not be the very next event.
const FOLD_WITHIN_MS: u64 = 5000;

pub fn hosts(events: &[Numbered<'_>]) -> Vec<Host> {
    let events: Vec<_> =
        events.iter().copied().filter(|(_, event)| event.is_outbound && event.host.is_some()).collect();
    let folded = folded_opens(&events);
    let (mut hosts, mut waiting) = (Vec::<Host>::new(), HashMap::<u64, (usize, &Event)>::default());
    for (_, &(number, event)) in events.iter().enumerate().filter(|(at, _)| !folded.contains(at)) {
        let started = |span| {
            let host = event.host.clone().unwrap_or_default();
            Host { event: number, host, kind: kind(event), span, status: None, error: false }
        };
        if event.phase == Phase::Request {
            waiting.extend(event.request.map(|id| (id, (hosts.len(), event))));
            hosts.push(started(Span::lost(event.at)));
        } else if let Some((at, request)) = event.request.and_then(|id| waiting.remove(&id)) {
            let host = &mut hosts[at];
            (host.span, host.status, host.error) =
                (Span::new(request.at, event.end_of(request)), event.status, event.failed());
            if host.kind == HostKind::Http {
                host.kind = kind(event).min(HostKind::Http);
            }
        } else if event.phase == Phase::Denied {
            hosts.push(Host { status: event.status, error: true, ..started(Span::new(event.at, event.at)) });
        }
    }
    hosts
}

fn kind(event: &Event) -> HostKind {
    let kinds = [
        (event.inference.is_some(), HostKind::Llm),
        (event.is_mcp, HostKind::Mcp),
        (event.is_tunnel, HostKind::Tunnel),
    ];
    kinds.into_iter().find(|(applies, _)| *applies).map_or(HostKind::Http, |(_, kind)| kind)
}

/// The positions of the opens that only announce a request to the same host. Each request absorbs one.
fn folded_opens(events: &[Numbered<'_>]) -> HashSet<usize> {
    let closes = events.iter().filter(|(_, event)| event.is_tunnel && event.phase == Phase::Response);
    let closed: HashSet<u64> = closes.filter_map(|(_, event)| event.request).collect();
    let (mut folded, mut opens) = (HashSet::default(), HashMap::<&str, VecDeque<usize>>::default());
    for (at, (_, event)) in events.iter().enumerate().filter(|(_, (_, event))| event.phase != Phase::Response) {
        if !event.is_tunnel {
            let is_near = |open: &usize| {
                let gap = event.at.zip(events[*open].1.at).map(|(request, open)| request.ms_since(open));
                open + 1 == at || gap.is_some_and(|gap| gap <= FOLD_WITHIN_MS)
            };
            let mut absorb = |host: &str| {
                let opens = opens.get_mut(host)?;
                std::iter::from_fn(|| opens.pop_front()).find(is_near)
            };
            folded.extend([&event.host, &event.requested_host].into_iter().flatten().find_map(|host| absorb(host)));
        } else if event.phase == Phase::Request
            && !event.has_tunnel_reason
            && event.request.is_none_or(|id| !closed.contains(&id))
        {
            opens.entry(event.host.as_deref().unwrap_or_default()).or_default().push_back(at);
        }
    }
    folded
}
