//! A site's page of what needs review, and the line on its front page that leads there.

use maud::{Markup, html};

use super::{outcome_name, secrets, words};
use crate::analysis::audit::{Found, Row};
use crate::analysis::dimension::Dimension;
use crate::analysis::filter::Filter;
use crate::render::views::addresses::{self, AUDIT};
use crate::render::views::context::Context;
use crate::render::write::cell::Cell;
use crate::render::write::html;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need};
use crate::session::text::counted;
use crate::session::{RiskKind, Severity};

/// A table shows this many rows until it is asked for all.
const ROWS: usize = 30;

const LIMITS: &str = "The audit judges parsed commands, and the files that tools read. It does not see into scripts, \
    aliases or MCP tools, and cannot tell whether the person asked for an action. A call that failed may have taken effect.";

const SECRETS: &str = "No value is shown here. A fingerprint is the start of the value's SHA-256, and a row leads to \
    where the value first appeared. The sessions' pages show it, unless the site was made with --redact or --no-text.";

/// The actions that need review, and those of low severity.
fn split<'f, 'a>(found: &'f Found<'a>) -> (&'f [Row<'a>], &'f [Row<'a>]) {
    found.rows.split_at(found.rows.partition_point(|row| row.severity > Severity::Low))
}

fn total(found: &Found<'_>) -> String {
    format!("{} to review", counted(split(found).0.len() + found.secrets.len(), "item"))
}

/// What the total is made of.
fn parts(found: &Found<'_>) -> String {
    let secrets = (!found.secrets.is_empty()).then(|| counted(found.secrets.len(), "secret"));
    let parts = Vec::from_iter(words::actions(split(found).0).into_iter().chain(secrets));
    if parts.is_empty() { ".".to_owned() } else { format!(": {}.", parts.join(" and ")) }
}

/// How much was examined and how much was not, so that an empty list is not taken for an all-clear.
fn coverage(found: &Found<'_>, context: &Context<'_>) -> String {
    let damage = match context.diagnostics.damaged_files() {
        0 => String::new(),
        files => format!(" {} could be examined only in part.", counted(files, "damaged file")),
    };
    format!("{}.{}{damage}", words::examined(&found.coverage), words::gaps(&found.coverage))
}

pub fn line(found: &Found<'_>, context: &Context<'_>) -> Markup {
    html! { p.card.notice { a href={ (AUDIT) "#review" } { (total(found)) } (parts(found)) " " (coverage(found, context)) } }
}

pub fn render(found: &Found<'_>, filter: &Filter, context: &Context<'_>) -> String {
    let (serious, low) = split(found);
    let content = html! {
        section.card #review {
            p.total { (total(found)) (parts(found)) }
            p.note { (coverage(found, context)) }
            p.note { (LIMITS) }
            @if !serious.is_empty() { h2 { "Actions" } (actions(serious, filter, context.look)) }
            @if !found.secrets.is_empty() { h2 { "Secrets" } (secrets(found, filter, context.look)) }
        }
        @if !low.is_empty() {
            section.card #low {
                h2 { "Of low severity" }
                p.total { (counted(low.len(), "action")) }
                (actions(low, filter, context.look))
            }
        }
    };
    context.summary_page(AUDIT, "What needs review", &content, &[])
}

fn actions(rows: &[Row<'_>], filter: &Filter, look: &Look) -> Markup {
    let table = Columns::of(rows)
        .shown("Severity", Need::Always, |row| row.severity.name())
        .shown("Kind", Need::Always, |row| row.kind.name())
        .shown("Outcome", Need::Always, |row| outcome_name(row.outcome))
        .shown("Command", Need::High, |row| &*row.command)
        .shown("When", Need::High, |row| row.at)
        .shown("Repo", Need::Low, |row| row.session.repo.as_ref())
        .shown(Dimension::Person.heading(), Need::High, |row| row.session.folder.as_ref())
        .shown("Session", Need::Medium, |row| Cell::SessionId(&row.session.id))
        .table();
    let events = rows.iter().map(|row| addresses::session_if_written(row.session, filter, Some(row.event)));
    let table = table.linked(if look.has_text { "Command" } else { "Kind" }, events);
    let kinds = RiskKind::ALL.into_iter().filter(|kind| rows.iter().any(|row| row.kind == *kind));
    html! {
        (html::table(&table.folded(ROWS), look))
        p.note { @for kind in kinds { b { (kind.name()) } ": " (words::meaning(kind)) ". " } }
    }
}

fn secrets(found: &Found<'_>, filter: &Filter, look: &Look) -> Markup {
    let events = found.secrets.iter().map(|row| addresses::session_if_written(row.session, filter, Some(row.event)));
    let table = secrets::columns(&found.secrets).shown("Session", Need::Medium, |row| Cell::SessionId(&row.session.id));
    html! {
        (html::table(&table.table().linked("Kind", events).folded(ROWS), look))
        p.note { (SECRETS) }
    }
}
