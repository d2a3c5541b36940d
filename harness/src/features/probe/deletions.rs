//! A definition less each of its parts in turn.

use super::result::{Guard, PromptPart};
use crate::features::explain::parts::Parts;
use crate::role::{CarrierSpec, Definition, Renderer, Role};
use std::ops::Range;

/// A prompt with more lines is split into paragraphs, and one with more of those into runs of them.
const MOST_PARTS: usize = 24;

pub struct Deletion {
    pub part: PromptPart,
    pub definition: Definition,
}

pub fn all(role: &Role, carrier: &CarrierSpec) -> Vec<Deletion> {
    let whole = &role.definition;
    let lines: Vec<&str> = whole.prompt.split_inclusive('\n').collect();
    let less_lines = |run: Range<usize>| Definition {
        prompt: lines[..run.start].concat() + &lines[run.end..].concat(),
        ..whole.clone()
    };
    let mut definitions: Vec<Definition> = runs(&lines).into_iter().map(less_lines).collect();
    definitions.extend(
        (!whole.examples.is_empty()).then(|| Definition { examples: vec![], ..whole.clone() }),
    );
    definitions
        .extend((!whole.tools.is_empty()).then(|| Definition { tools: vec![], ..whole.clone() }));
    let deletion = |definition: Definition| {
        // Putting the part back is a change of one part, which `explain` can place.
        let cause = Parts::between((&definition, carrier), (whole, carrier)).describe(0);
        let works = Renderer::new(&definition).is_ok_and(|it| {
            role.tasks.iter().take(100).all(|task| it.request(task, carrier).is_ok())
        });
        let part = PromptPart {
            text: cause.after.as_str().map_or_else(|| cause.after.to_string(), String::from),
            part: cause.part,
            file: cause.file,
            line: cause.line,
            guard: if works { Guard::Unsettled } else { Guard::Inseparable },
            ..PromptPart::default()
        };
        Deletion { part, definition }
    };
    definitions.into_iter().map(deletion).collect()
}

fn runs(lines: &[&str]) -> Vec<Range<usize>> {
    let filled: Vec<usize> =
        (0..lines.len()).filter(|&at| lines[at].contains(char::is_alphanumeric)).collect();
    let span = |run: &[usize]| run[0]..run[run.len() - 1] + 1;
    let mut runs: Vec<Range<usize>> = filled.chunks(1).map(span).collect();
    let paragraphs: Vec<Range<usize>> = filled.chunk_by(|a, b| a + 1 == *b).map(span).collect();
    if runs.len() > MOST_PARTS && paragraphs.len() >= MOST_PARTS / 4 {
        runs = paragraphs;
    }
    let size = runs.len().div_ceil(MOST_PARTS).max(1);
    runs.chunks(size).map(|it| it[0].start..it[it.len() - 1].end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_with_words_is_in_one_of_a_few_parts() {
        for (count, gap) in [(0, 1), (5, 2), (24, 9), (25, 1000), (60, 4), (900, 3)] {
            let lines =
                Vec::from_iter((1..=count).map(|at| if at % gap == 0 { "\n" } else { "Rule.\n" }));
            let runs = runs(&lines);
            assert!(runs.len() <= MOST_PARTS);
            for at in (0..count).filter(|&at| lines[at] != "\n") {
                assert_eq!(runs.iter().filter(|it| it.contains(&at)).count(), 1);
            }
        }
    }
}
