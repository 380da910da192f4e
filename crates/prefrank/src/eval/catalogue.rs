//! Evaluation over the whole catalogue.

use rayon::prelude::*;

use super::bootstrap::{self, Estimate};
use super::metrics::{Hits, coverage_and_gini};
use super::places::Places;
use super::popular::PopularOrder;
use super::{Evaluate, Figure};
use crate::index::Item;
use crate::preference::Preferences;
use crate::retrieve::{Barred, Retriever, Scope, Top};
use crate::scorer::Subject;
use crate::slate::Slate;
use crate::{Error, Result};

/// The test users with a positive, in the model's numbers.
pub(super) struct TestSet<'a> {
    options: &'a Evaluate,
    trained: &'a Preferences,
    barred: Option<&'a Barred>,
    subjects: Vec<Subject<'a>>,
    wishes: Vec<Wish>,
}

/// One user's test items.
pub(super) struct Wish {
    /// Those in the model's catalogue, in order.
    pub known: Vec<Item>,
    /// How many there are in all.
    pub wanted: usize,
}

/// How one user's list did.
struct Outcome {
    list: Vec<Item>,
    hits: Hits,
    auc: Option<f64>,
    reciprocal_rank: f64,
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

    fn figures(&self, name: &str, outcomes: &[Outcome]) -> Vec<Figure> {
        let mean = |of: fn(&Hits) -> f64| {
            bootstrap::mean(outcomes.iter().map(|outcome| of(&outcome.hits)))
        };
        let [coverage, gini] = self.exposure(outcomes);
        let popularity = self.trained.popularity();
        let is_head = |item: Item| popularity.of(item) >= popularity.head;
        let is_new = |item: Item| popularity.of(item) == 0;
        let of_users = |new: bool| {
            let users = outcomes.iter().zip(&self.subjects);
            let those = users.filter(|(_, subject)| subject.history.liked.is_empty() == new);
            bootstrap::mean(those.map(|(outcome, _)| outcome.hits.recall()))
        };
        let new_users = of_users(true);

        let figures = [
            ("auc", bootstrap::mean(outcomes.iter().filter_map(|outcome| outcome.auc))),
            ("recall@", mean(Hits::recall)),
            ("precision@", mean(Hits::precision)),
            ("hit_rate@", mean(Hits::hit_rate)),
            ("ndcg@", mean(Hits::ndcg)),
            ("map@", mean(Hits::average_precision)),
            ("mrr", bootstrap::mean(outcomes.iter().map(|outcome| outcome.reciprocal_rank))),
            ("coverage@", Some(coverage)),
            ("gini@", Some(gini)),
            ("novelty@", self.novelty(outcomes)),
            ("head_recall@", self.recall_among(outcomes, is_head, false)),
            ("tail_recall@", self.recall_among(outcomes, |item| !is_head(item), true)),
            ("known_user_recall@", new_users.and_then(|_| of_users(false))),
            ("new_user_recall@", new_users),
            ("new_item_recall@", self.recall_among(outcomes, is_new, true)),
        ];
        let named = |(metric, estimate): (&str, Option<Estimate>)| {
            Some(Figure::new(name, metric.replace('@', &format!("@{}", self.options.k)), estimate?))
        };
        figures.into_iter().filter_map(named).collect()
    }

    /// What the test events are like, whatever the model.
    pub fn describe(&self, name: &str) -> Vec<Figure> {
        let share = |count: &dyn Fn(&Subject, &Wish) -> usize| {
            let users = self.subjects.iter().zip(&self.wishes);
            bootstrap::ratio(
                users.map(|(subject, wish)| (count(subject, wish) as f64, wish.wanted as f64)),
            )
        };
        let repeats = share(&|subject, wish| {
            subject.with_history(|history| {
                wish.known.iter().filter(|&&item| history.has_seen(item)).count()
            })
        });
        let was_liked = |item: &&Item| self.trained.popularity().of(**item) > 0;
        let new_items = share(&|_, wish| wish.wanted - wish.known.iter().filter(was_liked).count());
        let new_users =
            share(&|subject, wish| if subject.history.liked.is_empty() { wish.wanted } else { 0 });
        let shares = [
            ("repeat_share", repeats),
            ("new_user_share", new_users),
            ("new_item_share", new_items),
        ];
        shares
            .into_iter()
            .filter_map(|(metric, share)| Some(Figure::new(name, metric, share?)))
            .collect()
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

    /// Recall of the test items that `counts` accepts, with those unknown to the model or without.
    fn recall_among(
        &self,
        outcomes: &[Outcome],
        counts: impl Fn(Item) -> bool,
        unknown: bool,
    ) -> Option<Estimate> {
        bootstrap::mean(outcomes.iter().zip(&self.wishes).filter_map(|(outcome, wish)| {
            let unknown = if unknown { wish.wanted - wish.known.len() } else { 0 };
            let wanted = unknown + wish.known.iter().filter(|&&item| counts(item)).count();
            let hits =
                outcome.hits.places.iter().filter(|&&place| counts(outcome.list[place])).count();
            (wanted > 0).then(|| hits as f64 / wanted as f64)
        }))
    }

    /// The mean surprise of a listed item, in bits: `−log2` of the share of users who liked it.
    fn novelty(&self, outcomes: &[Outcome]) -> Option<Estimate> {
        let users = self.trained.liked.rows().filter(|liked| !liked.is_empty()).count() as f64;
        let counts = self.trained.popularity().counts.iter();
        let bits: Vec<f64> =
            counts.map(|&count| (users / f64::from(count.max(1))).log2()).collect();
        let of = |list: &[Item]| (list.iter().map(|item| bits[item.at()]).sum(), list.len() as f64);
        bootstrap::ratio(outcomes.iter().map(|outcome| of(&outcome.list)))
    }

    fn exposure(&self, outcomes: &[Outcome]) -> [Estimate; 2] {
        bootstrap::shares(outcomes.len(), |taken| {
            let mut exposures = vec![0; self.trained.items];
            for (at, outcome) in outcomes.iter().enumerate() {
                if let times @ 1.. = taken(at) {
                    outcome.list.iter().for_each(|item| exposures[item.at()] += times);
                }
            }
            coverage_and_gini(&exposures)
        })
    }
}
