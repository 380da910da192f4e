use std::borrow::Cow;

use prefrank::log::Labels;
use prefrank::{Message, message};
use rayon::prelude::*;

use super::id::{clean_id, is_rounded};
use super::number::{
    Marks, Number, {self},
};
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
    /// The column as ids.
    pub(crate) fn ids(self) -> Result<Labels, BadCell> {
        let texts = self.distinct.texts();
        if self.distinct.holds(b'+') {
            self.check(&texts.iter().map(|text| !is_rounded(text)).collect::<Vec<_>>(), |code| {
                let id = quoted(texts[code]);
                message!("the id {id} was rounded and has lost digits; export the column as text")
            })?;
        }
        let ids: Vec<Cow<str>> = texts.into_par_iter().map(clean_id).collect();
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

    /// The column as an attribute. If all of its cells are numbers, each gets its one spelling. If
    /// nearly all are, `notices` names the one that is not.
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
            notices.push(message!("{name:?} is read as categories, since {word} is not a number"));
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
