//! A cluster's checkpoints. There is a file for each zone, so any number of shards can resume.

use std::path::Path;
use std::time::Duration;

use super::row_buffer::{Side, wrong_rows};
use super::{Job, Shard, ShardRows};
use crate::store::{Checkpoints, pause_after};
use crate::train::BlockRows;
use crate::{Error, Observer, Result};

fn name(done: u32, zone: usize) -> String {
    format!("{done}-{zone}")
}

fn epochs_of(name: &str) -> Option<u32> {
    name.split_once('-')?.0.parse().ok()
}

impl Job {
    /// Makes this job's folder under `root`, and returns the epochs of its last whole checkpoint.
    pub fn begin_checkpoints(&self, root: &Path, observer: &dyn Observer) -> Result<Option<u32>> {
        let names = Checkpoints::begin(root, self.fingerprint(), observer)?.names();
        let is_whole =
            |&done: &u32| (0..self.layout.rounds).all(|zone| names.contains(&name(done, zone)));
        Ok(names.iter().filter_map(|name| epochs_of(name)).filter(is_whole).max())
    }

    /// Removes all checkpoints but that after `done` epochs; without `done`, the job's folder too.
    pub fn keep_checkpoint(&self, root: &Path, done: Option<u32>) {
        let checkpoints = Checkpoints::of(root, self.fingerprint());
        match done {
            Some(_) => checkpoints.retain(|name| epochs_of(name) == done),
            None => checkpoints.clear(),
        }
    }

    /// How long to train after a checkpoint that took `writing`.
    pub fn pause_after(writing: Duration) -> Duration {
        pause_after(writing)
    }
}

impl Shard {
    /// Writes the rows that this shard holds after `done` epochs, ready to begin the next.
    pub fn save(&self, root: &Path, done: u32, users: &[&[u8]], items: &[&[u8]]) -> Result<()> {
        let layout = &self.job.layout;
        let users = Side::Users(layout).contents(users)?;
        let items = Side::Items(layout).contents(items)?;
        let assigned = self.job.assignments(done).swap_remove(self.number);
        let blocks = assigned.iter().map(|number| items.get(number).ok_or_else(wrong_rows));
        let (bands, blocks) = (Vec::from_iter(users.values()), blocks.collect::<Result<_>>()?);
        let checkpoints = Checkpoints::of(root, self.job.fingerprint());
        self.zones(bands, blocks).try_for_each(|(zone, rows)| {
            let arrays: Vec<&[u8]> = rows.into_iter().flatten().copied().collect();
            checkpoints.save(&name(done, zone), &done, &arrays)
        })
    }

    /// Reads what [`Self::save`] wrote. A damaged checkpoint is an [`Error::ModelFile`].
    pub fn load(&self, root: &Path, done: u32) -> Result<ShardRows> {
        let checkpoints = Checkpoints::of(root, self.job.fingerprint());
        self.filled(&[self.job.assignments(done).swap_remove(self.number)], |bands, blocks| {
            self.zones(bands, blocks).try_for_each(|(zone, rows)| {
                let arrays =
                    rows.into_iter().flat_map(|BlockRows { values, bias, .. }| [values, bias]);
                let arrays = arrays.map(bytemuck::cast_slice_mut).collect();
                let lost =
                    || Error::ModelFile(format!("{} lacks a checkpoint", root.display()).into());
                checkpoints.load::<u32>(&name(done, zone), arrays)?.map(drop).ok_or_else(lost)
            })
        })
    }

    /// The number of each of this shard's zones, with its bands and then its group's blocks.
    fn zones<T>(&self, bands: Vec<T>, blocks: Vec<T>) -> impl Iterator<Item = (usize, Vec<T>)> {
        let zones = self.job.layout.rounds / self.job.shards();
        let each = [bands.len() / zones, blocks.len() / zones];
        let (mut bands, mut blocks) = (bands.into_iter(), blocks.into_iter());
        (self.number * zones..).take(zones).map(move |zone| {
            (zone, bands.by_ref().take(each[0]).chain(blocks.by_ref().take(each[1])).collect())
        })
    }
}
