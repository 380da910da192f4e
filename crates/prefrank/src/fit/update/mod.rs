//! Taking new events, users and items into a model, and old ones out, without a full fit.

mod factors;
mod histories;
mod links;
mod numbering;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use crate::data::Entities;
use crate::data::attribute::AttributeTable;
use crate::data::feature::Features;
use crate::data::log::Log;
use crate::fit::Plan;
use crate::math::hash;
use crate::model::{Model, first_few};
use crate::score::{Blend, Member, Scorer};
use crate::store::Reader;
use crate::train::recipe::Resolved;
use crate::{Error, Observer, Result, message};
use histories::{Arrivals, UpdatedHistories};
use numbering::Numbering;

/// What changes. Removal wins over anything that arrives with it.
///
/// ```
/// # use prefrank::{Fit, Log, Silent, Source, Update};
/// # let log = Log::from_pairs([("u1", "a"), ("u1", "b"), ("u2", "b"), ("u2", "c"), ("u3", "d")])?;
/// # let model = Fit::new(&log).run()?;
/// let today = Log::from_pairs([("u4", "a")])?;
/// let update = Update { log: Some(&today), remove_users: vec!["u3".into()], ..Update::default() };
/// let model = model.update(&update, &Silent)?;
/// assert_eq!(model.recommend("u4", 1).entries[0].id, "b");
/// assert_eq!(model.recommend("u3", 1).source, Source::Popular);
/// # Ok::<(), prefrank::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Update<'a> {
    /// New events.
    pub log: Option<&'a Log>,
    /// New or changed rows of the item table.
    pub items: AttributeTable,
    /// New or changed rows of the user table.
    pub user_attributes: AttributeTable,
    /// These users leave, with their histories and attributes.
    pub remove_users: Vec<String>,
    /// These items leave the catalogue and every history, until an item table names them again.
    pub remove_items: Vec<String>,
}

/// An update in the new model's numbers.
struct Change<'a> {
    update: &'a Update<'a>,
    users: &'a Numbering,
    items: &'a Numbering,
    histories: &'a UpdatedHistories,
    features: &'a Features,
}

impl Model {
    /// The model after `update`. Trends, repeats and links follow the events; learnt rows stay, and
    /// new users and items get theirs from them. After much change a new fit does better.
    pub fn update(&self, update: &Update, observer: &dyn Observer) -> Result<Self> {
        let Update { log, remove_users, remove_items, .. } = update;
        for (what, removed, known) in
            [("users", remove_users, self.users()), ("items", remove_items, self.items())]
        {
            if let Some(ids) = first_few(removed.iter().filter(|id| known.code(id).is_none())) {
                observer.notice(&format!("not among the model's {what}: {ids}"));
            }
        }
        let mut removed_items = self.entities.removed_items.clone();
        let named: HashSet<u64> = update.items.ids().iter().map(hash).collect();
        removed_items.retain(|item| !named.contains(item));
        let bookmark = log.and_then(|log| log.bookmark);
        let log = log.map(|log| without_items(log, &removed_items, observer));
        removed_items.extend(remove_items.iter().map(|id| hash(id)));
        removed_items.sort_unstable();
        removed_items.dedup();
        let arrivals = log
            .map(|log| {
                Arrivals::new(
                    &log,
                    (&self.blend().interactions, self.users()),
                    bookmark.is_some(),
                    observer,
                )
            })
            .transpose()?;
        let log = arrivals.as_ref().map(|arrivals| &arrivals.log);
        let users = Numbering::new(
            self.users(),
            log.iter().flat_map(|log| log.users.ids().iter()),
            remove_users,
        );
        let arriving =
            log.iter().flat_map(|log| log.items.ids().iter()).chain(update.items.ids().iter());
        let items = Numbering::new(self.items(), arriving, remove_items);
        let histories =
            UpdatedHistories::new(&self.blend().interactions, arrivals.as_ref(), &users, &items);
        if histories.after.len() == 0 {
            return Err(Error::input("the update would leave the model without a positive event"));
        }
        let features = self.features().updated(
            (&update.items, remove_items),
            (&update.user_attributes, remove_users),
            observer,
        )?;
        let change = Change {
            update,
            users: &users,
            items: &items,
            histories: &histories,
            features: &features,
        };

        let plan = Plan::of_saved(self.settings())?;
        Reader::ensure(plan.members.len() == self.blend().members.len(), "settings")?;
        let member = |(member, resolved): (&Member, &Resolved)| {
            observer.check()?;
            let scorer = match &*member.scorer {
                Scorer::Factors(old) => Scorer::Factors(factors::updated(old, &change)?),
                Scorer::Links(old) => Scorer::Links(links::updated(
                    (old, &self.blend().interactions),
                    &resolved.recipe,
                    &change,
                    observer,
                )?),
                counted => {
                    counted.recounted(&histories.after)?.ok_or_else(|| Reader::unfit("settings"))?
                }
            };
            Ok(Member { scorer: Arc::new(scorer), ..*member })
        };
        let members =
            self.blend().members.iter().zip(&plan.members).map(member).collect::<Result<_>>()?;
        let mut ranker = self.ranker.clone();
        if let Some(ranker) = &mut ranker {
            ranker.describe_items(&features, &update.items)?;
            if let Some(log) = log {
                ranker.absorb(log, &self.first_stage(log).with_tables(&features), observer)?;
            }
            ranker.forget(remove_users, remove_items);
        }
        let entities = Entities {
            users: Arc::new(users.ids),
            items: Arc::new(items.ids),
            features: Arc::new(features),
            removed_items,
        };
        let blend =
            Blend { interactions: Arc::new(histories.after), members, biases: self.blend().biases };
        let mut model = Self::new(entities, self.roles().clone(), self.settings().clone(), blend);
        (model.ranker, model.second_stage) = (ranker, self.second_stage.clone());
        model.provenance = self.provenance.updated();
        model.bookmark = bookmark.or(self.bookmark);
        Ok(model)
    }
}

/// `log` without the rows of the items that have these hashes, which are in order.
fn without_items<'l>(log: &'l Log, removed: &[u64], observer: &dyn Observer) -> Cow<'l, Log> {
    let is_removed: Vec<bool> =
        log.items.ids().iter().map(|id| removed.binary_search(&hash(id)).is_ok()).collect();
    let Some(ids) = first_few(
        log.items.ids().iter().zip(&is_removed).filter(|item| *item.1).map(|item| item.0),
    ) else {
        return Cow::Borrowed(log);
    };
    observer.tell(message!(
        "the events of removed items are left out, until ",
        [items],
        " names them again: {ids}"
    ));
    Cow::Owned(log.select(&Vec::from_iter(
        (0..log.len() as u32).filter(|&row| !is_removed[log.items.codes()[row as usize] as usize]),
    )))
}
