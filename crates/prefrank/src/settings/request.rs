use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What is asked of a list, besides whom it is for. Every verb that makes lists takes this type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Request {
    /// The length of a list
    #[cfg_attr(feature = "clap", arg(short, default_value_t = Self::default().k))]
    pub k: usize,
    /// Keep what the user has already acted on
    #[cfg_attr(feature = "clap", arg(long))]
    pub include_seen: bool,
    /// Keep only the user's own items, the likeliest to be wanted again first
    #[cfg_attr(feature = "clap", arg(long))]
    pub only_seen: bool,
    /// Keep the items whose attribute passes, as in city=Paris or 'price<=120'; all must hold
    #[cfg_attr(feature = "clap", arg(long = "where", value_name = "CONDITION"))]
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// How much its items should differ from one another.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub variety: Variety,
    /// Boosts, pins, the page and exploration.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(flatten)]
    pub rules: Rules,
    /// Search the whole catalogue, even where the model has an index
    #[cfg_attr(feature = "clap", arg(long))]
    pub exact: bool,
    /// The moment that the list is for, in microseconds since 1970; by default the model's latest
    /// event.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub time: Option<i64>,
    /// The request's value in each of the log's context columns that it knows.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub context: BTreeMap<String, String>,
    /// Items liked since the model was fitted, the oldest first; they add to each user's past.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub history: Vec<String>,
    /// If given, lists hold no other ids.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub only: Option<Vec<String>>,
    /// Lists hold none of these ids.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub exclude: Vec<String>,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            k: 10,
            include_seen: false,
            only_seen: false,
            time: None,
            conditions: Vec::new(),
            variety: Variety::default(),
            rules: Rules::default(),
            exact: false,
            context: BTreeMap::new(),
            history: Vec::new(),
            only: None,
            exclude: Vec::new(),
        }
    }
}

/// How much a list's items should differ from one another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Variety {
    /// Trade score for variety, from 0 (score alone) to 1
    #[cfg_attr(feature = "clap", arg(long, default_value_t = 0.0, value_name = "SHARE"))]
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub diversity: f32,
    /// At most this many items of a list share a value of an attribute, as in chain=2
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN=COUNT"))]
    pub cap: Vec<String>,
}

/// What the site wants of a list, whatever the model holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rules {
    /// Items that pass a condition count as this many times as likely, as in 'brand=Acme:2'
    #[cfg_attr(feature = "clap", arg(long, value_name = "CONDITION:FACTOR"))]
    pub boost: Vec<String>,
    /// The item takes this place unless a filter rules it out, as in h7:1
    #[cfg_attr(feature = "clap", arg(long, value_name = "ITEM:PLACE", allow_hyphen_values = true))]
    pub pin: Vec<String>,
    /// Leave out this many places, for a later page
    #[cfg_attr(feature = "clap", arg(long, default_value_t = 0, value_name = "N"))]
    pub offset: usize,
    /// Draw each place by chance with this probability, and give each item's slot_probability
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub explore: Option<f32>,
    /// Makes those draws repeatable [default: each list draws anew]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", requires = "explore"))]
    pub seed: Option<u64>,
}

/// A verb that takes a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Verb {
    Recommend,
    Similar,
    Explain,
    Rank,
    Evaluate,
}

impl Verb {
    /// Whether the verb has the option of that name, as JSON spells it.
    pub fn takes(self, option: &str) -> bool {
        use Verb::{Evaluate, Explain, Rank, Recommend, Similar};
        match option {
            "k" | "where" => matches!(self, Recommend | Similar | Evaluate),
            "include_seen" | "only_seen" => matches!(self, Recommend | Evaluate),
            "only" | "exclude" => matches!(self, Recommend | Similar),
            "history" | "context" => matches!(self, Recommend | Explain | Rank),
            "time" => matches!(self, Recommend | Explain | Evaluate),
            "boost" | "pin" | "offset" | "explore" | "seed" => {
                matches!(self, Recommend | Similar | Rank)
            }
            "diversity" | "cap" => self != Explain,
            _ => self == Recommend,
        }
    }
}
