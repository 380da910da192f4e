//! Terms under the names that users know them by.

use super::{Features, Term, cell_terms};
use crate::data::attribute::{AttributeTable, Vocabulary};

/// Longer cells are cut in a name.
const NAME_CHARACTERS: usize = 60;

/// Each cell as `column=value`, with its terms.
pub(crate) type NamedTerms = Vec<(String, Vec<Term>)>;

impl Features {
    pub fn named_user_terms(&self, id: &str) -> NamedTerms {
        named(&self.users, &self.user_words, id)
    }

    /// Without those of vector columns, which a model does not keep.
    pub fn named_item_terms(&self, id: &str) -> NamedTerms {
        let mut cells = named(&self.items, &self.item_words, id);
        let learnt = self.rarest(cells.iter().flat_map(|(_, terms)| terms).copied().collect());
        let kept = |term: &Term| learnt.iter().find(|kept| kept.row == term.row);
        for (_, terms) in &mut cells {
            *terms = terms.iter().filter_map(kept).copied().collect();
        }
        cells
    }
}

pub(super) fn named(table: &AttributeTable, words: &Vocabulary, id: &str) -> NamedTerms {
    let cell = |(at, column)| {
        let text = table.cell(id, column)?;
        let terms: Vec<Term> = cell_terms(words, at, &words.cell(at, text)).collect();
        let name = format!("{column}={}", shortened(text));
        (!terms.is_empty()).then_some((name, terms))
    };
    words.names().enumerate().filter_map(cell).collect()
}

/// A cell as a name shows it.
pub(crate) fn shortened(cell: &str) -> String {
    cell.char_indices()
        .nth(NAME_CHARACTERS)
        .map_or(cell.into(), |(end, _)| format!("{}…", &cell[..end]))
}

#[cfg(test)]
mod tests {
    use super::super::MAX_TERMS;
    use super::*;
    use crate::data::log::{Attribute, Log};
    use crate::math::Ids;

    #[test]
    fn an_item_with_many_terms_is_explained_by_those_that_were_learnt() {
        let ids = ["a", "b", "c"];
        let column = |at: usize| Attribute {
            name: format!("column{at}"),
            values: ["x", "x", ["x", "y"][at % 2]].into_iter().collect(),
        };
        let table = AttributeTable::new(&ids.into_iter().collect(), (0..60).map(column).collect());
        let log = Log::from_pairs([("u", "a")]).unwrap();
        let features = Features::new(&log, table.unwrap(), AttributeTable::default()).unwrap();
        let learnt = features.item_terms(&Ids::from_distinct(["a"]));
        let named: Vec<Term> =
            features.named_item_terms("a").into_iter().flat_map(|it| it.1).collect();
        assert_eq!(named.len(), MAX_TERMS);
        assert!(named.iter().all(|term| learnt.row(0).contains(term)));
    }
}
