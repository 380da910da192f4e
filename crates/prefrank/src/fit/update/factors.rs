//! Rows for the users and items of an update. The rows of the others stay as they were.

use rayon::prelude::*;

use super::Change;
use super::histories::UpdatedHistories;
use crate::Result;
use crate::data::feature::sum_rows;
use crate::math::{Item, Ridge, Table, User, rows};
use crate::score::{AttributeRows, Factors, Form, QueryEncoder, Subject};

const STEPS: usize = 6;

pub(super) fn updated(old: &Factors, change: &Change) -> Result<Factors> {
    let by_user = matches!(old.encoder, QueryEncoder::User);
    // A new item starts where the least liked of the old ones are.
    let least = old.bias.iter().copied().fold(0.0, f32::min);
    let mut factors = Factors {
        form: old.form,
        encoder: old.encoder.clone(),
        queries: carried(&old.queries, if by_user { change.users } else { change.items })?,
        items: carried(&old.items, change.items)?,
        bias: (0..change.items.ids.len())
            .map(|item| change.items.old(item).map_or(least, |item| old.bias[item]))
            .collect(),
        described: old.described.as_ref().map(AttributeRows::copy).transpose()?,
        fold: Default::default(),
    };
    // Training gave these items no row, or only pushed it down.
    let before = change.histories.before.popularity();
    let unlearnt: Vec<Item> =
        (0..before.counts.len() as u32).map(Item).filter(|&item| before.of(item) == 0).collect();
    describe(&mut factors, change, &unlearnt);
    if by_user {
        let UpdatedHistories { before, after, .. } = change.histories;
        let row = |user: User| {
            let (before, after) = (before.history(user), after.history(user));
            (!before.weighted().eq(after.weighted()))
                .then(|| (user.at(), factors.moved_row(Some(user), before, after)))
        };
        let moved: Vec<_> =
            (0..change.users.ids.len() as u32).into_par_iter().map(User).filter_map(row).collect();
        moved
            .into_iter()
            .for_each(|(user, row)| factors.queries.row_mut(user).copy_from_slice(&row));
    }
    place(&mut factors, change, &unlearnt);
    if !by_user {
        unlearnt.iter().for_each(|item| {
            factors.queries.row_mut(item.at()).copy_from_slice(factors.items.row(item.at()))
        });
    }
    Ok(Factors { fold: Default::default(), ..factors })
}

fn carried(table: &Table, numbering: &super::Numbering) -> Result<Table> {
    let mut new = Table::zeros(numbering.ids.len(), table.width())?;
    new.par_rows_mut()
        .zip(&numbering.kept)
        .for_each(|(row, &old)| row.copy_from_slice(table.row(old as usize)));
    Ok(new)
}

/// Makes the vectors of the items that the update's table describes from their attributes.
fn describe(factors: &mut Factors, change: &Change, items: &[Item]) {
    let (width, Some(described)) = (factors.width(), &factors.described) else { return };
    let id = |item: &Item| change.items.ids.text(item.0);
    let mut sum = vec![0.0; described.items.stride()];
    for item in items.iter().filter(|item| change.update.items.ids().code(id(item)).is_some()) {
        sum_rows(&described.items, change.features.terms_of_item(id(item)), &mut sum);
        if factors.form == Form::Dot {
            factors.bias[item.at()] = sum[width];
        } else {
            rows::normalize(&mut sum);
        }
        factors.items.row_mut(item.at())[..width].copy_from_slice(&sum[..width]);
    }
}

/// Makes the vectors of the items that now have their first positives from their users' queries.
fn place(factors: &mut Factors, change: &Change, items: &[Item]) {
    let after = &change.histories.after;
    let items: Vec<Item> =
        items.iter().copied().filter(|&item| after.popularity().of(item) > 0).collect();
    if items.is_empty() {
        return;
    }
    let by_item = after.by_item();
    let ridge = match factors.form {
        Form::LeastSquares { reg, confidence } => {
            Some(Ridge::new(&factors.queries, reg, confidence))
        }
        _ => None,
    };
    let length = factors.items.typical_length();
    let vector = |item: &Item| {
        let (users, mut vector) = (by_item.row(item.at()), vec![0.0; factors.items.stride()]);
        if let Some(ridge) = &ridge {
            ridge.solve(
                &factors.queries,
                users.iter().map(|&(user, weight)| (user.at(), weight)),
                STEPS,
                &mut vector,
            );
            return vector;
        }
        for &(user, weight) in users {
            let mut query = factors.query(&Subject {
                user: Some(user),
                history: after.history(user),
                ..Subject::default()
            });
            rows::normalize(&mut query);
            rows::add_scaled(&mut vector, weight, &query);
        }
        // What its attributes said counts as much as one user.
        if factors.described.is_some() {
            rows::add_scaled(&mut vector, length.recip(), factors.items.row(item.at()));
        }
        rows::normalize(&mut vector);
        rows::scale(&mut vector, length);
        vector
    };
    let vectors: Vec<Vec<f32>> = items.par_iter().map(vector).collect();

    // Each takes the median bias of the old items with about as many users.
    let before = change.histories.before.popularity();
    let mut peers: Vec<(u32, f32)> = before
        .counts
        .iter()
        .copied()
        .zip(factors.bias.iter().copied())
        .filter(|peer| peer.0 > 0)
        .collect();
    peers.sort_by_key(|peer| peer.0);
    for (item, vector) in items.iter().zip(vectors) {
        factors.items.row_mut(item.at()).copy_from_slice(&vector);
        let at = peers.partition_point(|peer| peer.0 < after.popularity().of(*item));
        let mut near: Vec<f32> = peers[at.saturating_sub(10)..peers.len().min(at + 10)]
            .iter()
            .map(|peer| peer.1)
            .collect();
        near.sort_unstable_by(f32::total_cmp);
        factors.bias[item.at()] = near.get(near.len() / 2).copied().unwrap_or(0.0);
    }
}
