use rand::RngExt;

use super::{Profile, Task};
use crate::data::interactions::{ActionRows, Interactions, OwnedHistory, SECOND, Trends};
use crate::math::{User, random};
use crate::retrieve::Scope;
use crate::score::Subject;

const HORIZON: u64 = 50;

#[test]
fn deleting_everything_after_a_moment_leaves_its_candidates_and_inputs_unchanged() {
    let random = &mut random::stream(1, "test", &[]);
    let mut column =
        |range: u32| (0..6000).map(|_| random.random_range(0..range)).collect::<Vec<u32>>();
    let (users, items) = (column(150), column(400));
    let times: Vec<i64> = column(1000).into_iter().map(|time| i64::from(time) * SECOND).collect();
    let rows = ActionRows {
        users: users.into(),
        items: items.into(),
        times: Some(&times),
        details: None,
        weighted: false,
        keyed: false,
    };
    let up_to = |moment: i64| Interactions::new(&rows, [150, 400], |row| times[row] <= moment);
    let whole = up_to(i64::MAX);

    for moment in [40, 500, 990].map(|seconds| seconds * SECOND) {
        let cut = up_to(moment);
        let (replayed, served) =
            (Trends::at(&whole, moment, HORIZON), Trends::at(&cut, i64::MAX, HORIZON));
        for (user, task) in (0..150).map(User).zip([Task::Period, Task::Next].into_iter().cycle()) {
            let inputs = |known, history| {
                let profile = Profile::new(
                    known,
                    &Subject { user: Some(user), history, ..Subject::default() },
                    task,
                    None,
                );
                let (items, _) =
                    profile.candidates(1, Scope { include_seen: true, ..Scope::default() });
                (
                    profile
                        .inputs(&profile.facts(&items, &profile.first_stage_scores(&items)))
                        .values,
                    items,
                )
            };
            let past = OwnedHistory::of(
                &whole.history(user).in_order()[..replayed.lengths[user.at()] as usize],
            );
            let (values, items) = inputs((&whole, &replayed), past.view());
            assert!(items.len() >= 50 && values.iter().all(|value| value.is_finite()));
            assert_eq!((values, items), inputs((&cut, &served), cut.history(user)));
        }
    }
}
