use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::data::log::TimeSpan;
use crate::math::random;

const DAY: i64 = 86_400 * SECOND;

fn action(time: i64, grade: f32, quantity: f32) -> Action {
    Action { time, item: Item(0), detail: Detail { grade, quantity, ..Detail::PLAIN } }
}

fn settled(actions: &[Action]) -> Interactions {
    let events = Some(UserEvents { details: Some(Vec::new()), ..UserEvents::default() });
    let mut interactions =
        Interactions { items: 4, times: Some(Vec::new()), events, ..Interactions::default() };
    interactions.settle(&mut actions.to_vec());
    interactions
}

#[test]
fn dislikes_and_whole_returns_undo_what_came_before_them() {
    let standing = |actions: &[(f32, f32)]| {
        let actions: Vec<_> = actions
            .iter()
            .zip(0..)
            .map(|(&(grade, units), time)| action(time, grade, units))
            .collect();
        settled(&actions).positives()
    };
    let (like, dislike, view, buy) = ((1.0, 1.0), (-1.0, 1.0), (0.0, 1.0), (3.0, 2.0));
    assert_eq!(standing(&[like, like, dislike]), 0);
    assert_eq!(standing(&[like, dislike, like]), 1);
    assert_eq!(standing(&[buy, view]), 1);
    assert_eq!(standing(&[buy, (0.0, -1.0)]), 1);
    assert_eq!(standing(&[buy, (0.0, -1.0), (0.0, -1.0)]), 0);
    // What was only viewed or put in a cart is not there to be returned.
    assert_eq!(standing(&[like, like, buy, like, (0.0, -2.0)]), 0);
}

#[test]
fn actions_settle_alike_in_any_order_and_in_any_batches() {
    let random = &mut random::stream(1, "test", &[]);
    for _ in 0..300 {
        let draw = |_| {
            let (grade, units) = [(1.0, 1.0), (2.0, 3.0), (-1.0, 1.0), (0.0, -2.0), (0.0, 1.0)]
                [random.random_range(0..5)];
            Action {
                item: Item(random.random_range(0..4)),
                ..action(random.random_range(0..6), grade, units)
            }
        };
        let mut actions: Vec<Action> = (0..14).map(draw).collect();
        let whole = settled(&actions);
        actions.shuffle(random);
        // The second batch repeats some of the first.
        let mut later = actions[4..].to_vec();
        settled(&actions[..8]).actions(0, &mut later);
        let in_two = settled(&later);
        assert_eq!(
            (&whole.liked, &whole.rejected, &whole.times),
            (&in_two.liked, &in_two.rejected, &in_two.times)
        );
        assert_eq!(whole.sequences(), in_two.sequences());
    }
}

#[test]
fn a_few_far_times_lie_outside_the_span_and_a_long_tail_does_not() {
    let year: Vec<i64> = (0..365).map(|day| (20_000 + day) * DAY).collect();
    let span = TimeSpan::of([&year[..], &[0, 47_000 * DAY, 20_500 * DAY]].concat()).unwrap();
    assert_eq!((span.first, span.last), (year[0], 20_500 * DAY));
    assert_eq!(
        [0, 47_000 * DAY, year[9]].map(|time| span.mended(time)),
        [year[0], year[0], year[9]]
    );
}
