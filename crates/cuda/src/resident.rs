//! A device that outlasts its calls.

use std::sync::{Arc, Mutex, PoisonError};

use prefrank::Result;
use prefrank::device::{
    BatchJob, BatchTrainer, Device, DeviceCatalogue, Items, Queries, TripleJob, TripleTrainer,
};
use xxhash_rust::xxh3::xxh3_128;

/// Keeps the latest catalogue on a device, for a program that asks one model again and again.
pub struct Resident<'d> {
    device: &'d dyn Device,
    kept: Mutex<Option<(Checksum, Kept<'d>)>>,
}

/// Of the vectors and of the biases, which hold the filter.
type Checksum = [u128; 2];

#[derive(Clone)]
struct Kept<'d>(Arc<dyn DeviceCatalogue + 'd>);

impl<'d> Resident<'d> {
    /// With no catalogue yet.
    pub fn new(device: &'d dyn Device) -> Self {
        Self { device, kept: Mutex::new(None) }
    }
}

impl Device for Resident<'_> {
    fn name(&self) -> &str {
        self.device.name()
    }

    fn triples(&self, job: &TripleJob) -> Result<Box<dyn TripleTrainer + '_>> {
        self.device.triples(job)
    }

    fn batches(&self, job: &BatchJob) -> Result<Box<dyn BatchTrainer + '_>> {
        self.device.batches(job)
    }

    fn catalogue(&self, items: &Items) -> Result<Box<dyn DeviceCatalogue + '_>> {
        let checksum = [items.vectors, items.bias].map(|all| xxh3_128(bytemuck::cast_slice(all)));
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        // Another catalogue is freed before this one is copied.
        let held = kept.take().filter(|kept| kept.0 == checksum);
        let catalogue = match held {
            Some((_, catalogue)) => catalogue,
            None => Kept(self.device.catalogue(items)?.into()),
        };
        *kept = Some((checksum, catalogue.clone()));
        Ok(Box::new(catalogue))
    }
}

impl DeviceCatalogue for Kept<'_> {
    fn top(&self, queries: &Queries, k: usize) -> Result<Vec<Vec<(u32, f32)>>> {
        self.0.top(queries, k)
    }
}
