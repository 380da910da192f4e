//! The model that is being served, and the watch for its successor.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, Weak};
use std::time::{Duration, SystemTime};

use prefrank::{Error, IndexUse, Model, Observer, Request, Result};
use prometheus_client::metrics::counter::Counter;
use rayon::ThreadPool;

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub struct ModelSlot {
    model: RwLock<Arc<Model>>,
    pub swaps: Counter,
    pub refusals: Counter,
}

struct Watch {
    path: PathBuf,
    exact: bool,
    pool: Arc<ThreadPool>,
    observer: Arc<dyn Observer + Send>,
}

/// What tells one state of a file from another.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    /// The inode and when it last changed, where the system has them.
    inode: Option<(u64, i64, i64)>,
    length: u64,
    modified: Option<SystemTime>,
}

impl ModelSlot {
    /// Opens the model, and replaces it whenever its file changes.
    pub fn watch(
        path: PathBuf,
        exact: bool,
        pool: Arc<ThreadPool>,
        observer: Arc<dyn Observer + Send>,
    ) -> Result<Arc<Self>> {
        let watch = Watch { path, exact, pool, observer };
        let (stamp, model) = (Stamp::of(&watch.path)?, watch.open()?);
        let (swaps, refusals) = Default::default();
        let slot = Arc::new(Self { model: RwLock::new(Arc::new(model)), swaps, refusals });
        let watched = Arc::downgrade(&slot);
        std::thread::spawn(move || watch.run(watched, stamp));
        Ok(slot)
    }

    /// A request keeps this model to its end, whatever takes its place.
    pub fn model(&self) -> Arc<Model> {
        self.model.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Watch {
    /// A file is opened once it has stood still between two looks. If a copy is under way even so,
    /// the checksum refuses it, and it is opened again when the copy ends.
    fn run(self, slot: Weak<ModelSlot>, mut tried: Stamp) {
        let mut seen = tried;
        loop {
            std::thread::sleep(LOOK_EVERY);
            let Some(slot) = slot.upgrade() else { return };
            let Ok(now) = Stamp::of(&self.path) else { continue };
            if std::mem::replace(&mut seen, now) != now || std::mem::replace(&mut tried, now) == now
            {
                continue;
            }
            match self.open() {
                Ok(model) => {
                    let (checksum, mut model) = (model.checksum(), Arc::new(model));
                    let mut current = slot.model.write().unwrap_or_else(PoisonError::into_inner);
                    std::mem::swap(&mut *current, &mut model);
                    // Freeing the old model takes a while, so no request waits for it.
                    drop(current);
                    slot.swaps.inc();
                    self.observer.inform(&format!("serving a new model, {checksum}"));
                }
                Err(error) => {
                    slot.refusals.inc();
                    self.observer.notice(&format!("keeping the old model: {error}"));
                }
            }
        }
    }

    fn open(&self) -> Result<Model> {
        let index = if self.exact { IndexUse::None } else { IndexUse::SavedOrBuilt };
        self.pool.install(|| {
            let model = Model::open_with_index(&self.path, index, &*self.observer)?;
            warm(&model).map(|()| model)
        })
    }
}

/// Makes what a model makes on first use, so that no quick request waits for it.
fn warm(model: &Model) -> Result<()> {
    let users: Vec<&str> = model.active_users().take(1).chain([""]).collect();
    for history in [Vec::new(), model.items().iter().take(1).map(String::from).collect()] {
        model.ask(&Request { history, ..Request::default() })?.recommend(&users);
    }
    Ok(())
}

impl Stamp {
    fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(Error::at(path))?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let inode = None;
        Ok(Self { inode, length: metadata.len(), modified: metadata.modified().ok() })
    }
}
