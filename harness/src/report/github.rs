//! The result for a GitHub Actions log: the text, then each finding as an annotation.

use super::text::{self, printable};
use super::view::Views;
use super::{figures, places, says};
use crate::error::Exit;
use crate::gate::{Failure, Finding, Level, RoleResult, Run};
use crate::project::paths::from_root;
use std::io::{self, Write};

#[derive(Clone, Default)]
struct Annotated {
    /// From the repository's root.
    file: Option<String>,
    line: Option<usize>,
}

/// `folder` is the project's, from the repository's root.
pub fn write(run: &Run, views: Views, folder: &str, out: &mut dyn Write) -> io::Result<()> {
    text::write(run, views, out)?;
    let nowhere = Annotated::default();
    run.error.iter().try_for_each(|it| failure(it, "roledrift", out))?;
    for it in &run.findings {
        let place = it
            .place
            .as_ref()
            .map(|it| Annotated { file: Some(from_root(folder, &it.file)), line: Some(it.line) });
        annotate(it.level, &place.unwrap_or_default(), &it.rule, &says::finding(it), out)?;
    }
    // GitHub shows only the first ten annotations of each level.
    for result in says::worst_first(run) {
        let subject = figures::subject(result);
        result.error.iter().try_for_each(|it| failure(it, &subject, out))?;
        let rows =
            text::rows(result, views).into_iter().map(|it| format!("{}: {}", it.label, it.text));
        let rows: Vec<String> = rows.collect();
        for it in &result.findings {
            let (title, lines) = (format!("{subject}: {}", it.rule), says::finding(it));
            annotate(
                it.level,
                &place(result, it, folder),
                &title,
                &[&lines[..], &rows].concat(),
                out,
            )?;
        }
        // A failure that no error explains: a shift under `diff`, or an undecided replay.
        if run.exit_of(result) != Exit::Passed && !result.breaks_a_rule() && result.error.is_none()
        {
            let lines = [vec![figures::state(result, views).to_owned()], rows].concat();
            annotate(Level::Error, &nowhere, &subject, &lines, out)?;
        }
    }
    Ok(())
}

fn place(result: &RoleResult, finding: &Finding, folder: &str) -> Annotated {
    let annotated = |it: places::Span| Annotated {
        file: Some(from_root(folder, &it.file)),
        line: it.lines.map(|it| *it.start()),
    };
    places::of_finding(result, finding).into_iter().next().map(annotated).unwrap_or_default()
}

fn failure(failure: &Failure, title: &str, out: &mut dyn Write) -> io::Result<()> {
    annotate(Level::Error, &Annotated::default(), title, &says::failure(failure), out)
}

fn annotate(
    level: Level,
    place: &Annotated,
    title: &str,
    lines: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = place.file.as_ref().map(|it| format!("file={},", property(it))).unwrap_or_default();
    let line = place.line.map(|it| format!("line={it},")).unwrap_or_default();
    // The runner also logs the message, decoded, so no line of it may look like a command.
    let lines: Vec<String> = lines.iter().map(|it| data(&text::line(it))).collect();
    writeln!(out, "::{level} {file}{line}title={}::{}", property(title), lines.join("%0A"))
}
