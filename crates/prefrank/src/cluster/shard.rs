//! The users that one machine keeps, and its steps of training.

use std::ops::Range;
use std::sync::Arc;

use super::histories::UserHistories;
use super::row_buffer::{Side, Spares};
use super::settings::BlockRecipe;
use super::{Histories, Job, Portable, RowBuffer, changed, unpacked};
use crate::train::{BlockRows, Epoch, Grid, Sweep};
use crate::{Error, Result, Silent};

/// Users' rows lie in chunks of about this size, which an assembly takes one at a time.
const CHUNK_BYTES: usize = 16 << 20;

/// A run of users, with their events ready to be drawn.
pub struct Shard {
    pub(super) job: Job,
    pub(super) number: usize,
    histories: Histories,
    counts: Vec<u32>,
    grid: Grid,
    /// For users' rows. Buffers of items differ in size from epoch to epoch.
    spares: Arc<Spares>,
}

/// A shard's rows between two steps.
#[derive(Debug)]
pub struct ShardRows {
    /// A buffer a chunk. They stay with the shard.
    pub users: Vec<RowBuffer>,
    /// After an epoch's last step, the buffer that each shard needs from this one to begin the
    /// next. Otherwise one buffer.
    pub items: Vec<RowBuffer>,
}

impl Shard {
    /// From its [share](Job::share) of each of its [sources](Job::sources), in order. `counts`
    /// are empty unless the job [needs](Job::needs_counts) them.
    pub fn new(job: &Job, number: usize, shares: &[&Histories], counts: &[u32]) -> Result<Self> {
        let mut held = UserHistories::of(shares);
        held.interactions.scale(job.scale);
        Self::of_scaled(job.clone(), number, held.into(), counts.into())
    }

    fn of_scaled(job: Job, number: usize, histories: Histories, counts: Vec<u32>) -> Result<Self> {
        let items = if job.needs_counts() { job.layout.items.total } else { 0 };
        if histories.len() != job.layout.users.spans(job.bands(number)).len()
            || counts.len() != items
        {
            return Err(changed());
        }
        let grid = Grid::new(&histories.held.interactions, job.layout, job.bands(number))
            .drawing(job.recipe().draws, || &counts);
        Ok(Self { job, number, histories, counts, grid, spares: Arc::default() })
    }

    /// The rows that the first epoch begins with.
    pub fn start(&self) -> Result<ShardRows> {
        let Job { layout, .. } = &self.job;
        let assigned = self.job.assignments(0).swap_remove(self.number);
        self.filled(&[assigned], |bands, blocks| {
            layout.start(self.job.seed(), bands, blocks);
            Ok(())
        })
    }

    /// One step of an epoch, both counted from 0, on copies of the rows. Also returns the mean
    /// loss.
    pub fn train(
        &self,
        (number, step): (u32, usize),
        users: &[&[u8]],
        items: &[&[u8]],
    ) -> Result<(ShardRows, f32)> {
        let Self { job, grid, .. } = self;
        let mut assigned = job.assignments(number).swap_remove(self.number ^ step);
        let mut lists = vec![assigned.clone()];
        if step + 1 == job.shards() {
            assigned.sort_unstable();
            lists = job.assignments(number + 1);
            lists.iter_mut().for_each(|list| list.retain(|at| assigned.binary_search(at).is_ok()));
        }
        let (BlockRecipe { lambdas, schedule, .. }, mut loss) = (job.recipe(), 0.0);
        let rows_after = self.filled(&lists, |mut bands, mut blocks| {
            Side::Users(&job.layout).copy(users, &mut bands)?;
            Side::Items(&job.layout).copy(items, &mut blocks)?;
            let epoch = &Epoch { number, schedule, observer: &Silent };
            let sweep = Sweep { grid, epoch, lambdas, seed: job.seed() };
            loss = sweep.run(bands, blocks)?.value();
            Ok(())
        })?;
        let diverged = Error::Diverged { learning_rate: schedule.learning_rate };
        if loss.is_finite() { Ok((rows_after, loss)) } else { Err(diverged) }
    }

    /// The users of a chunk, as the model will hold them.
    pub fn histories(&self, chunk: usize) -> Histories {
        let users = self.job.layout.users;
        let first = users.span(self.job.bands(self.number).start).start;
        let Range { start, end } =
            users.spans(self.job.chunk_bands(self.number).swap_remove(chunk));
        self.histories.slice(start - first..end - first)
    }

    /// New buffers of this shard's bands and of each list of item blocks, which `fill` fills.
    pub(super) fn filled(
        &self,
        lists: &[Vec<usize>],
        fill: impl FnOnce(Vec<BlockRows>, Vec<BlockRows>) -> Result<()>,
    ) -> Result<ShardRows> {
        let (users, items) = (Side::Users(&self.job.layout), Side::Items(&self.job.layout));
        let chunks: Vec<_> =
            self.job.chunk_bands(self.number).into_iter().map(Vec::from_iter).collect();
        let mut rows_after = ShardRows {
            users: users.buffers(&chunks, &self.spares)?,
            items: items.buffers(lists, &Arc::default())?,
        };
        fill(users.rows(&mut rows_after.users), items.rows(&mut rows_after.items))?;
        Ok(rows_after)
    }
}

impl Job {
    /// The number of chunks in each shard.
    pub fn chunks(&self) -> usize {
        self.chunk_bands(0).len()
    }

    fn chunk_bands(&self, shard: usize) -> Vec<Range<usize>> {
        let band_bytes = self.layout.users.span(0).len() * self.layout.stride() * size_of::<f32>();
        let (each, bands) = ((CHUNK_BYTES / band_bytes).max(1), self.bands(shard));
        bands.clone().step_by(each).map(|first| first..bands.end.min(first + each)).collect()
    }
}

impl Portable for Shard {
    fn size(&self) -> usize {
        self.histories.size() + self.grid.bytes()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.histories.packed_with(&(&self.job, self.number), &self.counts)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = &mut unpacked(bytes)?;
        let (job, number) = file.value("note")?;
        Self::of_scaled(job, number, Histories::read(file)?, file.array("counts")?)
    }
}
