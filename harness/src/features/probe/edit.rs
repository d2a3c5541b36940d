//! A role that is edited: inputs on which the edit and the golden's definition differ.

use super::contrast::Contrast;
use super::mark::Marking;
use super::probing::{Probing, Yield};
use super::rules::PROBED_SHIFT;
use super::search::{Found, Search};
use super::{briefs, words};
use crate::error::Result;
use crate::features::explain::parts::Parts;
use crate::gate::rules::UNEXERCISED_EDIT;
use crate::gate::{self, Behavior, Change, Level, command, plural};
use crate::replay::sampler::Subject;
use crate::role::{Api, Bump, CarrierRecord, Record};

/// How many inputs may be tested.
const TESTS: usize = 4;

/// `comparisons` is how many carriers share the role's `false_alarms`.
pub async fn probe(
    probing: &Probing<'_>,
    (golden, baseline): (&Record, &CarrierRecord),
    comparisons: usize,
    found: &mut Yield,
) -> Result<()> {
    let Probing { engine, role, carrier, writer, .. } = *probing;
    let (old, new) = ((&golden.definition, &baseline.carrier), (&role.definition, &carrier.spec));
    let mut changes = gate::changes(old, new);
    found.result.changes = changes.clone();
    found.result.baseline = Some(format!("{} on {}", golden.version, baseline.name));
    let mut parts = Parts::between(old, new);
    if parts.count() == 0 && carrier.spec.api != Api::Command {
        let message = "this change alters no request, so no input can show it";
        found.result.findings.push(UNEXERCISED_EDIT.finding_at(Level::Notice, message));
        return Ok(());
    }
    if let Some(checkout) = engine.relocation((&role.name, old.0), old.1)? {
        parts.add_code(&checkout.folder, &engine.project.root);
        changes.extend(code_change(&parts));
    }
    let before = probing.side(Subject::of_golden(engine, role, golden, baseline))?;
    let after =
        probing.side(Subject { contract: &golden.definition.contract, ..probing.subject() })?;
    let words = [words::added(old.0, new.0), words::added(new.0, old.0)].concat();
    let change = briefs::change(&changes, [old.0, new.0], &words);
    let search = Search {
        contrast: Contrast {
            sides: [&before, &after],
            marking: Marking { settings: &role.settings, words },
        },
        writer,
        change,
        false_alarms: role.settings.false_alarms / comparisons as f64,
        tests: TESTS,
    };
    let mut inputs = Found::default();
    let ended = search.run(&mut inputs).await;
    found.result.add_cost_of(&before.paid());
    found.result.add_cost_of(&after.paid());
    found.probe.unconfirmed = inputs.suspected - inputs.confirmed.len();
    (found.kept, found.probe.confirmed) = inputs.confirmed.into_iter().unzip();
    if !found.kept.is_empty() {
        let count = plural(found.kept.len(), "input");
        let message = format!(
            "the edit and {} behave differently on {count} that the suite lacks",
            golden.version
        );
        let accept = format!("{} --bump minor", command("accept", &role.name));
        let finding = PROBED_SHIFT.finding(message).next("intended?", accept, "");
        found.result.findings.push(finding.next("if not:", "mend the edit, and probe again", ""));
        (found.result.behavior, found.result.required_bump) = (Behavior::Shifted, Bump::Minor);
    }
    ended
}

/// The edited lines of a program.
fn code_change(parts: &Parts) -> Option<Change> {
    let code = (0..parts.count()).map(|at| parts.describe(at)).find(|it| it.part == "code")?;
    let sides = [('-', code.before.as_str()?), ('+', code.after.as_str()?)];
    let lines = sides
        .into_iter()
        .flat_map(|(sign, text)| text.lines().map(move |it| format!("{sign}{it}\n")));
    Some(Change { summary: "In its code".into(), diff: Some(lines.collect()), ..Change::default() })
}
