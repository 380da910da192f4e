//! What must stay out of a model, or out of its lists.

use prefrank::log::{Attribute, Columns};
use prefrank::{Fit, Log, Model, Request, Settings, Silent, Update};

use crate::world::*;

#[test]
fn a_removed_item_stays_out_until_an_item_table_names_it() {
    let model = fit(&camps(80).0, scorer("rp3beta"));
    let updated = |model: &Model, update| {
        Model::from_bytes(&model.update(&update, &Silent).unwrap().to_bytes()).unwrap()
    };
    let model = updated(&model, Update { remove_items: vec!["0-1".into()], ..Update::default() });
    let late =
        log(&[event("u0", "0-1", 7000), event("u8", "0-1", 7000), event("new", "0-2", 7000)]);
    let model = updated(&model, Update { log: Some(&late), ..Update::default() });
    assert!(model.items().code("0-1").is_none() && model.users().code("new").is_some());
    let model = updated(
        &model,
        Update { log: Some(&late), items: camp_table(&["0-1".into()]), ..Update::default() },
    );
    assert!(model.ask(&Request::default()).unwrap().similar(&["0-1"]).unwrap()[0].is_some());
}

#[test]
fn a_model_holds_no_context_that_one_user_alone_typed() {
    let events = camps(80).0;
    let query = |event: &Event| if event.user == "u3" { "lumbago" } else { "everyone" };
    let context =
        vec![Attribute { name: "query".into(), values: events.iter().map(query).collect() }];
    let log = Log::new(Columns { context, ..log(&events).into_columns() }).unwrap();
    let bytes = Fit::new(&log).settings(scorer("mf")).run().unwrap().to_bytes();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("everyone") && !text.contains("lumbago"));
}

#[test]
fn where_users_are_items_nobody_is_offered_themselves() {
    let follows = |user: usize| {
        (1..5).map(move |step| (user.to_string(), (user / 8 * 8 + (user + step) % 8).to_string()))
    };
    let log = Log::from_pairs((0..48).flat_map(follows)).unwrap();
    for are_items in [false, true] {
        let settings = Settings { users_are_items: Some(are_items), ..scorer("rp3beta") };
        let model = Model::from_bytes(&Fit::new(&log).settings(settings).run().unwrap().to_bytes())
            .unwrap();
        let ask = model.ask(&Request { k: 4, ..Request::default() }).unwrap();
        for list in [
            ask.recommend(&["9"]).remove(0).entries,
            ask.audience(&["9"]).unwrap().remove(0).unwrap(),
        ] {
            assert_eq!((list.len(), list.iter().any(|entry| entry.id == "9")), (4, !are_items));
        }
    }
}
