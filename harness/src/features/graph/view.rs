//! The graph's answers.

use super::model::Resolution;
use super::model::policy::Standing;
use super::model::time::in_words;
use super::model::{
    Fact, GraphAnswer, Health, Ingested, Link, Matter, Origin, Review, Said, Shown, Trail, more,
};
use crate::gate::{Answer, Block, plural};
use crate::report::printable;

const LISTED: usize = 50;

fn origin(origin: &Origin) -> String {
    format!("{}, {:.0}", origin.source, origin.at)
}

fn ingested(tally: &Ingested) -> Vec<Block> {
    let heading = format!(
        "ingested {} and {}; {} already known, {} rejected",
        plural(tally.artifacts, "artifact"),
        plural(tally.claims, "claim"),
        tally.known,
        tally.rejected
    );
    let listed = tally.rejects.iter().take(LISTED);
    let mut lines: Vec<String> =
        listed.map(|it| format!("{}:{}: {}", it.source, it.line, it.reason)).collect();
    let rest = tally.rejected - lines.len() as u64;
    lines.extend(more(rest, "--format json lists the first 1,000"));
    [Block::Heading(heading)]
        .into_iter()
        .chain((!lines.is_empty()).then_some(Block::Lines(lines)))
        .collect()
}

fn trail(trail: &Trail) -> Vec<Block> {
    // Edges come nearest first, so the first to reach a node is on its path.
    let mut onward: Vec<Vec<(&Link, bool)>> = vec![Vec::new(); trail.nodes.len() + 1];
    let mut is_reached: Vec<bool> = (0..onward.len()).map(|at| at == 0).collect();
    for link in &trail.edges {
        let is_on_path = !std::mem::replace(&mut is_reached[link.ends.1], true);
        onward[link.ends.0].push((link, is_on_path));
    }
    // An artifact's own stamp reads best above its parents.
    let is_branch: Vec<bool> = onward.iter().map(|links| !links.is_empty()).collect();
    onward.iter_mut().for_each(|links| links.sort_by_key(|it| is_branch[it.0.ends.1]));
    let mut tree = vec![printable(&trail.start.name)];
    let mut open = vec![(onward[0].iter(), String::new())];
    while let Some((links, indent)) = open.last_mut() {
        let Some(&(link, is_on_path)) = links.next() else {
            open.pop();
            continue;
        };
        let (fork, stem) = if links.len() == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let reached = link.ends.1.checked_sub(1).map(|at| &trail.nodes[at]);
        let far = reached.map_or(&trail.start, |it| &it.entity);
        let says = match *far == link.object {
            true => format!("{} {}", link.predicate, far.name),
            false => format!("{} {} it", far.name, link.predicate),
        };
        let note = match reached {
            Some(it) if it.missing => " (never ingested)",
            _ if !is_on_path && !onward[link.ends.1].is_empty() => " (shown elsewhere)",
            _ => "",
        };
        tree.push(printable(&format!("{indent}{fork}{says}{note}   [{}]", origin(&link.origin))));
        if is_on_path {
            let indent = format!("{indent}{stem}");
            open.push((onward[link.ends.1].iter(), indent));
        }
    }
    let mut blocks = vec![Block::Heading(trail.summary())];
    blocks.extend((tree.len() > 1).then(|| Block::Verbatim(tree.join("\n"))));
    blocks.extend(Some(trail.shortfalls()).filter(|it| !it.is_empty()).map(Block::Lines));
    blocks
}

fn shown(shown: &Shown) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(format!("{} {}", shown.entity.kind, shown.entity.name))];
    if !shown.aliases.is_empty() {
        blocks.push(Block::Lines(vec![format!("also written {}", shown.aliases.join(", "))]));
    }
    blocks.extend(shown.read_as.map(|it| Block::Lines(vec![format!("read as major {it}")])));
    if shown.in_review {
        let doubt =
            "in review: other lines give it another stamp or payload; see roledrift graph review";
        blocks.push(Block::Lines(vec![doubt.into()]));
    }
    let artifact = shown.artifact.as_ref().and_then(|it| serde_json::to_string_pretty(it).ok());
    blocks.extend(artifact.map(Block::Verbatim));
    for copy in shown.migrated.iter().filter(|_| shown.read_as.is_none()) {
        blocks
            .push(Block::Verbatim(format!("migrated to major {}: {}", copy.major, copy.payload.0)));
    }
    let row = |fact: &Fact| {
        let standing = match fact.standing {
            Standing::Current => "",
            Standing::Contested => " (in review)",
            Standing::History => " (history)",
        };
        vec![
            fact.predicate.clone(),
            format!("{}{standing}", fact.object.name),
            origin(&fact.origin),
        ]
    };
    if !shown.facts.is_empty() {
        blocks
            .push(Block::Table { header: Vec::new(), rows: shown.facts.iter().map(row).collect() });
    }
    blocks
}

fn queue(reviews: &[Review]) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(format!("{} waiting", plural(reviews.len(), "review")))];
    for review in reviews.iter().take(LISTED) {
        let matter = match &review.matter {
            Matter::Artifact { subject } => format!("which is artifact {}?", subject.name),
            Matter::Value { subject, predicate } => {
                format!("which is `{predicate}` of {} {}?", subject.kind, subject.name)
            }
            Matter::Alias { subject, other } => {
                format!("are {} and {} one {}?", subject.name, other.name, subject.kind)
            }
        };
        let mut lines = vec![format!("{}  {matter}", review.id)];
        lines.extend(review.choices.iter().zip(1..).map(|(choice, number)| {
            let source = choice.origin.as_ref().map(|it| format!("   [{}]", origin(it)));
            format!("  {number}  {}{}", choice.value, source.unwrap_or_default())
        }));
        blocks.push(Block::Lines(lines));
    }
    let rest = more(reviews.len().saturating_sub(LISTED) as u64, "--format json lists them all");
    blocks.extend(rest.map(|it| Block::Lines(vec![it])));
    blocks
}

fn health(health: &Health) -> Vec<Block> {
    let age = health.review_age_seconds.map(|it| format!(", the oldest for {}", in_words(it)));
    let Resolution { unresolved, lag_seconds, proposals } = health.resolution;
    let lag = match unresolved {
        0 => "up to date".into(),
        _ => format!(
            "{} behind, for {}, until the next ingest or review",
            plural(unresolved, "name"),
            in_words(lag_seconds)
        ),
    };
    let figures = [
        ("review", format!("{} waiting{}", health.review_size, age.unwrap_or_default())),
        ("resolution", format!("{lag}; {} in review", plural(proposals, "pair"))),
        ("writes", format!("{} accepted, {} rejected", health.accepted, health.rejected)),
        (
            "questions",
            format!(
                "{}, of which {} met a stale or empty graph",
                health.questions, health.stale_questions
            ),
        ),
        ("vocabulary", format!("version {}", health.vocabulary)),
    ];
    let types = health.types.iter().map(|(kind, used)| {
        let each = used.predicates.iter().map(|(name, count)| format!("{name} {count}"));
        vec![kind.clone(), used.nodes.to_string(), each.collect::<Vec<_>>().join(", ")]
    });
    vec![
        Block::Table {
            header: Vec::new(),
            rows: figures.map(|(it, text)| vec![it.into(), text]).into(),
        },
        Block::Table {
            header: ["type", "nodes", "edges by predicate"].map(String::from).into(),
            rows: types.collect(),
        },
    ]
}

impl Answer for GraphAnswer {
    fn key(&self) -> &'static str {
        "graph"
    }

    fn blocks(&self) -> Vec<Block> {
        let line = |text: String| vec![Block::Lines(vec![text])];
        let mut blocks = match &self.said {
            Said::Ingested(tally) => ingested(tally),
            Said::Trail(it) => trail(it),
            Said::Shown(it) => shown(it),
            Said::Queue { review } => queue(review),
            Said::Aliased(it) => {
                let entity = |names: &Vec<String>| format!("{} {}", it.kind, names.join(" = "));
                vec![Block::Lines(it.names.iter().map(entity).collect())]
            }
            Said::Health(it) => health(it),
            Said::Exported { exported } => line(format!("exported {}", plural(exported, "line"))),
        };
        blocks.extend(line(self.freshness.to_string()));
        blocks
    }

    fn flowchart(&self) -> Option<String> {
        super::flowchart::of(self)
    }
}
