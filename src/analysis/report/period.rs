//! The period that a window is compared with.

use jiff::tz::TimeZone;
use jiff::{ToSpan, Unit};

use crate::session::{Time, Window};

/// The period of equal length that ends at `from`. Whole months are compared with whole months and days with days,
/// however long the calendar and the clocks made them.
pub fn previous_period(from: Time, to: Time, zone: &TimeZone) -> Window {
    let local = |at: Time| at.timestamp().to_zoned_datetime(zone.clone());
    let by_calendar = || {
        let first = local(from);
        let last = local(to);
        if first.start_of_day().ok()? != first || last.start_of_day().ok()? != last {
            return None;
        }
        let length = if first.day() == 1 && last.day() == 1 {
            first.date().until((Unit::Month, last.date())).ok()?
        } else {
            first.date().until(last.date()).ok()?.get_days().days()
        };
        Some(Time::from(first.date().checked_sub(length).ok()?.to_zoned_datetime(zone.clone()).ok()?.timestamp()))
    };
    let start = by_calendar().unwrap_or(Time::from_micros(from.micros() - (to.micros() - from.micros()).max(0)));
    Window { from: Some(start), to: Some(from) }
}
