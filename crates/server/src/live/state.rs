//! One model's view of the store.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLockReadGuard};

use prefrank::log::Roles;
use prefrank::{Log, Model, ModelView, Overlay, Result};
use prefrank_io::live::StoredPast;
use prefrank_io::stored::{self, log_of};
use prefrank_store::{Changes, ItemCell, Store};

use super::left_right::LeftRight;
use super::recent::RecentRows;

/// All that is stored up to a place, and that the model lacks.
pub struct LiveState {
    overlay: LeftRight<Overlay>,
    recent: Mutex<RecentRows>,
    place: AtomicU64,
    events: AtomicU64,
    has_erased: AtomicBool,
}

/// A page of changes, as an overlay takes it.
struct Edit {
    erased: Vec<String>,
    items: Vec<ItemCell>,
    log: Log,
}

impl LiveState {
    pub fn load(model: Arc<Model>, store: &mut Store) -> Result<Self> {
        let bookmark = stored::bookmark_in(store, model.bookmark());
        store.skip_to(bookmark.map_or(0, |bookmark| bookmark.place))?;
        let (mut overlay, mut recent, mut events) = (Overlay::new(model), RecentRows::default(), 0);
        let place = stored::backlog(store, bookmark, |changes| {
            events += changes.events.len() as u64;
            Edit::new(&changes, &overlay)?.apply(&mut overlay);
            keep(&mut recent, changes);
            Ok(())
        })?;
        let (overlay, recent) = (LeftRight::new(overlay), recent.into());
        Ok(Self {
            overlay,
            recent,
            place: place.into(),
            events: events.into(),
            has_erased: false.into(),
        })
    }

    /// Takes in what has been stored since. Only the writer's thread calls it.
    pub fn follow(&self, store: &mut Store) -> Result<()> {
        let (mut place, last) = (self.place.load(Ordering::Relaxed), store.last_place()?);
        if last < place {
            // The database has been restored from a backup.
            return store.skip_to(place);
        }
        while place < last {
            let changes = store.read(place..last)?;
            let edit = Edit::new(&changes, &self.overlay())?;
            self.overlay.write(move |overlay| edit.apply(overlay));
            self.has_erased.fetch_or(!changes.erasures.is_empty(), Ordering::Relaxed);
            place = changes.place;
            self.place.store(place, Ordering::Relaxed);
            self.events.fetch_add(changes.events.len() as u64, Ordering::Relaxed);
            keep(&mut self.recent(), changes);
        }
        Ok(())
    }

    pub fn overlay(&self) -> RwLockReadGuard<'_, Overlay> {
        self.overlay.read()
    }

    /// Whether anyone has been erased since it was loaded. Their events have then left traces that
    /// a new load would not have: they faded others', and may have brought items.
    pub fn has_erased(&self) -> bool {
        self.has_erased.load(Ordering::Relaxed)
    }

    /// How many events it holds.
    pub fn events(&self) -> u64 {
        self.events.load(Ordering::Relaxed)
    }

    pub fn past(&self, user: &str) -> StoredPast {
        let (events, overlay) = (self.recent().of(user), self.overlay());
        StoredPast {
            events,
            is_erased: ModelView::from(&*overlay).is_erased(user),
            latest: overlay.latest(),
        }
    }

    fn recent(&self) -> MutexGuard<'_, RecentRows> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep(recent: &mut RecentRows, Changes { erasures, events, .. }: Changes) {
    if !erasures.is_empty() {
        recent.erase(|user| erasures.contains(user));
    }
    recent.add(events);
}

impl Edit {
    fn new(Changes { erasures, items, events, .. }: &Changes, overlay: &Overlay) -> Result<Self> {
        let users = (!erasures.is_empty()).then(|| overlay.users()).into_iter().flatten();
        let erased = users.filter(|user| erasures.contains(user)).map(String::from).collect();
        // An overlay reads no context.
        let Roles { grades, min_grade, .. } = overlay.model().roles().clone();
        let log = log_of(events, &Roles { grades, min_grade, ..Roles::default() })?;
        Ok(Self { erased, items: items.clone(), log })
    }

    fn apply(&self, overlay: &mut Overlay) {
        self.erased.iter().for_each(|user| overlay.erase(user));
        self.items.iter().for_each(|it| overlay.set_cell(&it.item, &it.column, &it.value));
        overlay.add(&self.log);
    }
}
