//! Seeded logs that behave as real sites' do. Each comes as the events before a moment, and those
//! after.

use prefrank::Log;
use prefrank::log::Columns;
use rand::RngExt;

use crate::world::{Event, event, random};

pub const HOUR: i64 = 3_600_000_000;
pub const DAY: i64 = 24 * HOUR;
/// Early in 2026.
pub const START: i64 = 20_460 * DAY;

/// The log of users, items and times alone.
pub fn plain(events: &[Event]) -> Log {
    Log::new(Columns { grades: None, weights: None, ..crate::world::log(events).into_columns() })
        .unwrap()
}

fn cut(events: Vec<Event>, at: i64) -> (Vec<Event>, Vec<Event>) {
    events.into_iter().partition(|event| event.time < START + at)
}

/// A number below `count`, the low ones far more often.
fn skewed(draw: f64, count: usize) -> usize {
    (draw.powi(3) * count as f64) as usize
}

/// Ten days of stories in six sections, which fade within hours. Each reader mostly keeps to one
/// section. The test is the last 4 hours.
pub fn news() -> (Vec<Event>, Vec<Event>) {
    let (mut random, mut events) = (random(1), Vec::new());
    for minute in 0..14_400 {
        for _ in 0..2 {
            let user = random.random_range(0..500);
            let section =
                if random.random_bool(0.8) { user % 6 } else { random.random_range(0..6) };
            let story = minute / 180 - skewed(random.random(), 12) as i64;
            events.push(event(user, format!("{section}-{story}"), START + minute * HOUR / 60));
        }
    }
    cut(events, 236 * HOUR)
}

/// Thirty weeks of baskets. Each shopper has staples, every one bought at its own interval, and
/// browses one aisle. The test is the last week.
pub fn grocery() -> (Vec<Event>, Vec<Event>) {
    let (mut random, mut events) = (random(2), Vec::new());
    for user in 0..300 {
        let staple =
            |_| (random.random_range(0..400), random.random_range(1..6), random.random_range(0..6));
        let staples: Vec<(usize, i64, i64)> = (0..14).map(staple).collect();
        for week in 0..30 {
            let time = START + (7 * week + user as i64 % 7) * DAY;
            let due = staples
                .iter()
                .filter(|(_, every, phase)| (week + phase) % every == 0)
                .map(|staple| staple.0);
            let browsed = user % 8 * 50 + skewed(random.random(), 50);
            let basket: Vec<usize> = due.chain([browsed]).collect();
            events.extend(
                basket
                    .into_iter()
                    .filter(|_| random.random_bool(0.9))
                    .map(|item| event(user, item, time)),
            );
        }
    }
    cut(events, 29 * 7 * DAY)
}

/// Visits of people who never return. A click goes back to the item before the last, or to one
/// nearby.
pub fn sessions() -> (Vec<Event>, Vec<Event>) {
    let (mut random, mut events) = (random(3), Vec::new());
    for session in 0..5000 {
        let mut path = vec![skewed(random.random(), 600)];
        for step in 0..random.random_range(1..8) {
            let nearby = (path[step] + 1 + skewed(random.random(), 30)) % 600;
            path.push(if step > 0 && random.random_bool(0.3) { path[step - 1] } else { nearby });
        }
        events.extend(path.into_iter().zip(0..).map(|(item, step)| {
            event(session, item, START + session * HOUR / 10 + step * HOUR / 120)
        }));
    }
    cut(events, 450 * HOUR)
}
