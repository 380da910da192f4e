//! The figures of one list against one user's test items.

/// Where the test items fell in a list cut at `k`.
#[derive(Clone, Debug)]
pub(crate) struct Hits {
    /// Counted from 0, rising.
    pub places: Vec<usize>,
    /// The number of test items, those that no list could hold included.
    pub wanted: usize,
    pub k: usize,
}

/// What a hit is worth to NDCG at a place counted from 0.
pub(crate) fn discount(place: usize) -> f64 {
    1.0 / (place as f64 + 2.0).log2()
}

impl Hits {
    /// `targets` are in order, and may be fewer than `wanted`.
    pub fn new<T: Ord>(
        list: impl IntoIterator<Item = T>,
        targets: &[T],
        wanted: usize,
        k: usize,
    ) -> Self {
        let hits =
            list.into_iter().enumerate().filter(|(_, item)| targets.binary_search(item).is_ok());
        Self { places: hits.map(|(place, _)| place).collect(), wanted, k }
    }

    pub fn recall(&self) -> f64 {
        self.places.len() as f64 / self.wanted as f64
    }

    pub fn precision(&self) -> f64 {
        self.places.len() as f64 / self.k as f64
    }

    pub fn hit_rate(&self) -> f64 {
        f64::from(!self.places.is_empty())
    }

    pub fn reciprocal_rank(&self) -> f64 {
        self.places.first().map_or(0.0, |&place| 1.0 / (place + 1) as f64)
    }

    pub fn ndcg(&self) -> f64 {
        let ideal: f64 = (0..self.wanted.min(self.k)).map(discount).sum();
        self.places.iter().fold(0.0, |sum, &place| sum + discount(place)) / ideal
    }

    pub fn average_precision(&self) -> f64 {
        let precisions =
            self.places.iter().zip(1..).map(|(&place, hits)| f64::from(hits) / (place + 1) as f64);
        precisions.fold(0.0, |sum, precision| sum + precision) / self.wanted.min(self.k) as f64
    }
}

/// The share of items that are in some list, and the Gini index of how often each is.
pub(crate) fn coverage_and_gini(exposures: &[u32]) -> [f64; 2] {
    let mut shown: Vec<u32> = exposures.iter().copied().filter(|&count| count > 0).collect();
    shown.sort_unstable();
    let (items, unshown) = (exposures.len() as f64, exposures.len() - shown.len());
    let total: f64 = shown.iter().map(|&count| f64::from(count)).sum();
    let ranked = shown.iter().zip(unshown + 1..);
    let spread: f64 =
        ranked.map(|(&count, rank)| (2.0 * rank as f64 - items - 1.0) * f64::from(count)).sum();
    [shown.len() as f64 / items, if total > 0.0 { spread / (items * total) } else { 0.0 }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_figure_has_its_worked_value() {
        // Three test items, two of them at ranks 2 and 4 of five.
        let hits = Hits::new(['x', 'b', 'y', 'a', 'z'], &['a', 'b', 'c'], 3, 5);
        assert_eq!((hits.recall(), hits.precision(), hits.hit_rate()), (2.0 / 3.0, 0.4, 1.0));
        assert_eq!(hits.average_precision(), (1.0 / 2.0 + 2.0 / 4.0) / 3.0);
        assert!((hits.ndcg() - (0.630_930 + 0.430_677) / (1.0 + 0.630_930 + 0.5)).abs() < 1e-6);
    }

    #[test]
    fn gini_is_zero_for_even_exposure_and_rises_as_it_narrows() {
        assert_eq!(coverage_and_gini(&[2, 2, 2, 2]), [1.0, 0.0]);
        assert_eq!(coverage_and_gini(&[0, 8, 0, 0]), [0.25, 0.75]);
        assert_eq!(coverage_and_gini(&[3, 0, 1, 0]), [0.5, 0.625]);
    }
}
