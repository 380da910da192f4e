//! Boosts, pins and pages.
//!
//! A list under rules is one order of the catalogue, whatever length is asked for, and a page is a
//! stretch of it. So pages never overlap or skip.

use foldhash::HashMap;

use super::Slate;
use crate::math::Item;
use crate::model::ModelView;
use crate::rank::ScoreScale;
use crate::retrieve::ItemMask;
use crate::score::SparseSum;
use crate::settings::Rules;
use crate::{Error, Message, Result, message};

/// Each factor that some item has costs a search.
const MAX_FACTORS: usize = 64;
/// Within these, a product of factors stays far from where `f32` ends.
const FACTORS: std::ops::RangeInclusive<f32> = 1e-9..=1e9;

type Entries = Vec<(Item, f32)>;

/// [`Rules`] that have been checked against a model.
pub(crate) struct ListRules {
    /// The items that each boost leaves alone, its factor, and whether it takes an item with no
    /// cells.
    boosts: Vec<(ItemMask, f32, bool)>,
    /// Each with its place from 0, in the order of those.
    pins: Vec<(usize, String)>,
    pub offset: usize,
}

/// The same for lists of the catalogue.
pub(crate) struct CatalogueRules {
    /// The items that have each factor, are allowed and are not pinned.
    classes: Vec<(f32, ItemMask)>,
    pins: Vec<(usize, Item)>,
    pub offset: usize,
}

impl ListRules {
    /// `None` without any rule.
    pub fn new(view: ModelView, rules: &Rules, notices: &mut Vec<Message>) -> Result<Option<Self>> {
        let boost = |text: &String| {
            let factor =
                |factor: &str| factor.trim().parse().ok().filter(|it| FACTORS.contains(it));
            let parts = text
                .rsplit_once(':')
                .and_then(|(condition, times)| Some((condition, factor(times)?)));
            let (condition, factor) = parts.ok_or_else(|| {
                Error::usage(format!(
                    "{text:?} is no boost; write a condition, a colon and a factor from 1e-9 to 1e9, as in brand=Acme:2"
                ))
            })?;
            let (mask, takes_empty) = view.condition(condition, notices)?;
            Ok((mask, factor, takes_empty))
        };
        let boosts = rules.boost.iter().map(boost).collect::<Result<_>>()?;
        let mut pins: Vec<(usize, String)> = Vec::new();
        for text in &rules.pin {
            let place = |place: &str| place.trim().parse::<usize>().ok()?.checked_sub(1);
            let parts = text.rsplit_once(':').and_then(|(id, at)| Some((place(at)?, id.trim())));
            let (place, id) = parts.filter(|parts| !parts.1.is_empty()).ok_or_else(|| {
                Error::usage(format!(
                    "{text:?} is no pin; write an item, a colon and a place from 1, as in h7:1"
                ))
            })?;
            if pins.iter().any(|other| other.0 == place || other.1 == id) {
                return Err(Error::usage(format!(
                    "the pin {text:?} has the item or the place of another"
                )));
            }
            pins.push((place, id.into()));
        }
        pins.sort_unstable();
        Ok((*rules != Rules::default()).then_some(Self { boosts, pins, offset: rules.offset }))
    }

    /// For lists of the items that `mask` allows.
    pub fn over_catalogue(
        self,
        view: ModelView,
        mask: Option<&ItemMask>,
        notices: &mut Vec<Message>,
    ) -> Result<CatalogueRules> {
        let (items, mut pins) = (view.item_count(), Vec::new());
        for (place, id) in self.pins {
            match view.item(&id) {
                Some(item) => {
                    pins.extend(mask.is_none_or(|it| it.allows(item)).then_some((place, item)))
                }
                None => {
                    notices.push(message!("not in the model's catalogue, so not pinned: {id:?}"))
                }
            }
        }
        let unpinned = ItemMask::these(items, pins.iter().map(|pin| pin.1));
        let mut classes = vec![(1.0, mask.cloned().into_iter().fold(unpinned, ItemMask::and))];
        for (boosted, factor, _) in self.boosts {
            let halves = std::mem::take(&mut classes).into_iter().flat_map(
                |(own, mask): (f32, ItemMask)| {
                    let left = mask.clone().and(boosted.clone().inverted());
                    [(own, left), (product(own, factor), mask.and(boosted.clone()))]
                },
            );
            for (factor, mask) in halves.filter(|half| half.1.allows_any(items)) {
                match classes.iter_mut().find(|class| class.0 == factor) {
                    Some(class) => class.1.allow(&mask),
                    None => classes.push((factor, mask)),
                }
            }
            if classes.len() > MAX_FACTORS {
                let cause = format!(
                    "the boosts give items over {MAX_FACTORS} different factors, the limit"
                );
                return Err(Error::usage(cause));
            }
        }
        Ok(CatalogueRules { classes, pins, offset: self.offset })
    }

    /// The places of `ranked`, which has the best first, in the order to show them.
    pub fn reorder(
        &self,
        view: ModelView,
        (ranked, scale): (&[(&str, f32)], ScoreScale),
        slate: Option<&Slate>,
        scratch: &mut SparseSum,
    ) -> Vec<usize> {
        let place_of = |(place, id): &(usize, String)| {
            Some((*place, ranked.iter().position(|it| it.0 == id)?))
        };
        let pins: Vec<(usize, usize)> = self.pins.iter().filter_map(place_of).collect();
        let boosted = |at: usize| {
            let (id, score) = ranked[at];
            let passing = self
                .boosts
                .iter()
                .filter(|it| view.item(id).map_or(it.2, |item| it.0.allows(item)));
            (at, (id, scale.boosted(score, passing.map(|it| it.1).fold(1.0, product))))
        };
        let unpinned = (0..ranked.len()).filter(|at| pins.iter().all(|pin| pin.1 != *at));
        let mut others: Vec<_> = unpinned.map(boosted).collect();
        others.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        let (mut order, others): (Vec<usize>, Vec<_>) = others.into_iter().unzip();
        if let Some(slate) = slate {
            let pinned: Vec<&str> = pins.iter().map(|pin| ranked[pin.1].0).collect();
            order = slate
                .reorder_beside(&others, &pinned, scratch)
                .into_iter()
                .map(|at| order[at])
                .collect();
        }
        with_pins(order, pins).into_iter().skip(self.offset).collect()
    }
}

impl CatalogueRules {
    pub fn pinned(&self) -> Vec<Item> {
        self.pins.iter().map(|pin| pin.1).collect()
    }

    /// The page of `k` items, with their own scores. `top` gives the best so many that a mask
    /// allows, and `pinned` has the scores of the pins.
    pub fn list(
        &self,
        (k, scale): (usize, ScoreScale),
        slate: Option<&Slate>,
        top: impl Fn(usize, &ItemMask) -> Entries,
        pinned: Vec<f32>,
        scratch: &mut SparseSum,
    ) -> Entries {
        let length = self.offset.saturating_add(k);
        let own_scores = std::cell::RefCell::new(HashMap::default());
        let best = |depth: usize| {
            let class = |(factor, mask): &(f32, ItemMask)| {
                let list = top(depth, mask);
                own_scores.borrow_mut().extend(list.iter().copied());
                list.into_iter()
                    .map(|(item, score)| (item, scale.boosted(score, *factor)))
                    .collect()
            };
            merged(self.classes.iter().map(class).collect(), depth)
        };
        let mut list = match slate {
            Some(slate) => slate.fill_beside(
                best(slate.depth(length)),
                (length, &self.pinned()),
                best,
                scratch,
            ),
            None => best(length),
        };
        list.iter_mut().for_each(|(item, score)| *score = own_scores.borrow()[item]);
        let pins =
            self.pins.iter().zip(pinned).map(|(&(place, item), score)| (place, (item, score)));
        with_pins(list, pins).into_iter().skip(self.offset).take(k).collect()
    }
}

fn product(factor: f32, other: f32) -> f32 {
    (factor * other).clamp(FACTORS.start().powi(2), FACTORS.end().powi(2))
}

/// The best `depth` of `lists`, each of which keeps its own order.
fn merged(lists: Vec<Entries>, depth: usize) -> Entries {
    let mut lists: Vec<_> = lists.into_iter().map(|list| list.into_iter().peekable()).collect();
    let next = || {
        let heads = lists.iter_mut().filter_map(|list| Some((*list.peek()?, list)));
        heads.min_by(|(a, _), (b, _)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))?.1.next()
    };
    std::iter::from_fn(next).take(depth).collect()
}

/// A pin past the end of `list` follows it.
fn with_pins<T>(mut list: Vec<T>, pins: impl IntoIterator<Item = (usize, T)>) -> Vec<T> {
    pins.into_iter().for_each(|(place, entry)| list.insert(place.min(list.len()), entry));
    list
}
