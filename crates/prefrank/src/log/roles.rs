use serde::{Deserialize, Serialize};

/// How a table's columns become a log. A model remembers it, so later commands need not repeat it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Roles {
    /// A pause longer than this many seconds starts a new session.
    pub session_gap: Option<u64>,
}
