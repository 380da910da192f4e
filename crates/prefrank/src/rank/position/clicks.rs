//! What a log's own clicks say of its positions, whatever model is fitted or judged.
//!
//! It is the position-based click model: a click's chance is the item's appeal times the chance
//! that its place is looked at.

use super::{PositionCurve, filled};
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::rank::inputs::position_band;
use crate::rank::lists::{position, user_logs};

/// An item's appeal starts from the mean, with the weight of this many clicks; a band of places,
/// from the band above.
const PRIOR_CLICKS: f64 = 2.0;
/// Rounds of estimating appeals and places in turn. Twice as many move no simulated curve by 0.01.
const ROUNDS: usize = 30;
/// Items move if this share of the variance of their log depth lies within each item.
const LEAST_MOVEMENT: f64 = 0.05;

struct Showing {
    item: usize,
    /// Below the top.
    depth: f32,
    band: usize,
    propensity: f32,
    is_clicked: bool,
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
        if !log.shows_lists() || !filled(&log.positions) {
            return None;
        }
        let first =
            log.positions.iter().flatten().copied().filter(|at| at.is_finite()).reduce(f32::min)?;
        let (timelines, mut showings) = (Timelines::of(log), Vec::new());
        for item in user_logs(log, &timelines, false)
            .iter()
            .flat_map(|user_log| &user_log.lists)
            .flat_map(|list| &list.items)
        {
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
            }));
        }
        let chances = vec![1.0; showings.iter().map(|showing| showing.band).max()? + 1];
        let mut clicks = Self { showings, items: log.items.ids().len(), first, chances };
        clicks.showings.iter().any(|showing| showing.is_clicked).then(|| {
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
                (*clicks + f64::from(u8::from(showing.is_clicked)), *exposed + exposure(showing));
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
            (*clicks, *expected) = (
                *clicks + f64::from(u8::from(showing.is_clicked)),
                *expected + appeals[showing.item],
            );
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
            .map(|showing| (exposure(showing) / mean).ln());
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
