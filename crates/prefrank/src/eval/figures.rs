//! From how each user's list did to the figures of all.

use super::Figure;
use super::bootstrap::{self, Estimate};
use super::catalogue::{Outcome, Relevant, TestSet};
use crate::math::Item;
use crate::math::metrics::{Hits, coverage_and_gini};
use crate::score::Subject;

impl TestSet<'_> {
    pub fn figures(&self, name: &str, outcomes: &[Outcome]) -> Vec<Figure> {
        let mean = |of: fn(&Hits) -> f64| {
            self.mean(outcomes.iter().map(|outcome| Some(of(&outcome.hits))))
        };
        let [coverage, gini] = self.exposure(outcomes);
        let popularity = self.trained.popularity();
        let is_head = |item: Item| popularity.of(item) >= popularity.head;
        let is_new = |item: Item| popularity.of(item) == 0;
        let of_users = |new: bool| {
            let users = outcomes.iter().zip(&self.subjects);
            self.mean(users.map(|(outcome, subject)| {
                (subject.history.liked.is_empty() == new).then(|| outcome.hits.recall())
            }))
        };
        let new_users = of_users(true);

        let figures = [
            ("auc", self.mean(outcomes.iter().map(|outcome| outcome.auc))),
            ("recall@", mean(Hits::recall)),
            ("precision@", mean(Hits::precision)),
            ("hit_rate@", mean(Hits::hit_rate)),
            ("ndcg@", mean(Hits::ndcg)),
            ("map@", mean(Hits::average_precision)),
            ("mrr@", mean(Hits::reciprocal_rank)),
            ("mrr", self.mean(outcomes.iter().map(|outcome| Some(outcome.reciprocal_rank)))),
            ("coverage@", Some(coverage)),
            ("gini@", Some(gini)),
            ("novelty@", self.novelty(outcomes)),
            ("head_recall@", self.recall_among(outcomes, is_head, false)),
            ("tail_recall@", self.recall_among(outcomes, |item| !is_head(item), true)),
            ("known_user_recall@", new_users.as_ref().and_then(|_| of_users(false))),
            ("new_user_recall@", new_users),
            ("new_item_recall@", self.recall_among(outcomes, is_new, true)),
        ];
        let named = |(metric, estimate): (&str, Option<Estimate>)| {
            Some(Figure::new(
                name,
                metric.replace('@', &format!("@{}", self.options.request.k)),
                estimate?,
            ))
        };
        figures.into_iter().filter_map(named).collect()
    }

    /// The mean of those lists' values that have one.
    pub fn mean(&self, values: impl Iterator<Item = Option<f64>>) -> Option<Estimate> {
        bootstrap::mean(
            self.relevant
                .iter()
                .zip(values)
                .filter_map(|(relevant, value)| Some((relevant.user, value?))),
        )
    }

    /// What the test events are like, whatever the model.
    pub fn describe(&self, name: &str) -> Vec<Figure> {
        let share = |count: &dyn Fn(&Subject, &Relevant) -> usize| {
            let users = self.subjects.iter().zip(&self.relevant);
            bootstrap::ratio(users.map(|(subject, relevant)| {
                (relevant.user, (count(subject, relevant) as f64, relevant.wanted as f64))
            }))
        };
        let repeats = share(&|subject, relevant| {
            subject.with_history(|history| {
                relevant.known.iter().filter(|&&item| history.has_seen(item)).count()
            })
        });
        let was_liked = |item: &&Item| self.trained.popularity().of(**item) > 0;
        let new_items =
            share(&|_, relevant| relevant.wanted - relevant.known.iter().filter(was_liked).count());
        let new_users = share(&|subject, relevant| {
            if subject.history.liked.is_empty() { relevant.wanted } else { 0 }
        });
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

    /// Recall of the test items that `counts` accepts, with those unknown to the model or without.
    fn recall_among(
        &self,
        outcomes: &[Outcome],
        counts: impl Fn(Item) -> bool,
        unknown: bool,
    ) -> Option<Estimate> {
        self.mean(outcomes.iter().zip(&self.relevant).map(|(outcome, relevant)| {
            let unknown = if unknown { relevant.wanted - relevant.known.len() } else { 0 };
            let wanted = unknown + relevant.known.iter().filter(|&&item| counts(item)).count();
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
        bootstrap::ratio(
            outcomes
                .iter()
                .zip(&self.relevant)
                .map(|(outcome, relevant)| (relevant.user, of(&outcome.list))),
        )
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
