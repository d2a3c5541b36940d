//! One spelling for each JSON value: compact, with sorted keys. Numbers keep their digits.

use serde::de::Error as _;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// How deep a line may nest.
const DEPTH: usize = 64;

pub fn of_value(value: &RawValue) -> serde_json::Result<String> {
    let mut out = String::with_capacity(value.get().len());
    write(value, DEPTH, &mut out).map(|()| out)
}

pub fn of_fields(fields: &Fields) -> serde_json::Result<String> {
    let mut out = String::with_capacity(256);
    write_fields(fields, DEPTH, &mut out).map(|()| out)
}

fn write(value: &RawValue, room: usize, out: &mut String) -> serde_json::Result<()> {
    let text = value.get();
    match text.as_bytes().first() {
        Some(b'{' | b'[') if room == 0 => {
            return Err(serde_json::Error::custom(format!("it nests over {DEPTH} levels deep")));
        }
        Some(b'{') => write_fields(&serde_json::from_str(text)?, room - 1, out)?,
        Some(b'[') => {
            out.push('[');
            for (at, item) in serde_json::from_str::<Vec<&RawValue>>(text)?.iter().enumerate() {
                out.push_str(if at > 0 { "," } else { "" });
                write(item, room - 1, out)?;
            }
            out.push(']');
        }
        // A reply cut off inside a surrogate pair is no Rust string, and is kept as it came.
        Some(b'"') if text.contains('\\') => match serde_json::from_str::<String>(text) {
            Ok(plain) => out.push_str(&serde_json::to_string(&plain)?),
            Err(_) => out.push_str(text),
        },
        _ => out.push_str(text),
    }
    Ok(())
}

fn write_fields(fields: &Fields, room: usize, out: &mut String) -> serde_json::Result<()> {
    out.push('{');
    for (at, (key, value)) in fields.iter().enumerate() {
        out.push_str(if at > 0 { "," } else { "" });
        if key.bytes().any(|it| it < b' ' || it == b'"' || it == b'\\') {
            out.push_str(&serde_json::to_string(key)?);
        } else {
            out.extend(["\"", key, "\""]);
        }
        out.push(':');
        write(value, room, out)?;
    }
    out.push('}');
    Ok(())
}
