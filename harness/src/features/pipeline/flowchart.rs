//! A pipeline's steps as a Mermaid flowchart.

use crate::gate::{Outline, RoleResult};
use crate::report::mermaid::label;
use crate::report::{Views, figures};
use std::io::{self, Write};

/// Draws a result's steps, if it has any. A step that moved says so, and has a heavy border.
pub fn draw(
    number: usize,
    result: &RoleResult,
    views: Views,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(outline) = &result.details.get::<Outline>() else { return Ok(()) };
    let title = format!(
        "{}, {}, {}",
        figures::subject(result),
        outline.pattern,
        figures::state(result, views)
    );
    writeln!(out, "  subgraph p{number}[\"{}\"]", label(&title))?;
    let name = |at: usize| format!("p{number}s{at}");
    let end = format!("p{number}end");
    writeln!(out, "    {end}([\"{}\"])", outline.merge.as_deref().map_or("verdict".into(), label))?;
    for (at, step) in outline.steps.iter().enumerate() {
        let marks = [
            (step.pinned, "pinned"),
            (step.checkpoint, "then a checkpoint"),
            (step.changed, "changed"),
            (step.moved, "moved"),
        ];
        let marks = marks.into_iter().filter(|mark| mark.0).map(|mark| format!("<br>{}", mark.1));
        let (id, member) = (label(&step.id), label(&format!("{} {}", step.role, step.version)));
        writeln!(out, "    {}[\"{id}<br>{member}{}\"]", name(at), marks.collect::<String>())?;
        for (from, need) in
            outline.steps.iter().enumerate().filter(|it| step.needs.contains(&it.1.id))
        {
            let parts = step.pass.iter().filter(|part| part.split('.').next() == Some(&need.id));
            match parts.map(|part| label(part)).collect::<Vec<_>>().join("<br>") {
                parts if parts.is_empty() => writeln!(out, "    {} -.-> {}", name(from), name(at))?,
                parts => writeln!(out, "    {} -->|\"{parts}\"| {}", name(from), name(at))?,
            }
        }
        if step.counted {
            writeln!(out, "    {} --> {end}", name(at))?;
        }
        if step.moved {
            writeln!(out, "    style {} stroke-width:4px", name(at))?;
        }
    }
    writeln!(out, "  end")
}
