//! The clicks that a model's lists would have earned, from a log with slot probabilities.
//!
//! The estimate is doubly robust (Dudík et al. 2011), under the item-position model (Li et al.
//! 2018): a click depends on the request, the item and its place, and not on the other items.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Figure;
use super::bootstrap::{self, Estimate, Z};
use crate::data::log::Log;
use crate::model::{Model, Slate};
use crate::rank::{Ranker, Scored, ShownList, filled, position, score_lists};
use crate::settings::Request;
use crate::{Observer, Result};

const METRIC: &str = "clicks_per_list";
/// The usual least expected count for a normal approximation.
const LEAST_CLICKS: f64 = 5.0;
/// How far the mean weight may be from 1: this much, and three standard errors.
const WEIGHT_SLACK: f64 = 0.05;
/// The deepest place that `recommend` is asked for.
const MAX_DEPTH: usize = 1000;

/// One place of a logged list.
#[derive(Clone, Copy)]
struct Place {
    /// From 0 at the log's top position.
    depth: usize,
    item: u32,
    slot_probability: f64,
    clicks: f64,
    /// Whether the model has the logged item there.
    is_match: bool,
    /// The model's click probabilities for the logged item and for its own, or else 1.
    appeals: [f64; 2],
}

struct Page {
    user: u32,
    /// The cells of the model's context.
    context: BTreeMap<String, String>,
    places: Vec<Place>,
}

impl Model {
    /// The figures of the lists in `test` that have slot probabilities, if any have.
    pub(super) fn evaluate_clicks(
        &self,
        test: &Log,
        (request, passing): (&Request, &[bool]),
        slate: Option<&Slate>,
        observer: &dyn Observer,
    ) -> Result<Vec<Figure>> {
        if !filled(&test.slot_probabilities) || !filled(&test.positions) {
            return Ok(Vec::new());
        }
        let refuse = |cause: &str| {
            observer.notice(&format!("{METRIC} is not estimated: {cause}"));
            Vec::new()
        };
        if self.ranker.as_ref().is_some_and(Ranker::reads_positions) {
            return Ok(refuse(
                "the model reads the logged positions, so its order depends on the draw",
            ));
        }
        let top = test.positions.iter().flatten().copied().fold(f32::INFINITY, f32::min);
        let first_stage = self.first_stage(test);
        let page = |scored: Scored| self.page(test, top, scored, (passing, slate));
        let (pages, _) = score_lists(self.ranker.as_ref(), None, test, &first_stage, page)?;
        let (all, mut pages) = (pages.len(), Vec::from_iter(pages.into_iter().flatten()));
        if pages.is_empty() {
            return Ok(refuse(
                "no list has a position of its own and a slot probability for each item",
            ));
        } else if pages.len() < all {
            let (kept, need) = (pages.len(), "a position of its own and a slot probability");
            observer.notice(&format!(
                "{METRIC} is of the {kept} lists of {all} in which each item has {need}"
            ));
        }
        if are_selections(&pages) {
            self.recommend_instead(test, request, &mut pages)?;
        }

        let clicks = |page: &Page| page.places.iter().map(|place| place.clicks).sum();
        let logged = bootstrap::mean(pages.iter().map(|page| (page.user, clicks(page))));
        let mut figures = match estimate(&pages) {
            Ok((estimate, size)) => vec![
                Figure::new(&self.name(), METRIC, estimate),
                Figure::new(&self.name(), "effective_sample_size", Estimate::exactly(size)),
            ],
            Err(cause) => refuse(&cause),
        };
        figures.extend(logged.map(|logged| Figure::new("logged_order", METRIC, logged)));
        Ok(figures)
    }

    /// A logged list beside the model's order of its `passing` items.
    fn page(
        &self,
        test: &Log,
        top: f32,
        Scored { list, scores, probabilities }: Scored,
        (passing, slate): (&[bool], Option<&Slate>),
    ) -> Option<Page> {
        let ShownList { user, items, .. } = list;
        let depth = |at: usize| position(test, items[at].first_row) - top;
        let mut logged: Vec<usize> = (0..items.len()).collect();
        logged.sort_by(|&a, &b| depth(a).total_cmp(&depth(b)));
        if !logged.iter().all(|&at| depth(at) >= 0.0)
            || !logged.is_sorted_by(|&a, &b| depth(a) < depth(b))
        {
            return None;
        }
        let order = self.arranged(test, list, &scores, slate);
        let mut order = order.into_iter().filter(|&at| passing[items[at].item as usize]);
        let appeal = |at: usize| probabilities.as_ref().map_or(1.0, |chances| chances[at].into());
        let place = |at: usize| {
            let own = order.next();
            Some(Place {
                depth: depth(at) as usize,
                item: items[at].item,
                slot_probability: test.slot_probability(items[at].first_row as usize)?.into(),
                clicks: (items[at].grade > 0.0).into(),
                is_match: own == Some(at),
                appeals: [appeal(at), own.map_or(0.0, appeal)],
            })
        };
        let context = test.context.iter().filter(|it| self.roles().context.contains(&it.name));
        let context = context.filter_map(|column| {
            let value = list.rows().find_map(|row| column.values.get(row as usize))?;
            Some((column.name.clone(), value.to_owned()))
        });
        let context = context.filter(|_| self.blend().reads_descriptions()).collect();
        Some(Page {
            user: *user,
            context,
            places: logged.into_iter().map(place).collect::<Option<_>>()?,
        })
    }

    /// Holds `pages` against the lists of `recommend`.
    fn recommend_instead(&self, test: &Log, request: &Request, pages: &mut [Page]) -> Result<()> {
        let depths = pages.iter().flat_map(|page| &page.places).map(|place| place.depth);
        let k = depths.max().unwrap_or(0).min(MAX_DEPTH) + 1;
        pages.sort_by(|a, b| a.context.cmp(&b.context));
        pages.par_chunk_by_mut(|a, b| a.context == b.context).try_for_each(|pages| {
            let ask =
                self.ask(&Request { k, context: pages[0].context.clone(), ..request.clone() })?;
            let users = Vec::from_iter(pages.iter().map(|page| test.users.ids().text(page.user)));
            for (page, list) in pages.iter_mut().zip(ask.recommend(&users)) {
                for place in &mut page.places {
                    let own = list.entries.get(place.depth).map(|entry| entry.id);
                    place.is_match = own == Some(test.items.ids().text(place.item));
                    place.appeals = [1.0, own.is_some().into()];
                }
            }
            Ok(())
        })
    }
}

/// Whether lists were drawn from more items than they show. The mean inverse slot probability is
/// the number of items that a place could have had.
fn are_selections(pages: &[Page]) -> bool {
    let excess = |page: &Page| {
        let length = page.places.len() as f64;
        page.places.iter().map(|place| place.slot_probability.recip() - length).sum()
    };
    let (excess, error) = mean_and_error(&Vec::from_iter(pages.iter().map(excess)));
    // Chances that were rounded to a few digits err alike on every page.
    let rounding = pages.iter().map(|page| WEIGHT_SLACK * page.places.len().pow(2) as f64);
    excess > 3.0 * error + rounding.sum::<f64>() / pages.len() as f64
}

/// The clicks a list and the effective sample size, or why the log supports none.
fn estimate(pages: &[Page]) -> Result<(Estimate, f64), String> {
    let places = || pages.iter().flat_map(|page| &page.places);
    let weight = |place: &Place| if place.is_match { place.slot_probability.recip() } else { 0.0 };
    let (lists, rows) = (pages.len() as f64, places().count() as f64);
    let (weights, squares) =
        places().map(weight).fold((0.0, 0.0), |sum, it| (sum.0 + it, sum.1 + it * it));
    let size = weights * weights / squares.max(1.0);
    let clicks = size * places().map(|place| place.clicks).sum::<f64>() / rows;
    if clicks < LEAST_CLICKS {
        return Err(format!(
            "the rows that agree with the model are worth {size:.0}, with {clicks:.1} clicks to be \
             expected, and it takes {LEAST_CLICKS}; log more lists, or explore more"
        ));
    }
    let filled = |place: &Place| f64::from(place.appeals[1] > 0.0);
    let lack = |page: &Page| page.places.iter().map(|place| filled(place) - weight(place)).sum();
    let (lack, error) = mean_and_error(&Vec::from_iter(pages.iter().map(lack)));
    let wanted = places().map(filled).sum::<f64>();
    if lack.abs() > 3.0 * error + WEIGHT_SLACK * wanted / lists {
        return Err(format!(
            "the mean weight is {:.2} and not 1, so the model has items where the log's policy \
             never puts them, or the slot probabilities are not true ones",
            weights / wanted
        ));
    }

    let mut totals = HashMap::<usize, (f64, f64)>::default();
    for place in places() {
        let (clicks, appeals) = totals.entry(place.depth).or_default();
        (*clicks, *appeals) = (*clicks + place.clicks, *appeals + place.appeals[0]);
    }
    let value = |place: &Place| {
        let (clicks, appeals) = totals[&place.depth];
        let foreseen = (place.appeals[1] * clicks / appeals.max(f64::MIN_POSITIVE)).min(1.0);
        foreseen + weight(place) * (place.clicks - foreseen)
    };
    let values: Vec<f64> = pages.iter().map(|page| page.places.iter().map(value).sum()).collect();
    let by_user = pages.iter().map(|page| page.user).zip(values.iter().copied());
    let Estimate { value, low, high, groups } = bootstrap::mean(by_user).expect("there are pages");
    // A few heavy clicks make the variance, so it is least where the estimate is too low. As in
    // Wilson's interval, each end is judged by the variance that it would have.
    let shift = Z * Z * squares / weights / lists / 2.0;
    let reach = ((high - low) / 2.0).max(Z * mean_and_error(&values).1).hypot(shift);
    let (low, high) = ((value + shift - reach).max(0.0), (value + shift + reach).max(0.0));
    Ok((Estimate { value: value.max(0.0), low, high, groups }, size))
}

fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt() / count)
}
