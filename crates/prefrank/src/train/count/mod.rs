//! Scorers that are counted or solved for, not descended to. Each ends as links between items.

mod content;
mod ease;
mod transitions;
mod walk;

pub(crate) use ease::MAX_ITEMS as EASE_ITEMS;
pub(crate) use walk::{MAX_HISTORY, Walk};

use crate::data::interactions::Interactions;
use crate::math::{Csr, Item};
use crate::score::{Links, SparseSum};
use crate::train::recipe::Counting;
use crate::{Observer, Result};

/// Which links to count.
#[derive(Clone, Copy)]
pub(crate) struct LinkRows<'a> {
    /// How many an item keeps.
    pub neighbours: usize,
    /// Whether each item's are wanted. The others' rows may be left empty.
    pub sources: Option<&'a [bool]>,
}

impl LinkRows<'_> {
    pub fn all(neighbours: usize) -> Self {
        Self { neighbours, sources: None }
    }
}

/// What the links to each item are multiplied by, where an item's links depend on nothing but that
/// and its own users' histories.
pub(crate) fn dampers(interactions: &Interactions, counting: Counting) -> Option<Vec<f32>> {
    match counting {
        Counting::Walk { damping } => Some(powers(&interactions.popularity().counts, -damping)),
        Counting::Transitions { damping, .. } => {
            Some(powers(&transitions::events(interactions), -damping))
        }
        _ => None,
    }
}

fn powers(counts: &[u32], power: f32) -> Vec<f32> {
    counts.iter().map(|&count| (count.max(1) as f32).powf(power)).collect()
}

/// `tokens` gives each item's categories, tags and words, to the one scorer that reads them.
pub(crate) fn links(
    interactions: &Interactions,
    tokens: impl FnOnce() -> Csr<crate::data::feature::Term>,
    counting: Counting,
    rows: LinkRows,
    observer: &dyn Observer,
) -> Result<Links> {
    let neighbours = rows.neighbours;
    match counting {
        Counting::Cosine { shrink } => walk::cosine(interactions, shrink, rows, observer),
        Counting::Walk { damping } => Walk::new(interactions, damping).links(rows, observer),
        Counting::Transitions { damping, decay } => {
            let links = transitions::links(interactions, (damping, decay), rows, observer)?;
            Ok(Links { decay: Some(decay), ..links })
        }
        Counting::Content => content::links(interactions, &tokens(), neighbours, observer),
        Counting::Ease { reg } => ease::links(interactions, reg, neighbours, observer),
    }
}

/// For each item, sums counts by `count`, turns them into strengths by `strength`, and keeps the
/// strongest `neighbours`.
fn strongest(
    (items, LinkRows { neighbours, sources }): (usize, LinkRows),
    observer: &dyn Observer,
    count: impl Fn(Item, &mut SparseSum) + Sync + Send,
    strength: impl Fn(Item, Item, f32) -> f32 + Sync + Send,
) -> Result<Links> {
    let links = Csr::build(
        items,
        || SparseSum::new(items),
        |sum, source, out| {
            let source = Item(source as u32);
            if sources.is_none_or(|wanted| wanted[source.at()]) && !observer.interrupted() {
                count(source, sum);
                let counts = sum.take().into_iter().filter(|&(target, _)| target != source);
                keep_strongest(
                    counts
                        .map(|(target, count)| (target, strength(source, target, count)))
                        .collect(),
                    neighbours,
                    out,
                );
            }
        },
    );
    observer.check()?;
    Ok(Links::new(links))
}

/// Appends the `neighbours` largest in size of `links`, which are in order and stay so.
fn keep_strongest(links: Vec<(Item, f32)>, neighbours: usize, out: &mut Vec<(Item, f32)>) {
    // Sizes order as their bits do; ties go to the lower number.
    let key = |&(item, strength): &(Item, f32)| {
        u64::from(!strength.abs().to_bits()) << 32 | u64::from(item.0)
    };
    let cut = if links.len() > neighbours {
        *links.iter().map(key).collect::<Vec<_>>().select_nth_unstable(neighbours).1
    } else {
        u64::MAX
    };
    out.extend(links.into_iter().filter(|link| link.1 != 0.0 && key(link) < cut));
}
