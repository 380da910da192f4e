use std::borrow::Cow;

use prefrank::log::{Ids, Labels};
use prefrank::{Message, message};
use rayon::prelude::*;

use super::id::{as_known, clean_id, damage, is_no_id};
use super::number::{self, Marks, Number};
use super::{Distinct, quoted};

/// A column that has been read: a code a row, and each code's text as written.
pub(crate) struct Column {
    pub(crate) distinct: Distinct,
    pub(crate) codes: Vec<u32>,
}

/// The first row whose cell will not do, and why.
pub(crate) struct BadCell {
    pub(crate) row: usize,
    pub(crate) problem: Message,
}

impl Column {
    /// The column as ids, spelt as the `known` ones of a model are.
    pub(crate) fn ids(self, known: Option<&Ids>) -> Result<Labels, BadCell> {
        let texts = self.distinct.texts();
        if self.distinct.holds(b'+') || self.distinct.holds(b'#') {
            let whole: Vec<bool> = texts.iter().map(|text| damage(text).is_none()).collect();
            self.check(&whole, |code| damage(texts[code]).unwrap_or_default().into())?;
        }
        let id = |text| if is_no_id(text) { "".into() } else { as_known(clean_id(text), known) };
        let ids: Vec<Cow<str>> = texts.into_par_iter().map(id).collect();
        Ok(Labels::from_codes(&ids, self.codes))
    }

    /// The column as numbers. `read` gives a cell's value, or says what is wrong with it.
    pub(crate) fn numbers(
        &self,
        marks: Marks,
        read: impl Fn(&str, Number) -> Result<f32, Message>,
    ) -> Result<Vec<f32>, BadCell> {
        let texts = self.distinct.texts();
        let numbers = number::numbers(&texts, marks);
        let read = |code: usize| read(texts[code], numbers[code]);
        let values: Vec<Option<f32>> = (0..texts.len()).map(|code| read(code).ok()).collect();
        let good: Vec<bool> = values.iter().map(Option::is_some).collect();
        self.check(&good, |code| read(code).err().unwrap_or_default())?;
        Ok(self.codes.par_iter().map(|&code| values[code as usize].unwrap_or_default()).collect())
    }

    /// The column as an attribute. If all of its cells are numbers, each gets its one spelling. A
    /// few words among many numbers, such as `on request` among prices, are missing numbers.
    pub(crate) fn attribute(
        self,
        name: &str,
        marks: Marks,
        notices: &mut Vec<Message>,
    ) -> Result<Labels, BadCell> {
        let texts = self.distinct.texts();
        let mut numbers = number::numbers(&texts, marks);
        let (mut words, mut values) = (0, 0);
        for (number, rows) in numbers.iter().zip(self.counts()) {
            match number {
                Number::Text => words += rows,
                Number::Missing => {}
                _ => values += rows,
            }
        }
        if words > 0 && values >= 9 * words {
            let word = texts.iter().zip(&numbers).filter(|(_, number)| **number == Number::Text);
            let word = word.map(|(text, _)| quoted(text)).min().unwrap_or_default();
            // Few values are categories, such as sizes, and codes may have letters.
            let is_code = ["id", "code", "zip", "sku", "isbn"]
                .iter()
                .any(|end| name.to_lowercase().ends_with(end));
            let distinct = numbers.iter().filter(|number| **number != Number::Text).count();
            if values >= 19 * words && distinct > 16 && !is_code && !self.distinct.holds(b'|') {
                notices.push(message!(
                    "in {name:?}, cells that are no number count as empty: {words}, such as {word}"
                ));
                numbers
                    .iter_mut()
                    .filter(|it| **it == Number::Text)
                    .for_each(|it| *it = Number::Missing);
                words = 0;
            } else {
                notices
                    .push(message!("{name:?} is read as categories, since {word} is not a number"));
            }
        }
        if words > 0 || values == 0 {
            numbers.fill(Number::Text);
        }
        let clear: Vec<bool> = numbers.iter().map(|&number| number != Number::Ambiguous).collect();
        self.check(&clear, |code| Number::Ambiguous.complaint(texts[code]))?;
        let spelt = texts
            .into_par_iter()
            .zip(numbers)
            .map(|(text, number)| number::canonical(text, number));
        Ok(Labels::from_codes(&spelt.collect::<Vec<_>>(), self.codes))
    }

    /// Refuses the first row whose code is not `good`.
    fn check(&self, good: &[bool], problem: impl Fn(usize) -> Message) -> Result<(), BadCell> {
        let rows = if good.contains(&false) { &self.codes[..] } else { &[] };
        match rows.iter().position(|&code| !good[code as usize]) {
            Some(row) => Err(BadCell { row, problem: problem(self.codes[row] as usize) }),
            None => Ok(()),
        }
    }

    /// The number of rows that hold each code.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.distinct.texts().len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }
}
