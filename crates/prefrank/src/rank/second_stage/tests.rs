use rand::RngExt;

use super::{Profile, Route, SecondStage, Segment, Task};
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

#[test]
fn a_held_session_goes_on_for_some_minutes_if_the_moment_is_known() {
    let times = [0, 1000 * SECOND];
    let rows = ActionRows {
        users: vec![0, 0].into(),
        items: vec![0, 1].into(),
        times: Some(&times),
        details: None,
        weighted: false,
        keyed: false,
    };
    let held = Interactions::new(&rows, [1, 2], |_| true);
    let trends = Trends::at(&held, i64::MAX, 3600);
    let route = |segment| Route {
        segment,
        task: Task::Next,
        serves: [true; 2],
        reads_first_stage: false,
        figures: [0.0; 2],
        baseline: None,
    };
    let routes = vec![route(Segment::Live), route(Segment::Returning)];
    let stage = SecondStage { routes, ensembles: Vec::new(), debias: 0.0 };
    let segment = |seconds: Option<i64>| {
        let time = seconds.map(|seconds| times[1] + seconds * SECOND);
        let subject = Subject { history: held.history(User(0)), time, ..Subject::default() };
        stage.route(&subject, false, (&trends, false)).unwrap().segment
    };
    assert_eq!(
        [None, Some(240), Some(360)].map(segment),
        [Segment::Returning, Segment::Live, Segment::Returning]
    );
}
