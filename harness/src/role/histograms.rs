//! Numbers as counts of each value, like outcomes: twenty replies of two tokens are `{"2": 20}`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// Far more than `samples` may be, and few enough that a damaged count cannot fill memory.
const MOST_VALUES: usize = 1_000_000;

type Numbers = BTreeMap<String, Vec<f64>>;

pub fn serialize<S: Serializer>(numbers: &Numbers, serializer: S) -> Result<S::Ok, S::Error> {
    let counted = |sorted: &[f64]| -> Map<String, Value> {
        let runs = sorted.chunk_by(|a, b| a == b);
        runs.map(|run| (run[0].to_string(), run.len().into())).collect()
    };
    serializer.collect_map(numbers.iter().map(|(name, sorted)| (name, counted(sorted))))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Numbers, D::Error> {
    let mut numbers = Numbers::new();
    for (name, counts) in BTreeMap::<String, BTreeMap<String, usize>>::deserialize(deserializer)? {
        let mut values = Vec::new();
        for (text, count) in counts {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite());
            let number = number.filter(|_| count <= MOST_VALUES - values.len());
            let number = number.ok_or_else(|| D::Error::custom("a bad count of numbers"))?;
            values.extend(std::iter::repeat_n(number, count));
        }
        values.sort_by(f64::total_cmp);
        numbers.insert(name, values);
    }
    Ok(numbers)
}
