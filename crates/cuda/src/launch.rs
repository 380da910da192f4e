//! Launching kernels. The driver takes arguments on trust, so they are held against the PTX here.

use crate::kernel::Kernel;
use bytemuck::Pod;
use cudarc::driver::{LaunchConfig, PushKernelArg};
use prefrank::{Error, Result};

use crate::driver::{Cuda, failed};
use crate::memory::{Array, Pointer};

/// The threads of every block.
pub(crate) const THREADS: usize = 256;

/// The blocks that give each of `count` things a warp.
pub(crate) fn warps(count: usize) -> usize {
    count.div_ceil(THREADS / 32)
}

pub(crate) trait Argument {
    /// Its bits as a parameter of this PTX type, if it is one.
    fn bits(&self, kind: &str) -> Option<u64>;
}

impl Argument for usize {
    fn bits(&self, kind: &str) -> Option<u64> {
        let fits = kind == ".u64" || (kind == ".u32" && u32::try_from(*self).is_ok());
        fits.then_some(*self as u64)
    }
}

impl Argument for u64 {
    fn bits(&self, kind: &str) -> Option<u64> {
        (kind == ".u64").then_some(*self)
    }
}

impl Argument for bool {
    fn bits(&self, kind: &str) -> Option<u64> {
        (kind == ".u32").then_some((*self).into())
    }
}

impl Argument for f32 {
    fn bits(&self, kind: &str) -> Option<u64> {
        (kind == ".f32").then_some(self.to_bits().into())
    }
}

impl Argument for Pointer {
    fn bits(&self, kind: &str) -> Option<u64> {
        self.0.bits(kind)
    }
}

impl<T: Pod> Argument for Array<T> {
    fn bits(&self, kind: &str) -> Option<u64> {
        self.at(0).bits(kind)
    }
}

impl<T: Argument> Argument for &T {
    fn bits(&self, kind: &str) -> Option<u64> {
        T::bits(self, kind)
    }
}

/// `None` is a null pointer.
impl<T: Argument> Argument for Option<T> {
    fn bits(&self, kind: &str) -> Option<u64> {
        self.as_ref().map_or(0u64.bits(kind), |pointer| pointer.bits(kind))
    }
}

/// `launch!(gpu, kernel[blocks](arguments))`.
macro_rules! launch {
    ($gpu:expr, $kernel:ident[$blocks:expr]($($argument:expr),* $(,)?)) => {
        $gpu.launch(stringify!($kernel), $blocks, &[$(&$argument),*])
    };
}
pub(crate) use launch;

impl Cuda {
    pub(crate) fn launch(&self, name: &str, blocks: usize, given: &[&dyn Argument]) -> Result<()> {
        let Kernel { function, parameters } = &self.kernels[name];
        assert_eq!(given.len(), parameters.len(), "the arguments of {name}");
        let unfit = || Error::Device(format!("the work is too large for the kernel {name}").into());
        let words = given.iter().zip(parameters).map(|(argument, kind)| argument.bits(kind));
        let words: Vec<u64> = words.collect::<Option<_>>().ok_or_else(unfit)?;
        let blocks = i32::try_from(blocks).map_err(|_| unfit())? as u32;
        let mut launch = self.stream.launch_builder(function);
        // A parameter of four bytes is a word's low half: CUDA's hosts are little-endian.
        words.iter().for_each(|word| _ = launch.arg(word));
        let (grid_dim, block_dim) = ((blocks, 1, 1), (THREADS as u32, 1, 1));
        // SAFETY: the arguments match the kernel's parameters, and none points to the host's
        // memory. An array is freed in the stream's order, so after the kernels that use it.
        let launched =
            unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) };
        launched.map(drop).map_err(failed)
    }

    /// How many of a kernel's blocks the card runs at once.
    pub(crate) fn resident_blocks(&self, name: &str) -> Result<usize> {
        self.stream.context().bind_to_thread().map_err(failed)?;
        let function = &self.kernels[name].function;
        let each = function.occupancy_max_active_blocks_per_multiprocessor(THREADS as u32, 0, None);
        Ok(self.multiprocessors * each.map_err(failed)? as usize)
    }
}
