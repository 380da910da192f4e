use crate::data::log::Log;

/// No positive counts more than this many times a typical one for having been rarely exposed.
const MAX_EXPOSURE_GAIN: f32 = 5.0;

/// Turns a positive's grade, weight and propensity into the one weight that training sees.
pub(super) struct Confidence<'a> {
    log: &'a Log,
    median_propensity: f32,
}

impl<'a> Confidence<'a> {
    /// `None` where the log has no column that could tell positives apart.
    pub fn new(log: &'a Log) -> Option<Self> {
        let known = log.propensities.iter().flatten().enumerate();
        let known = known.filter(|&(row, chance)| log.is_positive(row) && *chance > 0.0);
        let mut chances: Vec<f32> = known.map(|(_, &chance)| chance).collect();
        let middle = chances.len() / 2;
        let median = (!chances.is_empty())
            .then(|| *chances.select_nth_unstable_by(middle, f32::total_cmp).1);
        let graded = log.grades.is_some() || log.weights.is_some() || median.is_some();
        graded.then_some(Self { log, median_propensity: median.unwrap_or(1.0) })
    }

    /// The weight of a pair from its positive rows, if it has any.
    pub fn of(&self, rows: &mut [usize]) -> Option<f32> {
        let log = self.log;
        let grade = rows.iter().map(|&row| log.grade(row)).reduce(f32::max)?;
        // Grades are an order, and may be counts in the thousands: they pull by their logarithm.
        let pull = if grade > 1.0 { 1.0 + grade.ln() } else { grade };
        let exposure = rows.iter().map(|&row| self.exposure_gain(row)).fold(f32::MAX, f32::min);
        // Repeats add up only where the user gave weights; sorted, so that the sum repeats.
        let weight = log.weights.as_ref().map_or(1.0, |weights| {
            rows.sort_unstable_by(|&a, &b| weights[a].total_cmp(&weights[b]));
            rows.iter().map(|&row| weights[row]).sum()
        });
        Some((pull * exposure * weight).clamp(f32::MIN_POSITIVE, f32::MAX))
    }

    /// The clipped inverse propensity (Saito 2020), relative to the median.
    fn exposure_gain(&self, row: usize) -> f32 {
        match self.log.propensities.as_ref().map(|chances| chances[row]) {
            Some(chance) if chance >= 0.0 => {
                (self.median_propensity / chance).min(MAX_EXPOSURE_GAIN)
            }
            _ => 1.0,
        }
    }
}
