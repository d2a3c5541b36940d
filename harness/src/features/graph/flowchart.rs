//! A trail or a node as a Mermaid flowchart.

use super::model::{Entity, GraphAnswer, Origin, Said, Shown, Trail};
use crate::report::captured;
use crate::report::mermaid::{label, note};
use std::io::{self, Write};

pub fn of(answer: &GraphAnswer) -> Option<String> {
    let draw = |out: &mut dyn Write| {
        let mut notes = match &answer.said {
            Said::Trail(it) => trail(it, out)?,
            Said::Shown(it) => shown(it, out)?,
            _ => return Ok(()),
        };
        notes.push(answer.freshness.to_string());
        note(notes.iter().map(String::as_str), out)
    };
    Some(captured(draw)).filter(|it| !it.is_empty())
}

fn node(at: usize, entity: &Entity, out: &mut dyn Write) -> io::Result<()> {
    let (open, close) = if entity.is(Entity::ARTIFACT) { ("[", "]") } else { ("([", "])") };
    writeln!(out, "  n{at}{open}\"{} {}\"{close}", label(&entity.kind), label(&entity.name))
}

fn edge(ends: (usize, usize), text: &str, origin: &Origin, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  n{} -->|\"{}<br>{}\"| n{}", ends.0, label(text), label(&origin.source), ends.1)
}

/// Gives the lines of the chart's note.
fn trail(trail: &Trail, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let all: Vec<&Entity> =
        [&trail.start].into_iter().chain(trail.nodes.iter().map(|it| &it.entity)).collect();
    all.iter().enumerate().try_for_each(|(at, entity)| node(at, entity, out))?;
    for link in &trail.edges {
        let (near, far) = link.ends;
        let ends = if *all[near] == link.subject { (near, far) } else { (far, near) };
        edge(ends, &link.predicate, &link.origin, out)?;
    }
    writeln!(out, "  style n0 stroke-width:3px")?;
    Ok([trail.summary()].into_iter().chain(trail.shortfalls()).collect())
}

fn shown(shown: &Shown, out: &mut dyn Write) -> io::Result<Vec<String>> {
    node(0, &shown.entity, out)?;
    for (fact, at) in shown.facts.iter().zip(1..) {
        node(at, &fact.object, out)?;
        let text = format!("{}, {:?}", fact.predicate, fact.standing).to_lowercase();
        edge((0, at), text.trim_end_matches(", current"), &fact.origin, out)?;
    }
    Ok(Vec::new())
}
