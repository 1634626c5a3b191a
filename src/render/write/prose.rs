//! A session's Markdown on a page. Only its layout is taken over: HTML stays text, and links and images only name
//! their addresses.

use maud::{Markup, PreEscaped, Render};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

pub fn render(markdown: &str) -> Markup {
    let mut page = String::with_capacity(markdown.len() + 64);
    let mut closings: Vec<String> = Vec::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS) {
        match event {
            Event::Start(tag) => {
                let (opening, closing) = markup_of(&tag);
                page += &opening;
                closings.push(closing);
            }
            Event::End(_) => page.extend(closings.pop()),
            Event::Code(code) => page.extend(["<code>", &escaped(&code), "</code>"]),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => page += &escaped(&text),
            // People and models end a line where they mean to.
            Event::SoftBreak | Event::HardBreak => page += "<br>",
            Event::Rule => page += "<hr>",
            Event::TaskListMarker(is_done) => page += if is_done { "☑ " } else { "☐ " },
        }
    }
    PreEscaped(page)
}

/// An entity such as `&#27;` can spell a control character.
fn escaped(text: &str) -> String {
    super::inert::text(text).render().0
}

/// What goes before and after an element's content.
fn markup_of(tag: &Tag<'_>) -> (String, String) {
    let name = match tag {
        Tag::List(Some(first)) => return (format!("<ol start=\"{first}\">"), "</ol>".to_owned()),
        Tag::HtmlBlock => return ("<p class=\"plain\">".to_owned(), "</p>".to_owned()),
        Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => "span",
        Tag::Link { dest_url, .. } => return (String::new(), format!(" <small>({})</small>", escaped(dest_url))),
        Tag::Image { dest_url, .. } => {
            return ("[image: ".to_owned(), format!("] <small>({})</small>", escaped(dest_url)));
        }
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    };
    (format!("<{name}>"), format!("</{name}>"))
}
