//! Makes the gists of a group's sessions while its events are still at hand.

use super::options::MakeGist;
use crate::formats::{AnyEvent, Events, FORMATS, Resolved};
use crate::session::{Detail, EventNo, Intake, Mask, Session};

/// Gists by their session's first event: its origin, and its position there.
pub type Gists = Vec<((u32, u32), Box<[u8]>)>;

/// `origins` were scanned with their text. Each session comes with its format.
pub fn make(
    sessions: &[(Resolved, usize)],
    origins: impl Iterator<Item = Box<dyn Events>>,
    make_gist: MakeGist,
) -> Gists {
    let mut origins: Vec<Vec<Option<AnyEvent>>> =
        origins.map(|events| events.into_each().map(Some).collect()).collect();
    let mut gists = Gists::new();
    for (Resolved { index, events: places, .. }, format) in sessions {
        let Some(first) = places.runs.first() else { continue };
        let mut events = Vec::with_capacity(places.count as usize);
        for run in &places.runs {
            let own = &mut origins[run.fragment as usize][run.first as usize..][..run.length as usize];
            events.extend(own.iter_mut().flat_map(Option::take));
        }
        let mut activity =
            FORMATS[*format].load(index, EventNo::all().zip(events).collect(), Intake::new(Detail::Text));
        // Even a mask that hides nothing cuts what is kept short.
        Mask::default().activity(&mut activity);
        gists.push(((first.fragment, first.first), make_gist(Session::new(index, activity))));
    }
    gists
}
