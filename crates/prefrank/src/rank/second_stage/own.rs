//! How often and how lately a user has liked each of their own items.

use crate::data::interactions::Interaction;
use crate::math::{Item, Slots};

/// In horizons, and as what each later visit leaves. A visit is the events of one time.
const HALF_LIVES: [f32; 3] = [1.0, 4.0, 16.0];
const VISIT_DECAYS: [f32; 3] = [0.5, 0.85, 0.97];

/// Ages are in horizons, and visits are numbered from 1 for the latest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OwnItem {
    pub item: Item,
    pub events: f32,
    pub visits: f32,
    /// Its visits, faded by time and by the visits since.
    pub by_time: [f32; 3],
    pub by_visits: [f32; 3],
    pub first_age: f32,
    pub last_age: f32,
    pub first_visit: f32,
    pub last_visit: f32,
    /// The greatest of its events' weights.
    pub weight: f32,
}

impl OwnItem {
    /// The mean time between its visits, or 0 after only one.
    pub fn gap(&self) -> f32 {
        (self.first_age - self.last_age) / (self.visits - 1.0).max(1.0)
    }
}

/// The items of `events`, the latest first, and the number of visits. Each takes the next of
/// `slots`, which must be empty.
pub(super) fn own_items(
    events: &[Interaction],
    now: i64,
    horizon: f32,
    slots: &mut Slots,
) -> (Vec<OwnItem>, f32) {
    let (mut items, mut number, mut by_visits) = (Vec::new(), 0.0, [1.0f32; 3]);
    for visit in events.chunk_by(|a, b| a.time == b.time).rev() {
        number += 1.0;
        let age = now.saturating_sub(visit[0].time).max(0) as f32 / horizon;
        // Each half-life is a quarter of the next. The floors keep subnormal numbers out.
        let slowest = (-age / HALF_LIVES[2]).max(-100.0).exp2();
        let faster = |decay: f32| decay.max(1e-5).powi(4);
        let by_time = [faster(faster(slowest)), faster(slowest), slowest.max(1e-20)];
        for event in visit {
            let at = slots.of(event.item.0);
            if at == items.len() {
                items.push(OwnItem {
                    item: event.item,
                    last_age: age,
                    last_visit: number,
                    ..OwnItem::default()
                });
            }
            let own = &mut items[at];
            (own.events, own.first_age, own.weight) =
                (own.events + 1.0, age, own.weight.max(event.weight));
            if own.first_visit != number {
                (own.first_visit, own.visits) = (number, own.visits + 1.0);
                for at in 0..3 {
                    own.by_time[at] += by_time[at];
                    own.by_visits[at] += by_visits[at];
                }
            }
        }
        by_visits = std::array::from_fn(|at| (by_visits[at] * VISIT_DECAYS[at]).max(1e-20));
    }
    (items, number)
}
