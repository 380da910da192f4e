//! What a log's own clicks say of its positions, whatever model is fitted or judged.
//!
//! It is the position-based click model: a click's chance is the item's appeal times the chance
//! that its place is looked at.

use super::{PositionCurve, filled};
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::rank::inputs::position_band;
use crate::rank::lists::{all_lists, first_position, position, user_logs};

/// An item's appeal starts from the mean, with the weight of this many clicks; a band of places,
/// from the band above.
const PRIOR_CLICKS: f64 = 2.0;
/// Rounds of estimating appeals and places in turn. Twice as many move no simulated curve by 0.01.
const ROUNDS: usize = 30;
/// Items move if this share of the variance of their log depth lies within each item.
const LEAST_MOVEMENT: f64 = 0.05;

/// A slot probability counts as at least this quantile of the log's, which bounds the weights.
const CLIPPED_SHARE: f64 = 0.01;
/// With fewer clicks on explored places, the noise of their curve outweighs the bias of the log's.
const LEAST_EXPLORED_CLICKS: f64 = 200.0;

struct Showing {
    item: usize,
    /// Below the top.
    depth: f32,
    band: usize,
    propensity: f32,
    is_clicked: bool,
    /// How much it counts toward the curve.
    weight: f64,
}

impl Showing {
    fn clicks(&self) -> f64 {
        if self.is_clicked { self.weight } else { 0.0 }
    }
}

pub(crate) struct PositionClicks {
    showings: Vec<Showing>,
    items: usize,
    first: f32,
    /// For each band of places, against the top.
    chances: Vec<f64>,
}

impl PositionClicks {
    /// `None` unless the log shows lists with positions and clicks.
    pub fn of(log: &Log) -> Option<Self> {
        Self::explored(log).or_else(|| Self::weighed(log, |_| 1.0))
    }

    /// From what exploration reveals, if that is enough. By inverse slot probabilities every item
    /// is as often at each place, so nothing that the old ranker knew passes for an effect of the
    /// place.
    pub fn explored(log: &Log) -> Option<Self> {
        let all = log.slot_probabilities.iter().flatten().copied();
        let mut chances: Vec<f32> = all.filter(|&chance| chance > 0.0 && chance < 1.0).collect();
        let at =
            (!chances.is_empty()).then_some((chances.len() as f64 * CLIPPED_SHARE) as usize)?;
        let least = *chances.select_nth_unstable_by(at, f32::total_cmp).1;
        let weight = |row| {
            let chance = log.slot_probability(row).filter(|&chance| chance < 1.0);
            chance.map_or(0.0, |chance| f64::from(least / chance).min(1.0))
        };
        let clicks = Self::weighed(log, weight)?;
        let clicked = clicks.showings.iter().filter(|it| it.is_clicked).map(|it| it.weight);
        let (sum, squares) = clicked.fold((0.0, 0.0), |all, it| (all.0 + it, all.1 + it * it));
        // Where hardly anything is explored, the weights are alike and say nothing.
        (least < 0.5 && sum * sum >= LEAST_EXPLORED_CLICKS * squares).then_some(clicks)
    }

    fn weighed(log: &Log, weight: impl Fn(usize) -> f64) -> Option<Self> {
        if !log.shows_lists() || !filled(&log.positions) {
            return None;
        }
        let first = first_position(log)?;
        let (timelines, mut showings) = (Timelines::of(log), Vec::new());
        for item in all_lists(&user_logs(log, &timelines, false)).flat_map(|list| &list.items) {
            let depth = position(log, item.first_row) - first;
            let propensity = log
                .propensities
                .as_ref()
                .map_or(f32::NAN, |column| column[item.first_row as usize]);
            showings.extend(position_band(depth).map(|band| Showing {
                item: item.item as usize,
                depth,
                band,
                propensity,
                is_clicked: item.grade > 0.0,
                weight: weight(item.first_row as usize),
            }));
        }
        let chances = vec![1.0; showings.iter().map(|showing| showing.band).max()? + 1];
        let mut clicks = Self { showings, items: log.items.ids().len(), first, chances };
        clicks.showings.iter().any(|showing| showing.clicks() > 0.0).then(|| {
            (0..ROUNDS).for_each(|_| clicks.improve());
            clicks
        })
    }

    /// Each item's clicks and summed exposure, with the prior's.
    fn totals(&self, exposure: impl Fn(&Showing) -> f64) -> Vec<(f64, f64)> {
        let mut totals = vec![(0.0, 0.0); self.items];
        for showing in &self.showings {
            let (clicks, exposed) = &mut totals[showing.item];
            (*clicks, *exposed) =
                (*clicks + showing.clicks(), *exposed + showing.weight * exposure(showing));
        }
        let (clicks, exposed) =
            totals.iter().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        totals
            .iter()
            .map(|own| (own.0 + PRIOR_CLICKS, own.1 + PRIOR_CLICKS * exposed / clicks))
            .collect()
    }

    fn improve(&mut self) {
        let appeals: Vec<f64> = self
            .totals(|showing| self.chances[showing.band])
            .into_iter()
            .map(|(clicks, exposed)| clicks / exposed)
            .collect();
        let mut bands = vec![(0.0, 0.0); self.chances.len()];
        for showing in &self.showings {
            let (clicks, expected) = &mut bands[showing.band];
            (*clicks, *expected) =
                (*clicks + showing.clicks(), *expected + showing.weight * appeals[showing.item]);
        }
        let mut above = 1.0;
        for (chance, (clicks, expected)) in self.chances.iter_mut().zip(bands) {
            above = (clicks + PRIOR_CLICKS) / (expected + PRIOR_CLICKS / above);
            *chance = above;
        }
        let top = self.chances[0];
        self.chances.iter_mut().for_each(|chance| *chance /= top);
    }

    pub fn curve(&self) -> PositionCurve {
        let bands = (0..PositionCurve::MOST_POSITIONS)
            .map_while(|depth| self.chances.get(position_band(depth as f32)?));
        PositionCurve { first: self.first, chances: bands.map(|&chance| chance as f32).collect() }
    }

    /// The log likelihood of the clicks as Poisson counts, with each item's appeal integrated out.
    fn likelihood(&self, exposure: impl Fn(&Showing) -> f64) -> f64 {
        let mean = self.showings.iter().map(&exposure).sum::<f64>() / self.showings.len() as f64;
        let clicked = self
            .showings
            .iter()
            .filter(|showing| showing.is_clicked)
            .map(|showing| showing.weight * (exposure(showing) / mean).ln());
        let items = self
            .totals(|showing| exposure(showing) / mean)
            .into_iter()
            .map(|(clicks, exposed)| clicks * exposed.ln());
        clicked.sum::<f64>() - items.sum::<f64>()
    }

    /// Whether the propensities are clearly not the chances of being looked at: they explain under
    /// half of what positions do.
    pub fn contradict_propensities(&self) -> bool {
        let by_place = |showing: &Showing| self.chances[showing.band];
        let given = self.likelihood(|showing| {
            if showing.propensity > 0.0 { showing.propensity.into() } else { by_place(showing) }
        });
        let flat = self.likelihood(|_| 1.0);
        // The curve was fitted to these clicks, and gains about a half for each band by that alone.
        given < ((self.likelihood(by_place) + flat) / 2.0).max(flat) - self.chances.len() as f64
    }

    /// Whether items come at different places, so that a place's effect can be told from their
    /// appeal.
    pub fn items_move(&self) -> bool {
        let mut sums = vec![[0.0; 3]; self.items];
        for showing in &self.showings {
            let depth = f64::from(showing.depth.ln_1p());
            sums[showing.item]
                .iter_mut()
                .zip([1.0, depth, depth * depth])
                .for_each(|(sum, term)| *sum += term);
        }
        let scatter = |[count, sum, squares]: [f64; 3]| squares - sum * sum / count.max(1.0);
        let all =
            sums.iter().fold([0.0; 3], |all, own| std::array::from_fn(|at| all[at] + own[at]));
        sums.into_iter().map(scatter).sum::<f64>() > LEAST_MOVEMENT * scatter(all)
    }
}
