//! The built-in price table.

use foldhash::HashMap;
use serde::Deserialize;

use super::model::Model;

/// Written by `refresh.py`; its notices are in `prices.LICENSE`.
const EMBEDDED: &str = include_str!("prices.json");

#[derive(Deserialize)]
pub struct Table {
    pub date: String,
    pub source: String,
    models: Vec<Model>,
    /// The position in `models` for each of their names.
    #[serde(skip)]
    positions: HashMap<String, usize>,
}

impl Table {
    pub fn embedded() -> Table {
        let mut table: Table = serde_json::from_str(EMBEDDED).expect("the embedded table is valid");
        for (position, model) in table.models.iter_mut().enumerate() {
            table.positions.extend(model.names.drain(..).map(|name| (name, position)));
        }
        table
    }

    pub fn get(&self, name: &str) -> Option<&Model> {
        self.positions.get(name).map(|position| &self.models[*position])
    }
}
