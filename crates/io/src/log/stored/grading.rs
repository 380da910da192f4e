//! The grade of a live event. It is stored beside the event, so that a store can always be read.

use prefrank::log::{Grades, Roles};
use prefrank_store::Event;

use crate::cell::number::{self, Marks};
use crate::cell::{listed, quoted};
use crate::event::Cells;
use crate::log::grades::{cut, usual_grade};

/// The cell that keeps the middle of the scale that a rating was cut at.
pub(super) const RATING_MIDDLE: &str = "rating_middle";

/// The grade of an event of this `name` and these `cells`, as a log with `roles` would have it. A
/// low rating is a dislike.
pub(super) fn grade(roles: &Roles, name: Option<&str>, cells: &Cells) -> Result<f32, String> {
    let number = |role: &str| cells.get(role).map(|cell| super::intake::number(role, &cell.0));
    let (given, rating) = (number("grade").transpose()?, number("rating").transpose()?);
    let named = name.and_then(|name| given_grade(roles, name).or_else(|| usual_grade(name)));
    if let Some(grade) = named.or(given) {
        return Ok(at_least(roles, grade));
    }
    if let Some(name) = name.filter(|_| rating.is_none()) {
        let own = roles.grades.iter().flat_map(Grades::iter).map(|grade| grade.0);
        let known =
            listed(own.chain(["impression", "click", "cart", "purchase", "dislike"]).map(quoted));
        return Err(format!(
            "there is no grade for {}; send its `grade` too, or use one such as {known}",
            quoted(name)
        ));
    }
    if let Some(rating) = rating {
        let cut = match (roles.min_grade, roles.rating_middle) {
            (Some(_), _) => at_least(roles, rating),
            (None, Some(middle)) if rating > middle => rating + (-middle).max(0.0),
            (None, Some(_)) => 0.0,
            (None, None) => {
                return Err("the model was fitted without ratings, so send a `grade`".into());
            }
        };
        return Ok(if cut > 0.0 { cut } else { -1.0 });
    }
    let mut highest = None;
    for (column, grade) in roles.grade_cols.iter().flat_map(Grades::iter) {
        let Some(cell) = cells.get(column) else { continue };
        let read = number::numbers(&[&cell.0], Marks::default())[0];
        let is_set =
            number::flag(&cell.0, read).ok_or(format!("`{column}` is neither yes nor no"))?;
        highest = Some(if is_set { grade } else { 0.0 }.max(highest.unwrap_or(f32::MIN)));
    }
    Ok(highest.map_or(1.0, |grade| at_least(roles, grade)))
}

/// The stored grade, unless `roles` give the event's name another or raise the lowest liking.
pub(super) fn regraded(roles: &Roles, event: &Event) -> f32 {
    match event.name.as_deref().and_then(|name| given_grade(roles, name)) {
        Some(grade) => at_least(roles, grade),
        // A stored grade has had its lift.
        None if roles.min_grade > Some(0.0) => at_least(roles, event.grade),
        None => event.grade,
    }
}

/// Adds to `roles` what it takes for a model of `events` to grade later ones as these were.
pub(crate) fn learn_grades(roles: &mut Roles, events: &[Event]) {
    for event in events {
        let unusual = |name: &&str| usual_grade(name) != Some(event.grade);
        let name = event.name.as_deref().filter(|name| given_grade(roles, name).is_none());
        if let Some(name) = name.filter(|_| roles.min_grade.is_none()).filter(unusual) {
            let known = roles.grades.iter().flat_map(Grades::iter);
            roles.grades =
                Grades::new(known.chain([(name, event.grade)])).ok().or(roles.grades.take());
        }
        if roles.rating_middle.is_none()
            && event.cells.as_ref().is_some_and(|cells| cells.contains(RATING_MIDDLE))
        {
            let cells = super::rows::cells_of(event);
            roles.rating_middle = cells.get(RATING_MIDDLE).and_then(|cell| cell.0.parse().ok());
        }
    }
}

fn given_grade(roles: &Roles, name: &str) -> Option<f32> {
    roles.grades.as_ref()?.get(name)
}

fn at_least(roles: &Roles, grade: f32) -> f32 {
    let (Some(least), mut grades) = (roles.min_grade, [grade]) else { return grade };
    cut(&mut grades, false, crate::log::grades::lift(least), |grade| grade >= least);
    grades[0]
}
