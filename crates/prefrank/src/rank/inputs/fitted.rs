//! Inputs that were themselves learnt. In training they come from a fold without the list.

use bytemuck::{Pod, Zeroable};

use super::{COMPONENTS, Component, NamedInputs, damped, flag, mean};
use crate::rank::first_stage::Scores;

/// In how many sessions an item was shown, was liked, and reached the top grade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::rank) struct ItemCounts(pub [u32; 3]);

impl ItemCounts {
    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }
}

/// Something for each item of one list.
pub(in crate::rank) struct Fitted {
    pub linear: Vec<[f32; COMPONENTS]>,
    pub tallies: Vec<ItemCounts>,
    /// `None` where retrieval has only popularity to go by, which the counts cover.
    pub first_stage: Option<Scores>,
}

impl Fitted {
    /// The linear score that the network adds to.
    pub fn base(&self) -> Vec<f32> {
        self.linear.iter().map(|parts| parts.iter().sum()).collect()
    }

    /// Scores are given relative to the list, so that they mean the same after the final fit.
    pub fn describe(&self, dense: &mut NamedInputs) {
        let items = self.linear.len();
        for (name, part) in [
            ("item", Component::Item),
            ("attribute", Component::General),
            ("context", Component::Context),
            ("personal", Component::Personal),
        ] {
            let score = |place: usize| self.linear[place][part as usize];
            let middle = mean((0..items).map(score));
            dense.each(format_args!("linear_{name}_score"), |place| score(place) - middle);
        }
        for (count, name) in ["shown", "liked", "at_top_grade"].into_iter().enumerate() {
            dense.each(format_args!("item_sessions_{name}"), |place| {
                damped(self.tallies[place].0[count] as f32)
            });
        }
        let retrieved = |place: usize| self.first_stage.as_ref()?[place];
        let known = || (0..items).filter_map(retrieved);
        let middle = mean(known());
        let spread = mean(known().map(|score| (score - middle).powi(2))).sqrt();
        // The floor keeps rounding noise among equal scores from being blown up.
        let spread = spread.max(1e-3 * middle.abs()).max(1e-12);
        dense.each("recommend_score", |place| {
            retrieved(place).map_or(0.0, |score| (score - middle) / spread)
        });
        dense.each("recommend_knows_item", |place| flag(retrieved(place).is_some()));
    }
}
