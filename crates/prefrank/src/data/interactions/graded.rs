use std::ops::Range;

use super::Interactions;
use crate::Result;
use crate::data::feature::{Features, Term};
use crate::data::log::{Labels, Log};
use crate::data::session::{Sessions, first_filled, reached};
use crate::math::{Csr, Item, User};

/// The positives session by session, each with its context and the items that it beat.
#[derive(Debug, Default)]
pub(crate) struct GradedSessions {
    pub positives: Vec<Positive>,
    /// Each session's items, the highest grade first, end to end.
    items: Vec<Item>,
    /// Beside `positives`.
    pub contexts: Csr<Term>,
}

#[derive(Clone, Debug)]
pub(crate) struct Positive {
    pub user: User,
    pub item: Item,
    pub time: i64,
    beaten: Range<u32>,
}

impl GradedSessions {
    /// The sessions of the rows that `keep` accepts; `catalogued` renumbers the log's items.
    pub fn new(
        log: &Log,
        catalogued: impl Fn(u32) -> Item,
        (features, interactions): (&Features, &Interactions),
        keep: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut graded = Self::default();
        let context = features.context_of(log);
        let request =
            |row: u32| log.context.iter().map(move |column| column.values.codes()[row as usize]);
        // With no session to go by, as in a search log, one request is one session.
        let one_request =
            |&a: &u32, &b: &u32| Sessions::are_marked(log) || request(a).eq(request(b));
        for session in Sessions::of(log)?.iter() {
            let mut rows: Vec<u32> =
                session.rows.iter().copied().filter(|&row| keep(row as usize)).collect();
            if !Sessions::are_marked(log) {
                rows.sort_by(|&a, &b| request(a).cmp(request(b)));
            }
            for rows in rows.chunk_by(one_request) {
                let mut items = reached(log, rows);
                items.sort_by(|a, b| b.grade.total_cmp(&a.grade));
                if items[0].grade <= 0.0 {
                    continue;
                }
                let usual: Vec<u32> = log
                    .context
                    .iter()
                    .map(|column| first_filled(&column.values, rows.iter().copied()))
                    .collect();
                let (start, end) = (graded.items.len(), (graded.items.len() + items.len()) as u32);
                graded.items.extend(items.iter().map(|reached| catalogued(reached.item)));
                for positive in items.iter().take_while(|reached| reached.grade > 0.0) {
                    let level =
                        start + items.partition_point(|other| other.grade >= positive.grade);
                    let (user, item) = (User(session.user()), catalogued(positive.item));
                    // A later dislike or return has undone it.
                    if interactions.history(user).liked.binary_search(&item).is_err() {
                        continue;
                    }
                    let time = log.time(positive.row as usize);
                    graded.positives.push(Positive { user, item, time, beaten: level as u32..end });
                    let codes = request(positive.row).zip(&usual);
                    let filled =
                        codes.map(|(own, &usual)| if own == Labels::MISSING { usual } else { own });
                    graded.contexts.push(context.terms(filled));
                }
            }
        }
        Ok(graded)
    }

    /// The items of a lower grade in a positive's session.
    pub fn beaten(&self, positive: usize) -> &[Item] {
        let Range { start, end } = self.positives[positive].beaten;
        &self.items[start as usize..end as usize]
    }

    pub fn is_graded(&self) -> bool {
        self.positives.iter().any(|positive| !positive.beaten.is_empty())
    }
}
