//! How long lists are likely to be used, where the user does not say.

use super::{Interaction, Interactions};

/// Times are in microseconds.
pub(crate) const SECOND: i64 = 1_000_000;
/// Seconds that a job might be scheduled by, up to a week.
const USUAL: [u64; 9] = [1, 10, 60, 300, 900, 3600, 14_400, 86_400, 604_800];
/// A log should span this many horizons, so that a second stage has periods to learn from.
const LEAST_PERIODS: u64 = 12;
/// Medians are of about this many events.
const SAMPLE: usize = 100_000;
/// More events than nearly any visit to a shop has.
const LONG_SITTING: usize = 30;

impl Interactions {
    /// The longest usual horizon that the log has enough of, and that its items outlive; but no
    /// shorter than its clock's step. `None` without events at different times.
    pub fn likely_horizon(&self) -> Option<u64> {
        let events = self.times.as_ref().and(self.events.as_ref())?.positives.values();
        let mut born = vec![i64::MAX; self.items];
        for event in events {
            born[event.item.at()] = event.time.min(born[event.item.at()]);
        }
        let (first, last) = (*born.iter().min()?, events.iter().map(|event| event.time).max()?);
        if first == last {
            return None;
        }
        if self.times_are_an_order() {
            // So long that nothing fades.
            return Some((last.abs_diff(first) / SECOND as u64).clamp(1, 1 << 30) * 64);
        }
        let mut sample: Vec<_> = events.iter().step_by(events.len().div_ceil(SAMPLE)).collect();
        sample.sort_unstable_by_key(|event| event.time);
        // The later half stands for today's pace.
        let later = &sample[sample.len() / 2..];
        let span = (2 * last.abs_diff(later[0].time) / SECOND as u64).max(1);
        let mut ages: Vec<u64> =
            later.iter().map(|event| event.time.abs_diff(born[event.item.at()])).collect();
        let age = *ages.select_nth_unstable(later.len() / 2).1 / SECOND as u64;
        let steps = sample.array_windows().map(|[a, b]| b.time.abs_diff(a.time) / SECOND as u64);
        let step = steps.filter(|&step| step > 0).min().unwrap_or(1);

        let at_least =
            |seconds| USUAL.into_iter().find(|&usual| usual >= seconds).unwrap_or(seconds);
        let fitting = USUAL.into_iter().rfind(|&usual| usual * LEAST_PERIODS <= span).unwrap_or(1);
        Some(fitting.min(at_least(age)).max(at_least(step)))
    }

    /// Whether times count each user's own events: most of those with several start at the very
    /// first time, and go on in equal steps.
    pub fn times_are_an_order(&self) -> bool {
        let Some(events) = &self.events else { return false };
        let first = events.positives.rows().filter_map(|row| Some(row.first()?.time)).min();
        let steps = |row: &[Interaction]| {
            Some((
                row[0].time,
                row.get(1)?.time.abs_diff(row[0].time),
                row[row.len() - 1].time.abs_diff(row[0].time),
                row.len() as u64,
            ))
        };
        let several = events.positives.rows().filter(|row| row.len() > 1).filter_map(steps);
        let counting = several.clone().filter(|&(start, step, span, events)| {
            Some(start) == first && step > 0 && step <= SECOND as u64 && span < 2 * step * events
        });
        2 * counting.count() > several.count()
    }

    /// Whether most positives come in one long sitting a user, as ratings of past experiences do.
    pub fn are_entered_at_once(&self) -> bool {
        let Some((events, horizon)) = self.events.as_ref().zip(self.horizon) else { return false };
        let at_once = |row: &[Interaction]| {
            row.partition_point(|event| event.time.abs_diff(row[0].time) / SECOND as u64 <= horizon)
        };
        let sittings =
            events.positives.rows().map(at_once).filter(|&events| events >= LONG_SITTING);
        2 * sittings.sum::<usize>() > self.positives()
    }
}
