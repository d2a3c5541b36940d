//! What a changelog says about a version: what was edited, and what moved.

use super::changes::Change;
use super::finding::{listed, plural};
use super::result::{Behavior, RoleResult};
use crate::role::WORDING;
use crate::stats::{Decision, Rounded};

/// Text as a Markdown code span, where nothing in it is markup.
pub fn code_span(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}

pub fn entry(message: Option<&str>, changes: &[Change], results: &[RoleResult]) -> String {
    let changed =
        |change: &Change| format!("- Changed {}", code_span(&change.summary.replace('`', "")));
    let mut lines: Vec<String> = changes.iter().map(changed).collect();
    lines.extend(results.iter().flat_map(behavior));
    if lines.is_empty() {
        lines.push("- Recorded as it stands.".into());
    }
    // A heading in the message would pass for another version's entry.
    let message = message.map(|text| format!("\n{}\n\n", text.trim()).replace("\n#", "\n\\#"));
    format!("{}{}", message.as_deref().unwrap_or("").trim_start(), lines.join("\n"))
}

fn behavior(result: &RoleResult) -> Vec<String> {
    let carrier = code_span(&result.carrier);
    let Some(evidence) = &result.evidence else {
        let compared =
            result.baseline.as_ref().map(|_| format!("- Behavior on {carrier} was not compared."));
        return compared.into_iter().collect();
    };
    let verb = match result.behavior {
        Behavior::Shifted => "shifted",
        Behavior::Undecided => "was undecided",
        Behavior::Same | Behavior::Untouched => "is the same",
    };
    let mut lines =
        vec![format!("- Behavior on {carrier} {verb}, over {}.", plural(evidence.tasks, "task"))];
    if result.behavior != Behavior::Same {
        let named = evidence.rates.iter().map(|rate| (code_span(&rate.name), rate));
        let rates = named.chain(evidence.accuracy.iter().map(|rate| ("correct".into(), rate)));
        lines.extend(rates.map(|(name, rate)| format!("  - {name}: {}", Rounded::of(rate).step())));
        let measures = evidence.measures.iter().filter(|it| it.behavior == Some(Decision::Shifted));
        let measures = listed(measures.map(|it| code_span(&it.name)));
        lines.extend(
            (!measures.is_empty()).then(|| format!("  - measures that shifted: {measures}")),
        );
        // A term is a word of the replies, which a project may have chosen not to keep.
        let parts =
            evidence.measures.iter().filter(|it| it.name != WORDING).flat_map(|it| &it.parts);
        let parts = parts.filter(|it| it.behavior == Some(Decision::Shifted));
        let parts = listed(parts.map(|it| code_span(&it.name)));
        lines.extend((!parts.is_empty()).then(|| format!("  - parts that shifted: {parts}")));
        if !result.moved.is_empty() {
            let names = listed(result.moved.iter().map(|moved| code_span(&moved.task)));
            lines.push(format!("  - {} moved: {names}", plural(result.moved.len(), "task")));
        }
    }
    lines
}
