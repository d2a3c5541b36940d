//! Prints what `drift` does over simulated nights. A number sets the trials of every row,
//! and `shallow` leaves out all but the first nights of a shallow golden.

#[path = "../src/stats/tests/months.rs"]
mod months;
// The rest of it is the `calibration` benchmark's.
#[allow(dead_code)]
#[path = "../src/stats/tests/simulation.rs"]
mod simulation;
#[path = "shared/wilson.rs"]
mod wilson;

use fastrand::Rng;
use months::{FirstBaseline, MONTH, Nightly, Report, SUITE};
use roledrift::{role, stats};
use simulation::{Shape, Suite};

fn main() {
    let trials = std::env::args().find_map(|argument| argument.parse().ok());
    shallow(trials.unwrap_or(200));
    if std::env::args().any(|argument| argument == "shallow") {
        return;
    }
    unchanged(trials.unwrap_or(1_000));
    moved("A lasting step of 4 points", trials.unwrap_or(100), |role, shape| role.step(shape));
    moved("A slide of half a point a night", trials.unwrap_or(100), |role, shape| {
        role.slide(shape)
    });
    lasting(trials.unwrap_or(100));
}

fn shallow(trials: usize) {
    use FirstBaseline::{Drifted, InDoubt, InDoubtOnce, Trusted};
    let rng = &mut Rng::with_seed(14);
    println!("The first night of a shallow golden; {trials} trials a row:\n");
    println!(
        "| Suite | Shift | Drifted, % | Undecided each night, % | Only that night, % | Neither, % |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, suite) in
        [("50 tasks, 20% waver", SUITE), ("20 tasks, 20% waver", Suite { tasks: 20, ..SUITE })]
    {
        for shift in [None].into_iter().chain(Shape::ALL.map(Some)) {
            let nights = std::iter::repeat_with(|| months::first_baseline(&suite, shift, rng));
            let nights = Vec::from_iter(nights.flatten().take(trials));
            let shares = [Drifted, InDoubt, InDoubtOnce, Trusted]
                .map(|kind| share(nights.iter().filter(|it| **it == kind).count(), trials));
            let shift = shift.map_or("None".into(), |it| format!("{it:?}"));
            println!("| {name} | {shift} | {} |", shares.join(" | "));
        }
    }
    println!();
}

fn lasting(trials: usize) {
    let rng = &mut Rng::with_seed(13);
    println!("\nTwo weeks of a step, in each shape by turns; {trials} trials a row:\n");
    println!(
        "| Points | Nights that are a shift, % | Reported as more than one move, % | Calls a night | Nights that it outlasts its cause |"
    );
    println!("|---|---|---|---|---|");
    for points in [2, 4, 6, 10] {
        let (mut repeated, mut shifts, mut calls, mut late) = (0, 0, 0, 0);
        for shape in Shape::ALL.into_iter().cycle().take(trials) {
            let mut role = Nightly::new(&SUITE, rng);
            let (news, nights) = role.lasting(shape, f64::from(points) / 100.0);
            repeated += usize::from(news > 1);
            shifts += nights;
            calls += role.calls as usize;
            late += Nightly::new(&SUITE, rng).passing(shape, f64::from(points) / 100.0);
        }
        let (nights, repeated) = (14 * trials, share(repeated, trials));
        let late = late as f64 / trials as f64;
        println!(
            "| {points} | {} | {repeated} | {} | {late:.1} |",
            100 * shifts / nights,
            calls / nights
        );
    }
}

fn unchanged(trials: usize) {
    let rng = &mut Rng::with_seed(11);
    println!("The carrier does not move; {trials} months a row, with 95% intervals:\n");
    println!("| Role | Months with an alarm, % | Calls a night |\n|---|---|---|");
    let noisy = Suite { wavering: 1.0, ..SUITE };
    for (name, suite, is_patched) in [
        ("Unchanged", &SUITE, false),
        ("After a patch of 3%", &SUITE, true),
        ("Unchanged, and every task wavers", &noisy, false),
    ] {
        let months = Shape::ALL.into_iter().cycle().filter_map(|shape| {
            let mut role = Nightly::new(suite, rng);
            let at_first = is_patched && role.patch(shape, 0.03)?;
            Some((role.alarms_within(MONTH) || at_first, role.calls as usize))
        });
        let (alarms, calls) = months
            .take(trials)
            .fold((0, 0), |all, (alarm, calls)| (all.0 + usize::from(alarm), all.1 + calls));
        println!("| {name} | {} | {} |", share(alarms, trials), calls / (trials * MONTH));
    }
}

fn moved(name: &str, trials: usize, trial: fn(&mut Nightly, Shape) -> Option<Report>) {
    let rng = &mut Rng::with_seed(12);
    println!("\n{name}; {trials} trials a row:\n");
    println!(
        "| Shape | Reported in time, % | First as a notice, % | Median night | Dated within a night, % |"
    );
    println!("|---|---|---|---|---|");
    for shape in Shape::ALL {
        let mut reports: Vec<Report> =
            (0..trials).filter_map(|_| trial(&mut Nightly::new(&SUITE, rng), shape)).collect();
        reports.sort_by_key(|it| it.night);
        let percent =
            |has: fn(&&Report) -> bool| 100 * reports.iter().filter(has).count() / trials.max(1);
        println!(
            "| {shape:?} | {} | {} | {} | {} |",
            share(reports.len(), trials),
            percent(|it| it.is_notice),
            reports.get(trials / 2).map_or("none".into(), |it| it.night.to_string()),
            percent(|it| (it.began - 1).abs() <= 1),
        );
    }
}

fn share(count: usize, trials: usize) -> String {
    wilson::percent(count as f64 / trials as f64, trials as f64)
}
