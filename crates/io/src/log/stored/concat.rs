//! Logs end to end, where each may lack columns that another has.

use prefrank::log::{Attribute, Columns, Labels, Roles};
use prefrank::{Log, Result};

/// The rows of `logs`, which have the context, features and intent of `roles`. It has times only if
/// all of them have.
pub(crate) fn concat(logs: &[Log], roles: Roles) -> Result<Log> {
    let labels = |column: &dyn Fn(&Log) -> Option<&Labels>| {
        let (mut texts, mut codes) = (Vec::new(), Vec::new());
        for log in logs {
            let first = texts.len() as u32;
            match column(log) {
                Some(labels) => {
                    texts.extend(labels.ids().iter());
                    // A missing cell's code is the highest, and so stays.
                    codes.extend(labels.codes().iter().map(|code| code.saturating_add(first)));
                }
                None => codes.resize(codes.len() + log.len(), Labels::MISSING),
            }
        }
        logs.iter().any(|log| column(log).is_some()).then(|| Labels::from_codes(&texts, codes))
    };
    let attributes = |names: &[String], columns: fn(&Log) -> &[Attribute]| {
        let values = |at: usize| labels(&|log| Some(&columns(log).get(at)?.values));
        let attribute = |(at, name): (usize, &String)| Attribute {
            name: name.clone(),
            values: values(at).unwrap_or_default(),
        };
        names.iter().enumerate().map(attribute).collect()
    };
    let times = logs.iter().map(|log| log.times.as_deref()).collect::<Option<Vec<_>>>();
    Log::new(Columns {
        users: labels(&|log| Some(&log.users)).unwrap_or_default(),
        items: labels(&|log| Some(&log.items)).unwrap_or_default(),
        times: times.map(|times| times.concat()),
        grades: values(logs, |log| &log.grades, Log::grade),
        rated: logs.iter().any(|log| log.rated),
        staged: logs.iter().any(|log| log.staged),
        quantities: values(logs, |log| &log.quantities, Log::weight),
        event_ids: values(logs, |log| &log.event_ids, |_, _| 0),
        weights: values(logs, |log| &log.weights, Log::weight),
        sessions: labels(&|log| log.sessions.as_ref()),
        lists: labels(&|log| log.lists.as_ref()),
        positions: values(logs, |log| &log.positions, |_, _| f32::NAN),
        propensities: values(logs, |log| &log.propensities, |_, _| f32::NAN),
        slot_probabilities: values(logs, |log| &log.slot_probabilities, |_, _| f32::NAN),
        context: attributes(&roles.context, |log| &log.context),
        features: attributes(&roles.features, |log| &log.features),
        intent: attributes(&roles.intent, |log| &log.intent),
        roles,
        ..Columns::default()
    })
}

/// A column that some log has, with the `usual` value in the rows of the others.
fn values<T: Copy>(
    logs: &[Log],
    column: fn(&Log) -> &Option<Vec<T>>,
    usual: fn(&Log, usize) -> T,
) -> Option<Vec<T>> {
    let value =
        |log, row: usize| column(log).as_ref().map_or_else(|| usual(log, row), |all| all[row]);
    let all = logs.iter().flat_map(|log| (0..log.len()).map(move |row| value(log, row)));
    logs.iter().any(|log| column(log).is_some()).then(|| all.collect())
}
