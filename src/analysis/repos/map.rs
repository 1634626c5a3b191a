//! A team's own names for folders, which override those that are worked out.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::place::{parts_from_home, parts_of};

#[derive(Default)]
pub struct RepoMap(BTreeMap<Vec<String>, String>);

impl RepoMap {
    /// CSV of a path's start and a name, in either order and with or without a heading. `~` stands for any home.
    /// Further columns are the team's own.
    pub fn parse(text: &str) -> Result<RepoMap> {
        let mut map = BTreeMap::new();
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter_of(text)).has_headers(false).flexible(true).trim(csv::Trim::All).comment(Some(b'#'));
        let mut is_first = true;
        for record in reader.from_reader(text.as_bytes()).records() {
            let record = record?;
            let line = record.position().map_or(0, csv::Position::line);
            let fields: Vec<&str> = record.iter().filter(|field| !field.is_empty()).collect();
            let [first, second, ..] = fields[..] else {
                ensure!(fields.is_empty(), "line {line} is not a path and a name with a comma between them");
                continue;
            };
            let may_be_heading = std::mem::take(&mut is_first);
            let (prefix, name) = if is_absolute(first) { (first, second) } else { (second, first) };
            if !is_absolute(prefix) {
                ensure!(may_be_heading, "line {line}: the path must be absolute, or start with ~");
            } else if map.insert(parts_of(prefix), name.to_owned()).is_some_and(|earlier| earlier != name) {
                bail!("line {line} gives another name to a path of an earlier line");
            }
        }
        ensure!(!map.is_empty(), "it has no line with an absolute path and a name");
        Ok(RepoMap(map))
    }

    /// The name of the matching prefix that leaves least of the path.
    pub(super) fn name_of(&self, path: &str) -> Option<&str> {
        let spellings = [parts_of(path), parts_from_home(path)];
        let leaving =
            |left: usize| spellings.iter().find_map(|parts| self.0.get(&parts[..parts.len().checked_sub(left)?]));
        (0..=spellings[0].len()).find_map(leaving).map(String::as_str)
    }
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":")
}

/// Spreadsheets in much of Europe write semicolons.
fn delimiter_of(text: &str) -> u8 {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::bytes).find(|byte| b",;\t".contains(byte)).unwrap_or(b',')
}
