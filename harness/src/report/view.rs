//! How a feature shows the details that it adds to results.

use super::palette::Palette;
use crate::gate::{Block, RoleResult, Run};
use maud::Markup;

/// Each method gives nothing for a result that lacks the feature's detail.
pub trait View: Sync {
    /// What came of a result, where the gate's own words would mislead.
    fn state(&self, _: &RoleResult) -> Option<&'static str> {
        None
    }

    /// Lines under a result's headline, each with its label.
    fn rows(&self, _: &RoleResult) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// What follows all the results.
    fn blocks(&self, _: &Run) -> Vec<Block> {
        Vec::new()
    }

    /// Outcomes that a page must give a color.
    fn outcomes(&self, _: &RoleResult) -> Vec<String> {
        Vec::new()
    }

    /// A part of a result's card in a page.
    fn section(&self, _: &RoleResult, _: &Palette) -> Option<Markup> {
        None
    }

    /// What leads a page in place of the blocks. The results then keep their order, and start folded.
    fn lead(&self, _: &Run, _: Views) -> Option<Markup> {
        None
    }

    /// The lines of a Mermaid flowchart.
    fn flowchart(&self, _: &Run, _: Views) -> Option<String> {
        None
    }
}

pub type Views<'a> = &'a [&'a dyn View];

/// What a command has to say after its results.
pub fn blocks(run: &Run, views: Views) -> Vec<Block> {
    let answer = run.answer.iter().flat_map(|it| it.0.blocks());
    answer.chain(views.iter().flat_map(|it| it.blocks(run))).collect()
}

pub fn palette<'a>(results: impl IntoIterator<Item = &'a RoleResult>, views: Views) -> Palette {
    let of_result = |result: &'a RoleResult| {
        let rates = result.evidence.iter().flat_map(|it| &it.rates).map(|it| it.name.clone());
        let mix = result.recorded.iter().flat_map(|it| &it.mix).map(|it| it.name.clone());
        rates.chain(mix).chain(views.iter().flat_map(move |it| it.outcomes(result)))
    };
    Palette::of(results.into_iter().flat_map(of_result).collect())
}
