//! From a path to a table. The format is told from the bytes, whatever the file is called.

use std::io::{
    Cursor, Read, {self},
};
use std::path::Path;

use prefrank::{Error, Result};

use super::array::ArrayAsLines;
use super::blocks::{Blocks, Stream, decoded};
use super::stored::Stored;
use super::{Body, Head, Origin, Recognise, Table, delimited, json, parquet, sheet};
use crate::Dialect;

const EXTENSIONS: [&str; 10] =
    ["csv", "tsv", "tab", "txt", "dat", "jsonl", "ndjson", "json", "parquet", "xlsx"];

/// One file to read; `-` is standard input.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) name: String,
    file: Stored,
    /// Columns and their one value, from folders such as `event=click`.
    pub(crate) partitions: Vec<(String, String)>,
}

/// The files that `paths` name. A folder stands for the data files in and below it, by name.
pub(crate) fn inputs(paths: &[impl AsRef<Path>]) -> Result<Vec<Input>> {
    let mut found = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let before = found.len();
        collect(path, &[], &mut found)?;
        if found.len() == before {
            let kinds = EXTENSIONS.join(", ");
            return Err(Error::input(format!(
                "{}: the folder has no data file ({kinds})",
                path.display()
            )));
        }
    }
    Ok(found)
}

fn collect(path: &Path, partitions: &[(String, String)], found: &mut Vec<Input>) -> Result<()> {
    let input = Input::at(path);
    if input.file.is_stdin() || !path.is_dir() {
        found.push(Input { partitions: partitions.to_vec(), ..input });
        return Ok(());
    }
    let entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(Error::at(path))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let lower = name.to_lowercase();
        if [".", "_", "~$", "readme", "license"].iter().any(|start| lower.starts_with(start)) {
            continue;
        }
        // Links to folders are not followed: they can form a loop.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let mut partitions = partitions.to_vec();
            partitions
                .extend(name.split_once('=').map(|(key, value)| (key.into(), partition(value))));
            collect(&entry.path(), &partitions, found)?;
        } else if extension(&lower)
            .map_or(lower.starts_with("part-"), |own| EXTENSIONS.contains(&own))
        {
            collect(&entry.path(), partitions, found)?;
        }
    }
    Ok(())
}

/// The extension of a file's name, under that of its packing.
pub(crate) fn extension(name: &str) -> Option<&str> {
    Some(name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.')?.1)
}

/// The cell that a partition folder's name stands for.
fn partition(value: &str) -> String {
    let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
    percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned()
}

impl Input {
    pub(crate) fn at(path: &Path) -> Self {
        let file = Stored::at(path);
        let name =
            if file.is_stdin() { "standard input".into() } else { path.display().to_string() };
        Self { name, file, partitions: Vec::new() }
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
            [0xFD, b'7', b'z', ..] | [b'B', b'Z', b'h', _, b'1', ..] | [b'7', b'z', 0xBC, ..] => {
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
