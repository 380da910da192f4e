//! Evaluation over the whole catalogue.

use rayon::prelude::*;

use super::bootstrap;
use super::metrics::Hits;
use super::places::Places;
use super::popular::PopularOrder;
use super::{Evaluate, Figure};
use crate::number::Item;
use crate::preference::Preferences;
use crate::retrieve::{Barred, Retriever, Scope, Top};
use crate::scorer::Subject;
use crate::slate::Slate;
use crate::{Error, Result};

/// The test users with a positive, in the model's numbers.
pub(super) struct TestSet<'a> {
    pub options: &'a Evaluate,
    pub trained: &'a Preferences,
    barred: Option<&'a Barred>,
    pub subjects: Vec<Subject<'a>>,
    pub wishes: Vec<Wish>,
}

/// One user's test items.
pub(super) struct Wish {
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
        trained: &'a Preferences,
        (mut subjects, mut wishes): (Vec<Subject<'a>>, Vec<Wish>),
        barred: Option<&'a Barred>,
        options: &'a Evaluate,
    ) -> Result<Self> {
        if let Some(barred) = barred {
            let narrow = |(subject, mut wish): (Subject<'a>, Wish)| {
                wish.known.retain(|&item| barred.allows(item));
                (!wish.known.is_empty())
                    .then_some((subject, Wish { wanted: wish.known.len(), ..wish }))
            };
            (subjects, wishes) = subjects.into_iter().zip(wishes).filter_map(narrow).unzip();
        }
        if subjects.is_empty() {
            let which = if options.next { " that follows another" } else { "" };
            return Err(Error::Input(format!(
                "the test log has no positive event{which} to measure against"
            )));
        }
        Ok(Self { options, trained, barred, subjects, wishes })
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
        let Evaluate { k, include_seen, .. } = *self.options;
        let figures = |name: &str, outcomes: &[Outcome]| {
            let of = |room: &mut _, outcome: &Outcome| slate.dissimilarity(&outcome.list, room);
            let values: Vec<_> = outcomes.par_iter().map_init(|| retriever.scratch(), of).collect();
            let mut figures = self.figures(name, outcomes);
            let diversity = bootstrap::mean(values.into_iter().flatten());
            figures.extend(diversity.map(|it| Figure::new(name, format!("diversity@{k}"), it)));
            figures
        };
        let mut outcomes = self.outcomes(retriever);
        let before = figures(plain, &outcomes);
        let scope = Scope { include_seen, barred: self.barred };
        let lists = slate.lists(&self.subjects, k, scope, true);
        for ((outcome, wish), list) in outcomes.iter_mut().zip(&self.wishes).zip(lists) {
            outcome.list = list.into_iter().map(|(item, _)| item).collect();
            outcome.hits = Hits::new(outcome.list.iter().copied(), &wish.known, wish.wanted, k);
        }
        [figures(varied, &outcomes), before].concat()
    }

    fn outcomes(&self, retriever: &Retriever) -> Vec<Outcome> {
        let Evaluate { k, include_seen, .. } = *self.options;
        let allowed = |item: &Item| self.barred.is_none_or(|barred| barred.allows(*item));
        let catalogue = (0..self.trained.items as u32).map(Item).filter(allowed).count();
        let left_out = |at: usize| match include_seen {
            true => Vec::new(),
            false => self.subjects[at].with_history(|history| history.seen()),
        };
        let outcome = |at: usize, left_out: &[Item], list: Vec<Item>, places: Places| {
            let Wish { known, wanted } = &self.wishes[at];
            let listable = catalogue - left_out.iter().filter(|item| allowed(item)).count();
            Outcome {
                hits: Hits::new(list.iter().copied(), known, *wanted, k),
                auc: places.auc(listable, *wanted),
                reciprocal_rank: places.reciprocal_rank(),
                list,
            }
        };
        if retriever.parts.is_empty() {
            let order = PopularOrder::new(&self.trained.popularity().counts, allowed);
            let looked_up = |at| {
                let left_out = left_out(at);
                let (list, places) = order.judge(&left_out, &self.wishes[at].known, k);
                outcome(at, &left_out, list, places)
            };
            return (0..self.subjects.len()).into_par_iter().map(looked_up).collect();
        }
        retriever.scan(
            &self.subjects,
            Scope { include_seen, barred: self.barred },
            |at, query, panels| {
                let scored =
                    self.wishes[at].known.iter().map(|&item| (item, query.score(panels, item)));
                (Top::new(k), Places::new(scored))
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
