//! The steps of a distributed fit, for `prefrank.dask`.

mod held;
mod reading;
mod training;

use held::{Catalogue, Events, Histories, Job, Shard};

#[pyo3::pymodule(name = "cluster", submodule, gil_used = true)]
pub mod steps {
    #[pymodule_export]
    use super::reading::{
        agree, bucket, catalogue_of, check_local, check_options, cut_log, merge, read_part, shuffle,
    };
    #[pymodule_export]
    use super::training::{
        Assembly, active_users, begin_checkpoints, chunk, counts, keep_checkpoint, needs_counts,
        outline, pause_after, plan, save, shard, share, start, train,
    };
    #[pymodule_export]
    use super::{Catalogue, Events, Histories, Job, Shard};
}
