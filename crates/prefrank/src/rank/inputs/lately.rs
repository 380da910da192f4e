//! How often each item was lately shown and liked, by anyone, and its age.

use super::schema::Traffic;
use super::{NamedInputs, flag};
use crate::data::interactions::HALF_LIVES;
use crate::math::fast_ln_1p as ln;
use crate::rank::lists::ShownList;
use crate::rank::memory::{FadedCounts, Lately};

/// Beside [`HALF_LIVES`].
const SPANS: [&str; 6] = [
    "a_32nd_of_a_horizon",
    "an_8th_of_a_horizon",
    "half_a_horizon",
    "2_horizons",
    "8_horizons",
    "32_horizons",
];
/// The half-life at which an item is also held against the rest of its list.
const USUAL_SPAN: usize = 2;

pub(super) fn describe(
    list: &ShownList,
    lately: &Lately,
    Traffic { pace, like_rate, is_sparse }: Traffic,
    dense: &mut NamedInputs,
) {
    let counts: Vec<&FadedCounts> = list.rows().map(|row| lately.of(row)).collect();
    let clock = counts[0].clock as f32;
    // An item starts with half a liking at the usual rate.
    let rate = |liked: f32, shown: f32| ln(8.0 * (liked + 0.5) / (shown * like_rate + 0.5));
    // Early in a log, a count is scaled to what it will be once its half-life has filled.
    let scale = |life: f32| (life + 1.0) / (life * (1.0 - (-clock / life).exp2()) + 1.0);
    let longest = HALF_LIVES.len() - 1;
    for (at, (span, life)) in
        SPANS.into_iter().zip(HALF_LIVES).enumerate().skip(if is_sparse { longest } else { 0 })
    {
        let scale = scale(life * pace);
        dense.each(format_args!("item_shown_in_{span}"), |place| {
            ln(scale * counts[place].shown(at))
        });
        dense.each(format_args!("item_liked_in_{span}"), |place| {
            ln(scale * counts[place].liked(at))
        });
        dense.each(format_args!("item_like_rate_in_{span}"), |place| {
            rate(counts[place].liked(at), counts[place].shown(at))
        });
    }

    dense.each("item_top_grade_rate", |place| {
        rate(counts[place].top_grades(), counts[place].shown(longest))
    });
    if is_sparse {
        return;
    }
    let since = |then: Option<u64>| {
        then.map_or(0.0, |then| ln((32.0 * (clock - then as f32) / pace).clamp(0.0, 1024.0)))
    };
    dense.each("item_is_new", |place| flag(counts[place].first.is_none()));
    dense.each("item_lists_since_liked", |place| {
        since(counts[place].last_liked.or(counts[place].first))
    });

    let mut against_list = |name: &str, value: &dyn Fn(&FadedCounts) -> f32, is_input: bool| {
        let values: Vec<f32> = counts.iter().map(|counts| value(counts)).collect();
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f32::total_cmp);
        if !is_input {
            dense.each(name, |place| values[place]);
        }
        dense.each(format_args!("{name}_rank_in_list"), |place| {
            sorted.partition_point(|&other| other < values[place]) as f32 / values.len() as f32
        });
        dense.all(format_args!("{name}_median_of_list"), sorted[sorted.len() / 2]);
    };
    against_list("item_age", &|counts| since(counts.first), false);
    against_list(
        "item_like_rate",
        &|counts| rate(counts.liked(USUAL_SPAN), counts.shown(USUAL_SPAN)),
        true,
    );
    against_list("item_shown", &|counts| ln(counts.shown(USUAL_SPAN - 1)), true);
}
