use crate::Result;
use crate::index::Item;
use crate::math::Jagged;
use crate::preference::{History, recent};
use crate::store::{Reader, Writer};

/// Scores an item by its links from the items of a history.
#[derive(Clone, Debug)]
pub(crate) struct Links {
    /// The items that each item links to.
    pub targets: Jagged<Item>,
    /// Beside `targets`.
    pub strengths: Vec<f32>,
    /// With one, only the latest items of a history count, each step back by this much less.
    pub decay: Option<f32>,
}

impl Links {
    pub fn new(links: Jagged<(Item, f32)>) -> Self {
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
        let mut add = |(source, weight)| sum.add_all(self.from(source), weight);
        match self.decay {
            None => history.weighted().for_each(&mut add),
            Some(decay) => recent(&history.in_order(), decay).for_each(&mut add),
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

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.value(&format!("{name}.decay"), &self.decay);
        out.jagged(&format!("{name}.links"), &self.targets);
        out.array(&format!("{name}.strengths"), &self.strengths);
    }

    pub(super) fn read(file: &mut Reader, name: &str, items: usize) -> Result<Self> {
        let targets = file.jagged(&format!("{name}.links"), items, Item(items as u32))?;
        let strengths = file.array_of(&format!("{name}.strengths"), targets.values().len())?;
        Ok(Self { targets, strengths, decay: file.value(&format!("{name}.decay"))? })
    }
}

/// Sums values by item, in time that follows the items touched and not the catalogue.
#[derive(Debug, Default)]
pub(crate) struct SparseSum {
    sums: Vec<f32>,
    /// One bit an item.
    touched: Vec<u64>,
}

impl SparseSum {
    pub fn new(items: usize) -> Self {
        Self { sums: vec![0.0; items], touched: vec![0; items.div_ceil(64)] }
    }

    #[inline]
    pub fn add_all(&mut self, values: impl Iterator<Item = (Item, f32)>, scale: f32) {
        let (sums, touched) = (self.sums.as_mut_slice(), self.touched.as_mut_slice());
        for (item, value) in values {
            sums[item.at()] += scale * value;
            touched[item.at() / 64] |= 1 << (item.0 % 64);
        }
    }

    /// The sums in the order of the items' numbers; leaves everything at zero.
    pub fn take(&mut self) -> Vec<(Item, f32)> {
        let count = self.touched.iter().map(|word| word.count_ones() as usize).sum();
        let mut sums = Vec::with_capacity(count);
        for (at, word) in self.touched.iter_mut().enumerate() {
            while *word != 0 {
                let item = at * 64 + word.trailing_zeros() as usize;
                sums.push((Item(item as u32), std::mem::take(&mut self.sums[item])));
                *word &= *word - 1;
            }
        }
        sums
    }
}
