//! Words in scripts that put no spaces between them, such as Chinese, Japanese and Thai.

use unicode_segmentation::UnicodeSegmentation;

/// Whether two words of `text` touch.
pub(super) fn is_unspaced(text: &str) -> bool {
    !text.is_ascii() && pairs(text).next().is_some()
}

/// Unicode's words, and each two that touch. Without a dictionary those words are single
/// characters, and search engines index their pairs for the same reason.
pub(super) fn segments(text: &str) -> impl Iterator<Item = &str> {
    text.unicode_words().chain(pairs(text))
}

fn pairs(text: &str) -> impl Iterator<Item = &str> {
    let mut last = None;
    text.unicode_word_indices().filter_map(move |(start, word)| {
        let end = start + word.len();
        let (first, _) = last.replace((start, end)).filter(|&(_, last_end)| last_end == start)?;
        Some(&text[first..end])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_touch_are_paired() {
        let all: Vec<&str> = segments("红茶杯 300ml").collect();
        assert_eq!(all, ["红", "茶", "杯", "300ml", "红茶", "茶杯"]);
        assert!(is_unspaced("เต็นท์กันน้ำ") && is_unspaced("防水テント"));
        assert!(!is_unspaced("crème-brûlée à l'eau"));
    }
}
