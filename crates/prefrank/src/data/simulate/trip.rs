use rand::RngExt;

use super::hotel::{CITIES, Hotel, STYLES};
use super::{Site, normal};
use crate::math::random::{self, Stream};

const DAY: i64 = 24 * 3600;
/// 1 January 2025.
const OPENING: i64 = 20_089 * DAY;

/// Each party, and what amenities are worth to it.
const PARTIES: [(&str, [(&str, f32); 3]); 3] = [
    ("solo", [("desk", 0.9), ("bar", 0.6), ("kids club", -0.7)]),
    ("couple", [("spa", 1.0), ("bar", 0.4), ("kids club", -0.5)]),
    ("family", [("kids club", 1.2), ("pool", 0.9), ("bar", -0.5)]),
];

/// The true chance that a guest looks at a position, counted from 1.
pub fn examination(position: u32) -> f32 {
    (position as f32).powf(-0.6)
}

/// One row of the simulated log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// Who searched, counted from 0.
    pub guest: u32,
    /// Which of the guest's trips this is, counted from 0. A real log does not say.
    pub trip: u32,
    /// Which of the trip's searches this is, counted from 0.
    pub search: u32,
    /// Seconds since 1970.
    pub time: i64,
    /// The first night, in days since 1970.
    pub check_in: i64,
    /// `solo`, `couple` or `family`.
    pub party: &'static str,
    /// The hotel's place in the catalogue.
    pub hotel: usize,
    /// 0 shown, 1 clicked, 2 taken to the review page, 3 booked.
    pub grade: u8,
    /// The place on the page, counted from 1.
    pub position: u32,
    /// The price of a night, as shown.
    pub price: u32,
    /// The truth: how much this guest and party like the hotel at this price, in log odds.
    pub appeal: f32,
}

impl Event {
    /// The guest's id in the log.
    pub fn guest_id(&self) -> String {
        format!("g{}", self.guest + 1)
    }

    /// The result page's id in the log.
    pub fn list_id(&self) -> String {
        format!("g{}-{}-{}", self.guest + 1, self.trip + 1, self.search + 1)
    }

    /// The grade as a site would name it.
    pub fn name(&self) -> &'static str {
        ["impression", "click", "review", "book"][usize::from(self.grade.min(3))]
    }
}

struct Guest<'a> {
    site: &'a Site,
    hotels: &'a [Hotel],
    number: u32,
    taste: [f32; STYLES.len()],
    thrift: f32,
    random: Stream,
    events: Vec<Event>,
}

/// All that one guest does.
pub(super) fn plan_all(site: &Site, hotels: &[Hotel], number: u32) -> Vec<Event> {
    let mut random = random::stream(site.seed, "guest", &[number.into()]);
    let taste = STYLES.map(|_| 0.9 * normal(&mut random));
    let thrift = 2.0 * (0.4 * normal(&mut random)).exp();
    let mut guest = Guest { site, hotels, number, taste, thrift, random, events: Vec::new() };
    (0..site.trips).for_each(|trip| guest.plan(trip));
    guest.events
}

impl Guest<'_> {
    /// Searches up to three times over several days, and stops at a booking.
    fn plan(&mut self, trip: u32) {
        let mut time = OPENING + i64::from(trip) * 30 * DAY + self.random.random_range(0..25 * DAY);
        let check_in = time / DAY + self.random.random_range(14..90);
        let city = self.random.random_range(0..CITIES.len());
        let (party, wants) = PARTIES[self.random.random_range(0..PARTIES.len())];
        for search in 0..3 {
            let mut page = Vec::new();
            for (hotel, position) in self.old_ranking(city).into_iter().zip(1..) {
                let tonight = (0.2 * normal(&mut self.random)).exp();
                let price = (self.hotels[hotel].usual_price * tonight).round() as u32;
                let appeal = self.appeal(&self.hotels[hotel], &wants, price);
                let (guest, grade) = (self.number, 0);
                page.push(Event {
                    guest,
                    trip,
                    search,
                    time,
                    check_in,
                    party,
                    hotel,
                    grade,
                    position,
                    price,
                    appeal,
                });
            }
            if self.browse(&page, &mut time) || self.random.random_bool(0.4) {
                break;
            }
            time += self.random.random_range(600..2 * DAY);
        }
    }

    fn old_ranking(&mut self, city: usize) -> Vec<usize> {
        let size = self.site.hotels_a_city as usize;
        let score = |at: usize| (self.hotels[at].commission + 0.5 * normal(&mut self.random), at);
        let mut scored: Vec<(f32, usize)> = (city * size..(city + 1) * size).map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(self.site.page as usize).map(|(_, at)| at).collect()
    }

    fn appeal(&self, hotel: &Hotel, wants: &[(&str, f32)], price: u32) -> f32 {
        let tastes = STYLES.iter().zip(self.taste).filter(|(style, _)| **style == hotel.style);
        let met = wants.iter().filter(|(amenity, _)| hotel.amenities.contains(amenity));
        let worth: f32 = tastes.map(|(_, taste)| taste).chain(met.map(|want| want.1)).sum();
        hotel.quality + worth - self.thrift * (price as f32 / 120.0).ln()
    }

    /// Goes down one page and through the funnel; `true` if that ends in a booking.
    fn browse(&mut self, page: &[Event], time: &mut i64) -> bool {
        self.events.extend(page);
        let mut reviewed = Vec::new();
        for shown in page {
            let looked = self.random.random::<f32>() < examination(shown.position);
            if looked && self.steps(shown, 1, 1.2, time) && self.steps(shown, 2, 2.0, time) {
                reviewed.push(shown);
            }
        }
        let best = reviewed.into_iter().max_by(|a, b| a.appeal.total_cmp(&b.appeal));
        best.is_some_and(|best| self.steps(best, 3, 1.5, time))
    }

    /// Takes a hotel to `grade` with the chance σ(appeal − `bar`).
    fn steps(&mut self, shown: &Event, grade: u8, bar: f32, time: &mut i64) -> bool {
        let taken = self.random.random::<f32>() * (1.0 + (bar - shown.appeal).exp()) < 1.0;
        if taken {
            *time += self.random.random_range(5..120);
            self.events.push(Event { time: *time, grade, ..*shown });
        }
        taken
    }
}
