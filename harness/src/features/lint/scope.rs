//! How far a negation, a condition or a recommendation reaches within a sentence.

use regex::Regex;
use std::sync::LazyLock;

pub fn compiled(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the pattern is valid")
}

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| compiled(r"[.:;!?]\s+"));
/// Between two clauses, or two items of a list.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r",?\s+(?:and|but|so|then|or|nor)\s+|,\s+|\s*(?:[—–(→]|\s--?>?\s)\s*")
});
static OR: LazyLock<Regex> = LazyLock::new(|| compiled(r"\bn?or\b"));
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"^(?:if|when|whenever|unless|once|after|before|for|to|instead of|rather than)\s[^,]*(?:,\s*|$)",
    )
});
static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\b(?:not|never|no|cannot|without|avoid|skip|forget|fail to|hesitate)\b|n['’]t\b")
});
/// Past one of these, an earlier negation no longer holds: "do not go on until it is approved".
static RESET: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\b(?:until|unless|before|but|then|so|always|instead|only)\b|[—–(]|\s--?\s")
});
static NEEDLESS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"^\w*\s+(?:is|are)(?:n['’]t|\s+not|\s+never)\s+(?:needed|required)")
});
/// What follows is for someone else to do, or only an instance.
static REPORTED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"\b(?:recommend|suggest|advis)\w*\s+(?:that|to|the user|users?|they|\w+ing)\b",
        r"|\b(?:tell|remind|ask) (?:the user|them) to\b|\bfor example\b|\be\.g\.",
        r"|^(?:the|this|that|these|it|they|users?|others?|an?|we)\s",
    ))
});
/// A heading, or the words before a colon, under which nothing is an order.
static NO_ORDERS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r"\b(?:recommend|suggest|advis|tell the user|user (?:should|can|may)|example|next steps|related",
        r"|see also|usage|forbidden|anti-?pattern)",
        r"|(?:\b(?:not|never|cannot|avoid)|n['’]ts?)(?: ever| allowed| permitted)?(?: to)?",
        r"(?: do(?: (?:any of )?(?:this|these|those|the following)\b.*)?)?[\s:]*$",
    ))
});

/// Whether a heading, or a line that ends in a colon, takes the force from the orders under it.
pub fn cancels_orders(lead: &str) -> bool {
    NO_ORDERS.is_match(lead)
        || lead.starts_with('#')
            && is_negated(&less_condition(lead.trim_start_matches(['#', ' '])).to_lowercase())
}

/// Each sentence of a line, less those that follow a lead such as "Recommended:".
pub fn sentences(line: &str) -> Vec<&str> {
    let (mut found, mut start, mut is_cancelled) = (Vec::new(), 0, false);
    for end in SENTENCE_END.find_iter(line).filter(|it| !line[..it.start()].ends_with("e.g")) {
        let sentence = &line[start..end.start()];
        found.extend((!is_cancelled).then_some(sentence));
        is_cancelled = end.as_str().starts_with(':') && (is_cancelled || cancels_orders(sentence));
        start = end.end();
    }
    found.extend((!is_cancelled).then_some(&line[start..]));
    found
}

fn less_condition(sentence: &str) -> &str {
    &sentence[CONDITION.find(sentence).map_or(0, |it| it.end())..]
}

/// Two negations cancel: "never go on without approval".
fn is_negated(words: &str) -> bool {
    NEGATION.find_iter(words).count() % 2 == 1
}

/// A place in a sentence where an order may begin.
pub struct Clause<'a> {
    /// From there to the sentence's end.
    pub text: &'a str,
    /// Whether it is one of several choices, or done only in some cases.
    pub is_conditional: bool,
}

/// The clauses that no negation or recommendation before them reaches.
pub fn clauses(sentence: &str) -> Vec<Clause<'_>> {
    let main = less_condition(sentence);
    let first = sentence.split(' ').next().unwrap_or_default().to_lowercase();
    let has_condition = ["if", "unless", "for", "to", "otherwise", "otherwise,"].contains(&&*first);
    let mut found = vec![Clause { text: main, is_conditional: has_condition }];
    // "If it fails then invoke…" has no comma to end its condition.
    let whole = if main.is_empty() { sentence } else { main };
    for joint in JOINT.find_iter(whole).take(MOST_CLAUSES) {
        let (before, text) = (&whole[..joint.start()], &whole[joint.end()..]);
        let word = joint.as_str().trim_matches([',', ' ']).to_lowercase();
        let is_choice = OR.is_match(&word);
        // In "do not edit, commit or invoke…" the negation covers each item. In "do not edit, invoke…" it does not.
        let is_listed = is_choice
            || word.is_empty() && OR.is_match(text)
            || word == "and" && !joint.as_str().contains(',') && !RESET.is_match(text);
        let is_denied = is_listed && is_negated(RESET.split(before).last().unwrap_or_default());
        if !is_denied && !REPORTED.is_match(before) {
            found.push(Clause { text, is_conditional: has_condition || is_choice });
        }
    }
    found
}

/// It keeps the time for a line in proportion to its length.
const MOST_CLAUSES: usize = 40;

/// How often a line has `pattern` where no negation reaches it.
pub fn affirmed(line: &str, pattern: &Regex) -> usize {
    let is_affirmed = |found: &regex::Match| {
        let (before, after) = (&line[..found.start()], &line[found.end()..]);
        let sentence = less_condition(SENTENCE_END.split(before).last().unwrap_or_default());
        let reach = RESET.split(sentence).last().unwrap_or_default();
        let rest = SENTENCE_END.split(after).next().unwrap_or_default();
        let reach = match OR.is_match(reach) || reach.ends_with(", ") && OR.is_match(rest) {
            true => reach,
            false => reach.rsplit(", ").next().unwrap_or_default(),
        };
        !is_negated(reach) && !NEEDLESS.is_match(after)
    };
    pattern.find_iter(line).take(MOST_CLAUSES).filter(is_affirmed).count()
}
