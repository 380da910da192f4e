use serde_json::json;

use super::*;
use crate::data::Dataset;
use crate::data::attribute::AttributeTable;
use crate::data::log::{Attribute, Columns, Log};
use crate::settings::Settings;
use crate::train::recipe::{Recipe, Resolved};

/// The whole way from rows to the loss and back: sums, dropout, the unit, cosines and shared
/// negatives.
#[test]
fn the_gradient_of_every_row_agrees_with_finite_differences() {
    let column = |name: &str, values| vec![Attribute { name: name.into(), values }];
    let log = Log::new(Columns {
        users: (0..24).map(|row| format!("u{}", row / 4)).collect(),
        items: (0..24).map(|row| format!("i{}", row * 5 % 11)).collect(),
        times: Some((0..24).collect()),
        context: column("party", (0..24).map(|row| ["solo", "family"][row % 2]).collect()),
        ..Columns::default()
    })
    .unwrap();
    let tags = column("tags", (0..11).map(|item| ["a|b", "b", "c|a"][item % 3]).collect());
    let items =
        AttributeTable::new(&(0..11).map(|item| format!("i{item}")).collect(), tags).unwrap();
    let dataset = Dataset::new(&log, [items, AttributeTable::default()], None).unwrap();
    let train_set = dataset.train_set(|_| true).unwrap();

    for (model, loss) in
        [("mf", "bpr"), ("mf", "softmax"), ("recency", "bpr-max"), ("gru", "softmax")]
    {
        let given =
            serde_json::from_value(json!({"model": model, "loss": loss, "factors": 9})).unwrap();
        let resolved = Resolved::new(&given, &Settings::default(), train_set.shape).unwrap();
        let Recipe::Batches { embedding, objective, .. } = resolved.recipe else { panic!() };
        let mut learner = BatchLearner::new(&train_set, embedding, &objective, 1).unwrap();
        let (count, width) = (learner.table.len(), learner.table.width());
        learner.table = Table::random(count, width, 0.6, 2, "test").unwrap();
        let ids = learner.positives.in_runs(3, &mut random::stream(1, "test", &[]));
        let loss_of = |learner: &mut BatchLearner| {
            learner.gradient(&ids, 7);
            learner.groups[0].loss.sum as f32
        };
        loss_of(&mut learner);
        let mut found = Table::zeros(count, width).unwrap();
        let keep =
            |row: &mut [f32], _: &mut f32, gradient: &mut [f32], _| row.copy_from_slice(gradient);
        for_each_touched(
            &learner.groups,
            (&mut found, &mut vec![0.0; count]),
            learner.shard_rows,
            keep,
        );
        assert!(found.typical_length() > 0.1 && found.values().iter().any(|&grad| grad != 0.0));

        for (row, factor) in (0..count).flat_map(|row| [(row, row % 9), (row, width - 1)]) {
            let start = learner.table.row(row)[factor];
            let [up, down, _] = [0.004, -0.004, 0.0].map(|by| {
                learner.table.row_mut(row)[factor] = start + by;
                loss_of(&mut learner)
            });
            let (found, expected) = (found.row(row)[factor], (up - down) / 0.008);
            assert!(
                (found - expected).abs() < 0.02 * (1.0 + expected.abs()),
                "{model} {loss} {row}: {found} {expected}"
            );
        }
    }
}
