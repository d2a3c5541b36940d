//! The two tests of wording as one measure.

use super::distance::Distance;
use super::shifts;
use super::sides::ProseSides;
use super::terms::{TermMove, TermMoves};
use crate::role::{Settings, WORDING};
use crate::stats::comparison::{Decision, Measured, Pair};

pub struct Wording<'a> {
    sides: ProseSides<'a>,
    settings: &'a Settings,
}

/// What one look makes of it.
pub struct WordingResult {
    pub measured: Measured,
    pub reason: Option<String>,
    pub samples_to_settle: Option<u32>,
}

impl<'a> Wording<'a> {
    /// `None` where it is not gated, or no deal of the samples differs from another.
    pub fn of(pairs: &[Pair<'a>], settings: &'a Settings) -> Option<Self> {
        let is_gated =
            settings.gates_in(WORDING, pairs.iter().flat_map(|it| [it.before, it.after]));
        let sides = is_gated.then(|| ProseSides::of(pairs, settings))??;
        sides.varies().then_some(Wording { sides, settings })
    }

    /// A harmless rewording of a prompt can move a word, so terms only warn until `also` names the measure.
    fn gates_terms(&self) -> bool {
        self.settings.also.contains(WORDING)
    }

    fn share_of(&self, level: f64) -> f64 {
        if self.gates_terms() { level / 2.0 } else { level }
    }

    /// The gated tests share `level`. A warning has `warning_level` to itself.
    pub fn decide(&self, level: f64, warning_level: f64, is_last: bool) -> WordingResult {
        let (sides, margin, level) = (&self.sides, self.settings.margin, self.share_of(level));
        let (distance, terms) = (Distance::of(sides), TermMoves::of(sides, margin));
        let is_large = distance.size - sides.redrawn >= margin / 2.0 - 1e-9;
        let has_strayed = is_large && distance.rejects(sides, level);
        let may_have_strayed = distance.size + distance.radius >= margin || is_large && !is_last;
        let proven = terms.proven(sides, if self.gates_terms() { level } else { warning_level });
        let open = terms.widest().filter(|it| self.gates_terms() && it.bound >= margin);
        let decision = match () {
            _ if has_strayed || self.gates_terms() && !proven.is_empty() => Decision::Shifted,
            _ if may_have_strayed || open.is_some() => Decision::Undecided,
            _ => Decision::Same,
        };
        let mut parts = Vec::new();
        if has_strayed || decision == Decision::Undecided && may_have_strayed {
            parts.push(shifts::of_distance(sides, &distance, decision));
        }
        if decision == Decision::Undecided {
            parts.extend(open.map(|it| shifts::of_open_term(sides, it)));
        }
        parts.extend(shifts::of_terms(
            sides,
            &proven,
            self.gates_terms().then_some(Decision::Shifted),
        ));
        let radius = open.map_or(0.0, |it| it.bound - it.size).max(distance.radius);
        let depth = sides.tasks.iter().map(|it| it.sizes[0].max(it.sizes[1])).fold(1.0, f64::max);
        // A radius falls with the root of the samples.
        let growth = (2.0 * radius / margin).powi(2).max(2.0);
        WordingResult {
            reason: parts.iter().find(|it| it.behavior.is_some()).map(|it| it.says.clone()),
            samples_to_settle: Some((depth * growth).ceil() as u32),
            measured: Measured {
                name: WORDING.into(),
                behavior: Some(decision),
                parts,
                ..Measured::default()
            },
        }
    }

    /// Whether what is gated has moved. Where nothing has, that has a chance of at most `level`.
    pub fn rejects(&self, level: f64) -> bool {
        let (sides, level) = (&self.sides, self.share_of(level));
        let distance = Distance::of(sides);
        distance.size > distance.radius / 2.0 && distance.rejects(sides, level)
            || self.gated_terms().is_some_and(|it| !it.proven(sides, level).is_empty())
    }

    /// The size of the shift, and its upper bound.
    pub fn size(&self) -> (f64, f64) {
        let Distance { size, radius, .. } = Distance::of(&self.sides);
        let terms = self.gated_terms();
        // The largest of thousands of terms is mostly luck, so only one that stands out has a say.
        let term =
            terms.as_ref().and_then(|it| it.all.first()).filter(|it| it.clarity > STANDS_OUT);
        let term = term.map(|&TermMove { size, bound, .. }| (size, bound));
        term.filter(|it| it.0 > size).unwrap_or((size.max(0.0), size.max(0.0) + radius))
    }

    /// About the square of the shift in standard errors. It ranks, and proves nothing.
    pub fn contrast(&self) -> f64 {
        let Distance { size, radius, .. } = Distance::of(&self.sides);
        let clearest = self.gated_terms().and_then(|it| it.all.first().map(|it| it.clarity));
        (2.0 * size.max(0.0) / radius).powi(2)
            + (clearest.unwrap_or(0.0).powi(2) - STANDS_OUT.powi(2)).max(0.0)
    }

    fn gated_terms(&self) -> Option<TermMoves> {
        self.gates_terms().then(|| TermMoves::of(&self.sides, self.settings.margin))
    }
}

/// In standard errors.
const STANDS_OUT: f64 = 5.0;
