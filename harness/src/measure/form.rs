//! How a reply wraps its JSON. Plain text has no value, which keeps a classifier's golden short.

use super::kinds::Measure;
use crate::role::FORM;

pub const MEASURE: Measure = Measure::Category {
    name: FORM,
    read: |parsed| parsed.data.as_ref().map(|(form, _)| *form),
    otherwise: Some("plain text"),
};
