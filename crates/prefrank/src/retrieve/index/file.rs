//! The index as a cache beside the model's file.

use std::fmt;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Index, PLACES};
use crate::number::Item;
use crate::retrieve::sketch::{CELL_ITEMS, Space};
use crate::store::{Reader, Writer};
use crate::{Error, Model, Result, write_atomically};

/// Smaller catalogues are always searched exactly.
const LEAST_ITEMS: usize = 200_000;
const LEAST_RECALL: f64 = 0.98;

/// How well an index did against exact search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexReport {
    /// The share of the exact top 10 that it found.
    pub recall: f64,
    /// How many users that was measured on. They played no part in tuning it.
    pub users: usize,
}

impl IndexReport {
    /// Whether the recall is high enough for the index to be used.
    pub fn is_used(&self) -> bool {
        self.recall >= LEAST_RECALL
    }
}

impl fmt::Display for IndexReport {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        let Self { recall, users } = self;
        write!(text, "the index finds {recall:.4} of the exact top {PLACES}, over {users} users")?;
        if !self.is_used() {
            write!(text, "; that is below {LEAST_RECALL}, so search stays exact")?;
        }
        Ok(())
    }
}

impl Model {
    /// Whether the model has factors, and the 200,000 items from which an index is of use.
    pub fn takes_index(&self) -> bool {
        self.items.len() >= LEAST_ITEMS && self.retriever.width() > 0
    }

    /// Builds and measures an approximate index. Recommendations then go through it, if its recall
    /// is 0.98 or better and the request is not [exact](crate::Request::exact).
    pub fn build_index(&mut self) -> Result<IndexReport> {
        if !self.takes_index() {
            return Err(Error::Input(format!(
                "this model is always searched exactly: an index is for one with factors and at \
                 least {LEAST_ITEMS} items"
            )));
        }
        Ok(self.adopt(Index::build(&self.retriever)))
    }

    /// Writes the index beside the model's file at `model`, under that name with `.index` added.
    pub fn save_index(&self, model: impl AsRef<Path>) -> Result<()> {
        let index = self.retriever.index.as_ref();
        let index = index.ok_or_else(|| Error::Input("there is no index in use to save".into()))?;
        let mut file = Writer::default();
        file.value("model", &self.checksum());
        file.value("optimism", &index.optimism);
        file.value("report", &index.report);
        file.value("cells", &index.sketch.members.len());
        file.jagged("members", &index.sketch.members);
        file.array("outlines", &index.outlines);
        write_atomically(&beside(model.as_ref()), |out| file.finish(out))
    }

    /// Takes up the index that was saved beside `model`, if there is one. A damaged one, or one of
    /// another model, is an error that leaves this model as it was.
    pub fn open_index(&mut self, model: impl AsRef<Path>) -> Result<Option<IndexReport>> {
        let path = beside(model.as_ref());
        let file = match File::open(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            _ if !self.takes_index() => return Ok(None),
            file => file.map_err(Error::at(&path))?,
        };
        let length = file.metadata().map_err(Error::at(&path))?.len();
        let index = Reader::new(file, length).and_then(|mut file| self.read_index(&mut file));
        let index = index.map_err(|_| {
            Error::ModelFile(format!(
                "{} is damaged or belongs to another model; `prefrank index` renews it",
                path.display()
            ))
        })?;
        Ok(Some(self.adopt(index)))
    }

    /// The report of the index that recommendations go through, if any.
    pub fn index(&self) -> Option<IndexReport> {
        self.retriever.index.as_ref().map(|index| index.report)
    }

    /// The checksum that ends the model's file, in hexadecimal.
    pub fn checksum(&self) -> String {
        let unsaved = || u128::from_le_bytes(*self.to_bytes().last_chunk().expect("it ends so"));
        format!("{:032x}", self.retriever.checksum.unwrap_or_else(unsaved))
    }

    fn adopt(&mut self, index: Index) -> IndexReport {
        let report = index.report;
        self.retriever.index = report.is_used().then_some(index);
        report
    }

    fn read_index(&self, file: &mut Reader) -> Result<Index> {
        Reader::ensure(file.value::<String>("model")? == self.checksum(), "model")?;
        let (cells, items) = (file.value::<u32>("cells")? as usize, self.items.len());
        let members = file.jagged("members", cells, Item(items as u32))?;
        let mut met = vec![false; items];
        let once = members.values().iter().all(|it| !std::mem::replace(&mut met[it.at()], true));
        let small = members.rows().all(|cell| cell.len() <= CELL_ITEMS);
        Reader::ensure(once && small && members.values().len() == items, "members")?;
        let outlines = file.array_of("outlines", cells * (self.retriever.width() + 2))?;
        let index = Index::new(&self.retriever, Space::of(&self.retriever), members, outlines);
        Ok(Index { optimism: file.value("optimism")?, report: file.value("report")?, ..index })
    }
}

fn beside(model: &Path) -> PathBuf {
    model.with_added_extension("index")
}
