//! A hotel site's log, simulated from preferences that are known, so that a model can be held
//! against the truth.
//!
//! A hotel's appeal is its quality, plus the guest's taste for its style, plus what the party wants
//! of its amenities, less its price that night. The site's old ranker sorts by commission, which
//! guests ignore, and guests look less at each place further down the page.
//!
//! ```
//! use prefrank::simulate::Site;
//!
//! let simulation = Site { guests: 20, ..Site::default() }.simulate();
//! assert_eq!(simulation.log()?.users.ids().len(), 20);
//! # Ok::<(), prefrank::Error>(())
//! ```

mod hotel;
mod trip;

pub use hotel::Hotel;
pub use trip::{Event, examination};

use crate::Result;
use crate::data::attribute::AttributeTable;
use crate::data::log::{Attribute, Columns, Labels, Log};

/// A pause of more than these three days ends a simulated journey.
const SESSION_GAP: u64 = 3 * 24 * 3600;

/// The size of a simulated site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// How many guests use it.
    pub guests: u32,
    /// How many trips each of them plans, one every few weeks.
    pub trips: u32,
    /// How many hotels each of its eight cities has.
    pub hotels_a_city: u32,
    /// How many hotels a result page shows.
    pub page: u32,
    /// Another seed gives other hotels, guests and events.
    pub seed: u64,
}

impl Default for Site {
    fn default() -> Self {
        Self { guests: 800, trips: 6, hotels_a_city: 50, page: 25, seed: 1 }
    }
}

impl Site {
    /// Lets every guest plan every trip.
    pub fn simulate(&self) -> Simulation {
        let hotels = hotel::build(self);
        let trips = |guest| trip::plan_all(self, &hotels, guest);
        let mut events: Vec<Event> = (0..self.guests).flat_map(trips).collect();
        events.sort_by_key(|event| event.time);
        Simulation { hotels, events }
    }
}

/// What happened on a simulated site.
#[derive(Clone, Debug, PartialEq)]
pub struct Simulation {
    /// The catalogue; [`Event::hotel`] indexes it.
    pub hotels: Vec<Hotel>,
    /// In order of time.
    pub events: Vec<Event>,
}

impl Simulation {
    /// The same site with only the events that pass `keep`.
    pub fn only(&self, keep: impl Fn(&Event) -> bool) -> Self {
        let events = self.events.iter().copied().filter(keep).collect();
        Self { hotels: self.hotels.clone(), events }
    }

    /// The events as a log with the context `party`, the feature `price`, and sessions built from
    /// `city`, `check_in` and a gap of three days.
    pub fn log(&self) -> Result<Log> {
        let events = &self.events[..];
        let mut columns = Columns {
            users: labels(events, Event::guest_id),
            items: labels(events, |event| self.hotels[event.hotel].id.clone()),
            times: Some(events.iter().map(|event| event.time * 1_000_000).collect()),
            grades: Some(events.iter().map(|event| event.grade.into()).collect()),
            lists: Some(labels(events, Event::list_id)),
            positions: Some(events.iter().map(|event| event.position as f32).collect()),
            context: vec![attribute("party", events, |event| event.party.into())],
            features: vec![attribute("price", events, |event| event.price.to_string())],
            intent: vec![
                attribute("city", events, |event| self.hotels[event.hotel].city.into()),
                attribute("check_in", events, |event| event.check_in.to_string()),
            ],
            ..Columns::default()
        };
        columns.roles.session_gap = Some(SESSION_GAP);
        Log::new(columns)
    }

    /// The hotels as a table of `name`, `city`, `style`, `stars` and `amenities`.
    pub fn items(&self) -> Result<AttributeTable> {
        let hotels = &self.hotels[..];
        let columns = vec![
            attribute("name", hotels, |hotel| hotel.name.clone()),
            attribute("city", hotels, |hotel| hotel.city.into()),
            attribute("style", hotels, |hotel| hotel.style.into()),
            attribute("stars", hotels, |hotel| hotel.stars.to_string()),
            attribute("amenities", hotels, |hotel| hotel.amenities.join("|")),
        ];
        AttributeTable::new(&labels(hotels, |hotel| hotel.id.clone()), columns)
    }
}

fn labels<T>(rows: &[T], cell: impl Fn(&T) -> String) -> Labels {
    rows.iter().map(cell).collect()
}

fn attribute<T>(name: &str, rows: &[T], cell: impl Fn(&T) -> String) -> Attribute {
    Attribute { name: name.into(), values: labels(rows, cell) }
}

fn normal(random: &mut crate::math::random::Stream) -> f32 {
    rand::RngExt::sample(random, rand_distr::StandardNormal)
}
