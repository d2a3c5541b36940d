//! Times and lengths of time, as people and programs write them.

use crate::role::parse_span;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, SpanRelativeTo, Timestamp};

/// RFC 3339, a date, a date and time in UTC, or Unix time in seconds or milliseconds.
pub fn parse(text: &str) -> Option<Timestamp> {
    // As seconds this is the year 5138, and as milliseconds it is 1973.
    const MILLISECONDS_FROM: f64 = 1e11;
    // A smaller number is likelier a year, or a date with no dashes.
    const UNIX_FROM: f64 = 1e8;
    let text = text.trim();
    if let Some(number) = text.parse::<f64>().ok().filter(|it| *it >= UNIX_FROM) {
        let scale = if number < MILLISECONDS_FROM { 1e6 } else { 1e3 };
        return Timestamp::from_microsecond((number * scale).round() as i64).ok();
    }
    text.parse().ok().or_else(|| {
        let civil: DateTime = text.trim_end_matches(" UTC").parse().ok()?;
        TimeZone::UTC.to_timestamp(civil).ok()
    })
}

/// `90min`, `36h`, `7d`, `2 weeks`.
pub fn parse_length(text: &str) -> Option<SignedDuration> {
    parse_span(text)?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

/// From when to when, with both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Window {
    /// A time, or a length of time before `now`.
    pub fn start(text: &str, now: Timestamp) -> Option<Timestamp> {
        parse(text).or_else(|| {
            let then = TimeZone::UTC.to_datetime(now).checked_sub(parse_span(text)?).ok()?;
            TimeZone::UTC.to_timestamp(then).ok()
        })
    }

    /// As [`Window::start`], but a bare date stands for all of that day.
    pub fn end(text: &str, now: Timestamp) -> Option<Timestamp> {
        let day = text.parse::<Date>().ok().filter(|_| text.len() <= "2026-01-01".len());
        match day {
            Some(day) => TimeZone::UTC.to_timestamp(day.at(23, 59, 59, 999_999_000)).ok(),
            None => Window::start(text, now),
        }
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|it| it <= time) && self.until.is_none_or(|it| time <= it)
    }
}

/// A length of time in its largest whole unit, as in "3 days".
pub fn in_words(seconds: i64) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let fits = |(size, _): &(i64, &str)| seconds >= 2 * size || seconds == *size;
    let (size, unit) = units.into_iter().find(fits).unwrap_or((1, "second"));
    crate::gate::plural(seconds.max(0) / size, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_time_are_one_time() {
        let spellings = [
            "2026-03-01T00:00:00Z",
            "2026-03-01T01:00:00+01:00",
            "2026-03-01 00:00:00",
            "2026-03-01 00:00:00 UTC",
            "2026-03-01",
            "20260301",
            "1772323200",
            "1772323200000",
        ];
        for text in spellings {
            assert_eq!(parse(text).map(|it| it.as_second()), Some(1_772_323_200), "{text}");
        }
        for text in ["03/01/2026", "2026", "inf", "NaN", "1e300", ""] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_window_takes_lengths_and_whole_days() {
        let now = parse("2026-03-08").unwrap();
        assert_eq!(Window::start("1 week", now), parse("2026-03-01"));
        assert_eq!(Window::start("12 months", now), parse("2025-03-08"));
        assert_eq!(Window::start("12m", now), None);
        assert_eq!(Window::end("2026-03-01", now), parse("2026-03-01T23:59:59.999999Z"));
        assert_eq!(Window::end("2026-03-01T10:00Z", now), parse("2026-03-01 10:00"));
    }
}
