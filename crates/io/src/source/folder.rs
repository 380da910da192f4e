//! Which files a folder stands for.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use prefrank::{Error, Message, Result, message};

use super::files::Input;
use crate::cell::listed;

const READ: [&str; 10] =
    ["csv", "tsv", "tab", "txt", "dat", "jsonl", "ndjson", "json", "parquet", "xlsx"];
/// These hold data as well, so they are read or refused by their bytes.
const TRIED: &str = "gz gzip zst zstd bz2 xz lz4 lzo br snappy deflate zip 7z orc avro arrow \
    feather ipc pq parq psv xls log inter data";

/// The files that `paths` name. A folder stands for the data files in and below it, by name.
pub(crate) fn inputs(paths: &[impl AsRef<Path>]) -> Result<Vec<Input>> {
    let mut found = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if let Some(address) = prefrank_store::Address::parse(path)? {
            return Err(Error::usage(format!(
                "{address} is a database, and only a log is read from one"
            )));
        }
        prefrank::check_local(path)?;
        if path == Path::new("-") || !path.is_dir() {
            found.push(Input::at(path));
            continue;
        }
        check_above(path)?;
        let mut walk = Walk::default();
        walk.folder(path, &[])?;
        let Some(first) = walk.found.first_mut() else {
            let (path, kinds) = (path.display(), READ.join(", "));
            return Err(Error::input(format!("{path}: the folder has no data file ({kinds})")));
        };
        first.passed_over = walk.passed_over;
        found.append(&mut walk.found);
    }
    Ok(found)
}

/// Names what the folders of `inputs` hold besides.
pub(crate) fn passed_over(inputs: &[Input]) -> Option<Message> {
    let names = listed(inputs.iter().flat_map(|input| input.passed_over.iter().cloned()));
    (!names.is_empty()).then(|| message!("not taken for data, unless given by name: {names}"))
}

#[derive(Default)]
struct Walk {
    found: Vec<Input>,
    passed_over: Vec<String>,
    /// Links can form a loop, or reach one file twice.
    visited: HashSet<PathBuf>,
}

impl Walk {
    fn folder(&mut self, folder: &Path, partitions: &[(String, String)]) -> Result<()> {
        check_plain(folder)?;
        self.visited.extend(folder.canonicalize());
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(Error::at(folder))?;
        entries.sort_by_cached_key(|entry| (entry.path().is_symlink(), entry.file_name()));
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let (lower, is_folder) = (name.to_lowercase(), path.is_dir());
            let partition = name.split_once('=').filter(|_| is_folder && !name.starts_with('.'));
            if (partition.is_none() && is_routine(&lower))
                || path.canonicalize().is_ok_and(|own| !self.visited.insert(own))
            {
                continue;
            }
            if (partition.is_none() && name.starts_with('_'))
                || !(is_folder || (is_data(&lower) && !prefrank::Model::is_model_file(&path)))
            {
                self.passed_over.push(path.display().to_string());
            } else if is_folder {
                let own = partition.map(|(key, value)| (key.to_owned(), cell(value)));
                self.folder(&path, &[partitions, own.as_slice()].concat())?;
            } else {
                self.found.push(Input::partitioned(&path, partitions.to_vec()));
            }
        }
        Ok(())
    }
}

/// Hidden files, Excel's locks, the marks that Hadoop and Spark leave, and notes for people.
fn is_routine(name: &str) -> bool {
    let marks = [".", "~$", "_success", "_started", "_committed", "_metadata", "_common_metadata"];
    marks.iter().any(|mark| name.starts_with(mark))
        || matches!(name.split('.').next(), Some("readme" | "license" | "licence"))
}

/// Warehouses give their files no extension, or one with a number, as in `000000_0` and `x.c000`.
fn is_data(name: &str) -> bool {
    name.rsplit_once('.').is_none_or(|(_, last)| {
        READ.into_iter().chain(TRIED.split(' ')).any(|known| known == last)
            || last.bytes().filter(u8::is_ascii_digit).count() > last.len() / 2
    })
}

/// The cell that a partition folder's name stands for.
fn cell(value: &str) -> String {
    let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
    percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned()
}

/// Refuses a table whose files hold deleted and replaced rows, which only its own log tells apart.
fn check_plain(folder: &Path) -> Result<()> {
    let is_snapshot = |name: &str| name.contains(".metadata.json");
    let mut metadata = folder.join("metadata").read_dir().into_iter().flatten().flatten();
    let (kind, export) = if folder.join("_delta_log").is_dir() {
        ("a Delta", "DuckDB's COPY (FROM delta_scan('TABLE')) TO 'log.parquet'")
    } else if metadata.any(|file| is_snapshot(&file.file_name().to_string_lossy())) {
        ("an Iceberg", "DuckDB's COPY (FROM iceberg_scan('TABLE')) TO 'log.parquet'")
    } else if folder.join(".hoodie").is_dir() {
        ("a Hudi", "spark.read.format('hudi').load('TABLE').write.parquet('log')")
    } else {
        return Ok(());
    };
    Err(Error::input(format!(
        "{}: it is {kind} table, whose files also hold deleted rows; export the live ones, as with \
         {export}",
        folder.display()
    )))
}

/// The same for the table that `folder` is a partition of, or the `data` of.
fn check_above(folder: &Path) -> Result<()> {
    let folder = folder.canonicalize().map_err(Error::at(folder))?;
    let is_part = |folder: &&Path| {
        folder
            .file_name()
            .is_some_and(|name| name == "data" || name.as_encoded_bytes().contains(&b'='))
    };
    folder.ancestors().take_while(is_part).filter_map(Path::parent).try_for_each(check_plain)
}
