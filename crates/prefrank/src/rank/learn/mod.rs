//! Fitting the list ranker: the linear scorer first, then networks on its out-of-fold scores, then
//! the calibration on theirs.

mod crosses;
mod examples;
mod folds;
mod importance;
mod linear;
mod retrieval;
mod training_list;
mod update;

use rayon::prelude::*;

use super::calibration::Calibration;
use super::counts::FoldCounts;
use super::gains::Gains;
use super::inputs::{EncodedLog, Fitted, InputName, InputSource, Schema, Traffic};
use super::lists::{UserLog, all_lists, user_logs};
use super::memory::Memory;
use super::network::{Activations, Constraints, Network, NetworkTrainer, Scaling};
use super::position::{PositionClicks, choose_position_bias, filled};
use super::{INPUT_LIMIT, Learning, NETWORK, NETWORKS, Ranker, RankerHeader};
use crate::data::Entities;
use crate::data::attribute::AttributeTable;
use crate::data::feature::Features;
use crate::data::log::Log;
use crate::data::session::{Timelines, check_gap};
use crate::score::Blend;
use crate::settings::{PositionBias, Settings};
use crate::{Error, Message, Observer, Result, message};
use folds::Folds;
use training_list::TrainingList;

/// More lists would not move the calibration's few numbers.
const CALIBRATION_LISTS: usize = 20_000;

/// What a ranker is fitted from.
pub(crate) struct RankerTrainer<'a> {
    pub log: &'a Log,
    pub features: &'a Features,
    /// The item table as it was given, with its vectors.
    pub items: &'a AttributeTable,
    pub settings: &'a Settings,
    /// In seconds.
    pub horizon: Option<u64>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    /// Fits the retrieval scorers, and no ranker, on a part of the log that has a positive.
    pub refit: &'a (dyn Fn(&Log) -> Result<(Entities, Blend)> + Sync),
}

impl RankerTrainer<'_> {
    /// `None` unless the log shows items that were passed over for others.
    pub fn fit(&self) -> Result<Option<Ranker>> {
        let ranker = if self.log.shows_lists() { self.fit_lists()? } else { None };
        if ranker.is_none() {
            let need = "shown lists, which take a list or session column and, within one, \
                        both shown and chosen items";
            let Settings { position_bias, monotone, ranker_reg, .. } = self.settings;
            let given = [
                (
                    "position_bias",
                    position_bias.is_some_and(|bias| {
                        bias == PositionBias::Term || !filled(&self.log.propensities)
                    }),
                ),
                ("monotone", !monotone.is_empty()),
                ("ranker_reg", ranker_reg.is_some()),
            ];
            if let Some((setting, _)) = given.into_iter().find(|setting| setting.1) {
                return Err(Error::Usage(message!(
                    (Message::setting(setting)),
                    " applies to {need}"
                )));
            }
            if !self.log.features.is_empty() || self.log.positions.is_some() {
                self.observer
                    .notice(&format!("features and positions are not used: they describe {need}"));
            }
        }
        Ok(ranker)
    }

    fn fit_lists(&self) -> Result<Option<Ranker>> {
        let Self { log, features, settings, observer, .. } = *self;
        check_gap(log)?;
        let bias = choose_position_bias(settings.position_bias, log)?;
        let (mut schema, timelines) =
            (Schema::learn(log, features, &settings.monotone)?, Timelines::of(log));
        let user_logs = user_logs(log, &timelines, schema.reads_positions());
        let mut times: Vec<i64> = all_lists(&user_logs).map(|list| list.time).collect();
        times.par_sort_unstable();
        let (folds, gains) =
            (Folds::new(log, &user_logs, &times, self.seed), Gains::of(log, &user_logs));
        schema.traffic = self
            .horizon
            .filter(|_| folds.are_in_order())
            .map(|horizon| Traffic::of(log, &user_logs, &times, horizon));

        // The past is in the log itself, so only the vectors need remembering yet.
        let mut memory = Memory::default();
        memory.vectors.absorb(features.projections(), self.items)?;
        let encoded = EncodedLog::new(log, &schema, features, &memory)?;
        let source = InputSource::new(&encoded, &memory, &user_logs);
        let mut examples = examples::examples(&source, &user_logs, (&folds, gains), observer)?;
        if examples.iter().all(|example| example.pairs.weight() == 0.0) {
            return Ok(None);
        }
        let names = input_names(&source, &user_logs);
        drop(source);

        let explored = PositionClicks::explored(log).map(|clicks| clicks.curve());
        let (crosses, curve) =
            self.linear(&encoded, (bias, explored.as_ref()), (&folds, gains), &mut examples)?;
        let counts = schema.traffic.is_none().then(|| {
            FoldCounts::of(log, schema.top_grade, &user_logs, |user, session| {
                folds.of(user, session)
            })
        });
        let retrieved = match schema.reads_first_stage() {
            true => self.retrieve(
                curve.propensities_for(log, bias)?.as_ref().unwrap_or(log),
                &user_logs,
                &folds,
                &examples,
            )?,
            false => vec![None; examples.len()],
        };

        let mut training_lists: Vec<TrainingList> = examples
            .into_par_iter()
            .zip(retrieved)
            .map(|(example, retrieved)| {
                let held_out_by =
                    folds.at_random(example.list.user as usize, example.list.session) % NETWORKS;
                TrainingList::new(example, &crosses, counts.as_ref(), retrieved, held_out_by)
            })
            .collect();
        let scaling = Scaling::learn(training_lists.iter().map(|list| &list.dense), 0.5);
        training_lists
            .par_iter_mut()
            .for_each(|list| list.dense = scaling.apply(&list.dense, INPUT_LIMIT));
        let names: Vec<InputName> =
            scaling.kept().iter().map(|&(column, ..)| names[column].clone()).collect();
        let networks = self.networks(&training_lists, &names)?;

        let last_fold = training_lists.iter().map(|list| list.fold).max().unwrap_or(0);
        // Early folds are scored from few lists, and worse than any that the ranker will meet.
        let is_late =
            |list: &&TrainingList| !folds.are_in_order() || 3 * list.fold >= 2 * last_fold;
        let late: Vec<_> = training_lists.iter().filter(is_late).collect();
        let sample = late.par_iter().step_by(late.len().div_ceil(CALIBRATION_LISTS));
        let held_out = sample.map_init(Activations::default, |activations, list| {
            list.as_ranked(&networks[list.held_out_by], activations)
        });
        let calibration = Calibration::learn(&held_out.collect::<Vec<_>>());
        let importance =
            importance::measure(&schema, &training_lists, &crosses, (&networks, &names));
        memory.absorb(log, &schema, &user_logs);
        Ok(Some(Ranker {
            weights: crosses.finished(),
            tallies: counts.map(|counts| counts.finished(log)).unwrap_or_default(),
            memory,
            networks,
            header: RankerHeader {
                schema,
                bias,
                curve,
                scaling,
                calibration,
                importance,
                learning: Some(Learning {
                    gains,
                    seed: self.seed,
                    is_curve_fixed: explored.is_some(),
                }),
            },
        }))
    }

    fn networks(
        &self,
        training_lists: &[TrainingList],
        inputs: &[InputName],
    ) -> Result<Vec<Network>> {
        let directions: Vec<f32> = inputs.iter().map(|input| input.direction).collect();
        let constraints = Constraints {
            decay: self.settings.ranker_reg.unwrap_or(Constraints::USUAL.decay),
            directions: &directions,
        };
        let train = |number| {
            let paired = training_lists.iter().filter(|list| list.pairs.weight() > 0.0);
            let (held_out, training) = paired.partition(|list| list.held_out_by == number);
            NetworkTrainer { recipe: &NETWORK, number, training, held_out }.train_within(
                &constraints,
                inputs.len(),
                self.seed,
                self.observer,
            )
        };
        (0..NETWORKS).into_par_iter().with_max_len(1).map(train).collect()
    }
}

/// They are the same for every list.
fn input_names(source: &InputSource, user_logs: &[UserLog]) -> Vec<InputName> {
    let (list, inputs) = user_logs
        .iter()
        .flat_map(|user_log| source.walk(user_log, true))
        .next()
        .expect("there is a list");
    let (items, mut dense) = (list.items.len(), inputs.dense);
    Fitted {
        linear: vec![Default::default(); items],
        tallies: vec![Default::default(); items],
        first_stage: None,
    }
    .describe(&mut dense);
    dense.names.unwrap_or_default()
}
