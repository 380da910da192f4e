//! The steps of a distributed fit, for `prefrank.dask`.

mod held;
mod reading;
mod training;

use held::{Catalogue, Events, Histories, Job, Shard};

#[pyo3::pymodule(name = "cluster", submodule, gil_used = true)]
pub mod steps {
    #[pymodule_export]
    use super::Catalogue;
    #[pymodule_export]
    use super::Events;
    #[pymodule_export]
    use super::Histories;
    #[pymodule_export]
    use super::Job;
    #[pymodule_export]
    use super::Shard;
    #[pymodule_export]
    use super::reading::agree;
    #[pymodule_export]
    use super::reading::bucket;
    #[pymodule_export]
    use super::reading::catalogue_of;
    #[pymodule_export]
    use super::reading::check_local;
    #[pymodule_export]
    use super::reading::check_options;
    #[pymodule_export]
    use super::reading::cut_log;
    #[pymodule_export]
    use super::reading::merge;
    #[pymodule_export]
    use super::reading::read_part;
    #[pymodule_export]
    use super::reading::shuffle;
    #[pymodule_export]
    use super::training::Assembly;
    #[pymodule_export]
    use super::training::active_users;
    #[pymodule_export]
    use super::training::begin_checkpoints;
    #[pymodule_export]
    use super::training::chunk;
    #[pymodule_export]
    use super::training::counts;
    #[pymodule_export]
    use super::training::keep_checkpoint;
    #[pymodule_export]
    use super::training::needs_counts;
    #[pymodule_export]
    use super::training::outline;
    #[pymodule_export]
    use super::training::pause_after;
    #[pymodule_export]
    use super::training::plan;
    #[pymodule_export]
    use super::training::save;
    #[pymodule_export]
    use super::training::shard;
    #[pymodule_export]
    use super::training::share;
    #[pymodule_export]
    use super::training::start;
    #[pymodule_export]
    use super::training::train;
}
