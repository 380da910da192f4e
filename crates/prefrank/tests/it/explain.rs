//! The parts of scores.

use prefrank::simulate::Site;
use prefrank::{Cause, Explanation, Fit, Request};
use serde_json::json;

use crate::world::*;

fn assert_sums_to(explanation: &Explanation, total: f32) {
    let sum: f32 = explanation.reasons.iter().map(|reason| reason.value).sum();
    assert!((sum - total).abs() < 1e-3 * total.abs().max(1.0), "{sum}: {explanation:?}");
}

#[test]
fn parts_sum_to_the_listed_score_and_name_the_related_past() {
    let events = camps(320).0;
    for name in ["mf", "knn", "recency", "gru", "rp3beta", "als"] {
        let model = fit(&events, scorer(name));
        let history = ["3-1", "5-2", "3-4"].map(String::from).to_vec();
        let ask = model.ask(&Request { history, k: 128, ..Request::default() }).unwrap();
        for user in ["u0", ""] {
            for entry in ask.recommend(&[user])[0].entries.iter().step_by(9) {
                let explanation = ask.explain(user, entry.id, None).unwrap();
                assert_eq!(explanation.score, entry.score, "{name}");
                assert_sums_to(&explanation, entry.score);
            }
        }
        let list = ids(&ask.recommend(&[""])[0]);
        let share_in = |of_camp| {
            let best = list.iter().find(|item| camp(item) == of_camp).unwrap();
            let reasons = ask.explain("", best, None).unwrap().reasons;
            reasons.iter().find(|reason| reason.name == "3-4").map_or(0.0, |reason| reason.value)
        };
        assert!(share_in(3) > share_in(5).max(0.0), "{name}: {} {}", share_in(3), share_in(5));
    }
}

#[test]
fn a_margin_gives_the_chance_of_a_preference() {
    let model = fit(&camps(160).0, scorer("mf"));
    let ask = model.ask(&Request::default()).unwrap();
    let against = |user, item, other| ask.explain(user, item, Some(other)).unwrap();
    let (own, other) = (against("u0", "0-1", "4-1"), against("u0", "4-1", "0-1"));
    assert_eq!(own.margin, Some(own.score - other.score));
    assert_sums_to(&own, own.score - other.score);
    let chance = own.probability.unwrap();
    assert!(chance > 0.8 && (chance + other.probability.unwrap() - 1.0).abs() < 1e-6);
    assert!(against("nobody", "0-1", "4-1").reasons.iter().all(|it| it.kind == Cause::Trend));
    assert!(ask.explain("u0", "0-99", None).unwrap_err().to_string().contains("0-99"));
}

#[test]
fn scores_that_are_no_log_odds_give_a_fair_chance_too() {
    let events = camps(160).0;
    for name in ["rp3beta", "cosine", "ease", "als"] {
        let model = fit(&events, scorer(name));
        let ask = model.ask(&Request::default()).unwrap();
        let best = ask.recommend(&["u0"])[0].entries[0].id;
        let chance = |other| ask.explain("u0", best, Some(other)).unwrap().probability.unwrap();
        assert!(chance("4-1") > 0.9 && chance(best) == 0.5, "{name}: {}", chance("4-1"));
    }
}

#[test]
fn attributes_and_context_have_their_parts() {
    let site = Site { guests: 20, ..Site::default() }.simulate();
    let log = site.log().unwrap();
    for loss in ["bpr", "softmax"] {
        let settings = settings(json!({
            "model": "mf", "loss": loss, "attributes": true, "validation": "none",
            "factors": 16, "epochs": 3,
        }));
        let unranked = prefrank::log::Columns {
            lists: None,
            sessions: None,
            positions: None,
            ..log.clone().into_columns()
        };
        let log = prefrank::Log::new(unranked).unwrap();
        let model = Fit::new(&log).settings(settings).items(site.items().unwrap()).run().unwrap();
        let context = [("party".into(), "family".into())].into();
        let ask = model.ask(&Request { context, ..Request::default() }).unwrap();
        let user = model.active_users().next().unwrap();
        let best = ask.recommend(&[user])[0].entries[0];
        let explanation = ask.explain(user, best.id, None).unwrap();
        assert_sums_to(&explanation, best.score);
        let has = |kind, name| {
            explanation.reasons.iter().any(|it| it.kind == kind && it.name.starts_with(name))
        };
        assert!(has(Cause::Context, "party=family") && has(Cause::Attribute, "city="));
    }
}
