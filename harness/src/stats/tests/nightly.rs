//! What `drift` promises, in few trials. The `nights` benchmark measures it closely.

use super::months::{FirstBaseline, MONTH, Nightly, Report, SUITE, first_baseline};
use super::simulation::Shape;
use fastrand::Rng;

const MONTHS: usize = 40;

#[test]
fn an_unchanged_role_raises_an_alarm_in_at_most_one_month_of_twenty() {
    let rng = &mut Rng::with_seed(1);
    let (mut alarms, mut calls) = (0, 0);
    for _ in 0..MONTHS {
        let mut role = Nightly::new(&SUITE, rng);
        alarms += usize::from(role.alarms_within(MONTH));
        calls += role.calls as usize;
    }
    assert!(alarms <= MONTHS / 20, "{alarms}");
    assert!(calls < 130 * MONTH * MONTHS, "{calls}");
}

#[test]
fn nor_does_one_after_a_patch_that_moved_three_points() {
    let rng = &mut Rng::with_seed(2);
    let months = Shape::ALL.into_iter().cycle().filter_map(|shape| {
        let mut role = Nightly::new(&SUITE, rng);
        Some(role.patch(shape, 0.03)? || role.alarms_within(MONTH))
    });
    let alarms = months.take(MONTHS).filter(|&alarmed| alarmed).count();
    assert!(alarms <= MONTHS / 20, "{alarms}");
}

#[test]
fn a_shift_before_a_shallow_goldens_first_night_seldom_passes_and_no_shift_is_seldom_in_doubt() {
    let rng = &mut Rng::with_seed(7);
    let mut trusted = |shift| first_baseline(&SUITE, shift, rng) == Some(FirstBaseline::Trusted);
    let shapes = Shape::ALL.into_iter().cycle().take(60);
    let passed = shapes.filter(|&shape| trusted(Some(shape))).count();
    let calm = (0..60).filter(|_| trusted(None)).count();
    assert!(passed <= 3 && calm >= 54, "{passed} shifts passed, and {calm} calm nights");
}

/// Those of ten trials, two of each shape, that were reported.
fn reports(seed: u64, trial: fn(&mut Nightly, Shape) -> Option<Report>) -> Vec<Report> {
    let rng = &mut Rng::with_seed(seed);
    let shapes = Shape::ALL.into_iter().cycle().take(10);
    shapes.filter_map(|shape| trial(&mut Nightly::new(&SUITE, rng), shape)).collect()
}

#[test]
fn a_step_of_four_points_mostly_gets_its_notice_and_its_date_within_two_weeks() {
    let reports = reports(3, |role, shape| role.step(shape));
    assert!(reports.iter().filter(|it| it.is_notice).count() > 5);
    assert!(reports.iter().filter(|it| (it.began - 1).abs() <= 1).count() > 5);
}

#[test]
fn a_slide_is_reported_before_it_reaches_the_margin() {
    let nights: Vec<_> =
        reports(4, |role, shape| role.slide(shape)).iter().map(|it| it.night).collect();
    assert_eq!(nights.len(), 10, "{nights:?}");
}

#[test]
fn a_lasting_shift_is_news_once_and_stands_every_night() {
    let rng = &mut Rng::with_seed(5);
    for shape in Shape::ALL {
        assert_eq!(Nightly::new(&SUITE, rng).lasting(shape, 0.15), (1, 14), "{shape:?}");
    }
}

#[test]
fn a_shift_that_has_passed_is_soon_over() {
    let rng = &mut Rng::with_seed(9);
    let nights = Shape::ALL.map(|shape| Nightly::new(&SUITE, rng).passing(shape, 0.1));
    assert!(nights.iter().sum::<usize>() <= 2 * nights.len(), "{nights:?}");
}
