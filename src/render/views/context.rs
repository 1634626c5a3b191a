//! What every document says besides its result.

use maud::{Markup, html};

use super::addresses::Site;
use super::caveats::Caveats;
use super::diagnostics;
use crate::analysis::pricing::Prices;
use crate::render::write::json::{Fields, Node, SCHEMA_VERSION, fields};
use crate::render::write::look::Look;
use crate::render::write::{html, human};
use crate::session::{Diagnostics, Window};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub look: &'a Look,
    pub window: Window,
    pub prices: &'a Prices,
    /// The file that overrides the embedded prices.
    pub price_file: Option<&'a str>,
    pub diagnostics: &'a Diagnostics,
    pub caveats: &'a Caveats,
    /// Only the pages of a site link to other pages.
    pub site: Option<Site>,
}

impl<'a> Context<'a> {
    /// The fields that close every JSON document.
    pub(super) fn closing_fields(&self) -> Fields<'a> {
        let prices = fields!["date" => &*self.prices.date, "source" => &*self.prices.source, "file" => self.price_file, "as_model" => self.prices.as_model.as_deref()];
        fields!["prices" => Node::Object(prices), "diagnostics" => diagnostics::node(self.diagnostics, self.caveats)]
    }

    pub(super) fn document(&self, fields: Fields<'a>) -> Node<'a> {
        let mut document = fields!["schema_version" => SCHEMA_VERSION];
        document.extend(fields);
        document.extend(self.closing_fields());
        Node::Object(document)
    }

    pub fn warnings(&self) -> Vec<String> {
        diagnostics::warnings(self.diagnostics, self.caveats)
    }

    /// A whole page of a site, which is written to `file`: the navigation, the title and the period, then `content`.
    pub(super) fn summary_page(&self, file: &str, title: &str, content: &Markup, scripts: &[&str]) -> String {
        let top = html! {
            @if let Some(site) = self.site { (site.navigation(Some(file), self.look)) }
            h1 { (title) }
            @if let Some(window) = human::window(self.window, &self.look.zone) { p.note { (window) "." } }
        };
        html::opening("site", title, scripts) + &top.0 + &content.0 + &self.page_closing(true, scripts)
    }

    /// The end of a page. `warns` adds what could not be read or priced.
    pub(super) fn page_closing(&self, warns: bool, scripts: &[&str]) -> String {
        let mut footer = if warns { self.warnings() } else { Vec::new() };
        // A site says this under its navigation.
        footer.extend(self.look.mask_note().filter(|_| self.site.is_none()).map(str::to_owned));
        footer.push(format!(
            "{} Made by abyss {}, with prices from {}.",
            self.price_note(),
            env!("CARGO_PKG_VERSION"),
            self.prices.source
        ));
        html::closing(&footer, scripts)
    }

    pub(super) fn price_note(&self) -> String {
        let table = format!("list prices of {}", self.prices.date);
        match self.price_file {
            Some(file) => format!("Cost is estimated from {file}, else at {table}."),
            None => format!("Cost is estimated at {table}."),
        }
    }
}

pub(super) fn window_node<'a>(window: Window) -> Node<'a> {
    Node::Object(fields!["from" => window.from, "to" => window.to])
}
