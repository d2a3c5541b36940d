//! The columns that task files and recordings share.

use super::table::{Cell, Row, json};
use crate::error::{Error, Result, suggest};
use crate::measure::match_label;

/// Spaces around an id are never meant, and cannot be seen in a report.
pub fn id(row: &Row, column: &str, cell: &Cell) -> Result<String> {
    if cell.is_blank() || matches!(cell, Cell::List(_) | Cell::Map { .. }) {
        return Err(row
            .error(format!("`{column}` is empty, or not a single value"))
            .remedy("give each row the id of its task"));
    }
    Ok(cell.text().trim().to_owned())
}

/// `expected` as `labels` spell it, or as written when there are none.
pub fn expected(row: &Row, labels: &[String]) -> Result<Option<String>> {
    let Some(cell) = row.cell("expected").filter(|cell| !cell.is_blank()) else { return Ok(None) };
    let text = cell.text();
    let text = text.trim();
    match match_label(text, labels) {
        Some(label) => Ok(Some(label.to_owned())),
        None if cell.is_absent() => Ok(None),
        None if labels.is_empty() => Ok(Some(text.to_owned())),
        None => Err(not_a_label(row, "expected", text, labels)),
    }
}

pub fn not_a_label(row: &Row, column: &str, text: &str, labels: &[String]) -> Error {
    let text = excerpt(text);
    row.error(format!("`{column}` is `{text}`, which is not one of the role's labels"))
        .remedy(suggest(&text, labels.iter().map(String::as_str)))
}

/// The start of a cell, fit for a message.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// A yes or a no, as spreadsheets and data frames write them.
pub fn flag(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "1.0" | "x" | "✓" | "✔" => Some(true),
        "no" | "n" | "false" | "0" | "0.0" | "-" | "" => Some(false),
        _ => None,
    }
}

pub fn critical(row: &Row) -> Result<bool> {
    let Some(text) = row.filled("critical").map(Cell::text) else { return Ok(false) };
    flag(&text).ok_or_else(|| {
        row.error(format!("`critical` is `{}`", excerpt(&text)))
            .remedy("write yes or no, or leave it empty")
    })
}

pub fn tags(row: &Row) -> Vec<String> {
    let texts = |items: &[Cell]| items.iter().map(|item| item.text().trim().to_owned()).collect();
    let mut tags: Vec<String> = match row.filled("tags") {
        None => Vec::new(),
        Some(Cell::List(items)) => texts(items),
        Some(cell) => {
            let text = cell.text();
            let list = text.starts_with('[').then(|| json::documents(&text, &row.file, row.line));
            match list.and_then(Result::ok).as_deref() {
                Some([Cell::List(items)]) => texts(items),
                _ => text.split([',', ';']).map(|tag| tag.trim().to_owned()).collect(),
            }
        }
    };
    let mut seen = std::collections::HashSet::new();
    tags.retain(|tag| !tag.is_empty() && seen.insert(tag.clone()));
    tags
}

/// A column of right answers under another tool's name, such as promptfoo's `__expected`.
pub fn foreign_expected(row: &Row) -> Option<Error> {
    let is_one = |name: &&str| {
        name.trim_matches(|c: char| c == '_' || c.is_ascii_digit()) == "expected"
            || ["expected_class", "expected_category", "expected_response", "expectedoutput"]
                .contains(name)
    };
    let name = row.columns().find(is_one).filter(|_| row.cell("expected").is_none())?;
    Some(no_column(row, name, "expected"))
}

/// The row that sums up a spreadsheet: a word such as "Total", and otherwise only figures.
pub fn total(row: &Row) -> Option<Error> {
    const WORDS: [&str; 12] = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "average",
        "summe",
        "gesamt",
        "totale",
        "итого",
        "合計",
        "合计",
    ];
    let mut filled = row.cells.iter().filter(|(_, cell)| !cell.is_blank()).map(|it| it.1.text());
    let first = filled.next()?;
    let is_figure =
        |text: &str| text.trim_start().starts_with(|c: char| c.is_numeric() || "=$€£".contains(c));
    let is_total = WORDS.contains(&first.trim().trim_end_matches(':').to_lowercase().as_str())
        && filled.all(|text| is_figure(&text));
    is_total.then(|| {
        row.error(format!("the last row, `{}`, looks like a total and not a task", first.trim()))
            .remedy("delete the row; if it is a task, move it above another")
    })
}

fn no_column(row: &Row, name: &str, reserved: &str) -> Error {
    row.error(format!("there is a column `{name}`, and no `{reserved}`")).remedy(format!(
        "did you mean `{reserved}`? Rename it; if not, add an empty `{reserved}` column"
    ))
}

/// Refuses a column that was surely meant as `expected` or `critical`: read as any other column,
/// it would switch a part of the gate off without a word.
pub fn refuse_near_misses(row: &Row) -> Result<()> {
    const EXPECTED: &[&str] = &[
        "expect",
        "expects",
        "excepted",
        "expectation",
        "expected_answer",
        "expected_label",
        "expected_outcome",
        "expected_output",
        "expected_result",
        "expected_verdict",
    ];
    for (reserved, others) in [("expected", EXPECTED), ("critical", &["is_critical"])] {
        let near = |name: &&str| {
            others.contains(name)
                || (name.len().abs_diff(reserved.len()) <= 1
                    && strsim::osa_distance(name, reserved) == 1)
        };
        if row.cell(reserved).is_none()
            && let Some(name) = row.columns().find(near)
        {
            return Err(no_column(row, name, reserved));
        }
    }
    Ok(())
}
