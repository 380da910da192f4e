//! An event as JSON has it: cells, keyed by the roles of a log.

mod text;

use std::collections::BTreeMap;

use prefrank::log::Roles;

pub use text::Text;

/// The roles that an event may be keyed by, besides the model's own columns.
const ROLES: [&str; 9] =
    ["user", "item", "time", "event", "grade", "rating", "session", "list", "position"];
/// For messages.
pub(crate) const TIMES: &str = "2026-03-01, 2026-03-01T18:30:00Z or seconds since 1970";

/// Cells by their role or column.
pub type Cells = BTreeMap<String, Text>;

/// The keys that an event may have.
pub(crate) fn keys(roles: &Roles) -> Vec<&str> {
    let mut keys = ROLES.to_vec();
    for name in own_columns(roles).chain(flags(roles)) {
        if !keys.contains(&name) {
            keys.push(name);
        }
    }
    keys
}

pub(crate) fn own_columns(roles: &Roles) -> impl Iterator<Item = &str> {
    roles.context.iter().chain(&roles.features).chain(&roles.intent).map(String::as_str)
}

pub(crate) fn flags(roles: &Roles) -> impl Iterator<Item = &str> {
    roles.grade_cols.iter().flat_map(|flags| flags.iter()).map(|flag| flag.0)
}
