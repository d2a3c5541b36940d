//! How two schemas of a reply differ, for a reader of the old one who ignores fields that it does not name.

use super::keywords::{self, Limit, is_same_value, spelled};
use super::path::{Path, PathSegment};
use super::shape::{ANYTHING, Shape};
use super::types::Types;
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

const MOST_STEPS: usize = 200_000;
const MOST_DEPTH: usize = 100;
/// Past this many changes, a changed definition is named at one of the paths that share it.
const NAMED_AT_EVERY_PATH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// A reply promises more, or holds more.
    Adds,
    /// A value is no longer given. A reader still reads, and may wait for it in vain.
    Withdraws,
    /// An optional field is gone. A reply still fits the old schema.
    Omits,
    Breaks,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SchemaChange {
    pub effect: Effect,
    pub description: String,
}

/// An `enum` that lists these may grow with them.
#[derive(Clone, Copy, Default)]
pub struct Labels<'a> {
    pub old: &'a [String],
    pub new: &'a [String],
}

pub fn changes(old: &Value, new: &Value, labels: Labels) -> Vec<SchemaChange> {
    if old == new {
        return Vec::new();
    }
    changes_at(&Path::default(), &Shape::all(old, old), &Shape::all(new, new), labels)
}

/// The changes between what two schemas allow at `path`.
pub fn changes_at(path: &Path, old: &[Shape], new: &[Shape], labels: Labels) -> Vec<SchemaChange> {
    let mut walk = SchemaWalk { labels, found: Vec::new(), settled: HashSet::new(), steps: 0 };
    walk.shapes(path, old, new);
    let mut seen = HashSet::new();
    walk.found.retain(|change| seen.insert(change.clone()));
    walk.found
}

struct SchemaWalk<'a> {
    labels: Labels<'a>,
    found: Vec<SchemaChange>,
    /// Pairs of schemas that need no second look, which is what ends a recursive one.
    settled: HashSet<(*const Value, *const Value)>,
    steps: usize,
}

impl SchemaWalk<'_> {
    fn note(&mut self, effect: Effect, path: &Path, what: impl AsRef<str>) {
        let description = format!("{} {}", path.subject(), what.as_ref());
        self.found.push(SchemaChange { effect, description });
    }

    fn unclassified(&mut self, path: &Path, keyword: &str) {
        let part = if keyword.is_empty() { String::new() } else { format!(" its `{keyword}`") };
        let what =
            format!("changed{part} in a way that cannot be classified, so it counts as a break");
        self.note(Effect::Breaks, path, what);
    }

    /// Compares the schemas of something within `outer`.
    fn inner(&mut self, path: &Path, outer: [&Shape; 2], old: &Value, new: &Value) {
        let (pair, before) = ((std::ptr::from_ref(old), std::ptr::from_ref(new)), self.found.len());
        if (*old == true && *new == true) || !self.settled.insert(pair) {
            return;
        }
        if self.steps > MOST_STEPS || path.0.len() > MOST_DEPTH {
            return self.unclassified(&Path::default(), "");
        }
        self.shapes(path, &Shape::all(outer[0].root, old), &Shape::all(outer[1].root, new));
        if (before + 1..NAMED_AT_EVERY_PATH).contains(&self.found.len()) {
            self.settled.remove(&pair);
        }
    }

    fn shapes(&mut self, path: &Path, old: &[Shape], new: &[Shape]) {
        if old.iter().chain(new).any(Shape::is_tangled) {
            let is_same = old.len() == new.len()
                && old
                    .iter()
                    .zip(new)
                    .all(|(old, new)| old.is_tangled() && unread_changes(old, new).is_empty());
            return if is_same {
            } else {
                self.unclassified(path, "")
            };
        }
        let [was, now] = [old, new].map(|all| Types::union(all.iter().map(|it| it.types)));
        if !was.covers(now) || (new.is_empty() && !old.is_empty()) {
            self.note(Effect::Breaks, path, format!("retyped from {was} to {now}"));
        } else if was != now {
            self.note(Effect::Adds, path, format!("narrowed from {was} to {now}"));
        }
        for (kind, _) in Types::KINDS.into_iter().filter(|it| was.meets(it.0) && now.meets(it.0)) {
            match (&*of_kind(old, kind), &*of_kind(new, kind)) {
                ([old], [new]) => self.form(path, kind, old, new),
                (old, new) => self.union(path, kind, old, new),
            }
        }
    }

    /// Compares each new form with the old one that is most like it.
    fn union(&mut self, path: &Path, kind: Types, old: &[Shape], new: &[Shape]) {
        let mut unmatched: BTreeSet<usize> = (0..old.len()).collect();
        let mut has_broken = false;
        for form in new {
            if self.steps > MOST_STEPS {
                return self.unclassified(&Path::default(), "");
            }
            let mut steps = self.steps;
            let trials = old.iter().enumerate().map(|(at, old)| {
                let settled = self.settled.clone();
                let mut trial =
                    SchemaWalk { labels: self.labels, found: Vec::new(), settled, steps };
                trial.form(path, kind, old, form);
                steps = trial.steps + trial.settled.len() / 64;
                (at, trial)
            });
            let distance = |(_, trial): &(usize, SchemaWalk)| (trial.breaks(), trial.found.len());
            let Some((at, nearest)) = trials.min_by_key(distance) else { continue };
            self.steps = steps;
            has_broken |= nearest.breaks() > 0;
            if nearest.breaks() > 0 && new.len() > old.len() {
                self.note(Effect::Breaks, path, "may take a new form");
                continue;
            }
            unmatched.remove(&at);
            self.found.extend(nearest.found);
            self.settled = nearest.settled;
        }
        if !unmatched.is_empty() && !has_broken {
            self.note(Effect::Withdraws, path, "lost one of its forms");
        }
    }

    fn breaks(&self) -> usize {
        self.found.iter().filter(|change| change.effect >= Effect::Omits).count()
    }

    fn form(&mut self, path: &Path, kind: Types, old: &Shape, new: &Shape) {
        self.steps += 1;
        let takes_fractions = |shape: &Shape| shape.types.meets(Types::of(&0.5.into()));
        if kind == Types::NUMBER && takes_fractions(new) && !takes_fractions(old) {
            self.note(Effect::Breaks, path, format!("retyped from {} to {}", old.types, new.types));
        }
        self.values(path, old, new);
        self.limits(path, kind, old, new);
        unread_changes(old, new).into_iter().for_each(|keyword| self.unclassified(path, keyword));
        if kind == Types::OBJECT {
            self.fields(path, old, new);
        } else if kind == Types::ARRAY {
            for at in 0..=old.tuple.len().max(new.tuple.len()) {
                let [was, now] =
                    [old, new].map(|it| it.tuple.get(at).or(it.items).unwrap_or(&ANYTHING));
                self.inner(&path.then(PathSegment::Each), [old, new], was, now);
            }
        }
    }

    fn values(&mut self, path: &Path, old: &Shape, new: &Shape) {
        let (old, new) = match (&old.values, &new.values) {
            (Some(old), Some(new)) => (old, new),
            (None, None) => return,
            (None, Some(_)) => return self.note(Effect::Adds, path, "limited to listed values"),
            (Some(_), None) => {
                return self.note(Effect::Breaks, path, "no longer limited to listed values");
            }
        };
        let Labels { old: were, new: are } = self.labels;
        let lists_labels = old.iter().all(|value| were.contains(&spelled(value)));
        let lacks = |all: &[&Value], value: &Value| all.iter().all(|it| !is_same_value(it, value));
        for value in old.iter().filter(|it| lacks(new, it)).map(|it| spelled(it)) {
            // A label that came or went is a change of its own.
            if !lists_labels || are.contains(&value) {
                self.note(Effect::Withdraws, path, format!("can no longer be `{value}`"));
            }
        }
        for value in new.iter().filter(|it| lacks(old, it)).map(|it| spelled(it)) {
            let is_label = lists_labels && are.contains(&value);
            if !is_label || were.contains(&value) {
                let effect = if is_label { Effect::Adds } else { Effect::Breaks };
                self.note(effect, path, format!("may now be `{value}`"));
            }
        }
    }

    fn limits(&mut self, path: &Path, kind: Types, old: &Shape, new: &Shape) {
        for keyword in old.limits.keys().chain(new.limits.keys()) {
            let Some((_, limit)) = keywords::limit(keyword).filter(|it| it.0 == kind) else {
                continue;
            };
            match (old.limits.get(keyword), new.limits.get(keyword)) {
                (Some(was), Some(now)) if is_same_value(was, now) => {}
                (Some(was), Some(now)) => match was.as_f64().zip(now.as_f64()) {
                    Some((a, b)) if limit != Limit::Exact && a != b => {
                        let (effect, verb) = match (b > a) == (limit == Limit::Least) {
                            true => (Effect::Adds, "tightened"),
                            false => (Effect::Breaks, "loosened"),
                        };
                        self.note(
                            effect,
                            path,
                            format!("{verb} its `{keyword}` from {was} to {now}"),
                        );
                    }
                    _ => self.unclassified(path, keyword),
                },
                (Some(_), None) => self.note(Effect::Breaks, path, format!("lost its `{keyword}`")),
                (None, _) => self.note(Effect::Adds, path, format!("gained a `{keyword}`")),
            }
        }
    }

    fn fields(&mut self, path: &Path, old: &Shape, new: &Shape) {
        let (were, are) = (old.names(), new.names());
        // A reader that ignores unknown fields still relies on the values of a map.
        let promised = old.others.filter(|_| !old.is_closed());
        let mut added: Vec<&str> = are.difference(&were).copied().collect();
        for name in &were {
            let field = path.field(name);
            if !are.contains(name) {
                let effect =
                    if old.required.contains(name) { Effect::Breaks } else { Effect::Omits };
                let is_twin = |it: &&str| old.fields.get(name) == new.fields.get(it);
                match added[..] {
                    [twin] if are.len() == were.len() && is_twin(&twin) => {
                        self.note(effect, &field, format!("renamed to `{}`", path.field(twin)));
                        added.clear();
                    }
                    _ => self.note(effect, &field, "removed"),
                }
                continue;
            }
            match (old.required.contains(name), new.required.contains(name)) {
                (true, false) => self.note(Effect::Breaks, &field, "made optional"),
                (false, true) => self.note(Effect::Adds, &field, "made required"),
                _ => {}
            }
            let was = old.fields.get(name).copied().or(promised).unwrap_or(&ANYTHING);
            self.inner(&field, [old, new], was, new.field(name));
        }
        for name in added {
            self.note(Effect::Adds, &path.field(name), "added");
            if let Some(promised) = promised {
                self.inner(&path.field(name), [old, new], promised, new.field(name));
            }
        }
        match (promised, new.others) {
            (Some(was), now) => {
                self.inner(&path.field("*"), [old, new], was, now.unwrap_or(&ANYTHING))
            }
            (None, now) if now == old.others => {}
            _ if old.is_closed() => self.note(Effect::Adds, path, "may hold unnamed fields"),
            _ => self.note(Effect::Adds, path, "limits its unnamed fields"),
        }
    }
}

/// The forms of one kind, with those that are no more than a list of values made one.
fn of_kind<'a>(all: &[Shape<'a>], kind: Types) -> Vec<Shape<'a>> {
    let is_scalar = kind != Types::OBJECT && kind != Types::ARRAY;
    let is_list = |it: &Shape| {
        is_scalar && it.values.is_some() && it.limits.is_empty() && it.unread.is_empty()
    };
    let mut forms: Vec<Shape> = Vec::new();
    for mut form in all.iter().filter(|it| it.types.meets(kind)).cloned() {
        form.values.iter_mut().for_each(|all| all.retain(|it| Types::of(it).meets(kind)));
        // `null` is its type's only value.
        form.values = form.values.filter(|_| kind != Types::of(&Value::Null));
        match forms.iter_mut().find(|it| is_list(it) && is_list(&form)) {
            Some(list) => {
                list.types = Types::union([list.types, form.types]);
                list.values.get_or_insert_default().extend(form.values.into_iter().flatten());
            }
            None => forms.push(form),
        }
    }
    forms
}

fn unread_changes<'a>(old: &Shape<'a>, new: &Shape<'a>) -> Vec<&'a str> {
    let is_same = |keyword: &str| {
        let Some((was, now)) = old.unread.get(keyword).zip(new.unread.get(keyword)) else {
            return false;
        };
        let referred = keywords::referred(old.root, was);
        old.root == new.root
            || (was == now
                && keywords::is_old_draft(old.root) == keywords::is_old_draft(new.root)
                && referred.is_some_and(|it| Some(it) == keywords::referred(new.root, now)))
    };
    old.unread.keys().chain(new.unread.keys()).copied().filter(|it| !is_same(it)).collect()
}
