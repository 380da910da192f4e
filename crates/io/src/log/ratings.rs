//! The scale of a column of ratings, which the bulk of them shows and no stray one moves.

use prefrank::{Message, message};
use serde::{Deserialize, Serialize};

use super::plan::RoleOptions;
use crate::cell::Column;
use crate::cell::number::{self, Marks, Number};
use crate::names::{is_plain_grade, is_rating};

/// Where scales usually end.
const TOPS: [f32; 3] = [5.0, 10.0, 100.0];

/// The distinct numbers of a column, rising, each with its number of rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally(Vec<(f32, usize)>);

impl FromIterator<(f32, usize)> for Tally {
    fn from_iter<I: IntoIterator<Item = (f32, usize)>>(counts: I) -> Self {
        let mut counts: Vec<_> = counts.into_iter().filter(|count| count.0.is_finite()).collect();
        counts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs = counts.chunk_by(|a, b| a.0 == b.0);
        Self(runs.map(|run| (run[0].0 + 0.0, run.iter().map(|count| count.1).sum())).collect())
    }
}

impl Tally {
    pub(super) fn of(column: &Column, marks: Marks) -> Self {
        let numbers = number::numbers(&column.distinct.texts(), marks).into_iter();
        let value = |(number, rows)| match number {
            Number::Value(value) => Some((value as f32, rows)),
            _ => None,
        };
        numbers.zip(column.counts()).filter_map(value).collect()
    }

    pub(super) fn counts(&self) -> impl DoubleEndedIterator<Item = (f32, usize)> {
        self.0.iter().copied()
    }

    fn rows(&self, test: impl Fn(f32) -> bool) -> usize {
        self.counts().filter(|count| test(count.0)).map(|count| count.1).sum()
    }

    /// Whether some rows pass `test`, and too few to be the bulk: one in fifty, or a lone one.
    fn is_rare(&self, test: impl Fn(f32) -> bool) -> bool {
        let (rows, all) = (self.rows(test), self.rows(|_| true));
        rows > 0 && (50 * rows <= all || (rows == 1 && all >= 10))
    }

    fn ends(&self) -> Option<(f32, f32)> {
        Some((self.0.first()?.0, self.0.last()?.0))
    }

    /// Whether the grades in a column of this `name` are ratings, unless a fit has settled that.
    pub(super) fn is_ratings(&self, name: &str, options: &RoleOptions) -> bool {
        let (roles, settled) =
            (options.merged(), options.fitted && options.given.grade_col.is_none());
        is_rating(name)
            || (!is_plain_grade(name)
                && (roles.rating_middle.is_some() || (!settled && self.looks_like_ratings())))
    }

    /// Mostly whole or half stars out of 5 or 10, of which a good share is high. Stages of a funnel
    /// end lower or are mostly 0, and counts are mostly low.
    pub(super) fn looks_like_ratings(&self) -> bool {
        let top = if self.is_rare(|value| value > 5.0) { 5.0 } else { 10.0 };
        let is_stars = |value: f32| (0.0..=top).contains(&value) && (2.0 * value).fract() == 0.0;
        let bulk: Self = self.counts().filter(|count| is_stars(count.0)).collect();
        let Some(((_, high), middle)) = bulk.ends().zip(bulk.middle()) else { return false };
        let (rows, rated) = (self.rows(|_| true), bulk.rows(|value| value > 0.0));
        // Out of 10, a 0 is often a row without a rating.
        let few_zeros = high == 10.0 || 4 * bulk.rows(|value| value == 0.0) < rows;
        (high == 5.0 || high == 10.0)
            && few_zeros
            && 5 * bulk.rows(|_| true) >= 4 * rows
            && 4 * bulk.rows(|value| value > middle) >= rated
    }

    /// The middle of the scale, unless all ratings are equal. A scale starts at 1 or below, so that
    /// a log of only fours and fives holds two kinds of liking.
    pub(super) fn middle(&self) -> Option<f32> {
        let (low, high) = self.ends().filter(|(low, high)| low < high)?;
        let in_use = |&value: &f32| value > 0.0 || !self.is_rare(|other| other <= value);
        let low = self.counts().map(|count| count.0).find(in_use).unwrap_or(low);
        Some(low.min(1.0).midpoint(high))
    }

    /// A rating that is off the scale of the others, or off the one whose `middle` is known.
    pub(super) fn stray(&self, middle: Option<f32>) -> Option<f32> {
        let (low, high) = self.ends()?;
        if let Some(middle) = middle {
            // Below 1.5 the scale may begin under 0, and its middle says nothing of its end.
            let top = TOPS.into_iter().find(|&top| top >= 2.0 * middle - 1.0);
            return top.filter(|&top| middle >= 1.5 && high > top).map(|_| high);
        }
        let past_a_top = TOPS.into_iter().any(|top| self.is_rare(|value| value > top));
        // Surveys write 99 for no answer, in any number of rows.
        let past_a_gap =
            matches!(self.0[..], [_, _, .., (next, _), _] if next >= 3.0 && high > 2.0 * next);
        let middle = self.middle()?;
        let leaves_few = 10 * self.rows(|value| value > middle) < self.rows(|value| value > 0.0);
        if past_a_top || past_a_gap || (leaves_few && self.0.len() > 2) {
            Some(high)
        } else {
            (low < -2.0 * high.abs().max(1.0) && high > 0.0).then_some(low)
        }
    }
}

/// Why a [stray](Tally::stray) rating is refused.
pub(super) fn off_scale(rating: f32) -> Message {
    message!(
        "the rating {rating} is off the scale of the others; correct it or remove the row. If the ",
        "column holds counts, give it as ",
        [weight_col],
        "; or give the lowest liking as ",
        [min_grade]
    )
}
