use serde::Serialize;

/// What a list was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Source {
    /// What the model learnt of this user.
    Personal,
    /// The request's history, for someone whom the model has no positive of.
    History,
    /// The user's attributes and the request's context alone.
    Attributes,
    /// What is popular now or, without times, the items' numbers of users.
    Popular,
}

impl Source {
    /// The name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Personal => "personal",
            Self::History => "history",
            Self::Attributes => "attributes",
            Self::Popular => "popular",
        }
    }
}

/// One place in a list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry<'m> {
    /// The item, or in an audience the user.
    pub id: &'m str,
    /// Higher is better. It is no probability.
    pub score: f32,
    /// The chance that it is at this place: 1 unless the list [explores](crate::Rules::explore).
    pub slot_probability: f32,
}

impl<'m> Entry<'m> {
    pub(crate) fn new(id: &'m str, score: f32) -> Self {
        Self { id, score, slot_probability: 1.0 }
    }
}

/// One user's recommendations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct List<'m> {
    /// What the list was made from.
    pub source: Source,
    /// The best first.
    pub entries: Vec<Entry<'m>>,
}
