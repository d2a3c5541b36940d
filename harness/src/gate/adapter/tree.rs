//! JSON that is taken apart only where a rule reaches, so that all else keeps its spelling, as a long number must.

use crate::gate::contract::path::PathSegment;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fmt;

pub enum Tree {
    Text(String),
    Object(BTreeMap<String, Tree>),
    List(Vec<Tree>),
}

/// Which item of each list on a path.
pub type Indices = Vec<usize>;

impl Tree {
    fn open(&mut self) -> &mut Tree {
        let leaf = |raw: &RawValue| Tree::Text(raw.get().into());
        if let Tree::Text(text) = self {
            if let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(text) {
                *self =
                    Tree::Object(fields.into_iter().map(|(name, it)| (name, leaf(it))).collect());
            } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
                *self = Tree::List(items.into_iter().map(leaf).collect());
            }
        }
        self
    }

    /// Visits all that is at `path`.
    pub fn each(
        &mut self,
        path: &[PathSegment],
        at: &mut Indices,
        visit: &mut dyn FnMut(&Indices, &mut Tree),
    ) {
        match (path, self.open()) {
            ([], tree) => visit(at, tree),
            ([PathSegment::Field(name), rest @ ..], Tree::Object(fields)) => {
                fields.get_mut(name).into_iter().for_each(|field| field.each(rest, at, visit))
            }
            ([PathSegment::Each, rest @ ..], Tree::List(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    at.push(index);
                    item.each(rest, at, visit);
                    at.pop();
                }
            }
            _ => {}
        }
    }

    /// Visits each object that would hold the field at `path`, with the field's name.
    pub fn each_holder(
        &mut self,
        path: &[PathSegment],
        mut visit: impl FnMut(&Indices, &mut BTreeMap<String, Tree>, &str),
    ) {
        let [outer @ .., PathSegment::Field(name)] = path else { return };
        self.each(outer, &mut Vec::new(), &mut |at, tree| {
            if let Tree::Object(fields) = tree {
                visit(at, fields, name);
            }
        });
    }

    /// Makes the objects on the way. `None` where something else is in the way.
    pub fn put(&mut self, path: &[PathSegment], at: &[usize], value: Tree) -> Option<()> {
        match (path, self.open()) {
            ([], tree) => *tree = value,
            ([PathSegment::Field(name), rest @ ..], Tree::Object(fields)) => {
                let empty = Tree::Object(BTreeMap::new());
                fields.entry(name.clone()).or_insert(empty).put(rest, at, value)?
            }
            ([PathSegment::Each, rest @ ..], Tree::List(items)) => {
                items.get_mut(*at.first()?)?.put(rest, &at[1..], value)?
            }
            _ => return None,
        }
        Some(())
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |at| if at > 0 { "," } else { "" };
        match self {
            Tree::Text(text) => f.write_str(text),
            Tree::Object(fields) => {
                f.write_str("{")?;
                for (at, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(at), serde_json::Value::from(&**name))?;
                }
                f.write_str("}")
            }
            Tree::List(items) => {
                f.write_str("[")?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_str("]")
            }
        }
    }
}
