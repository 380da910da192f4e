//! Fitting the list ranker: the linear scorer first, then networks on its out-of-fold scores, then
//! the calibration on theirs.

mod crosses;
mod examples;
mod linear;

mod training_list;

use rayon::prelude::*;

use super::calibration::Calibration;
use super::counts::{
    FoldCounts, {self},
};
use super::first_stage::{FirstStage, Scores};
use super::inputs::{EncodedLog, Schema};
use super::lists::{ShownList, UserLog, shows_lists, user_logs};
use super::network::{Activations, Network, NetworkTrainer, Scaling};
use super::position::filled;

use super::{INPUT_LIMIT, NETWORK, NETWORKS, Ranker, RankerHeader};
use crate::data::Entities;
use crate::data::feature::AttributeTables;
use crate::data::log::Log;
use crate::score::Blend;
use crate::settings::PositionBias;
use crate::{Error, message};

use crate::data::session::{Timelines, check_gap};
use crate::math::{LANES, random};
use crate::{Observer, Result};
use examples::ListExample;

use training_list::TrainingList;

/// Sessions are divided into this many folds.
const FOLDS: usize = LANES - 1;
/// The retrieval scorers are fitted again this many times, each without a share of the folds.
const REFITS: usize = 3;
/// More lists would not move the calibration's few numbers.
const CALIBRATION_LISTS: usize = 20_000;

/// What a ranker is fitted from.
pub(crate) struct RankerTrainer<'a> {
    pub log: &'a Log,
    pub tables: AttributeTables<'a>,
    pub position_bias: Option<PositionBias>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    /// Fits the retrieval scorers, and no ranker, on a part of the log that has a positive.
    pub refit: &'a (dyn Fn(&Log) -> Result<(Entities, Blend)> + Sync),
}

impl RankerTrainer<'_> {
    /// `None` unless the log shows items that were passed over for others.
    pub fn fit(&self) -> Result<Option<Ranker>> {
        let ranker = if shows_lists(self.log) { self.fit_lists()? } else { None };
        if ranker.is_none() {
            let need = "shown lists, which take a list or session column and, within one, \
                        both shown and chosen items";
            let weighed = filled(&self.log.propensities);
            if self.position_bias.is_some_and(|bias| bias == PositionBias::Term || !weighed) {
                return Err(Error::Usage(message!([position_bias], " applies to {need}")));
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
        let bias = super::position::choose_position_bias(self.position_bias, log)?;
        let (schema, timelines) = (Schema::learn(log, tables), Timelines::of(log));
        let encoded = EncodedLog::new(log, &schema, tables)?;
        let user_logs = user_logs(log, &timelines, schema.position_column.is_some());
        let mut examples = self.examples(&encoded, &user_logs)?;
        if examples.iter().all(|example| example.pairs.weight() == 0.0) {
            return Ok(None);
        }
        let (crosses, curve) = self.linear(&encoded, bias, &mut examples)?;
        let counts = FoldCounts::of(log, schema.top_grade, &user_logs, |user, session| {
            self.fold(user, session)
        });
        let retrieved = self.retrieve(
            curve.propensities_for(log, bias)?.as_ref().unwrap_or(log),
            &user_logs,
            &examples,
        )?;

        let training_list =
            |(example, retrieved)| TrainingList::new(example, &crosses, &counts, retrieved);
        let mut training_lists: Vec<TrainingList> =
            examples.into_par_iter().zip(retrieved).map(training_list).collect();
        let scaling =
            Scaling::learn(training_lists.iter().map(|training_list| &training_list.dense), 0.5);
        training_lists.par_iter_mut().for_each(|training_list| {
            training_list.dense = scaling.apply(&training_list.dense, INPUT_LIMIT)
        });
        let networks = self.networks(&training_lists, scaling.width())?;

        let sample =
            training_lists.par_iter().step_by(training_lists.len().div_ceil(CALIBRATION_LISTS));
        let held_out = sample.map_init(Activations::default, |activations, training_list| {
            training_list.as_ranked(&networks[training_list.fold % NETWORKS], activations)
        });
        let calibration = Calibration::learn(&held_out.collect::<Vec<_>>());
        Ok(Some(Ranker {
            weights: crosses.finished(),
            tallies: counts.finished(log),
            past_grades: counts::past_grades(log, &user_logs),
            networks,
            header: RankerHeader { schema, bias, curve, scaling, calibration },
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
        user_logs: &[UserLog],
        examples: &[ListExample],
    ) -> Result<Vec<Option<Scores>>> {
        let mut scores = vec![None; examples.len()];
        for left_out in 0..REFITS {
            let mut rows = Vec::new();
            for (user, user_log) in user_logs.iter().enumerate() {
                let own = user_log.rows.iter().zip(&user_log.sessions);
                let kept =
                    own.filter(|&(_, &session)| self.fold(user, session) % REFITS != left_out);
                rows.extend(kept.map(|(&row, _)| row));
            }
            if !rows.iter().any(|&row| self.log.is_positive(row as usize)) {
                continue;
            }
            let (entities, blend) = (self.refit)(&log.select(&rows))?;
            let first_stage = FirstStage::new(&entities, &blend, log);
            let held_out = scores
                .iter_mut()
                .zip(examples)
                .filter(|(_, example)| example.fold % REFITS == left_out);
            let mut held_out: Vec<_> =
                held_out.map(|(scores, example)| (scores, example.list)).collect();
            held_out.par_chunk_by_mut(|a, b| a.1.user == b.1.user).for_each_init(
                || first_stage.scratch(),
                |scratch, own| {
                    let lists: Vec<&ShownList> = own.iter().map(|&(_, list)| list).collect();
                    for ((scores, _), retrieved) in
                        own.iter_mut().zip(first_stage.personal(&lists, &[], scratch))
                    {
                        **scores = retrieved;
                    }
                },
            );
        }
        Ok(scores)
    }

    fn networks(&self, training_lists: &[TrainingList], inputs: usize) -> Result<Vec<Network>> {
        let train = |number| {
            let paired =
                training_lists.iter().filter(|training_list| training_list.pairs.weight() > 0.0);
            let (held_out, training) =
                paired.partition(|training_list| training_list.fold % NETWORKS == number);
            NetworkTrainer { recipe: &NETWORK, number, training, held_out }.train(
                inputs,
                self.seed,
                self.observer,
            )
        };
        (0..NETWORKS).into_par_iter().with_max_len(1).map(train).collect()
    }
}
