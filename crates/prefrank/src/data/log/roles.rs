use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::settings::duration::{TextOr, seconds_or_duration};

/// How a table's columns become a log. A model remembers it, so later commands need not repeat it.
///
/// A column is given by name, by number (from 1) or as `none`. One that is not given is found by
/// its usual names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(feature = "clap", command(next_help_heading = "Columns (by name, number, or `none`)"))]
pub struct Roles {
    /// Who acted. Without it, the session, the list or else the order stands in
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub user_col: Option<String>,
    /// What they acted on, or were shown
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub item_col: Option<String>,
    /// When: epoch seconds or milliseconds, or a date and time
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub time_col: Option<String>,
    /// What they did, such as click or book
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub event_col: Option<String>,
    /// The grade or rating, as a number
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub grade_col: Option<String>,
    /// How much each row counts; taken only when named
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub weight_col: Option<String>,
    /// The visit or journey that a row belongs to
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub session_col: Option<String>,
    /// The shown result list that a row belongs to
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub list_col: Option<String>,
    /// The place in that list
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub position_col: Option<String>,
    /// The chance that the row was exposed
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub propensity_col: Option<String>,
    /// The chance that an exploring policy put the item at that place
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub slot_probability_col: Option<String>,
    /// How many units; below 0 is a return
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub quantity_col: Option<String>,
    /// The event's own id; rows with one id count once
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub event_id_col: Option<String>,
    /// The order or invoice, which stands in for the user of a guest's rows
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub order_col: Option<String>,
    /// The grade of each event, as in impression=0,click=1,book=3
    #[cfg_attr(feature = "clap", arg(long, value_name = "EVENT=GRADE,.."))]
    pub grades: Option<Grades>,
    /// Flag columns and the grade that each stands for, as in click_bool=1,booking_bool=3
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN=GRADE,.."))]
    pub grade_cols: Option<Grades>,
    /// The lowest grade or rating that counts as a liking
    #[cfg_attr(feature = "clap", arg(long, value_name = "GRADE", allow_negative_numbers = true))]
    pub min_grade: Option<f32>,
    /// The middle of the rating scale that training saw, so that a test file is cut there too.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub rating_middle: Option<f32>,
    /// The roles that training had columns for, so that an update which has lost one is refused.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub filled: Vec<String>,
    /// Columns of the request, such as party size or device
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub context: Vec<String>,
    /// Columns of the shown item, such as its price that night
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub features: Vec<String>,
    /// Columns that describe the item itself, such as its name; each item gets its commonest cell
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub item_columns: Vec<String>,
    /// Columns that tell one journey from another, such as city and check-in date
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub intent: Vec<String>,
    /// A longer pause starts a new session: seconds, or as in 30m, 12h or 3d
    #[serde(deserialize_with = "seconds_or_duration")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DURATION"))]
    #[cfg_attr(feature = "clap", arg(value_parser = crate::settings::duration::seconds))]
    pub session_gap: Option<u64>,
}

impl Roles {
    /// These roles, also reading the context and features that only `other` has, so that one log
    /// serves two models.
    pub fn with_columns_of(mut self, other: &Self) -> Self {
        for (own, theirs) in
            [(&mut self.context, &other.context), (&mut self.features, &other.features)]
        {
            let more: Vec<String> =
                theirs.iter().filter(|name| !own.contains(name)).cloned().collect();
            own.extend(more);
        }
        self
    }

    /// These roles, with `fallback` filling whatever they leave open.
    pub fn or(self, fallback: &Self) -> Self {
        let Self { event_col, grade_col, grades, grade_cols, rating_middle, .. } = &self;
        let named = |column: &Option<String>| column.as_ref().is_some_and(|name| name != "none");
        let by_event = named(event_col) || grades.is_some();
        // Grades come from one source: naming one sets the fallback's others aside.
        let mut other = fallback.clone();
        if by_event || named(grade_col) {
            other.grade_cols = None;
        }
        if by_event || grade_cols.is_some() {
            other.grade_col = None;
        }
        if named(grade_col) || grade_cols.is_some() {
            (other.event_col, other.grades) = (None, None);
        }
        let rating_middle = rating_middle.or(other.rating_middle);
        let mut all_grades = other.grades;
        if let Some(own) = self.grades {
            all_grades.get_or_insert_default().0.extend(own.0);
        }
        let list = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            user_col: self.user_col.or(other.user_col),
            item_col: self.item_col.or(other.item_col),
            time_col: self.time_col.or(other.time_col),
            event_col: self.event_col.or(other.event_col),
            grade_col: self.grade_col.or(other.grade_col),
            weight_col: self.weight_col.or(other.weight_col),
            session_col: self.session_col.or(other.session_col),
            list_col: self.list_col.or(other.list_col),
            position_col: self.position_col.or(other.position_col),
            propensity_col: self.propensity_col.or(other.propensity_col),
            slot_probability_col: self.slot_probability_col.or(other.slot_probability_col),
            quantity_col: self.quantity_col.or(other.quantity_col),
            event_id_col: self.event_id_col.or(other.event_id_col),
            order_col: self.order_col.or(other.order_col),
            grades: all_grades,
            grade_cols: self.grade_cols.or(other.grade_cols),
            min_grade: self.min_grade.or(other.min_grade),
            rating_middle,
            filled: list(self.filled, other.filled),
            context: list(self.context, other.context),
            features: list(self.features, other.features),
            item_columns: list(self.item_columns, other.item_columns),
            intent: list(self.intent, other.intent),
            session_gap: self.session_gap.or(other.session_gap),
        }
    }
}

/// Names, in lower case, and the grade of each. Parses from `click=1,book=3`, or from a map.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "TextOr<BTreeMap<String, f32>>")]
pub struct Grades(BTreeMap<String, f32>);

impl Grades {
    /// Checks that every grade is finite and that no name has two.
    pub fn new<N: AsRef<str>>(pairs: impl IntoIterator<Item = (N, f32)>) -> Result<Self, String> {
        let mut grades = BTreeMap::new();
        for (name, grade) in pairs {
            let name = name.as_ref().trim();
            if name.is_empty() || !grade.is_finite() {
                return Err(format!("{name:?}={grade} is not a name and a finite number"));
            }
            if grades.insert(name.to_lowercase(), grade).is_some_and(|other| other != grade) {
                return Err(format!("{name:?} is given two grades"));
            }
        }
        if grades.is_empty() { Err("no grade is given".into()) } else { Ok(Self(grades)) }
    }

    /// The grade of `name`, in any letter case.
    pub fn get(&self, name: &str) -> Option<f32> {
        self.0.get(&name.to_lowercase()).copied()
    }

    /// The names and grades, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f32)> {
        self.0.iter().map(|(name, &grade)| (name.as_str(), grade))
    }
}

impl FromStr for Grades {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pairs = text.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| {
            pair.rsplit_once('=')
                .and_then(|(name, grade)| Some((name, grade.trim().parse().ok()?)))
                .ok_or_else(|| format!("{pair:?} is not NAME=NUMBER, as in click=1,book=3"))
        });
        Self::new(pairs.collect::<Result<Vec<_>, _>>()?)
    }
}

impl TryFrom<TextOr<BTreeMap<String, f32>>> for Grades {
    type Error = String;

    fn try_from(given: TextOr<BTreeMap<String, f32>>) -> Result<Self, String> {
        match given {
            TextOr::Text(text) => text.parse(),
            TextOr::Value(map) => Self::new(map),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(json: &str) -> Roles {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn flag_spellings_and_native_values_agree() {
        let native = roles(r#"{"grades": {"Click": 1, "book": 3}, "session_gap": 259200}"#);
        assert_eq!(native, roles(r#"{"grades": "book=3, click=1", "session_gap": "3d"}"#));
        assert_eq!(native, roles(&serde_json::to_string(&native).unwrap()));
        for bad in ["click", "click=x", "click=nan", "click=1,CLICK=2", ""] {
            assert!(bad.parse::<Grades>().is_err(), "{bad}");
        }
        use crate::settings::duration::seconds;
        assert!(seconds("3 fortnights").is_err() && seconds("-1d").is_err());
    }

    #[test]
    fn given_roles_win_over_remembered_ones() {
        let remembered = roles(r#"{"user_col": "a", "item_col": "b", "grades": "view=1,buy=2"}"#);
        assert_eq!(
            roles(r#"{"user_col": "c", "grades": "view=0"}"#).or(&remembered),
            roles(r#"{"user_col": "c", "item_col": "b", "grades": "view=0,buy=2"}"#)
        );
        assert_eq!(roles(r#"{"grade_col": "stars"}"#).or(&remembered).grades, None);
    }
}
