//! One level of a schema, with its references followed and its unions spread out,
//! so that two spellings of one promise look alike.

use super::keywords::{self, is_same_value};
use super::types::Types;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};

pub static ANYTHING: Value = Value::Bool(true);
/// Stands in `unread` for a schema that could not be taken apart.
const TANGLED: &str = "";
const MOST_STEPS: usize = 5000;
const MOST_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PathSegment {
    Field(String),
    /// Every item of a list.
    Each,
}

/// One form that a value may take.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    pub root: &'a Value,
    pub types: Types,
    /// From `enum` and `const`.
    pub values: Option<Vec<&'a Value>>,
    pub fields: BTreeMap<&'a str, &'a Value>,
    pub required: BTreeSet<&'a str>,
    /// The schema of the fields that have no name here.
    pub others: Option<&'a Value>,
    /// The schemas of a list's first items, and then of the rest.
    pub tuple: &'a [Value],
    pub items: Option<&'a Value>,
    pub limits: BTreeMap<&'a str, &'a Value>,
    /// Keywords of which it is only known whether they changed.
    pub unread: BTreeMap<&'a str, &'a Value>,
}

impl<'a> Shape<'a> {
    /// The forms that `schema`, a part of `root`, allows.
    pub fn all(root: &'a Value, schema: &'a Value) -> Vec<Shape<'a>> {
        let tangled = || Shape { unread: [(TANGLED, schema)].into(), ..Shape::any(root) };
        ShapeReader { root, steps: 0, spreads: true }
            .read(schema, 0)
            .unwrap_or_else(|| vec![tangled()])
    }

    fn any(root: &'a Value) -> Self {
        Shape {
            root,
            types: Types::ANY,
            values: None,
            fields: BTreeMap::new(),
            required: BTreeSet::new(),
            others: None,
            tuple: &[],
            items: None,
            limits: BTreeMap::new(),
            unread: BTreeMap::new(),
        }
    }

    pub fn is_tangled(&self) -> bool {
        self.unread.contains_key(TANGLED)
    }

    pub fn is_closed(&self) -> bool {
        self.others.is_some_and(|it| *it == false)
    }

    pub fn names(&self) -> BTreeSet<&'a str> {
        self.fields.keys().chain(&self.required).copied().collect()
    }

    /// A schema that a field is sure to fit.
    pub fn field(&self, name: &str) -> &'a Value {
        let others = self.others.filter(|_| !self.unread.contains_key("patternProperties"));
        self.fields.get(name).copied().or(others).unwrap_or(&ANYTHING)
    }

    pub fn inner(&self, step: &PathSegment) -> Option<&'a Value> {
        match step {
            PathSegment::Field(name) => {
                let is_named = self.fields.contains_key(&**name) || self.required.contains(&**name);
                (is_named && self.types.meets(Types::OBJECT)).then(|| self.field(name))
            }
            PathSegment::Each => self.items.filter(|_| self.types.meets(Types::ARRAY)),
        }
    }

    /// A schema that lists fields and omits `type` is taken to mean an object.
    pub fn always_has(&self, step: &PathSegment) -> bool {
        let is = |kind| self.types == kind || self.types == Types::ANY;
        match step {
            PathSegment::Field(name) => is(Types::OBJECT) && self.required.contains(&**name),
            PathSegment::Each => is(Types::ARRAY) && self.items.is_some(),
        }
    }

    /// What fits both. `None` where one shape cannot say that.
    fn and(mut self, other: &Shape<'a>) -> Option<Shape<'a>> {
        let shuts_out = |a: &Shape, b: &Shape| {
            a.others.is_some()
                && (b.others.is_some()
                    || b.unread.contains_key("patternProperties")
                    || b.fields.keys().any(|name| !a.fields.contains_key(name)))
        };
        let both = |has: fn(&Shape) -> bool| has(&self) && has(other);
        if shuts_out(&self, other)
            || shuts_out(other, &self)
            || both(|it| it.items.is_some() || !it.tuple.is_empty())
            || both(|it| !it.unread.is_empty())
        {
            return None;
        }
        for (own, more) in [(&mut self.fields, &other.fields), (&mut self.limits, &other.limits)] {
            for (name, value) in more {
                if own.insert(name, value).is_some_and(|was| was != *value) {
                    return None;
                }
            }
        }
        self.required.extend(&other.required);
        self.unread.extend(&other.unread);
        self.others = self.others.or(other.others);
        self.items = self.items.or(other.items);
        self.tuple = if self.tuple.is_empty() { other.tuple } else { self.tuple };
        self.types = self.types.intersection(other.types);
        other.values.iter().for_each(|values| self.allow_only(values.clone()));
        Some(self)
    }

    fn allow_only(&mut self, mut values: Vec<&'a Value>) {
        if let Some(own) = &self.values {
            values.retain(|value| own.iter().any(|it| is_same_value(it, value)));
        }
        self.values = Some(values);
    }

    /// Makes `types` and `values` agree. `None` where nothing fits.
    fn settled(mut self) -> Option<Self> {
        if let Some(values) = &mut self.values {
            values.retain(|value| self.types.meets(Types::of(value)));
            self.types = Types::union(values.iter().map(|value| Types::of(value)));
        }
        (self.types != Types::NONE).then_some(self)
    }

    fn shares_no_value_with(&self, other: &Shape) -> bool {
        let apart = |(a, b): (&Vec<&Value>, &Vec<&Value>)| {
            a.iter()
                .all(|a| !a.is_object() && !a.is_array() && b.iter().all(|b| !is_same_value(a, b)))
        };
        !self.types.meets(other.types)
            || self.values.as_ref().zip(other.values.as_ref()).is_some_and(apart)
    }

    /// Whether no value fits both, going by their types or by a field that tells them apart.
    fn excludes(&self, other: &Shape<'a>) -> bool {
        let tag = |shape: &Shape<'a>, name| {
            ShapeReader { root: self.root, steps: 0, spreads: false }
                .read(shape.field(name), 0)?
                .pop()
        };
        let tells = |name: &&'a str| {
            tag(self, name).zip(tag(other, name)).is_some_and(|(a, b)| a.shares_no_value_with(&b))
        };
        self.shares_no_value_with(other)
            || (self.types.intersection(other.types) == Types::OBJECT
                && self.required.intersection(&other.required).any(tells))
    }
}

struct ShapeReader<'a> {
    root: &'a Value,
    steps: usize,
    /// Whether unions are read. Without them a schema allows more than it does, never less.
    spreads: bool,
}

impl<'a> ShapeReader<'a> {
    fn read(&mut self, schema: &'a Value, depth: usize) -> Option<Vec<Shape<'a>>> {
        self.steps += 1;
        if self.steps > MOST_STEPS || depth > MOST_DEPTH {
            return None;
        }
        let Some(written) = schema.as_object() else {
            return Some(Vec::from_iter(schema.as_bool()?.then(|| Shape::any(self.root))));
        };
        // An `$id` moves what the references beneath it point to.
        let has_own_id = written.contains_key("$id") && !std::ptr::eq(schema, self.root);
        if has_own_id && keywords::referred(self.root, schema).is_none_or(|it| !it.is_empty()) {
            return None;
        }
        let target = match written.get("$ref") {
            Some(reference) => Some(keywords::resolve(self.root, reference)?),
            None => None,
        };
        if let Some(target) = target.filter(|_| keywords::is_old_draft(self.root)) {
            return self.read(target, depth + 1);
        }
        let list = |keyword| written.get(keyword).and_then(Value::as_array);
        let mut own = self.own_keywords(written)?;
        let mut parts = Vec::new();
        for part in target.into_iter().chain(list("allOf").into_iter().flatten()) {
            parts.push(self.read(part, depth + 1)?);
        }
        for keyword in ["anyOf", "oneOf"] {
            let Some(branches) = list(keyword).filter(|_| self.spreads) else { continue };
            let forms = branches.iter().map(|it| self.read(it, depth + 1));
            let forms = forms.collect::<Option<Vec<_>>>()?.concat();
            let is_apart =
                |(at, form): (usize, &Shape<'a>)| forms[..at].iter().all(|it| it.excludes(form));
            if keyword == "anyOf" || forms.iter().enumerate().all(is_apart) {
                parts.push(forms);
            } else {
                own.unread.insert(keyword, &written[keyword]);
            }
        }
        let mut shapes = vec![own];
        for part in parts {
            self.steps += shapes.len() * part.len();
            if self.steps > MOST_STEPS {
                return None;
            }
            let pairs = shapes.iter().flat_map(|a| part.iter().map(move |b| a.clone().and(b)));
            shapes = pairs.collect::<Option<_>>()?;
        }
        Some(shapes.into_iter().filter_map(Shape::settled).collect())
    }

    fn own_keywords(&self, written: &'a Map<String, Value>) -> Option<Shape<'a>> {
        let mut shape = Shape::any(self.root);
        let lists_a_tuple = written.get("items").is_some_and(Value::is_array);
        for (keyword, value) in written {
            match (keyword.as_str(), value) {
                ("$ref" | "allOf" | "anyOf" | "oneOf", _) => {}
                ("type", Value::Array(names)) => {
                    shape.types = Types::union(names.iter().map(Types::named))
                }
                ("type", name) => shape.types = Types::named(name),
                ("enum", Value::Array(values)) => shape.allow_only(values.iter().collect()),
                ("const", value) => shape.allow_only(vec![value]),
                ("properties", Value::Object(fields)) => {
                    shape.fields = fields.iter().map(|(name, it)| (name.as_str(), it)).collect()
                }
                ("required", Value::Array(names)) => {
                    shape.required = names.iter().filter_map(Value::as_str).collect()
                }
                ("additionalProperties", _) => {
                    let is_open = *value == true || value.as_object().is_some_and(Map::is_empty);
                    shape.others = (!is_open).then_some(value)
                }
                ("prefixItems", _) if keywords::is_old_draft(self.root) => {}
                ("prefixItems" | "items", Value::Array(tuple)) => shape.tuple = tuple,
                ("additionalItems", _) if !lists_a_tuple => {}
                ("items" | "additionalItems", _) => shape.items = Some(value),
                // What these apply to depends on every keyword beside and beneath them.
                ("unevaluatedItems", _) | ("unevaluatedProperties", Value::Object(_)) => {
                    return None;
                }
                ("$dynamicRef" | "$recursiveRef", _) => return None,
                (keyword, _) if keywords::is_idle(keyword, value) => {}
                (keyword, _) if keywords::limit(keyword).is_some() => {
                    shape.limits.insert(keyword, value);
                }
                (keyword, _) => drop(shape.unread.insert(keyword, value)),
            }
        }
        Some(shape)
    }
}
