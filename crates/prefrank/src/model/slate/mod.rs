//! Arranging a list as a whole: variety by maximal marginal relevance (Carbonell and Goldstein
//! 1998), and caps by attribute.

mod caps;
mod catalogue;
mod draw;
mod explore;
mod rules;
mod shown;

use rayon::prelude::*;

use crate::math::{Item, rows};
use crate::model::{Model, ModelView};
use crate::rank::Recommender;
use crate::retrieve::Scope;
use crate::score::{SparseSum, Subject};
use crate::settings::Variety;
use crate::{Error, Result};
use caps::{Cap, CapCounts};
pub(crate) use catalogue::CatalogueRules;
pub(crate) use rules::ListRules;

/// Later places go by score alone, which keeps the work linear in a list's length.
const VARIED_PLACES: usize = 200;
/// A place is filled from the best items: this many for each place up to it. That does not depend
/// on the length of the list, so a longer one begins with the shorter.
const CANDIDATES_A_PLACE: usize = 5;
const LEAST_CANDIDATES: usize = 50;

/// A [`Variety`] that has been checked against a model.
pub(crate) struct Slate<'m> {
    model: &'m Model,
    view: ModelView<'m>,
    diversity: f32,
    caps: Vec<Cap<'m>>,
}

/// One of the items that the next place is chosen among.
struct Candidate {
    place: usize,
    item: Option<Item>,
    direction: Vec<f32>,
    /// To the nearest of the items chosen so far.
    similarity: f32,
}

impl<'m> Slate<'m> {
    /// `None` where lists go by score alone.
    pub fn new(view: ModelView<'m>, variety: &Variety) -> Result<Option<Self>> {
        let model = view.model();
        let &Variety { diversity, cap: ref caps } = variety;
        if !(0.0..=1.0).contains(&diversity) {
            return Err(Error::usage(format!("diversity must be from 0 to 1, not {diversity}")));
        }
        if diversity > 0.0 && !model.blend().relates_items() {
            return Err(Error::usage(
                "a popularity model does not know which items are alike, so diversity cannot \
                 apply; use a cap, or fit another model",
            ));
        }
        let caps = caps.iter().map(|cap| Cap::parse(cap, view));
        let caps = caps.collect::<Result<Vec<_>>>()?;
        Ok((diversity > 0.0 || !caps.is_empty()).then_some(Self { model, view, diversity, caps }))
    }

    /// Each subject's list.
    pub fn lists(
        &self,
        recommender: Recommender,
        subjects: &[Subject],
        k: usize,
        scope: Scope,
        exact: bool,
    ) -> Vec<Vec<(Item, f32)>> {
        let retriever = &self.model.retriever;
        let list = |scratch: &mut SparseSum, (subject, first): (&Subject, Vec<_>)| {
            let deeper = |depth| recommender.top(&[*subject], depth, scope, exact).remove(0);
            self.fill(first, k, deeper, scratch)
        };
        let pools = recommender.top(subjects, self.depth(k), scope, exact);
        subjects.par_iter().zip(pools).map_init(|| retriever.blend.scratch(), list).collect()
    }

    /// How many of the best items [`Self::fill`] starts from.
    pub fn depth(&self, k: usize) -> usize {
        (k.min(VARIED_PLACES) * CANDIDATES_A_PLACE).max(LEAST_CANDIDATES).max(k)
    }

    /// `k` items from `pool`, or from a `deeper` one while the caps leave too few.
    pub fn fill(
        &self,
        pool: Vec<(Item, f32)>,
        k: usize,
        deeper: impl Fn(usize) -> Vec<(Item, f32)>,
        scratch: &mut SparseSum,
    ) -> Vec<(Item, f32)> {
        self.fill_beside(pool, (k, &[]), deeper, scratch)
    }

    /// The same for a list that also has the `pinned` items.
    fn fill_beside(
        &self,
        mut pool: Vec<(Item, f32)>,
        (k, pinned): (usize, &[Item]),
        deeper: impl Fn(usize) -> Vec<(Item, f32)>,
        scratch: &mut SparseSum,
    ) -> Vec<(Item, f32)> {
        let (mut depth, pinned) =
            (self.depth(k), Vec::from_iter(pinned.iter().map(|&it| self.view.id(it))));
        loop {
            let named = pool.iter().map(|&(item, score)| (self.view.id(item), score));
            let places = self.choose(&named.collect::<Vec<_>>(), (k, &pinned), scratch);
            if places.len() == k || pool.len() < depth {
                return places.into_iter().map(|place| pool[place]).collect();
            }
            depth = depth.saturating_mul(8);
            pool = deeper(depth);
        }
    }

    /// Every place of `ranked`, which has the best first, in its new order. What the caps keep out
    /// comes last.
    pub fn reorder(&self, ranked: &[(&str, f32)], scratch: &mut SparseSum) -> Vec<usize> {
        self.reorder_beside(ranked, &[], scratch).0
    }

    /// The same beside the `pinned` items, and how many places the caps admit.
    fn reorder_beside(
        &self,
        ranked: &[(&str, f32)],
        pinned: &[&str],
        scratch: &mut SparseSum,
    ) -> (Vec<usize>, usize) {
        let mut order = self.choose(ranked, (ranked.len(), pinned), scratch);
        let (mut chosen, admitted) = (vec![false; ranked.len()], order.len());
        order.iter().for_each(|&place| chosen[place] = true);
        order.extend((0..ranked.len()).filter(|&place| !chosen[place]));
        (order, admitted)
    }

    /// Up to `k` places of `ranked`. Each is the one with the highest
    /// `(1 − diversity) · relevance − diversity · similarity` that the caps allow.
    fn choose(
        &self,
        ranked: &[(&str, f32)],
        (k, pinned): (usize, &[&str]),
        scratch: &mut SparseSum,
    ) -> Vec<usize> {
        let Some(&(_, best)) = ranked.first() else { return Vec::new() };
        let (retriever, items) = (&self.model.retriever, self.model.items());
        let open = &ranked[..ranked.len().min(self.depth(k.min(VARIED_PLACES)))];
        let range = (best - open[open.len().min(LEAST_CANDIDATES) - 1].1).max(f32::MIN_POSITIVE);
        let worth = |candidate: &Candidate| {
            let relevance = (ranked[candidate.place].1 - best) / range;
            (1.0 - self.diversity) * relevance - self.diversity * candidate.similarity
        };
        let candidate = |(place, &(id, _)): (usize, &(&str, f32))| {
            let item = items.code(id).map(Item).filter(|&item| retriever.blend.describes(item));
            let direction =
                item.map(|item| retriever.blend.padded_direction(item)).unwrap_or_default();
            Candidate { place, item, direction, similarity: 0.0 }
        };
        let varied = if self.diversity > 0.0 { open } else { &[] };
        let mut candidates: Vec<_> = varied.iter().enumerate().map(candidate).collect();
        let (mut counts, mut chosen) = (CapCounts::new(&self.caps, pinned), Vec::new());
        while chosen.len() < k.min(VARIED_PLACES) && !candidates.is_empty() {
            let ahead = |a, b| if worth(&candidates[b]) > worth(&candidates[a]) { b } else { a };
            let within = candidates.partition_point(|it| it.place < self.depth(chosen.len() + 1));
            let Candidate { place, item, .. } = candidates.remove((0..within).fold(0, ahead));
            if !counts.admit(ranked[place].0) {
                continue;
            }
            chosen.push(place);
            let Some(item) = item else { continue };
            let query = retriever.blend.similarity(item, scratch).padded();
            for other in &mut candidates {
                let Some(item) = other.item else { continue };
                let similarity = query.added(item, rows::dot(&query.vector, &other.direction));
                other.similarity = other.similarity.max(similarity);
            }
        }
        let rest = candidates.iter().map(|left| left.place).chain(varied.len()..ranked.len());
        let wanted = k - chosen.len();
        chosen.extend(rest.filter(|&place| counts.admit(ranked[place].0)).take(wanted));
        chosen
    }

    /// One minus the mean similarity of two items of a list; `None` without a pair.
    pub fn dissimilarity(&self, list: &[Item], scratch: &mut SparseSum) -> Option<f64> {
        let (retriever, list) = (&self.model.retriever, &list[..list.len().min(VARIED_PLACES)]);
        let directions: Vec<_> =
            list.iter().map(|&item| retriever.blend.padded_direction(item)).collect();
        let mut sum = 0.0;
        for (at, &item) in list.iter().enumerate() {
            let query = retriever.blend.similarity(item, scratch).padded();
            for (&other, direction) in list.iter().zip(&directions).skip(at + 1) {
                sum += f64::from(query.added(other, rows::dot(&query.vector, direction)));
            }
        }
        let pairs = list.len() * list.len().saturating_sub(1) / 2;
        (pairs > 0 && retriever.blend.relates_items()).then(|| 1.0 - sum / pairs as f64)
    }
}
