//! A pipeline's steps from top to bottom, with those that moved marked.

use crate::gate::{Outline, StepOutline};
use crate::report::html::blocks::scrolling;
use crate::report::html::chart::length;
use maud::{Markup, html};

/// In pixels: a step's height, from the top of one layer to the next, and a step's least width.
const TALL: usize = 84;
const PITCH: usize = 116;
const NARROWEST: usize = 105;

/// A step, or with no `step` the merge.
struct DrawnStep<'a> {
    step: Option<&'a StepOutline>,
    /// Earlier nodes, by their index.
    needs: Vec<usize>,
    layer: usize,
}

fn nodes(outline: &Outline) -> Vec<DrawnStep<'_>> {
    let steps = &outline.steps;
    let needed =
        |at: usize| (0..at).filter(|it| steps[at].needs.contains(&steps[*it].id)).collect();
    let counted = || (0..steps.len()).filter(|it| steps[*it].counted).collect();
    let wired = (0..steps.len()).map(|at| (Some(&steps[at]), needed(at)));
    let mut nodes: Vec<DrawnStep> = Vec::new();
    for (step, needs) in wired.chain(outline.merge.iter().map(|_| (None, counted()))) {
        let needs: Vec<usize> = needs;
        let layer = needs.iter().map(|it| nodes[*it].layer + 1).max().unwrap_or(0);
        nodes.push(DrawnStep { step, needs, layer });
    }
    nodes
}

/// The nodes that take room in each layer: its own, and those whose line passes through it to a
/// later one, so that no line runs behind a step.
fn layers(nodes: &[DrawnStep]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); nodes.iter().map(|it| it.layer + 1).max().unwrap_or(0)];
    for (at, node) in nodes.iter().enumerate() {
        let last_reader = nodes.iter().filter(|it| it.needs.contains(&at)).map(|it| it.layer).max();
        for layer in &mut layers[node.layer..last_reader.unwrap_or(node.layer + 1)] {
            layer.push(at);
        }
    }
    layers
}

pub fn section(outline: &Outline) -> Markup {
    let nodes = nodes(outline);
    let layers = layers(&nodes);
    let across = layers.iter().map(Vec::len).max().unwrap_or(1);
    let middle = |layer: usize, node: usize| {
        let place = layers[layer].iter().take_while(|it| **it != node).count();
        0.5 + (place as f64 + 0.5 - layers[layer].len() as f64 / 2.0) / across as f64
    };
    let link = |from: usize, to: usize, layer: usize| {
        html! {
            line.link
                x1=(length(middle(layer - 1, from))) y1=((layer - 1) * PITCH + TALL)
                x2=(length(middle(layer, to))) y2=(layer * PITCH) {}
        }
    };
    let drawing = html! {
        svg.flow width=(across * NARROWEST) height=((layers.len() * PITCH).saturating_sub(PITCH - TALL)) {
            @for (layer, members) in layers.iter().enumerate() {
                @for &at in members {
                    @let (node, x) = (&nodes[at], middle(layer, at));
                    @if node.layer < layer {
                        (link(at, at, layer))
                        line.link x1=(length(x)) x2=(length(x)) y1=(layer * PITCH) y2=(layer * PITCH + TALL) {}
                    } @else {
                        @for from in &node.needs { (link(*from, at, layer)) }
                        foreignObject x=(length(x - 0.5 / across as f64)) y=(layer * PITCH)
                            width=(length(1.0 / across as f64)) height=(TALL) {
                            @match node.step {
                                Some(it) => { (step(it, outline)) }
                                None => { div.step { b { "merge" } small { (outline.merge.as_deref().unwrap_or_default()) } } }
                            }
                        }
                    }
                }
            }
        }
    };
    html! { section { h3 { "Steps" } (scrolling("Steps", drawing)) } }
}

fn step(step: &StepOutline, outline: &Outline) -> Markup {
    let was = step.was.as_ref().map(|was| format!("{was} → ")).unwrap_or_default();
    let role = if step.role == step.id { "" } else { &step.role };
    let member =
        format!("{role} {was}{}{}", step.version, if step.pinned { ", pinned" } else { "" });
    let is_first = outline.first_moved.as_ref() == Some(&step.id);
    let marks = [
        step.changed.then_some("changed"),
        step.checkpoint.then_some("checkpoint"),
        step.digest_limit.map(|_| "digest"),
    ];
    let marks = marks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let after = format!("after {}", step.needs.join(", "));
    html! {
        div.step.bad[step.moved] title={ (step.id) ": " (member.trim()) " " (marks) } {
            b { (step.id) }
            small { (member.trim()) }
            small { (marks) }
            @if step.moved { small.badge { "moved" @if is_first { " first" } } }
            @if !step.needs.is_empty() { span.unseen { (after) } }
        }
    }
}
