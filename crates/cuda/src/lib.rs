//! Training and top-k for prefrank on an NVIDIA GPU.
//!
//! The driver is loaded at run time and the kernels are embedded as PTX, so building needs no CUDA
//! toolkit.
//!
//! ```no_run
//! # let log = prefrank::Log::from_pairs([("ann", "a")])?;
//! let gpu = prefrank_cuda::Cuda::open()?;
//! let model = prefrank::Fit::new(&log).device(Some(&gpu)).run()?;
//! let ask = model.ask(&prefrank::Request::default())?;
//! let lists = ask.on(&gpu)?.recommend(&["ann"])?;
//! # Ok::<(), prefrank::Error>(())
//! ```

mod alias;
mod batches;
mod driver;
mod graph;
mod kernel;
mod launch;
mod memory;
mod resident;
mod top;
mod triples;

pub use driver::Cuda;
use prefrank::Result;
use prefrank::device::{
    BatchJob, BatchTrainer, Device, DeviceCatalogue, Items, TripleJob, TripleTrainer,
};
pub use resident::Resident;

impl Device for Cuda {
    fn name(&self) -> &str {
        &self.name
    }

    fn triples(&self, job: &TripleJob) -> Result<Box<dyn TripleTrainer + '_>> {
        Ok(Box::new(triples::Trainer::new(self, job)?))
    }

    fn batches(&self, job: &BatchJob) -> Result<Box<dyn BatchTrainer + '_>> {
        Ok(Box::new(batches::Trainer::new(self, job)?))
    }

    fn catalogue(&self, items: &Items) -> Result<Box<dyn DeviceCatalogue + '_>> {
        Ok(Box::new(top::Tiles::new(self, items)?))
    }
}
