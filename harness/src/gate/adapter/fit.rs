//! Whether the replies of one contract, once converted, fit another.

use super::conversion::Conversion;
use super::mapping::{Mapping, Rules};
use super::offer::Offer;
use crate::error::{Error, Result};
use crate::gate::contract::path::{Lookup, Path, PathSegment, PromisedField};
use crate::gate::contract::schema::{self, Effect, Labels};
use crate::gate::contract::shape::Shape;
use crate::gate::contract::types::Types;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const NEVER_JUDGMENT: &str = "an adapter can mend shape, never judgment";

fn lacks(offer: &Offer, path: &Path) -> bool {
    offer.schema().is_some_and(|schema| matches!(path.look_up(schema), Lookup::Absent))
}

/// Every rule must name what one of the `sources`, or the `target`, has.
pub fn refuse_unknown(rules: &Rules, sources: &[&Offer], target: &Offer) -> Result<()> {
    let field = |written: &str, offers: &[&Offer]| {
        let (path, last) = (Path::parse(written), offers[offers.len() - 1]);
        if matches!(path.0.last(), Some(PathSegment::Field(_)))
            && !offers.iter().all(|it| lacks(it, &path))
        {
            return Ok(());
        }
        let known = last.schema().map_or(Vec::new(), |it| Path::all_in(it, |_| true));
        let known: Vec<String> = known.iter().map(Path::to_string).collect();
        let unknown = Error::unknown("field", written, known.iter().map(String::as_str));
        Err(Error { message: format!("{} has no field `{written}`", last.version), ..unknown })
    };
    for (from, to) in &rules.moves {
        field(from, sources).and(field(to, &[target]))?;
    }
    rules.drops.iter().try_for_each(|path| field(path, sources))?;
    rules.defaults.iter().try_for_each(|(path, _)| field(path, &[target]))?;
    for (old, new) in &rules.relabel {
        for (label, offer) in [(old, sources[sources.len() - 1]), (new, target)] {
            if !offer.labels().contains(label) {
                let unknown =
                    Error::unknown("label", label, offer.labels().iter().map(String::as_str));
                return Err(Error {
                    message: format!("{} has no label `{label}`", offer.version),
                    ..unknown
                });
            }
        }
        if old != new && target.labels().contains(old) {
            let message =
                format!("both contracts have `{old}`, so making it `{new}` changes a verdict");
            return Err(Error::input(message).remedy(NEVER_JUDGMENT));
        }
    }
    Ok(())
}

/// Making one of a contract's verdicts another of them may be meant, and must never be a slip.
pub fn refuse_folding(mapping: &Mapping, own: &Offer) -> Result<()> {
    let mut unmeant = mapping.forth.relabel.iter().filter(|it| !mapping.folded.contains(it.0));
    let Some((old, new)) = unmeant.find(|(old, new)| old != new && own.labels().contains(new))
    else {
        return Ok(());
    };
    Err(Error::input(format!(
        "{} tells `{old}` from `{new}`, so this changes a verdict",
        own.version
    ))
    .remedy(format!("{NEVER_JUDGMENT}; if `{new}` now covers both, say so under `fold`")))
}

pub struct Fit<'a> {
    pub conversion: &'a mut Conversion,
    pub source: &'a Offer<'a>,
    pub target: &'a Offer<'a>,
}

impl<'a> Fit<'a> {
    /// Completes the conversion with the objects that it empties and makes, and refuses one that cannot fit.
    pub fn check(mut self, drops_freely: bool) -> Result<()> {
        self.check_lists()?;
        self.check_verdict()?;
        if let Some(schema) = self.source.schema() {
            self.check_source(schema, drops_freely)?;
        }
        if let Some(schema) = self.target.schema() {
            self.conversion
                .defaults
                .iter()
                .try_for_each(|it| check_default(schema, &it.0, &it.1))?;
            self.check_target(&Path::default(), &Shape::all(schema, schema))?;
        }
        Ok(())
    }

    fn moves(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.conversion.moves.values().filter_map(|(from, to)| Some((from, to.as_ref()?)))
    }

    fn check_lists(&self) -> Result<()> {
        let item = |path: &Path| {
            let end =
                path.0.iter().rposition(|step| *step == PathSegment::Each).map_or(0, |at| at + 1);
            Path(path.0[..end].into())
        };
        match self
            .moves()
            .find(|(from, to)| self.conversion.destination(&item(from)) != Some(item(to)))
        {
            Some((from, to)) => Err(Error::input(format!(
                "`{from}` cannot go to `{to}`, which is not in the same list"
            ))
            .remedy("a field stays with its item; move the list by a rule of its own")),
            None => Ok(()),
        }
    }

    fn check_verdict(&self) -> Result<()> {
        let [was, now] = [self.source, self.target].map(|it| Path::parse(it.verdict_field));
        if self.target.labels().is_empty() || lacks(self.target, &now) {
            return Ok(());
        } else if self.conversion.defaults.iter().any(|(path, _)| *path == now) {
            return Err(Error::input(format!("a default for `{now}` makes up a verdict"))
                .remedy(NEVER_JUDGMENT));
        }
        let is_stated = !self.source.labels().is_empty() && !lacks(self.source, &was);
        match is_stated && self.conversion.destination(&was).as_ref() != Some(&now) {
            true => Err(Error::input(format!("the verdict in `{was}` does not reach `{now}`"))
                .remedy("move it there, and nothing else")),
            false => Ok(()),
        }
    }

    /// Whether the target lists the fields beside `path`, and not that one.
    fn has_no_place_for(&self, path: &Path) -> bool {
        let parent = self.target.schema().and_then(|it| path.parent().find(it));
        let lists = |shape: &Shape| shape.is_closed() || !shape.names().is_empty();
        lacks(self.target, path) && parent.is_none_or(|it| it.shapes.iter().any(lists))
    }

    fn check_source(&mut self, schema: &Value, drops_freely: bool) -> Result<()> {
        let (mut taken, mut emptied) = (BTreeMap::new(), Vec::new());
        for path in Path::all_in(schema, |_| true) {
            let rule = self.conversion.moves.get(&path.to_string());
            let to = match self.conversion.destination(&path) {
                None if rule.is_some() || !emptied.contains(&path.parent()) => continue,
                to => to.filter(|to| !self.has_no_place_for(to)),
            };
            let is_displaced =
                rule.is_none() && to.as_ref().is_none_or(|to| self.moves().any(|it| it.1 == to));
            if is_displaced && self.moves().any(|(from, _)| from.starts_with(&path)) {
                emptied.push(path.clone());
            } else if let Some(to) = to.filter(|_| !(is_displaced && drops_freely)) {
                if let Some(other) = taken.insert(to.clone(), path.clone()) {
                    return Err(Error::input(format!(
                        "both `{other}` and `{path}` would be `{to}`"
                    ))
                    .remedy("move one elsewhere, or list it in `drop`"));
                }
                continue;
            } else if !drops_freely {
                return Err(Error::input(format!("field `{path}` has no counterpart"))
                    .remedy("name one in `rename` or `move`, or list it in `drop`"));
            }
            self.conversion.add_move(path, None);
        }
        Ok(())
    }

    fn found(&self, path: &Path) -> Option<(Path, PromisedField<'a>)> {
        let origin = self.conversion.origin(path)?;
        origin.find(self.source.schema()?).map(|place| (origin, place))
    }

    /// Whether a rule puts something at or beneath `path`.
    fn is_filled(&self, path: &Path) -> bool {
        let defaults = self.conversion.defaults.iter().map(|it| &it.0);
        defaults.chain(self.moves().map(|it| it.1)).any(|it| it.starts_with(path))
    }

    fn check_target(&mut self, path: &Path, shapes: &[Shape]) -> Result<()> {
        let verdict = Path::parse(self.target.verdict_field);
        let holds_verdict = !self.source.labels().is_empty() && verdict.starts_with(path);
        if holds_verdict && *path == verdict {
            return Ok(());
        }
        let found = self.found(path);
        let is_beneath = |inner: &Path, outer: &Path| inner.starts_with(outer) && inner != outer;
        let defaults = self.conversion.defaults.iter().map(|it| &it.0);
        let is_rebuilt = holds_verdict
            || defaults.chain(self.moves().map(|it| it.1)).any(|it| is_beneath(it, path))
            || found.iter().any(|(origin, _)| {
                self.conversion.moves.values().any(|it| is_beneath(&it.0, origin))
            });
        if let Some((_, place)) = &found {
            let [was, now] =
                [&place.shapes, shapes].map(|all| Types::union(all.iter().map(|it| it.types)));
            let changes = match is_rebuilt {
                true => Vec::new(),
                false => schema::changes_at(path, shapes, &place.shapes, Labels::default()),
            };
            let misfit = match was == Types::ANY || now.covers(was) {
                true => changes
                    .into_iter()
                    .find(|it| it.effect == Effect::Breaks)
                    .map(|it| format!("going from the second to the first, {}", it.description)),
                false => Some(format!("{} is {was} and must be {now}", path.subject())),
            };
            if let Some(misfit) = misfit {
                return Err(Error::input(format!("a reply may not fit: {misfit}")).remedy(
                    "no rule converts a value: `drop` that field, and give it a `default`",
                ));
            }
        }
        if !is_rebuilt {
            return Ok(());
        }
        // Of several forms, only one need fit, and each reply is validated as it is converted.
        let mut forms =
            shapes.iter().filter(|it| it.types.meets(Types::union([Types::OBJECT, Types::ARRAY])));
        let (Some(form), None) = (forms.next(), forms.next()) else { return Ok(()) };
        let fields = form.names().into_iter().map(|name| PathSegment::Field(name.into()));
        for step in fields.chain([PathSegment::Each]) {
            let Some(inner) = form.inner(&step) else { continue };
            let is_required =
                matches!(&step, PathSegment::Field(name) if form.required.contains(&**name));
            let path = path.then(step);
            self.check_presence(&path, is_required)?;
            self.check_target(&path, &Shape::all(form.root, inner))?;
        }
        Ok(())
    }

    fn check_presence(&mut self, path: &Path, is_required: bool) -> Result<()> {
        let defaults = || self.conversion.defaults.iter().map(|it| &it.0);
        let found = self.found(path);
        if defaults().any(|it| it == path) {
            return Ok(());
        } else if found.is_none() && self.is_filled(path) && self.moves().all(|it| it.1 != path) {
            // An object that only the target has.
            if is_required || defaults().any(|it| it.starts_with(path)) {
                self.conversion.defaults.push((path.clone(), json!({})));
            }
            return Ok(());
        }
        let Some(schema) = self.source.schema().filter(|_| is_required) else { return Ok(()) };
        let is_certain = found.is_some_and(|(origin, place)| {
            // What holds the field in the target is known to be there, and so is its own origin.
            let mut outer = std::iter::successors(Some(path.parent()), |it| (!it.0.is_empty()).then(|| it.parent()));
            let known = outer.find_map(|it| self.found(&it)).map_or(Path::default(), |it| it.0);
            let shared = known.0.iter().zip(&origin.0).take_while(|(a, b)| a == b).count().min(origin.0.len() - 1);
            let holders = Path(origin.0[..shared].into()).find(schema).map_or(Vec::new(), |it| it.shapes);
            let has_it = |shape: &Shape| matches!(&origin.0[shared], PathSegment::Field(name) if shape.required.contains(&**name));
            holders.iter().filter(|it| it.types.meets(Types::OBJECT)).all(has_it)
                && place.certain[shared + 1..].iter().all(|&is_certain| is_certain)
        });
        match is_certain {
            true => Ok(()),
            false => {
                Err(Error::input(format!("field `{path}` is required, and a reply may lack it"))
                    .remedy("give it a `default`, or list it in `null`"))
            }
        }
    }
}

fn check_default(schema: &Value, path: &Path, value: &Value) -> Result<()> {
    let (Some(holder), Some(step)) = (path.parent().find(schema), path.0.last()) else {
        return Ok(());
    };
    let takes = |field: &Value| {
        let mut alone = json!({"allOf": [field]});
        for shared in
            ["$schema", "$defs", "definitions"].into_iter().filter(|it| !schema[it].is_null())
        {
            alone[shared] = schema[shared].clone();
        }
        jsonschema::validator_for(&alone).map_or(true, |it| it.is_valid(value))
    };
    match holder.shapes.iter().filter_map(|shape| shape.inner(step)).any(takes) {
        true => Ok(()),
        false => Err(Error::input(format!("the default {value} does not fit field `{path}`"))
            .remedy("give it a value that its schema allows")),
    }
}
