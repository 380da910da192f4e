//! Learning from later lists, at a cost that follows them.
//!
//! The linear scorer goes on from its weights, each held as firmly as the earlier lists have made
//! it. The networks stay, and their inputs follow the events.

use foldhash::HashSet;
use rayon::prelude::*;

use super::crosses::Crosses;
use super::examples::{self, ListExample};
use super::folds::Folds;
use crate::data::attribute::AttributeTable;
use crate::data::feature::Features;
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::math::hash;
use crate::rank::counts::FoldCounts;
use crate::rank::first_stage::FirstStage;
use crate::rank::inputs::{InputSource, ItemCounts, personal_keys};
use crate::rank::lists::{UserLog, user_logs};
use crate::rank::network::Activations;
use crate::rank::position::filled;
use crate::rank::{Learning, Ranker};
use crate::settings::PositionBias;
use crate::{Observer, Result};

impl Ranker {
    /// Takes in the vectors of a newer item table.
    pub(crate) fn describe_items(
        &mut self,
        features: &Features,
        items: &AttributeTable,
    ) -> Result<()> {
        self.memory.vectors.absorb(features.projections(), items)
    }

    /// Takes in events that it does not hold. `first_stage` has not seen them.
    pub(crate) fn absorb(
        &mut self,
        log: &Log,
        first_stage: &FirstStage,
        observer: &dyn Observer,
    ) -> Result<()> {
        let (timelines, schema) = (Timelines::of(log), self.header.schema.clone());
        let user_logs = user_logs(log, &timelines, schema.reads_positions());
        if let Some(learning) = self.header.learning.filter(|_| log.shows_lists()) {
            self.learn_from(log, &user_logs, first_stage, learning, observer)?;
        }
        if schema.traffic.is_none() {
            let counts = FoldCounts::<1>::of(log, schema.top_grade, &user_logs, |_, _| 0);
            self.tallies.merge(counts.finished(log), ItemCounts::plus);
        }
        self.memory.absorb(log, &schema, &user_logs);
        Ok(())
    }

    fn learn_from(
        &mut self,
        log: &Log,
        user_logs: &[UserLog],
        first_stage: &FirstStage,
        learning: Learning,
        observer: &dyn Observer,
    ) -> Result<()> {
        let (encoded, folds) = (self.encode(log, first_stage)?, Folds::unordered(learning.seed));
        let source = InputSource::new(&encoded, &self.memory, user_logs);
        let mut examples =
            examples::examples(&source, user_logs, (&folds, learning.gains), observer)?;
        examples.retain(|example| example.pairs.weight() > 0.0);
        let has_term = self.bias() == PositionBias::Term && filled(&log.positions);
        let prepare = |(scratch, activations): &mut (_, Activations), own: &mut [ListExample]| {
            let retrieved = first_stage.personal(
                &Vec::from_iter(own.iter().map(|example| example.list)),
                &[],
                scratch,
            );
            for (example, retrieved) in own.iter_mut().zip(retrieved) {
                example.offsets = self
                    .score(&encoded, example.list, &mut example.inputs, retrieved, activations)
                    .networks;
                if has_term && !learning.is_curve_fixed {
                    example.inputs.terms.add_positions(&encoded, example.list);
                }
            }
        };
        examples
            .par_chunk_by_mut(|a, b| a.list.user == b.list.user)
            .for_each_init(|| (first_stage.scratch(), Activations::default()), prepare);
        if has_term && learning.is_curve_fixed {
            examples::offset_by_position(&mut examples, log, self.curve());
        } else if self.bias() == PositionBias::Weights {
            examples::weigh(&mut examples, log, learning.gains, self.curve());
        }
        let learnt = Crosses::fit_from(&self.weights, &examples, learning.seed, observer)?;
        self.weights.merge(learnt);

        Ok(())
    }

    /// Drops everything that is kept under these ids.
    pub(crate) fn forget(&mut self, users: &[impl AsRef<str>], items: &[impl AsRef<str>]) {
        if users.is_empty() && items.is_empty() {
            return;
        }
        let users: HashSet<u64> = users.iter().map(|id| hash(id.as_ref())).collect();
        let items: HashSet<u64> = items.iter().map(|id| hash(id.as_ref())).collect();
        let personal: HashSet<u64> =
            users.iter().flat_map(|&user| personal_keys(&self.header.schema, user)).collect();
        self.weights.retain(|key| !personal.contains(&key) && !items.contains(&key));
        self.tallies.retain(|key, _| !items.contains(&key));
        self.memory.forget(&users, &items);
    }
}

#[cfg(test)]
mod tests {
    use crate::data::simulate::Site;
    use crate::fit::Fit;
    use crate::math::hash;
    use crate::settings::{ModelKind, Settings, Validation};

    #[test]
    fn removed_ids_are_nowhere_in_the_file() {
        let site = Site { guests: 60, ..Site::default() }.simulate();
        let (model, validation) = (Some(ModelKind::Rp3beta), Some(Validation::None));
        let log = site.log().unwrap();
        let mut model = Fit::new(&log)
            .settings(Settings { model, validation, ..Settings::default() })
            .items(site.items().unwrap())
            .run()
            .unwrap();
        let [user, item] = [&log.users, &log.items].map(|ids| ids.get(0).unwrap());
        let holds = |bytes: Vec<u8>| {
            [user, item].map(|id| bytes.windows(8).any(|word| word == hash(id).to_le_bytes()))
        };
        assert_eq!(holds(model.to_bytes()), [true; 2]);
        model.ranker.as_mut().unwrap().forget(&[user], &[item]);
        assert_eq!(holds(model.to_bytes()), [false; 2]);
    }
}
