//! Inputs that were themselves learnt. In training they come from a fold without the list.

use bytemuck::{Pod, Zeroable};

use super::{Dense, PARTS, Part, damped, flag, mean};
use crate::rank::retrieval::Scores;

/// In how many sessions an item was shown, was liked, and reached the top grade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::rank) struct Tally(pub [u32; 3]);

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }
}

/// Something for each item of one list.
pub(in crate::rank) struct Fitted {
    pub linear: Vec<[f32; PARTS]>,
    pub tallies: Vec<Tally>,
    /// `None` where retrieval has only popularity to go by, which the tallies cover.
    pub retrieval: Option<Scores>,
}

impl Fitted {
    /// The linear score that the network adds to.
    pub fn base(&self) -> Vec<f32> {
        self.linear.iter().map(|parts| parts.iter().sum()).collect()
    }

    /// Scores are given relative to the list, so that they mean the same after the final fit.
    pub fn describe(&self, dense: &mut Dense) {
        for part in [Part::Item, Part::General, Part::Context, Part::Personal] {
            let score = |place: usize| self.linear[place][part as usize];
            let middle = mean((0..dense.items).map(score));
            dense.each(|place| score(place) - middle);
        }
        for count in 0..3 {
            dense.each(|place| damped(self.tallies[place].0[count] as f32));
        }
        let (retrieved, items) = (|place: usize| self.retrieval.as_ref()?[place], dense.items);
        let known = || (0..items).filter_map(retrieved);
        let middle = mean(known());
        let spread = mean(known().map(|score| (score - middle).powi(2))).sqrt();
        // The floor keeps rounding noise among equal scores from being blown up.
        let spread = spread.max(1e-3 * middle.abs()).max(1e-12);
        dense.each(|place| retrieved(place).map_or(0.0, |score| (score - middle) / spread));
        dense.each(|place| flag(retrieved(place).is_some()));
    }
}
