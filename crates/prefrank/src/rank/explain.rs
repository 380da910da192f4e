//! The parts of the score that a shown item gets, by name.

use super::attribution::{family_name, linear_parts, network_parts};
use super::first_stage::FirstStage;
use super::inputs::{CrossFamily, EncodedLog, InputSource};
use super::lists::{ShownList, user_logs};
use super::network::Activations;
use super::{LiveTraffic, Ranker};
use crate::data::feature::shortened;
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::{Error, Result};

/// More orders of the inputs move no part by more than a few hundredths.
const ORDERS: usize = 16;

/// Where a part of a shown item's score comes from.
#[derive(Clone, Copy)]
pub(crate) enum PartOf {
    /// What the networks give an item that is like its list's mean.
    Page,
    Input,
    /// The linear scorer's weights: of the item's id, of its cells, and of those crossed with the
    /// user's id, attributes and context.
    Id,
    Cell,
    User,
    UserAttribute,
    Context,
}

pub(crate) struct ExplainedScore {
    /// Of the item, and of the other one.
    pub scores: (f32, Option<f32>),
    pub parts: Vec<(PartOf, String, f32)>,
}

impl Ranker {
    /// For each of `items` in the list of `log` that has this `name`.
    pub fn explain(
        &self,
        (log, live): (&Log, Option<&LiveTraffic>),
        first_stage: &FirstStage,
        name: &str,
        items: &[&str],
        versus: Option<&str>,
    ) -> Result<Vec<ExplainedScore>> {
        let (encoded, timelines) = (self.encode(log, first_stage)?, Timelines::of(log));
        let user_logs = user_logs(log, &timelines, encoded.schema.reads_positions());
        let lists = user_logs.iter().flat_map(|user_log| user_log.lists.iter().enumerate());
        let (at, list) =
            match lists.filter(|(_, list)| list.name(log) == name).collect::<Vec<_>>()[..] {
                [one] => one,
                [] => return Err(Error::input(format!("the log has no list {name:?}"))),
                _ => {
                    return Err(Error::input(format!(
                        "several lists are called {name:?}; give each an id of its own"
                    )));
                }
            };
        let place_of = |id: &str| {
            let place = list.items.iter().position(|shown| log.items.ids().text(shown.item) == id);
            place.ok_or_else(|| Error::input(format!("the list {name:?} has no item {id:?}")))
        };
        let places = items.iter().map(|id| place_of(id)).collect::<Result<Vec<_>>>()?;
        let other = versus.map(place_of).transpose()?;

        let source = InputSource::new(&encoded, &self.memory, &user_logs).under(live, &user_logs);
        let (_, mut inputs) = source
            .walk(&user_logs[list.user as usize], true)
            .nth(at)
            .expect("it is one of the user's lists");
        let retrieved = first_stage.personal(&[list], &[], &mut first_stage.scratch()).remove(0);
        let scored =
            self.score(&encoded, list, &mut inputs, retrieved, &mut Activations::default());

        let (scores, names) = (scored.totals(), inputs.dense.names.unwrap_or_default());
        let explain = |place: usize| {
            let linear = linear_parts(
                &inputs.terms,
                list.items.len(),
                |cross| self.weights.weight(cross.key),
                place,
                other,
            );
            let mut parts: Vec<_> = linear
                .into_iter()
                .map(|(family, part)| {
                    let (kind, name) = named(&encoded, list, family, [Some(place), other]);
                    (kind, name, part)
                })
                .collect();
            let (baseline, by_input) =
                network_parts(&self.networks, &scored.dense, place, other, ORDERS);
            let kept = self.header.scaling.kept().iter().zip(by_input);
            parts.extend(kept.filter_map(|(&(column, ..), part)| {
                Some((PartOf::Input, names.get(column)?.name.clone(), part))
            }));
            parts.extend(other.is_none().then(|| (PartOf::Page, String::new(), baseline)));
            ExplainedScore { scores: (scores[place], other.map(|other| scores[other])), parts }
        };
        Ok(places.into_iter().map(explain).collect())
    }
}

/// A family, with the cells that it has for the list and for the items at `places`.
fn named(
    encoded: &EncodedLog,
    list: &ShownList,
    family: CrossFamily,
    places: [Option<usize>; 2],
) -> (PartOf, String) {
    let (schema, request, item) = (encoded.schema, family.request as usize, family.item as usize);
    let own = match encoded.item_columns.get(item) {
        Some(column) => {
            let cells: Vec<_> = places
                .into_iter()
                .flatten()
                .map(|place| shortened(column.item_text(&list.items[place])))
                .collect();
            format!("{}={}", schema.item.name(item), cells.join(" against "))
        }
        None if family.item == CrossFamily::ID => "item".into(),
        None => schema.item.name(item).into(),
    };
    let is_of_user = schema
        .request
        .vocabulary
        .column(schema.request.name(request))
        .is_some_and(|column| column >= schema.request.in_log);
    let kind = if is_of_user { PartOf::UserAttribute } else { PartOf::Context };
    match (family.request, encoded.request_columns.get(request)) {
        (CrossFamily::NONE, _) if family.item == CrossFamily::ID => (PartOf::Id, String::new()),
        (CrossFamily::NONE, _) => (PartOf::Cell, own),
        (CrossFamily::ID, _) => (PartOf::User, own),
        (_, Some(column)) if !family.is_match => (
            kind,
            format!(
                "{}={} x {own}",
                schema.request.name(request),
                shortened(column.request_text(list))
            ),
        ),
        _ => (kind, family_name(schema, family).unwrap_or_default()),
    }
}
