//! A script as a flat list, which can be followed without recursion however deep it nests.

use std::ops::Range;

use super::Joint;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// The words before it are complete, and those that follow serve this purpose.
    Start(Purpose),
    /// Part of a word. Parts that touch belong to one word.
    Part(Part, Range<usize>),
    /// An operator such as `2>` or `<<EOF`. The next word is its target or its document.
    Redirect(Range<usize>),
    Join(Joint),
    Open(Group, Range<usize>),
    Close,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Command,
    /// The variable of a `for` loop, and its values.
    Loop,
    /// Words that run nothing, such as the patterns of a `case`.
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Bare,
    /// With its quotes, as is `Escaped`.
    SingleQuoted,
    /// `$'…'`
    Escaped,
    /// A quotation mark, which adds no text.
    Mark,
    DoubleQuoted,
    /// Text of a here-document in which `\` escapes.
    Document,
    Verbatim,
    Variable {
        is_quoted: bool,
    },
    /// Arithmetic or an array.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// Braces, `if`, `while` and the like, whose `cd` and variables last.
    Block,
    /// The body of the `for` loop whose words come before it.
    LoopBody,
    Subshell,
    /// `$(…)`, which is part of a word.
    Substitution,
    /// `<(…)`, or a substitution inside an expansion. Its output is not the word's text.
    Aside,
}
