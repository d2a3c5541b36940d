//! Whether the answers that a prompt's tests expect are a set of labels.

use crate::measure::label_key;
use crate::role::Definition;
use std::collections::BTreeMap;

/// More answers than this are not a set of labels.
const MOST_LABELS: usize = 30;
const HINT: &str =
    "# labels = [\"approve\", \"reject\"]   # the verdicts that a reply can give, if any\n";

#[derive(Clone)]
pub struct AssertedAnswer {
    pub label: String,
    pub field: Option<String>,
    /// Whether the reply must be this and no more. Otherwise it need only hold it, as it might a keyword.
    pub is_whole: bool,
}

pub struct InferredLabels {
    labels: Vec<String>,
    field: Option<String>,
    /// Otherwise they are only offered, in comments.
    pub is_sure: bool,
    are_whole: bool,
}

pub fn is_label(text: &str) -> bool {
    (1..=40).contains(&text.chars().count())
        && text.split(' ').count() <= 4
        && text.strip_prefix(['-', '+']).unwrap_or(text).starts_with(char::is_alphanumeric)
        && !text.ends_with(['.', ':'])
        && !text.contains("://")
        && !text.contains(|it: char| it.is_control() || "{}[]<>\"\\,;!?|$*=".contains(it))
}

impl InferredLabels {
    /// A role is a classifier where its tests expect a few answers over and over, or ones that its prompt names.
    pub fn of(answers: &[&AssertedAnswer], tests: usize, prompt: &Definition) -> Option<Self> {
        let field = &answers.first()?.field;
        let labels: BTreeMap<_, _> =
            answers.iter().rev().map(|it| (label_key(&it.label), it.label.clone())).collect();
        if labels.len() > MOST_LABELS || answers.iter().any(|it| it.field != *field) {
            return None;
        }
        let are_whole = answers.iter().all(|it| it.is_whole);
        let repeats = match are_whole {
            true => labels.len() < answers.len(),
            false => 3 * labels.len() <= 2 * answers.len(),
        };
        let text = words(&format!("{} {}", prompt.prompt, prompt.input.as_deref().unwrap_or("")));
        let are_named = labels.keys().all(|label| text.contains(&words(label)));
        let is_sure = labels.len() >= 2 && 2 * answers.len() >= tests && (repeats || are_named);
        let labels = labels.into_values().collect();
        (is_sure || are_whole).then(|| InferredLabels {
            labels,
            field: field.clone(),
            is_sure,
            are_whole,
        })
    }

    pub fn note(&self) -> String {
        let labels = self.labels.join(", ");
        let rest = "add any other that a reply can give";
        match (self.is_sure, self.are_whole) {
            (false, _) => format!(
                "the tests expect answers that may be no set of labels ({labels}); if they are one, uncomment `labels` and `expected`"
            ),
            (_, true) => format!("the labels are what the tests expect ({labels}); {rest}"),
            (_, false) => format!(
                "replies are now read as labels ({labels}), where the tests only looked for those words in them; {rest}"
            ),
        }
    }
}

/// Each word with a space on both sides.
fn words(text: &str) -> String {
    let key = label_key(text);
    let words = key.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}

/// A suite's `[verdict]`.
pub fn table(inferred: Option<&InferredLabels>) -> String {
    let Some(InferredLabels { labels, field, is_sure, .. }) = inferred else {
        return format!("[verdict]\n{HINT}");
    };
    let mark = if *is_sure { "" } else { "# " };
    let field = field.as_deref().map(|it| format!("{mark}field = {}\n", toml::Value::from(it)));
    let labels = toml::Value::from(labels.clone());
    format!("[verdict]\n{mark}labels = {labels}\n{}", field.unwrap_or_default())
}
