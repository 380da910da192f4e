use std::collections::BTreeMap;
use std::io::{self, Read};

use bytemuck::Pod;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::{CHECKSUM, CHECKSUM_BYTES, Element, FORMAT, METADATA_KEY};
use crate::math::{Csr, Ids, Pages, Table};
use crate::{Error, Result, message};

/// The limit of the safetensors format.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The named parts of a model file whose checksum holds. Each part can be taken once.
pub(crate) struct Reader {
    values: BTreeMap<String, serde_json::Value>,
    tensors: BTreeMap<String, (Dtype, Pages)>,
    pub checksum: u128,
    pub format: u32,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::ModelFile(format!("the model file is damaged: {cause}").into())
}

fn foreign() -> Error {
    Error::ModelFile("this is not a prefrank model file, or its beginning is damaged".into())
}

impl Reader {
    /// Reads `length` bytes. They are copied, not mapped: a mapped file that is overwritten in
    /// place kills the process.
    pub fn new(mut source: impl Read, length: u64) -> Result<Self> {
        let mut checksum = Xxh3::new();
        let mut read = |bytes: &mut [u8]| -> io::Result<u128> {
            // In pieces, so that each is hashed while it is still in cache.
            for piece in bytes.chunks_mut(1 << 18) {
                source.read_exact(piece)?;
                checksum.update(piece);
            }
            Ok(checksum.digest128())
        };

        let mut header_length = [0; 8];
        read(&mut header_length).map_err(|_| foreign())?;
        let header_length = u64::from_le_bytes(header_length);
        if header_length > MAX_HEADER_BYTES.min(length) {
            return Err(foreign());
        }
        let mut header = vec![0; header_length as usize];
        let mut digest = read(&mut header).map_err(|_| foreign())?;
        let metadata: Metadata = serde_json::from_slice(&header).map_err(|_| foreign())?;
        let values = metadata.metadata().as_ref().and_then(|keys| keys.get(METADATA_KEY));
        let values = serde_json::from_str(values.ok_or_else(foreign)?).map_err(damaged)?;
        let expected = (metadata.data_len() as u64).saturating_add(8 + header_length);
        if expected != length {
            return Err(damaged(format_args!("it has {length} bytes and should have {expected}")));
        }

        let mut reader = Self { values, tensors: BTreeMap::new(), checksum: 0, format: 0 };
        let mut whole = false;
        for name in metadata.offset_keys() {
            let info = metadata.info(&name).ok_or_else(foreign)?;
            let mut pages = Pages::new(info.data_offsets.1 - info.data_offsets.0)?;
            let before = std::mem::replace(&mut digest, read(pages.bytes_mut()).map_err(damaged)?);
            whole = name == CHECKSUM && pages.bytes() == &before.to_le_bytes()[..CHECKSUM_BYTES];
            reader.checksum = before;
            reader.tensors.insert(name, (info.dtype, pages));
        }
        if !whole {
            return Err(damaged("its checksum does not match"));
        }
        match reader.value::<u32>("format")? {
            format @ 1..=FORMAT => Ok(Self { format, ..reader }),
            format => Err(Error::ModelFile(message!(
                "the model file has format {format} and this prefrank reads up to {FORMAT}; ",
                "upgrade prefrank"
            ))),
        }
    }

    /// Whether the first bytes of a file are those of this container, whole or not.
    pub fn recognizes(mut source: impl Read) -> bool {
        let expected = format!(r#"{{"__metadata__":{{"{METADATA_KEY}":"#);
        let mut start = vec![0; 8 + expected.len()];
        source.read_exact(&mut start).is_ok() && start.ends_with(expected.as_bytes())
    }

    /// The error for parts that contradict each other, unless `holds`.
    pub fn ensure(holds: bool, name: &str) -> Result<()> {
        holds.ok_or_else(|| Self::unfit(name))
    }

    pub fn unfit(name: &str) -> Error {
        damaged(format_args!("`{name}` is missing or does not fit the rest"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name) || self.values.contains_key(name)
    }

    pub fn value<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_value(self.values.remove(name).unwrap_or_default())
            .map_err(|cause| damaged(format_args!("`{name}`: {cause}")))
    }

    pub fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_slice(self.pages::<u8>(name)?.bytes()).map_err(|_| Self::unfit(name))
    }

    pub fn array<T: Element>(&mut self, name: &str) -> Result<Vec<T>> {
        Ok(bytemuck::cast_slice(self.pages::<T>(name)?.bytes()).to_vec())
    }

    /// An array that must have `length` values.
    pub fn array_of<T: Element>(&mut self, name: &str, length: usize) -> Result<Vec<T>> {
        let values = self.array(name)?;
        Self::ensure(values.len() == length, name).map(|()| values)
    }

    /// An array of `length` values that the file may lack.
    pub fn optional<T: Element>(&mut self, name: &str, length: usize) -> Result<Option<Vec<T>>> {
        self.has(name).then(|| self.array_of(name, length)).transpose()
    }

    /// What [`Writer::records`](super::Writer::records) wrote.
    pub fn records<T: Pod>(&mut self, name: &str) -> Result<Vec<T>> {
        let pages = self.pages::<u8>(name)?;
        bytemuck::try_cast_slice(pages.bytes()).map(<[T]>::to_vec).map_err(|_| Self::unfit(name))
    }

    pub fn record_rows<T: Pod>(&mut self, name: &str, rows: usize) -> Result<Csr<T>> {
        let bounds = self.array_of(&format!("{name}.bounds"), rows + 1)?;
        Csr::from_parts(bounds, self.records(name)?).ok_or_else(|| Self::unfit(name))
    }

    pub fn table(&mut self, name: &str, rows: usize) -> Result<Table> {
        let width = self.value(&format!("{name}.width"))?;
        let table = Table::from_pages(self.pages::<f32>(name)?, width);
        table.filter(|table| table.len() == rows).ok_or_else(|| Self::unfit(name))
    }

    /// `rows` rows whose values are all below `limit`.
    pub fn csr<T: Element + Ord>(&mut self, name: &str, rows: usize, limit: T) -> Result<Csr<T>> {
        let bounds = self.array_of(&format!("{name}.bounds"), rows + 1)?;
        let values = self.array::<T>(name)?;
        Self::ensure(values.iter().max().is_none_or(|&largest| largest < limit), name)?;
        Csr::from_parts(bounds, values).ok_or_else(|| Self::unfit(name))
    }

    pub fn ids(&mut self, name: &str) -> Result<Ids> {
        let ends = self.array(&format!("{name}.ends"))?;
        let text = String::from_utf8(self.array(name)?).ok();
        text.and_then(|text| Ids::from_parts(text, ends)).ok_or_else(|| Self::unfit(name))
    }

    pub fn pages<T: Element>(&mut self, name: &str) -> Result<Pages> {
        let tensor = self.tensors.remove(name).filter(|(dtype, _)| *dtype == T::DTYPE);
        tensor.map(|(_, pages)| pages).ok_or_else(|| Self::unfit(name))
    }
}
