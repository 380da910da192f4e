//! Conditions on item attributes, such as `city=Paris` or `price<=120`.

use super::postings::Postings;
use super::tag::{Tag, is_unsortable_time, tags};
use crate::math::Item;
use crate::model::live::LiveColumn;
use crate::retrieve::ItemMask;
use crate::{Error, Message, Result, message};

/// A sign comes before any that it starts with.
const SIGNS: [&str; 7] = ["<=", ">=", "!=", "==", "=", "<", ">"];

#[derive(Debug, PartialEq)]
pub(super) struct Condition<'a> {
    pub column: &'a str,
    sign: &'static str,
    value: &'a str,
}

impl<'a> Condition<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let sign_at = |(start, _): (usize, char)| {
            Some((start, SIGNS.into_iter().find(|sign| text[start..].starts_with(sign))?))
        };
        let condition = text.char_indices().find_map(sign_at).map(|(start, sign)| {
            let value = text[start + sign.len()..].trim();
            let unquoted =
                ['"', '\''].iter().find_map(|&quote| value.strip_circumfix(quote, quote));
            Self { column: text[..start].trim(), sign, value: unquoted.unwrap_or(value) }
        });
        let is_whole = |Self { column, value, .. }: &Self| {
            !column.is_empty() && !value.is_empty() && !value.starts_with(['<', '>', '='])
        };
        condition.filter(is_whole).ok_or_else(|| {
            Error::usage(format!(
                "{text:?} is no condition; write a column, one of = != < <= > >=, and a value, \
                 as in price<=120"
            ))
        })
    }

    /// Those of so many `items` that fail, given the postings of the column's `held` cells and its
    /// `live` ones. A cell passes if one of its tags does, and an empty one passes only `!=`.
    pub fn mask(
        &self,
        (held, live): (Option<&Postings>, Option<&LiveColumn>),
        items: usize,
        notices: &mut Vec<Message>,
    ) -> Result<ItemMask> {
        let Self { column, sign, value } = *self;
        let matching = held.map(|held| self.matching(held)).transpose()?;
        let mut having = ItemMask::these(items, matching.into_iter().flatten()).inverted();
        if let Some(live) = live {
            // A few odd cells must not fail a filter that the model's column bears.
            let matching = self.matching(live.postings());
            let matching = matching.or_else(|error| held.map(|_| Vec::new()).ok_or(error))?;
            let is_listed = |item: &Item| item.at() < items;
            having =
                having.and(ItemMask::these(items, live.cells.keys().copied().filter(is_listed)));
            having
                .allow(&ItemMask::these(items, matching.into_iter().filter(is_listed)).inverted());
        }
        if !sign.starts_with(['<', '>']) && !having.allows_any(items) {
            if value.contains(['<', '>', '=']) && value.contains([' ', ',', '&', ';']) {
                return Err(Error::usage(format!(
                    "no item has {column}={value}; if that is several conditions, give each by \
                     itself"
                )));
            }
            notices.push(message!("no item has {column}={value}"));
        }
        Ok(if self.takes_empty() { having.inverted() } else { having })
    }

    pub fn takes_empty(&self) -> bool {
        self.sign == "!="
    }

    /// The items with a tag that compares so or, for `=` and `!=`, that is the value.
    fn matching(&self, postings: &Postings) -> Result<Vec<Item>> {
        let Self { column, sign, value } = *self;
        if sign.starts_with(['<', '>']) {
            let bound = Tag::of(value);
            if is_unsortable_time(value) {
                return Err(Error::usage(format!(
                    "{column}{sign}{value}: dates compare only when written as in 2026-03-14, and \
                     times in UTC as in 2026-03-14T09:30"
                )));
            }
            if let Some(date) = postings.last_text().filter(|text| is_unsortable_time(text)) {
                return Err(Error::Usage(message!(
                    "{column} holds dates as text, such as {date:?}; read its table again with ",
                    [time_format]
                )));
            }
            let Some(all) = postings.comparable_with(&bound) else {
                let cause = format!("{column}{sign}{value} compares a number with text");
                return Err(Error::usage(cause));
            };
            let level = postings.level_with(value);
            let passing = match sign {
                "<" => all.start..level.start,
                "<=" => all.start..level.end,
                ">=" => level.start..all.end,
                _ => level.end..all.end,
            };
            return Ok(postings.items(passing).collect());
        }
        let mut values: Vec<&str> = tags(value).collect();
        values.sort_unstable();
        values.dedup();
        Ok(values.into_iter().flat_map(|one| having(postings, one)).collect())
    }
}

/// The items that have `value`. A list such as `a, b` that was stored as its tags is still found.
fn having(postings: &Postings, value: &str) -> Vec<Item> {
    let with = |value: &str| -> Vec<Item> {
        postings.equal_to(value).into_iter().flat_map(|at| postings.items(at..at + 1)).collect()
    };
    let whole = with(value);
    if !whole.is_empty() || !value.contains([',', ';']) {
        return whole;
    }
    let common = |mut all: Vec<Item>, more: Vec<Item>| {
        let more: foldhash::HashSet<u32> = more.into_iter().map(|item| item.0).collect();
        all.retain(|item| more.contains(&item.0));
        all
    };
    value.split([',', ';']).map(|tag| with(tag.trim())).reduce(common).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::attribute::AttributeTable;
    use crate::data::log::{Attribute, Labels};

    fn passing(condition: &str) -> Result<String> {
        let keys: Labels = ["a", "b", "c"].into_iter().collect();
        let column = |name: &str, cells: [&str; 3]| Attribute {
            name: name.into(),
            values: cells.into_iter().collect(),
        };
        let columns = vec![
            column("price", ["90", "120", ""]),
            column("tags", ["pool|spa", "spa", "a=b"]),
            column("zip", ["007", "7", ""]),
            column("pets", ["true", "false", ""]),
            column("size", ["38|42", "40", "one size"]),
            column("at", ["2026-02-01", "2026-02-01 09:15:30", "2026-02-02T00:00:00Z"]),
            column("open", ["t", "f", "t"]),
            column("sold", ["0", "1", ""]),
            column("unclear", ["01/02/2026", "03/04/2026", ""]),
            column("day", ["2026-01-31", "2026-02-01", ""]),
        ];
        let (table, ids) = (AttributeTable::new(&keys, columns)?, keys.ids());
        let condition = Condition::parse(condition)?;
        let postings = Postings::new(&table, &table.column(condition.column)?.values, ids);
        let mask = condition.mask((Some(&postings), None), 3, &mut Vec::new())?;
        let passes = |id: &&str| mask.allows(Item(ids.code(id).unwrap()));
        Ok(["a", "b", "c"].into_iter().filter(passes).collect())
    }

    #[test]
    fn conditions_pick_the_right_items() {
        let cases = [
            ("price<=120", "ab"),
            ("price < 120", "a"),
            ("price>100", "b"),
            ("price=120.0", "b"),
            ("price!=90", "bc"),
            ("tags=spa", "ab"),
            ("tags='pool'", "a"),
            ("tags!=spa", "c"),
            ("tags=a=b", "c"),
            ("tags=pool|a=b", "ac"),
            ("tags=golf", ""),
            ("zip=007", "a"),
            ("size>40", "a"),
            ("size>=40", "ab"),
            ("size<1", ""),
            ("pets=TRUE", "a"),
            ("day>=2026-02-01", "b"),
            ("at<=2026-02-01", "ab"),
            ("at>2026-02-01", "c"),
            ("at=2026-02-01", "ab"),
            ("at<2026-02-01T09:15Z", "a"),
            ("at<=2026-02-01 00:00:00", "a"),
            ("at>=2026-02-01T09:15:30.000Z", "bc"),
            ("pets=t", "a"),
            ("pets=0", "b"),
            ("open=true", "ac"),
            ("open!=yes", "b"),
            ("sold=false", "a"),
            ("tags=Pool", "a"),
            ("tags=spa, pool", "a"),
        ];
        for (condition, items) in cases {
            assert_eq!(passing(condition).unwrap(), items, "{condition}");
        }
    }

    #[test]
    fn what_cannot_be_meant_is_refused() {
        let malformed = ["price", "=3", "price=", "price=<3", "price<cheap", "tags>3", "cost=3"];
        let misleading = ["tags!=spa AND price<100", "tags=spa,price<100", "day>=14/03/2026"];
        let untimely = ["at<2026-02-01T09:15+01:00", "day>2026/2/1", "unclear>2026-01-01"];
        for condition in malformed.into_iter().chain(misleading).chain(untimely) {
            assert!(matches!(passing(condition), Err(Error::Usage(_))), "{condition}");
        }
    }
}
