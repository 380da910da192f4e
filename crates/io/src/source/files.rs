//! From a path to a table. The format is told from the bytes, whatever the file is called.

use std::io::{Cursor, Read};
use std::path::Path;

use prefrank::{Error, Result};

use super::array::ArrayAsLines;
use super::blocks::{Blocks, Stream, decoded};
pub(crate) use super::folder::{inputs, passed_over};
use super::stored::Stored;
use super::{Body, Head, Origin, Recognise, Table, delimited, json, parquet, sheet};
use crate::Dialect;

/// One file to read; `-` is standard input.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) name: String,
    file: Stored,
    /// Columns and their one value, from folders such as `event=click`.
    pub(crate) partitions: Vec<(String, String)>,
    /// Of the first file of a folder: those in it that were not taken for data.
    pub(crate) passed_over: Vec<String>,
}

/// The extension of a file's name, under that of its packing.
pub(crate) fn extension(name: &str) -> Option<&str> {
    Some(name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.')?.1)
}

impl Input {
    pub(crate) fn at(path: &Path) -> Self {
        Self::partitioned(path, Vec::new())
    }

    pub(crate) fn partitioned(path: &Path, partitions: Vec<(String, String)>) -> Self {
        let file = Stored::at(path);
        let name =
            if file.is_stdin() { "standard input".into() } else { path.display().to_string() };
        Self { name, file, partitions, passed_over: Vec::new() }
    }

    /// A temporary file, which `write` fills.
    pub(crate) fn written(
        name: String,
        write: impl FnOnce(&std::fs::File) -> Result<()>,
    ) -> Result<Self> {
        let file = Stored::written(&name, write)?;
        Ok(Self { name, file, partitions: Vec::new(), passed_over: Vec::new() })
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    /// The same input, such that it can be opened twice.
    pub(crate) fn repeatable(self) -> Result<Self> {
        if self.file.is_regular() {
            return Ok(self);
        }
        Ok(Self { file: Stored::copy_of(self.file.bytes()?, &self.name)?, ..self })
    }

    /// The bytes, unpacked; their first few; and whether they are those of a regular file.
    pub(crate) fn unpacked(&self) -> Result<(Stream, Vec<u8>, bool)> {
        let peek = |mut bytes: Stream| -> Result<(Stream, Vec<u8>)> {
            let mut first = Vec::new();
            bytes.by_ref().take(8).read_to_end(&mut first).map_err(Error::at(&self.name))?;
            Ok((Box::new(Cursor::new(first.clone()).chain(bytes)), first))
        };
        let (bytes, first) = peek(self.file.bytes()?)?;
        let (bytes, first) = match first.as_slice() {
            [0x1F, 0x8B, ..] => peek(Box::new(flate2::read::MultiGzDecoder::new(bytes)))?,
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                peek(Box::new(zstd::Decoder::new(bytes).map_err(Error::at(&self.name))?))?
            }
            _ => return Ok((bytes, first, self.file.is_regular())),
        };
        Ok((bytes, first, false))
    }

    /// Reads up to the first row. `None` if the file is empty.
    pub(crate) fn open(
        &self,
        dialect: &Dialect,
        recognise: Recognise,
    ) -> Result<Option<Table<'static>>> {
        let (bytes, first, regular) = self.unpacked()?;
        let name = self.name.clone();
        let stored = |bytes| {
            if regular { Ok(self.file.clone()) } else { Stored::copy_of(bytes, &self.name) }
        };
        let origin = Origin { name: name.clone(), unit: "line" };
        let mut table = match first.as_slice() {
            [b'P', b'A', b'R', b'1', ..] => Some(parquet::open(stored(bytes)?, name)?),
            [b'P', b'K', 3, 4, ..] => {
                sheet::open(stored(bytes)?.open()?, name, dialect, recognise)?
            }
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return Err(origin.error("it is an old or locked workbook; save it as xlsx or CSV"));
            }
            b"SQLite f" => {
                return Err(origin
                    .error(format!("it is a database; a log in one is given as sqlite:{name}")));
            }
            [b'O', b'b', b'j', 1, ..]
            | [b'O', b'R', b'C', 0..9 | 17, ..]
            | [b'%', b'P', b'D', b'F', b'-', ..] => {
                return Err(origin.error(super::NO_TABLE));
            }
            [0xFD, b'7', b'z', ..]
            | [b'B', b'Z', b'h', _, b'1', ..]
            | [b'7', b'z', 0xBC, ..]
            | [4, 0x22, 0x4D, 0x18, ..] => {
                return Err(origin.error("of packed files only .gz and .zst are read; unpack it"));
            }
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0x80, 2..=5, ..] => {
                return Err(origin.error("Feather and pickle are not read; save it as Parquet"));
            }
            _ => self.open_text(bytes, origin, dialect, recognise)?,
        };
        if let Some(Table { head, .. }) = &mut table {
            for (column, value) in &self.partitions {
                if !head.names.contains(column) {
                    head.names.push(column.clone());
                    head.constants.push(value.clone());
                }
            }
        }
        Ok(table)
    }

    fn open_text(
        &self,
        bytes: Stream,
        origin: Origin,
        dialect: &Dialect,
        recognise: Recognise,
    ) -> Result<Option<Table<'static>>> {
        let encoding = dialect.encoding.as_deref();
        let blocks = Blocks::new(decoded(bytes, encoding)?, origin.clone(), encoding.is_some())?;
        if !json::begins(&blocks.pending) {
            return delimited::open(blocks, dialect, recognise);
        }
        let is_array = blocks.pending.trim_ascii_start().starts_with(b"[");
        let origin = if is_array { Origin { unit: "object", ..origin } } else { origin };
        // Any line may bring a new key, so JSON is read twice.
        let copy =
            (!self.file.is_regular()).then(|| Stored::copy_of(blocks.into_rest(), &self.name));
        let copy = copy.transpose()?;
        let again = || {
            let text = match &copy {
                Some(copy) => copy.bytes()?,
                None => decoded(self.unpacked()?.0, encoding)?,
            };
            let lines = if is_array { Box::new(ArrayAsLines::new(text)) } else { text };
            Blocks::new(lines, origin.clone(), encoding.is_some())
        };
        let head = Head::new(origin.clone(), json::keys(again()?)?)?;
        Ok(Some(Table { head, body: Body::Json(again()?) }))
    }
}
