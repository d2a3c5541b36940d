//! `why` and `impact`: a walk up or down the graph, breadth first, that meets each node once.

use super::Graph;
use super::facts::{Edge, standings};
use super::identity::{Identity, Node};
use super::stamps::Stamped;
use crate::error::Result;
use crate::features::graph::model::policy::{Policy, Standing};
use crate::features::graph::model::time::Window;
use crate::features::graph::model::vocabulary::{
    ANSWERED_BY, EdgeFlow, PRODUCED_BY, RAN_ON, VERSION_OF, admits,
};
use crate::features::graph::model::{Direction, Entity, Link, Reached, Trail};
use std::collections::{BTreeMap, HashMap};

pub struct Question<'a> {
    pub direction: Direction,
    pub start: &'a str,
    pub depth: u32,
    /// The most nodes to list. All are counted.
    pub limit: usize,
    pub window: Window,
}

/// An edge that leads on from a node.
struct OnwardEdge<'a> {
    predicate: &'a str,
    edge: Edge,
    /// Whether that node is the edge's subject.
    is_outward: bool,
}

struct VisitedNode {
    node: Node,
    depth: u32,
    /// The visit that led here.
    parent: usize,
    /// Whether it was asked for, rather than lying on the way to something that was.
    counts: bool,
}

struct Crossing<'a> {
    ends: (usize, usize),
    predicate: &'a str,
    observation: i64,
    is_outward: bool,
}

struct GraphWalk<'a> {
    graph: &'a Graph,
    question: &'a Question<'a>,
    identity: Identity,
    /// Every stamp, where the walk goes down.
    stamps: Vec<(i64, Stamped)>,
}

impl Graph {
    pub fn trail(&self, question: &Question) -> Result<Trail> {
        let _still = self.snapshot()?;
        let identity = self.identity()?;
        let start = self.resolve(&identity, question.start)?;
        let mut stamps = Vec::new();
        if question.direction == Direction::Impact {
            for row in self.all("SELECT id FROM stamps", [], |row| row.get(0))? {
                stamps.push((row, self.stamped(&identity, row)?));
            }
        }
        GraphWalk { graph: self, question, identity, stamps }.from(start)
    }
}

impl<'a> GraphWalk<'a> {
    fn from(&self, start: Node) -> Result<Trail> {
        let is_from_artifact = start.entity.is(Entity::ARTIFACT);
        let mut places = HashMap::from([(start.row, 0)]);
        let mut visits = vec![VisitedNode { node: start, depth: 0, parent: 0, counts: false }];
        let (mut crossings, mut cut_at_depth, mut here) = (Vec::new(), false, 0);
        while let Some(visit) = visits.get(here) {
            let depth = visit.depth;
            for OnwardEdge { predicate, edge, is_outward } in self.steps(&visit.node)? {
                let there = match places.get(&edge.other.row) {
                    Some(&there) => there,
                    None if depth == self.question.depth => {
                        cut_at_depth = true;
                        continue;
                    }
                    None => {
                        // From a version or a carrier, the window has picked the first artifacts already.
                        let counts =
                            !is_from_artifact || self.question.window.contains(edge.by.time());
                        places.insert(edge.other.row, visits.len());
                        visits.push(VisitedNode {
                            node: edge.other,
                            depth: depth + 1,
                            parent: here,
                            counts,
                        });
                        visits.len() - 1
                    }
                };
                let observation = edge.by.row;
                crossings.push(Crossing {
                    ends: (here, there),
                    predicate,
                    observation,
                    is_outward,
                });
            }
            here += 1;
        }
        self.trail(&visits, &crossings, cut_at_depth)
    }

    fn steps(&self, node: &Node) -> Result<Vec<OnwardEdge<'a>>> {
        let (graph, identity, kind) = (self.graph, &self.identity, node.entity.kind.as_str());
        let mut steps = self.stamp_steps(node)?;
        let onward = match self.question.direction {
            Direction::Why => EdgeFlow::Upstream,
            Direction::Impact => EdgeFlow::Downstream,
        };
        for (name, predicate) in &graph.vocabulary.predicates {
            let Some(is_outward) = predicate.flow.map(|flow| flow == onward) else { continue };
            let edges = match is_outward {
                true if admits(&predicate.subject, kind) => self.standing_from(node, name)?,
                false if admits(&predicate.object, kind) => graph.edges_to(identity, node, name)?,
                _ => continue,
            };
            for edge in edges {
                let may_be_history = !is_outward && predicate.policy == Policy::Single;
                if !may_be_history
                    || self.standing_from(&edge.other, name)?.iter().any(|it| it.by == edge.by)
                {
                    steps.push(OnwardEdge { predicate: name, edge, is_outward });
                }
            }
        }
        steps.retain(|it| !it.edge.by.is_dismissed);
        steps.sort_by(|a, b| (a.predicate, &a.edge).cmp(&(b.predicate, &b.edge)));
        steps.dedup_by(|a, b| (a.predicate, a.edge.other.row) == (b.predicate, b.edge.other.row));
        Ok(steps)
    }

    fn standing_from(&self, node: &Node, predicate: &str) -> Result<Vec<Edge>> {
        let edges = self.graph.edges_from(&self.identity, node, predicate)?;
        let standings = standings(self.graph.vocabulary.policy(predicate), &edges);
        let standing = edges.into_iter().zip(standings).filter(|it| it.1 != Standing::History);
        Ok(standing.map(|it| it.0).collect())
    }

    fn stamp_steps(&self, node: &Node) -> Result<Vec<OnwardEdge<'a>>> {
        let (graph, identity) = (self.graph, &self.identity);
        let is_why = self.question.direction == Direction::Why;
        let step = |predicate, edge| OnwardEdge { predicate, edge, is_outward: is_why };
        let predicate = match (is_why, node.entity.kind.as_str()) {
            (true, Entity::ARTIFACT) => {
                let edges = graph.stamp_edges(identity, node.row)?;
                return Ok(edges.into_iter().map(|(name, edge)| step(name, edge)).collect());
            }
            (false, Entity::ROLE | Entity::PIPELINE) => {
                return Ok(self
                    .versions(node)?
                    .into_iter()
                    .map(|it| step(VERSION_OF, it))
                    .collect());
            }
            (false, Entity::VERSION) => PRODUCED_BY,
            (false, Entity::MODEL) => ANSWERED_BY,
            (false, Entity::CARRIER) => RAN_ON,
            _ => return Ok(Vec::new()),
        };
        let Window { since, until } = self.question.window;
        let times = (
            since.map_or(i64::MIN, |it| it.as_microsecond()),
            until.map_or(i64::MAX, |it| it.as_microsecond()),
        );
        let mut steps = Vec::new();
        for (row, Stamped { version, model, carriers }) in &self.stamps {
            if [version].into_iter().chain(model).chain(carriers).any(|it| it.row == node.row) {
                let edges = graph.bearing(*row, times)?;
                steps.extend(edges.into_iter().map(|edge| step(predicate, edge)));
            }
        }
        Ok(steps)
    }

    /// A role's versions: those of the project, and those that only stamps name.
    fn versions(&self, role: &Node) -> Result<Vec<Edge>> {
        let mut edges = self.graph.edges_to(&self.identity, role, VERSION_OF)?;
        for version in self.identity.versions_of(&role.entity.name) {
            if edges.iter().any(|it| it.other == version) {
                continue;
            }
            for (row, _) in self.stamps.iter().filter(|it| it.1.version == version) {
                let artifacts = self.graph.bearing(*row, (i64::MIN, i64::MAX))?;
                let first = artifacts.iter().map(|it| it.by).filter(|it| !it.is_dismissed).min();
                edges.extend(first.map(|by| Edge { other: version.clone(), by }));
            }
        }
        Ok(edges)
    }

    fn trail(
        &self,
        visits: &[VisitedNode],
        crossings: &[Crossing],
        cut_at_depth: bool,
    ) -> Result<Trail> {
        let mut counts: BTreeMap<String, u64> = BTreeMap::new();
        let mut is_wanted: Vec<bool> = visits.iter().map(|it| it.counts).collect();
        for (at, visit) in visits.iter().enumerate().rev() {
            is_wanted[visit.parent] |= is_wanted[at];
            if visit.counts {
                *counts.entry(visit.node.entity.kind.clone()).or_default() += 1;
            }
        }
        let mut wanted = (1..visits.len()).filter(|&at| is_wanted[at]);
        let mut places = HashMap::from([(0, 0)]);
        let start = visits[0].node.entity.clone();
        let mut nodes: Vec<Reached> = Vec::new();
        for at in wanted.by_ref().take(self.question.limit) {
            let VisitedNode { node, parent, .. } = &visits[at];
            let mut path = match places[parent] {
                0 => vec![start.name.clone()],
                place => nodes[place - 1].path.clone(),
            };
            path.push(node.entity.name.clone());
            let missing =
                node.entity.is(Entity::ARTIFACT) && self.graph.witnesses(node.row)?.is_empty();
            nodes.push(Reached { entity: node.entity.clone(), path, missing });
            places.insert(at, nodes.len());
        }
        let left_out = wanted.filter(|&at| visits[at].counts).count() as u64;
        let mut edges = Vec::new();
        for &Crossing { ends: (near, far), predicate, observation, is_outward } in crossings {
            let Some((&from, &to)) = places.get(&near).zip(places.get(&far)) else { continue };
            let (subject, object) = if is_outward { (near, far) } else { (far, near) };
            edges.push(Link {
                subject: visits[subject].node.entity.clone(),
                predicate: predicate.into(),
                object: visits[object].node.entity.clone(),
                origin: self.graph.origin(observation)?,
                ends: (from, to),
            });
        }
        let Question { direction: question, depth, .. } = *self.question;
        Ok(Trail { question, start, counts, nodes, edges, left_out, depth, cut_at_depth })
    }
}
