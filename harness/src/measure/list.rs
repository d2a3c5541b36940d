//! The list of measures, and how each kind is kept in an observation.

use super::formats::in_one_format;
use super::kinds::{Measure, ParsedReply};
use super::structure::structure;
use crate::role::{Observation, Reply, Scorer, hash};
use jsonschema::Validator;
use std::collections::BTreeSet;

/// Every measure beside the verdict. Results list them in this order, and numbers last.
pub const MEASURES: &[Measure] = &[
    super::form::MEASURE,
    super::schema::MEASURE,
    super::fields::MEASURE,
    super::numeric_fields::MEASURE,
    super::length::MEASURE,
    super::values::MEASURE,
    super::tools::MEASURE,
    super::arguments::MEASURE,
    super::work::MEASURE,
    super::prose::MEASURE,
];

/// Replies that use data as keys would otherwise fill a golden.
const LONGEST_SET: usize = 400;

/// Adds what each measure finds in `reply`.
pub fn measure(
    reply: &Reply,
    schema: Option<&Validator>,
    scorer: &Scorer,
    observation: &mut Observation,
) {
    let Observation { outcome, facets, numbers, parts, .. } = observation;
    let data = structure(&in_one_format(reply, scorer.edition));
    let parsed = ParsedReply { reply, data, schema, verdict_field: scorer.field(), outcome };
    for measure in MEASURES {
        match *measure {
            Measure::Category { name, read, .. } => {
                facets.extend(read(&parsed).map(|value| (name.into(), value.into())))
            }
            Measure::Set { name, read } => {
                facets.extend(read(&parsed).map(|members| (name.into(), set_text(members))))
            }
            Measure::Numbers { read } => numbers.extend(read(&parsed)),
            Measure::Parts { read } => read(&parsed, parts.get_or_insert_default()),
        }
    }
}

/// The members of a set, from the text that a golden keeps.
pub fn set_members(text: &str) -> impl Iterator<Item = &str> {
    text.split(", ").filter(|member| !member.is_empty())
}

fn set_text(members: BTreeSet<String>) -> String {
    let text = Vec::from_iter(members).join(", ");
    if text.len() <= LONGEST_SET {
        return text;
    }
    format!("{}… {}", &text[..text.floor_char_boundary(LONGEST_SET)], hash::short(&text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::{FIELDS, FORM, OUTPUT_CHARACTERS, SCHEMA};
    use serde_json::json;

    fn observed(text: &str) -> Observation {
        let schema =
            jsonschema::validator_for(&json!({"type": "object", "required": ["verdict"]})).unwrap();
        let mut observation = Observation::default();
        measure(&Reply::text(text), Some(&schema), &Scorer::default(), &mut observation);
        observation
    }

    #[test]
    fn tells_how_json_is_wrapped() {
        let replies =
            ["{\"a\": 1}\n", "```json\n{\"a\": 1}\n```", "Here: {\"a\": 1}", "See [1].", "7"];
        let forms = replies.map(|text| observed(text).facets.remove(FORM).unwrap_or_default());
        assert_eq!(forms, ["bare JSON", "fenced JSON", "JSON in prose", "", ""]);
    }

    #[test]
    fn lists_fields_at_any_depth_and_numbers_outside_lists() {
        let text =
            r#"{"verdict": 3, "steps": [{"days": 1}, {"title": ""}], "risk": {"score": 0.5}}"#;
        let Observation { facets, numbers, .. } = observed(text);
        assert_eq!(facets[FIELDS], "risk, risk.score, steps, steps[].days, steps[].title, verdict");
        assert_eq!(facets[SCHEMA], "valid");
        let length = (OUTPUT_CHARACTERS.into(), text.len() as f64);
        assert_eq!(Vec::from_iter(numbers), [length, ("risk.score".into(), 0.5)]);
        assert_eq!(observed("approve").facets[SCHEMA], "invalid");
    }
}
