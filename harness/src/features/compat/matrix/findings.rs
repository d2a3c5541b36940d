//! What a matrix means to `check` and to `promote`.

use super::{BreakDirection, Column, Compatibility, Matrix};
use crate::features::compat::rules::{CONSUMER_BROKEN, CONSUMER_UNCHECKED};
use crate::gate::{Finding, command, listed};
use semver::Version;

impl Matrix {
    /// One error for each consumer that a version inside its range would break.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for column in &self.consumers {
            let within: Vec<&Compatibility> =
                column.cells.iter().filter(|cell| cell.in_range).collect();
            let broken: Vec<&Compatibility> =
                within.iter().copied().filter(|cell| column.is_broken_by(cell)).collect();
            findings.extend(self.broken(column, &broken));
            let Column { name, range, declared_at, .. } = column;
            let message = match within.last() {
                None => format!("no version of {} is in the range of {name}, {range}", self.role),
                Some(cell) if cell.unchecked.is_empty() => continue,
                Some(cell) => format!(
                    "{name} reads {}, of which the contract of {} {} says nothing",
                    listed(cell.unchecked.iter().map(|field| format!("`{field}`"))),
                    self.role,
                    cell.version
                ),
            };
            let fix = match within.is_empty() {
                true => format!("correct the versions of {declared_at}"),
                false => {
                    format!("name them in a schema under [verdict] in suites/{}.toml", self.role)
                }
            };
            findings.push(CONSUMER_UNCHECKED.finding(message).next("fix:", fix, ""));
        }
        findings
    }

    /// What stands against putting `version` into use: an error for each consumer that it would
    /// break, whatever that one's range, and a warning for each that is compatible outside its range.
    pub fn findings_for(&self, version: &Version) -> Vec<Finding> {
        let finding = |column: &Column| {
            let cell = column.cells.iter().find(|cell| cell.version == *version)?;
            if column.is_broken_by(cell) {
                return self.broken(column, &[cell]);
            }
            let Column { name, range, .. } = column;
            let message = format!(
                "{} {version} is outside the range of {name}, {range}, though it gives all that {name} declares",
                self.role
            );
            (cell.holds && !cell.in_range).then(|| CONSUMER_UNCHECKED.finding(message))
        };
        self.consumers.iter().filter_map(finding).collect()
    }

    fn broken(&self, column: &Column, cells: &[&Compatibility]) -> Option<Finding> {
        let (last, Column { name, range, declared_at, .. }) = (cells.last()?, column);
        let alike = cells.iter().filter(|cell| cell.faults == last.faults);
        let direction = last.faults[0].direction;
        let message = format!(
            "{} {} would break {name}, which reads {range}: {} ({direction})",
            self.role,
            listed(alike.map(|cell| cell.version.to_string())),
            last.why()
        );
        let fix = match direction {
            _ if let Some(pipeline) = &column.pipeline => format!(
                "in {declared_at}, pin an earlier {}; or add an adapter, or fit the step to this one, then {}",
                self.role,
                command("accept", pipeline)
            ),
            BreakDirection::OldProducerNewReader | BreakDirection::StoredReplyLaterReader => {
                format!(
                    "have {name} handle that version too, or raise the versions of {declared_at}"
                )
            }
            _ => format!("update {name} first, and then {declared_at}"),
        };
        let finding = CONSUMER_BROKEN.finding(message).next("fix:", fix, "");
        Some(finding.next(
            "see:",
            command("compat", &self.role),
            "every version, and a rollout order",
        ))
    }
}
