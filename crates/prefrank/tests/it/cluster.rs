//! The steps of a distributed fit, run one after another, with everything sent as bytes.

use prefrank::cluster::*;
use prefrank::{Model, Settings};
use rand::RngExt;
use serde_json::json;

use crate::world::{Event, event, fit, log, random, settings};

/// Enough for four shards, with repeats, dislikes and weights.
fn events() -> Vec<Event> {
    let mut random = random(3);
    let draw = |time| Event {
        grade: [-1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 3.0, 3.0][random.random_range(0..8)],
        weight: random.random_range(-0.1..9.0),
        ..event(random.random_range(0..3000), random.random_range(0..1500), time)
    };
    (0..70_000).map(draw).collect()
}

fn sent<T: Portable>(value: &T) -> T {
    T::from_bytes(&value.to_bytes()).unwrap()
}

fn bytes(buffers: &[RowBuffer]) -> Vec<&[u8]> {
    buffers.iter().map(AsRef::as_ref).collect()
}

fn buckets(parts: &[&[Event]], count: usize) -> (Vec<Histories>, Catalogue) {
    let parts: Vec<_> = parts.iter().map(|part| sent(&Events::new(log(part)).unwrap())).collect();
    let lists: Vec<_> = parts.iter().map(Events::catalogue).collect();
    let catalogue = sent(&Catalogue::merge(&Vec::from_iter(&lists)));
    let dealt: Vec<_> = parts.iter().map(|part| part.shuffle(&catalogue, count).unwrap()).collect();
    let bucket = |at: usize| {
        let pieces: Vec<_> = dealt.iter().map(|pieces| sent(&pieces[at])).collect();
        sent(&Histories::new(&Vec::from_iter(&pieces), &catalogue).unwrap())
    };
    ((0..count).map(bucket).collect(), catalogue)
}

fn job(settings: &Settings, buckets: &[Histories]) -> Job {
    let tallies: Vec<_> = buckets.iter().map(Histories::totals).collect();
    sent(&Job::new(settings, &tallies, buckets.len()).unwrap())
}

/// The model, and the number of shards.
fn distributed(parts: &[&[Event]], settings: &Settings, workers: usize) -> (Model, usize) {
    let (buckets, catalogue) = buckets(parts, workers);
    let job = job(settings, &buckets);
    let counts = buckets.iter().filter(|_| job.needs_counts()).map(Histories::counts);
    let add = |sum: Vec<u32>, more: Vec<u32>| sum.iter().zip(more).map(|(a, b)| a + b).collect();
    let counts = counts.reduce(add).unwrap_or_default();
    let shard = |number| {
        let share = |at: usize| sent(&job.share(number, at, &buckets[at]).unwrap());
        let shares: Vec<_> = job.sources(number).into_iter().map(share).collect();
        sent(&Shard::new(&job, number, &Vec::from_iter(&shares), &counts).unwrap())
    };
    let shards: Vec<Shard> = (0..job.shards()).map(shard).collect();
    let mut rows: Vec<ShardRows> = shards.iter().map(|shard| shard.start().unwrap()).collect();
    for place in (0..job.epochs()).flat_map(|epoch| (0..job.shards()).map(move |at| (epoch, at))) {
        let train = |(at, shard): (usize, &Shard)| {
            let items = match place {
                (0, 0) => bytes(&rows[at].items),
                (_, 0) => rows.iter().map(|giver| giver.items[at].as_ref()).collect(),
                (_, step) => bytes(&rows[at ^ step ^ (step - 1)].items),
            };
            shard.train(place, &bytes(&rows[at].users), &items).unwrap().0
        };
        rows = shards.iter().enumerate().map(train).collect();
    }
    let mut assembly = Assembly::new(&job, &catalogue).unwrap();
    for (shard, ShardRows { users, items }) in shards.iter().zip(&rows) {
        bytes(items).into_iter().for_each(|buffer| assembly.add(buffer, None).unwrap());
        for (chunk, buffer) in bytes(users).into_iter().enumerate() {
            assembly.add(buffer, Some(&sent(&shard.histories(chunk)))).unwrap();
        }
    }
    (assembly.finish(Default::default()).unwrap(), job.shards())
}

#[test]
fn any_number_of_shards_gives_the_bytes_of_one_machine() {
    let events = events();
    let given = settings(json!({"factors": 20, "epochs": 3, "seed": 5, "debias": 0.5}));
    let expected = fit(&events, distributable(&given).unwrap()).to_bytes();
    for (parts, workers, shards) in [(1, 1, 1), (3, 2, 2), (2, 3, 2), (5, 4, 4), (2, 9, 4)] {
        let parts: Vec<_> = events.chunks(events.len().div_ceil(parts)).collect();
        let (model, used) = distributed(&parts, &given, workers);
        assert!(model.to_bytes() == expected && used == shards, "{workers} workers, {used} shards");
    }
}

#[test]
fn so_does_each_sampler_that_works_within_blocks() {
    let events = events();
    let mut models = Vec::new();
    for negatives in ["uniform", "popular", "hardest:20"] {
        let given = settings(json!({"optimizer": "sgd", "negatives": negatives, "epochs": 2}));
        let (model, shards) = distributed(&[&events[..999], &events[999..]], &given, 4);
        let expected = fit(&events, distributable(&given).unwrap());
        assert!(model.to_bytes() == expected.to_bytes() && shards == 4, "{negatives}");
        assert!(!models.contains(&model.vectors()), "{negatives} changes nothing");
        models.push(model.vectors());
    }
}

#[test]
fn so_do_trending_and_repeats_alone_and_in_a_blend() {
    let mut events = events();
    events.extend_from_within(..500);
    events.push(event("late", "0", i64::MAX / 2));
    let blend = json!([
        {"model": "mf", "epochs": 2}, {"model": "trending", "weight": 2.0}, {"model": "repeats"},
    ]);
    for given in [
        json!({"model": "trending"}),
        json!({"model": "repeats", "horizon": 1}),
        json!({"blend": blend}),
    ]
    .map(settings)
    {
        let (model, _) = distributed(&[&events[..999], &events[999..]], &given, 3);
        assert!(
            model.to_bytes() == fit(&events, distributable(&given).unwrap()).to_bytes(),
            "{given}"
        );
    }
}

#[test]
fn buckets_may_be_empty() {
    let events = [event("a", "x", 1), event("a", "y", 2), event("b", "y", 3)];
    let given = settings(json!({"epochs": 2}));
    let (model, _) = distributed(&[&events[..1], &events[1..]], &given, 5);
    assert!(model.to_bytes() == fit(&events, distributable(&given).unwrap()).to_bytes());
}

#[test]
fn a_part_that_reads_differently_the_second_time_is_noticed() {
    let mut events = events();
    let job = job(&Settings::default(), &buckets(&[&events], 1).0);
    events.iter_mut().find(|event| event.grade == 3.0).unwrap().grade = 1.0;
    let error = job.share(0, 0, &buckets(&[&events], 1).0[0]).unwrap_err();
    assert!(error.to_string().contains("the log changed"), "{error}");
}

#[test]
fn what_cannot_be_distributed_is_refused_by_name() {
    let refused = json!({
        "model": "als", "loss": "softmax", "negatives": "hardest:4", "optimizer": "adagrad",
        "samples": 2, "activity": 0.5,
        "validation": "time", "effort": "best", "attributes": true, "temperature": 0.1,
        "position_bias": "term", "blend": [{"model": "als"}], "second_stage": true,
    });
    for (name, value) in refused.as_object().unwrap() {
        let error = distributable(&settings(json!({name: value}))).unwrap_err();
        assert_eq!(error.setting().as_ref(), Some(name), "{error}");
    }
}
