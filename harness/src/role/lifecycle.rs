//! The end of a version's life, and how long what it made is kept.

use jiff::civil::Date;
use jiff::{Span, Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use std::collections::BTreeMap;

/// The versions that are deprecated or retired, by role.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lifecycle(pub BTreeMap<String, BTreeMap<Version, Ending>>);

/// Days are in UTC.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Ending {
    #[schemars(with = "String")]
    pub deprecated: Date,
    #[schemars(with = "Option<String>")]
    pub retired: Option<Date>,
    pub reason: Option<String>,
}

impl Lifecycle {
    pub fn ending(&self, role: &str, version: &Version) -> Option<&Ending> {
        self.0.get(role)?.get(version)
    }

    /// A deprecated version is live still.
    pub fn is_live(&self, role: &str, version: &Version) -> bool {
        self.ending(role, version).is_none_or(|it| it.retired.is_none())
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.retired {
            Some(day) => write!(f, "retired on {day}")?,
            None => write!(f, "deprecated on {}", self.deprecated)?,
        }
        self.reason.iter().try_for_each(|reason| write!(f, " ({reason})"))
    }
}

/// How long a role's artifacts are read after they are made.
#[derive(Clone, Copy, Debug, Default)]
pub enum Retention {
    /// They are not stored.
    None,
    For(Span),
    #[default]
    Forever,
}

/// A length of time. Whoever writes `6m` may mean months, and would get minutes.
pub fn parse_span(text: &str) -> Option<Span> {
    let text = text.trim().to_lowercase();
    text.parse().ok().filter(|it: &Span| it.is_positive() && !text.ends_with('m'))
}

impl Retention {
    /// `none`, `forever`, or a length as in `90d` and `6 months`.
    pub fn parse(text: &str) -> Option<Retention> {
        let text = text.trim().to_lowercase();
        match text.as_str() {
            "none" => Some(Retention::None),
            "forever" => Some(Retention::Forever),
            _ => parse_span(&text).map(Retention::For),
        }
    }

    /// When an artifact that was made `at` has outlived it. `None` is never.
    pub fn expiry(self, at: Timestamp) -> Option<Timestamp> {
        match self {
            Retention::None => Some(Timestamp::MIN),
            Retention::For(span) => TimeZone::UTC
                .to_timestamp(jiff::tz::Offset::UTC.to_datetime(at).checked_add(span).ok()?)
                .ok(),
            Retention::Forever => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retention_is_read_as_people_type_it_or_not_at_all() {
        let made: Timestamp = "2026-01-31T00:00:00Z".parse().unwrap();
        let expiry = |text| Retention::parse(text).unwrap().expiry(made).map(|it| it.to_string());
        for text in ["28d", " 28 Days", "4 weeks", "1 month", "1mo", "672h", "P28D"] {
            assert_eq!(expiry(text).unwrap(), "2026-02-28T00:00:00Z", "{text}");
        }
        assert_eq!([expiry("Forever"), expiry("19000 years")], [None, None]);
        for text in ["", "90", "6m", "6M", "0d", "-1d", "3 days ago", "never"] {
            assert!(Retention::parse(text).is_none(), "{text}");
        }
    }
}
