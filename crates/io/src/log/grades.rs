//! Grades from event names, and the cut below which a grade is no liking.

use std::collections::BTreeMap;

use prefrank::log::Grades;
use prefrank::{Message, message};
use unicode_normalization::UnicodeNormalization;

use crate::cell::{Column, listed, quoted};
use crate::clean_id;
use crate::names::fold;

/// An event's name, grade and number of rows.
pub(super) type Event = (String, f32, usize);

/// The name that grades are looked up by.
pub(super) fn event_name(cell: &str) -> String {
    clean_id(cell).nfc().collect::<String>().to_lowercase()
}

/// The names that shops and analytics tools use, folded, by grade.
const USUAL: [(f32, &str); 5] = [
    (
        -1.0,
        "dislike disliked thumbsdown downvote notinterested hide return returned refund \
         refunded orderrefunded",
    ),
    (
        0.0,
        "impression impressions shown skip skipped viewitemlist productlistviewed \
         removefromcart productremoved unlike",
    ),
    (
        1.0,
        "view viewed click clicked play played read watch watched listen pv pageview detailview \
         detailpageview viewitem viewcontent productview productviewed viewedproduct selectitem \
         productclicked viewcart cartviewed",
    ),
    (
        2.0,
        "review cart checkout like liked thumbsup upvote favorite favourite fav star bookmark \
         save share wishlist addtowishlist productaddedtowishlist addtocart addedtocart addcart \
         productadded productaddedtocart begincheckout initiatecheckout checkoutstarted \
         startedcheckout addpaymentinfo addshippinginfo",
    ),
    (
        3.0,
        "book booked booking buy bought purchase purchased order ordered transaction \
         purchasecomplete ordercompleted checkoutcompleted placedorder orderedproduct",
    ),
];

pub(super) fn usual_grade(name: &str) -> Option<f32> {
    let name = fold(name);
    USUAL.iter().find(|(_, names)| names.split(' ').any(|usual| usual == name)).map(|usual| usual.0)
}

/// The events in a column, by grade, or why they cannot be graded.
pub(super) fn events(column: &Column, given: Option<&Grades>) -> Result<Vec<Event>, Message> {
    let mut counts = BTreeMap::<String, usize>::new();
    for (cell, count) in column.distinct.texts().into_iter().zip(column.counts()) {
        *counts.entry(event_name(cell)).or_default() += count;
    }
    counts.remove("");
    graded(&counts, given)
}

/// Like [`events`], from each event's number of rows.
pub(super) fn graded(
    counts: &BTreeMap<String, usize>,
    given: Option<&Grades>,
) -> Result<Vec<Event>, Message> {
    let given = |name: &str| given.and_then(|grades| grades.get(name));
    let grade = |name: &str| given(name).or(usual_grade(name));
    let found = || listed(counts.iter().map(|(name, count)| format!("{} ({count})", quoted(name))));
    if let Some(first) = counts.keys().find(|name| grade(name).is_none()) {
        let unknown =
            listed(counts.keys().filter(|name| grade(name).is_none()).map(|name| quoted(name)));
        let example = quoted(&format!("{first}=1"));
        return Err(message!(
            "there is no grade for {unknown}; the events and their rows are ",
            (found()),
            "; give each a grade, as in ",
            [grades],
            " {example} (0 is shown and passed over), or give ",
            [event_col],
            " none"
        ));
    }
    if counts.contains_key("view") && counts.contains_key("click") && given("view").is_none() {
        return Err(message!(
            "beside \"click\", \"view\" may mean shown or opened; the events and ",
            "their rows are ",
            (found()),
            "; give ",
            [grades],
            " view=0 or ",
            [grades],
            " view=1"
        ));
    }
    let graded =
        counts.iter().filter_map(|(name, &count)| Some((name.clone(), grade(name)?, count)));
    let mut events: Vec<Event> = graded.collect();
    events.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(events)
}

/// Turns grades that are not `liked` into 0, and lifts the rest by `lift`. Returns how many fell.
pub(super) fn cut(
    grades: &mut [f32],
    ratings: bool,
    lift: f32,
    liked: impl Fn(f32) -> bool,
) -> usize {
    let mut fallen = 0;
    for grade in grades {
        if liked(*grade) {
            *grade += lift;
        } else if ratings || *grade > 0.0 {
            *grade = 0.0;
            fallen += 1;
        }
    }
    fallen
}

/// What is added to grades so that `least`, the lowest liking, is above 0.
pub(super) fn lift(least: f32) -> f32 {
    if least > 0.0 { 0.0 } else { 1.0 - least }
}
