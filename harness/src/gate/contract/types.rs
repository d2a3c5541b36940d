//! The types of JSON Schema.

use serde_json::Value;
use std::fmt;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub const NONE: Types = Types(0);
    const NULL: Types = Types(1);
    const BOOLEAN: Types = Types(2);
    const INTEGER: Types = Types(4);
    pub const NUMBER: Types = Types(4 | 8);
    pub const STRING: Types = Types(16);
    pub const ARRAY: Types = Types(32);
    pub const OBJECT: Types = Types(64);
    pub const ANY: Types = Types(127);
    pub const KINDS: [(Types, &str); 6] = [
        (Types::STRING, "string"),
        (Types::NUMBER, "number"),
        (Types::BOOLEAN, "boolean"),
        (Types::ARRAY, "array"),
        (Types::OBJECT, "object"),
        (Types::NULL, "null"),
    ];

    pub fn named(name: &Value) -> Types {
        let kind = Types::KINDS.into_iter().find(|kind| name == kind.1);
        kind.map_or(if name == "integer" { Types::INTEGER } else { Types::NONE }, |kind| kind.0)
    }

    pub fn of(value: &Value) -> Types {
        match value {
            Value::Null => Types::NULL,
            Value::Bool(_) => Types::BOOLEAN,
            Value::Number(it) if it.as_f64().is_some_and(|it| it.fract() == 0.0) => Types::INTEGER,
            Value::Number(_) => Types(8),
            Value::String(_) => Types::STRING,
            Value::Array(_) => Types::ARRAY,
            Value::Object(_) => Types::OBJECT,
        }
    }

    pub fn union(all: impl IntoIterator<Item = Types>) -> Types {
        Types(all.into_iter().fold(0, |sum, it| sum | it.0))
    }

    pub fn intersection(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    pub fn meets(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    pub fn covers(self, other: Types) -> bool {
        other.0 & !self.0 == 0
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = Types::KINDS.into_iter().filter(|kind| self.meets(kind.0));
        let name = |(kind, name)| {
            if Types(self.0 & Types::NUMBER.0) == Types::INTEGER && kind == Types::NUMBER {
                "integer"
            } else {
                name
            }
        };
        match *self {
            Types::ANY => f.write_str("anything"),
            Types::NONE => f.write_str("nothing"),
            _ => f.write_str(&kinds.map(name).collect::<Vec<_>>().join(" or ")),
        }
    }
}
