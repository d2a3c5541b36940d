//! The words of a text that say what it is about.

use crate::measure::spellings;
use crate::role::{Definition, Task};
use std::collections::BTreeSet;

/// English words of grammar, and those with which any prompt gives orders.
const COMMON: &str = "about above after again against also always answer answers anything before being \
    below best better between both brief briefly cannot careful carefully case cases clear clearly concise \
    could does doing done down during each else even ever every everything explain fair first follow \
    following from give given good have helpful here important include instead into it's just keep label \
    last least less like lower make many mention mentions might more most much must need needs never note \
    nothing once only other otherwise output over please polite really remember reply replies request \
    requests respond response rule rules same should short some something strict such sure take than thank \
    thanks that their them then there these they thing things think this those through under unless until \
    upon user users using very want well were what whatever when whenever where whether which while will with \
    within without word words would your yours";

/// In the order of the text, each once.
pub fn of(text: &str) -> Vec<String> {
    let mut seen: BTreeSet<String> = COMMON.split_whitespace().map(String::from).collect();
    let words = spellings(text, |term| term.is_word()).into_iter().map(|(_, word)| word);
    words.filter(|word| word.len() >= 4 && seen.insert(word.clone())).collect()
}

/// A word's first letters, which its other forms mostly share.
pub fn stem(word: &str) -> String {
    word.strip_suffix('s').unwrap_or(word).chars().take(5).collect()
}

pub fn stems(text: &str) -> BTreeSet<String> {
    spellings(text, |term| term.is_word()).iter().map(|(_, word)| stem(word)).collect()
}

/// How many of `words` a text with these `stems` comes near.
pub fn overlap(words: &[String], stems: &BTreeSet<String>) -> usize {
    words.iter().filter(|word| stems.contains(&stem(word))).count()
}

pub fn text_of_task(task: &Task) -> String {
    let turns = task.messages.iter().map(|it| it.content.as_str());
    Vec::from_iter(task.variables.values().map(String::as_str).chain(turns)).join("\n")
}

/// All the prose that a definition sends.
pub fn text_of(definition: &Definition) -> String {
    let mut texts = vec![definition.prompt.clone(), definition.input.clone().unwrap_or_default()];
    texts.extend(definition.example_messages().into_iter().map(|it| it.content));
    texts.extend(definition.tools.iter().map(|it| it.description.clone()));
    let steps = definition.pipeline.iter().flat_map(|it| &it.steps);
    texts.extend(steps.map(|step| text_of(&step.definition)));
    texts.join("\n")
}

/// The words of `new` that `old` lacks.
pub fn added(old: &Definition, new: &Definition) -> Vec<String> {
    let known = stems(&text_of(old));
    of(&text_of(new)).into_iter().filter(|word| !known.contains(&stem(word))).collect()
}
