use super::SparseSum;
use crate::Result;
use crate::data::interactions::{History, MAX_RECENT, recent};
use crate::math::{Csr, Item, rows, simd};
use crate::store::{Reader, Writer};

/// Scores an item by its links from the items of a history.
#[derive(Clone, Debug)]
pub(crate) struct Links {
    /// The items that each item links to.
    pub targets: Csr<Item>,
    /// Beside `targets`.
    pub strengths: Vec<f32>,
    /// With one, only the latest items of a history count, each step back by this much less.
    pub decay: Option<f32>,
}

impl Links {
    pub fn new(links: Csr<(Item, f32)>) -> Self {
        let targets = links.rows().map(|row| row.iter().map(|link| link.0)).collect();
        Self { targets, strengths: links.values().iter().map(|link| link.1).collect(), decay: None }
    }

    #[inline]
    pub fn from(&self, source: Item) -> impl Iterator<Item = (Item, f32)> {
        let strengths = &self.strengths[self.targets.span(source.at())];
        self.targets.row(source.at()).iter().copied().zip(strengths.iter().copied())
    }

    /// The linked items in the order of their numbers. The best of those outside the history
    /// scores 1, which puts short and long histories on one scale.
    pub fn scores(&self, history: &History, sum: &mut SparseSum) -> Vec<(Item, f32)> {
        match self.decay {
            None => self.add_from(history.weighted(), sum),
            Some(decay) => self.add_from(recent(&history.latest(MAX_RECENT), decay), sum),
        }
        let mut scores = sum.take();
        let mut liked = history.liked.iter().peekable();
        let mut best = 0.0f32;
        for &(item, score) in &scores {
            if score > best {
                while liked.next_if(|&&earlier| earlier < item).is_some() {}
                if liked.peek() != Some(&&item) {
                    best = score;
                }
            }
        }
        if best.is_normal() {
            scores.iter_mut().for_each(|(_, score)| *score /= best);
        }
        scores
    }

    /// Each source's links are asked for while those before it are summed.
    fn add_from(&self, sources: impl Iterator<Item = (Item, f32)> + Clone, sum: &mut SparseSum) {
        sources.clone().for_each(|(source, _)| simd::prefetch(&self.targets.bounds()[source.at()]));
        let mut ahead = sources.clone().map(|(source, _)| {
            rows::prefetch_row(self.targets.row(source.at()));
            rows::prefetch_row(&self.strengths[self.targets.span(source.at())]);
        });
        ahead.next();
        for (source, weight) in sources {
            ahead.next();
            sum.add_all(self.from(source), weight);
        }
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.value(&format!("{name}.decay"), &self.decay);
        out.csr(&format!("{name}.links"), &self.targets);
        out.array(&format!("{name}.strengths"), &self.strengths);
    }

    pub(super) fn read(file: &mut Reader, name: &str, items: usize) -> Result<Self> {
        let targets = file.csr(&format!("{name}.links"), items, Item(items as u32))?;
        let strengths = file.array_of(&format!("{name}.strengths"), targets.values().len())?;
        Ok(Self { targets, strengths, decay: file.value(&format!("{name}.decay"))? })
    }
}
