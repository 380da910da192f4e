//! The first stage's scores and lists once trends have moved, and new items have come.
//!
//! The model's trends are baked into the retriever's biases. What has changed for the leading items
//! is added to a query, as links are, and new items are scored beside the search.

use crate::data::interactions::{LiveInteractions, OwnedHistory};
use crate::math::Item;
use crate::retrieve::{Retriever, Scope, TopK};
use crate::score::{Blend, Scorer, SparseSum, Subject};

/// So many of the items that trend, and of those that did, get their present score in a personal
/// list. Trends are on a logarithmic scale, so those of the rest move little.
const CORRECTED: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct LiveBlend<'a> {
    pub retriever: &'a Retriever,
    pub live: &'a LiveInteractions,
}

impl LiveBlend<'_> {
    pub fn top(self, subject: &Subject, k: usize, scope: Scope, exact: bool) -> Vec<(Item, f32)> {
        let (blend, scratch) = (&self.retriever.blend, &mut self.retriever.blend.scratch());
        let allowed = |item: &Item| scope.allows(*item);
        let seen = if scope.include_seen { Vec::new() } else { subject.seen() };
        let is_open = |item: &Item| allowed(item) && seen.binary_search(item).is_err();
        let (mut found, mut others) = (Vec::new(), Vec::new());
        if scope.only_seen {
            others.extend(subject.liked().into_iter().filter(allowed));
        } else if blend.is_personal(subject) {
            let mut query = blend.query(subject, scope.include_seen, scratch);
            query.additions.push(self.corrections());
            found =
                self.retriever.top_of_queries([query].into_iter(), k, scope.mask, exact).remove(0);
            others.extend(
                (blend.items()..self.live.items()).map(|at| Item(at as u32)).filter(is_open),
            );
        } else {
            let counted = self.live.counts.iter().flat_map(|counts| counts.catalogue());
            let trending = self.live.trends().filter(|_| self.live.counts.is_none());
            let all = counted.chain(trending.into_iter().flat_map(|trends| trends.catalogue()));
            return all.filter(is_open).take(k).map(|item| (item, self.impersonal(item))).collect();
        }
        // The others are in order, and after these.
        found.sort_unstable_by_key(|entry| entry.0);
        found.extend(others.iter().copied().zip(self.scores(subject, &others, scratch)));
        let mut top = TopK::new(k);
        found.into_iter().for_each(|(item, score)| top.offer(item.0, score));
        top.into_items()
    }

    /// The scores of a few items, seen or not, as a list has them.
    pub fn scores(self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        let blend = &self.retriever.blend;
        if !blend.is_personal(subject) {
            return items.iter().map(|&item| self.impersonal(item)).collect();
        }
        let held: Vec<Item> = items.iter().copied().filter(|&item| blend.has_item(item)).collect();
        let (mut scores, corrections) = match held.is_empty() {
            true => Default::default(),
            false => {
                (self.retriever.scores(subject, &held, scratch).into_iter(), self.corrections())
            }
        };
        let repeats = self.new_repeats(subject);
        let of = |all: &[(Item, f32)], item| {
            all.binary_search_by_key(&item, |entry| entry.0).map_or(0.0, |at| all[at].1)
        };
        let score = |&item: &Item| match blend.has_item(item) {
            true => scores.next().unwrap_or_default() + of(&corrections, item),
            false => trend_change(blend, self.live, item) + of(&repeats, item),
        };
        items.iter().map(score).collect()
    }

    fn impersonal(self, item: Item) -> f32 {
        match (&self.live.counts, self.live.trends()) {
            (Some(counts), _) => counts.of(item) as f32,
            (None, trends) => trends.map_or(0.0, |trends| trends.score(item)),
        }
    }

    /// In the order of the items' numbers.
    fn corrections(self) -> Vec<(Item, f32)> {
        let blend = &self.retriever.blend;
        let both = blend
            .trends()
            .into_iter()
            .chain(self.live.trends())
            .filter(|_| blend.trend_weight() != 0.0);
        let leading = both.flat_map(|trends| trends.order(0).take(CORRECTED));
        let mut items: Vec<Item> = leading.filter(|&item| blend.has_item(item)).collect();
        items.sort_unstable();
        items.dedup();
        items.into_iter().map(|item| (item, trend_change(blend, self.live, item))).collect()
    }

    /// What the member `repeats` gives the subject's items, if some of those are new.
    fn new_repeats(self, subject: &Subject) -> Vec<(Item, f32)> {
        let mut members = self.retriever.blend.members.iter();
        let repeats = members.find_map(|member| match *member.scorer {
            Scorer::Repeats(repeats) if !subject.added_new.is_empty() => {
                Some((member.weight, repeats))
            }
            _ => None,
        });
        let Some((weight, repeats)) = repeats else { return Vec::new() };
        let all =
            subject.with_history(|history| OwnedHistory::joined(history, subject.added_new, &[]));
        let scores = repeats.scores(&all.view(), &mut SparseSum::new(self.live.items()));
        scores.into_iter().map(|(item, score)| (item, weight * score)).collect()
    }
}

/// How much more the member `trending` gives `item` now than in the model.
pub(super) fn trend_change(blend: &Blend, live: &LiveInteractions, item: Item) -> f32 {
    let Some((held, now)) = blend.trends().zip(live.trends()) else { return 0.0 };
    blend.trend_weight()
        * (now.score(item) - if blend.has_item(item) { held.score(item) } else { 0.0 })
}
