//! Approximate search for large catalogues: an inverted file over the exact search's cells.
//!
//! A cell's estimate is the score of its centre, plus a share of what its radius could add. Cells
//! are visited by falling estimate until none can better the list, so a longer list or a narrow
//! filter searches further by itself.

mod file;
mod kmeans;
mod report;

pub use report::IndexReport;

use super::quantized::{Probe, QuantizedItems, Rescaling};
use super::search::probe;
use super::{Panels, Scope, Sink, TopK, scan};
use crate::math::simd::Simd;
use crate::math::{Csr, Item, Lane, User};
use crate::score::{Blend, Query, Subject};

/// The cells that give a list its first floor.
const FIRST_CELLS: usize = 12;
/// Recall is of lists this long.
const PLACES: usize = 10;
/// Half of these users set the index's share of the radius, and the others measure its recall.
const USERS: usize = 1000;
/// Above the least recall that is accepted, to leave room for chance.
const AIM: f64 = 0.99;

#[derive(Debug)]
pub(crate) struct IvfIndex {
    pub(super) quantized: QuantizedItems,
    /// Each cell's mean bias, mean factors and radius.
    centroids: Vec<f32>,
    centres: Panels,
    /// The share of a cell's radius that is counted on. At 1 nothing is missed.
    radius_share: f32,
    pub report: IndexReport,
}

impl IvfIndex {
    pub fn build(blend: &Blend) -> Self {
        let rescaling = Rescaling::of(blend);
        let (members, centroids) = kmeans::cells(blend, &rescaling);
        let mut index = Self::new(blend, rescaling, members, centroids);

        let users = (0..blend.interactions.users() as u32).map(User);
        let personal = users.map(|user| blend.subject(Some(user)));
        // Users are numbered by a hash, so the first are a random sample.
        let sample: Vec<_> = personal.filter(Subject::has_positives).take(USERS).collect();
        let (tuning, test) = sample.split_at(sample.len() / 2);
        let [tuning_truth, test_truth] = [tuning, test].map(|users| index.truth(blend, users));
        index.radius_share = 0.05;
        while index.radius_share < 1.0 && index.recall(blend, tuning, &tuning_truth) < AIM {
            index.radius_share = (index.radius_share * 1.1).min(1.0);
        }
        let recall = index.recall(blend, test, &test_truth);
        index.report = IndexReport { recall, users: test.len() };
        index
    }

    fn new(blend: &Blend, rescaling: Rescaling, members: Csr<Item>, centroids: Vec<f32>) -> Self {
        let width = rescaling.width() + 1;
        let centroid = |cell: usize| centroids[cell * (width + 1)..][..=width].iter().copied();
        let centres = Panels::new(members.len(), width, centroid);
        let quantized = QuantizedItems::new(blend, rescaling, members);
        Self { quantized, centroids, centres, radius_share: 1.0, report: IndexReport::default() }
    }

    pub(super) fn search(&self, probes: &mut [Probe]) {
        probes.iter_mut().for_each(|probe| self.search_one(probe));
    }

    fn search_one(&self, probe: &mut Probe) {
        let (rescaling, cells) = (&self.quantized.rescaling, self.quantized.members.len());
        let mut vector = rescaling.query(&probe.query().vector);
        vector.truncate(rescaling.width());
        let square: f32 = vector.iter().map(|value| value * value).sum();
        vector.push(self.radius_share * (square + kmeans::bias_unit(rescaling).powi(2)).sqrt());
        let gains = (0..cells).map(|cell| (Item(cell as u32), probe.gain(cell)));
        let query = Query { vector, additions: vec![gains.filter(|it| it.1 > 0.0).collect()] };
        let sinks = (TopK::new(FIRST_CELLS), CellEstimates(Vec::with_capacity(cells + 64)));
        let mut jobs = [(query, sinks)];
        scan::scan(&self.centres, None, &mut jobs);
        let [(_, (first, CellEstimates(mut estimates)))] = jobs;

        let first: Vec<(u32, f32)> = first.finish().collect();
        self.quantized.visit(probe, &first);
        first.iter().for_each(|&(cell, _)| estimates[cell as usize] = f32::NEG_INFINITY);
        probe.tighten();
        let mut rest: Vec<_> = (0..).zip(estimates).filter(|it| it.1 > probe.floor()).collect();
        rest.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        for cells in rest.chunks(32) {
            self.quantized.visit(probe, cells);
            probe.tighten();
        }
    }

    fn truth(&self, blend: &Blend, users: &[Subject]) -> Vec<Vec<(Item, f32)>> {
        let search = |probes: &mut [Probe]| self.quantized.search(probes);
        probe(blend, &self.quantized, users, PLACES, Scope::default(), search)
    }

    /// The share of the exact lists' places that the index fills as well; 0 without any.
    fn recall(&self, blend: &Blend, users: &[Subject], truth: &[Vec<(Item, f32)>]) -> f64 {
        let search = |probes: &mut [Probe]| self.search(probes);
        let lists = probe(blend, &self.quantized, users, PLACES, Scope::default(), search);
        let found = lists.iter().zip(truth).map(|(list, truth)| {
            list.iter().filter(|it| truth.last().is_some_and(|last| it.1 >= last.1)).count()
        });
        found.sum::<usize>() as f64 / truth.iter().map(Vec::len).sum::<usize>().max(1) as f64
    }
}

struct CellEstimates(Vec<f32>);

impl Sink for CellEstimates {
    #[inline(always)]
    fn take<S: Simd>(&mut self, _: S, _: usize, scores: &[Lane]) {
        self.0.extend_from_slice(bytemuck::cast_slice(scores));
    }
}
