//! The models that are being served, and the watches for their successors.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use prefrank::{Error, IndexUse, Model, Observer, Request, Result};
use prefrank_store::{Address, Store};
use prometheus_client::metrics::counter::Counter;
use rayon::ThreadPool;

use crate::live::{LiveState, StoreStatus, Writer};
use crate::served::{Models, Served};

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Reloads after erasures take no more than a twentieth of the time.
const RELOAD_PAUSE: u32 = 20;

pub struct ModelSlot {
    /// The model, and its variant if there is one.
    served: Vec<RwLock<Arc<Served>>>,
    pub writer: Option<Writer>,
    pub swaps: Counter,
    pub refusals: Counter,
}

#[derive(Clone)]
pub struct Watch {
    /// Which of the served models this is.
    pub number: usize,
    pub path: PathBuf,
    pub exact: bool,
    pub events: Option<Address>,
    pub pool: Arc<ThreadPool>,
    pub observer: Arc<dyn Observer + Send>,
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
    /// Opens the models and the store, and replaces a model whenever its file changes. Events
    /// older than `retain` are deleted.
    pub fn watch(watches: Vec<Watch>, retain: Option<Duration>) -> Result<Arc<Self>> {
        let stamps =
            watches.iter().map(|watch| Stamp::of(&watch.path)).collect::<Result<Vec<_>>>()?;
        let load = |(watch, stamp): (&Watch, &Stamp)| watch.load(watch.open()?, stamp.modified);
        let (served, stores): (Vec<_>, Vec<_>) =
            watches.iter().zip(&stamps).map(load).collect::<Result<_>>()?;
        let states = served.iter().filter_map(|served| served.live.clone()).collect();
        let start = |store| Writer::start(store, states, retain, watches[0].observer.clone());
        let writer = stores.into_iter().flatten().next().map(start).transpose()?;
        let served = served.into_iter().map(|served| RwLock::new(Arc::new(served))).collect();
        let (swaps, refusals) = Default::default();
        let slot = Arc::new(Self { served, writer, swaps, refusals });
        for (watch, stamp) in watches.into_iter().zip(stamps) {
            let watched = Arc::downgrade(&slot);
            std::thread::spawn(move || watch.run(watched, stamp));
        }
        Ok(slot)
    }

    /// A request keeps this model to its end, whatever takes its place.
    pub fn served(&self, number: usize) -> Arc<Served> {
        self.served[number].read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn all(&self) -> Models {
        Models((0..self.served.len()).map(|number| self.served(number)).collect())
    }

    fn is_store_down(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.status().0 == StoreStatus::Down)
    }

    fn replace(self: &Arc<Self>, number: usize, new: Served) -> Result<()> {
        // Freeing the old model takes a while, so this thread does it, and no request waits.
        let (_old, slot, live) = (self.served(number), self.clone(), new.live.clone());
        let publish = move || {
            *slot.served[number].write().unwrap_or_else(PoisonError::into_inner) = new.into()
        };
        match self.writer.as_ref().zip(live) {
            Some((writer, live)) => writer.switch(number, live, publish)?,
            None => publish(),
        }
        Ok(())
    }
}

impl Watch {
    /// A file is opened once it has stood still between two looks. If a copy is under way even so,
    /// the checksum refuses it, and it is opened again when the copy ends.
    fn run(self, slot: Weak<ModelSlot>, mut tried: Stamp) {
        let (mut seen, mut opened, mut next_reload) = (tried, None, Instant::now());
        loop {
            std::thread::sleep(LOOK_EVERY);
            let Some(slot) = slot.upgrade() else { return };
            if Instant::now() >= next_reload {
                let start = Instant::now();
                self.reload_if_erased(&slot);
                next_reload = start + start.elapsed() * RELOAD_PAUSE;
            }
            let Ok(now) = Stamp::of(&self.path) else { continue };
            if std::mem::replace(&mut seen, now) == now && std::mem::replace(&mut tried, now) != now
            {
                let refuse = |error| {
                    slot.refusals.inc();
                    self.observer.notice(&format!("keeping the old model: {error}"));
                };
                opened = self.open().map_err(refuse).ok().map(|model| (model, false));
            }
            // Without the store's erasures, a model could answer for users who have gone.
            let Some((model, has_waited)) = opened.as_mut().filter(|_| !slot.is_store_down())
            else {
                continue;
            };
            match self
                .load(model.clone(), tried.modified)
                .and_then(|(served, _)| slot.replace(self.number, served))
            {
                Ok(()) => {
                    slot.swaps.inc();
                    self.observer.inform(&format!("serving a new model, {}", model.checksum()));
                    opened = None;
                }
                Err(_) if std::mem::replace(has_waited, true) => {}
                Err(error) => self.observer.notice(&format!("the new model has to wait: {error}")),
            }
        }
    }

    /// Leaves nothing of an erased user's events in memory, and makes replicas agree again whether
    /// or not they had seen those. If the store fails, the writer says so, and the next look tries
    /// again.
    fn reload_if_erased(&self, slot: &Arc<ModelSlot>) {
        let served = slot.served(self.number);
        if served.live.as_ref().is_some_and(|live| live.has_erased()) && !slot.is_store_down() {
            self.load(served.model.clone(), served.written)
                .and_then(|(new, _)| slot.replace(self.number, new))
                .ok();
        }
    }

    /// The model with the stored events that it lacks, and the connection that read them.
    fn load(
        &self,
        model: Arc<Model>,
        written: Option<SystemTime>,
    ) -> Result<(Served, Option<Store>)> {
        let mut store = self.events.as_ref().map(Store::create).transpose()?;
        let live = store.as_mut().map(|store| LiveState::load(model.clone(), store).map(Arc::new));
        let (checksum, live) = (model.checksum(), live.transpose()?);
        Ok((Served { model, checksum, written, live }, store))
    }

    fn open(&self) -> Result<Arc<Model>> {
        let index = if self.exact { IndexUse::None } else { IndexUse::SavedOrBuilt };
        self.pool.install(|| {
            let model = Model::open_with_index(&self.path, index, &*self.observer)?;
            warm(&model).map(|()| model.into())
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
