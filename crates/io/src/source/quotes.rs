//! Two stray quotes make one valid cell of all the rows between them.

/// Whether `text`, which quotes made one row of so many `columns`, is in truth a row a line.
pub(super) fn swallow_rows(text: &str, delimiter: u8, columns: usize) -> bool {
    let delimiter = char::from(delimiter);
    // Prose has commas too, but it does not begin as the table's rows do.
    let shape = |line: &str| {
        let (first, rest) = line.split_once(delimiter).unwrap_or((line, ""));
        let has = |test: fn(char) -> bool| first.trim().contains(test);
        let looks = [has(|c| c.is_ascii_digit()), has(|c| c == ' '), rest.starts_with(' ')];
        (line.matches(delimiter).count() + 1, (delimiter != '\t').then_some(looks))
    };
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
    let Some((_, looks)) = lines.next().map(shape) else { return false };
    let alike: Vec<bool> = lines.map(|line| shape(line) == (columns, looks)).collect();
    let rows = alike.iter().filter(|&&alike| alike).count();
    // Where two cells make a row, one line is too little to tell by.
    columns > 1 && rows * (columns - 1) > 1 && 2 * rows > alike.len()
}
