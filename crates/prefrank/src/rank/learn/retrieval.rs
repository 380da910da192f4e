//! The score of `recommend` as an input, from scorers that never saw the list.

use rayon::prelude::*;

use super::RankerTrainer;
use super::examples::ListExample;
use super::folds::{FOLDS, Folds, REFITS};
use crate::Result;
use crate::data::log::Log;
use crate::rank::first_stage::{FirstStage, Scores};
use crate::rank::lists::{ShownList, UserLog};

impl RankerTrainer<'_> {
    pub(super) fn retrieve(
        &self,
        log: &Log,
        user_logs: &[UserLog],
        folds: &Folds,
        examples: &[ListExample],
    ) -> Result<Vec<Option<Scores>>> {
        let mut scores = vec![None; examples.len()];
        for refit in 0..REFITS {
            let learns: Vec<bool> =
                (0..FOLDS).map(|fold| folds.refit_learns(refit, fold)).collect();
            let mut rows = Vec::new();
            for (user, user_log) in user_logs.iter().enumerate() {
                let own = user_log.rows.iter().zip(&user_log.sessions);
                rows.extend(
                    own.filter(|&(_, &session)| learns[folds.of(user, session)])
                        .map(|(&row, _)| row),
                );
            }
            if !rows.iter().any(|&row| self.log.is_positive(row as usize)) {
                continue;
            }
            let (entities, blend) = (self.refit)(&log.select(&rows))?;
            let first_stage = FirstStage::new(&entities, &blend, log);
            let held_out = scores
                .iter_mut()
                .zip(examples)
                .filter(|(_, example)| folds.refit_of(example.fold) == Some(refit));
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
}
