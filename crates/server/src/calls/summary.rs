//! What the console needs to know of a model.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use prefrank::log::{Attribute, Labels};
use prefrank_io::spell_time;
use serde_json::{Value, json};

use crate::served::Models;

const USERS: usize = 20;
/// The most values that are offered for a column, from so many of the items.
const VALUES: usize = 100;
const SAMPLE: usize = 20_000;

/// Of the first model, with the attributes that both have, and the context and features of either.
pub fn summary(models: &Models) -> Value {
    let (served, roles) = (&models.0[0], models.roles());
    let (model, all) = (&served.model, || models.0.iter().map(|served| &served.model));
    let is_common = |name: &str| all().all(|model| model.item_attributes().column(name).is_ok());
    let columns = model.item_attributes().columns().iter().filter(|column| is_common(&column.name));
    let attribute = |column: &Attribute| (column.name.clone(), offered(column));
    let context = |name| {
        let mut values = Vec::from_iter(all().flat_map(|model| model.context_values(name)));
        values.sort_unstable();
        values.dedup();
        let is_whole = (1..=VALUES).contains(&values.len());
        (name, json!({"values": values[..values.len().min(VALUES)], "is_whole": is_whole}))
    };
    let some_users: Vec<&str> = served.with_view(|view| {
        model.active_users().filter(|user| !view.is_erased(user)).take(USERS).collect()
    });
    json!({
        "name": model.name(),
        "checksum": served.checksum,
        "users": model.users().len(),
        "items": model.items().len(),
        "attributes": Vec::from_iter(columns.clone().map(|column| &column.name)),
        "title": model.item_attributes().title().filter(|name| is_common(name)),
        "context": roles.context,
        "features": roles.features,
        "values": {
            "attributes": BTreeMap::from_iter(columns.map(attribute)),
            "context": BTreeMap::from_iter(roles.context.iter().map(String::as_str).map(context)),
        },
        "has_ranker": all().all(|model| model.is_calibrated()),
        "has_trends": model.has_trends(),
        "relates_items": all().all(|model| model.relates_items()),
        "facts": model.inspect(spell_time),
        "index": model.index(),
        "some_users": some_users,
    })
}

/// A column's commonest tags or, of numbers, their median.
fn offered(Attribute { values, .. }: &Attribute) -> Value {
    let codes = values.codes().iter().take(SAMPLE).filter(|&&code| code != Labels::MISSING);
    let tags = codes.flat_map(|&code| values.ids().text(code).split('|')).map(str::trim);
    let number = |tag| Some((str::parse::<f64>(tag).ok()?, tag));
    if let Some(mut numbers) = tags.clone().map(number).collect::<Option<Vec<_>>>() {
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let median = numbers.get(numbers.len() / 2).map(|it| it.1);
        return json!({"values": median.as_slice(), "is_numeric": true});
    }
    let mut counts = HashMap::<&str, usize>::new();
    tags.filter(|tag| !tag.is_empty()).for_each(|tag| *counts.entry(tag).or_default() += 1);
    let mut tags = Vec::from_iter(counts.keys().copied());
    tags.sort_unstable_by_key(|tag| (Reverse(counts[tag]), *tag));
    json!({"values": tags[..tags.len().min(VALUES)], "is_numeric": false})
}
