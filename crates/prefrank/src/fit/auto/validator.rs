use std::ops::Range;

use crate::Result;
use crate::data::TrainSet;
use crate::data::cases::{Case, cases};
use crate::data::interactions::Interaction;
use crate::device::Device;
use crate::math::metrics::Hits;
use crate::math::{Item, User};
use crate::retrieve::{DeviceIndex, ItemMask, Retriever, Scope};
use crate::score::Subject;

/// Lists are judged this far down, which is steadier than their very top.
pub(crate) const DEPTH: usize = 50;
/// With fewer cases than this, chance would choose.
const MIN_CASES: usize = 100;
/// More cases than this add little but time...
const MAX_CASES: usize = 10_000;
/// ...and a large catalogue gets fewer, down to a fifth, so that they take about this many scores.
const MAX_SCORES: usize = 400_000_000;

/// The most next events of one user that are judged, and the most items of one time that they
/// follow.
const NEXT_CASES: usize = 30;

/// Judges scorers by NDCG on held-out positives.
pub(crate) struct Validator<'a> {
    train_set: &'a TrainSet<'a>,
    /// Their items are in the catalogue's numbers, and new to their user.
    cases: Vec<(Case, Range<usize>)>,
    /// The held-out events that cases follow, each case a range of them.
    earlier: Vec<Interaction>,
    mask: Option<ItemMask>,
}

impl<'a> Validator<'a> {
    /// Judges on the `rows` that `train_set` lacks, and if `allowed` is given, among those items
    /// alone. With `next`, each event follows the user's held-out ones before it. `None` if there
    /// is too little to judge on.
    pub fn new(
        train_set: &'a TrainSet,
        rows: impl Fn(usize) -> bool,
        next: bool,
        allowed: Option<&[bool]>,
    ) -> Option<Self> {
        let TrainSet { dataset, interactions, .. } = train_set;
        let most = (MAX_SCORES / interactions.items).clamp(MAX_CASES / 5, MAX_CASES);
        let is_allowed = |row: usize| {
            allowed.is_none_or(|allowed| allowed[dataset.item(dataset.log.items.codes()[row]).at()])
        };
        let mut all =
            cases(dataset.log, |row| rows(row) && is_allowed(row), Some(&dataset.features), next);
        let (mut cases, mut earlier) = (Vec::new(), Vec::<Interaction>::new());
        // Users are numbered by a hash, so the first are a random sample.
        for own in all.chunk_by_mut(|a, b| a.user == b.user) {
            let (user, start) = (User(own[0].user), earlier.len());
            let history = interactions.history(user);
            for case in own.iter_mut().take(if next { NEXT_CASES } else { usize::MAX }) {
                let before =
                    start..start + earlier[start..].partition_point(|event| event.time < case.time);
                case.items.iter_mut().for_each(|item| *item = dataset.item(item.0));
                if next {
                    earlier.extend(case.items.iter().take(NEXT_CASES).map(|&item| Interaction {
                        time: case.time,
                        item,
                        weight: 1.0,
                    }));
                }
                case.items.retain(|&item| {
                    !history.has_seen(item)
                        && earlier[before.clone()].iter().all(|event| event.item != item)
                });
                case.items.sort_unstable();
                let described = !case.context.is_empty() || !dataset.user_terms(user).is_empty();
                if !case.items.is_empty()
                    && (described || !history.liked.is_empty() || !before.is_empty())
                {
                    cases.push((case.clone(), before));
                }
            }
            if cases.len() >= most {
                break;
            }
        }
        cases.truncate(most);
        (cases.len() >= MIN_CASES && interactions.has_pair()).then_some(Self {
            train_set,
            cases,
            earlier,
            mask: allowed.map(ItemMask::new),
        })
    }

    pub fn len(&self) -> usize {
        self.cases.len()
    }

    pub fn subject(&self, case: usize) -> Subject<'_> {
        let (Case { user, context, .. }, before) = &self.cases[case];
        let (history, attributes) = (
            self.train_set.interactions.history(User(*user)),
            self.train_set.dataset.user_terms(User(*user)),
        );
        Subject {
            user: Some(User(*user)),
            history,
            added: &self.earlier[before.clone()],
            attributes,
            context,
            ..Subject::default()
        }
    }

    pub fn targets(&self, case: usize) -> &[Item] {
        &self.cases[case].0.items
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { mask: self.mask.as_ref(), ..Scope::default() }
    }

    /// Each case's list.
    pub fn lists(&self, retriever: &Retriever) -> Vec<Vec<Item>> {
        unscored(self.scored_lists(retriever, self.scope()))
    }

    /// The same lists of a retriever with factors, made on `device`.
    pub fn lists_on(&self, device: &dyn Device, retriever: &Retriever) -> Result<Vec<Vec<Item>>> {
        DeviceIndex::new(device, retriever, self.scope())?
            .top(&self.subjects(), DEPTH)
            .map(unscored)
    }

    pub fn scored_lists(&self, retriever: &Retriever, scope: Scope) -> Vec<Vec<(Item, f32)>> {
        retriever.top(&self.subjects(), DEPTH, scope)
    }

    fn subjects(&self) -> Vec<Subject<'_>> {
        (0..self.len()).map(|case| self.subject(case)).collect()
    }

    pub fn ndcg(&self, case: usize, list: impl IntoIterator<Item = Item>) -> f64 {
        Hits::new(list, self.targets(case), self.targets(case).len(), DEPTH).ndcg()
    }

    /// The mean NDCG of each case's list.
    pub fn figure(&self, lists: &[Vec<Item>]) -> f64 {
        let each =
            lists.iter().enumerate().map(|(case, list)| self.ndcg(case, list.iter().copied()));
        each.sum::<f64>() / self.len() as f64
    }
}

fn unscored(lists: Vec<Vec<(Item, f32)>>) -> Vec<Vec<Item>> {
    lists.into_iter().map(|list| list.into_iter().map(|(item, _)| item).collect()).collect()
}
