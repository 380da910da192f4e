//! Boosts, pins, pages and exploration.
//!
//! A list under rules is one order of the catalogue, whatever length is asked for, and a page is a
//! stretch of it. So pages never overlap or skip.

use super::Slate;
use super::explore::{Explorer, Prospect};
use crate::model::ModelView;
use crate::rank::ScoreScale;
use crate::retrieve::ItemMask;
use crate::score::SparseSum;
use crate::settings::Rules;
use crate::{Error, Message, Result};

/// Within these, a product of factors stays far from where `f32` ends.
const FACTORS: std::ops::RangeInclusive<f32> = 1e-9..=1e9;

/// [`Rules`] that have been checked against a model.
pub(crate) struct ListRules {
    /// The items that each boost leaves alone, its factor, and whether it takes an item with no
    /// cells.
    pub(super) boosts: Vec<(ItemMask, f32, bool)>,
    /// Each with its place from 0, in the order of those.
    pub(super) pins: Vec<(usize, String)>,
    pub(super) offset: usize,
    pub(super) explorer: Option<Explorer>,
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
                    "{text:?} is no boost; write a condition, a colon and a factor from 1e-9 to \
                     1e9, as in brand=Acme:2"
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
        let (offset, explorer) = (rules.offset, Explorer::new(rules, notices)?);
        Ok((*rules != Rules::default()).then_some(Self { boosts, pins, offset, explorer }))
    }

    /// The places of `ranked`, which has the best first, in the order to show them, each with its
    /// slot probability.
    pub fn reorder(
        &self,
        view: ModelView,
        (ranked, scale): (&[(&str, f32)], ScoreScale),
        (slate, whom): (Option<&Slate>, &[&str]),
        scratch: &mut SparseSum,
    ) -> Vec<(usize, f32)> {
        let place_of = |(place, id): &(usize, String)| {
            Some((*place, ranked.iter().position(|it| it.0 == id)?))
        };
        let pins: Vec<(usize, usize)> = self.pins.iter().filter_map(place_of).collect();
        let pinned: Vec<&str> = pins.iter().map(|pin| ranked[pin.1].0).collect();
        let factor = |id: &str| {
            let passing = self
                .boosts
                .iter()
                .filter(|it| view.item(id).map_or(it.2, |item| it.0.allows(item)));
            passing.map(|it| it.1).fold(1.0, product)
        };
        let boosted = |at: usize| {
            let (id, score) = ranked[at];
            (at, (id, scale.boosted(score, factor(id))))
        };
        let unpinned = (0..ranked.len()).filter(|at| pins.iter().all(|pin| pin.1 != *at));
        let mut others: Vec<_> = unpinned.map(boosted).collect();
        others.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        let (mut order, others): (Vec<usize>, Vec<_>) = others.into_iter().unzip();
        let mut admitted = order.len();
        if let Some(slate) = slate {
            let places;
            (places, admitted) = slate.reorder_beside(&others, &pinned, scratch);
            order = places.into_iter().map(|at| order[at]).collect();
        }
        let list = match self.explorer {
            Some(explorer) => {
                let prospect = |&at: &usize| {
                    let (id, score) = ranked[at];
                    Prospect { id, log_rate: scale.log_rate(score), factor: factor(id) }
                };
                let prospects: Vec<_> = order.iter().map(prospect).collect();
                let drawn = explorer.explore(
                    view,
                    (&prospects, admitted),
                    (slate, &pinned),
                    (order.len(), whom),
                );
                drawn.into_iter().map(|(at, chance)| (order[at], chance)).collect()
            }
            None => order.into_iter().map(|at| (at, 1.0)).collect(),
        };
        let pins = pins.into_iter().map(|(place, at)| (place, (at, 1.0)));
        with_pins(list, pins).into_iter().skip(self.offset).collect()
    }
}

pub(super) fn product(factor: f32, other: f32) -> f32 {
    (factor * other).clamp(FACTORS.start().powi(2), FACTORS.end().powi(2))
}

/// A pin past the end of `list` follows it.
pub(super) fn with_pins<T>(mut list: Vec<T>, pins: impl IntoIterator<Item = (usize, T)>) -> Vec<T> {
    pins.into_iter().for_each(|(place, entry)| list.insert(place.min(list.len()), entry));
    list
}
