//! Scoring the whole catalogue with a weighted sum of scorers.

mod barred;
mod index;
mod panels;
mod part;
mod saving;
mod scan;
mod search;
mod similar;
mod sketch;
#[cfg(test)]
mod tests;
mod top;

use std::sync::{Arc, OnceLock};

pub(crate) use barred::Barred;
pub use index::IndexReport;
pub(crate) use panels::Panels;
pub(crate) use part::{Biases, Part};
use rayon::prelude::*;
pub(crate) use scan::{Query, Sink, batch_size, scan};
pub(crate) use top::Top;

use crate::math::{made_once, rows};
use crate::number::{Item, User};
use crate::preference::Preferences;
use crate::scorer::{Factors, Scorer, SparseSum, Subject};

/// Scores every item for any subject. Without parts, or for a subject that the parts know nothing
/// of, the score is the item's number of users.
#[derive(Debug)]
pub(crate) struct Retriever {
    pub preferences: Arc<Preferences>,
    pub parts: Vec<Part>,
    pub biases: Biases,
    personal: OnceLock<Panels>,
    popular: OnceLock<Panels>,
    directions: OnceLock<Panels>,
    sketch: OnceLock<sketch::Sketch>,
    index: Option<index::Index>,
    /// Of the file that this was read from.
    checksum: Option<u128>,
}

/// Which items may be returned.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scope<'a> {
    pub include_seen: bool,
    pub barred: Option<&'a Barred>,
}

impl Retriever {
    pub fn new(preferences: Arc<Preferences>, parts: Vec<Part>, biases: Biases) -> Self {
        let [personal, popular, directions] = Default::default();
        let (sketch, index, checksum) = Default::default();
        Self { preferences, parts, biases, personal, popular, directions, sketch, index, checksum }
    }

    /// The retriever that knows only each item's number of users.
    pub fn popular(preferences: Arc<Preferences>) -> Self {
        Self::new(preferences, Vec::new(), Biases::default())
    }

    pub fn subject(&self, user: Option<User>) -> Subject<'_> {
        let history = user.map(|user| self.preferences.history(user)).unwrap_or_default();
        Subject { user, history, ..Subject::default() }
    }

    /// Whether the subject's scores come from the parts, and not from popularity alone.
    pub fn is_personal(&self, subject: &Subject) -> bool {
        let described = !(subject.attributes.is_empty() && subject.context.is_empty());
        (!self.parts.is_empty() && subject.has_positives())
            || (described && self.reads_descriptions())
    }

    /// Whether a subject's attributes and context bear on its scores.
    pub fn reads_descriptions(&self) -> bool {
        self.factors().any(|(_, factors)| factors.described.is_some())
    }

    /// Feeds every subject's scores to the sink that `sink` makes for it from its place, its query
    /// and the panels that the query scores on.
    pub fn scan<K: Sink, T: Send>(
        &self,
        subjects: &[Subject],
        scope: Scope,
        sink: impl Fn(usize, &Query, &Panels) -> K + Sync,
        finish: impl Fn(usize, K) -> T + Sync,
    ) -> Vec<T> {
        let mut results: Vec<(usize, T)> = Vec::with_capacity(subjects.len());
        for personal in [true, false] {
            let places =
                (0..subjects.len()).filter(|&at| self.is_personal(&subjects[at]) == personal);
            let places: Vec<usize> = places.collect();
            let Some(&first) = places.first() else { continue };
            let panels = self.panels(&subjects[first]);
            let batches = places.par_chunks(scan::batch_size(places.len())).map_init(
                || self.scratch(),
                |scratch, places| {
                    let job = |&at: &usize| {
                        let query = self.query(&subjects[at], scope.include_seen, scratch);
                        let sink = sink(at, &query, panels);
                        (query, sink)
                    };
                    let mut jobs: Vec<_> = places.iter().map(job).collect();
                    scan::scan(panels, scope.barred, &mut jobs);
                    places
                        .iter()
                        .zip(jobs)
                        .map(|(&at, job)| (at, finish(at, job.1)))
                        .collect::<Vec<_>>()
                },
            );
            results.par_extend(batches.flatten_iter());
        }
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// The scores of a few items for a subject that [is personal](Self::is_personal). They agree with
    /// a scan's to rounding.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        let popularity = self.preferences.popularity();
        let mut sums: Vec<f32> = items.iter().map(|&item| self.common_bias(item)).collect();
        for part in &self.parts {
            let scores = part.scorer.scores(subject, items, scratch).into_iter().zip(items);
            sums.iter_mut().zip(scores).for_each(|(sum, (score, &item))| {
                *sum += part.weight_at(popularity.of(item)) * score
            });
        }
        sums
    }

    /// The scores of a few items for a personal query, bit for bit as a scan gives them. `bias`
    /// is [`Self::bias`], which the caller may have at hand.
    pub fn rescore(&self, query: &Query, items: &[Item], bias: impl Fn(Item) -> f32) -> Vec<f32> {
        for (_, factors) in self.factors() {
            items.iter().for_each(|item| rows::fetch(factors.items.row(item.at())));
        }
        query.scores(items, |item| std::iter::once(bias(item)).chain(self.vector(item.at())))
    }

    /// Room for [`Self::query`] to work in.
    pub fn scratch(&self) -> SparseSum {
        SparseSum::new(if self.is_linked() { self.preferences.items } else { 0 })
    }

    pub fn is_linked(&self) -> bool {
        self.parts.iter().any(|part| part.scorer.links().is_some())
    }

    /// What scores items for the subject on [`Self::panels`].
    pub fn query(&self, subject: &Subject, include_seen: bool, scratch: &mut SparseSum) -> Query {
        let mut query = Query::default();
        let popularity = self.preferences.popularity();
        for part in self.parts.iter().filter(|_| self.is_personal(subject)) {
            match &*part.scorer {
                Scorer::Factors(factors) => {
                    query.vector.extend(&factors.query(subject)[..factors.width()])
                }
                Scorer::Links(links) => {
                    let mut scores =
                        subject.with_history(|history| links.scores(&history, scratch));
                    let weigh = |(item, score): &mut (Item, f32)| {
                        *score *= if part.weight == part.new_weight {
                            part.weight
                        } else {
                            part.weight_at(popularity.of(*item))
                        }
                    };
                    scores.iter_mut().for_each(weigh);
                    query.additions.push(scores);
                }
            }
        }
        if !include_seen {
            query.leave_out(subject.with_history(|history| history.seen()));
        }
        query
    }

    pub fn panels(&self, subject: &Subject) -> &Panels {
        let (items, counts) = (self.preferences.items, &self.preferences.popularity().counts);
        if !self.is_personal(subject) {
            let popular = || Panels::new(items, 0, |item| std::iter::once(counts[item] as f32));
            return made_once(&self.popular, popular);
        }
        made_once(&self.personal, || {
            let vector =
                |item| std::iter::once(self.bias(Item(item as u32))).chain(self.vector(item));
            Panels::new(items, self.width(), vector)
        })
    }

    pub fn factors(&self) -> impl Iterator<Item = (&Part, &Factors)> + Clone {
        self.parts.iter().filter_map(|part| Some((part, part.scorer.factors()?)))
    }

    /// The factors of all parts together.
    pub fn width(&self) -> usize {
        self.factors().map(|(_, factors)| factors.width()).sum()
    }

    /// An item's vectors in all parts, weighted and end to end.
    pub fn vector(&self, item: usize) -> impl Iterator<Item = f32> {
        let users = self.preferences.popularity().counts[item];
        self.factors().flat_map(move |(part, of)| {
            of.items.row(item)[..of.width()].iter().map(move |value| value * part.weight_at(users))
        })
    }

    /// The share of an item's score that is the same for everyone.
    pub fn bias(&self, item: Item) -> f32 {
        let users = self.preferences.popularity().of(item);
        self.factors().map(|(part, of)| part.weight_at(users) * of.bias[item.at()]).sum::<f32>()
            + self.common_bias(item)
    }

    fn common_bias(&self, item: Item) -> f32 {
        match self.preferences.popularity() {
            popularity if popularity.of(item) > 0 => {
                self.biases.popularity * popularity.logarithm(item)
            }
            _ if self.describes(item) => self.biases.new,
            _ => 0.0,
        }
    }
}
