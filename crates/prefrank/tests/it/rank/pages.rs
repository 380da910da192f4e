//! Result pages whose true chances are known.

use std::collections::HashMap;

use prefrank::log::{Attribute, Columns};
use prefrank::{Log, Model, Settings};
use rand::RngExt;

use crate::sites::START;
use crate::world::{random, scorer};

#[derive(Clone, Default)]
pub struct Shown {
    pub item: String,
    /// The chance of a click, once it is looked at.
    pub appeal: f32,
    /// The chance that a click ends in a booking.
    pub booking: f32,
    pub feature: String,
}

#[derive(Clone, Default)]
pub struct Page {
    pub number: usize,
    pub context: String,
    pub items: Vec<Shown>,
}

pub fn shown(item: impl ToString, appeal: f32) -> Shown {
    Shown { item: item.to_string(), appeal, ..Shown::default() }
}

pub fn sigmoid(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}

/// A number from -1 to 1 that depends on nothing but `at`.
pub fn noise(at: usize) -> f32 {
    random(at as u64).random_range(-1.0..1.0)
}

/// Links are the quickest scorer behind `recommend`.
pub fn quickest() -> Settings {
    scorer("cosine")
}

/// How pages become a log: each to another stranger, a minute after the last.
#[derive(Clone, Copy)]
pub struct Visitors {
    /// The chance of looking at a place is its number to the minus this. With 0, the log has no
    /// positions.
    pub bias: f32,
    pub booked: f32,
    pub context: &'static str,
}

impl Visitors {
    pub const PLAIN: Self = Self { bias: 0.0, booked: 2.0, context: "context" };

    pub fn log(self, pages: &[Page]) -> Log {
        let rows = || {
            pages.iter().flat_map(|page| {
                page.items.iter().zip(1..).map(move |(item, place)| (page, item, place as f32))
            })
        };
        let grade = |(page, item, place): (&Page, &Shown, f32)| {
            let mut random = random((page.number * 100 + place as usize) as u64 + (1 << 40));
            let is_clicked = random.random::<f32>() < item.appeal * place.powf(-self.bias);
            if is_clicked && random.random::<f32>() < item.booking {
                self.booked
            } else {
                f32::from(u8::from(is_clicked))
            }
        };
        let column = |name: &str, cells: Vec<&String>| {
            Vec::from_iter(
                cells
                    .iter()
                    .any(|cell| !cell.is_empty())
                    .then(|| Attribute { name: name.into(), values: cells.iter().collect() }),
            )
        };
        Log::new(Columns {
            users: rows().map(|row| format!("u{}", row.0.number)).collect(),
            lists: Some(rows().map(|row| row.0.number.to_string()).collect()),
            items: rows().map(|row| &row.1.item).collect(),
            times: Some(rows().map(|row| START + row.0.number as i64 * 60_000_000).collect()),
            grades: Some(rows().map(grade).collect()),
            positions: (self.bias > 0.0).then(|| rows().map(|row| row.2).collect()),
            context: column(self.context, rows().map(|row| &row.0.context).collect()),
            features: column("feature", rows().map(|row| &row.1.feature).collect()),
            ..Columns::default()
        })
        .unwrap()
    }

    /// How far the model's first items get from a page's mean `worth` to its best.
    pub fn progress(self, model: &Model, pages: &[Page], worth: impl Fn(&Shown) -> f32) -> f32 {
        let log = self.log(pages);
        let firsts: HashMap<&str, &str> = model
            .rank(&log)
            .unwrap()
            .lists
            .iter()
            .map(|list| (list.list, list.entries[0].id))
            .collect();
        let (mut reached, mut possible) = (0.0, 0.0);
        for page in pages {
            let mean = page.items.iter().map(&worth).sum::<f32>() / page.items.len() as f32;
            reached += worth(
                page.items
                    .iter()
                    .find(|shown| shown.item == firsts[&*page.number.to_string()])
                    .unwrap(),
            ) - mean;
            possible += page.items.iter().map(&worth).fold(0.0, f32::max) - mean;
        }
        reached / possible
    }
}

/// Ten different numbers below `count`.
pub fn ten_of(count: usize, page: usize) -> Vec<usize> {
    rand::seq::index::sample(&mut random(page as u64), count, 10).into_vec()
}
