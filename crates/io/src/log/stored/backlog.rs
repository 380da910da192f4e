//! What a store has that a model lacks.

use prefrank::{Bookmark, Result};
use prefrank_store::{Changes, Store};

/// `bookmark`, if it is one of this store. A model of any other holds none of its events.
pub fn bookmark_in(store: &Store, bookmark: Option<Bookmark>) -> Option<Bookmark> {
    bookmark.filter(|bookmark| bookmark.store == store.id())
}

/// Gives `each` all that a model with `bookmark` lacks, page by page, and returns the last place.
///
/// It stops at the place that was the last when it began. A user who is erased meanwhile may
/// already have been read, so that erasure must count as not yet seen.
pub fn backlog(
    store: &mut Store,
    bookmark: Option<Bookmark>,
    mut each: impl FnMut(Changes) -> Result<()>,
) -> Result<u64> {
    let (bookmark, last) = (bookmark_in(store, bookmark), store.last_place()?);
    let held = bookmark.map_or(0, |bookmark| bookmark.place);
    let mut place = held;
    if let Some(until) = bookmark.and_then(|bookmark| bookmark.until) {
        place = 0;
        while place < held {
            let mut page = store.read(place..held)?;
            (place, page.erasures, page.items) = (page.place, Default::default(), Vec::new());
            page.events.retain(|event| event.time >= until);
            each(page)?;
        }
    }
    while place < last {
        let page = store.read(place..last)?;
        place = page.place;
        each(page)?;
    }
    Ok(place)
}
