//! Which items a list explores, and how much each is favoured.

use rand::SeedableRng;

use super::Slate;
use super::caps::CapCounts;
use super::draw::{Shuffle, Slot};
use crate::math::hash;
use crate::math::random::{self, Stream};
use crate::model::ModelView;
use crate::settings::Rules;
use crate::{Error, Message, Result, message};

/// So many of a list's first places can be drawn, from among themselves and as many other items.
/// That does not depend on the list's length, so with one seed its pages never overlap.
pub(super) const EXPLORED_PLACES: usize = 100;
/// Neither a low score nor a long past cuts an item's weight by more than this. An offline estimate
/// weighs each row by its inverse chance, so none may be tiny.
const FLOOR: f64 = 0.1;
/// Showings that tell about as much as one liking does, at a usual click rate.
const SHOWINGS_A_LIKING: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Explorer {
    share: f64,
    seed: Option<u64>,
}

/// An item that a list may show.
pub(super) struct Prospect<'a> {
    pub id: &'a str,
    pub log_rate: f32,
    /// The product of its boosts.
    pub factor: f32,
}

impl Explorer {
    /// `None` where lists are not to be explored.
    pub fn new(
        &Rules { explore, seed, .. }: &Rules,
        notices: &mut Vec<Message>,
    ) -> Result<Option<Self>> {
        match explore {
            Some(share) if (0.0..=1.0).contains(&share) => {
                Ok(Some(Self { share: share.into(), seed }))
            }
            Some(share) => {
                Err(Error::Usage(message!([explore], " must be from 0 to 1, not {share}")))
            }
            None => {
                notices
                    .extend(seed.map(|_| message!([seed], " has no effect without ", [explore])));
                Ok(None)
            }
        }
    }

    /// The one of `prospects` at each of the first `wanted` places, and its slot probability. The
    /// first `placed` are the list without exploration, and `whom` tells lists of one seed apart.
    pub fn explore(
        self,
        view: ModelView,
        (prospects, placed): (&[Prospect], usize),
        (slate, pinned): (Option<&Slate>, &[&str]),
        (wanted, whom): (usize, &[&str]),
    ) -> Vec<(usize, f32)> {
        let best = prospects[..placed].iter().map(|it| it.log_rate).fold(f32::MIN, f32::max);
        let weights: Vec<f64> = prospects.iter().map(|it| it.weight(view, best)).collect();
        let steps = placed.min(EXPLORED_PLACES);
        let mut later: Vec<usize> = (steps..prospects.len()).collect();
        later.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        later.truncate(EXPLORED_PLACES);

        let listed = prospects[..placed].iter().map(|it| it.id).chain(pinned.iter().copied());
        let caps = slate.map_or(&[][..], |slate| &slate.caps);
        let mut counts = CapCounts::new(caps, &Vec::from_iter(listed));
        let mut slots: Vec<Slot> = (0..steps).map(|at| vec![at]).collect();
        for at in later {
            let id = prospects[at].id;
            if at < placed || counts.admit(id) {
                slots.push(vec![at]);
            } else {
                let yields =
                    |slot: &&mut Slot| counts.admit_instead_of(id, Some(prospects[slot[0]].id));
                slots.iter_mut().rev().find(yields).into_iter().for_each(|slot| slot.push(at));
            }
        }
        let drawn =
            Shuffle::new(&slots, &weights, self.share, steps).draw(wanted, &mut self.stream(whom));
        drawn.into_iter().map(|(at, chance)| (at, chance.min(1.0) as f32)).collect()
    }

    fn stream(self, whom: &[&str]) -> Stream {
        match self.seed {
            Some(seed) => {
                random::stream(seed, "explore", &Vec::from_iter(whom.iter().copied().map(hash)))
            }
            // From the system each time, since a generator's state would be shared by a fork.
            None => Stream::seed_from_u64(getrandom::u64().expect("the system has random bytes")),
        }
    }
}

impl Prospect<'_> {
    /// The root of its rate against the best item's, times the standard error of its log rate.
    fn weight(&self, view: ModelView, best: f32) -> f64 {
        let likings = view.item(self.id).map_or(0, |item| view.likings(item));
        let evidence = f64::from(likings) + f64::from(view.showings(self.id)) / SHOWINGS_A_LIKING;
        let plausibility = f64::from((self.log_rate - best).min(0.0) / 2.0).exp();
        plausibility.max(FLOOR)
            * (1.0 + evidence).sqrt().recip().max(FLOOR)
            * f64::from(self.factor)
    }
}
