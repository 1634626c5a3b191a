//! Cost as a tree: causes, their tools, and their targets. A flame graph draws it, and a site has a section for each branch.

use crate::analysis::dimension::{Dimension, Grouping, Key};
use crate::analysis::spend::{Amount, Shares};
use crate::analysis::summary::Row;
use crate::render::write::look::Look;
use crate::session::{Cause, SharedSort};

/// A narrower box would be under a pixel or two wide.
const NARROWEST: f64 = 0.002;

pub struct Branch<'a> {
    /// The branch's cause, and the names from there down to its own.
    pub names: Vec<&'a str>,
    /// The cause, and then the rank of each name among its siblings. It holds no text, so no mask changes it.
    pub id: String,
    pub amount: Amount,
    /// Where the branch starts, and how wide it is, as parts of the whole.
    pub start: f64,
    pub share: f64,
}

impl<'a> Branch<'a> {
    pub fn name(&self) -> &'a str {
        self.names[self.names.len() - 1]
    }

    pub fn parent(&self) -> &[&'a str] {
        &self.names[..self.names.len() - 1]
    }

    pub fn cause(&self) -> Cause {
        Cause::named(self.names[0]).unwrap_or(Cause::Other)
    }

    pub fn path(&self) -> String {
        self.names.join(" › ")
    }

    pub fn is_drawn(&self) -> bool {
        self.share >= NARROWEST
    }
}

/// The levels of the tree. Targets are paths and commands, which are text.
pub fn levels(look: &Look) -> &'static [Dimension] {
    if look.has_text {
        &[Dimension::Cause, Dimension::Tool, Dimension::Target]
    } else {
        &[Dimension::Cause, Dimension::Tool]
    }
}

/// Every cause, and all below it that is wide enough to draw. A branch is followed by its own, the costliest first.
pub fn branches<'a>(shares: &'a Shares<'_>, look: &Look) -> Vec<Branch<'a>> {
    let grouped = shares.grouped(&Grouping::new(levels(look), &look.zone));
    let root = Branch { names: Vec::new(), id: String::new(), amount: grouped.total.value, start: 0.0, share: 1.0 };
    below(&root, grouped.rows.iter().collect(), root.amount)
}

/// `rows` are all those of the `parent`.
fn below<'a>(parent: &Branch<'a>, mut rows: Vec<&Row<'a, Amount>>, whole: Amount) -> Vec<Branch<'a>> {
    let name_of = |row: &Row<'a, Amount>| row.keys.iter().copied().filter_map(Key::text).nth(parent.names.len());
    rows.shared_sort_by_key(|row| name_of(row).map(Key::Text));
    let mut children = Vec::new();
    for rows in rows.chunk_by(|a, b| name_of(a) == name_of(b)) {
        let mut amount = Amount::default();
        rows.iter().for_each(|row| amount += row.value);
        children.extend(name_of(rows[0]).map(|name| (name, amount, amount.share_of(whole).unwrap_or(0.0), rows)));
    }
    children.shared_sort_by(|a, b| b.2.total_cmp(&a.2));

    let are_causes = parent.names.is_empty();
    children.retain(|(_, _, share, _)| are_causes || *share >= NARROWEST);
    let mut all = Vec::new();
    let mut start = parent.start;
    for ((name, amount, share, rows), rank) in children.into_iter().zip(1..) {
        let id = if are_causes { name.to_owned() } else { format!("{}-{rank}", parent.id) };
        let branch = Branch { names: [&parent.names[..], &[name]].concat(), id, amount, start, share };
        let own = below(&branch, rows.to_vec(), whole);
        all.push(branch);
        all.extend(own);
        start += share;
    }
    all
}
