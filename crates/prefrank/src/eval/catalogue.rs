//! Evaluation over the whole catalogue.

use rayon::prelude::*;

use super::popular::PopularOrder;
use super::ranks::RankCounter;
use super::{Evaluate, Figure, bootstrap};
use crate::data::interactions::Interactions;
use crate::math::Item;
use crate::math::metrics::Hits;
use crate::model::Slate;
use crate::retrieve::{ItemMask, Retriever, Scope, TopK, score};
use crate::score::Subject;
use crate::settings::Request;
use crate::{Error, Message, Result, message};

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

    /// The figures of `retriever`'s lists.
    pub fn measure(&self, name: &str, retriever: &Retriever) -> Vec<Figure> {
        self.figures(name, &self.outcomes(retriever))
    }

    /// The figures of the lists that `slate` arranges, and then of the plain ones.
    pub fn measure_variety(
        &self,
        [varied, plain]: [&str; 2],
        retriever: &Retriever,
        slate: &Slate,
    ) -> Vec<Figure> {
        let Request { k, include_seen, .. } = self.options.request;
        let figures = |name: &str, outcomes: &[Outcome]| {
            let of = |room: &mut _, outcome: &Outcome| slate.dissimilarity(&outcome.list, room);
            let values: Vec<_> =
                outcomes.par_iter().map_init(|| retriever.blend.scratch(), of).collect();
            let mut figures = self.figures(name, outcomes);
            let diversity = bootstrap::mean(values.into_iter().flatten());
            figures.extend(diversity.map(|it| Figure::new(name, format!("diversity@{k}"), it)));
            figures
        };
        let mut outcomes = self.outcomes(retriever);
        let before = figures(plain, &outcomes);
        let scope = Scope { include_seen, mask: self.mask };
        let lists = slate.lists(&self.subjects, k, scope, true);
        for ((outcome, relevant), list) in outcomes.iter_mut().zip(&self.relevant).zip(lists) {
            outcome.list = list.into_iter().map(|(item, _)| item).collect();
            outcome.hits =
                Hits::new(outcome.list.iter().copied(), &relevant.known, relevant.wanted, k);
        }
        [figures(varied, &outcomes), before].concat()
    }

    fn outcomes(&self, retriever: &Retriever) -> Vec<Outcome> {
        let Request { k, include_seen, .. } = self.options.request;
        let allowed = |item: &Item| self.mask.is_none_or(|mask| mask.allows(*item));
        let catalogue = (0..self.trained.items as u32).map(Item).filter(allowed).count();
        let left_out = |at: usize| match include_seen {
            true => Vec::new(),
            false => self.subjects[at].with_history(|history| history.seen()),
        };
        let outcome = |at: usize, left_out: &[Item], list: Vec<Item>, places: RankCounter| {
            let Relevant { known, wanted } = &self.relevant[at];
            let listable = catalogue - left_out.iter().filter(|item| allowed(item)).count();
            Outcome {
                hits: Hits::new(list.iter().copied(), known, *wanted, k),
                auc: places.auc(listable, *wanted),
                reciprocal_rank: places.reciprocal_rank(),
                list,
            }
        };
        if retriever.blend.members.is_empty() {
            let order = PopularOrder::new(&self.trained.popularity().counts, allowed);
            let looked_up = |at| {
                let left_out = left_out(at);
                let (list, places) = order.judge(&left_out, &self.relevant[at].known, k);
                outcome(at, &left_out, list, places)
            };
            return (0..self.subjects.len()).into_par_iter().map(looked_up).collect();
        }
        retriever.scan(
            &self.subjects,
            Scope { include_seen, mask: self.mask },
            |at, query, panels| {
                let scored =
                    self.relevant[at].known.iter().map(|&item| (item, score(panels, query, item)));
                (TopK::new(k), RankCounter::new(scored))
            },
            |at, (top, places)| {
                outcome(
                    at,
                    &left_out(at),
                    top.finish().map(|(item, _)| Item(item)).collect(),
                    places,
                )
            },
        )
    }
}
