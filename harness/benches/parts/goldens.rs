//! A golden to its text, and back with every check of a read.

use crate::fingerprints::reviewer;
use criterion::{BenchmarkId, Criterion, Throughput};
use fastrand::Rng;
use roledrift::benched::{parse, to_text};
use roledrift::role::{
    CarrierRecord, CarrierSpec, Observation, Record, Scorer, Tally, TaskCounts, hash,
};
use std::hint::black_box;
use std::path::Path;

/// Twenty samples of each task, which waver in label and in length.
fn golden(tasks: usize) -> Record {
    let mut rng = Rng::with_seed(1);
    let counts = |number: usize| {
        let mut tally = Tally::default();
        for _ in 0..20 {
            tally.add(Observation {
                outcome: if rng.bool() { "approve" } else { "reject" }.into(),
                numbers: [("output_tokens".into(), rng.u32(40..50).into())].into_iter().collect(),
                ..Observation::default()
            });
        }
        TaskCounts {
            id: format!("t{number:06}"),
            hash: hash::short(&number),
            shallow: false,
            tally,
        }
    };
    let (definition, carrier) = (reviewer(4 << 10), CarrierSpec::default());
    let carrier_record = CarrierRecord {
        fingerprint: definition.fingerprint(&carrier),
        carrier,
        tasks: (0..tasks).map(counts).collect(),
        ..CarrierRecord::default()
    };
    Record {
        format: Record::FORMAT,
        version: semver::Version::new(1, 0, 0),
        recorded_at: "2026-01-01T00:00:00.000Z".into(),
        tool: env!("CARGO_PKG_VERSION").into(),
        patch: None,
        restores: None,
        scorer_hash: Scorer::default().hash(),
        scorer: Scorer::default(),
        definition,
        carriers: vec![carrier_record],
    }
}

pub fn measure(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("goldens");
    for tasks in [50, 1_000, 100_000] {
        let golden = golden(tasks);
        let text = to_text(&golden);
        let read = || parse(black_box(text.as_bytes()), Path::new("1.0.0.json")).unwrap();
        assert!(read() == golden);
        group.throughput(Throughput::Elements(tasks as u64));
        group.bench_function(BenchmarkId::new("read", tasks), |bencher| bencher.iter(read));
        group.bench_function(BenchmarkId::new("write", tasks), |bencher| {
            bencher.iter(|| to_text(black_box(&golden)))
        });
    }
    group.finish();
}
