//! Charts as inline SVG. Their colours are classes of the style sheet, so they follow the light or dark theme.

use maud::{Markup, html};

/// What a page with a chart must have among its scripts, before any that use its `tooltip`.
pub const SCRIPT: &str = concat!(include_str!("tooltip.js"), include_str!("charts.js"));

/// The style sheet's colours for series, the last of them grey.
pub const SERIES: [&str; 6] = ["series-0", "series-1", "series-2", "series-3", "series-4", "series-5"];

/// Each entry is a class and a label.
pub fn legend(entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Markup {
    html! { ul.legend { @for (class, label) in entries { li { i class=(class.as_ref()) {} (label.as_ref()) } } } }
}

/// One column, share or box. The script finds its value in the title, and its area in the first rectangle of `shapes`.
fn mark(class: Option<&str>, tooltip: &str, link: Option<&str>, shapes: &Markup) -> Markup {
    html! { a class=[class] href=[link] { title { (tooltip) } (shapes) } }
}

/// A part of a whole.
pub struct Share {
    pub class: &'static str,
    pub label: String,
    pub size: u64,
    pub link: Option<String>,
}

/// One bar that the shares fill, and its legend.
pub fn band(name: &str, shares: &[Share]) -> Markup {
    let sum = |shares: &[Share]| shares.iter().map(|share| share.size).sum::<u64>();
    let percent = |size: u64| format!("{:.3}%", size as f64 / sum(shares) as f64 * 100.0);
    html! {
        div.marks.band { svg role="group" aria-label=(name) {
            @for (at, share) in shares.iter().enumerate() {
                (mark(Some(share.class), &share.label, share.link.as_deref(), &html! {
                    rect x=(percent(sum(&shares[..at]))) width=(percent(share.size)) height="100%" {}
                }))
            }
        } }
        (legend(shares.iter().map(|share| (share.class, &share.label))))
    }
}

pub struct Column {
    /// The text under the column. Not every column's label is drawn.
    pub label: String,
    pub tooltip: String,
    pub link: Option<String>,
    /// The column's parts, stacked from the bottom, each with its class.
    pub parts: Vec<(&'static str, f64)>,
    /// A sign above the column.
    pub mark: Option<char>,
}

fn percent(part: f64) -> String {
    format!("{:.2}%", part * 100.0)
}

/// Everything is placed in percent, so that the chart takes any width and its text keeps its size.
pub fn columns(name: &str, columns: &[Column], show: impl Fn(f64) -> String) -> Markup {
    const LABELS: usize = 8;
    const FEWEST_PLACES: usize = 7;
    let height = |column: &Column| column.parts.iter().map(|(_, value)| value).sum::<f64>();
    let tallest = columns.iter().map(height).fold(1e-6, f64::max);
    let magnitude = 10_f64.powf((tallest / 4.0).log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * magnitude * 4.0 >= tallest).unwrap_or(10.0) * magnitude;
    let lines = (tallest / step).ceil();
    let y = |value: f64| percent(1.0 - value / (lines * step));
    let pitch = 1.0 / columns.len().max(FEWEST_PLACES) as f64;
    // Columns that touch overlap a little, or rounding would leave hairlines between them.
    let gap = if columns.len() > 120 { -0.0001 } else { pitch * 0.12 };
    let [reach, width] = [pitch, pitch - 2.0 * gap].map(percent);
    let every = columns.len().div_ceil(LABELS).max(1);
    let values = (0..=lines as usize).map(|line| line as f64 * step);
    // An unseen copy of the axis's longest label gives the labels their room.
    let longest = values.clone().map(&show).max_by_key(String::len).unwrap_or_default();
    html! {
        div.marks.columns { span.room { (longest) } svg role="group" aria-label=(name) {
            @for value in values {
                line x1="0" x2="100%" y1=(y(value)) y2=(y(value)) {}
                text aria-hidden="true" x="-8" y=(y(value)) dy="4" text-anchor="end" { (show(value)) }
            }
            @for (at, column) in columns.iter().enumerate() {
                @let left = pitch * at as f64;
                @let x = percent(left + gap);
                (mark(None, &column.tooltip, column.link.as_deref(), &html! {
                    rect.reach x=(percent(left)) width=(reach) height="100%" {}
                    @for (number, (class, value)) in column.parts.iter().enumerate().filter(|(_, (_, value))| *value > 0.0) {
                        @let top = column.parts[..=number].iter().map(|(_, value)| value).sum();
                        rect class=(class) x=(x) width=(width) y=(y(top)) height=(percent(value / (lines * step))) {}
                    }
                    @if let Some(sign) = column.mark {
                        text.mark x=(percent(left + pitch / 2.0)) y=(y(height(column))) dy="-3" text-anchor="middle" { (sign) }
                    }
                }))
                @if at % every == 0 {
                    text.minor[!(at / every).is_multiple_of(3)] aria-hidden="true" x=(percent(left + pitch / 2.0)) y="100%" dy="18" text-anchor="middle" { (column.label) }
                }
            }
        } }
    }
}

/// A box of a flame graph. It starts and is as wide as these parts of the whole.
pub struct Frame {
    pub depth: usize,
    pub start: f64,
    pub width: f64,
    pub class: &'static str,
    pub label: String,
    pub amount: String,
    pub tooltip: String,
    pub link: Option<String>,
}

/// Draws a flame graph from the top down. The style sheet shows a label and its amount only where they fit whole.
pub fn flame(frames: &[Frame]) -> Markup {
    const ROW: usize = 26;
    const NARROWEST_LABELLED: f64 = 0.02;
    let rows = frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0);
    html! {
        div.marks.flame { svg role="group" aria-label="Flame graph of cost" height=(rows * ROW) {
            @for frame in frames {
                @let (x, y, width) = (percent(frame.start), frame.depth * ROW, percent(frame.width));
                (mark(Some(frame.class), &frame.tooltip, frame.link.as_deref(), &html! {
                    rect x=(x) y=(y) width=(width) height=(ROW) {}
                    @if frame.width > NARROWEST_LABELLED {
                        foreignObject x=(x) y=(y) width=(width) height=(ROW) {
                            div.words { span { (frame.label) } span { (frame.amount) } }
                        }
                    }
                }))
            }
        } }
    }
}
