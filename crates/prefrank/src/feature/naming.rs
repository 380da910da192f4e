//! Terms under the names that users know them by.

use super::{Features, MAX_TERMS, Term, cell_terms};
use crate::AttributeTable;
use crate::attribute::Vocabulary;
use crate::log::Ids;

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
        if cells.iter().map(|(_, terms)| terms.len()).sum::<usize>() > MAX_TERMS {
            let learnt = self.item_terms(&Ids::from_distinct([id]));
            let kept = |term: &Term| learnt.row(0).iter().find(|kept| kept.row == term.row);
            for (_, terms) in &mut cells {
                *terms = terms.iter().filter_map(kept).copied().collect();
            }
        }
        cells
    }
}

fn named(table: &AttributeTable, words: &Vocabulary, id: &str) -> NamedTerms {
    let cell = |(at, column)| {
        let text = table.cell(id, column)?;
        let terms: Vec<Term> = cell_terms(words, at, &words.cell(at, text)).collect();
        let name = match text.char_indices().nth(NAME_CHARACTERS) {
            Some((end, _)) => format!("{column}={}…", &text[..end]),
            None => format!("{column}={text}"),
        };
        (!terms.is_empty()).then_some((name, terms))
    };
    words.names().enumerate().filter_map(cell).collect()
}
