//! Logs and tables as people save them, through the public API.

mod folders;
mod formats;
mod fuzz;
mod grades;
mod orders;
mod output;
mod refusals;
mod roles;
mod spellings;
mod stored;
mod tables;
mod tags;
mod text;
mod typed;
mod updates;

use std::path::PathBuf;

use prefrank::log::Labels;
use prefrank::{AttributeTable, Log, Result};
use prefrank_io::{AttributeReader, Dialect, LogReader, Reading};
use tempfile::TempDir;

/// A folder that is removed with the test.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

/// A reader with the roles and the dialect that two JSON objects spell.
fn reader(roles: &str, dialect: &str) -> LogReader<'static> {
    let dialect: Dialect = serde_json::from_str(dialect).unwrap();
    LogReader::new().roles(serde_json::from_str(roles).unwrap()).dialect(dialect)
}

fn read_with(reader: &LogReader, bytes: impl AsRef<[u8]>) -> Result<Reading> {
    reader.read_files(&[Folder::new().file("log.txt", bytes)])
}

fn read(bytes: impl AsRef<[u8]>) -> Log {
    read_with(&LogReader::new(), bytes).unwrap().log
}

fn items(text: &str) -> Result<AttributeTable> {
    let reader = AttributeReader::items(&Default::default());
    Ok(reader.read_file(Folder::new().file("items.csv", text))?.0)
}

fn cells(labels: &Labels) -> Vec<&str> {
    (0..labels.codes().len()).map(|row| labels.get(row).unwrap_or_default()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

const CLEAN: &str = "user,item,time,rating\n\
    17850,007,2026-03-04 09:30:00,4.5\n\
    17850,Zoë,2026-03-14 13:00:00,1\n\
    12,7,2026-01-02 00:00:00,5\n";
