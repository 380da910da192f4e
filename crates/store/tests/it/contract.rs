use prefrank_store::{Address, Change, Changes, Event, ItemCell, Selection, Store, read_table};

use crate::postgres::Postgres;

/// Each test runs on an empty database of either kind.
macro_rules! on_both {
    ($($test:ident),*) => {$(
        mod $test {
            use super::*;

            #[test]
            fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                $test(&Address::Sqlite(folder.path().join("events.db")));
            }

            #[test]
            fn postgres() {
                let postgres = Postgres::start();
                $test(&Address::parse(postgres.address()).unwrap().unwrap());
            }
        }
    )*};
}

on_both!(
    events_come_back_once_and_as_given,
    a_cell_keeps_its_latest_value,
    an_erasure_leaves_a_hash_and_a_new_history,
    a_follower_of_many_writers_misses_nothing,
    only_old_events_expire,
    tables_are_read_and_never_written
);

pub fn event(user: &str, item: &str) -> Event {
    Event { user: user.into(), item: item.into(), time: 10, grade: 1.0, ..Event::default() }
}

fn after(store: &mut Store, place: u64) -> Changes {
    let last = store.last_place().unwrap();
    store.read(place..last).unwrap()
}

fn items(changes: &Changes) -> Vec<&str> {
    changes.events.iter().map(|event| event.item.as_str()).collect()
}

fn events_come_back_once_and_as_given(address: &Address) {
    let text = |text: &str| Some(text.to_owned());
    let full = Event {
        id: text("e1"),
        name: text("click"),
        session: text("sé"),
        list: text("l"),
        position: Some(3.0),
        variant: text("b"),
        slot_probability: Some(0.1),
        cells: text(r#"{"party":"2"}"#),
        ..event("'); DROP TABLE prefrank_events; --", "007")
    };
    let again = Event { id: text("e1"), ..event("u", "other") };
    let mut store = Store::create(address).unwrap();
    let batch = vec![full.clone(), again.clone(), event("u", "b"), event("u", "b")];
    store.write(&[Change::Events(batch), Change::Events(Vec::new())]).unwrap();
    store.write(&[Change::Events(vec![again])]).unwrap();

    let mut reader = Store::open(address).unwrap();
    let all = after(&mut reader, 0);
    assert_eq!((items(&all), &all.events[0]), (vec!["007", "b", "b"], &full));
    assert_eq!(items(&after(&mut reader, 3)), ["b"]);
    assert!(after(&mut reader, all.place).events.is_empty());
    assert_eq!(reader.id(), store.id());
    assert!(reader.write(&[Change::Events(vec![event("u", "c")])]).is_err());

    store.skip_to(200_000).unwrap();
    store.skip_to(5).unwrap();
    store.write(&[Change::Events(vec![event("u", "d")])]).unwrap();
    assert!(after(&mut reader, all.place).place < reader.last_place().unwrap());
    assert_eq!(items(&after(&mut reader, 200_000)), ["d"]);
}

fn a_cell_keeps_its_latest_value(address: &Address) {
    let cell = |item: &str, value: &str| ItemCell {
        item: item.into(),
        column: "stock".into(),
        value: value.into(),
    };
    let mut store = Store::create(address).unwrap();
    store.write(&[Change::Items(vec![cell("a", "1"), cell("b", "2"), cell("a", "3")])]).unwrap();
    let first = after(&mut store, 0);
    assert_eq!(first.items, [cell("b", "2"), cell("a", "3")]);
    store.write(&[Change::Items(vec![cell("b", "")])]).unwrap();
    assert_eq!(after(&mut store, first.place).items, [cell("b", "")]);
    assert_eq!(after(&mut store, 0).items, [cell("a", "3"), cell("b", "")]);
}

fn an_erasure_leaves_a_hash_and_a_new_history(address: &Address) {
    let mut store = Store::create(address).unwrap();
    store.write(&[Change::Events(vec![event("ann", "a"), event("bob", "b")])]).unwrap();
    let [earlier, later] = ["c", "d"].map(|item| Change::Events(vec![event("ann", item)]));
    store.write(&[earlier, Change::Erasure("ann".into()), later]).unwrap();
    let all = after(&mut store, 0);
    assert_eq!(items(&all), ["b", "d"]);
    assert!(all.erasures.contains("ann") && !all.erasures.contains("bob"));
    assert!(after(&mut store, all.place).erasures.is_empty());
}

fn a_follower_of_many_writers_misses_nothing(address: &Address) {
    let (writers, each) = (4, 50);
    let mut seen = Vec::new();
    std::thread::scope(|scope| {
        let write = |writer: usize| {
            let mut store = Store::create(address).unwrap();
            for number in 0..each {
                // Long transactions among short ones are what would commit out of order.
                let mut events = vec![event("u", "filler"); number % 2 * 100];
                events.push(event("u", &format!("{writer}.{number}")));
                store.write(&[Change::Events(events)]).unwrap();
            }
        };
        let (mut store, mut place) = (Store::create(address).unwrap(), 0);
        let running = Vec::from_iter((0..writers).map(|at| scope.spawn(move || write(at))));
        let mut is_over = false;
        while !is_over {
            is_over = running.iter().all(|writer| writer.is_finished());
            let changes = after(&mut store, place);
            place = changes.place;
            seen.extend(changes.events.into_iter().map(|it| it.item).filter(|it| it != "filler"));
        }
    });
    let count = seen.len();
    seen.sort();
    seen.dedup();
    assert_eq!([count, seen.len()], [writers * each; 2]);
}

fn only_old_events_expire(address: &Address) {
    let mut store = Store::create(address).unwrap();
    let at = |time, item| Event { time, ..event("u", item) };
    store.write(&[Change::Events(vec![at(5, "old"), at(20, "new")])]).unwrap();
    store.skip_to(300_000).unwrap();
    store.write(&[Change::Erasure("ann".into()), Change::Events(vec![at(5, "late")])]).unwrap();
    let mut next = Some(0);
    while let Some(place) = next {
        next = store.expire(10, place).unwrap();
    }
    assert_eq!(items(&after(&mut store, 0)), ["new"]);
    let later = after(&mut store, 300_000);
    assert!(later.events.is_empty() && later.erasures.contains("ann"));
}

fn tables_are_read_and_never_written(address: &Address) {
    let mut store = Store::create(address).unwrap();
    store.write(&[Change::Events(vec![event("u", "a")])]).unwrap();
    let read = |selection| {
        let mut rows = Vec::new();
        let each = |cells: &[&str]| {
            rows.push(cells.join(","));
            Ok(())
        };
        read_table(address, selection, each).map(|()| rows)
    };
    let query = "SELECT user_id, time, grade / 2 AS half, list FROM prefrank_events;";
    assert_eq!(read(Selection::Query(query)).unwrap(), ["user_id,time,half,list", "u,10,0.5,"]);
    assert_eq!(read(Selection::Table("prefrank_events")).unwrap().len(), 2);
    for refused in [
        Selection::Table("prefrank_events\"; DELETE FROM prefrank_events; --"),
        Selection::Query("DELETE FROM prefrank_events"),
        Selection::Query("DELETE FROM prefrank_events RETURNING user_id"),
        Selection::Query("SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM prefrank_events; COMMIT"),
    ] {
        assert!(read(refused).is_err(), "{refused:?}");
    }
    assert_eq!(items(&after(&mut store, 0)), ["a"]);
}
