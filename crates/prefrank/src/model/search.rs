//! Finding items by their names, as a person types them.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::math::Item;
use crate::model::ModelView;

/// Catalogues move these to a title's end, as in "Matrix, The", and people leave them out.
const ARTICLES: [&str; 3] = ["the", "a", "an"];

/// A search among the items of a [`ModelView`].
pub struct ItemSearch<'m, 'q> {
    view: ModelView<'m>,
    text: &'q str,
    words: Vec<String>,
    title: Option<&'m str>,
    columns: &'q [&'q str],
}

/// How an item matches, the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Id,
    /// Those are the title's words, less its articles and any remark in brackets.
    WholeTitle,
    TitleWords,
    TitleWordStarts,
    Anywhere,
}

impl<'m> ModelView<'m> {
    /// A search for the items whose id, title or cells in `columns` hold each word of `text`.
    pub fn search<'q>(self, text: &'q str, columns: &'q [&'q str]) -> ItemSearch<'m, 'q> {
        let title = self.model().item_attributes().title();
        ItemSearch { view: self, text: text.trim(), words: words(text), title, columns }
    }
}

impl<'m> ItemSearch<'m, '_> {
    /// Whether the catalogue has the item, and it matches.
    pub fn finds(&self, id: &str) -> bool {
        self.view.has_item(id) && self.matching(id).is_some()
    }

    /// The closest `count`; of equally close ones, the most liked.
    pub fn best(&self, count: usize) -> Vec<&'m str> {
        let key = |item: u32| {
            let id = self.view.id(Item(item));
            Some((self.matching(id)?, Reverse(self.view.likings(Item(item))), id))
        };
        let mut found: Vec<_> =
            (0..self.view.item_count() as u32).into_par_iter().filter_map(key).collect();
        found.sort_unstable();
        found.into_iter().take(count).map(|found| found.2).collect()
    }

    fn matching(&self, id: &str) -> Option<Match> {
        let title = self.title.and_then(|column| self.view.cell(id, column)).unwrap_or(id);
        let cells = self.columns.iter().filter_map(|column| self.view.cell(id, column));
        let all = Vec::from_iter(cells.chain([id, title])).join(" ").to_lowercase();
        let holds_all = match &self.words[..] {
            [] => all.contains(self.text),
            words => words.iter().all(|word| all.contains(word)),
        };
        let in_title = |fits: fn(&str, &str) -> bool| {
            let title = words(title);
            self.words.iter().all(|word| title.iter().any(|own| fits(own, word)))
        };
        if !holds_all {
            None
        } else if id == self.text {
            Some(Match::Id)
        } else if words(title.split(['(', '[']).next().unwrap_or(title)) == self.words {
            Some(Match::WholeTitle)
        } else if in_title(|own, word| own == word) {
            Some(Match::TitleWords)
        } else if in_title(|own, word| own.starts_with(word)) {
            Some(Match::TitleWordStarts)
        } else {
            Some(Match::Anywhere)
        }
    }
}

/// In lower case, and without articles unless there is nothing else.
fn words(text: &str) -> Vec<String> {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let (articles, others): (Vec<_>, Vec<_>) =
        words.map(str::to_lowercase).partition(|word| ARTICLES.contains(&word.as_str()));
    if others.is_empty() { articles } else { others }
}
