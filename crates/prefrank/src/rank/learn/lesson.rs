use super::FOLDS;
use super::crosses::Crosses;
use super::examples::Example;
use crate::rank::counts::Counts;
use crate::rank::inputs::{Dense, Fitted, Inputs, Part};
use crate::rank::lists::List;
use crate::rank::network::{Activations, Network};
use crate::rank::pairs::Pairs;
use crate::rank::retrieval::Scores;

/// A list as the networks learn it: every fitted input comes from outside its fold.
pub(super) struct Lesson<'a> {
    list: &'a List,
    pub fold: usize,
    pub dense: Dense,
    pub pairs: Pairs,
    /// The linear score, with its position term.
    base: Vec<f32>,
    /// That term.
    bias: Vec<f32>,
}

impl<'a> Lesson<'a> {
    pub fn new(
        example: Example<'a>,
        crosses: &Crosses,
        counts: &Counts<FOLDS>,
        retrieval: Option<Scores>,
    ) -> Self {
        let Example { list, fold, inputs: Inputs { mut dense, terms }, pairs } = example;
        let linear = crosses.held_out(&terms, list.items.len(), fold);
        let bias = linear.iter().map(|parts| parts[Part::Position as usize]).collect();
        let tallies = list.items.iter().map(|item| counts.without(fold, item.item)).collect();
        let fitted = Fitted { linear, tallies, retrieval };
        fitted.describe(&mut dense);
        Self { list, fold, dense, pairs, base: fitted.base(), bias }
    }

    /// The scores that the loss sees, given a network's outputs from this list's first on.
    pub fn scores(&self, outputs: &[f32]) -> Vec<f32> {
        self.base.iter().zip(outputs).map(|(base, output)| base + output).collect()
    }

    /// The scores as ranking gives them, without the position term, and which items were clicked.
    pub fn as_ranked(
        &self,
        network: &Network,
        activations: &mut Activations,
    ) -> (Vec<f32>, Vec<bool>) {
        let scores = self.scores(network.forward(&self.dense.values, activations));
        let scores = scores.iter().zip(&self.bias).map(|(score, bias)| score - bias).collect();
        (scores, self.list.items.iter().map(|item| item.grade > 0.0).collect())
    }
}
