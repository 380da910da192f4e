use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use bytemuck::Pod;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::{CHECKSUM, CHECKSUM_BYTES, Element, FORMAT, METADATA_KEY};
use crate::math::{Csr, Ids, Table};

struct Tensor<'a> {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

/// Collects named parts of a model, and streams them out without copying the arrays.
#[derive(Default)]
pub(crate) struct Writer<'a> {
    values: BTreeMap<String, serde_json::Value>,
    tensors: Vec<Tensor<'a>>,
}

impl<'a> Writer<'a> {
    /// Something small, kept as JSON.
    pub fn value(&mut self, name: &str, value: &impl Serialize) {
        let value = serde_json::to_value(value).expect("saved types have text keys");
        self.values.insert(name.to_owned(), value);
    }

    /// Something that may be large, kept as JSON outside the header, whose size is limited.
    pub fn json(&mut self, name: &str, value: &impl Serialize) {
        let bytes = serde_json::to_vec(value).expect("saved types have text keys");
        let shape = vec![bytes.len()];
        self.tensors.push(Tensor {
            name: name.to_owned(),
            dtype: Dtype::U8,
            shape,
            bytes: bytes.into(),
        });
    }

    pub fn array<T: Element>(&mut self, name: &str, values: &'a [T]) {
        self.tensor(name, vec![values.len()], values);
    }

    /// Values that have several fields, as their bytes.
    pub fn records<T: Pod>(&mut self, name: &str, values: &'a [T]) {
        self.array::<u8>(name, bytemuck::cast_slice(values));
    }

    pub fn record_rows<T: Pod>(&mut self, name: &str, rows: &'a Csr<T>) {
        self.array(&format!("{name}.bounds"), rows.bounds());
        self.records(name, rows.values());
    }

    pub fn table(&mut self, name: &str, table: &'a Table) {
        self.value(&format!("{name}.width"), &table.width());
        self.tensor(name, vec![table.len(), table.stride()], table.values());
    }

    pub fn csr<T: Element>(&mut self, name: &str, csr: &'a Csr<T>) {
        self.array(&format!("{name}.bounds"), csr.bounds());
        self.array(name, csr.values());
    }

    pub fn ids(&mut self, name: &str, ids: &'a Ids) {
        let (text, ends) = ids.parts();
        self.array(&format!("{name}.ends"), ends);
        self.array(name, text.as_bytes());
    }

    fn tensor<T: Element>(&mut self, name: &str, shape: Vec<usize>, values: &'a [T]) {
        let bytes = Cow::Borrowed(bytemuck::cast_slice(values));
        self.tensors.push(Tensor { name: name.to_owned(), dtype: T::DTYPE, shape, bytes });
    }

    pub fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        // Widest first keeps every tensor aligned for other readers.
        self.tensors.sort_by_key(|tensor| Reverse(tensor.dtype.bitsize()));
        let header = self.header()?;
        let length = (header.len() as u64).to_le_bytes();
        let mut checksum = Xxh3::new();
        for bytes in
            [&length[..], &header].into_iter().chain(self.tensors.iter().map(|t| &*t.bytes))
        {
            checksum.update(bytes);
            out.write_all(bytes)?;
        }
        out.write_all(&checksum.digest128().to_le_bytes())
    }

    fn header(&mut self) -> io::Result<Vec<u8>> {
        self.value("format", &FORMAT);
        let shapes =
            self.tensors.iter().map(|t| (&*t.name, t.dtype, t.shape.clone(), t.bytes.len()));
        let checksum = (CHECKSUM, Dtype::U8, vec![CHECKSUM_BYTES], CHECKSUM_BYTES);
        let mut end = 0;
        let infos = shapes.chain([checksum]).map(|(name, dtype, shape, bytes)| {
            end += bytes;
            (name.to_owned(), TensorInfo { dtype, shape, data_offsets: (end - bytes, end) })
        });
        let values =
            HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&self.values)?)]);
        let metadata = Metadata::new(Some(values), infos.collect()).map_err(io::Error::other)?;
        let mut header = serde_json::to_vec(&metadata)?;
        header.resize(header.len().next_multiple_of(8), b' ');
        Ok(header)
    }
}
