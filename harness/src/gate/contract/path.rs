//! A place in a reply, as in `files[].path`, and what a schema says of it.

pub use super::shape::PathSegment;

use super::shape::Shape;
use super::types::Types;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path(pub Vec<PathSegment>);

/// A field as a schema promises it.
pub struct PromisedField<'a> {
    pub shapes: Vec<Shape<'a>>,
    /// For each step of the path, whether it is there whenever the step before it is.
    pub certain: Vec<bool>,
}

pub enum Lookup<'a> {
    Found(PromisedField<'a>),
    Absent,
    /// The schema is too involved to tell.
    Unknown,
}

impl Path {
    /// `[0]` and `[*]` are read as `[]`.
    pub fn parse(written: &str) -> Path {
        let written = written.trim();
        let mut steps = Vec::new();
        for part in written.strip_prefix("$.").unwrap_or(written).split('.') {
            let mut pieces = part.split('[');
            steps.extend(
                pieces.next().filter(|it| !it.is_empty()).map(|it| PathSegment::Field(it.into())),
            );
            steps.extend(pieces.map(|_| PathSegment::Each));
        }
        Path(steps)
    }

    pub fn then(&self, step: PathSegment) -> Path {
        Path(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn field(&self, name: &str) -> Path {
        self.then(PathSegment::Field(name.into()))
    }

    pub fn starts_with(&self, other: &Path) -> bool {
        self.0.starts_with(&other.0)
    }

    pub fn parent(&self) -> Path {
        Path(self.0[..self.0.len().saturating_sub(1)].into())
    }

    /// With `to` in place of `from`, which it starts with.
    pub fn moved(&self, from: &Path, to: &Path) -> Path {
        Path([&to.0, &self.0[from.0.len()..]].concat())
    }

    /// As the subject of a sentence.
    pub fn subject(&self) -> String {
        if self.0.is_empty() { "the reply".into() } else { format!("field `{self}`") }
    }

    pub fn look_up<'a>(&self, schema: &'a Value) -> Lookup<'a> {
        let mut place = PromisedField { shapes: Shape::all(schema, schema), certain: Vec::new() };
        for step in &self.0 {
            let inner: Vec<_> = place.shapes.iter().filter_map(|it| it.inner(step)).collect();
            if inner.is_empty() {
                let is_tangled = place.shapes.iter().any(Shape::is_tangled);
                return if is_tangled { Lookup::Unknown } else { Lookup::Absent };
            }
            place.certain.push(place.shapes.iter().all(|shape| shape.always_has(step)));
            place.shapes = distinct(inner).flat_map(|it| Shape::all(schema, it)).collect();
        }
        Lookup::Found(place)
    }

    pub fn find<'a>(&self, schema: &'a Value) -> Option<PromisedField<'a>> {
        match self.look_up(schema) {
            Lookup::Found(place) => Some(place),
            _ => None,
        }
    }

    /// The fields that a schema names, outer ones first. Those within a field are listed
    /// where `enters` says so, and those of a recursive definition once.
    pub fn all_in(schema: &Value, enters: impl Fn(&Path) -> bool) -> Vec<Path> {
        let (mut paths, mut seen) = (std::collections::BTreeSet::new(), Vec::new());
        let mut queue = std::collections::VecDeque::from([(Path::default(), schema)]);
        while let Some((path, value)) = queue.pop_front() {
            if seen.iter().any(|it| std::ptr::eq(*it, value)) {
                continue;
            }
            seen.push(value);
            for shape in Shape::all(schema, value) {
                queue.extend(
                    shape
                        .inner(&PathSegment::Each)
                        .map(|items| (path.then(PathSegment::Each), items)),
                );
                for name in shape.names().into_iter().filter(|_| shape.types.meets(Types::OBJECT)) {
                    let field = path.field(name);
                    queue.extend(enters(&field).then(|| (field.clone(), shape.field(name))));
                    paths.insert(field);
                }
            }
        }
        paths.into_iter().collect()
    }
}

fn distinct(mut values: Vec<&Value>) -> impl Iterator<Item = &Value> {
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| seen.insert(std::ptr::from_ref(*value)));
    values.into_iter()
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, step)| match step {
            PathSegment::Field(name) if at == 0 => f.write_str(name),
            PathSegment::Field(name) => write!(f, ".{name}"),
            PathSegment::Each => f.write_str("[]"),
        })
    }
}
