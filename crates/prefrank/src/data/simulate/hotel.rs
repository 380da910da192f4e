use rand::RngExt;

use super::{Site, normal};
use crate::math::random;

pub(super) const CITIES: [&str; 8] =
    ["Athens", "Bergen", "Kyoto", "Lisbon", "Oaxaca", "Paris", "Quebec", "Rome"];
pub(super) const STYLES: [&str; 5] = ["boutique", "business", "classic", "resort", "rustic"];
const HOUSES: [&str; STYLES.len()] = ["House", "Suites", "Palace", "Resort", "Lodge"];
const AMENITIES: [&str; 6] = ["bar", "desk", "kids club", "parking", "pool", "spa"];
const NAMES: [&str; 10] = [
    "Amber", "Cedar", "Coral", "Harbour", "Juniper", "Linden", "Meadow", "Olive", "Slate", "Willow",
];
const PLACES: [&str; 8] = ["Bridge", "Court", "Garden", "Gate", "Hill", "Park", "Square", "Tower"];

/// A simulated hotel.
#[derive(Clone, Debug, PartialEq)]
pub struct Hotel {
    /// Its id in the log.
    pub id: String,
    /// A made-up name.
    pub name: String,
    /// Where it is.
    pub city: &'static str,
    /// What guests differ over.
    pub style: &'static str,
    /// From 2 to 5. More stars mean more quality and a higher price.
    pub stars: u32,
    /// What parties differ over.
    pub amenities: Vec<&'static str>,
    pub(super) quality: f32,
    pub(super) usual_price: f32,
    pub(super) commission: f32,
}

/// Every hotel, city after city.
pub(super) fn build(site: &Site) -> Vec<Hotel> {
    let hotel = |number: u32| {
        let random = &mut random::stream(site.seed, "hotel", &[number.into()]);
        let (style, stars) = (random.random_range(0..STYLES.len()), random.random_range(2..=5));
        let luxury = stars as f32 - 3.5;
        let name = NAMES[number as usize % NAMES.len()];
        let place = PLACES[number as usize / NAMES.len() % PLACES.len()];
        Hotel {
            id: format!("h{}", number + 1),
            name: format!("{name} {place} {}", HOUSES[style]),
            city: CITIES[(number / site.hotels_a_city) as usize],
            style: STYLES[style],
            stars,
            amenities: AMENITIES.into_iter().filter(|_| random.random_bool(0.35)).collect(),
            quality: 0.4 * luxury + 0.5 * normal(random),
            usual_price: 120.0 * (0.2 * luxury + 0.15 * normal(random)).exp(),
            commission: normal(random),
        }
    };
    (0..site.hotels_a_city * CITIES.len() as u32).map(hotel).collect()
}
