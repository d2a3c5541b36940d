//! Finds where a reply states its verdict: in a JSON field, on a line, in a tool call, or bare.

use super::{doubt, line, notation};
use crate::measure::formats::{in_one_format, less_analysis};
use crate::measure::json::{self, FieldPath, Piece};
use crate::measure::label::Labels;
use crate::measure::reasoning;
use crate::role::{Edition, Finish, REFUSED, Reply, TRUNCATED, UNREADABLE};
use icu_normalizer::ComposingNormalizerBorrowed;
use std::borrow::Cow;

/// The label that a reply gives, as declared, or else why it gives none.
///
/// `field` is a JSON field or dotted path; its last segment is the marker of a `Verdict: …` line.
/// The last verdict stated counts, even one that names no label. A reply that states none may be
/// a bare label, or come with a tool call that holds the field.
///
/// A reply that the token limit cut off keeps a verdict that it had stated in full.
pub fn outcome(reply: &Reply, labels: &[String], field: &str) -> String {
    let labels = Labels { names: labels, edition: Edition::LATEST };
    outcome_under(&in_one_format(reply, labels.edition), labels, field)
}

/// As [`outcome`], of a reply that is [`in_one_format`].
pub(super) fn outcome_under(reply: &Reply, labels: Labels, field: &str) -> String {
    if reply.finish == Finish::Refused {
        return REFUSED.into();
    }
    let truncated = reply.finish == Finish::Truncated;
    let (mut text, mut field) = (reasoning::all_but_reasoning(&reply.text), Cow::from(field));
    if labels.edition >= Edition::SECOND {
        let composed = ComposingNormalizerBorrowed::new_nfc();
        text = composed.normalize(less_analysis(&text)).into_owned().into();
        field = composed.normalize(&field).into_owned().into();
    }
    let reader = VerdictReader { labels, path: FieldPath::new(&field), truncated };
    let label = match reader.last_statement(&text) {
        Some(statement) => reader.label_of(statement, &text),
        None => reader.tool_call(reply).unwrap_or_else(|| reader.unmarked(&text)),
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
    /// An element named for the field: its content, and all that follows it.
    Element(&'t str, &'t str),
    /// The field, in JSON that no consumer could parse.
    Broken,
}

struct VerdictReader<'a> {
    labels: Labels<'a>,
    path: FieldPath<'a>,
    truncated: bool,
}

impl<'a> VerdictReader<'a> {
    fn last_statement<'t>(&self, text: &'t str) -> Option<Statement<'t>> {
        let marker = self.labels.key(self.path.last());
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
            let markers = line::markers(prose, &marker, self.labels);
            last = markers.leading.map(Statement::Line).or(last);
            last_aside = markers.mid_sentence.map(Statement::Line).or(last_aside);
            if self.labels.edition >= Edition::SECOND
                && let Some(element) = notation::element(prose, &marker, self.truncated)
            {
                let statement = Some(Statement::Element(element.content, element.rest));
                let is_last = markers.leading.is_none_or(|it| it.len() > element.rest.len());
                match element.is_aside {
                    true => last_aside = statement,
                    false if is_last => last = statement,
                    false => {}
                }
            }
        }
        last.or(last_aside.filter(|_| !self.truncated))
    }

    fn label_of(&self, statement: Statement, text: &str) -> Option<&'a str> {
        match statement {
            Statement::Field(value) => self.field_label(value),
            Statement::Line(rest) => {
                let value = line::first_line(rest)?;
                let label = match self.labels.edition >= Edition::SECOND {
                    true => self.undoubted(rest)?,
                    false => line::leading_label(value, self.labels)?,
                };
                self.unless_cut(label, value, text)
            }
            Statement::Element(content, rest) => {
                let marker = self.labels.key(self.path.last());
                let value = line::markers(content, &marker, self.labels).leading.unwrap_or(content);
                let is_one = line::lone_label(value, self.labels).is_some()
                    || line::whole_label(line::first_line(value)?, self.labels).is_none();
                self.undoubted(value).filter(|label| is_one && self.stands(label, rest))
            }
            Statement::Broken => None,
        }
    }

    /// The label that begins `text`, unless the reply goes on to add another or to take it back.
    fn undoubted(&self, text: &str) -> Option<&'a str> {
        let (value, labels) = (line::first_line(text)?, self.labels);
        let below = &text[value.as_ptr().addr() - text.as_ptr().addr() + value.len()..];
        let (label, beside) = if let Some(label) = line::whole_label(value, labels) {
            (label, "")
        } else if let Some((label, rest)) = line::option(value, labels) {
            (!doubt::is_more_than_an_option(label, rest, labels)).then_some((label, rest))?
        } else if let Some((_, rest)) = line::split_label(value, labels) {
            let is_list = value[..value.len() - rest.len()].trim_end().ends_with([',', ';', '，']);
            let label = line::leading_label(value, labels)?;
            (!is_list || !doubt::continues_a_list(label, rest, labels)).then_some((label, rest))?
        } else if value.contains(notation::BOX) || matches!(value, "\\[" | "$$") {
            return self.agreed(notation::boxes(text));
        } else {
            return self.agreed(notation::sentences(value, self.path.last(), labels));
        };
        let is_alone = !doubt::offers_another(label, beside, labels);
        (is_alone && self.stands(label, beside) && self.stands(label, below)).then_some(label)
    }

    /// Whether `label` still stands after the text that follows it.
    fn stands(&self, label: &str, rest: &str) -> bool {
        let is_other =
            |(value, _)| line::whole_label(value, self.labels).is_some_and(|it| it != label);
        !doubt::takes_back(label, rest, self.labels) && !notation::boxes(rest).any(is_other)
    }

    /// The label that all of `stated` give. Each is a value, and the text after it.
    fn agreed<'t>(&self, stated: impl Iterator<Item = (&'t str, &'t str)>) -> Option<&'a str> {
        let (mut agreed, mut after) = (None, "");
        for (value, rest) in stated {
            let label = line::whole_label(value, self.labels)
                .or_else(|| line::option(value, self.labels).map(|it| it.0))
                .or_else(|| line::leading_label(value, self.labels))?;
            if agreed.replace(label).is_some_and(|earlier| earlier != label) {
                return None;
            }
            after = rest;
        }
        let (label, beside) = (agreed?, after.lines().next().unwrap_or_default());
        let is_alone = !doubt::offers_another(label, beside, self.labels)
            && !doubt::continues_a_list(label, beside, self.labels);
        (is_alone && self.stands(label, after)).then_some(label)
    }

    /// The label of a reply that has no field and no marker.
    fn unmarked(&self, text: &str) -> Option<&'a str> {
        let bare = self.bare_label(text);
        if self.labels.edition < Edition::SECOND {
            return bare;
        }
        if let Some(label) = bare {
            let last = text.lines().rev().find(|it| !it.trim().is_empty())?;
            let is_last = line::whole_label(last, self.labels).is_some();
            return (is_last || self.stands(label, text)).then_some(label);
        }
        if self.truncated {
            return None;
        }
        match notation::element(text, "answer", false).filter(|it| !it.is_aside) {
            Some(it) => self.label_of(Statement::Element(it.content, it.rest), text),
            None if text.contains(notation::BOX) => self.agreed(notation::boxes(text)),
            None => self.agreed(notation::sentences(text, self.path.last(), self.labels)),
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
        let key = self.labels.key(label);
        let mut others = self.labels.names.iter().filter(|other| *other != label);
        (!others.any(|other| self.labels.key(other).starts_with(&key))).then_some(label)
    }
}
