//! Finding the driver and a card, and loading the kernels.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError};
use prefrank::{Error, Result, message};

use crate::Resident;
use crate::kernel::Kernel;

/// The CUDA version whose compiler made the PTX, as the driver numbers it.
const LEAST_DRIVER: i32 = 12_010;
/// The PTX for each compute capability and those after it, the latest first.
const PTX: [((i32, i32), &str); 2] = [
    ((9, 0), include_str!("../ptx/compute_90.ptx")),
    ((7, 5), include_str!("../ptx/compute_75.ptx")),
];

/// About 50 ms of the slowest Turing card, where a display's watchdog allows 2 s.
const LAUNCH_WORK: usize = 1 << 36;

/// Making a context is slow, so the first one lasts as long as the process, whose id is beside it.
static KEPT: OnceLock<(u32, Arc<CudaContext>)> = OnceLock::new();
static SHARED: OnceLock<(Cuda, OnceLock<Resident<'static>>)> = OnceLock::new();

/// The first GPU that `CUDA_VISIBLE_DEVICES` leaves visible, with the kernels loaded.
pub struct Cuda {
    pub(crate) name: String,
    /// All work goes on this one stream, in order.
    pub(crate) stream: Arc<CudaStream>,
    pub(crate) kernels: HashMap<&'static str, Kernel>,
    pub(crate) multiprocessors: usize,
    /// The multiply-adds that one launch of top-k may do.
    pub launch_work: usize,
}

impl Cuda {
    /// Fails with [`Error::Device`] unless there is a driver for CUDA 12.1 or later, and a card of
    /// compute capability 7.5 or later.
    pub fn open() -> Result<Self> {
        check_process()?;
        check_driver()?;
        let context = CudaContext::new(0).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_NO_DEVICE => needs("an NVIDIA GPU, and the driver finds none"),
            _ => failed(error),
        })?;
        KEPT.get_or_init(|| (std::process::id(), context.clone()));
        // SAFETY: events order the work of several streams, and there is one.
        unsafe { context.disable_event_tracking() };
        let name = context.name().map_err(failed)?;
        let capability @ (major, minor) = context.compute_capability().map_err(failed)?;
        let Some((_, ptx)) = PTX.into_iter().find(|(least, _)| *least <= capability) else {
            return Err(needs(&format!(
                "compute capability 7.5 or later, and the {name} has {major}.{minor}"
            )));
        };
        let count = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        Ok(Self {
            kernels: Kernel::load_all(&context, ptx).map_err(failed)?,
            multiprocessors: context.attribute(count).map_err(failed)? as usize,
            stream: context.default_stream(),
            name,
            launch_work: LAUNCH_WORK,
        })
    }

    /// The process's own: its kernels are loaded once, and its latest catalogue stays on the card.
    pub fn shared() -> Result<&'static Resident<'static>> {
        check_process()?;
        let (gpu, resident) = match SHARED.get() {
            Some(shared) => shared,
            None => Self::open().map(|gpu| SHARED.get_or_init(|| (gpu, OnceLock::new())))?,
        };
        Ok(resident.get_or_init(|| Resident::new(gpu)))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // The driver's pool gives freed memory back to other programs only at a wait.
        self.stream.synchronize().ok();
    }
}

/// The driver's state does not survive a fork.
fn check_process() -> Result<()> {
    match KEPT.get() {
        Some((first, _)) if *first != std::process::id() => Err(needs(
            "a process that was not forked after the GPU was in use; start it by `spawn`",
        )),
        _ => Ok(()),
    }
}

fn check_driver() -> Result<()> {
    // SAFETY: this loads NVIDIA's library. Any other call would panic if it were absent.
    if !unsafe { sys::is_culib_present() } {
        return Err(needs("NVIDIA's driver, and its library (libcuda) is not installed"));
    }
    let mut version = 0;
    // SAFETY: it writes one integer, and may be called before the driver is initialised.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(failed)?;
    if version < LEAST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(needs(&format!(
            "a driver for CUDA 12.1 or later (release 530), and this one is for {major}.{minor}"
        )));
    }
    Ok(())
}

fn needs(what: &str) -> Error {
    Error::Device(message!([device], " cuda needs {what}"))
}

pub(crate) fn failed(error: DriverError) -> Error {
    let why = error.error_string().map_or("no description".into(), |why| why.to_string_lossy());
    Error::Device(format!("the GPU's driver reports error {}: {why}", error.0 as u32).into())
}
