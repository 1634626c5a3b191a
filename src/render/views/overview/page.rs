//! The overview on a session's page: every row, the later ones folded, each leading into the conversation.

use maud::{Markup, html};

use super::{ASKED_CHARS, COMMANDS_NOTE, LISTED, answer_note, commands_heading, files_heading, files_note, resume};
use crate::analysis::overview::{Answer, FileUse, Overview, TurnSummary};
use crate::render::views::anchors::Anchors;
use crate::render::views::hidden_waits;
use crate::render::write::block::Block;
use crate::render::write::cell::Cell;
use crate::render::write::look::Look;
use crate::render::write::table::{Columns, Need};
use crate::render::write::{html, inert, prose};
use crate::session::text::{counted, prefix};
use crate::session::{Text, Tool};

const ANSWER_CHARS: usize = 1000;
/// The conversation has each command whole.
const COMMAND_CHARS: usize = 200;

struct Page<'p> {
    overview: &'p Overview<'p>,
    anchors: &'p Anchors,
    look: &'p Look,
}

pub fn render(overview: &Overview<'_>, anchors: &Anchors, look: &Look) -> Markup {
    let page = Page { overview, anchors, look };
    html! {
        section.card.overview id=(anchors.id("overview")) {
            (html::blocks(super::whereabouts(overview.index).map(Block::Note), look))
            @if let Some(asked) = overview.asked { h2 { "Asked" } p { (inert::line(&super::start_of(asked, ASKED_CHARS))) } }
            @if let Some(answer) = &overview.last_answer { (page.answer(answer)) }
            @if !overview.turns.is_empty() { (page.turns()) }
            (html::blocks(super::remarks(overview).into_iter().map(Block::Note), look))
            (html::blocks(super::main_causes(&overview.causes).map(Block::Text), look))
            @if !overview.files.is_empty() { (page.files()) }
            @if !overview.commands.is_empty() { (page.commands()) }
            @if !overview.commits.is_empty() { (page.commits()) }
            @if !overview.pull_requests.is_empty() {
                h2 { "Pull requests" }
                ul.addresses { @for request in &overview.pull_requests { li { (address(request.url)) } } }
            }
            @if let Some(command) = resume::from_anywhere(overview.index) {
                h2 { "Resume" }
                p.copyable { code { (inert::line(&command)) } button hidden { "Copy" } }
            }
        }
    }
}

impl Page<'_> {
    fn answer(&self, answer: &Answer<'_>) -> Markup {
        let shown = prefix(answer.text, ANSWER_CHARS);
        let invitation = if shown.len() < answer.text.len() { "… The rest is in" } else { "In" };
        html! {
            h2 { "Last answer" }
            div.last-answer {
                div.prose { (prose::render(&inert::without_colors(shown))) }
                a href=(self.anchors.link_to_event(answer.place.event)) { (invitation) " the conversation ↓" }
            }
            (html::blocks(answer_note(answer), self.look))
        }
    }

    fn turns(&self) -> Markup {
        let turns: Vec<&TurnSummary<'_>> = self.overview.turns.iter().collect();
        let links = || turns.iter().map(|turn| Some(self.anchors.link_to_event(turn.event?)));
        let table = super::turn_columns(Columns::of(&turns)).table().linked("Prompt", links()).linked("Event", links());
        html! { h2 { "Turns: " (turns.len()) } (html::table(&table.folded(LISTED), self.look)) }
    }

    /// A file with several edits leads to a list of them, which shows only while the address names it.
    fn files(&self) -> Markup {
        let Overview { files, index, .. } = self.overview;
        let list_name = |position: usize| format!("file{}", position + 1);
        let link = |(position, file): (usize, &FileUse<'_>)| match &file.edits[..] {
            [] => None,
            [only] => Some(self.link_to(only.tool)),
            _ => Some(self.anchors.link(&list_name(position))),
        };
        let links = || files.iter().enumerate().map(link);
        let table = super::files(files, index).linked("File", links()).linked("Edits", links());
        html! {
            h2 { (files_heading(files)) }
            (html::table(&table.folded(LISTED), self.look))
            (html::blocks(files_note(self.overview), self.look))
            @for (position, file) in files.iter().enumerate().filter(|(_, file)| file.edits.len() > 1) {
                section.edits id=(self.anchors.id(&list_name(position))) { (self.edits(file)) }
            }
        }
    }

    fn edits(&self, file: &FileUse<'_>) -> Markup {
        let index = self.overview.index;
        let links = || file.edits.iter().map(|edit| Some(self.link_to(edit.tool)));
        let table = Columns::of(&file.edits)
            .shown("Tool", Need::Always, |edit| &*edit.tool.name)
            .shown("At", Need::High, |edit| {
                Cell::maybe(edit.tool.started_at().zip(index.span.start), |(at, origin)| Cell::Offset(at, origin))
            })
            .shown("Added", Need::Always, |edit| edit.added)
            .shown("Removed", Need::Always, |edit| edit.removed)
            .shown("Event", Need::Always, |edit| edit.tool.event)
            .table();
        html! {
            p.total { (counted(file.edits.len(), "edit")) " of " code { (inert::line(super::in_project(file.path, index))) } }
            (html::table(&table.linked("Tool", links()).linked("Event", links()), self.look))
        }
    }

    fn commands(&self) -> Markup {
        let commands = &self.overview.commands;
        let links = || commands.iter().map(|used| Some(self.link_to(used.tool)));
        let table = super::commands(commands, COMMAND_CHARS).linked("Command", links()).linked("Event", links());
        let note = hidden_waits::note(&table);
        html! {
            h2 { (commands_heading(commands)) }
            (html::table(&table.folded(LISTED), self.look))
            @if let Some(note) = note { p.note { (note) } }
            p.note { "Those that failed come first, and then the longest. " (COMMANDS_NOTE) }
        }
    }

    fn commits(&self) -> Markup {
        let commits = &self.overview.commits;
        let links = || commits.iter().map(|commit| Some(self.anchors.link_to_event(commit.event)));
        let table = super::commits(commits).linked("Subject", links()).linked("Event", links());
        html! { h2 { "Commits: " (commits.len()) } (html::table(&table.folded(LISTED), self.look)) }
    }

    /// One event can ask for several tools, and each has an entry of its own.
    fn link_to(&self, tool: &Tool) -> String {
        let entry = self.anchors.of_tool(&tool.id);
        entry.map_or_else(|| self.anchors.link_to_event(tool.event), |name| self.anchors.link(&name))
    }
}

/// Only a web address is a link. One that is masked would lead nowhere.
fn address(url: &Text) -> Markup {
    let is_web = ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
    let is_link = is_web && **url == **url.as_written() && url.chars().all(|c| c.is_ascii_graphic());
    html! { @if is_link { a href=(&**url) rel="noreferrer" { (&**url) } } @else { (inert::line(url)) } }
}
