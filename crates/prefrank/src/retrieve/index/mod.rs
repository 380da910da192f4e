//! Approximate search for large catalogues: an inverted file over the exact search's cells.
//!
//! A cell promises the score of its centre, plus a share of what its radius could add. Cells are
//! visited by falling promise until none can better the list, so a longer list or a narrow filter
//! searches further by itself.

mod cells;
mod file;

pub use file::IndexReport;

use super::sketch::{Probe, Sketch, Space};
use super::{Panels, Query, Retriever, Scope, Sink, Top, scan};
use crate::math::simd::Simd;
use crate::math::{Jagged, Lane};
use crate::number::{Item, User};
use crate::scorer::Subject;

/// The cells that give a list its first floor.
const FIRST_CELLS: usize = 12;
/// Recall is of lists this long.
const PLACES: usize = 10;
/// Half of these users set the index's optimism, and the others measure its recall.
const USERS: usize = 1000;
/// Above the least recall that is accepted, to leave room for chance.
const AIM: f64 = 0.99;

#[derive(Debug)]
pub(super) struct Index {
    pub sketch: Sketch,
    /// Each cell's mean bias, mean factors and radius.
    outlines: Vec<f32>,
    centres: Panels,
    /// The share of a cell's radius that is counted on. At 1 nothing is missed.
    optimism: f32,
    report: IndexReport,
}

impl Index {
    pub fn build(retriever: &Retriever) -> Self {
        let space = Space::of(retriever);
        let (members, outlines) = cells::cells(retriever, &space);
        let mut index = Self::new(retriever, space, members, outlines);

        let users = (0..retriever.preferences.users() as u32).map(User);
        let personal = users.map(|user| retriever.subject(Some(user)));
        // Users are numbered by a hash, so the first are a random sample.
        let sample: Vec<_> = personal.filter(Subject::has_positives).take(USERS).collect();
        let (tuning, test) = sample.split_at(sample.len() / 2);
        let [tuning_truth, test_truth] = [tuning, test].map(|users| index.truth(retriever, users));
        index.optimism = 0.05;
        while index.optimism < 1.0 && index.recall(retriever, tuning, &tuning_truth) < AIM {
            index.optimism = (index.optimism * 1.1).min(1.0);
        }
        let recall = index.recall(retriever, test, &test_truth);
        index.report = IndexReport { recall, users: test.len() };
        index
    }

    fn new(retriever: &Retriever, space: Space, members: Jagged<Item>, outlines: Vec<f32>) -> Self {
        let width = space.width() + 1;
        let outline = |cell: usize| outlines[cell * (width + 1)..][..=width].iter().copied();
        let centres = Panels::new(members.len(), width, outline);
        let sketch = Sketch::new(retriever, space, members);
        Self { sketch, outlines, centres, optimism: 1.0, report: IndexReport::default() }
    }

    pub fn search(&self, probe: &mut Probe) {
        let (space, cells) = (&self.sketch.space, self.sketch.members.len());
        let mut vector = space.query(&probe.query().vector);
        vector.truncate(space.width());
        let square: f32 = vector.iter().map(|value| value * value).sum();
        vector.push(self.optimism * (square + cells::bias_unit(space).powi(2)).sqrt());
        let gains = (0..cells).map(|cell| (Item(cell as u32), probe.gain(cell)));
        let query = Query { vector, additions: vec![gains.filter(|it| it.1 > 0.0).collect()] };
        let sinks = (Top::new(FIRST_CELLS), Promises(Vec::with_capacity(cells + 64)));
        let mut jobs = [(query, sinks)];
        scan::scan(&self.centres, None, &mut jobs);
        let [(_, (first, Promises(mut promises)))] = jobs;

        let first: Vec<(u32, f32)> = first.finish().collect();
        self.sketch.visit(probe, &first);
        first.iter().for_each(|&(cell, _)| promises[cell as usize] = f32::NEG_INFINITY);
        probe.settle();
        let mut rest: Vec<_> = (0..).zip(promises).filter(|it| it.1 > probe.floor()).collect();
        rest.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        for cells in rest.chunks(32) {
            self.sketch.visit(probe, cells);
            probe.settle();
        }
    }

    fn truth(&self, retriever: &Retriever, users: &[Subject]) -> Vec<Vec<(Item, f32)>> {
        let search = |probes: &mut [Probe]| self.sketch.search(probes);
        retriever.probe(&self.sketch, users, PLACES, Scope::default(), search)
    }

    /// The share of the exact lists' places that the index fills as well; 0 without any.
    fn recall(&self, retriever: &Retriever, users: &[Subject], truth: &[Vec<(Item, f32)>]) -> f64 {
        let search = |probes: &mut [Probe]| probes.iter_mut().for_each(|probe| self.search(probe));
        let lists = retriever.probe(&self.sketch, users, PLACES, Scope::default(), search);
        let found = lists.iter().zip(truth).map(|(list, truth)| {
            list.iter().filter(|it| truth.last().is_some_and(|last| it.1 >= last.1)).count()
        });
        found.sum::<usize>() as f64 / truth.iter().map(Vec::len).sum::<usize>().max(1) as f64
    }
}

struct Promises(Vec<f32>);

impl Sink for Promises {
    #[inline(always)]
    fn take<S: Simd>(&mut self, _: S, _: usize, scores: &[Lane]) {
        self.0.extend_from_slice(bytemuck::cast_slice(scores));
    }
}
