//! Candidates from every source, and the list that they make.

use std::cell::LazyCell;

use super::SecondStage;
use super::cold::Quantiles;
use super::inputs::CandidateFacts;
use super::profile::Profile;
use crate::math::Item;
use crate::retrieve::{Scope, TopK};

/// The candidates of a list's first places, by source. They were set on the earlier periods of
/// public logs.
pub(in crate::rank) const FIRST_STAGE_CANDIDATES: usize = 50;
const OWN: usize = 50;
const BY_USERS: usize = 25;
const BY_SESSIONS: usize = 50;
/// For each of the trends' orders.
const TRENDING: [usize; 3] = [50, 25, 25];
/// The places that they fill. Each later tier has this many times the candidates and places, so a
/// longer list begins with the shorter one.
const PLACES: usize = 50;
const TIER_GROWTH: usize = 4;

impl Profile<'_> {
    /// The candidates within `scope` from all but the first stage, in order; and whether a greater
    /// `depth` would find more.
    pub(super) fn candidates(&self, depth: usize, scope: Scope) -> (Vec<Item>, bool) {
        let (trends, best, own) = (self.crowd.trends, &self.best, self.own.len());
        let allowed = |item: Item| scope.allows(item);
        let (mut items, mut has_more) = (Vec::with_capacity(256), false);
        let mut keep = |items: &mut Vec<Item>, top: TopK, wanted: usize| {
            let top = top.into_numbers();
            has_more |= top.len() == wanted;
            items.extend(top.map(|slot| Item(self.slots.keys()[slot as usize])));
        };

        if scope.include_seen {
            let mut top = TopK::new(OWN * depth);
            for (own, slot) in self.own.iter().zip(0..).filter(|(own, _)| allowed(own.item)) {
                let habit = own.by_visits[1] + own.by_time[2] + 0.1 * own.visits;
                top.offer(slot, habit * (0.3 + trends.items[own.item.at()].shares[2]));
            }
            keep(&mut items, top, OWN * depth);
        }
        if !scope.only_seen {
            let [mut by_users, mut by_sessions] =
                [BY_USERS, BY_SESSIONS].map(|count| TopK::new(count * depth));
            let scales = [
                best.users,
                best.users_lately,
                best.sessions,
                best.after + best.around + best.around_earlier,
            ];
            let [users, lately, sessions, transitions] = scales.map(|best| best.max(1e-9).recip());
            for (slot, (near, &item)) in
                self.neighbour_scores.iter().zip(self.slots.keys()).enumerate().skip(own)
            {
                let steps = near.after + 0.5 * near.before + near.around + near.around_earlier;
                let keys = [
                    users * near.users + lately * near.users_lately,
                    sessions * near.sessions + transitions * steps,
                ];
                for (top, key) in [&mut by_users, &mut by_sessions].into_iter().zip(keys) {
                    if key > top.threshold().max(0.0)
                        && self.unseen.allows(Item(item))
                        && allowed(Item(item))
                    {
                        top.offer(slot as u32, key);
                    }
                }
            }
            keep(&mut items, by_users, BY_USERS * depth);
            keep(&mut items, by_sessions, BY_SESSIONS * depth);

            for (order, count) in TRENDING.into_iter().enumerate() {
                let open =
                    trends.order(order).filter(|&item| allowed(item) && self.unseen.allows(item));
                let before = items.len();
                items.extend(open.take(count * depth));
                if items.len() - before < count * depth {
                    break;
                }
                has_more = true;
            }
        }
        items.sort_unstable();
        items.dedup();
        (items, has_more)
    }

    /// Adds the first stage's `list` to `candidates`, less the items that nothing is known of.
    pub(super) fn join(&self, candidates: &mut Vec<Item>, list: &[(Item, f32)]) {
        candidates
            .extend(list.iter().map(|entry| entry.0).filter(|&item| self.reads_first_stage(item)));
        candidates.sort_unstable();
        candidates.dedup();
    }
}

impl SecondStage {
    /// The log odds of `candidates` against the baseline.
    pub(super) fn log_odds(
        &self,
        profile: &Profile,
        mut candidates: Vec<CandidateFacts>,
    ) -> Vec<f32> {
        candidates.push(profile.baseline());
        let ensemble = self.ensemble(profile.task).expect("every route has its networks");
        let mut scores = ensemble.scores(&profile.inputs(&candidates));
        let median = profile.crowd.interactions.popularity().median as f32;
        for (score, candidate) in scores.iter_mut().zip(&candidates).filter(|_| self.debias != 0.0)
        {
            *score -= self.debias * (candidate.trend.users as f32 / median).ln_1p();
        }
        let baseline = scores.pop().unwrap_or_default();
        scores.iter_mut().for_each(|score| *score -= baseline);
        scores
    }

    pub(in crate::rank) fn scores(&self, profile: &Profile, items: &[Item]) -> Vec<f32> {
        let facts = profile.facts(items, &profile.first_stage_scores(items));
        let mut scores = self.log_odds(profile, facts.clone());
        let quantiles = LazyCell::new(|| Quantiles::new(self, profile));
        for (score, facts) in scores.iter_mut().zip(&facts).filter(|(_, facts)| facts.is_cold()) {
            *score = quantiles.matching(facts.first_stage);
        }
        scores
    }

    /// The `k` best items. `first_stage` gives its best so many, if the profile has one.
    pub(in crate::rank) fn top(
        &self,
        profile: &Profile,
        k: usize,
        scope: Scope,
        mut first_stage: impl FnMut(usize) -> Vec<(Item, f32)>,
    ) -> Vec<(Item, f32)> {
        let (mut list, mut placed) = (Vec::<(Item, f32)>::new(), Vec::new());
        let (mut depth, mut has_more) = (1, true);
        while has_more && list.len() < k {
            let mut items;
            (items, has_more) = profile.candidates(depth, scope);
            let found = first_stage(FIRST_STAGE_CANDIDATES * depth);
            has_more |= found.len() == FIRST_STAGE_CANDIDATES * depth;
            profile.join(&mut items, &found);
            items.retain(|item| placed.binary_search(item).is_err());

            let mut top = TopK::new(if has_more { k.min(PLACES * depth) } else { k } - list.len());
            items
                .iter()
                .zip(self.scores(profile, &items))
                .for_each(|(item, score)| top.offer(item.0, score));
            let ceiling = list.last().map_or(f32::INFINITY, |last| last.1.next_down());
            list.extend(top.finish().map(|(item, score)| (Item(item), score.min(ceiling))));
            placed = list.iter().map(|entry| entry.0).collect();
            placed.sort_unstable();
            depth *= TIER_GROWTH;
        }
        list
    }
}
