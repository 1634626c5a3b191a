//! The flame graph of spend on a page.

use maud::{Markup, html};

use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::filter::project_name;
use crate::analysis::spend::{Amount, Shares};
use crate::analysis::summary::Row;
use crate::render::write::charts::{self, Frame};
use crate::render::write::look::Look;
use crate::render::write::{human, inert};
use crate::session::{Cause, SharedSort};

/// A narrower box would be under a pixel or two wide.
const NARROWEST_FRAME: f64 = 0.002;

/// The levels of a flame graph. Targets are paths and commands, which are text.
pub fn levels(look: &Look) -> &'static [Dimension] {
    if look.has_text {
        &[Dimension::Cause, Dimension::Tool, Dimension::Target]
    } else {
        &[Dimension::Cause, Dimension::Tool]
    }
}

/// `link` is given the names of a box and of those above it, from the cause down.
pub fn flame(shares: &Shares<'_>, link: &dyn Fn(&[&str]) -> Option<String>, look: &Look) -> Markup {
    let grouped = shares.grouped(&Grouping::new(levels(look), &look.zone));
    let mut graph = Graph { frames: Vec::new(), whole: grouped.total.value, link, look };
    graph.add(grouped.rows.iter().collect(), &[], 0.0);
    let explained = |(cause, _): (Cause, Amount)| (cause.name(), format!("{}: {}", cause.name(), cause.meaning()));
    html! { (charts::flame(&graph.frames)) (charts::legend(shares.by_cause().into_iter().map(explained))) }
}

struct Graph<'l> {
    frames: Vec<Frame>,
    whole: Amount,
    link: &'l dyn Fn(&[&str]) -> Option<String>,
    look: &'l Look,
}

impl Graph<'_> {
    /// `rows` are all those under the frames `above`.
    fn add<'r>(&mut self, mut rows: Vec<&Row<'r, Amount>>, above: &[&'r str], mut start: f64) {
        let name_of = |row: &Row<'r, Amount>| row.keys.iter().copied().filter_map(Key::text).nth(above.len());
        rows.shared_sort_by_key(|row| name_of(row).map(Key::Text));
        let mut children = Vec::new();
        for rows in rows.chunk_by(|a, b| name_of(a) == name_of(b)) {
            let mut amount = Amount::default();
            rows.iter().for_each(|row| amount += row.value);
            children
                .extend(name_of(rows[0]).map(|name| (name, amount, amount.share_of(self.whole).unwrap_or(0.0), rows)));
        }
        children.shared_sort_by(|a, b| b.2.total_cmp(&a.2));
        for (name, amount, width, rows) in children.into_iter().filter(|(_, _, width, _)| *width >= NARROWEST_FRAME) {
            let path = [above, &[name]].concat();
            let cost = super::cost(amount).for_people(self.look);
            let cause = Cause::ALL.into_iter().find(|cause| cause.name() == path[0]).unwrap_or(Cause::Other);
            let meaning = if above.is_empty() { format!("\n{}", cause.meaning()) } else { String::new() };
            self.frames.push(Frame {
                depth: above.len(),
                start,
                width,
                class: cause.name(),
                label: inert::line(project_name(name)).into_owned(),
                amount: cost.clone(),
                tooltip: format!("{}: {cost}, {}{meaning}", inert::line(&path.join(" › ")), human::percent(width)),
                link: (self.link)(&path),
            });
            self.add(rows.to_vec(), &path, start);
            start += width;
        }
    }
}
