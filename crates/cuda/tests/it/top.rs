//! Lists must be the CPU's, bit for bit.

use prefrank::device::{Device, Items, Queries, Rows};
use prefrank::log::Columns;
use prefrank::{Fit, Log, Request};
use serde_json::json;

use crate::harness::{Fitted, camps, card, kinds, noise};

#[test]
fn lists_are_the_cpus() {
    let (log, card) = (camps(150, 500, 12, true), card());
    // It keeps a catalogue from one request to the next, unless the filter or the model differs.
    let resident = prefrank_cuda::Resident::new(&card);
    let blend = json!({"blend": [
        {"model": "mf", "factors": 21, "epochs": 2},
        {"model": "als", "factors": 30, "epochs": 1, "weight": 0.7},
        {"model": "rp3beta"},
        {"model": "cosine", "weight": 0.3},
    ]});
    let plain = json!({"model": "mf", "factors": 5, "negatives": "uniform", "attributes": false});
    let requests = [
        json!({"k": 20}),
        json!({"k": 1, "include_seen": true}),
        json!({"k": 0}),
        json!({"k": 70, "where": ["kind=a"], "history": ["i7", "i8"]}),
        json!({"k": 40, "only": ["i0", "i1", "i2", "i499"]}),
        json!({"only": []}),
    ];
    let users: Vec<String> = (0..152).rev().map(|user| format!("u{user}")).collect();
    for settings in [plain, blend] {
        let Fitted { model, .. } = Fitted::new(&Fit::new(&log).items(kinds(500)), &settings, None);
        for request in &requests {
            let ask =
                model.ask(&serde_json::from_value::<Request>(request.clone()).unwrap()).unwrap();
            let found = ask.on(&resident).unwrap().recommend(&users).unwrap();
            assert_eq!(found, ask.recommend(&users), "{settings} {request}");
        }
    }
}

/// Small whole numbers make exact scores and many ties, and lengths that differ let tiles be passed
/// over.
#[test]
fn ties_go_to_the_lower_number_and_no_tile_that_matters_is_passed_over() {
    let (count, stride, k) = (3000, 16, 40);
    let whole = |at: usize, most: f32| ((2.0 * noise(at) - 1.0) * most).round();
    let vectors: &Vec<f32> =
        &(0..count * stride).map(|at| whole(at, 4.0 * noise(at / stride).powi(3))).collect();
    let bias: &Vec<f32> = &(0..count).map(|item| whole(item + (1 << 20), 9.0)).collect();
    let mut card = card();
    // So that the tiles take several launches.
    card.launch_work = 1 << 20;
    let catalogue = card.catalogue(&Items { vectors, stride, bias, query_length: 5.0 }).unwrap();
    for length in [0.0, 0.6, 2.0, 30.0] {
        let query: &Vec<f32> = &(0..stride).map(|at| whole(at + (1 << 21), length)).collect();
        let score = |row: &[f32]| row.iter().zip(query).map(|(a, b)| a * b).sum::<f32>();
        let scores = vectors.chunks(stride).zip(bias).map(|(row, bias)| bias + score(row) + 0.0);
        let mut expected: Vec<(u32, f32)> = (0..).zip(scores).collect();
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        let specials = Rows { bounds: &[0, 0], values: &[] };
        let found =
            catalogue.top(&Queries { vectors: query, specials, additions: &[] }, k).unwrap();
        assert_eq!(found, [&expected[..k]]);
    }
}

#[test]
fn a_second_stage_over_the_cards_candidates_makes_the_cpus_lists() {
    // Each week a user takes a staple of their own and another item of their parity.
    let rows = 0..24_000;
    let item = |row: usize| {
        if row.is_multiple_of(2) {
            row / 60 % 50
        } else {
            (noise(row).powi(2) * 200.0) as usize * 2 + row / 60 % 2
        }
    };
    let log = Log::new(Columns {
        users: rows.clone().map(|row| format!("u{}", row / 60)).collect(),
        items: rows.clone().map(|row| format!("i{}", item(row))).collect(),
        times: Some(rows.map(|row| (20_000 + row as i64 % 60 / 2 * 7) * 86_400_000_000).collect()),
        ..Columns::default()
    })
    .unwrap();
    let settings = json!({"blend": [{"model": "als", "factors": 16}], "second_stage": true, "validation": "time"});
    let (model, card) =
        (Fitted::new(&Fit::new(&log).items(kinds(410)), &settings, None).model, card());
    assert!(model.inspect(|_| String::new()).contains(&("second_stage".into(), "true".into())));
    let users: Vec<String> = (390..402).map(|user| format!("u{user}")).collect();
    for include_seen in [false, true] {
        let ask = model.ask(&Request { include_seen, ..Request::default() }).unwrap();
        assert_eq!(ask.on(&card).unwrap().recommend(&users).unwrap(), ask.recommend(&users));
    }
}
