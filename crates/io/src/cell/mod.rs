//! What the text of a cell means. Every format hands its cells here, so all of them agree.

mod column;
mod date;
pub(crate) mod id;
mod integers;
mod interner;
pub(crate) mod number;
pub(crate) mod time;

pub(crate) use column::{BadCell, Column};
pub(crate) use interner::{Distinct, Interner};

/// `text` without the white space, byte-order marks and NUL padding around it.
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}')),
    }
}

#[inline]
pub(crate) fn is_blank(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_graphic) && trim(text).is_empty()
}

/// `text` in quotes for a message: escaped, so that it cannot steer a terminal, and cut short.
pub(crate) fn quoted(text: &str) -> String {
    let text = trim(text);
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first of `texts`, joined for a message.
pub(crate) fn listed(texts: impl IntoIterator<Item = String>) -> String {
    listed_up_to(60, texts)
}

/// The same with at `most` so many.
pub(crate) fn listed_up_to(most: usize, texts: impl IntoIterator<Item = String>) -> String {
    let mut texts = texts.into_iter();
    let shown = texts.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match texts.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The places of the set bits, as an iterator of known length, which `extend` needs to be fast.
#[inline(always)]
pub(crate) fn bits(mut mask: u64) -> impl Iterator<Item = u32> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros();
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// For `map_err`, where memory for more cells is refused.
pub(crate) fn too_large<E>(_: E) -> prefrank::Error {
    prefrank::Error::input("the input does not fit in memory; give fewer rows, or more memory")
}
