//! The model file.

use prefrank::{Error, Model, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::world::*;

fn bytes() -> Vec<u8> {
    let blend = json!([{"model": "mf", "factors": 3, "epochs": 1}, {"model": "gru", "factors": 3, "epochs": 1}, {"model": "cosine"}]);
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
    let whole = bytes();
    let body = whole.len() - 16;
    let forge = |(at, byte): (usize, u8)| {
        let mut forged = whole[..body].to_vec();
        forged[at] = byte;
        forged.extend(xxhash_rust::xxh3::xxh3_128(&forged).to_le_bytes());
        if let Ok(model) = Model::from_bytes(&forged) {
            let lists =
                model.ask(&Request::default()).unwrap().recommend(&["u0", "u1", "u2", "nobody"]);
            prop_assert!(lists.iter().all(|list| list.entries.len() <= 10));
        }
        Ok(())
    };
    runner().run(&(prop_oneof![0..4000usize, 0..body], any::<u8>()), forge).unwrap();
}

#[test]
fn other_safetensors_readers_open_it() {
    let bytes = bytes();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(file.tensor("part0.queries").unwrap().shape(), [3, 16]);
}
