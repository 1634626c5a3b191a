//! Charts as inline SVG. Their colours are classes of the style sheet, so they follow the light or dark theme.

use maud::{Markup, html};

/// The style sheet has this many colours for series, the last of them grey.
pub const SERIES: usize = 6;

/// Each entry is a class and a label.
pub fn legend(entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Markup {
    html! { ul.legend { @for (class, label) in entries { li { i class=(class.as_ref()) {} (label.as_ref()) } } } }
}

/// A part of a whole.
pub struct Share {
    pub class: &'static str,
    pub label: String,
    pub size: u64,
}

/// One bar that the shares fill, and its legend.
pub fn band(name: &str, shares: &[Share]) -> Markup {
    let sum = |shares: &[Share]| shares.iter().map(|share| share.size).sum::<u64>();
    let percent = |size: u64| format!("{:.3}%", size as f64 / sum(shares) as f64 * 100.0);
    html! {
        svg.band role="img" aria-label=(name) {
            @for (at, share) in shares.iter().enumerate() {
                rect class=(share.class) x=(percent(sum(&shares[..at]))) width=(percent(share.size)) height="100%" {
                    title { (share.label) }
                }
            }
        }
        (legend(shares.iter().map(|share| (share.class, &share.label))))
    }
}

/// A bar for each label, with its value and the text that states it.
pub fn bars(bars: &[(String, f64, String)]) -> Markup {
    let longest = bars.iter().map(|(_, value, _)| *value).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        div.bars {
            @for (label, value, text) in bars {
                span title=(label) { (label) }
                svg aria-hidden="true" { rect.series-0 width=(format!("{:.2}%", value / longest * 100.0)) height="100%" rx="2" {} }
                span.number { (text) }
            }
        }
    }
}

/// A column for each label, stacked from its values, one for each of `series`.
pub fn columns(columns: &[(String, [f64; SERIES])], series: &[String], show: impl Fn(f64) -> String) -> Markup {
    const WIDTH: f64 = 1100.0;
    const HEIGHT: f64 = 220.0;
    const MARGIN: f64 = 64.0;
    const LABELS: usize = 10;
    let tallest = columns.iter().map(|(_, values)| values.iter().sum()).fold(1e-6, f64::max);
    let magnitude = 10_f64.powf((tallest / 4.0).log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * magnitude * 4.0 >= tallest).unwrap_or(10.0) * magnitude;
    let lines = (tallest / step).ceil();
    let y = |value: f64| 10.0 + HEIGHT * (1.0 - value / (lines * step));
    let pitch = ((WIDTH - MARGIN - 30.0) / columns.len() as f64).min(110.0);
    let fixed = |number: f64| format!("{number:.1}");
    html! {
        svg.columns role="img" aria-label="Columns by day" viewBox=(format!("0 0 {WIDTH} {}", HEIGHT + 36.0)) {
            @for value in (0..=lines as usize).map(|line| line as f64 * step) {
                line x1=(MARGIN) x2=(WIDTH) y1=(fixed(y(value))) y2=(fixed(y(value))) {}
                text x=(MARGIN - 8.0) y=(fixed(y(value) + 4.0)) text-anchor="end" { (show(value)) }
            }
            @for (at, (label, values)) in columns.iter().enumerate() {
                @let left = MARGIN + pitch * at as f64;
                @for (number, value) in values.iter().enumerate().filter(|(_, value)| **value > 0.0) {
                    @let top = y(values[..=number].iter().sum());
                    rect class={ "series-" (number) } x=(fixed(left + pitch * 0.12)) width=(fixed(pitch * 0.76))
                        y=(fixed(top)) height=(fixed(y(0.0) - y(*value))) {
                        title { (label) ", " (series[number]) ": " (show(*value)) }
                    }
                }
                @if at % columns.len().div_ceil(LABELS) == 0 {
                    text x=(fixed(left + pitch / 2.0)) y=(HEIGHT + 30.0) text-anchor="middle" { (label) }
                }
            }
        }
        (legend(series.iter().enumerate().map(|(number, name)| (format!("series-{number}"), name))))
    }
}
