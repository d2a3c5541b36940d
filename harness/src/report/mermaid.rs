//! The result as a Mermaid flowchart.

use super::view::Views;
use super::{printable, text};
use crate::gate::Run;
use std::io::{self, Write};

/// Text for a quoted label, where nothing in it is markup.
pub fn label(text: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || " .,@/_-".contains(it) || !it.is_ascii();
    let shown = |it| if is_plain(it) { String::from(it) } else { format!("#{};", u32::from(it)) };
    printable(text).chars().map(shown).collect()
}

pub fn note<'a>(lines: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  note[\"{} \"]", lines.map(label).collect::<Vec<_>>().join("<br>"))
}

pub fn write(run: &Run, views: Views, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    let of_results = views.iter().find_map(|it| it.flowchart(run, views));
    match of_results.or_else(|| run.answer.as_ref()?.0.flowchart()) {
        Some(chart) => out.write_all(chart.as_bytes()),
        // What has no diagram is one box of text.
        None => note(text::plain(run, views).lines(), out),
    }
}
