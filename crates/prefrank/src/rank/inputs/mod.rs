//! The ranker's inputs. Training and ranking both get them from [`walk`], which shows a list only
//! what happened strictly before it.

mod activity;
mod fitted;
mod movement;
mod schema;
mod standing;
mod terms;
mod trail;

use foldhash::HashMap;

pub(super) use fitted::{Fitted, Tally};
pub(crate) use schema::Tables;
pub(super) use schema::{Schema, Sheet};
pub(super) use terms::{Amount, Cross, PARTS, Part, Terms, personal_keys, position_terms};
use trail::{Seen, Trail};

use super::keyed::{Keyed, key};
use super::lists::{List, Visitor};

/// The highest grade that a user gave an item in training, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Verdict {
    pub user: u64,
    pub item: u64,
    pub time: i64,
    pub grade: f64,
}

/// Verdicts under the key of a user and an item.
pub(super) type Memory = Keyed<Verdict>;

/// Numbers about a list's items, one column after another.
#[derive(Clone)]
pub(super) struct Dense {
    pub items: usize,
    pub values: Vec<f32>,
}

impl Dense {
    pub fn width(&self) -> usize {
        self.values.len() / self.items
    }

    /// Adds a column, given its value at each place in the list.
    fn each(&mut self, value: impl FnMut(usize) -> f32) {
        self.values.extend((0..self.items).map(value));
    }

    /// Adds a column that describes the whole list.
    fn all(&mut self, value: f32) {
        self.each(|_| value);
    }
}

/// What is derived from the log for one list.
pub(super) struct Inputs {
    pub dense: Dense,
    pub terms: Terms,
}

/// A list at the moment that it is shown.
struct Moment<'a> {
    sheet: &'a Sheet<'a>,
    list: &'a List,
    trail: &'a Trail,
    /// What the session did with the item at each place.
    seen: Vec<Seen>,
    /// Where each of the trail's recent items is in this list.
    recent_places: Vec<Option<usize>>,
}

impl Moment<'_> {
    fn place_of(&self, item: u32) -> Option<usize> {
        self.list.items.iter().position(|shown| shown.item == item)
    }
}

/// The inputs of each of a visitor's lists in turn.
pub(super) fn walk<'a>(
    sheet: &Sheet,
    memory: &Memory,
    visitor: &'a Visitor,
) -> impl Iterator<Item = (&'a List, Inputs)> {
    let log = sheet.log;
    let sessions = visitor.sessions.iter().max().map_or(0, |&last| last as usize + 1);
    let mut trails: Vec<Trail> = (0..sessions).map(|_| Trail::default()).collect();
    let mut ever = HashMap::<u32, f32>::default();
    let mut latest = None;
    let mut rows = visitor.rows.iter().zip(&visitor.sessions).peekable();
    visitor.lists.iter().map(move |list| {
        while let Some((&row, &session)) =
            rows.next_if(|(row, _)| log.time(**row as usize) < list.time)
        {
            trails[session as usize].follow(log, row);
            if log.is_action(row as usize) {
                let grade = log.grade(row as usize);
                let best = ever.entry(log.items.codes()[row as usize]).or_insert(grade);
                *best = best.max(grade);
                latest = Some(row as usize);
            }
        }
        let trail = &trails[list.session as usize];
        let seen = list.items.iter().map(|item| trail.seen(item.item)).collect();
        let mut moment = Moment { sheet, list, trail, seen, recent_places: Vec::new() };
        moment.recent_places =
            trail.recent.iter().map(|action| moment.place_of(action.item)).collect();

        let mut dense = Dense { items: list.items.len(), values: Vec::new() };
        let user = sheet.user_key(list);
        dense.each(|place| {
            let item = list.items[place].item;
            let trained = memory.get(key(user, sheet.item_keys[item as usize]));
            let trained = trained
                .filter(|verdict| verdict.time < list.time || log.times.is_none())
                .map(|verdict| verdict.grade as f32);
            let best = trained.into_iter().chain(ever.get(&item).copied()).reduce(f32::max);
            best.unwrap_or(0.0) / sheet.schema.top_grade
        });
        // The user's latest action, in whichever session.
        let item = latest.map(|row| log.items.codes()[row]);
        dense.each(|place| flag(Some(list.items[place].item) == item));
        dense.all(latest.map_or(0.0, |row| damped(trail::seconds(log.time(row), list.time))));
        activity::describe(&moment, &mut dense);
        standing::describe(&moment, &mut dense);
        if sheet.schema.position_column.is_some() {
            movement::describe(&moment, &mut dense);
        }
        (list, Inputs { dense, terms: Terms::of(sheet, list) })
    })
}

fn flag(on: bool) -> f32 {
    f32::from(u8::from(on))
}

/// Grows as the logarithm, on both sides of 0.
fn damped(value: f32) -> f32 {
    if value == 0.0 { 0.0 } else { (1.0 + value.abs()).ln().copysign(value) }
}

/// The mean of the values, or 0 if there is none.
fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}
