//! What a ranker remembers of its logs besides weights.

mod faded;
mod grades;
mod impressions;
mod keyed;
mod live;
mod timelines;
mod vectors;

use foldhash::HashSet;

pub(super) use faded::FadedCounts;
use grades::PastGrades;
use impressions::Impressions;
pub(crate) use live::LiveTraffic;
use timelines::ItemTimelines;
pub(super) use timelines::Lately;
use vectors::ItemVectors;

use super::inputs::Schema;
use super::lists::UserLog;
use crate::Result;
use crate::data::log::Log;
use crate::store::{Reader, Writer};

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub grades: PastGrades,
    pub impressions: Impressions,
    pub items: ItemTimelines,
    pub vectors: ItemVectors,
}

impl Memory {
    /// Takes in rows that it does not hold.
    pub fn absorb(&mut self, log: &Log, schema: &Schema, user_logs: &[UserLog]) {
        grades::absorb(&mut self.grades, log, user_logs);
        if let Some(traffic) = schema.traffic {
            self.items.absorb(log, (traffic.pace, schema.top_grade), user_logs);
            self.impressions.absorb(log, user_logs, self.items.end());
        }
    }

    /// Drops all that is kept under these hashes. Items' counts name no user, and stay.
    pub fn forget(&mut self, users: &HashSet<u64>, items: &HashSet<u64>) {
        self.grades.retain(|_, of| !users.contains(&of.user) && !items.contains(&of.item));
        self.impressions.forget(users, items);
        self.items.forget(items);
        self.vectors.forget(items);
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        self.grades.write(out, "ranker.memory");
        self.impressions.write(out);
        self.items.write(out);
        self.vectors.write(out);
    }

    pub fn read(file: &mut Reader) -> Result<Self> {
        let grades = PastGrades::read(file, "ranker.memory")?;
        if file.format == 1 {
            return Ok(Self { grades, ..Self::default() });
        }
        Ok(Self {
            grades,
            impressions: Impressions::read(file)?,
            items: ItemTimelines::read(file)?,
            vectors: ItemVectors::read(file)?,
        })
    }
}
