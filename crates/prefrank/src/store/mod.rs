//! The model file: a safetensors file whose one metadata key holds canonical JSON, and whose last
//! tensor is a checksum of every byte before it.

mod atomic;
mod checkpoints;
mod fingerprint;
mod privacy;
mod provenance;
mod reader;
mod writer;

pub use atomic::{check_local, create_folder, write_atomically};
pub(crate) use checkpoints::{Checkpoints, pause_after};
pub(crate) use fingerprint::Fingerprint;
pub use privacy::Privacy;
pub(crate) use provenance::Provenance;
pub(crate) use reader::Reader;
pub(crate) use writer::Writer;

use safetensors::Dtype;

use crate::math::{Item, User};

/// The layout that this release writes. Format 1 had no events and no second stage, and reads as a
/// model without them.
pub(crate) const FORMAT: u32 = 2;
const METADATA_KEY: &str = "prefrank";
const CHECKSUM: &str = "checksum";
const CHECKSUM_BYTES: usize = 16;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are saved as they lie in memory");

/// A type that arrays in the file can hold.
pub(crate) trait Element: bytemuck::Pod {
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {
        $(impl Element for $type { const DTYPE: Dtype = Dtype::$dtype; })*
    };
}

elements!(u8 => U8, u32 => U32, u64 => U64, i64 => I64, f32 => F32, Item => U32, User => U32);
