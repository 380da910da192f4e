//! The reference that is told the truth.

use std::collections::{BTreeMap, HashSet};

use prefrank::simulate::{Event, Simulation};

/// Name, amount and prior precision of each term that truly moves a click, the position aside.
fn true_terms(site: &Simulation, event: &Event) -> Vec<(String, f32, f32)> {
    let (hotel, guest) = (&site.hotels[event.hotel], event.guest);
    let price = (event.price as f32 / 120.0).ln();
    let mut terms = vec![
        ("stars".into(), hotel.stars as f32 - 3.5, 0.1),
        ("price".into(), price, 0.1),
        (format!("hotel {}", hotel.id), 1.0, 4.0),
        (format!("{guest} price"), price, 1.5),
        (format!("{guest} {}", hotel.style), 1.0, 1.5),
    ];
    terms.extend(hotel.amenities.iter().map(|has| (format!("{} {has}", event.party), 1.0, 1.0)));
    terms
}

/// A logistic regression of clicks on the true terms and the position, by coordinate descent.
pub fn told_the_truth(past: &Simulation) -> impl Fn(&Event) -> f32 {
    let place = |event: &Event| (event.list_id(), event.hotel);
    let clicked: HashSet<_> =
        past.events.iter().filter(|event| event.grade > 0).map(place).collect();
    let mut columns = BTreeMap::<String, (f32, Vec<(usize, f32)>)>::new();
    let mut clicks = Vec::new();
    for (row, event) in past.events.iter().filter(|event| event.grade == 0).enumerate() {
        clicks.push(f32::from(u8::from(clicked.contains(&place(event)))));
        let position = (format!("at {}", event.position), 1.0, 0.01);
        for (name, amount, prior) in true_terms(past, event).into_iter().chain([position]) {
            columns.entry(name).or_insert((prior, Vec::new())).1.push((row, amount));
        }
    }
    let (mut odds, mut weights) = (vec![-2.0f32; clicks.len()], vec![0.0; columns.len()]);
    for _ in 0..30 {
        for ((prior, cells), weight) in columns.values().zip(&mut weights) {
            let (mut grad, mut curvature) = (prior * *weight, *prior);
            for &(row, amount) in cells {
                let chance = 1.0 / (1.0 + (-odds[row]).exp());
                grad += (chance - clicks[row]) * amount;
                curvature += chance * (1.0 - chance) * amount * amount;
            }
            let step = (grad / curvature).clamp(-1.0, 1.0);
            *weight -= step;
            cells.iter().for_each(|&(row, amount)| odds[row] -= step * amount);
        }
    }
    let weights: BTreeMap<String, f32> = columns.into_keys().zip(weights).collect();
    move |event| {
        let terms = true_terms(past, event).into_iter();
        terms.map(|(name, amount, _)| weights.get(&name).unwrap_or(&0.0) * amount).sum()
    }
}
