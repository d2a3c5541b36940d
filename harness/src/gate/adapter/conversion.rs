//! A mapping's rules, made ready for the replies of one version.

use super::mapping::Rules;
use super::offer::Offer;
use super::tree::Tree;
use crate::error::{Error, Result};
use crate::gate::contract::path::Path;
use crate::gate::contract::types::Types;
use crate::measure::{match_label, outcome};
use crate::role::Reply;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct Conversion {
    /// Each field that leaves its place, and where it goes, if anywhere.
    pub moves: BTreeMap<String, (Path, Option<Path>)>,
    /// Outer ones first.
    pub defaults: Vec<(Path, Value)>,
    pub(super) labels: Vec<String>,
    pub(super) verdict_field: String,
    /// Each of the source's labels that the target spells otherwise, in text or as JSON.
    pub(super) relabel: BTreeMap<String, (String, Value)>,
}

impl Conversion {
    /// Says whether the field had no rule yet.
    pub fn add_move(&mut self, from: Path, to: Option<Path>) -> bool {
        self.moves.insert(from.to_string(), (from, to)).is_none()
    }

    /// Where a field of the source ends up. The innermost rule decides.
    pub fn destination(&self, path: &Path) -> Option<Path> {
        let rules = self.moves.values().filter(|(from, _)| path.starts_with(from));
        match rules.max_by_key(|(from, _)| from.0.len()) {
            Some((from, to)) => to.as_ref().map(|to| path.moved(from, to)),
            None => Some(path.clone()),
        }
    }

    /// Where a field of the target comes from.
    pub fn origin(&self, path: &Path) -> Option<Path> {
        let moves = self.moves.values().filter_map(|(from, to)| Some((from, to.as_ref()?)));
        let innermost =
            moves.filter(|(_, to)| path.starts_with(to)).max_by_key(|(_, to)| to.0.len());
        let origin = innermost.map_or(path.clone(), |(from, to)| path.moved(to, from));
        (self.destination(&origin).as_ref() == Some(path)).then_some(origin)
    }

    pub fn label<'a>(&'a self, label: &'a str) -> &'a str {
        self.relabel.get(label).map_or(label, |(new, _)| new)
    }

    pub fn apply(&self, tree: &mut Tree) -> Result<(), String> {
        self.apply_labels(tree)?;
        // All is taken out before anything is put back, so that two fields can swap. A path sorts after its parent.
        let mut taken = Vec::new();
        for (from, to) in self.moves.values().rev() {
            tree.each_holder(&from.0, |at, fields, name| {
                taken.extend(
                    fields.remove(name).zip(to.as_ref()).map(|it| (it.1, at.clone(), it.0)),
                );
            });
        }
        taken.sort_by_key(|(to, ..)| to.0.len());
        for (to, at, value) in taken {
            tree.put(&to.0, &at, value).ok_or_else(|| format!("it has no place for `{to}`"))?;
        }
        for (path, value) in &self.defaults {
            tree.each_holder(&path.0, |_, fields, name| {
                fields.entry(name.into()).or_insert_with(|| Tree::Text(value.to_string()));
            });
        }
        Ok(())
    }

    fn apply_labels(&self, tree: &mut Tree) -> Result<(), String> {
        if self.relabel.is_empty() {
            return Ok(());
        }
        let mut is_stated = false;
        let mut relabel = |_: &_, stated: &mut Tree| {
            let json = stated.to_string();
            let text = serde_json::from_str::<String>(&json).unwrap_or(json);
            let Some(label) = match_label(&text, &self.labels) else { return };
            is_stated = true;
            self.relabel
                .get(label)
                .into_iter()
                .for_each(|(_, new)| *stated = Tree::Text(new.to_string()));
        };
        tree.each(&Path::parse(&self.verdict_field).0, &mut Vec::new(), &mut relabel);
        if let Tree::Text(_) = tree {
            relabel(&Vec::new(), tree);
        }
        if !is_stated {
            let json = tree.to_string();
            let reply = Reply::text(serde_json::from_str::<String>(&json).unwrap_or(json));
            let label = outcome(&reply, &self.labels, &self.verdict_field);
            if self.relabel.contains_key(&label) {
                return Err(format!("its label `{label}` is within text that no rule can rewrite"));
            } else if !self.labels.contains(&label) {
                return Err("it has no label that can be read".into());
            }
        }
        Ok(())
    }
}

pub(super) fn relabelling(
    source: &Offer,
    target: &Offer,
    rules: &Rules,
) -> Result<BTreeMap<String, (String, Value)>> {
    let place = target.schema().and_then(|it| Path::parse(target.verdict_field).find(it));
    let is_text = place.is_none_or(|it| it.shapes.iter().any(|it| it.types.meets(Types::STRING)));
    let mut relabel = BTreeMap::new();
    for label in source.labels().iter().filter(|_| !target.labels().is_empty()) {
        let new = rules.relabel.get(label).unwrap_or(label);
        if !target.labels().contains(new) {
            return Err(Error::input(format!("label `{label}` has no counterpart"))
                .remedy("name one in `relabel`"));
        } else if new != label {
            let json = new.parse().ok().filter(|_| !is_text).unwrap_or(Value::from(&**new));
            relabel.insert(label.clone(), (new.clone(), json));
        }
    }
    Ok(relabel)
}
