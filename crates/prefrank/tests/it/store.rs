//! The model file.

use prefrank::simulate::Site;
use prefrank::{Error, Fit, Model, Request, Silent, Update};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::world::*;

fn bytes() -> Vec<u8> {
    let blend = json!([
        {"model": "mf", "factors": 3, "epochs": 1},
        {"model": "gru", "factors": 3, "epochs": 1},
        {"model": "cosine"},
    ]);
    fit(&camps(3).0, settings(json!({"blend": blend}))).to_bytes()
}

fn runner() -> TestRunner {
    TestRunner::new(Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn a_cut_or_a_flipped_bit_is_refused() {
    let whole = bytes();
    let refused = |bytes: &[u8]| matches!(Model::from_bytes(bytes), Err(Error::ModelFile(_)));
    assert!(!refused(&whole) && refused(&[&whole[..], b"\n"].concat()) && refused(b"user,item\n"));
    let damage = |(at, bit): (usize, u8)| {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << bit;
        prop_assert!(refused(&whole[..at]) && refused(&flipped));
        Ok(())
    };
    runner().run(&(0..whole.len(), 0..8u8), damage).unwrap();
}

#[test]
fn damage_under_a_right_checksum_never_panics() {
    let site = Site { guests: 6, trips: 1, ..Site::default() }.simulate();
    let (log, small) = (site.log().unwrap(), site.only(|event| event.guest == 0).log().unwrap());
    let blend = json!([
        {"model": "mf", "factors": 3, "epochs": 1},
        {"model": "gru", "factors": 3, "epochs": 1},
        {"model": "content", "neighbours": 3},
    ]);
    let fit = Fit::new(&log).items(site.items().unwrap());
    let whole = fit.settings(settings(json!({"blend": blend}))).run().unwrap().to_bytes();
    let (user, item) = (small.users.get(0).unwrap(), small.items.get(0).unwrap());

    let body = whole.len() - 16;
    let header = 8 + u64::from_le_bytes(*whole.first_chunk().unwrap()) as usize;
    let digits: Vec<usize> = (8..header).filter(|&at| whole[at].is_ascii_digit()).collect();
    let opened = std::cell::Cell::new(0);
    let forge = |(at, byte): (usize, u8)| {
        let mut forged = whole[..body].to_vec();
        forged[at] = byte;
        forged.extend(xxhash_rust::xxh3::xxh3_128(&forged).to_le_bytes());
        let Ok(model) = Model::from_bytes(&forged) else { return Ok(()) };
        opened.set(opened.get() + 1);
        let ask = model.ask(&Request::default()).unwrap();
        prop_assert!(ask.recommend(&[user, "nobody"]).iter().all(|list| list.entries.len() <= 10));
        // These may be refused.
        let _ = (ask.similar(&[item]), ask.audience(&[item]), ask.explain(user, item, None));
        let _ = model.rank(&small);
        let _ = model.update(&Update { log: Some(&small), ..Update::default() }, &Silent);
        Ok(())
    };
    let damage =
        prop_oneof![(proptest::sample::select(digits), b'0'..=b'9'), (0..body, any::<u8>())];
    runner().run(&damage, forge).unwrap();
    assert!(opened.get() > 100);
}

#[test]
fn other_safetensors_readers_open_it() {
    let bytes = bytes();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(file.tensor("part0.queries").unwrap().shape(), [3, 16]);
}
