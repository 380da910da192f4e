//! Fitting the list ranker: the linear scorer first, then networks on its out-of-fold scores, then
//! the calibration on theirs.

mod adam;
mod crosses;
mod examples;
mod lesson;
mod linear;
mod member;

use rayon::prelude::*;

use super::calibration::Calibration;
use super::counts::{self, Counts};
use super::inputs::{Schema, Sheet, Tables};
use super::lists::{List, Visitor, shows_lists, visitors};
use super::network::{Activations, Network};
use super::position::{PositionBias, filled};
use super::retrieval::{Retrieval, Scores};
use super::scaling::Scaling;
use super::{NETWORKS, Outline, Ranker};
use crate::math::LANES;
use crate::session::{Timelines, check_gap};
use crate::{Error, Log, Model, Observer, Result, random};
use examples::Example;
use lesson::Lesson;
use member::Member;

/// Sessions are dealt into this many folds.
const FOLDS: usize = LANES - 1;
/// The retrieval scorers are fitted again this many times, each without a share of the folds.
const REFITS: usize = 3;
/// More lists would not move the calibration's few numbers.
const CALIBRATION_LISTS: usize = 20_000;

/// What a ranker is fitted from.
pub(crate) struct Course<'a> {
    pub log: &'a Log,
    pub tables: Tables<'a>,
    pub position_bias: Option<PositionBias>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    /// Fits the retrieval scorers, and no ranker, on a part of the log that has a positive.
    pub refit: &'a (dyn Fn(&Log) -> Result<Model> + Sync),
}

impl Course<'_> {
    /// `None` unless the log shows items that were passed over for others.
    pub fn fit(&self) -> Result<Option<Ranker>> {
        let ranker = if shows_lists(self.log) { self.fit_lists()? } else { None };
        if ranker.is_none() {
            let need = "shown lists, which take a list or session column and, within one, \
                        both shown and chosen items";
            let weighed = filled(&self.log.propensities);
            if self.position_bias.is_some_and(|bias| bias == PositionBias::Term || !weighed) {
                return Err(Error::Usage(format!("--position-bias applies to {need}")));
            }
            if !self.log.features.is_empty() || self.log.positions.is_some() {
                self.observer
                    .notice(&format!("features and positions are not used: they describe {need}"));
            }
        }
        Ok(ranker)
    }

    fn fit_lists(&self) -> Result<Option<Ranker>> {
        let Self { log, tables, .. } = *self;
        check_gap(log)?;
        let bias = PositionBias::choose(self.position_bias, log)?;
        let (schema, timelines) = (Schema::learn(log, tables), Timelines::of(log));
        let sheet = Sheet::new(log, &schema, tables)?;
        let visitors = visitors(log, &timelines, schema.position_column.is_some());
        let mut examples = self.examples(&sheet, &visitors)?;
        if examples.iter().all(|example| example.pairs.weight() == 0.0) {
            return Ok(None);
        }
        let (crosses, curve) = self.linear(&sheet, bias, &mut examples)?;
        let counts =
            Counts::of(log, schema.top_grade, &visitors, |user, session| self.fold(user, session));
        let retrieved = self.retrieve(
            curve.propensities_for(log, bias)?.as_ref().unwrap_or(log),
            &visitors,
            &examples,
        )?;

        let lesson = |(example, retrieved)| Lesson::new(example, &crosses, &counts, retrieved);
        let mut lessons: Vec<Lesson> =
            examples.into_par_iter().zip(retrieved).map(lesson).collect();
        let scaling = Scaling::learn(lessons.iter().map(|lesson| &lesson.dense));
        lessons.par_iter_mut().for_each(|lesson| lesson.dense = scaling.apply(&lesson.dense));
        let networks = self.networks(&lessons, scaling.width())?;

        let sample = lessons.par_iter().step_by(lessons.len().div_ceil(CALIBRATION_LISTS));
        let held_out = sample.map_init(Activations::default, |activations, lesson| {
            lesson.as_ranked(&networks[lesson.fold % NETWORKS], activations)
        });
        let calibration = Calibration::learn(&held_out.collect::<Vec<_>>());
        Ok(Some(Ranker {
            weights: crosses.finished(),
            tallies: counts.finished(log),
            memory: counts::memory(log, &visitors),
            networks,
            outline: Outline { schema, bias, curve, scaling, calibration },
        }))
    }

    /// A user's sessions go to different folds, so each is scored from all the others.
    fn fold(&self, user: usize, session: u32) -> usize {
        let first = random::word(self.seed, "fold", &[user as u64]) % FOLDS as u64;
        (first as usize + session as usize) % FOLDS
    }

    /// Each example's retrieval scores, by scorers that were fitted without its session.
    fn retrieve(
        &self,
        log: &Log,
        visitors: &[Visitor],
        examples: &[Example],
    ) -> Result<Vec<Option<Scores>>> {
        let mut scores = vec![None; examples.len()];
        for left_out in 0..REFITS {
            let mut rows = Vec::new();
            for (user, visitor) in visitors.iter().enumerate() {
                let own = visitor.rows.iter().zip(&visitor.sessions);
                let kept =
                    own.filter(|&(_, &session)| self.fold(user, session) % REFITS != left_out);
                rows.extend(kept.map(|(&row, _)| row));
            }
            if !rows.iter().any(|&row| self.log.is_positive(row as usize)) {
                continue;
            }
            let model = (self.refit)(&log.select(&rows))?;
            let retrieval = Retrieval::new(&model, log);
            let held_out = scores
                .iter_mut()
                .zip(examples)
                .filter(|(_, example)| example.fold % REFITS == left_out);
            let mut held_out: Vec<_> =
                held_out.map(|(scores, example)| (scores, example.list)).collect();
            held_out.par_chunk_by_mut(|a, b| a.1.user == b.1.user).for_each_init(
                || retrieval.scratch(),
                |scratch, own| {
                    let lists: Vec<&List> = own.iter().map(|&(_, list)| list).collect();
                    for ((scores, _), retrieved) in
                        own.iter_mut().zip(retrieval.personal(&lists, &[], scratch))
                    {
                        **scores = retrieved;
                    }
                },
            );
        }
        Ok(scores)
    }

    fn networks(&self, lessons: &[Lesson], inputs: usize) -> Result<Vec<Network>> {
        let train = |number| {
            let paired = lessons.iter().filter(|lesson| lesson.pairs.weight() > 0.0);
            let (held_out, taught) = paired.partition(|lesson| lesson.fold % NETWORKS == number);
            Member { number, taught, held_out }.train(inputs, self.seed, self.observer)
        };
        (0..NETWORKS).into_par_iter().with_max_len(1).map(train).collect()
    }
}
