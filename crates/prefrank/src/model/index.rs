//! The index as a cache beside the model's file.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::model::Model;
use crate::retrieve::{IndexReport, IvfIndex};
use crate::store::{Reader, Writer};
use crate::{Error, Observer, Result, message};

/// Smaller catalogues are always searched exactly.
const LEAST_ITEMS: usize = 200_000;

/// Which index [`Model::open_with_index`] takes, where the model [takes one](Model::takes_index).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexUse {
    /// None: every search is exact.
    None,
    /// The one beside the model's file, if it fits.
    Saved,
    /// That one, or else a new one, which is then saved there.
    SavedOrBuilt,
}

impl Model {
    /// Reads a model file and takes up its index. An index is a cache, so trouble with one is only
    /// a notice.
    pub fn open_with_index(
        path: impl AsRef<Path>,
        index: IndexUse,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut model = Self::open(&path)?;
        if index == IndexUse::None {
            return Ok(model);
        }
        match model.open_index(&path) {
            Ok(Some(report)) => observer.inform(&report.to_string()),
            _ if index == IndexUse::SavedOrBuilt && model.takes_index() => {
                observer.inform("building the index");
                let report = model.build_index()?;
                observer.inform(&report.to_string());
                if report.is_used()
                    && let Err(error) = model.save_index(&path)
                {
                    observer.tell(message!(
                        "the index is in use, but was not saved: ",
                        (error.message())
                    ));
                }
            }
            Ok(None) => {}
            Err(error) => observer.tell(message!("search is exact, since ", (error.message()))),
        }
        Ok(model)
    }

    /// Whether the model has factors, and the 200,000 items from which an index is of use.
    pub fn takes_index(&self) -> bool {
        self.items().len() >= LEAST_ITEMS && self.blend().width() > 0
    }

    /// Builds and measures an approximate index. Recommendations then go through it, if its recall
    /// is 0.98 or better and the request is not [exact](crate::Request::exact).
    pub fn build_index(&mut self) -> Result<IndexReport> {
        if !self.takes_index() {
            return Err(Error::input(format!(
                "this model is always searched exactly: an index is for one with factors and at \
                 least {LEAST_ITEMS} items"
            )));
        }
        Ok(self.adopt(IvfIndex::build(self.blend())))
    }

    /// Writes the index beside the model's file at `model`, under that name with `.index` added.
    pub fn save_index(&self, model: impl AsRef<Path>) -> Result<()> {
        let index = self.retriever.index.as_ref();
        let index = index.ok_or_else(|| Error::input("there is no index in use to save"))?;
        let mut file = Writer::default();
        file.value("model", &self.checksum());
        index.write(&mut file);
        self.privacy().write(&beside(model.as_ref()), |out| file.finish(out))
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
            Error::ModelFile(
                format!(
                    "{} is damaged or belongs to another model; `prefrank index` renews it",
                    path.display()
                )
                .into(),
            )
        })?;
        Ok(Some(self.adopt(index)))
    }

    /// The report of the index that recommendations go through, if any.
    pub fn index(&self) -> Option<IndexReport> {
        self.retriever.index.as_ref().map(|index| index.report)
    }

    fn adopt(&mut self, index: IvfIndex) -> IndexReport {
        let report = index.report;
        self.retriever.index = report.is_used().then_some(index);
        report
    }

    fn read_index(&self, file: &mut Reader) -> Result<IvfIndex> {
        Reader::ensure(file.value::<String>("model")? == self.checksum(), "model")?;
        IvfIndex::read(file, self.blend())
    }
}

fn beside(model: &Path) -> PathBuf {
    model.with_added_extension("index")
}
