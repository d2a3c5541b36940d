//! Counts to a decision. No I/O.
//!
//! `edit_test` is a whole check: `sequential` says which samples of the candidate to draw, and pairs follow.
//! `plan` says when to look. At a look, `decision` asks `sizes` and
//! `bounds` how large the shift may be, and `permutation` whether chance could explain it.
//! `series` brings the reply's form and its `numbers` into the same shape, and `critical` and `loss`
//! test what is too small a part of the suite to reach the margin. `parts` does the same for values and
//! tool calls, less their `ids`, and `coverage` says what was left out. `wording` compares prose.

mod all_series;
mod batches;
mod bounds;
mod breakdown;
mod comparison;
mod contrast;
mod coverage;
mod critical;
mod decision;
mod depth;
pub mod disjoint_sets;
mod draws;
mod edit_test;
mod excess;
mod forecast;
mod ids;
mod leaning;
mod lengths;
mod loss;
mod moved;
mod nights;
mod number_churn;
mod numbers;
mod part_shifts;
mod parts;
mod permutation;
mod plan;
mod quiet;
mod reasons;
mod rng;
mod rounding;
mod runs;
mod sequential;
mod series;
mod share;
mod signals;
mod sizes;
mod statistic;
mod steps;
mod surprise;
mod suspects;
mod table;
mod unpaired;
mod unseen;
mod wording;

pub use batches::{Batch, batches_differ, can_be_dealt};
pub use comparison::*;
pub use contrast::{chance_of_lead, hit_rate, lead};
pub use coverage::{NOT_RECORDED, unrecorded};
pub use decision::compare;
pub use depth::{AUTO_DEPTH, PROSE_DEPTH, Schedule, lacks_depth};
pub use draws::{Draws, PairSet, View, between, deepened};
pub use edit_test::{Blame, SUSPECTS_ROUNDS, Tested, compare_again, test_edit};
pub use forecast::{forecast, steadiness};
pub use ids::forget_ids;
pub use leaning::{Followed, Leaning};
pub use nights::{
    DriftMonitor, Move, Stretch, against, is_in_doubt, night_looks, nightly, pooled, size,
};
pub use plan::{golden_depth, looks, shallow_depth, stayed_steady, wanted};
pub use rounding::{Rounded, magnitude, percent};
pub use runs::move_together;
pub use sequential::SequentialTest;
pub use share::{Hits, Interval, mean_share};
pub use suspects::MOST_SUSPECTS;
pub use unpaired::{Served, Unpaired, compare_unpaired};

#[cfg(test)]
mod tests;
