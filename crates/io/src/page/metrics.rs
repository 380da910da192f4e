//! Each metric of a comparison, with what it means and which model is best by it.

use prefrank::{Contender, Figure};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq)]
enum Better {
    Higher,
    Lower,
    /// It describes the test events, or the log's support for an estimate.
    Neither,
}

/// In the page's order.
const MEANINGS: [(&str, Better, &str); 28] = {
    use Better::*;
    [
        (
            "ndcg",
            Higher,
            "How near the top of a list the items are that its user went on to like; 1 is perfect.",
        ),
        ("recall", Higher, "The share of what a user went on to like that their list holds."),
        ("hit_rate", Higher, "The share of lists that hold at least one such item."),
        (
            "clicks_per_list",
            Higher,
            "The clicks that a page would have earned in the model's order, estimated from \
             exploration.",
        ),
        (
            "list_weighted_dcg",
            Higher,
            "How high the clicked items of a result page stand, once position bias is taken out.",
        ),
        (
            "list_ndcg",
            Higher,
            "How high the clicked items of a result page stand. It favours the order that was \
             shown.",
        ),
        ("list_mrr", Higher, "One over the place of a result page's first clicked item."),
        ("last_list_mrr", Higher, "The same for the last page of each session."),
        (
            "list_pairwise_accuracy",
            Higher,
            "How often an item of a page stands above one that did less well.",
        ),
        (
            "calibration_error",
            Lower,
            "How far the predicted chance of a click is from the real rate.",
        ),
        ("precision", Higher, "The share of a list that its user went on to like."),
        ("map", Higher, "Precision at the place of each liked item, on average."),
        ("mrr", Higher, "One over the place of the first liked item."),
        ("auc", Higher, "How often a liked item scores above another item; 0.5 is chance."),
        ("head_recall", Higher, "Recall among the most liked fifth of the items."),
        ("tail_recall", Higher, "Recall among all the other items."),
        ("known_user_recall", Higher, "Recall for users who had liked something before."),
        ("new_user_recall", Higher, "Recall for users who had not."),
        ("new_item_recall", Higher, "Recall among items that nobody had liked before."),
        ("coverage", Higher, "The share of the catalogue that is in some list."),
        ("gini", Lower, "How unevenly items are listed; 0 is even."),
        ("novelty", Higher, "How little known the listed items are, in bits."),
        ("diversity", Higher, "How unlike one another the items of a list are."),
        ("effective_sample_size", Neither, "How many rows the estimate of clicks is worth."),
        ("repeat_share", Neither, "The share of the test's likings that repeat an earlier one."),
        ("new_user_share", Neither, "The share of them by new users."),
        ("new_item_share", Neither, "The share of them of new items."),
        ("", Neither, ""),
    ]
};

#[derive(Serialize)]
pub(super) struct Metric<'a> {
    name: &'a str,
    meaning: &'static str,
    lower_is_better: bool,
    /// One a model, or just one where all are alike.
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    model: &'a str,
    figure: &'a Figure,
    is_best: bool,
}

/// Those that are not 0 for every model.
pub(super) fn metrics<'a>(contenders: &'a [Contender]) -> Vec<Metric<'a>> {
    let figures = || contenders.iter().flat_map(|model| &model.figures);
    let place = |name: &str| {
        MEANINGS
            .iter()
            .position(|it| Some(it.0) == name.split('@').next())
            .unwrap_or(MEANINGS.len() - 1)
    };
    let mut names = Vec::from_iter(figures().filter(|it| it.value != 0.0).map(|it| &*it.metric));
    names.sort_unstable_by_key(|&name| (place(name), name));
    names.dedup();
    let metric = |name| {
        let (_, better, meaning) = MEANINGS[place(name)];
        let own = || figures().filter(move |figure| figure.metric == name);
        let worth =
            |figure: &Figure| if better == Better::Lower { -figure.value } else { figure.value };
        let best = own().map(worth).fold(f64::MIN, f64::max);
        let differ = own().any(|figure| worth(figure) < best);
        let row = |figure: &'a Figure| Row {
            model: &figure.model,
            figure,
            is_best: better != Better::Neither && differ && worth(figure) == best,
        };
        let mut rows = Vec::from_iter(own().map(row));
        if !differ && rows.len() == contenders.len() {
            rows.truncate(1);
            rows[0].model = "every model";
        }
        Metric { name, meaning, lower_is_better: better == Better::Lower, rows }
    };
    names.into_iter().map(metric).collect()
}
