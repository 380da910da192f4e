//! Rules and variety over the ranked lists of a log.

use rayon::prelude::*;

use super::{ListRules, Slate};
use crate::Result;
use crate::data::log::Log;
use crate::math::Item;
use crate::model::{ModelView, Ranked, Ranking, Rankings};
use crate::rank::ScoreScale;
use crate::settings::{Rules, Variety};

impl ModelView<'_> {
    /// Like [`Model::rank_with`](crate::Model::rank_with), under `rules`. A pin of an item that a
    /// list lacks does nothing to that list.
    pub fn rank<'l>(self, log: &'l Log, variety: &Variety, rules: &Rules) -> Result<Rankings<'l>> {
        let (model, mut notices) = (self.model(), Vec::new());
        let (slate, rules) =
            (Slate::new(self, variety)?, ListRules::new(self, rules, &mut notices)?);
        let mut rankings = model.rank_under(log, &Variety::default(), self.traffic())?;
        rankings.notices.extend(notices.iter().map(ToString::to_string));
        let arrange = |scratch: &mut _, Ranking { list, user, entries }: &mut Ranking| {
            let ranked: Vec<_> = entries.iter().map(|entry| (entry.id, entry.score)).collect();
            let order = match (&rules, &slate) {
                (Some(rules), slate) => rules.reorder(
                    self,
                    (&ranked, self.scale_of(&ranked)),
                    (slate.as_ref(), &[user, list]),
                    scratch,
                ),
                (None, Some(slate)) => {
                    slate.reorder(&ranked, scratch).into_iter().map(|at| (at, 1.0)).collect()
                }
                (None, None) => return,
            };
            let entry =
                |(at, slot_probability): (usize, f32)| Ranked { slot_probability, ..entries[at] };
            *entries = order.into_iter().map(entry).collect();
        };
        rankings.lists.par_iter_mut().for_each_init(|| model.blend().scratch(), arrange);
        Ok(rankings)
    }

    /// Without a ranker, a list goes by the blend or, for a stranger, by the items' numbers of
    /// users.
    fn scale_of(self, ranked: &[(&str, f32)]) -> ScoreScale {
        let (model, popularity) = (self.model(), self.model().blend().interactions.popularity());
        let users = |id| model.items().code(id).map_or(0, |item| popularity.of(Item(item)));
        match model.is_calibrated() {
            true => ScoreScale::LOG_ODDS,
            false if ranked.iter().all(|&(id, score)| score == users(id) as f32) => {
                ScoreScale::Count
            }
            false => ScoreScale::of_blend(model.blend()),
        }
    }
}
