//! Evaluation over the whole catalogue.

use rayon::prelude::*;

use super::popular::PopularOrder;
use super::ranks::RankCounter;
use super::{Evaluate, Figure};
use crate::data::interactions::Interactions;
use crate::math::Item;
use crate::math::metrics::Hits;
use crate::model::Slate;
use crate::rank::Recommender;
use crate::retrieve::{ItemMask, Scope, TopK, score};
use crate::score::Subject;
use crate::settings::Request;
use crate::{Error, Message, Result, message};

/// Figures of the whole catalogue take at least this many places from a second stage.
const RERANKED_PLACES: usize = 50;
/// Parts each of those places from the next by more than any two scores differ.
const LIFT: f32 = 1e6;

/// The test users with a positive, in the model's numbers.
pub(super) struct TestSet<'a> {
    pub options: &'a Evaluate,
    pub trained: &'a Interactions,
    mask: Option<&'a ItemMask>,
    pub subjects: Vec<Subject<'a>>,
    pub relevant: Vec<Relevant>,
}

/// One user's test items.
pub(super) struct Relevant {
    /// Their code in the test log.
    pub user: u32,
    /// Those in the model's catalogue, in order.
    pub known: Vec<Item>,
    /// How many there are in all.
    pub wanted: usize,
}

/// How one user's list did.
pub(super) struct Outcome {
    pub list: Vec<Item>,
    pub hits: Hits,
    pub auc: Option<f64>,
    pub reciprocal_rank: f64,
}

impl<'a> TestSet<'a> {
    pub fn new(
        trained: &'a Interactions,
        (mut subjects, mut relevant): (Vec<Subject<'a>>, Vec<Relevant>),
        (mask, notices): (Option<&'a ItemMask>, &[Message]),
        options: &'a Evaluate,
    ) -> Result<Self> {
        if subjects.is_empty() {
            let which = if options.next { " that follows another" } else { "" };
            return Err(Error::input(format!(
                "the test log has no positive event{which} to measure against"
            )));
        }
        if let Some(mask) = mask {
            let narrow = |(subject, mut relevant): (Subject<'a>, Relevant)| {
                relevant.known.retain(|&item| mask.allows(item));
                (!relevant.known.is_empty())
                    .then_some((subject, Relevant { wanted: relevant.known.len(), ..relevant }))
            };
            (subjects, relevant) = subjects.into_iter().zip(relevant).filter_map(narrow).unzip();
            if subjects.is_empty() {
                let cause =
                    message!("none of the test log's positives is an item that passes ", [where]);
                return Err(Error::Input(
                    notices.iter().fold(cause, |cause, notice| cause.and("; ").and(notice)),
                ));
            }
        }
        Ok(Self { options, trained, mask, subjects, relevant })
    }

    /// The figures of `recommender`'s lists.
    pub fn measure(&self, name: &str, recommender: Recommender) -> Vec<Figure> {
        self.figures(name, &self.outcomes(recommender))
    }

    fn scope(&self) -> Scope<'_> {
        let Request { include_seen, only_seen, .. } = self.options.request;
        Scope { include_seen: include_seen || only_seen, only_seen, mask: self.mask }
    }

    /// The figures of the lists that `slate` arranges, and then of the plain ones.
    pub fn measure_variety(
        &self,
        [varied, plain]: [&str; 2],
        recommender: Recommender,
        slate: &Slate,
    ) -> Vec<Figure> {
        let (k, retriever) = (self.options.request.k, recommender.retriever);
        let figures = |name: &str, outcomes: &[Outcome]| {
            let of = |room: &mut _, outcome: &Outcome| slate.dissimilarity(&outcome.list, room);
            let values: Vec<_> =
                outcomes.par_iter().map_init(|| retriever.blend.scratch(), of).collect();
            let mut figures = self.figures(name, outcomes);
            let diversity = self.mean(values.into_iter());
            figures.extend(diversity.map(|it| Figure::new(name, format!("diversity@{k}"), it)));
            figures
        };
        let mut outcomes = self.outcomes(recommender);
        let before = figures(plain, &outcomes);
        let lists = slate.lists(recommender, &self.subjects, k, self.scope(), true);
        for ((outcome, relevant), list) in outcomes.iter_mut().zip(&self.relevant).zip(lists) {
            outcome.list = list.into_iter().map(|(item, _)| item).collect();
            outcome.hits =
                Hits::new(outcome.list.iter().copied(), &relevant.known, relevant.wanted, k);
        }
        [figures(varied, &outcomes), before].concat()
    }

    fn outcomes(&self, recommender: Recommender) -> Vec<Outcome> {
        let (k, scope, retriever) = (self.options.request.k, self.scope(), recommender.retriever);
        let allowed = |item: &Item| self.mask.is_none_or(|mask| mask.allows(*item));
        let catalogue = (0..self.trained.items as u32).map(Item).filter(allowed).count();
        let left_out = |at: usize| match scope.include_seen {
            true => Vec::new(),
            false => self.subjects[at].with_history(|history| history.seen()),
        };
        let outcome = |at: usize, left_out: &[Item], list: Vec<Item>, places: RankCounter| {
            let Relevant { known, wanted, .. } = &self.relevant[at];
            let listable = catalogue - left_out.iter().filter(|item| allowed(item)).count();
            Outcome {
                hits: Hits::new(list.iter().copied(), known, *wanted, k),
                auc: places.auc(listable, *wanted),
                reciprocal_rank: places.reciprocal_rank(),
                list,
            }
        };
        let is_listed = |subject: &Subject| {
            scope.only_seen || subject.itself.is_some() || recommender.reranks(subject)
        };
        if !self
            .subjects
            .iter()
            .any(|subject| is_listed(subject) || retriever.blend.is_personal(subject))
        {
            // The bits of scores that are not negative order as the scores do.
            let scores: Vec<u32> = (0..self.trained.items as u32)
                .map(|item| retriever.blend.impersonal(Item(item)).to_bits())
                .collect();
            let order = PopularOrder::new(&scores, allowed);
            let looked_up = |at| {
                let left_out = left_out(at);
                let (list, places) = order.judge(&left_out, &self.relevant[at].known, k);
                outcome(at, &left_out, list, places)
            };
            return (0..self.subjects.len()).into_par_iter().map(looked_up).collect();
        }
        // A second stage orders the head of the catalogue, and the first stage the rest.
        let listed: Vec<Subject> = self.subjects.iter().copied().filter(is_listed).collect();
        let mut lists = recommender.top(&listed, k.max(RERANKED_PLACES), scope, true).into_iter();
        let heads: Vec<_> = self
            .subjects
            .iter()
            .map(|subject| is_listed(subject).then(|| lists.next()).flatten())
            .collect();
        retriever.scan(
            &self.subjects,
            scope,
            |at, query, panels| {
                if let Some(head) = &heads[at] {
                    let mut lifts: Vec<_> = head
                        .iter()
                        .rev()
                        .zip(1..)
                        .map(|(entry, above)| (entry.0, above as f32 * LIFT))
                        .collect();
                    lifts.sort_unstable_by_key(|lift| lift.0);
                    query.additions.push(lifts);
                }
                let scored =
                    self.relevant[at].known.iter().map(|&item| (item, score(panels, query, item)));
                (TopK::new(k), RankCounter::new(scored))
            },
            |at, (top, places)| {
                let list = heads[at].clone().unwrap_or_else(|| top.into_items());
                outcome(
                    at,
                    &left_out(at),
                    list.into_iter().take(k).map(|entry| entry.0).collect(),
                    places,
                )
            },
        )
    }
}
