//! Whether one consumer can work with one version.

use super::Offer;
use crate::gate::contract::path::{Lookup, Path, PathSegment, PromisedField};
use crate::gate::contract::schema::{self, Effect, Labels};
use crate::role::{Consumer, Need};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoundFaults {
    /// Why the consumer cannot read the version's replies.
    pub reading: Vec<String>,
    /// Why the version cannot take the consumer's calls.
    pub sending: Vec<String>,
    pub unchecked: Vec<String>,
}

/// A consumer names fields and not their types, so those come from the versions among
/// `all` that it was written for.
pub fn faults(consumer: &Consumer, offer: &Offer, all: &[Offer]) -> FoundFaults {
    let pair = ConsumerAndVersion { consumer, offer, all };
    let mut found = FoundFaults::default();
    if let Some(handled) = &consumer.labels {
        let unhandled = offer.labels().iter().filter(|label| !handled.contains(label));
        found.reading.extend(unhandled.map(|label| format!("label `{label}` is not handled")));
        if offer.labels().is_empty() && !handled.is_empty() {
            found.reading.push("the reply has no label".into());
        }
    }
    consumer.fields.iter().for_each(|field| pair.read(field, &mut found));
    if consumer.strict {
        let unknown = pair.unknown_fields().into_iter();
        found
            .reading
            .extend(unknown.map(|it| format!("field `{it}` is unknown to a strict reader")));
    }
    found.sending = consumer.sends.as_deref().map_or(Vec::new(), |sends| pair.send(sends));
    found
}

struct ConsumerAndVersion<'a> {
    consumer: &'a Consumer,
    offer: &'a Offer<'a>,
    all: &'a [Offer<'a>],
}

impl<'a> ConsumerAndVersion<'a> {
    /// For each of the consumer's ranges, the lowest version that has something, and that thing.
    fn written_for<T>(&self, has: impl Fn(&'a Offer<'a>) -> Option<T>) -> Vec<(&'a Offer<'a>, T)> {
        let lowest = |range: &semver::VersionReq| {
            let mut within = self.all.iter().filter(|offer| range.matches(&offer.version));
            within.find_map(|offer| Some((offer, has(offer)?)))
        };
        match &self.consumer.written_for {
            Some(range) => Vec::from_iter(lowest(range)),
            None => self.consumer.versions.iter().filter_map(lowest).collect(),
        }
    }

    /// A name may itself hold dots.
    fn path(&self, field: &Need) -> Path {
        let (whole, nested) = (Path::default().field(&field.name), Path::parse(&field.name));
        let is_whole =
            whole != nested && self.offer.schema().is_some_and(|it| whole.find(it).is_some());
        if is_whole { whole } else { nested }
    }

    fn read(&self, field: &Need, found: &mut FoundFaults) {
        let (path, offer) = (self.path(field), self.offer);
        let is_verdict = !offer.labels().is_empty() && path == Path::parse(offer.verdict_field);
        let fault = match offer.schema().map_or(Lookup::Unknown, |it| path.look_up(it)) {
            Lookup::Found(place) => {
                let known = self.written_for(|offer| path.find(offer.schema()?));
                let breaks = known.iter().map(|(then, was)| self.breaks(field, then, was, &place));
                return found.reading.extend(breaks.min_by_key(Vec::len).unwrap_or_default());
            }
            Lookup::Absent if field.is_optional => return,
            Lookup::Absent => "is missing",
            Lookup::Unknown if is_verdict && offer.schema().is_none() => return,
            Lookup::Unknown => {
                let first = self.written_for(|offer| Some(offer.schema()));
                if first.is_empty() || first.iter().any(|(_, schema)| *schema == offer.schema()) {
                    return found.unchecked.push(field.name.clone());
                }
                "is not promised by a schema that can be read"
            }
        };
        found.reading.push(format!("field `{path}` {fault}"));
    }

    fn breaks(
        &self,
        field: &Need,
        then: &Offer,
        was: &PromisedField,
        now: &PromisedField,
    ) -> Vec<String> {
        let path = self.path(field);
        let labels = Labels { old: then.labels(), new: self.offer.labels() };
        let changes = schema::changes_at(&path, &was.shapes, &now.shapes, labels).into_iter();
        let mut breaks: Vec<String> =
            changes.filter(|it| it.effect >= Effect::Omits).map(|it| it.description).collect();
        if !field.is_optional && was.certain.iter().zip(&now.certain).any(|(was, now)| was > now) {
            breaks.push(format!("field `{path}` may be absent"));
        }
        breaks
    }

    /// The outermost fields that are neither listed, nor a part of a listed one that the consumer was written for.
    fn unknown_fields(&self) -> Vec<Path> {
        let Some(schema) = self.offer.schema() else { return Vec::new() };
        let mut listed: Vec<Path> = self.consumer.fields.iter().map(|it| self.path(it)).collect();
        listed.extend(self.consumer.labels.as_ref().map(|_| Path::parse(self.offer.verdict_field)));
        let is_known = |path: &Path| {
            let has_it = |field: &Path| {
                let first =
                    self.written_for(|it| it.schema().filter(|it| field.find(it).is_some()));
                first.iter().any(|(_, schema)| path.find(schema).is_some())
            };
            listed.iter().any(|it| it.starts_with(path) || (path.starts_with(it) && has_it(it)))
        };
        let mut paths = Path::all_in(schema, is_known);
        paths.retain(|path| path.0.last() != Some(&PathSegment::Each) && !is_known(path));
        paths
    }

    fn send(&self, sends: &[Need]) -> Vec<String> {
        let inputs = self.offer.inputs();
        let is_sent = |name: &str| sends.iter().any(|sent| sent.name == name);
        let unsent = inputs.iter().filter(|(name, input)| input.is_required && !is_sent(name));
        let mut faults: Vec<String> =
            unsent.map(|(name, _)| format!("input `{name}` is required and not sent")).collect();
        for Need { name, is_optional } in sends {
            let known = self.written_for(|offer| offer.inputs().get(name));
            match inputs.get(name) {
                None if !is_optional => {
                    faults.push(format!("input `{name}` is sent and not taken"))
                }
                Some(now)
                    if !known.is_empty() && known.iter().all(|it| it.1.is_json != now.is_json) =>
                {
                    faults.push(format!("input `{name}` is taken as {}", now.form()))
                }
                _ => {}
            }
        }
        faults
    }
}
