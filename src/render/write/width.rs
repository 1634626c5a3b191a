//! Fits text into columns of a terminal.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The longest start of `text` that is at most `width` columns wide.
fn head(text: &str, width: usize) -> &str {
    let mut used = 0;
    let mut end = 0;
    for c in text.chars() {
        used += c.width().unwrap_or(0);
        if used > width {
            break;
        }
        end += c.len_utf8();
    }
    // A sequence, such as a sign with an emoji selector, can be wider than its characters.
    while text[..end].width() > width {
        end = text[..end].char_indices().next_back().map_or(0, |(start, _)| start);
    }
    &text[..end]
}

/// Cuts a line to `width` columns, with an ellipsis if anything is lost.
pub fn fit(text: &str, width: usize) -> Cow<'_, str> {
    if head(text, width).len() == text.len() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{}…", head(text, width.saturating_sub(1))))
    }
}

/// Cuts a line to `width` columns by losing its start.
pub fn fit_end(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let starts = text.char_indices().rev().map(|(start, _)| start);
    let start = starts.take_while(|start| text[*start..].width() < width).last().unwrap_or(text.len());
    format!("…{}", &text[start..])
}

/// Fits a line to exactly `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks a line at spaces into lines of at most `width` columns. A longer word is broken anywhere.
pub fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let (line, rest) = text.split_at(line_end(text, width.max(2)));
        lines.push(line);
        text = rest.trim_start_matches(' ');
        if text.is_empty() {
            return lines;
        }
    }
}

/// Where the first line of `text` ends. It takes at least one character, however wide.
fn line_end(text: &str, width: usize) -> usize {
    let fits = head(text, width);
    if fits.len() == text.len() || text[fits.len()..].starts_with(' ') {
        return fits.len();
    }
    match fits.rfind(' ') {
        Some(space) if !fits[..space].trim().is_empty() => space,
        _ => fits.len().max(text.chars().next().map_or(0, char::len_utf8)),
    }
}
