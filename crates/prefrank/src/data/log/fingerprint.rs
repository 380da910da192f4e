//! The hash by which a checkpoint knows its log.

use super::{Attribute, Columns, Labels};
use crate::store::Fingerprint;

impl Columns {
    pub(crate) fn fingerprint(&self) -> u128 {
        // Every field is named, so that a new one cannot be forgotten here.
        let Columns {
            users,
            items,
            times,
            grades,
            rated,
            staged,
            quantities,
            event_ids,
            weights,
            sessions,
            lists,
            positions,
            propensities,
            slot_probabilities,
            context,
            features,
            intent,
            roles,
            // The same rows train alike, however far their store has gone on.
            bookmark: _,
        } = self;
        let mut fingerprint = Fingerprint::default();
        fingerprint.value(&(rated, staged, roles)).array(times.as_deref().unwrap_or_default());
        fingerprint.array(event_ids.as_deref().unwrap_or_default());
        for numbers in [grades, quantities, weights, positions, propensities, slot_probabilities] {
            fingerprint.array(numbers.as_deref().unwrap_or_default());
        }
        let none = Labels::default();
        let marks = [sessions, lists].map(|labels| labels.as_ref().unwrap_or(&none));
        for labels in [users, items].into_iter().chain(marks) {
            fingerprint.ids(labels.ids()).array(labels.codes());
        }
        for columns in [context, features, intent] {
            Attribute::add_all(columns, &mut fingerprint);
        }
        fingerprint.finish()
    }
}

impl Attribute {
    pub(crate) fn add_all(columns: &[Self], fingerprint: &mut Fingerprint) {
        fingerprint.value(&columns.len());
        for Self { name, values } in columns {
            fingerprint.value(name).ids(values.ids()).array(values.codes());
        }
    }
}
