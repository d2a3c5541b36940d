//! The two tests of wording as one measure.

use super::distance::Distance;
use super::shifts;
use super::sides::ProseSides;
use super::substance::{is_rewording, may_be_of_substance};
use super::terms::{TermMove, TermMoves};
use super::test::{ProseResult, ProseTest};
use super::word_space::WordSpace;
use crate::role::{Settings, WORDING};
use crate::stats::comparison::{Decision, Pair};

/// In standard errors. The largest of thousands of terms is mostly luck, so only one that stands out has a say in a size.
const STANDS_OUT: f64 = 5.0;
/// Of the terms that moved far, so many are examined. If none of them is of substance, the replies are rewritten.
const MOST_EXAMINED: usize = 32;

pub struct Wording<'a> {
    sides: ProseSides<'a>,
    settings: &'a Settings,
}

impl<'a> Wording<'a> {
    /// `None` where it is not gated, or no deal of the samples differs from another.
    pub fn of(pairs: &[Pair<'a>], settings: &'a Settings) -> Option<Self> {
        let is_gated =
            settings.gates_in(WORDING, pairs.iter().flat_map(|it| [it.before, it.after]));
        let sides = is_gated.then(|| ProseSides::of(pairs, settings))??;
        sides.varies().then_some(Wording { sides, settings })
    }

    fn distance(&self) -> Distance {
        Distance::of(&WordSpace::of(&self.sides), self.sides.suite)
    }

    /// Every term, and those that are gated, the clearest first. A harmless rewording of a prompt moves
    /// many, so only those of substance are gated until `also` names the measure.
    fn terms(&self) -> (TermMoves, Vec<TermMove>) {
        let terms = TermMoves::of(&self.sides, self.settings.margin);
        let (mut gated, mut examined) = (terms.all.clone(), 0);
        if !self.settings.also.contains(WORDING) {
            gated.retain(may_be_of_substance);
            gated.retain(|it| {
                examined += usize::from(terms.is_large(it));
                !terms.is_large(it) || examined <= MOST_EXAMINED && !is_rewording(&self.sides, it)
            });
        }
        (terms, gated)
    }
}

impl ProseTest for Wording<'_> {
    fn name(&self) -> &'static str {
        WORDING
    }

    fn decide(&self, level: f64, warning_level: f64, is_last: bool) -> ProseResult {
        let (sides, margin, space) =
            (&self.sides, self.settings.margin, WordSpace::of(&self.sides));
        let (distance, (terms, gated)) = (Distance::of(&space, sides.suite), self.terms());
        let by_distance = distance.decide(&space, margin, level / 2.0, is_last);
        let proven = terms.proven(&gated, sides, level / 2.0);
        let open = gated.iter().max_by(|a, b| a.bound.total_cmp(&b.bound));
        let open = open.filter(|it| it.bound >= margin);
        let decision = match by_distance {
            _ if !proven.is_empty() => Decision::Shifted,
            Decision::Same if open.is_some() => Decision::Undecided,
            decision => decision,
        };
        let mut parts = Vec::new();
        if decision == by_distance && decision != Decision::Same {
            let replies = |at: usize| shifts::furthest_by_words(&sides.tasks[at]);
            parts.push(shifts::of_distance(WORDING, &distance, decision, replies));
        }
        if decision == Decision::Undecided {
            parts.extend(open.map(|it| shifts::of_open_term(sides, it)));
        }
        parts.extend(shifts::of_terms(sides, &proven, Some(Decision::Shifted)));
        if proven.is_empty() && !self.settings.also.contains(WORDING) {
            parts.extend(shifts::of_terms(
                sides,
                &terms.proven(&terms.all, sides, warning_level),
                None,
            ));
        }
        let radius = open.map_or(0.0, |it| it.bound - it.size).max(distance.radius);
        let depths = sides.tasks.iter().flat_map(|it| it.sizes);
        ProseResult::of(WORDING, decision, parts, depths, radius / margin)
    }

    fn rejects(&self, level: f64) -> bool {
        let (terms, gated) = self.terms();
        !terms.proven(&gated, &self.sides, level / 2.0).is_empty()
            || self.distance().is_proven(&WordSpace::of(&self.sides), level / 2.0)
    }

    fn size(&self) -> (f64, f64) {
        let (distance, gated) = (self.distance().range(), self.terms().1);
        let term = gated.first().filter(|it| it.clarity > STANDS_OUT && it.size > distance.0);
        term.map_or(distance, |it| (it.size, it.bound))
    }

    fn contrast(&self) -> f64 {
        let clearest = self.terms().1.first().map_or(0.0, |it| it.clarity);
        self.distance().contrast() + (clearest.powi(2) - STANDS_OUT.powi(2)).max(0.0)
    }
}
