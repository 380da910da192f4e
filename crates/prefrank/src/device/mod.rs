//! What an accelerator must do for [`Fit::device`](crate::Fit::device) and
//! [`Ask::on`](crate::Ask::on). The `prefrank-cuda` crate does it on NVIDIA's cards.
//!
//! A device does arithmetic on numbered rows and nothing else: settings, starting values, the
//! schedule, stopping and the model file stay here. A table is rows of `stride` numbers, a multiple
//! of 16, padded with zeros.

mod top;
mod training;

pub use top::{DeviceCatalogue, Items, MAX_K, Queries};
pub use training::{Batch, BatchJob, BatchTrainer, Graph, NONE, Softmax, TripleJob, TripleTrainer};

use crate::Result;

/// An accelerator. Each call copies what it is given, and fails if the work would not fit.
pub trait Device: Sync {
    /// The hardware's name, for messages.
    fn name(&self) -> &str;
    /// Readies BPR-MF with uniform negatives.
    fn triples(&self, job: &TripleJob) -> Result<Box<dyn TripleTrainer + '_>>;
    /// Readies factors that learn on mini-batches.
    fn batches(&self, job: &BatchJob) -> Result<Box<dyn BatchTrainer + '_>>;
    /// Readies items for top-k.
    fn catalogue(&self, items: &Items) -> Result<Box<dyn DeviceCatalogue + '_>>;
}

/// Rows of differing length, end to end.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, T> {
    /// Where each row starts, and where the last one ends.
    pub bounds: &'a [u64],
    /// The rows' values.
    pub values: &'a [T],
}

impl<'a, T: bytemuck::Pod> Rows<'a, T> {
    pub(crate) fn of(csr: &'a crate::math::Csr<impl bytemuck::Pod>) -> Self {
        Self { bounds: csr.bounds(), values: bytemuck::cast_slice(csr.values()) }
    }

    /// Where each row lies in the values.
    pub fn spans(self) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> {
        self.bounds.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }
}
