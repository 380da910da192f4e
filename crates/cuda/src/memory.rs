//! Arrays on the card.

use std::marker::PhantomData;

use bytemuck::Pod;
use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaSlice, DevicePtr, DriverError};
use prefrank::device::Rows;
use prefrank::{Error, Result, message};

use crate::driver::{Cuda, failed};

/// Kernels write to these through shared references; the one stream orders all access.
pub(crate) struct Array<T> {
    bytes: CudaSlice<u8>,
    len: usize,
    of: PhantomData<T>,
}

/// The address of a value on the card.
#[derive(Clone, Copy)]
pub(crate) struct Pointer(pub u64);

/// [`Rows`] on the card.
pub(crate) struct Sets {
    pub bounds: Array<u64>,
    pub values: Array<u32>,
}

impl Cuda {
    pub(crate) fn zeros<T: Pod>(&self, len: usize) -> Result<Array<T>> {
        // The driver refuses to allocate nothing.
        let size = (len * size_of::<T>()).max(1);
        let bytes = self.stream.alloc_zeros(size).map_err(|error| self.unallocated(error, size))?;
        Ok(Array { bytes, len, of: PhantomData })
    }

    pub(crate) fn upload<T: Pod>(&self, values: &[T]) -> Result<Array<T>> {
        let mut array = self.zeros(values.len())?;
        if !values.is_empty() {
            // The copy is asynchronous, and may read `values` until the stream has caught up.
            let bytes: &[u8] = bytemuck::cast_slice(values);
            self.stream
                .memcpy_htod(bytes, &mut array.bytes)
                .and_then(|()| self.stream.synchronize())
                .map_err(failed)?;
        }
        Ok(array)
    }

    pub(crate) fn upload_sets(&self, rows: Rows<u32>) -> Result<Sets> {
        Ok(Sets { bounds: self.upload(rows.bounds)?, values: self.upload(rows.values)? })
    }

    fn unallocated(&self, error: DriverError, size: usize) -> Error {
        match (error.0, self.stream.context().mem_get_info()) {
            (CUresult::CUDA_ERROR_OUT_OF_MEMORY, Ok((free, total))) => {
                let [size, free, total] = [size, free, total].map(|bytes| bytes as f64 / 1e6);
                Error::Device(message!(
                    "the ",
                    (&self.name),
                    " has too little memory: {free:.0} of {total:.0} MB are left, and the ",
                    "next array takes {size:.0} MB; use fewer ",
                    [factors],
                    ", or ",
                    [device],
                    " cpu"
                ))
            }
            _ => failed(error),
        }
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        // cudarc frees in the thread's current context, and a pool's thread may have none yet.
        let context = self.bytes.context();
        context.record_err(context.bind_to_thread());
    }
}

impl<T: Pod> Array<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn at(&self, place: usize) -> Pointer {
        assert!(place <= self.len, "place {place} of {}", self.len);
        Pointer(self.bytes.device_ptr(self.bytes.stream()).0 + (place * size_of::<T>()) as u64)
    }

    pub fn clear(&mut self) -> Result<()> {
        self.bytes.stream().clone().memset_zeros(&mut self.bytes).map_err(failed)
    }

    /// Waits for all earlier work. The array is not empty.
    pub fn read_into(&self, values: &mut [T]) -> Result<()> {
        assert_eq!(values.len(), self.len);
        let (stream, bytes) = (self.bytes.stream(), bytemuck::cast_slice_mut::<T, u8>(values));
        stream.memcpy_dtoh(&self.bytes, bytes).and_then(|()| stream.synchronize()).map_err(failed)
    }

    pub fn read(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len];
        self.read_into(&mut values).map(|()| values)
    }
}
