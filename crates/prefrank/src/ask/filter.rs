//! Conditions on item attributes, such as `city=Paris` or `price<=120`.

use std::cmp::Ordering;

use foldhash::HashSet;

use crate::log::Ids;
use crate::{AttributeTable, Error, Result};

/// Each sign, and the outcomes of comparing a cell with the value that pass it.
const SIGNS: [(&str, &[Ordering]); 7] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("==", &[Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

#[derive(Debug, PartialEq)]
pub(super) struct Condition<'a> {
    column: &'a str,
    sign: &'static str,
    passing: &'static [Ordering],
    value: &'a str,
}

impl<'a> Condition<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let at = |(start, _)| {
            SIGNS.iter().find(|(sign, _)| text[start..].starts_with(sign)).map(|sign| (start, sign))
        };
        let condition = text.char_indices().find_map(at).map(|(start, &(sign, passing))| {
            let value = text[start + sign.len()..].trim();
            let unquoted = ['"', '\'']
                .iter()
                .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            Self { column: text[..start].trim(), sign, passing, value: unquoted.unwrap_or(value) }
        });
        condition.filter(|it| !it.column.is_empty() && !it.value.is_empty() && !it.value.starts_with(['<', '>', '='])).ok_or_else(|| {
            Error::Usage(format!("{text:?} is no condition; write a column, one of = != < <= > >=, and a value, as in price<=120"))
        })
    }

    /// Clears `allowed` for the items of `catalogue` that fail, and returns a notice if the value is
    /// one that no item has. An empty cell passes only `!=`.
    pub fn apply(
        &self,
        table: &AttributeTable,
        catalogue: &Ids,
        allowed: &mut [bool],
    ) -> Result<Option<String>> {
        let Self { column, sign, value, .. } = *self;
        let cells = &table.column(column)?.values;
        let (texts, negated) = (cells.ids(), sign == "!=");
        let is_order = sign.starts_with(['<', '>']);
        let numeric = || texts.iter().any(|cell| number(cell).is_some());
        if is_order && !texts.is_empty() && numeric() != number(value).is_some() {
            return Err(Error::Usage(format!("{column}{sign}{value} compares a number with text")));
        }
        let wanted: HashSet<Tag> = tags(value).collect();
        let matches: Vec<bool> = texts
            .iter()
            .map(|cell| {
                if is_order {
                    self.is_within(cell)
                } else {
                    tags(cell).any(|tag| wanted.contains(&tag))
                }
            })
            .collect();
        // A table of the whole catalogue is numbered as the catalogue is.
        let aligned = **table.ids() == *catalogue;
        for (item, allowed) in (0..).zip(allowed) {
            let row = if aligned { Some(item) } else { table.ids().code(catalogue.text(item)) };
            let code = row.map(|row| cells.codes()[row as usize]);
            *allowed &= negated
                != code.and_then(|code| matches.get(code as usize)).is_some_and(|&matches| matches);
        }
        Ok((!is_order && !matches.contains(&true)).then(|| format!("no item has {column}={value}")))
    }

    /// Text, such as a date, compares letter by letter.
    fn is_within(&self, cell: &str) -> bool {
        let order = match number(self.value) {
            Some(value) => number(cell).and_then(|cell| cell.partial_cmp(&value)),
            None => Some(cell.cmp(self.value)),
        };
        order.is_some_and(|order| self.passing.contains(&order))
    }
}

/// Equal numbers are one tag, however they are spelt.
#[derive(PartialEq, Eq, Hash)]
enum Tag<'a> {
    Number(u64),
    Text(&'a str),
}

fn tags(cell: &str) -> impl Iterator<Item = Tag<'_>> {
    // Adding zero makes -0 and 0 one number.
    let tag = |text| number(text).map_or(Tag::Text(text), |it| Tag::Number((it + 0.0).to_bits()));
    cell.split('|').map(str::trim).map(tag)
}

/// A number, unless it is a code: with a leading zero, or more digits than a float tells apart.
fn number(text: &str) -> Option<f64> {
    let padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    text.parse().ok().filter(|number: &f64| number.abs() < 1e15 && !padded)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::{Attribute, Labels};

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
        ];
        let (table, mut allowed) = (AttributeTable::new(&keys, columns)?, [true; 3]);
        Condition::parse(condition)?.apply(&table, keys.ids(), &mut allowed)?;
        Ok(["a", "b", "c"]
            .into_iter()
            .filter(|id| allowed[keys.ids().code(id).unwrap() as usize])
            .collect())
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
        ];
        for (condition, items) in cases {
            assert_eq!(passing(condition).unwrap(), items, "{condition}");
        }
    }

    #[test]
    fn what_cannot_be_meant_is_refused() {
        for condition in ["price", "=3", "price=", "price=<3", "price<cheap", "tags>3", "cost=3"] {
            assert!(matches!(passing(condition), Err(Error::Usage(_))), "{condition}");
        }
    }
}
