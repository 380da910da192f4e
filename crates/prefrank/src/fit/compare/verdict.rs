use serde::Serialize;

use super::Contender;
use crate::eval::Figure;

/// Which model did best by one metric, and whether chance could explain that.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The best model's figure.
    pub best: Figure,
    /// The next best one's.
    pub second: Figure,
    /// The first less the second, with a paired interval.
    pub lead: Figure,
}

impl Verdict {
    /// By NDCG and, if the log shows lists, by the figure that their order is judged by.
    pub(super) fn all(contenders: &[Contender]) -> Vec<Self> {
        let of_lists =
            contenders.iter().map(|it| crate::eval::list_yardstick(&it.figures, &it.name));
        let of_catalogue = contenders.iter().map(|it| it.figure("ndcg"));
        [Self::of(of_catalogue.flatten().collect()), Self::of(of_lists.flatten().collect())]
            .into_iter()
            .flatten()
            .collect()
    }

    fn of(mut figures: Vec<&Figure>) -> Option<Self> {
        figures.sort_by(|a, b| b.value.total_cmp(&a.value));
        let [best, second, ..] = figures[..] else { return None };
        Some(Self { best: best.clone(), second: second.clone(), lead: best.less(second)? })
    }
}
