//! Searching and joining text.

/// A searcher for fixed words that is built only once, as building it takes longer than most searches.
macro_rules! finder {
    ($words:expr) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'static>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($words));
        &*FINDER
    }};
}
pub(crate) use finder;

/// Joins pieces of text with line breaks, leaving out the empty ones.
pub fn join_texts<S: AsRef<str>>(texts: impl Iterator<Item = S>) -> String {
    let mut joined = String::new();
    for text in texts.filter(|text| !text.as_ref().is_empty()) {
        if !joined.is_empty() {
            joined.push('\n');
        }
        joined.push_str(text.as_ref());
    }
    joined
}
