//! How deep a golden is recorded under `samples = "auto"`, and how deep a check may go.

use super::{Look, Pair, looks};
use crate::role::Settings;

/// The samples a task in a golden under `auto`.
pub const AUTO_DEPTH: u32 = 3;
/// The same for free text, whose replies must show how far they lie from each other.
pub const PROSE_DEPTH: u32 = 7;
/// The samples a task, on each side, at which a check under `auto` gives up.
const AUTO_LIMIT: u32 = 120;
/// The depth that most tasks of a golden have. A critical task has more, and one that `accept` spared has fewer.
pub fn usual_depth(golden: &[Pair]) -> u32 {
    let depths = |critical| {
        golden.iter().filter(move |it| it.critical == critical).map(|it| it.before.samples())
    };
    depths(false).max().or(depths(true).min()).unwrap_or(1)
}

/// Whether the golden counts on a check to deepen it, so that it is too shallow to be compared with as it is.
pub fn lacks_depth(golden: &[Pair], settings: &Settings) -> bool {
    settings.is_auto && usual_depth(golden) <= PROSE_DEPTH
}

/// Whether so many samples of the old definition would most likely have shown a rare label.
pub(super) fn sees_rare_labels(samples: u64, margin: f64) -> bool {
    samples as f64 * margin >= 7.0 - 1e-9
}

/// How many rounds each part of a check may take.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Rounds of the candidate alone.
    pub alone: u32,
    /// Rounds of pairs after those.
    pub paired: u32,
    /// Whether the golden's own noise is most of a bound, so that only whole rounds help.
    pub(super) is_shallow: bool,
}

impl Schedule {
    pub fn of(golden: &[Pair], settings: &Settings) -> Schedule {
        // Pairs must prove anew what the golden has shown, and a close case needs room for that.
        let to_confirm = 2 * settings.samples.max(10);
        if !settings.is_auto {
            return Schedule { alone: settings.samples, paired: to_confirm, is_shallow: false };
        }
        let alone = usual_depth(golden);
        let paired = AUTO_LIMIT.saturating_sub(alone).max(to_confirm);
        Schedule { alone, paired, is_shallow: alone < PROSE_DEPTH }
    }

    /// The settings under which the candidate alone is compared with the golden.
    pub fn settings_alone(&self, settings: &Settings) -> Settings {
        Settings { samples: self.alone, ..settings.clone() }
    }

    pub(super) fn shallow_look(&self) -> Look {
        Look::Shallow { shares: looks(self.alone).len() as u32 }
    }
}
