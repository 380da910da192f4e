//! Lists of tags as people write them, respelt as `a|b`.

use std::collections::HashMap;

use crate::names::fold;

/// How the names of columns of lists end.
const PLURALS: &str =
    "tags genres categories keywords labels topics amenities interests skills ids";

/// The distinct `cells` of a column as `a|b`, if they are lists that are written another way.
pub(super) fn respelt(name: &str, cells: &[&str]) -> Option<Vec<String>> {
    let parted = |marks: &[char]| -> Vec<Vec<&str>> {
        cells.iter().map(|cell| parts(cell, marks)).collect()
    };
    let lists = if name.ends_with(":token_seq") || name.ends_with(":float_seq") {
        // RecBole's types.
        parted(&[' '])
    } else if cells.iter().any(|cell| cell.contains('|')) {
        return None;
    } else if let Some(lists) = cells.iter().map(|cell| bracketed(cell)).collect::<Option<Vec<_>>>()
    {
        // Vectors are read as they are.
        let is_fraction = |tag: &&str| tag.contains('.') && tag.parse::<f64>().is_ok();
        Some(lists).filter(|lists| !lists.iter().flatten().any(is_fraction))?
    } else {
        let mark = [';', ',']
            .into_iter()
            .max_by_key(|&mark| cells.iter().filter(|it| it.contains(mark)).count())?;
        let lists = cells.iter().any(|cell| cell.contains(mark)).then(|| parted(&[mark]))?;
        let named = PLURALS.split(' ').any(|plural| fold(name).ends_with(plural));
        let spaced = cells.iter().any(|cell| cell.contains(", "));
        Some(lists).filter(|lists| named || are_tags(lists, spaced))?
    };
    Some(lists.iter().map(|tags| tags.join("|")).collect())
}

fn parts<'a>(cell: &'a str, marks: &[char]) -> Vec<&'a str> {
    cell.split(marks).map(str::trim).filter(|tag| !tag.is_empty()).collect()
}

/// The elements of `["a", "b"]`, `['a' 'b']` or `{a,b}`, as JSON, Python, NumPy and Postgres write.
fn bracketed(cell: &str) -> Option<Vec<&str>> {
    let mut rest = cell.strip_circumfix('[', ']').or(cell.strip_circumfix('{', '}'))?;
    let mut tags = Vec::new();
    loop {
        rest = rest.trim_start_matches([',', ' ', '\n']);
        let (tag, after) = match rest.chars().next() {
            None => return Some(tags),
            Some(quote @ ('"' | '\'')) => {
                rest[1..].split_once(quote).filter(|it| !it.1.starts_with(':'))?
            }
            Some('{' | '[') => return None,
            Some(_) => rest.split_once(',').unwrap_or((rest, "")),
        };
        tags.push(tag.trim());
        rest = after;
    }
}

/// Whether cells that have commas are sets of tags, and not prose, numbers, or one value such as
/// `Paris, France`. In those each part keeps its place, counted from one end.
fn are_tags(lists: &[Vec<&str>], spaced: bool) -> bool {
    let several = || lists.iter().filter(|tags| tags.len() > 1);
    let tags = || several().flatten();
    let words: usize = tags().map(|tag| tag.split(' ').count()).sum();
    let numeric =
        tags().filter(|tag| tag.starts_with(|c: char| c.is_ascii_digit() || c == '-')).count();
    let count = tags().count();
    if count == 0
        || 2 * words > 5 * count
        || 2 * numeric >= count
        || 10 * several().count() < lists.len()
    {
        return false;
    }
    let mut places = HashMap::new();
    for list in several() {
        for (at, tag) in list.iter().enumerate() {
            let own = [at, list.len() - at];
            let (first, moved) = places.entry(tag).or_insert((own, [false; 2]));
            *moved = [0, 1].map(|end| moved[end] || first[end] != own[end]);
        }
    }
    // Programs join with a bare comma, and people put a space after it.
    let joined = !spaced && several().any(|tags| tags.len() > 2);
    joined || 4 * tags().filter(|tag| places[tag].1 == [true; 2]).count() >= count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn no_letter_is_lost(
            cells in prop::collection::vec("[\\[{]?[aé'\",; :]{0,9}[\\]}]?", 1..4),
        ) {
            let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
            let letters = |cell: &str| cell.matches(['a', 'é']).count();
            for (list, cell) in respelt("tags", &cells).iter().flatten().zip(&cells) {
                prop_assert_eq!(letters(list), letters(cell));
            }
        }
    }
}
