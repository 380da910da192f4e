//! Weights for items without events, chosen on items that validation hid.
//!
//! New items get a blend of their own, since only attributes can speak for them, and then one bias
//! that puts its scores on the scale of the other items'.

use rayon::prelude::*;

use super::blend::Blender;
use super::trial::Trial;
use super::validator::{DEPTH, Validator};
use super::weights::BlendWeights;
use crate::Result;
use crate::data::{Dataset, TrainSet};
use crate::fit::holdout::Holdout;
use crate::math::Item;
use crate::retrieve::{ItemMask, Retriever, Scope};
use crate::score::{Biases, Blend, Member};
use crate::train::Trainer;

/// Biases are tried in steps of a half, this far to either side.
const MAX_BIAS: i32 = 20;

/// For each item, whether it is described and has positives in the log, but none in `train_set`.
fn new_items(train_set: &TrainSet) -> Vec<bool> {
    let Dataset { log, .. } = train_set.dataset;
    let mut new = vec![false; train_set.interactions.items];
    for row in (0..log.len()).filter(|&row| log.is_positive(row)) {
        let item = train_set.dataset.item(log.items.codes()[row]);
        new[item.at()] = train_set.interactions.popularity().of(item) == 0
            && !train_set.dataset.item_terms().row(item.at()).is_empty();
    }
    new
}

/// Sets the weights and the bias of new items. `old` judges the items that have events.
pub(super) fn weigh(
    trainer: Trainer,
    (old, holdout): (&Validator, &Holdout),
    trials: &[Trial],
    weights: &mut BlendWeights,
) -> Result<()> {
    let (train_set, interactions) = (trainer.train_set, &trainer.train_set.interactions);
    let able: Vec<usize> =
        (0..trials.len()).filter(|&at| trials[at].resolved.recipe.scores_new_items()).collect();
    let Some(&first) = able.first() else { return Ok(()) };
    weights.new.fill(0.0);
    let mut judged = None;
    if let Some(new) = Validator::new(train_set, |_| true, false, Some(&new_items(train_set))) {
        let again = |&at: &usize| {
            Trial::judged(trainer, &new, trials[at].resolved.clone(), trials[at].scorer.clone())
        };
        let trials = able.iter().map(again).collect::<Result<Vec<_>>>()?;
        judged = Blender::new(&new, interactions, &trials, &[]).choose(false);
    }
    let Some(blend) = judged else {
        // Too few items could be hidden to tell; new ones are still ordered by their attributes.
        weights.new[first] = trials[first].scorer.span().recip();
        return Ok(());
    };
    trainer.observer.notice(&format!(
        "NDCG@{DEPTH} among the items that validation hid: {:.4}",
        blend.figure()
    ));
    able.iter().zip(blend.by_column(able.len())).for_each(|(&at, weight)| weights.new[at] = weight);
    // Hidden items count by their held-out rows alone here, as the others do.
    if let Some(all) = Validator::new(train_set, |row| holdout.rows[row], holdout.next, None) {
        let members = weights
            .members(trials)
            .map(|(resolved, trial)| Member::new(&resolved.settings, trial.scorer.clone()));
        let retriever = Retriever::new(Blend {
            interactions: interactions.clone(),
            members: members.collect(),
            biases: Biases::of(weights.popularity),
        });
        // Items that nobody ever liked compete too: a table full of them must not flood the lists.
        let new = ItemMask::new(
            &interactions.popularity().counts.iter().map(|&count| count == 0).collect::<Vec<_>>(),
        );
        let new = Scope { mask: Some(&new), ..Scope::default() };
        weights.new_bias = Some(bias(&retriever, &all, [old.scope(), new]));
    }
    Ok(())
}

/// The bias on new items under which lists of old and new ones together do best.
fn bias(retriever: &Retriever, all: &Validator, scopes: [Scope; 2]) -> f32 {
    let [old, new] = scopes.map(|scope| all.scored_lists(retriever, scope));
    let figure = |bias: f32| {
        let merged = |old: &[(Item, f32)], new: &[(Item, f32)]| {
            let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
            let next = || {
                let lead = old.peek().map_or(f32::NEG_INFINITY, |best| best.1);
                new.next_if(|best| best.1 + bias > lead).or_else(|| old.next()).map(|entry| entry.0)
            };
            std::iter::from_fn(next).take(DEPTH).collect::<Vec<_>>()
        };
        old.iter()
            .zip(&new)
            .enumerate()
            .map(|(case, (old, new))| all.ndcg(case, merged(old, new)))
            .sum::<f64>()
    };
    let figures: Vec<(f32, f64)> = (-2 * MAX_BIAS..=2 * MAX_BIAS)
        .into_par_iter()
        .map(|half| half as f32 / 2.0)
        .map(|bias| (bias, figure(bias)))
        .collect();
    // Of equals the last is taken: the highest bias that does no harm.
    figures.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0)
}
