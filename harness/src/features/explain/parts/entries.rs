//! The parts of a change to a catalog: each entry that came or went, and each edited sentence.

use crate::features::explain::result::Cause;
use crate::role::{Definition, Tool, catalog};
use serde_json::json;
use similar::{DiffTag, TextDiff};
use std::ops::Range;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub enum EntryPart {
    Added(Tool),
    Removed(Tool),
    /// The bytes of an entry's new description that stand in the place of `was`.
    Sentence {
        entry: String,
        was: String,
        is: Range<usize>,
    },
}

/// An entry's sentences are in the order of its description.
pub fn between(old: &Definition, new: &Definition) -> Vec<EntryPart> {
    let mut parts = Vec::new();
    for tool in &new.tools {
        match find(old, &tool.name) {
            Some(was) => parts.extend(sentences(was, tool)),
            None => parts.push(EntryPart::Added(tool.clone())),
        }
    }
    let removed = old.tools.iter().filter(|it| find(new, &it.name).is_none());
    parts.extend(removed.cloned().map(EntryPart::Removed));
    parts
}

fn find<'a>(catalog: &'a Definition, name: &str) -> Option<&'a Tool> {
    catalog.tools.iter().find(|it| it.name == name)
}

/// Each sentence with the space before it, so that adding one at the end leaves the others as they were.
fn pieces(description: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    for sentence in catalog::sentences(description) {
        if !sentence.trim().is_empty() {
            let last = end + sentence.trim_end().len();
            pieces.push(&description[start..last]);
            start = last;
        }
        end += sentence.len();
    }
    pieces
}

fn sentences(was: &Tool, is: &Tool) -> Vec<EntryPart> {
    let (old, new) = (pieces(&was.description), pieces(&is.description));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let (mut old, mut new, mut start, mut parts) = (old.iter(), new.iter(), 0, Vec::new());
    for op in diff.ops() {
        let (gone, come) = (op.old_range().len(), op.new_range().len());
        // Sentences that changed side by side are paired in their order.
        for at in 0..gone.max(come) {
            let was = if at < gone { old.next().copied() } else { None }.unwrap_or_default();
            let end = start + if at < come { new.next().map_or(0, |it| it.len()) } else { 0 };
            if op.tag() != DiffTag::Equal {
                parts.push(EntryPart::Sentence {
                    entry: is.name.clone(),
                    was: was.into(),
                    is: start..end,
                });
            }
            start = end;
        }
    }
    parts
}

impl EntryPart {
    /// An entry's later sentences must be undone first.
    pub fn undo(&self, catalog: &mut Definition) {
        let tools = &mut catalog.tools;
        match self {
            EntryPart::Added(tool) => tools.retain(|it| it.name != tool.name),
            EntryPart::Removed(tool) => {
                tools.insert(tools.partition_point(|it| it.name < tool.name), tool.clone())
            }
            EntryPart::Sentence { entry, was, is } => {
                let edited = tools.iter_mut().filter(|it| it.name == *entry);
                edited.for_each(|it| it.description.replace_range(is.clone(), was));
            }
        }
        catalog.contract.labels = catalog::labels(&catalog.tools);
    }

    pub fn describe(&self, old: &Definition, new: &Definition) -> Cause {
        let (entry, part, before, after) = match self {
            EntryPart::Added(tool) => (&tool.name, "entry", json!(null), json!(tool.description)),
            EntryPart::Removed(tool) => (&tool.name, "entry", json!(tool.description), json!(null)),
            EntryPart::Sentence { entry, was, is } => {
                let text = find(new, entry).map_or("", |it| &it.description[is.clone()]);
                (entry, "description", json!(was.trim()), json!(text.trim()))
            }
        };
        let place = [new, old].into_iter().find_map(|it| it.written.entries.get(entry));
        Cause {
            entry: Some(entry.clone()),
            file: place.map(|it| it.file.clone()),
            line: place.and_then(|it| it.line),
            ..Cause::new(part, before, after)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(description: &str) -> Definition {
        let tool = Tool { name: "pdf".into(), description: description.into(), parameters: None };
        Definition { tools: vec![tool], ..Definition::default() }
    }

    #[test]
    fn undoing_every_sentence_gives_the_old_description() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pieces = [
            "Reads PDFs. ",
            "Füllt Formulare aus.\n",
            "Use it, e.g. for scans. ",
            "\n\n",
            "表を読む。",
            "No end",
        ];
        for _ in 0..300 {
            let [old, new] = [(); 2].map(|()| {
                let text: String = (0..rng.usize(0..6)).map(|_| pieces[rng.usize(0..6)]).collect();
                described(text.trim())
            });
            let mut undone = new.clone();
            between(&old, &new).iter().rev().for_each(|part| part.undo(&mut undone));
            assert_eq!(undone.tools, old.tools, "{:?}", new.tools);
        }
    }
}
