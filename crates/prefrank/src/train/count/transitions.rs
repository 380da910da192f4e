//! Links from an item to those that followed it.

use super::{LinkRows, powers, strongest};
use crate::data::interactions::{Interaction, Interactions};
use crate::math::{Csr, Item};
use crate::score::{Links, SparseSum};
use crate::{Observer, Result};

/// What each further step between two events keeps of their count, unless histories fade slower.
const STEP: f32 = 0.7;
/// What an item counts for those before it, relative to those after.
const BACKWARD: f32 = 0.2;
/// Events further apart than this many are not counted.
const REACH: usize = 20;

pub(super) fn links(
    interactions: &Interactions,
    (damping, decay): (f32, f32),
    rows: LinkRows,
    observer: &dyn Observer,
) -> Result<Links> {
    let step = STEP.max(decay);
    let sequences = interactions.sequences();
    let places = sequences.rows().zip(0u32..).flat_map(|(events, user)| {
        events.iter().zip(0u32..).map(move |(event, at)| (event.item.at(), (user, at)))
    });
    let places = Csr::group(interactions.items, places);
    let count = |source: Item, sum: &mut SparseSum| {
        for &(user, at) in places.row(source.at()) {
            let (before, from_here) = sequences.row(user as usize).split_at(at as usize);
            let here = from_here[0];
            sum.add_all(fading(here.time, from_here[1..].iter(), 1.0, step), here.weight);
            sum.add_all(fading(here.time, before.iter().rev(), BACKWARD, step), here.weight);
        }
    };
    let events = events(interactions);
    let (of_source, of_target) = (powers(&events, -0.5), powers(&events, -damping));
    let strength =
        |source: Item, target: Item, count| count * of_source[source.at()] * of_target[target.at()];
    strongest((interactions.items, rows), observer, count, strength)
}

/// Each item's number of positives, repeats included.
pub(super) fn events(interactions: &Interactions) -> Vec<u32> {
    let mut counts = vec![0; interactions.items];
    interactions.sequences().values().iter().for_each(|event| counts[event.item.at()] += 1);
    counts
}

/// The counts of `events`, which lead away from an event at `time`. One at that same time is
/// neither before nor after it, and counts midway between the two.
fn fading<'a>(
    time: i64,
    events: impl Iterator<Item = &'a Interaction>,
    first: f32,
    step: f32,
) -> impl Iterator<Item = (Item, f32)> {
    let (mut latest, mut count) = (time, first / step);
    events.take(REACH).map(move |event| {
        if event.time != latest {
            (latest, count) = (event.time, count * step);
        }
        (event.item, event.weight * if latest == time { (1.0 + BACKWARD) / 2.0 } else { count })
    })
}
