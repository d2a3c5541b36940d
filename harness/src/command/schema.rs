//! What a feature adds to the JSON Schemas.

use crate::gate::{Answer, Detail};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub type Describe = fn(&mut SchemaGenerator) -> Schema;

pub enum SchemaPart {
    /// A file of its own, by the name that `roledrift schema` takes.
    File { name: &'static str, path: &'static str, describe: Describe },
    /// A table of the config.
    Table(&'static str, Describe),
    /// A key of the output, beside `results`.
    Answer(&'static str, Describe),
    /// A key of each result.
    Detail(&'static str, Describe),
}

impl SchemaPart {
    pub const fn file<T: JsonSchema>(name: &'static str, path: &'static str) -> Self {
        SchemaPart::File { name, path, describe: SchemaGenerator::root_schema_for::<T> }
    }

    pub const fn table<T: JsonSchema>(key: &'static str) -> Self {
        SchemaPart::Table(key, SchemaGenerator::subschema_for::<T>)
    }

    pub const fn answer<T: Answer + JsonSchema>(key: &'static str) -> Self {
        SchemaPart::Answer(key, SchemaGenerator::subschema_for::<T>)
    }

    pub const fn detail<T: Detail + JsonSchema>() -> Self {
        SchemaPart::Detail(T::KEY, SchemaGenerator::subschema_for::<T>)
    }
}
