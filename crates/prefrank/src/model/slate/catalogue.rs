//! Rules over lists of the catalogue.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::explore::{EXPLORED_PLACES, Explorer, Prospect};
use super::rules::{product, with_pins};
use super::{ListRules, Slate};
use crate::math::{Item, made_once};
use crate::model::{Entry, ModelView};
use crate::rank::ScoreScale;
use crate::retrieve::ItemMask;
use crate::score::SparseSum;
use crate::{Error, Message, Result, message};

/// Each factor that some item has costs a search.
const MAX_FACTORS: usize = 64;
/// Exploration also takes the best of the items that have so many likings. Those with none get a
/// search of their own, since they often score below all others.
const LITTLE_LIKED: [Range<u32>; 2] = [0..1, 1..5];

type Entries = Vec<(Item, f32)>;

/// [`ListRules`], for lists of the items that a mask allows.
pub(crate) struct CatalogueRules<'m> {
    view: ModelView<'m>,
    /// The items that have each factor, are allowed and are not pinned.
    classes: Vec<(f32, ItemMask)>,
    pins: Vec<(usize, Item)>,
    pub offset: usize,
    explorer: Option<Explorer>,
    little_liked: Cow<'m, [ItemMask]>,
}

impl ListRules {
    /// For lists of the items that `mask` allows.
    pub fn over_catalogue<'m>(
        self,
        view: ModelView<'m>,
        mask: Option<&ItemMask>,
        notices: &mut Vec<Message>,
    ) -> Result<CatalogueRules<'m>> {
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
        let little_liked = match self.explorer {
            None => Cow::default(),
            Some(_) if view.live().is_some() => little_liked(view).into(),
            Some(_) => made_once(&view.model().little_liked, || little_liked(view)).into(),
        };
        Ok(CatalogueRules {
            view,
            classes,
            pins,
            offset: self.offset,
            explorer: self.explorer,
            little_liked,
        })
    }
}

impl<'m> CatalogueRules<'m> {
    pub fn pinned(&self) -> Vec<Item> {
        self.pins.iter().map(|pin| pin.1).collect()
    }

    pub fn explores(&self) -> bool {
        self.explorer.is_some()
    }

    /// The page of `k` items for `whom`, with their own scores. `top` gives the best so many that a
    /// mask allows, and `pin_scores` has the scores of the pins.
    pub fn list(
        &self,
        (k, scale): (usize, ScoreScale),
        (slate, whom): (Option<&Slate>, &str),
        top: impl Fn(usize, &ItemMask) -> Entries,
        pin_scores: Vec<f32>,
        scratch: &mut SparseSum,
    ) -> Vec<Entry<'m>> {
        let (view, pinned, length) = (self.view, self.pinned(), self.offset.saturating_add(k));
        let scores_and_factors = RefCell::new(HashMap::default());
        let best_among = |depth: usize, among: Option<&ItemMask>| {
            let class = |&(factor, ref mask): &(f32, ItemMask)| {
                let list = match among.map(|among| mask.clone().and(among.clone())) {
                    Some(both) if !both.allows_any(view.item_count()) => Vec::new(),
                    both => top(depth, both.as_ref().unwrap_or(mask)),
                };
                let own = list.iter().map(|&(item, score)| (item, (score, factor)));
                scores_and_factors.borrow_mut().extend(own);
                list.into_iter().map(|(item, score)| (item, scale.boosted(score, factor))).collect()
            };
            merged(self.classes.iter().map(class).collect(), depth)
        };
        let best = |depth| best_among(depth, None);
        let depth = length.max(if self.explores() { EXPLORED_PLACES } else { 0 });
        let pool = best(slate.map_or(depth, |slate| slate.depth(depth)));
        let list = match slate {
            Some(slate) => slate.fill_beside(pool.clone(), (depth, &pinned), best, scratch),
            None => pool.clone(),
        };
        let mut items: Vec<Item> = list.iter().map(|entry| entry.0).collect();

        let places = match self.explorer {
            Some(explorer) => {
                let little_liked = self
                    .little_liked
                    .iter()
                    .flat_map(|mask| best_among(EXPLORED_PLACES / 2, Some(mask)));
                let others = pool.into_iter().take(EXPLORED_PLACES).chain(little_liked);
                let mut taken: HashSet<Item> = items.iter().copied().collect();
                items.extend(others.map(|entry| entry.0).filter(|&item| taken.insert(item)));
                let prospect = |item: &Item| {
                    let (score, factor) = scores_and_factors.borrow()[item];
                    Prospect { id: view.id(*item), log_rate: scale.log_rate(score), factor }
                };
                let prospects: Vec<_> = items.iter().map(prospect).collect();
                let pinned: Vec<&str> = pinned.iter().map(|&item| view.id(item)).collect();
                let wanted = length.min(list.len());
                explorer.explore(
                    view,
                    (&prospects, list.len()),
                    (slate, &pinned),
                    (wanted, &[whom]),
                )
            }
            None => (0..items.len()).map(|at| (at, 1.0)).collect(),
        };
        let entry = |(at, slot_probability): (usize, f32)| {
            let score = scores_and_factors.borrow()[&items[at]].0;
            Entry { id: view.id(items[at]), score, slot_probability }
        };
        let pin = |(&(place, item), score)| (place, Entry::new(view.id(item), score));
        let pins = self.pins.iter().zip(pin_scores).map(pin);
        let list = with_pins(places.into_iter().map(entry).collect(), pins);
        list.into_iter().skip(self.offset).take(k).collect()
    }
}

/// The items in each range of [`LITTLE_LIKED`]. It reads the whole catalogue.
fn little_liked(view: ModelView) -> Vec<ItemMask> {
    let all = Vec::from_iter((0..view.item_count() as u32).map(|item| view.likings(Item(item))));
    let within = |range: &Range<u32>| {
        ItemMask::new(&Vec::from_iter(all.iter().map(|likings| range.contains(likings))))
    };
    LITTLE_LIKED.iter().map(within).collect()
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
