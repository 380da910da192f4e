//! The figures of one ordered list.

use crate::math::metrics::discount;

/// An item at its place in an ordered list.
#[derive(Clone, Copy)]
pub(super) struct RankedItem {
    pub grade: f32,
    pub score: f32,
    /// Its inverse propensity.
    pub weight: f32,
}

/// A numerator and a denominator, to be summed over lists. A list with nothing to say is 0 over 0.
pub(super) type Share = (f64, f64);

/// NDCG with the grade as the gain; a dislike gains nothing.
pub(super) fn ndcg(list: &[RankedItem], k: usize) -> Share {
    let dcg = |gains: &[f64]| -> f64 {
        gains.iter().zip(0..k).map(|(gain, at)| gain * discount(at)).sum()
    };
    let mut gains: Vec<f64> = list.iter().map(|item| item.grade.max(0.0).into()).collect();
    let reached = dcg(&gains);
    gains.sort_unstable_by(|a, b| b.total_cmp(a));
    if gains.first().is_some_and(|&best| best > 0.0) {
        (reached / dcg(&gains), 1.0)
    } else {
        (0.0, 0.0)
    }
}

/// The reciprocal rank of the first click or better.
pub(super) fn reciprocal_rank(list: &[RankedItem]) -> Share {
    let first = list.iter().position(|item| item.grade > 0.0);
    first.map_or((0.0, 0.0), |first| (1.0 / (first + 1) as f64, 1.0))
}

/// The share of pairs of unequal grades that are in the right order; equal scores count half.
pub(super) fn pairwise_accuracy(list: &[RankedItem]) -> Share {
    let mut list = list.to_vec();
    list.sort_unstable_by(|a, b| a.grade.total_cmp(&b.grade));
    let (mut lower, mut right, mut pairs) = (Vec::new(), 0.0, 0.0);
    for level in list.chunk_by(|a, b| a.grade == b.grade) {
        for RankedItem { score, .. } in level {
            let (below, tied) =
                (lower.partition_point(|at| at < score), lower.partition_point(|at| at <= score));
            (right, pairs) = (right + (below + tied) as f64 / 2.0, pairs + lower.len() as f64);
        }
        lower.extend(level.iter().map(|item| item.score));
        lower.sort_by(f32::total_cmp);
    }
    if pairs > 0.0 { (right / pairs, 1.0) } else { (0.0, 0.0) }
}

/// The mean discount of a click, each weighed by its inverse propensity (Joachims et al. 2017).
pub(super) fn weighted_dcg(list: &[RankedItem], k: usize) -> Share {
    let clicks = list.iter().enumerate().filter(|(_, item)| item.grade > 0.0);
    clicks.fold((0.0, 0.0), |(gain, total), (at, item)| {
        let weight = f64::from(item.weight);
        (gain + if at < k { weight * discount(at) } else { 0.0 }, total + weight)
    })
}

/// Items are sorted into this many bins of about equal size by their probability.
const BINS: usize = 10;

/// Each unit's items, and its predicted less its real clicks, in each bin.
pub(super) struct Reliability(Vec<[(f64, f64); BINS]>);

impl Reliability {
    /// Takes the probabilities in each unit, such as a session, and whether each item was clicked.
    pub fn of(lists: &[Vec<(f32, bool)>]) -> Self {
        let mut all: Vec<f32> = lists.iter().flatten().map(|item| item.0).collect();
        all.sort_unstable_by(f32::total_cmp);
        let floors: Vec<f32> = (1..BINS).map(|bin| all[all.len() * bin / BINS]).collect();
        let bins = |list: &Vec<(f32, bool)>| {
            let mut bins = [(0.0, 0.0); BINS];
            for &(chance, clicked) in list {
                let bin = &mut bins[floors.partition_point(|&floor| floor <= chance)];
                *bin = (bin.0 + 1.0, bin.1 + f64::from(chance) - f64::from(clicked));
            }
            bins
        };
        Self(lists.iter().map(bins).collect())
    }

    /// The expected calibration error, with each unit taken a number of times.
    pub fn error(&self, taken: &dyn Fn(usize) -> u32) -> f64 {
        let (mut items, mut excess) = (0.0, [0.0; BINS]);
        for (at, list) in self.0.iter().enumerate() {
            let times = f64::from(taken(at));
            for (excess, bin) in excess.iter_mut().zip(list) {
                (items, *excess) = (items + times * bin.0, *excess + times * bin.1);
            }
        }
        excess.iter().map(|excess| excess.abs()).sum::<f64>() / items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_figure_has_its_worked_value() {
        let list = [(0.0, 4.0, 1.0), (1.0, 3.0, 2.0), (-1.0, 3.0, 1.0), (3.0, 1.0, 6.0)];
        let list = list.map(|(grade, score, weight)| RankedItem { grade, score, weight });
        let (second, fourth) = (0.630_930, 0.430_677);
        assert!((ndcg(&list, 4).0 - (second + 3.0 * fourth) / (3.0 + second)).abs() < 1e-6);
        assert!((ndcg(&list, 2).0 - second / (3.0 + second)).abs() < 1e-6);
        assert_eq!(reciprocal_rank(&list), (0.5, 1.0));
        // Of six pairs, shown over disliked is right, and clicked over disliked is a tie.
        assert_eq!(pairwise_accuracy(&list), (1.5 / 6.0, 1.0));
        let (gain, total) = weighted_dcg(&list, 3);
        assert!((gain - 2.0 * second).abs() < 1e-6 && total == 8.0);
        assert_eq!([ndcg(&list[..1], 4), pairwise_accuracy(&list[..1])], [(0.0, 0.0); 2]);
    }

    #[test]
    fn errors_of_opposite_sign_in_two_bins_do_not_cancel() {
        let lists = [vec![(0.25, true), (0.75, false)], vec![(0.25, false), (0.75, true)]];
        assert_eq!(Reliability::of(&lists).error(&|_| 1), 0.25);
    }
}
