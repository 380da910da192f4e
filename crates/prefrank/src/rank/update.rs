//! Changing what a ranker remembers, without training it again.

use foldhash::HashSet;

use super::Ranker;
use super::counts::{
    FoldCounts, {self},
};
use super::inputs::{ItemCounts, PastGrade, personal_keys};
use super::lists::user_logs;
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::math::hash;

impl Ranker {
    /// Adds new events to the items' counts and the users' past grades.
    pub fn absorb(&mut self, log: &Log) {
        let timelines = Timelines::of(log);
        let user_logs = user_logs(log, &timelines, false);
        let counts = FoldCounts::<1>::of(log, self.header.schema.top_grade, &user_logs, |_, _| 0);
        self.tallies.merge(counts.finished(log), ItemCounts::plus);
        let higher = |old: PastGrade, new: PastGrade| if new.grade > old.grade { new } else { old };
        self.past_grades.merge(counts::past_grades(log, &user_logs), higher);
    }

    /// Drops everything that is kept under these ids. Items' counts name no user, and stay.
    pub fn forget(&mut self, users: &[impl AsRef<str>], items: &[impl AsRef<str>]) {
        let users: HashSet<u64> = users.iter().map(|id| hash(id.as_ref())).collect();
        let items: HashSet<u64> = items.iter().map(|id| hash(id.as_ref())).collect();
        let schema = &self.header.schema;
        let personal: HashSet<u64> =
            users.iter().flat_map(|&user| personal_keys(schema, user)).collect();
        self.weights.retain(|key, _| !personal.contains(&key) && !items.contains(&key));
        self.tallies.retain(|key, _| !items.contains(&key));
        self.past_grades.retain(|_, of| !users.contains(&of.user) && !items.contains(&of.item));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::simulate::Site;
    use crate::fit::Fit;
    use crate::rank::hashed::key;
    use crate::settings::{ModelKind, Settings, Validation};

    #[test]
    fn new_events_are_counted_and_removed_ids_leave_nothing() {
        let site = Site { guests: 60, ..Site::default() }.simulate();
        let fit = |log: &Log| {
            let (model, validation) = (Some(ModelKind::Rp3beta), Some(Validation::None));
            let fit = Fit::new(log).settings(Settings { model, validation, ..Settings::default() });
            fit.items(site.items().unwrap()).run().unwrap().ranker.unwrap()
        };
        let log = site.log().unwrap();
        let (whole, mut ranker) =
            (fit(&log), fit(&site.only(|event| event.trip < 4).log().unwrap()));
        ranker.absorb(&site.only(|event| event.trip >= 4).log().unwrap());
        for item in log.items.ids().iter().map(hash) {
            assert_eq!(ranker.tallies.get(item), whole.tallies.get(item));
            assert_eq!(
                ranker.past_grades.get(key(hash("g1"), item)),
                whole.past_grades.get(key(hash("g1"), item))
            );
        }

        // With every id forgotten, no more is left than the few crosses of party and attributes.
        assert!(ranker.weights.entries().count() > 1000);
        let [users, items] =
            [&log.users, &log.items].map(|ids| ids.ids().iter().collect::<Vec<_>>());
        ranker.forget(&users, &[""; 0]);
        assert_eq!(ranker.past_grades.entries().count(), 0);
        ranker.forget(&[""; 0], &items);
        assert_eq!(ranker.tallies.entries().count(), 0);
        assert!((1..600).contains(&ranker.weights.entries().count()));
    }
}
