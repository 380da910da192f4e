//! The time that a log covers, apart from stray times such as 1970 or 2099. No clock is read.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Columns, Log};
use crate::{Observer, Result};

const DAY: i64 = 86_400_000_000;
/// At most one time in this many, at either end, can be a stray.
const FEW: usize = 20;
/// Sites pause for weeks, so no shorter silence parts a stray from the rest.
const LEAST_GAP: i64 = 90 * DAY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeSpan {
    pub first: i64,
    pub last: i64,
    /// A time further than this from the span is a stray.
    gap: i64,
}

impl TimeSpan {
    /// The middle nine tenths of `times`, and all that follows on from them with no longer silence
    /// than their own length.
    pub fn of(mut times: Vec<i64>) -> Option<Self> {
        let (few, count) =
            (times.len().div_ceil(FEW).min(times.len().checked_sub(1)? / 3), times.len());
        let (rest, &mut last, late) = times.select_nth_unstable(count - 1 - few);
        let (early, first) = match rest.len() > few {
            true => {
                let (early, &mut first, _) = rest.select_nth_unstable(few);
                (early, first)
            }
            false => (rest, last),
        };
        let mut span = Self { first, last, gap: last.saturating_sub(first).max(LEAST_GAP) };
        early.par_sort_unstable_by(|a, b| b.cmp(a));
        late.par_sort_unstable();
        span.reach(early.iter().chain(&*late).copied());
        Some(span)
    }

    /// Grows to hold each of `times` that is near enough by then.
    pub fn reach(&mut self, times: impl Iterator<Item = i64>) {
        for time in times {
            if (self.first.saturating_sub(self.gap)..=self.last.saturating_add(self.gap))
                .contains(&time)
            {
                (self.first, self.last) = (self.first.min(time), self.last.max(time));
            }
        }
    }

    /// A stray is taken for the oldest event, where it has the least say.
    pub fn mended(mut self, time: i64) -> i64 {
        self.reach([time].into_iter());
        if (self.first..=self.last).contains(&time) { time } else { self.first }
    }

    pub fn is_far_ahead(self, time: i64) -> bool {
        time > self.last.saturating_add(self.gap)
    }
}

impl Log {
    /// The span of what users did, if the log has times.
    pub(crate) fn span(&self) -> Option<TimeSpan> {
        let times = self.times.as_ref()?.iter().enumerate();
        TimeSpan::of(times.filter(|&(row, _)| self.is_action(row)).map(|(_, &time)| time).collect())
    }

    /// The log with its times outside `span` mended, which `observer` is told of.
    pub(crate) fn within(
        &self,
        span: Option<TimeSpan>,
        observer: &dyn Observer,
    ) -> Result<Cow<'_, Self>> {
        let Some((span, times)) = span.zip(self.times.as_ref()) else {
            return Ok(Cow::Borrowed(self));
        };
        let mut strays = (0..self.len()).filter(|&row| span.mended(times[row]) != times[row]);
        let Some(row) = strays.next() else { return Ok(Cow::Borrowed(self)) };
        let [user, item] =
            [&self.users, &self.items].map(|labels| labels.get(row).unwrap_or_default());
        let (year, count) = (year(times[row]), 1 + strays.count());
        observer.notice(&format!(
            "stray times, far outside the log's span, count as its oldest: {count}, such as the \
             year {year} for user {user:?} and item {item:?}"
        ));
        let times = Some(times.iter().map(|&time| span.mended(time)).collect());
        Self::new(Columns { times, ..self.clone().into_columns() }).map(Cow::Owned)
    }
}

/// By the Gregorian calendar's mean year, so a day off at most; New Year's Day is right.
pub(crate) fn year(time: i64) -> i64 {
    1970 + ((time / DAY + 2) as f64 / 365.2425).floor() as i64
}
