//! What every scorer promises.

use prefrank::{Error, Fit, Model, Observer, Request, Silent, Source, Update};
use rand::seq::SliceRandom;

use crate::world::*;

macro_rules! contract {
    ($($model:ident),*) => {$(
        #[test]
        fn $model() {
            holds_for(stringify!($model));
        }
    )*};
}

contract!(auto, mf, knn, lightgcn, recency, gru, transitions, content, cosine, rp3beta, als, ease);

fn holds_for(name: &str) {
    let (train, test) = camps(320);
    let model = fit_on(name, &train, 3).unwrap();
    assert!(recall(&model, &test) > 0.9, "{}", recall(&model, &test));
    repeats_exactly(name, &train, &model);
    answers_rightly(&model);
    serves_histories(&model);
    updates(&model, &test);
    ends_on_degenerate_logs(name);
    stops_when_asked(name, &train);
    match name {
        // The one reads attributes alone, and the other which items came but not their weights.
        "content" => {}
        "gru" => trains_on_weights(name),
        _ => heeds_weights(name),
    }
}

fn fit_on(name: &str, events: &[Event], threads: usize) -> prefrank::Result<Model> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let items = if name == "content" { camp_table(&catalogue()) } else { Default::default() };
    pool.install(|| Fit::new(&log(events)).settings(scorer(name)).items(items).run())
}

fn repeats_exactly(name: &str, train: &[Event], model: &Model) {
    let mut shuffled = train.to_vec();
    shuffled.shuffle(&mut random(2));
    let bytes = model.to_bytes();
    assert!(
        fit_on(name, &shuffled, 1).unwrap().to_bytes() == bytes,
        "row order or threads changed the model"
    );
    let opened = Model::from_bytes(&bytes).unwrap();
    assert!(opened.to_bytes() == bytes);
    let users: Vec<&str> = model.active_users().take(20).chain(["nobody"]).collect();
    for (user, list) in users.iter().zip(model.ask(&Request::default()).unwrap().recommend(&users))
    {
        assert_eq!(opened.recommend(user, 10), list, "{user} alone, from the file");
    }
}

fn answers_rightly(model: &Model) {
    let ask = |request| model.ask(&request).unwrap();
    let all = model.recommend("u0", 1000);
    assert_eq!((all.source, all.entries.len()), (Source::Personal, CAMPS * CAMP_ITEMS - 6));
    assert!(all.entries.is_sorted_by(|a, b| a.score >= b.score));
    let with_seen =
        ask(Request { k: 1000, include_seen: true, ..Request::default() }).recommend(&["u0"]);
    assert_eq!(with_seen[0].entries.len(), CAMPS * CAMP_ITEMS);

    let only = |ids: &[&str]| {
        ask(Request { only: Some(ids.iter().map(|&id| id.into()).collect()), ..Request::default() })
    };
    let few = only(&["5-1", "5-1", "6-2", "nothing"]);
    assert_eq!(few.recommend(&["u0"])[0].entries.len(), 2);
    assert!(few.notices()[0].contains("\"nothing\""));
    assert_eq!(only(&[]).recommend(&["u0"])[0].entries, []);
    assert_eq!(model.recommend("-1", 3).source, Source::Popular);

    let five = ask(Request { k: 5, ..Request::default() });
    let [alike, unknown] = &five.similar(&["2-3", "nothing"]).unwrap()[..] else { panic!() };
    assert!(
        unknown.is_none()
            && alike
                .iter()
                .flatten()
                .filter(|entry| camp(entry.id) == 2 && entry.id != "2-3")
                .count()
                == 5
    );
    let audience = five.audience(&["2-3"]).unwrap().remove(0).unwrap();
    assert_eq!(audience.len(), 5);
    for entry in audience {
        assert_eq!(entry.id[1..].parse::<usize>().unwrap() % CAMPS, 2);
        assert!(
            model
                .recommend(entry.id, 1000)
                .entries
                .iter()
                .any(|own| (own.id, own.score) == ("2-3", entry.score))
        );
    }
}

fn serves_histories(model: &Model) {
    let history = ["4-0", "4-1", "nothing", "4-2"];
    let list = after(model, "", &history, 5);
    assert_eq!(list.source, Source::History);
    assert!(ids(&list).iter().all(|item| camp(item) == 4 && !history.contains(item)), "{list:?}");
    assert_eq!(after(model, "", &["nothing"], 5).source, Source::Popular);

    let from_camp_4 = |list| ids(&list).into_iter().filter(|item| camp(item) == 4).count();
    let moved = after(model, "u0", &["4-0", "4-1", "4-2", "4-3", "4-4", "4-5"], 20);
    assert_eq!(moved.source, Source::Personal);
    assert!(from_camp_4(moved) >= 8);
}

fn updates(model: &Model, test: &[Event]) {
    let newcomers = (0..12).flat_map(|user| {
        let items = (0..4)
            .map(move |step| format!("6-{}", (user + 3 * step) % CAMP_ITEMS))
            .chain(["6-new".into()]);
        items.zip(9000..).map(move |(item, time)| event(format!("n{user}"), item, time))
    });
    let (events, items) = (log(&newcomers.collect::<Vec<_>>()), camp_table(&["6-new".into()]));
    let (remove_users, remove_items) = (vec!["u319".into()], vec!["1-15".into()]);
    let update =
        Update { log: Some(&events), items, remove_users, remove_items, ..Update::default() };
    let bytes = model.update(&update, &Silent).unwrap().to_bytes();
    let updated = Model::from_bytes(&bytes).unwrap();

    assert!(recall(&updated, test) > recall(model, test) - 0.04);
    let list = updated.recommend("n3", 5);
    assert!(
        list.source == Source::Personal && ids(&list).iter().all(|item| camp(item) == 6),
        "{list:?}"
    );
    assert!(ids(&updated.recommend("u6", 12)).contains(&"6-new"));
    assert_eq!(updated.recommend("u319", 1).source, Source::Popular);
    assert!(!bytes.windows(4).any(|window| window == b"u319"));
    assert!(!ids(&updated.recommend("u1", 1000)).contains(&"1-15"));
}

fn ends_on_degenerate_logs(name: &str) {
    let everything = [("a", "0-0"), ("a", "0-1"), ("b", "0-0"), ("b", "0-1")];
    let nearly = [("a", "0-0"), ("a", "0-1"), ("a", "0-2"), ("b", "0-0"), ("b", "0-1")];
    for pairs in [&everything[..], &everything[..2], &nearly] {
        let events: Vec<Event> =
            pairs.iter().zip(0..).map(|(&(user, item), time)| event(user, item, time)).collect();
        let model = fit_on(name, &events, 2).unwrap();
        let unseen = model.items().len() - events.iter().filter(|event| event.user == "b").count();
        assert_eq!(model.recommend("b", 1000).entries.len(), unseen);
    }
    let passed_over = [
        Event { grade: 0.0, ..event("a", "0-0", 0) },
        Event { weight: 0.0, ..event("a", "0-1", 1) },
    ];
    for events in [&passed_over[..], &[]] {
        assert!(fit_on(name, events, 2).unwrap_err().to_string().contains("no positive"));
    }
}

fn stops_when_asked(name: &str, train: &[Event]) {
    struct Impatient;
    impl Observer for Impatient {
        fn interrupted(&self) -> bool {
            true
        }
    }
    let log = log(train);
    let fit = Fit::new(&log).settings(scorer(name)).items(camp_table(&catalogue()));
    assert!(matches!(fit.observer(&Impatient).run(), Err(Error::Interrupted)));
}

/// Some users have as many events in camp 0 as in camp 1, at the same times, but one side weighs
/// more.
fn heeds_weights(name: &str) {
    let (mut train, _) = camps(160);
    for (user, heavy) in [("torn0", 0), ("torn1", 1)] {
        for (camp, step) in (0..2).flat_map(|camp| (0..3).map(move |step| (camp, step))) {
            let weight = if camp == heavy { 8.0 } else { 1.0 };
            train.push(Event { weight, ..event(user, format!("{camp}-{step}"), step) });
        }
    }
    let model = fit_on(name, &train, 2).unwrap();

    for (user, heavy) in [("torn0", 0), ("torn1", 1)] {
        let list = model.recommend(user, 6);
        assert!(ids(&list).iter().filter(|item| camp(item) == heavy).count() >= 5, "{list:?}");
    }
}

/// Everyone goes from one item to one of two others, as often; the events of one weigh more.
fn trains_on_weights(name: &str) {
    for heavy in ["0-left", "0-right"] {
        let (mut train, _) = camps(160);
        for (user, next) in (0..80).zip(["0-left", "0-right"].into_iter().cycle()) {
            let (user, weight) = (format!("w{user}"), if next == heavy { 8.0 } else { 1.0 });
            train.extend([event(&user, "0-start", 0), Event { weight, ..event(&user, next, 1) }]);
        }
        let model = fit_on(name, &train, 2).unwrap();
        assert_eq!(ids(&after(&model, "", &["0-start"], 1)), [heavy]);
    }
}
