//! What a ranking may and may not depend on.

use std::sync::LazyLock;

use prefrank::simulate::Simulation;
use prefrank::{Fit, Log, Model, PositionBias, Settings};

use super::{changed, fit, past_and_future, quick, with_position_feature};

static WORLD: LazyLock<(Simulation, Log, Log, Model)> = LazyLock::new(|| {
    let (past, future) = past_and_future(60, 2);
    let (log, test) = (past.log().unwrap(), future.log().unwrap());
    let model = fit(&past, &log, quick());
    (past, log, test, model)
});

#[test]
fn deleting_a_lists_outcome_and_all_after_it_leaves_its_ranking() {
    let (past, log, _, plain) = &*WORLD;
    let positional = with_position_feature(log);
    for (log, model) in [(log, plain), (&positional, &fit(past, &positional, quick()))] {
        let whole = model.rank(log).unwrap().lists;
        let later_pages = past.events.iter().filter(|event| event.search > 0 && event.grade == 0);
        for page in later_pages.step_by(250) {
            let kept = past.events.iter().zip(0..).filter(|(event, _)| {
                event.time < page.time || event.time == page.time && event.grade == 0
            });
            let cut = log.select(&kept.map(|(_, row)| row).collect::<Vec<_>>());
            let [from_whole, from_cut] = [&whole, &model.rank(&cut).unwrap().lists].map(|lists| {
                lists.iter().find(|list| list.list == page.list_id()).unwrap().clone()
            });
            assert_eq!(from_whole, from_cut);
        }
    }
}

#[test]
fn a_position_that_is_a_bias_has_no_say_in_the_ranking() {
    let (_, _, test, model) = &*WORLD;
    let unplaced = changed(test, |columns| columns.positions = None);
    assert_eq!(model.rank(test).unwrap(), model.rank(&unplaced).unwrap());
}

#[test]
fn row_order_threads_and_saving_change_nothing() {
    let (past, log, test, model) = &*WORLD;
    let reversed = log.select(&(0..log.len() as u32).rev().collect::<Vec<_>>());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let bytes = pool.install(|| fit(past, &reversed, quick())).to_bytes();
    assert!(bytes == model.to_bytes());
    assert_eq!(Model::from_bytes(&bytes).unwrap().rank(test).unwrap(), model.rank(test).unwrap());
}

#[test]
fn pages_without_outcomes_are_not_read_as_clicks() {
    let (_, _, test, model) = &*WORLD;
    let shown: Vec<u32> =
        (0..test.len() as u32).filter(|&row| test.grade(row as usize) == 0.0).collect();
    let pages = test.select(&shown);
    let bare = changed(&pages, |columns| columns.grades = None);
    assert_eq!(model.rank(&bare).unwrap(), model.rank(&pages).unwrap());
}

#[test]
fn a_short_page_without_times_gets_chances_like_a_whole_one() {
    let (_, _, test, model) = &*WORLD;
    let mean_chance = |positions: f32| {
        let shown = |&row: &usize| {
            test.grade(row) == 0.0 && test.positions.as_ref().unwrap()[row] <= positions
        };
        let pages =
            test.select(&(0..test.len()).filter(shown).map(|row| row as u32).collect::<Vec<_>>());
        let pages = changed(&pages, |columns| columns.times = None);
        let entries = model.rank(&pages).unwrap().lists.into_iter().flat_map(|list| list.entries);
        let chances: Vec<f32> = entries.flat_map(|entry| entry.probability).collect();
        chances.iter().sum::<f32>() / chances.len() as f32
    };
    assert!((mean_chance(6.0) / mean_chance(25.0) - 1.0).abs() < 0.2);
}

#[test]
fn a_missing_column_is_an_error_and_an_unseen_category_a_notice() {
    let (_, _, test, model) = &*WORLD;
    let error = model.rank(&changed(test, |columns| columns.context.clear())).unwrap_err();
    assert!(error.to_string().contains("context column \"party\""), "{error}");

    let choir = changed(test, |columns| {
        columns.context[0].values = vec!["choir"; test.len()].iter().collect()
    });
    let ranked = model.rank(&choir).unwrap();
    assert!(ranked.notices[0].contains("party") && ranked.notices[0].contains("choir"));
    assert!(ranked.lists.iter().all(|list| list.entries.len() == 25));
    assert!(model.rank(test).unwrap().notices.is_empty());
}

#[test]
fn position_cannot_be_both_an_input_and_a_bias() {
    let settings = Settings { position_bias: Some(PositionBias::Term), ..quick() };
    let error = Fit::new(&with_position_feature(&WORLD.1)).settings(settings).run().unwrap_err();
    assert!(error.to_string().contains("`features` names the position"), "{error}");
}

#[test]
fn a_model_without_lists_ranks_as_it_recommends() {
    let stays = (0..60)
        .flat_map(|guest| (0..4).map(move |at| (guest, guest % 2 * 10 + (guest / 2 + at) % 6)));
    let log =
        Log::from_pairs(stays.map(|(guest, hotel)| (format!("g{guest}"), format!("h{hotel}"))));
    let model = Fit::new(&log.unwrap()).settings(quick()).run().unwrap();
    let mut wanted: Vec<&str> =
        model.recommend("g0", 5).entries.iter().map(|entry| entry.id).collect();
    wanted.push("never heard of");
    let page = Log::from_pairs(wanted.iter().rev().map(|hotel| ("g0", hotel))).unwrap();
    let ranked = model.rank(&page).unwrap().lists.remove(0);
    assert_eq!(ranked.entries.iter().map(|entry| entry.id).collect::<Vec<_>>(), wanted);
    assert!(!model.is_calibrated() && ranked.entries[0].probability.is_none());
}

#[test]
fn an_update_keeps_the_ranker_and_a_removed_user_is_ranked_as_a_stranger() {
    let (_, _, test, model) = &*WORLD;
    let update =
        prefrank::Update { log: Some(test), remove_users: vec!["g1".into()], ..Default::default() };
    let updated = model.update(&update, &prefrank::Silent).unwrap();
    let own = (0..test.len() as u32).filter(|&row| test.users.get(row as usize) == Some("g1"));
    let own = test.select(&own.collect::<Vec<_>>());
    let strange = changed(&own, |columns| columns.users = vec!["new"; own.len()].iter().collect());
    let alike = |model: &Model| {
        model.rank(&own).unwrap().lists[0].entries == model.rank(&strange).unwrap().lists[0].entries
    };
    assert!(updated.is_calibrated() && alike(&updated) && !alike(model));
}
