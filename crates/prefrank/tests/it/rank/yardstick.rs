//! Models of shown lists are judged alike.

use std::time::Duration;

use prefrank::settings::{ModelKind, Validation};
use prefrank::{Compare, Figure, Fit, Log, PositionBias, Settings, Silent, Split};

use super::pages::*;
use super::{changed, figure, with_position_feature};

const VISITORS: Visitors = Visitors { bias: 1.0, ..Visitors::PLAIN };
const DCG: &str = "list_weighted_dcg@20";

/// The old ranker sorts by something that visitors ignore, and by chance as much as `shuffled`
/// says.
fn log(pages: std::ops::Range<usize>, items: usize, shuffled: f32) -> Log {
    let page = |number: usize| {
        let mut items = ten_of(items, number);
        let key = |item: &usize| noise(5000 + item) + shuffled * noise(number * 1000 + item);
        items.sort_by(|a, b| key(a).total_cmp(&key(b)));
        Page {
            number,
            items: items.into_iter().map(|item| shown(item, 0.45 + 0.35 * noise(item))).collect(),
            ..Page::default()
        }
    };
    VISITORS.log(&pages.map(page).collect::<Vec<_>>())
}

#[test]
fn one_curve_grades_all_and_the_unbiased_model_wins() {
    let (train, test) = (log(0..3000, 100, 0.5), with_position_feature(&log(3000..6000, 100, 0.5)));
    let [fair, copying] = [&train, &with_position_feature(&train)]
        .map(|log| Fit::new(log).settings(quickest()).run().unwrap());
    assert_eq!(
        figure(&fair, &test, "logged_order", DCG),
        figure(&copying, &test, "logged_order", DCG)
    );
    assert!(figure(&copying, &test, "", "list_ndcg@20") > figure(&fair, &test, "", "list_ndcg@20"));
    let mut figures = fair.evaluate_versus(&copying, &test, &Default::default(), &Silent).unwrap();
    assert!(
        figures
            .iter()
            .any(|figure| figure.model == "difference" && figure.metric == DCG && figure.low > 0.0)
    );
    figures.retain(|figure| figure.metric.starts_with("list"));
    assert!(Figure::check_no_worse(&figures).is_ok());
}

#[test]
fn propensities_are_taken_only_where_they_follow_the_clicks_and_positions_cannot() {
    let with = |log: &Log, chance: fn(usize, f32) -> f32| {
        changed(log, |columns| {
            columns.propensities = Some(
                log.positions
                    .iter()
                    .flatten()
                    .enumerate()
                    .map(|(row, &at)| chance(row, at))
                    .collect(),
            )
        })
    };
    let looked_at = |_: usize, at: f32| 1.0 / at;
    let of_slot = |row: usize, _: f32| if row.is_multiple_of(11) { 0.01 } else { 0.91 };
    let fitted = |log: &Log| Fit::new(log).settings(quickest()).run().unwrap();
    let (moving, fixed, test) =
        (log(0..2000, 100, 0.5), log(0..2000, 10, 0.0), log(2000..4000, 100, 0.5));
    assert_eq!(fitted(&with(&moving, looked_at)).position_bias(), Some(PositionBias::Term));
    assert_eq!(fitted(&with(&fixed, looked_at)).position_bias(), Some(PositionBias::Weights));
    let model = fitted(&with(&moving, of_slot));
    assert_eq!(
        figure(&model, &with(&test, of_slot), "", DCG),
        figure(&fitted(&moving), &test, "", DCG)
    );
}

#[test]
fn splits_keep_lists_whole_so_compare_and_tune_judge_them() {
    let log = log(0..600, 50, 0.5);
    for by in [None, Some(Validation::Random)] {
        let (train, test) = Split { by, ..Split::default() }.apply(&log).unwrap();
        assert!(
            test.len() > 800
                && [train, test]
                    .iter()
                    .all(|side| side.len() == 10 * side.lists.as_ref().unwrap().ids().len())
        );
    }
    let comparison = Fit::new(&log)
        .compare(&Compare {
            models: vec![ModelKind::Cosine, ModelKind::Popularity],
            ..Compare::default()
        })
        .unwrap();
    let [ranker, counts] =
        [0, 1].map(|at| comparison.contenders[at].figure("list_weighted_dcg").unwrap().value);
    assert!(ranker > counts);
    let settings = Settings { validation: None, ..quickest() };
    let tuned = Fit::new(&log).settings(settings).tune(Duration::from_secs(2)).unwrap();
    assert!(Fit::new(&log).settings(tuned).run().unwrap().is_calibrated());
}
