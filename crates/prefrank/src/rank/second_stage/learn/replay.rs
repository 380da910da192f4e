//! Lists as they would have been made at past moments, with what followed.

use std::ops::Range;
use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::SecondStageTrainer;
use super::example::{CandidateLabel, PastList};
use crate::Result;
use crate::data::interactions::{Interaction, Interactions, OwnedHistory, Trends};
use crate::math::{Item, User, random};
use crate::rank::second_stage::{FIRST_STAGE_CANDIDATES, FirstStageQuery, Profile, Segment, Task};
use crate::retrieve::{Retriever, Scope};
use crate::score::{Scorer, Subject};

/// A live session is learnt up to this many periods after the trends' moment, since updates come
/// late.
const LIVE_PERIODS: i64 = 8;
/// The most events of one user that are foreseen from one moment, so that no robot is learnt.
const NEXT_EVENTS: usize = 50;
/// A list without a hit teaches nothing, so up to this many times the lists wanted are tried.
const TRIES: usize = 3;
/// The lists that one thread makes at a time.
const CHUNK: usize = 32;

/// A list to make: for a user after their events before `targets`, which it is to foresee.
#[derive(Clone)]
struct ReplayCase {
    user: User,
    targets: Range<usize>,
}

/// The lists that have a hit, and the segment of each list after the cut that has none.
#[derive(Default)]
pub(super) struct PastLists {
    pub with_hits: Vec<PastList>,
    pub without: Vec<(Segment, [usize; 2])>,
}

impl PastLists {
    pub fn joined(mut self, other: Self) -> Self {
        self.with_hits.extend(other.with_hits);
        self.without.extend(other.without);
        self
    }
}

/// What was known at one moment.
pub(super) struct Moment<'a> {
    trainer: &'a SecondStageTrainer<'a>,
    crowd: &'a Interactions,
    trends: Arc<Trends>,
    /// Absent where each user's last events are held out.
    time: Option<i64>,
    /// Absent before the cut, since it would know what followed.
    first_stage: Option<Retriever>,
}

impl<'a> Moment<'a> {
    pub fn new(trainer: &'a SecondStageTrainer<'a>, time: Option<i64>, is_after_cut: bool) -> Self {
        let crowd = if time.is_some() { trainer.replay } else { &*trainer.blend.interactions };
        let trends = Arc::new(Trends::at(crowd, time.unwrap_or(i64::MAX), trainer.horizon));
        let first_stage = is_after_cut.then(|| Retriever::new(trainer.blend.with_trends(&trends)));
        Self { trainer, crowd, trends, time, first_stage }
    }

    fn events(&self, user: User) -> &'a [Interaction] {
        self.trainer.replay.history(user).events.unwrap_or_default()
    }

    /// How many of a user's events the first stage was fitted on.
    fn fitted(&self, user: User) -> usize {
        let last = self.trainer.blend.interactions.history(user).events.and_then(<[_]>::last);
        last.map_or(0, |last| self.events(user).partition_point(|event| event.time <= last.time))
    }

    fn cases(&self, task: Task) -> Vec<ReplayCase> {
        let periods = if task == Task::Next { LIVE_PERIODS } else { 1 };
        let end = self
            .time
            .zip(self.trainer.periods)
            .map(|(time, of)| time.saturating_add(of.length.saturating_mul(periods)));
        let mut cases = Vec::new();
        for user in (0..self.crowd.users() as u32).map(User) {
            let start = if self.time.is_some() {
                self.trends.lengths[user.at()] as usize
            } else {
                self.fitted(user)
            };
            let later = &self.events(user)[start..];
            let later =
                &later[..later.partition_point(|event| end.is_none_or(|end| event.time <= end))];
            if task == Task::Period {
                cases.extend(
                    (!later.is_empty())
                        .then(|| ReplayCase { user, targets: start..start + later.len() }),
                );
                continue;
            }
            let mut at = start;
            for visit in later.chunk_by(|a, b| a.time == b.time).take(NEXT_EVENTS) {
                // The first event after a moment is a period's to foresee.
                if at > if self.time.is_some() { start } else { 0 } {
                    cases.push(ReplayCase { user, targets: at..at + visit.len() });
                }
                at += visit.len();
            }
        }
        cases
    }

    /// About `wanted` lists with a hit, if there are as many.
    pub fn lists(&self, task: Task, wanted: usize) -> Result<PastLists> {
        let mut cases = self.cases(task);
        cases.shuffle(&mut random::stream(
            self.trainer.seed,
            "replay",
            &[self.time.unwrap_or(0) as u64],
        ));
        cases.truncate(wanted * TRIES);
        let chunks = wanted.div_ceil(CHUNK).max(1);
        let chunk = |cases: &[ReplayCase]| {
            self.trainer.observer.check()?;
            let mut lists = PastLists::default();
            for case in cases {
                if lists.with_hits.len() * chunks < wanted {
                    self.add(case, task, &mut lists);
                }
            }
            Ok(lists)
        };
        let lists: Vec<_> = cases
            .par_chunks(cases.len().div_ceil(chunks).max(1))
            .map(chunk)
            .collect::<Result<_>>()?;
        Ok(lists.into_iter().fold(PastLists::default(), PastLists::joined))
    }

    fn add(
        &self,
        &ReplayCase { user, ref targets }: &ReplayCase,
        task: Task,
        lists: &mut PastLists,
    ) {
        let (past, wanted) =
            (&self.events(user)[..targets.start], &self.events(user)[targets.clone()]);
        let (attributes, context) = &(self.trainer.describe)(user, wanted[0].time);
        let owned;
        let (history, added) = match &self.first_stage {
            Some(first_stage) => (
                first_stage.blend.interactions.history(user),
                &past[self.fitted(user).min(past.len())..],
            ),
            None => {
                owned = OwnedHistory::of(past);
                (owned.view(), &[][..])
            }
        };
        let subject =
            Subject { user: Some(user), history, added, attributes, context, ..Subject::default() };
        let query = self
            .first_stage
            .as_ref()
            .and_then(|first_stage| FirstStageQuery::new(&first_stage.blend, &subject));

        let profile = Profile::new((self.crowd, &self.trends), &subject, task, query);
        let found = self.first_stage.as_ref().map(|first_stage| {
            profile.first_stage_candidates(first_stage, FIRST_STAGE_CANDIDATES, None, true)
        });
        let (counted, _) = profile.candidates(1, Scope { include_seen: true, ..Scope::default() });
        let mut items = counted.clone();
        profile.join(&mut items, &found.unwrap_or_default());

        let mut liked: Vec<Item> = wanted.iter().map(|event| event.item).collect();
        liked.sort_unstable();
        liked.dedup();
        let wanted =
            [liked.len(), liked.iter().filter(|&&item| profile.unseen.allows(item)).count()];
        let segment = match task {
            Task::Next => Segment::Live,
            Task::Period if past.is_empty() => Segment::Strangers,
            Task::Period => Segment::Returning,
        };
        if !liked.iter().any(|item| items.binary_search(item).is_ok()) {
            return lists.without.extend(self.first_stage.is_some().then_some((segment, wanted)));
        }
        let scores = profile.first_stage_scores(&items);
        // The first stage's own lists have its repeats too.
        let alone = profile.first_stage.as_ref().map(|FirstStageQuery { blend, .. }| {
            let repeats =
                blend.members.iter().filter(|member| matches!(*member.scorer, Scorer::Repeats(_)));
            repeats.fold(scores.clone(), |sums, member| {
                let own = member.scorer.scores(&subject, &items, &mut blend.scratch());
                sums.iter().zip(own).map(|(sum, own)| sum + member.weight * own).collect()
            })
        });
        let label = |(item, &first_stage_score): (&Item, &f32)| CandidateLabel {
            is_hit: liked.binary_search(item).is_ok(),
            is_seen: !profile.unseen.allows(*item),
            needs_first_stage: counted.binary_search(item).is_err(),
            first_stage_score,
            trend_score: self.trends.score(*item),
        };
        let (labels, user) = (
            items.iter().zip(alone.as_ref().unwrap_or(&scores)).map(label).collect(),
            random::word(self.trainer.seed, "fold", &[user.0.into()]),
        );
        let dense = profile.inputs(&profile.facts(&items, &scores));
        lists.with_hits.push(PastList::new(
            (user, segment, self.first_stage.is_some()),
            labels,
            wanted,
            &dense,
        ));
    }
}
