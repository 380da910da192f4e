//! What a user did once, and which of their positives later actions leave standing.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::data::log::Log;
use crate::math::{Item, hash};

/// No positive counts more than this many times a typical one for having been rarely exposed.
const MAX_EXPOSURE_GAIN: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Action {
    pub time: i64,
    pub item: Item,
    pub detail: Detail,
}

/// All that a row says besides its user, item and time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Detail {
    /// Above 0 for a positive, below for a dislike, and 0 for a return or an action that is
    /// neither.
    pub grade: f32,
    /// From the grade and the exposure (Hu, Koren and Volinsky 2008). Repeats do not add to it.
    pub confidence: f32,
    /// As the user gave it. Repeats add up.
    pub weight: f32,
    /// Units; below 0 for a return.
    pub quantity: f32,
    /// A hash of the order, session or list; 0 without one.
    pub session: u32,
}

impl Detail {
    pub const PLAIN: Self =
        Self { grade: 1.0, confidence: 1.0, weight: 1.0, quantity: 1.0, session: 0 };
    /// Marks a row that was only shown, and so is no action.
    const SHOWN: Self = Self { grade: f32::NAN, ..Self::PLAIN };

    /// One for each row, unless all would be [`Self::PLAIN`] for want of columns.
    pub fn of_rows(log: &Log) -> Option<Vec<Self>> {
        let marks = log.sessions.as_ref().or(log.lists.as_ref());
        let numbers = [&log.grades, &log.weights, &log.quantities, &log.propensities];
        if marks.is_none() && numbers.iter().all(|column| column.is_none()) {
            return None;
        }
        let sessions: Vec<u32> = marks
            .iter()
            .flat_map(|marks| marks.ids().iter())
            .map(|id| hash(id) as u32 | 1)
            .collect();
        let usual = median_propensity(log);
        let of = |row: usize| {
            let (grade, weight) = (log.grade(row), log.weight(row));
            // Grades are an order, and may be counts in the thousands: they count by their
            // logarithm.
            let confidence = if grade > 1.0 { 1.0 + grade.ln() } else { grade };
            // The clipped inverse propensity (Saito 2020).
            let chance = log
                .propensities
                .as_ref()
                .map(|chances| chances[row])
                .filter(|&chance| chance >= 0.0);
            let exposure = chance.map_or(1.0, |chance| (usual / chance).min(MAX_EXPOSURE_GAIN));
            // Without a column of quantities, a negative weight is a return. A view has no units.
            let units = log.quantities.as_ref().map_or(weight, |units| units[row]);
            Self {
                grade: match () {
                    () if log.is_positive(row) => grade,
                    () if log.is_dislike(row) => -1.0,
                    () => 0.0,
                },
                confidence: confidence * exposure,
                weight,
                quantity: if units.is_nan() { 0.0 } else { units },
                session: marks
                    .and_then(|marks| sessions.get(marks.codes()[row] as usize))
                    .copied()
                    .unwrap_or(0),
            }
        };
        Some(
            (0..log.len())
                .into_par_iter()
                .map(|row| if log.is_action(row) { of(row) } else { Self::SHOWN })
                .collect(),
        )
    }

    pub fn is_action(&self) -> bool {
        !self.grade.is_nan()
    }
}

fn median_propensity(log: &Log) -> f32 {
    let known = log.propensities.iter().flatten().enumerate();
    let known = known.filter(|&(row, chance)| log.is_positive(row) && *chance > 0.0);
    let mut chances: Vec<f32> = known.map(|(_, &chance)| chance).collect();
    let middle = chances.len() / 2;
    if chances.is_empty() { 1.0 } else { *chances.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

impl Action {
    pub fn is_positive(&self) -> bool {
        self.detail.grade > 0.0
    }

    /// By item and then time. Within one time, what undoes a positive follows it.
    pub fn order(&self) -> (Item, i64, bool, [u32; 5]) {
        (self.item, self.time, !self.is_positive(), bytemuck::cast(self.detail))
    }
}

/// Where the actions on one item begin that nothing has undone. A dislike undoes all before it, and
/// so do returns that leave no unit. A lower grade, such as a view after a purchase, undoes
/// nothing.
pub(super) fn standing_from<'a>(actions: impl IntoIterator<Item = &'a Action>) -> usize {
    let (mut from, mut top_grade, mut units) = (0, 0.0, 0.0f64);
    for (at, &Action { detail: Detail { grade, quantity, .. }, .. }) in
        actions.into_iter().enumerate()
    {
        let quantity = f64::from(quantity);
        // Units that were only put in a cart were never there to be returned.
        if grade > top_grade {
            (top_grade, units) = (grade, quantity);
        } else if grade == top_grade && grade > 0.0 {
            units += quantity;
        } else if grade < 0.0 || (quantity < 0.0 && units + quantity < -1e-6 * quantity) {
            (from, top_grade, units) = (at + 1, 0.0, 0.0);
        } else if quantity < 0.0 {
            units += quantity;
        }
    }
    from
}
