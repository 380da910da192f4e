//! What all machines must agree on.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::settings::{BlockRecipe, distributable};
use super::{BucketTotals, Histories, Portable, changed};
use crate::data::interactions::{Scale, WeightSum};
use crate::fit::Plan;
use crate::settings::{DEFAULT_SEED, Settings};
use crate::store::Fingerprint;
use crate::train::recipe::Draws;
use crate::train::{Cut, Layout};
use crate::{Error, Result};

/// What a doubling of the shards adds to the time, by copying rows more often.
const COST_OF_DOUBLING: f64 = 1.1;

/// A fit, with its log counted and cut into shards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    settings: Settings,
    pub(super) layout: Layout,
    shards: usize,
    positives: usize,
    /// Each bucket's users, and its fingerprints.
    buckets: Vec<(Range<usize>, [u64; 2])>,
    pub(super) scale: Scale,
}

impl Job {
    /// The job for the buckets' `all_totals`, in order, on this many workers.
    pub fn new(settings: &Settings, all_totals: &[BucketTotals], workers: usize) -> Result<Self> {
        let settings = distributable(settings)?;
        let positives = all_totals.iter().map(|totals| totals.positives).sum();
        if positives == 0 {
            return Err(Plan::no_positives());
        }
        if !all_totals.iter().any(|totals| totals.has_pair) {
            return Err(Error::input(
                "no user has both a positive and an unseen item, so there is no pair to learn from",
            ));
        }
        if all_totals.iter().any(|totals| totals.fingerprints[1] != all_totals[0].fingerprints[1]) {
            return Err(changed());
        }
        let mut users = 0;
        let bucket = |totals: &BucketTotals| {
            users += totals.users;
            (users - totals.users..users, totals.fingerprints)
        };
        let buckets = all_totals.iter().map(bucket).collect();
        if users >= u32::MAX as usize {
            return Err(Error::input(format!(
                "the log has {users} users, which is over the limit"
            )));
        }
        let BlockRecipe { factors, draws, .. } = BlockRecipe::of(&settings)?;
        let layout = Layout::new([users, all_totals[0].items, positives], factors, draws);
        let time = |doublings: &u32| {
            let shards = 1usize << doublings;
            let busiest = shards.div_ceil(workers.max(1)) as f64 / shards as f64;
            busiest * COST_OF_DOUBLING.powi(*doublings as i32)
        };
        let best = (0..=layout.rounds.ilog2()).min_by(|a, b| time(a).total_cmp(&time(b)));
        let scale = all_totals.iter().map(|totals| &totals.weights).sum::<WeightSum>().scale();
        Ok(Self { settings, layout, shards: 1 << best.unwrap_or(0), positives, buckets, scale })
    }

    /// The settings of the same fit on one machine.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The number of shards, and of steps in an epoch: a power of two.
    pub fn shards(&self) -> usize {
        self.shards
    }

    /// The numbers of users, items and positives.
    pub fn shape(&self) -> [usize; 3] {
        [self.layout.users.total, self.layout.items.total, self.positives]
    }

    /// The number of epochs.
    pub fn epochs(&self) -> u32 {
        self.recipe().schedule.epochs
    }

    /// Whether shards need the sum of the buckets' [counts](Histories::counts).
    pub fn needs_counts(&self) -> bool {
        matches!(self.recipe().draws, Draws::Popular(_))
    }

    /// The buckets that hold a shard's users.
    pub fn sources(&self, shard: usize) -> Vec<usize> {
        (0..self.buckets.len()).filter(|&bucket| !self.overlap(shard, bucket).is_empty()).collect()
    }

    /// A shard's users among the `histories` of a bucket.
    pub fn share(&self, shard: usize, bucket: usize, histories: &Histories) -> Result<Histories> {
        if histories.fingerprints != self.buckets[bucket].1 {
            return Err(changed());
        }
        Ok(histories.slice(self.overlap(shard, bucket)))
    }

    /// Counted from the bucket's first user.
    fn overlap(&self, shard: usize, bucket: usize) -> Range<usize> {
        let (own, bucket) = (self.layout.users.spans(self.bands(shard)), &self.buckets[bucket].0);
        let within = |user: usize| user.clamp(bucket.start, bucket.end) - bucket.start;
        within(own.start)..within(own.end)
    }

    pub(super) fn bands(&self, shard: usize) -> Range<usize> {
        Cut { total: self.layout.users.blocks, blocks: self.shards }.span(shard)
    }

    /// The item blocks that each shard begins an epoch with.
    pub(super) fn assignments(&self, epoch: u32) -> Vec<Vec<usize>> {
        let blocks = self.layout.shuffled_blocks(self.seed(), epoch);
        blocks.chunks(blocks.len() / self.shards).map(Vec::from).collect()
    }

    pub(super) fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(DEFAULT_SEED)
    }

    pub(super) fn recipe(&self) -> BlockRecipe {
        BlockRecipe::of(&self.settings).expect("the job was made from them")
    }

    pub(super) fn catalogue_fingerprint(&self) -> u64 {
        self.buckets[0].1[1]
    }

    /// The same for any number of parts, buckets and shards.
    pub(super) fn fingerprint(&self) -> u128 {
        let users = self.buckets.iter().map(|bucket| bucket.1[0]).fold(0, u64::wrapping_add);
        let data = (users, self.catalogue_fingerprint(), self.layout);
        Fingerprint::default().value(&(data, &self.settings)).finish()
    }
}

impl Portable for Job {
    fn size(&self) -> usize {
        size_of::<Self>()
    }

    fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a job has text keys")
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|error| Error::input(format!("a job: {error}")))
    }
}
