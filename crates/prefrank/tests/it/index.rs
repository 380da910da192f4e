//! The index's file.

use crate::sites::{DAY, START, grocery, plain};
use prefrank::{Fit, Log, Model, Request};
use serde_json::json;

use crate::world::*;

#[test]
fn an_index_serves_only_the_model_that_it_was_built_for() {
    let pairs = (0..200_000).map(|item| ((item % 4000).to_string(), item.to_string()));
    let log = Log::from_pairs(pairs).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m");
    let fitted = |seed: u64| {
        let settings = settings(json!({
            "model": "mf", "loss": "bpr", "validation": "none", "factors": 8, "epochs": 2,
            "seed": seed,
        }));
        Fit::new(&log).settings(settings).run().unwrap()
    };
    let (mut model, mut other) = (fitted(1), fitted(2));
    model.save(&path).unwrap();
    let mut opened = Model::open(&path).unwrap();
    assert_eq!(opened.open_index(&path).unwrap(), None);
    let truth = ids(&opened.recommend("7", 10)).join(" ");

    let report = model.build_index().unwrap();
    assert!(report.is_used() && report.users == 500, "{report}");
    model.save_index(&path).unwrap();
    assert_eq!(opened.open_index(&path).unwrap(), Some(report));
    assert_eq!(opened.recommend("7", 10), model.recommend("7", 10));
    let exact = opened.ask(&Request { exact: true, ..Request::default() }).unwrap();
    assert_eq!(ids(&exact.recommend(&["7"])[0]).join(" "), truth);

    assert!(other.open_index(&path).unwrap_err().to_string().contains("another model"));
    assert_eq!(other.index(), None);
}

#[test]
fn a_second_stage_takes_its_candidates_through_the_index() {
    let mut events = grocery().0;
    events
        .extend((0..200_000).map(|item| {
            event(format!("early{}", item % 4000), format!("rare{item}"), START - DAY)
        }));
    let blend = json!([{"model": "mf", "loss": "bpr", "factors": 8, "epochs": 2}]);
    let settings = settings(
        json!({"blend": blend, "second_stage": true, "validation": "last", "horizon": "7d"}),
    );
    let mut model = Fit::new(&plain(&events)).settings(settings).run().unwrap();
    assert!(model.inspect(|_| String::new()).contains(&("second_stage".into(), "true".into())));
    assert!(model.build_index().unwrap().is_used());
    let users: Vec<String> = (0..50).map(|user| user.to_string()).collect();
    let [indexed, exact] = [false, true].map(|exact| {
        model
            .ask(&Request { exact, include_seen: true, ..Request::default() })
            .unwrap()
            .recommend(&users)
    });
    assert!(indexed.iter().zip(&exact).filter(|(a, b)| a == b).count() >= 45);
}
