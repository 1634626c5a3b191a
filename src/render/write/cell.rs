//! One value of a table, which knows its raw form for programs and its short form for people.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::look::Look;
use super::{human, inert};
use crate::session::{EventNo, Money, Name, Text, Time};

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Unknown,
    Text(Cow<'a, str>),
    /// Text from a session, which sorts as it was written.
    Said(&'a Text),
    /// A part of a text from a session. It sorts as the whole was written.
    Excerpt(String, &'a Text),
    /// Text of which the end says most.
    Path(Cow<'a, str>),
    SessionId(&'a str),
    /// A project's path, and the end of it that people see.
    Project(&'a str, &'a str),
    List(Vec<&'a str>),
    /// A number that names something, such as an event.
    Number(i64),
    Count(u64),
    /// A count that is normally zero, and then not worth a column.
    Exception(u64),
    Tokens(u64),
    /// An amount, and whether the true one is higher.
    Dollars(Option<Money>, bool),
    Amounts(Cow<'a, BTreeMap<Name, Money>>),
    Time(Time),
    /// A time, which people see as an offset from the second.
    Offset(Time, Time),
    Duration(u64),
    Bytes(u64),
    Ratio(f64),
    /// A ratio that its source gives in hundredths.
    Percent(f64),
    /// How much more the first amount is than the second.
    Difference(Money, Money),
    /// A relative change, with its sign.
    Change(f64),
    Flag(bool),
}

impl<'a> Cell<'a> {
    pub fn maybe<T>(value: Option<T>, cell: impl FnOnce(T) -> Cell<'a>) -> Cell<'a> {
        value.map_or(Cell::Unknown, cell)
    }

    pub fn is_numeric(&self) -> bool {
        use Cell::*;
        matches!(
            self,
            Number(_)
                | Count(_)
                | Exception(_)
                | Tokens(_)
                | Dollars(..)
                | Amounts(_)
                | Offset(..)
                | Duration(_)
                | Bytes(_)
                | Ratio(_)
                | Percent(_)
                | Difference(..)
                | Change(_)
        )
    }

    pub fn is_money(&self) -> bool {
        matches!(self, Cell::Dollars(..) | Cell::Difference(..) | Cell::Amounts(_))
    }

    /// Whether the cell would tell people nothing. A column of only such cells is left out of their tables.
    pub fn is_blank(&self) -> bool {
        match self {
            Cell::Unknown | Cell::Flag(false) | Cell::Exception(0) => true,
            Cell::Text(text) | Cell::Path(text) => text.is_empty(),
            Cell::Said(text) => text.is_empty(),
            Cell::Amounts(amounts) => amounts.is_empty(),
            _ => false,
        }
    }

    /// One line, without anything that a terminal would act on.
    pub fn for_people(&self, look: &Look) -> String {
        let text = match self {
            Cell::Unknown | Cell::Dollars(None, false) => human::UNKNOWN,
            Cell::Text(text) | Cell::Path(text) => text,
            Cell::Said(text) => text,
            Cell::Excerpt(text, _) => text,
            Cell::SessionId(id) => look.short_id(id),
            Cell::Project(_, end) => end,
            Cell::List(names) => &names.join(", "),
            Cell::Number(number) => &number.to_string(),
            Cell::Exception(0) => "",
            Cell::Count(count) | Cell::Exception(count) => &human::count(*count),
            Cell::Tokens(tokens) => &human::tokens(*tokens),
            Cell::Dollars(Some(amount), is_lower_bound) => &human::dollars(*amount, *is_lower_bound),
            Cell::Dollars(None, true) => "unpriced",
            Cell::Amounts(amounts) => &list_amounts(amounts),
            Cell::Time(at) => &human::time(*at, &look.zone, "%Y-%m-%d %H:%M"),
            Cell::Offset(at, origin) => &human::duration(at.ms_since(*origin)),
            Cell::Duration(ms) => &human::duration(*ms),
            Cell::Bytes(bytes) => &human::bytes(*bytes),
            Cell::Ratio(ratio) => &human::percent(*ratio),
            Cell::Percent(percent) => &human::percent(percent / 100.0),
            Cell::Difference(now, before) => &human::difference(*now, *before),
            Cell::Change(change) => &format!("{:+.0}%", change * 100.0),
            Cell::Flag(true) => "yes",
            Cell::Flag(false) => "",
        };
        inert::line(text).into_owned()
    }

    /// The text of a cell that holds text, and not a number or a time.
    pub fn raw_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Cell::Text(text) | Cell::Path(text) => Some(Cow::Borrowed(text)),
            Cell::SessionId(text) | Cell::Project(text, _) => Some(Cow::Borrowed(text)),
            Cell::Said(text) => Some(Cow::Borrowed(text)),
            Cell::Excerpt(text, _) => Some(Cow::Borrowed(text)),
            Cell::List(names) => Some(names.join(";").into()),
            Cell::Amounts(amounts) => Some(list_amounts(amounts).into()),
            _ => None,
        }
    }
}

fn list_amounts(amounts: &BTreeMap<Name, Money>) -> String {
    amounts.iter().map(|(currency, amount)| format!("{} {currency}", amount.units())).collect::<Vec<_>>().join("; ")
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Cell::Unknown | Cell::Dollars(None, _) => serializer.serialize_none(),
            Cell::Text(text) | Cell::Path(text) => serializer.serialize_str(text),
            Cell::SessionId(text) | Cell::Project(text, _) => serializer.serialize_str(text),
            Cell::Said(text) => serializer.serialize_str(text),
            Cell::Excerpt(text, _) => serializer.serialize_str(text),
            Cell::List(names) => names.serialize(serializer),
            Cell::Number(number) => serializer.serialize_i64(*number),
            Cell::Count(number)
            | Cell::Exception(number)
            | Cell::Tokens(number)
            | Cell::Duration(number)
            | Cell::Bytes(number) => serializer.serialize_u64(*number),
            Cell::Dollars(Some(amount), _) => serializer.serialize_f64(amount.units()),
            Cell::Amounts(amounts) => {
                serializer.collect_map(amounts.iter().map(|(currency, amount)| (currency, amount.units())))
            }
            Cell::Time(at) | Cell::Offset(at, _) => serializer.serialize_str(&at.to_string()),
            Cell::Ratio(ratio) | Cell::Percent(ratio) | Cell::Change(ratio) => serializer.serialize_f64(*ratio),
            Cell::Difference(now, before) => serializer.serialize_f64(now.units() - before.units()),
            Cell::Flag(flag) => serializer.serialize_bool(*flag),
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Cell::Text(Cow::Borrowed(text))
    }
}

impl<'a> From<&'a Name> for Cell<'a> {
    fn from(text: &'a Name) -> Self {
        Cell::Text(Cow::Borrowed(text))
    }
}

impl<'a> From<&'a Text> for Cell<'a> {
    fn from(text: &'a Text) -> Self {
        Cell::Said(text)
    }
}

impl From<EventNo> for Cell<'_> {
    fn from(event: EventNo) -> Self {
        event.get().into()
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Cell::Text(Cow::Owned(text))
    }
}

impl From<u64> for Cell<'_> {
    fn from(count: u64) -> Self {
        Cell::Count(count)
    }
}

impl From<usize> for Cell<'_> {
    fn from(count: usize) -> Self {
        Cell::Count(count as u64)
    }
}

/// Lines are numbered with these.
impl From<u32> for Cell<'_> {
    fn from(number: u32) -> Self {
        Cell::Number(number.into())
    }
}

impl From<crate::session::TurnNo> for Cell<'_> {
    fn from(turn: crate::session::TurnNo) -> Self {
        turn.get().into()
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Cell::Flag(flag)
    }
}

impl From<Time> for Cell<'_> {
    fn from(at: Time) -> Self {
        Cell::Time(at)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        Cell::maybe(value, Into::into)
    }
}
