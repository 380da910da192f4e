//! Links after an update. Only those that it bears on are counted again.

use std::collections::HashMap;

use super::Change;
use crate::data::interactions::Interactions;
use crate::math::{Csr, Item};
use crate::score::Links;
use crate::store::Reader;
use crate::train::count::{self, LinkRows, Walk};
use crate::train::recipe::{Counting, Recipe};
use crate::{Observer, Result};

/// EASE cannot be solved in part, so it is solved again each time that the pairs have grown by this
/// factor...
const EASE_GROWTH: f64 = 1.01;
/// ...and at every update up to this many items, which take about 10 ms.
const EASE_ALWAYS: usize = 1000;

/// `old` was counted from the interactions beside it.
pub(super) fn updated(
    (old, counted_from): (&Links, &Interactions),
    recipe: &Recipe,
    change: &Change,
    observer: &dyn Observer,
) -> Result<Links> {
    let after = &change.histories.after;
    match *recipe {
        Recipe::Counts { neighbours, counting } => {
            let sources = stale(counting, change);
            let (tokens, rows) = (
                || change.features.item_tokens(&change.items.ids),
                LinkRows { neighbours, sources: sources.as_deref() },
            );
            let count = || count::links(after, tokens, counting, rows, observer);
            let Some(sources) = &sources else { return count() };
            let counted = sources.contains(&true).then(count).transpose()?;
            let dampers =
                count::dampers(counted_from, counting).zip(count::dampers(after, counting));
            let damped = |(target, strength): (Item, f32)| {
                (
                    target,
                    strength
                        * dampers
                            .as_ref()
                            .map_or(1.0, |(was, is)| is[target.at()] / was[target.at()]),
                )
            };
            let row = |(): &mut (), source: usize, out: &mut Vec<_>| match counted
                .as_ref()
                .filter(|_| sources[source])
            {
                Some(counted) => out.extend(counted.from(Item(source as u32))),
                None => out.extend(
                    change
                        .items
                        .old(source)
                        .into_iter()
                        .flat_map(|was| old.from(Item(was as u32)))
                        .map(damped),
                ),
            };
            Ok(Links { decay: old.decay, ..Links::new(Csr::build(after.items, || (), row)) })
        }
        // A link that survives keeps the factor that was learnt for it.
        Recipe::Knn { neighbours, damping, .. } => {
            let walked =
                Walk::new(counted_from, damping).links(LinkRows::all(neighbours), observer)?;
            let mut links = Walk::new(after, damping).links(LinkRows::all(neighbours), observer)?;
            for (source, &was) in change.items.kept.iter().enumerate() {
                let counted: HashMap<Item, f32> = walked.from(Item(was)).collect();
                let factor = |(target, learnt): (Item, f32)| {
                    Some((change.items.moved[target.at()]?, learnt / counted.get(&target)?))
                };
                let factors: HashMap<u32, f32> = old.from(Item(was)).filter_map(factor).collect();
                let strengths = &mut links.strengths[links.targets.span(source)];
                for (target, strength) in links.targets.row(source).iter().zip(strengths) {
                    *strength *= factors.get(&target.0).unwrap_or(&1.0);
                }
            }
            Ok(links)
        }
        _ => Err(Reader::unfit("settings")),
    }
}

/// Whether each item's links must be counted again; `None` for all. After a removal all are, so
/// that nothing of it stays, and otherwise items have kept their numbers.
fn stale(counting: Counting, Change { update, histories, .. }: &Change) -> Option<Vec<bool>> {
    let (before, after) = (&histories.before, &histories.after);
    let mut sources = vec![false; after.items];
    let step = |interactions: &Interactions| (interactions.len() as f64).log(EASE_GROWTH) as u64;
    let is_liked = |count: &u32| *count > 0;
    let is_partial = match counting {
        _ if !(update.remove_users.is_empty() && update.remove_items.is_empty()) => false,
        Counting::Walk { .. } | Counting::Transitions { .. } => {
            let histories = histories
                .changed
                .iter()
                .flat_map(|&user| [before.history(user), after.history(user)]);
            histories.flat_map(|history| history.liked).for_each(|item| sources[item.at()] = true);
            true
        }
        Counting::Ease { .. } => after.items > EASE_ALWAYS && step(before) == step(after),
        Counting::Content => {
            let [before, after] = [before, after]
                .map(|interactions| interactions.popularity().counts.iter().map(is_liked));
            update.items.ids().is_empty() && before.eq(after)
        }
        Counting::Cosine { .. } => false,
    };
    is_partial.then_some(sources)
}
