//! Finds where a reply states its verdict: in a JSON field, on a line, in a tool call, or bare.

use super::line;
use crate::measure::json::{self, FieldPath, Piece};
use crate::measure::label::label_key;
use crate::measure::reasoning;
use crate::role::{Finish, REFUSED, Reply, TRUNCATED, UNREADABLE};

/// The label that a reply gives, as declared, or else why it gives none.
///
/// `field` is a JSON field or dotted path; its last segment is the marker of a `Verdict: …` line.
/// The last verdict stated counts, even one that names no label. A reply that states none may be
/// a bare label, or come with a tool call that holds the field.
///
/// A reply that the token limit cut off keeps a verdict that it had stated in full.
pub fn outcome(reply: &Reply, labels: &[String], field: &str) -> String {
    if reply.finish == Finish::Refused {
        return REFUSED.into();
    }
    let truncated = reply.finish == Finish::Truncated;
    let reader = VerdictReader { labels, path: FieldPath::new(field), truncated };
    let text = reasoning::all_but_reasoning(&reply.text);
    let label = match reader.last_statement(&text) {
        Some(statement) => reader.label_of(statement, &text),
        None => reader.tool_call(reply).unwrap_or_else(|| reader.bare_label(&text)),
    };
    label.unwrap_or(if truncated { TRUNCATED } else { UNREADABLE }).into()
}

/// A place where a reply states its verdict.
#[derive(Clone, Copy)]
enum Statement<'t> {
    /// The field's value, as JSON text.
    Field(&'t str),
    /// All that follows a marker.
    Line(&'t str),
    /// The field, in JSON that no consumer could parse.
    Broken,
}

struct VerdictReader<'a> {
    labels: &'a [String],
    path: FieldPath<'a>,
    truncated: bool,
}

impl<'a> VerdictReader<'a> {
    fn last_statement<'t>(&self, text: &'t str) -> Option<Statement<'t>> {
        let marker = label_key(self.path.last());
        let quoted_field = format!("\"{}\"", self.path.last());
        let (mut last, mut last_aside) = (None, None);
        let mut begins_line = true;
        for piece in json::pieces(text) {
            let prose = match piece {
                Piece::Json(json) => {
                    // Mid-line, in an unfinished reply, it is as likely an example as an answer.
                    if begins_line || !self.truncated {
                        last = self.path.find(json).map(Statement::Field).or(last);
                    }
                    continue;
                }
                Piece::Broken(broken) if broken.contains(&quoted_field) => {
                    last = Some(Statement::Broken);
                    broken
                }
                Piece::Broken(prose) | Piece::Prose(prose) => prose,
            };
            begins_line = prose.trim_end_matches([' ', '\t']).ends_with('\n');
            let markers = line::markers(prose, &marker);
            last = markers.leading.map(Statement::Line).or(last);
            last_aside = markers.mid_sentence.map(Statement::Line).or(last_aside);
        }
        last.or(last_aside.filter(|_| !self.truncated))
    }

    fn label_of(&self, statement: Statement, text: &str) -> Option<&'a str> {
        match statement {
            Statement::Field(value) => self.field_label(value),
            Statement::Line(rest) => {
                let value = line::first_line(rest)?;
                self.unless_cut(line::leading_label(value, self.labels)?, value, text)
            }
            Statement::Broken => None,
        }
    }

    fn field_label(&self, value: &str) -> Option<&'a str> {
        line::whole_label(&json::scalar_text(value)?, self.labels)
    }

    /// `None` unless a tool call holds the field; then the label that the last such call names.
    fn tool_call(&self, reply: &Reply) -> Option<Option<&'a str>> {
        reply.tool_calls.iter().rev().find_map(|call| {
            self.path.find(&call.arguments.to_string()).map(|value| self.field_label(value))
        })
    }

    fn bare_label(&self, text: &str) -> Option<&'a str> {
        let first = line::first_line(text)?;
        let label = line::lone_label(text, self.labels)?;
        if !self.truncated {
            return Some(label);
        }
        self.unless_cut(line::whole_label(first, self.labels)?, first, text)
    }

    /// Drops a label at the very end of a truncated reply, if it may be the start of another.
    fn unless_cut(&self, label: &'a str, line: &str, text: &str) -> Option<&'a str> {
        if !self.truncated || !text.trim_end_matches(' ').ends_with(line) {
            return Some(label);
        }
        let key = label_key(label);
        let mut others = self.labels.iter().filter(|other| *other != label);
        (!others.any(|other| label_key(other).starts_with(&key))).then_some(label)
    }
}
