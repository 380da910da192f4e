//! The adaptive kNN of Rendle et al. 2009: a learnt strength for each link between items.
//!
//! Links are those of the random walk, so memory is linear in the items, and each strength is the
//! walk's times a learnt factor. A user's scores are summed once for all of their positives.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::negative_batch::{NegativeBatch, NegativeSampling};
use super::{Epoch, Learner, MeanLoss};
use crate::Result;
use crate::data::TrainSet;
use crate::math::random::{self, Stream};
use crate::math::{Item, Lane};
use crate::score::{Links, Scorer};
use crate::train::count::Walk;
use crate::train::recipe::Objective;
use crate::train::sample::{ExampleId, ExampleScorer, Positives};

/// Users whose gradients are found from the same strengths.
const BATCH: usize = 256;
/// What a user's best unseen item scores, in the units of a loss.
const SCALE: f32 = 4.0;

pub(crate) struct KnnLearner<'a> {
    walk: Walk<'a>,
    positives: Positives<'a>,
    sampling: NegativeSampling,
    links: Links,
    /// Beside the strengths: what the walk's have been multiplied by.
    factors: Vec<f32>,
    reg: f32,
    seed: u64,
}

/// One user's scores and gradients, by item; zero between users.
struct Scratch {
    scores: Vec<f32>,
    grads: Vec<f32>,
    negative_batch: NegativeBatch,
}

struct Lookup<'a>(&'a [f32], f32);

impl ExampleScorer for Lookup<'_> {
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>) {
        scores.extend(items.iter().map(|item| self.0[item.at()] * self.1));
    }

    fn query(&self) -> &[f32] {
        &[]
    }
}

impl<'a> KnnLearner<'a> {
    pub fn new(
        train_set: &'a TrainSet,
        (walk, links): (Walk<'a>, Links),
        reg: f32,
        objective: &Objective,
        seed: u64,
    ) -> Result<Self> {
        let (positives, sampling) = (
            Positives::new(train_set, objective.activity, false),
            NegativeSampling::new(objective, train_set)?,
        );
        Ok(Self {
            walk,
            positives,
            sampling,
            factors: vec![1.0; links.strengths.len()],
            links,
            reg,
            seed,
        })
    }

    /// The gradient in the logarithm of each strength that one user's examples touch.
    fn gradient(
        &self,
        ids: &[ExampleId],
        scratch: &mut Scratch,
        stream: &mut Stream,
    ) -> (Vec<(usize, f32)>, MeanLoss) {
        let Scratch { scores, grads, negative_batch } = scratch;
        let (user, history) = (ids[0].user, self.positives.example(ids[0]).history);
        // Meanwhile `grads` holds the weights of the user's own items.
        history.weighted().for_each(|(item, weight)| grads[item.at()] = weight);
        let mut terms = Vec::new();
        for (source, weight) in history.weighted() {
            for (link, (target, strength)) in
                self.links.targets.span(source.at()).zip(self.links.from(source))
            {
                // What this user added to a link says nothing of whether it predicts them.
                let own = self.walk.share(user, (source, weight), (target, grads[target.at()]))
                    * self.factors[link];
                let term = weight * (strength - own).max(0.0);
                scores[target.at()] += term;
                terms.push((link, target, term));
            }
        }
        let unseen = terms.iter().filter(|term| grads[term.1.at()] == 0.0);
        let best = unseen.map(|term| scores[term.1.at()]).fold(0.0, f32::max);
        let scale = if best.is_normal() { SCALE / best } else { 0.0 };
        history.liked.iter().for_each(|item| grads[item.at()] = 0.0);

        let (mut loss, mut touched) = (MeanLoss::default(), Vec::new());
        let (view, mut row) =
            (&mut Lookup(scores, scale), vec![Lane::default(); self.sampling.lanes()]);
        negative_batch.begin_group(&self.sampling, stream);
        let mut shared = Vec::new();
        view.scores(&negative_batch.shared, &mut shared);
        for &id in ids {
            bytemuck::cast_slice_mut(&mut row)[..shared.len()].copy_from_slice(&shared);
            loss.add(negative_batch.loss_and_grads(
                &self.sampling,
                &self.positives.example(id),
                view,
                &mut row,
                stream,
            ));
            let of_shared = negative_batch
                .shared
                .iter()
                .copied()
                .zip(bytemuck::cast_slice::<_, f32>(&row).iter().copied());
            negative_batch
                .grads()
                .chain(of_shared)
                .for_each(|(item, grad)| grads[item.at()] += grad);
            touched.extend(negative_batch.grads().map(|(item, _)| item));
        }
        let moved =
            terms.iter().map(|&(link, target, term)| (link, grads[target.at()] * scale * term));
        let gradient = moved.filter(|&(_, grad)| grad != 0.0).collect();
        touched.iter().chain(&negative_batch.shared).for_each(|item| grads[item.at()] = 0.0);
        terms.iter().for_each(|term| scores[term.1.at()] = 0.0);
        (gradient, loss)
    }
}

impl Learner for KnnLearner<'_> {
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32> {
        let number = u64::from(epoch.number);
        let stream = &mut random::stream(self.seed, "positives", &[number]);
        let ids = self.positives.draw(stream);
        let mut users: Vec<&[ExampleId]> = ids.chunk_by(|a, b| a.user == b.user).collect();
        users.shuffle(stream);
        let items = self.links.targets.len();
        let scratch = || Scratch {
            scores: vec![0.0; items],
            grads: vec![0.0; items],
            negative_batch: NegativeBatch::default(),
        };
        let mut losses = Vec::with_capacity(users.len());

        for (batch, members) in users.chunks(BATCH).enumerate() {
            epoch.observer.check()?;
            let gradients =
                members.par_iter().with_min_len(16).map_init(scratch, |scratch, ids| {
                    let stream =
                        &mut random::stream(self.seed, "user", &[number, ids[0].user.0.into()]);
                    self.gradient(ids, scratch, stream)
                });
            let rate = epoch.rate((batch * BATCH) as f32 / users.len() as f32);
            for (gradient, loss) in gradients.collect::<Vec<_>>() {
                losses.push(loss);
                for (link, grad) in gradient {
                    // λ pulls a strength back to the walk's.
                    let change = (-rate * (grad + self.reg * self.factors[link].ln()))
                        .clamp(-1.0, 1.0)
                        .exp();
                    self.factors[link] *= change;
                    self.links.strengths[link] *= change;
                }
            }
        }
        Ok(losses.into_iter().sum::<MeanLoss>().value())
    }

    fn state(&mut self) -> Vec<&mut [f32]> {
        vec![&mut self.factors, &mut self.links.strengths]
    }

    fn snapshot(&self) -> Result<Scorer> {
        Ok(Scorer::Links(self.links.clone()))
    }
}
