use super::crosses::Crosses;
use super::examples::ListExample;
use super::folds::FOLDS;
use crate::rank::counts::FoldCounts;
use crate::rank::first_stage::Scores;
use crate::rank::inputs::{Component, DenseInputs, Fitted, Inputs, SparseFeatures};
use crate::rank::lists::ShownList;
use crate::rank::network::{Activations, Network, RankingExample};
use crate::rank::pairs::Pairs;

/// A list as the networks learn it: every fitted input comes from outside its fold.
pub(super) struct TrainingList<'a> {
    pub list: &'a ShownList,
    pub fold: usize,
    /// Which network holds it out.
    pub held_out_by: usize,
    pub terms: SparseFeatures,
    pub dense: DenseInputs,
    pub pairs: Pairs,
    /// The linear score, with its position term.
    base: Vec<f32>,
    /// That term.
    bias: Vec<f32>,
}

impl<'a> TrainingList<'a> {
    pub fn new(
        example: ListExample<'a>,
        crosses: &Crosses,
        counts: Option<&FoldCounts<FOLDS>>,
        first_stage: Option<Scores>,
        held_out_by: usize,
    ) -> Self {
        let ListExample { list, fold, inputs: Inputs { mut dense, terms }, pairs, offsets } =
            example;
        let mut linear = terms.score(list.items.len(), |cross| crosses.held_out(cross, fold));
        for (parts, offset) in linear.iter_mut().zip(offsets) {
            parts[Component::Position as usize] += offset;
        }
        let bias = linear.iter().map(|parts| parts[Component::Position as usize]).collect();
        let tallies = list
            .items
            .iter()
            .map(|item| counts.map(|counts| counts.without(fold, item.item)).unwrap_or_default())
            .collect();
        let fitted = Fitted { linear, tallies, first_stage };
        fitted.describe(&mut dense);
        Self {
            list,
            fold,
            held_out_by,
            terms,
            dense: dense.dense,
            pairs,
            base: fitted.base(),
            bias,
        }
    }

    /// The scores that the loss sees, given a network's outputs.
    fn scores(&self, outputs: &[f32]) -> Vec<f32> {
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

impl RankingExample for TrainingList<'_> {
    fn items(&self) -> usize {
        self.dense.items
    }

    fn append_input(&self, input: usize, batch: &mut Vec<f32>) {
        batch.extend_from_slice(&self.dense.values[input * self.dense.items..][..self.dense.items]);
    }

    fn loss(&self, outputs: &[f32]) -> (f32, f32) {
        (self.pairs.loss(&self.scores(outputs)), self.pairs.weight())
    }

    fn add_grads(&self, outputs: &[f32], round: usize, grads: &mut [f32]) {
        self.pairs.add_grads(&self.scores(outputs), round, grads);
    }
}
