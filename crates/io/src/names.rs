//! Column names: how they are compared, and which ones usually mean which role.

use prefrank::Message;

use crate::cell::{listed, quoted, trim};

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    User,
    Item,
    Time,
    Event,
    Grade,
    Weight,
    Session,
    List,
    Position,
    SlotProbability,
    Propensity,
    Quantity,
    EventId,
    Order,
}

const USERS: &str = "user customer visitor member guest client account person reviewer buyer \
    shopper reader listener viewer player subscriber student cust";
const ITEMS: &str = "item product movie prop property hotel listing stock article book song track \
    video film game business place venue poi content document doc anime recipe course app offer \
    post news artist restaurant prod";
const RATINGS: &str = "rating userrating bookrating ratings stars overall starrating reviewrating \
    reviewscore";

impl Role {
    pub(crate) const ALL: [Self; 14] = {
        use Role::*;
        [
            User,
            Item,
            Time,
            Event,
            Grade,
            Weight,
            Session,
            List,
            Position,
            SlotProbability,
            Propensity,
            Quantity,
            EventId,
            Order,
        ]
    };
    /// Those that may say who acted, the likeliest first.
    pub(crate) const ACTORS: [Self; 4] = [Self::User, Self::Session, Self::List, Self::Order];

    /// Whether a table that lacks the role's column is read as if its cells were empty.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Self::Quantity | Self::EventId | Self::Order)
    }

    /// The setting that names the role's column.
    pub(crate) fn setting(self) -> Message {
        Message::setting(&format!("{}_col", self.name().replace(' ', "_")))
    }

    /// The role as messages spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Item => "item",
            Self::Time => "time",
            Self::Event => "event",
            Self::Grade => "grade",
            Self::Weight => "weight",
            Self::Session => "session",
            Self::List => "list",
            Self::Position => "position",
            Self::SlotProbability => "slot probability",
            Self::Propensity => "propensity",
            Self::Quantity => "quantity",
            Self::EventId => "event id",
            Self::Order => "order",
        }
    }

    /// The folded names that mean this role, the likeliest first.
    fn usual_names(self) -> Vec<String> {
        let words = |text: &'static str| text.split(' ').map(String::from);
        let crossed = |stems: &'static str, ends: &'static str| {
            words(stems).flat_map(move |stem| words(ends).map(move |end| stem.clone() + &end))
        };
        let keys = |stems: &'static str, others| {
            let own = crossed(self.name(), "id ");
            let keyed = crossed(stems, "id ids uuid key code no number idx");
            own.chain(keyed).chain(words(others)).chain(crossed(stems, " name"))
        };
        match self {
            Self::User => keys(USERS, "uid userpseudoid")
                .chain(words("distinctid anonymousid fullvisitorid amplitudeid"))
                .chain(crossed("customer user buyer billing ", "email emailaddress"))
                .collect(),
            Self::Item => keys(ITEMS, "iid sku asin parentasin isbn")
                .chain(crossed("lineitem item product variant seller", "sku"))
                .chain(words("variantid ean gtin upc lineitemname"))
                .collect(),
            Self::Time => words("timestamp datetime time ts")
                .chain(crossed(
                    "event action click view order purchase transaction invoice review rating \
                     created unix unixreview",
                    "timestamp datetime time ts at date",
                ))
                .chain(words("date"))
                .collect(),
            Self::Event => {
                crossed("event action interaction behavior behaviour activity", "type  name")
                    .collect()
            }
            Self::Grade => words("grade relevance").chain(words(RATINGS)).collect(),
            Self::Weight => Vec::new(),
            Self::Session => {
                words("sessionid session usersession sessionkey visitid sid").collect()
            }
            Self::List => {
                words("listid list srchid searchid slateid impressionid queryid qid").collect()
            }
            Self::Position => words("position pos rank").collect(),
            // Open Bandit's names. Where there are no positions, they can only mean propensities.
            Self::SlotProbability => words("slotprobability propensityscore pscore").collect(),
            Self::Propensity => words("propensity propensityscore pscore").collect(),
            Self::Quantity => crossed(" lineitem item product order line net", "quantity qty")
                .chain(crossed("quantity qty units", "ordered sold purchased"))
                .chain(words(
                    "units menge anzahl cantidad quantité quantite quantità quantidade aantal 数量",
                ))
                .collect(),
            Self::EventId => crossed("event message insert", "id uuid guid").collect(),
            Self::Order => crossed("order invoice transaction receipt basket", "id no number")
                .chain(words("invoice"))
                .collect(),
        }
    }
}

/// Finds roles by their usual names.
pub(crate) struct Usual([std::collections::HashMap<String, usize>; Role::ALL.len()]);

impl Usual {
    pub(crate) fn get() -> &'static Self {
        static USUAL: std::sync::OnceLock<Usual> = std::sync::OnceLock::new();
        let ranks = |role: Role| {
            role.usual_names().into_iter().enumerate().rev().map(|(at, name)| (name, at)).collect()
        };
        USUAL.get_or_init(|| Self(Role::ALL.map(ranks)))
    }

    /// How likely `name` is to mean `role`: the lower, the likelier.
    pub(crate) fn rank(&self, role: Role, name: &str) -> Option<usize> {
        let ranks = &self.0[role as usize];
        // An id may lie inside an object, as in `properties.product_id`.
        let inner = || {
            let (_, last) = name.rsplit_once('.').filter(|_| role <= Role::Item)?;
            Some(ranks.get(&bare(last))? + ranks.len() * 2)
        };
        ranks.get(&bare(name)).copied().or_else(inner)
    }

    /// Whether a header names both a user and an item.
    pub(crate) fn suggests_log(&self, names: &[String]) -> bool {
        [Role::User, Role::Item]
            .iter()
            .all(|&role| names.iter().any(|name| self.rank(role, name).is_some()))
    }
}

/// Whether a column of this name holds ratings, whose lower half is no liking.
pub(crate) fn is_rating(name: &str) -> bool {
    let name = bare(name);
    name.contains("rating") || RATINGS.split(' ').any(|rating| rating == name)
}

/// Whether a column of this name holds grades that are taken as they are, whatever they look like.
pub(crate) fn is_plain_grade(name: &str) -> bool {
    matches!(&*bare(name), "grade" | "relevance" | "label" | "value")
        || Usual::get().rank(Role::Quantity, name).is_some()
}

/// `name` in the form in which `User ID`, `userId` and `user_id` are equal.
pub(crate) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Folded, and without a remark such as `(UTC)` or `:token`.
fn bare(name: &str) -> String {
    fold(name.split(['(', '（', '[', ':']).next().unwrap_or(name))
}

/// The name that a model knows an attribute by: `Star Rating` is `star_rating`.
pub fn attribute_name(header: &str) -> String {
    let words = header.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect::<Vec<_>>().join("_")
}

/// The column that `wanted` names or numbers. An error says why there is none.
pub(crate) fn find(names: &[String], wanted: &str) -> Result<usize, String> {
    let (wanted, folded) = (trim(wanted), fold(wanted));
    let matching = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&at| test(&names[at])).collect()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() && !folded.is_empty() {
        found = matching(&|name| fold(name) == folded);
    }
    match (found.as_slice(), wanted.parse::<usize>()) {
        (&[at], _) => Ok(at),
        ([], Ok(number)) if (1..=names.len()).contains(&number) => Ok(number - 1),
        ([], _) => Err(format!("there is no column {}; {}", quoted(wanted), columns_are(names))),
        _ => Err(format!("several columns are named {}; give its number", quoted(wanted))),
    }
}

pub(crate) fn columns_are(names: &[String]) -> String {
    format!("the columns are {}", listed(names.iter().map(|name| quoted(name))))
}
