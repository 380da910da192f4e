//! What the demo shows of each answer, with the hotels' names and the simulator's truth beside it.

use std::collections::HashMap;

use prefrank::simulate::{Event, Simulation};
use prefrank::{Figure, Log, Model, Result};
use prefrank_io::Frame;

use super::{show, tell};

const SHOWN: usize = 5;

pub fn figures(model: &Model, figures: &[Figure], log: &Log, future: &Simulation) -> Result<()> {
    let name = model.name();
    let orders = [&*name, "popularity", "logged_order"];
    let mut frame = Frame::new().text("model", orders);
    for metric in ["list_ndcg@20", "list_weighted_dcg@20", "calibration_error"] {
        let find =
            |order| figures.iter().find(|figure| figure.model == order && figure.metric == metric);
        frame = frame.double(
            metric,
            orders.map(|order| find(order).map_or(f64::NAN, |figure| figure.value)),
        );
    }
    show(frame)?;

    let shown: Vec<&Event> = future.events.iter().filter(|event| event.grade == 0).collect();
    let place = |event: &Event| (event.list_id(), future.hotels[event.hotel].id.clone());
    let appeals: HashMap<_, _> = shown.iter().map(|event| (place(event), event.appeal)).collect();
    let lists = model.rank(log)?.lists;
    let tops = lists.iter().flat_map(|list| {
        list.entries.iter().take(3).map(|entry| (list.list.into(), entry.id.into()))
    });
    let ranked: f32 = tops.map(|place| appeals[&place]).sum();
    let logged: f32 =
        shown.iter().filter(|event| event.position <= 3).map(|event| event.appeal).sum();
    let [ranked, logged] = [ranked, logged].map(|sum| sum / (3 * lists.len()) as f32);
    tell(&format!(
        "The true appeal of a page's top 3, in log odds: \
         {ranked:.2} as ranked, {logged:.2} as logged."
    ))
}

/// One page for the same guest in two parties. Returns the guest's id.
pub fn page(model: &Model, future: &Simulation) -> Result<String> {
    let first = future.events[0];
    let mut page =
        future.only(|event| (event.guest, event.search, event.grade) == (first.guest, 0, 0));
    for (party, company) in [("solo", "alone"), ("family", "with a family")] {
        page.events.iter_mut().for_each(|event| event.party = party);
        let log = page.log()?;
        let entries = model.rank(&log)?.lists.swap_remove(0).entries;
        let entries = &entries[..SHOWN];
        let of = |id: &str| page.events.iter().find(|event| page.hotels[event.hotel].id == id);
        let events: Vec<&Event> = entries.iter().filter_map(|entry| of(entry.id)).collect();
        let hotels = || events.iter().map(|event| &page.hotels[event.hotel]);
        let amenities: Vec<String> = hotels().map(|hotel| hotel.amenities.join(", ")).collect();
        tell(&format!("\n{} in {}, {company}:", first.guest_id(), page.hotels[first.hotel].city))?;
        show(
            Frame::new()
                .integer("rank", 1..=SHOWN as i64)
                .integer("was", events.iter().map(|event| event.position.into()))
                .text("hotel", hotels().map(|hotel| &*hotel.name))
                .integer("stars", hotels().map(|hotel| hotel.stars.into()))
                .integer("price", events.iter().map(|event| event.price.into()))
                .text("amenities", amenities.iter().map(String::as_str))
                .single(
                    "probability",
                    entries.iter().map(|entry| entry.probability.unwrap_or(f32::NAN)),
                ),
        )?;
    }
    Ok(first.guest_id())
}

pub fn recommendations(model: &Model, guest: &str, site: &Simulation) -> Result<()> {
    let (entries, table) = (model.recommend(guest, SHOWN).entries, site.items()?);
    let mut frame = Frame::new()
        .integer("rank", 1..=entries.len() as i64)
        .text("item", entries.iter().map(|entry| entry.id));
    for column in ["name", "city", "style"] {
        frame = frame.text(
            column,
            entries.iter().map(|entry| table.cell(entry.id, column).unwrap_or_default()),
        );
    }
    show(frame)
}
