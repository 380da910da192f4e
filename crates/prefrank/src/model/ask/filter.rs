//! Conditions on item attributes, such as `city=Paris` or `price<=120`.

use super::postings::{Postings, Tag, tags};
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
            let unquoted = ['"', '\'']
                .iter()
                .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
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

    /// Those of so many `items` that fail, given the `postings` of the column. A cell passes if one
    /// of its tags does, and an empty one passes only `!=`.
    pub fn mask(
        &self,
        postings: &Postings,
        items: usize,
        notices: &mut Vec<Message>,
    ) -> Result<ItemMask> {
        let Self { column, sign, value } = *self;
        if sign.starts_with(['<', '>']) {
            let bound = Tag::of(value);
            if ends_in_a_year(value) {
                return Err(Error::usage(format!(
                    "{column}{sign}{value}: dates compare only when written as in 2026-03-14"
                )));
            }
            let Some(all) = postings.comparable_with(&bound) else {
                let cause = format!("{column}{sign}{value} compares a number with text");
                return Err(Error::usage(cause));
            };
            let level = postings.level_with(&bound);
            let passing = match sign {
                "<" => all.start..level.start,
                "<=" => all.start..level.end,
                ">=" => level.start..all.end,
                _ => level.end..all.end,
            };
            return Ok(ItemMask::these(items, postings.items(passing)).inverted());
        }
        let mut wanted: Vec<_> = tags(value).map(|tag| postings.level_with(&tag)).collect();
        wanted.retain(|tags| !tags.is_empty());
        wanted.sort_unstable_by_key(|tags| tags.start);
        wanted.dedup();
        if wanted.is_empty()
            && value.contains(['<', '>', '='])
            && value.contains([' ', ',', '&', ';'])
        {
            return Err(Error::usage(format!(
                "no item has {column}={value}; if that is several conditions, give each by itself"
            )));
        }
        if wanted.is_empty() {
            notices.push(message!("no item has {column}={value}"));
        }
        let having =
            ItemMask::these(items, wanted.into_iter().flat_map(|tags| postings.items(tags)));
        Ok(if sign == "!=" { having } else { having.inverted() })
    }
}

/// Such a date does not sort letter by letter.
fn ends_in_a_year(text: &str) -> bool {
    let date = text.split(' ').next().unwrap_or(text);
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let lengths: Option<Vec<usize>> = date.split(['/', '.', '-']).map(digits).collect();
    matches!(lengths.as_deref(), Some([1..=2, 1..=2, 4]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::attribute::AttributeTable;
    use crate::data::log::{Attribute, Labels};
    use crate::math::Item;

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
            column("day", ["2026-01-31", "2026-02-01", ""]),
        ];
        let (table, ids) = (AttributeTable::new(&keys, columns)?, keys.ids());
        let condition = Condition::parse(condition)?;
        let postings = Postings::new(&table, &table.column(condition.column)?.values, ids);
        let mask = condition.mask(&postings, 3, &mut Vec::new())?;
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
        ];
        for (condition, items) in cases {
            assert_eq!(passing(condition).unwrap(), items, "{condition}");
        }
    }

    #[test]
    fn what_cannot_be_meant_is_refused() {
        let malformed = ["price", "=3", "price=", "price=<3", "price<cheap", "tags>3", "cost=3"];
        let misleading = ["tags!=spa AND price<100", "tags=spa,price<100", "day>=14/03/2026"];
        for condition in malformed.into_iter().chain(misleading) {
            assert!(matches!(passing(condition), Err(Error::Usage(_))), "{condition}");
        }
    }
}
