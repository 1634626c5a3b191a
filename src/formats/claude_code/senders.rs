//! Tells who sent a `user` line, by its fields as well as by its wording.

use super::event::Sender;
use crate::formats::agents::claude_code::prompts::{self, Author};
use crate::input::{Json, fields};

/// `about` is the line, or the queued command, that holds `text`.
pub fn sender(about: Json<'_>, text: &str, has_attachment: bool) -> Sender {
    fields!(about; origin = "origin", source = "promptSource", mode = "commandMode");
    let origin = origin.get("kind").str();
    let author = prompts::author(text);
    if author == Some(Author::Notification) || [origin, mode.str()].contains(&Some("task-notification")) {
        return Sender::Notification;
    }
    if origin.is_some_and(|origin| origin != "human") || source.text() == "system" {
        return Sender::Program;
    }
    match author {
        Some(Author::Person) => Sender::Person,
        Some(Author::Command) => Sender::Command,
        None if has_attachment => Sender::Person,
        Some(Author::Notification | Author::Summary | Author::Program) | None => Sender::Program,
    }
}
