//! JSON Lines: one object a line. Numbers keep their own digits, so long ids stay whole.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use prefrank::{Error, Result};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::batch::LISTS;
use super::blocks::{Block, Blocks};
use super::pipeline::{self, Sink};
use super::{Batch, Cells, Head, Lines, MAX_COLUMNS, Origin, Spelling, Work};
use crate::cell::trim;

/// Deeper objects are not looked into.
const MAX_DEPTH: usize = 8;
/// Objects that are keyed by ids bring new keys without end, and the later ones are no columns.
const MAX_NESTED_KEYS: usize = 5000;

/// Whether `text` begins as JSON does, perhaps after comments that JSON does not allow.
pub(super) fn begins(text: &[u8]) -> bool {
    let is_remark = |line: &&[u8]| line.is_empty() || b"#/`".contains(&line[0]);
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).skip_while(is_remark);
    let mut marks = lines.flatten().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        [marks.next(), marks.next()],
        [Some(b'{'), Some(b'"' | b'}')] | [Some(b'['), Some(b'{')]
    )
}

/// Every key that any line has, in the order met. A line may leave out any of them. The keys of a
/// nested object stand in its place, as in `item.id`.
pub(super) fn keys(mut blocks: Blocks) -> Result<Vec<String>> {
    struct Key {
        name: String,
        nested: bool,
        filled: bool,
    }
    let origin = blocks.origin.clone();
    let of_block = |(mut block, ()): (Block, ())| {
        let (mut places, mut keys) = (HashMap::<String, usize>::new(), Vec::<Key>::new());
        for (line, object) in objects(&mut block, &origin)? {
            let mut at = 0;
            let mut note = |key: &str, value: &str, nested| {
                if !is_object(value) {
                    if keys.get(at).is_none_or(|usual| usual.name != key) {
                        at = places.get(key).copied().unwrap_or_else(|| {
                            places.insert(key.into(), keys.len());
                            keys.push(Key { name: key.into(), nested, filled: false });
                            keys.len() - 1
                        });
                    }
                    keys[at].filled |= value != "null";
                    at += 1;
                }
                true
            };
            leaves(object, &mut String::new(), 0, &mut note).map_err(faulty(line, &origin))?;
        }
        Ok(keys)
    };
    let (mut seen, mut all, mut room) =
        (HashMap::<String, bool>::new(), Vec::new(), MAX_NESTED_KEYS);
    pipeline::run(|| blocks.next(cut), of_block, &mut |keys: Vec<Key>| {
        for Key { name, nested, filled } in keys {
            if let Some(earlier) = seen.get_mut(&name) {
                *earlier |= filled;
            } else if !nested || room > 0 {
                room -= usize::from(nested);
                seen.insert(name.clone(), filled);
                all.push(name);
            }
        }
        if all.len() > MAX_COLUMNS {
            return Err(origin.error(format!("it has over {MAX_COLUMNS} keys, the limit")));
        }
        Ok(())
    })?;
    // A null where other lines have an object is no column.
    let outer: HashSet<&str> =
        seen.keys().flat_map(|key| key.match_indices('.').map(|(at, _)| &key[..at])).collect();
    all.retain(|key| seen[key] || !outer.contains(&**key));
    Ok(all)
}

pub(super) fn scan<T: Send>(
    mut blocks: Blocks,
    head: &Head,
    wanted: &[usize],
    work: Work<T>,
    sink: Sink<T>,
) -> Result<()> {
    let names = &head.names[..head.stored()];
    let columns: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let wants_nested = wanted.iter().any(|&column| names[column].contains('.'));
    let read = |(mut block, ()): (Block, ())| {
        let mut lines = Lines::default();
        let mut rows = Rows { objects: Vec::new(), values: vec![None; names.len()] };
        wanted.iter().for_each(|&column| rows.values[column] = Some(Vec::new()));
        for (line, object) in objects(&mut block, &head.origin)? {
            let (row, mut at) = (rows.objects.len(), 0);
            lines.note(row, line);
            rows.objects.push(object);
            leaves(object, &mut String::new(), 0, &mut |key, value, _| {
                let usual = names.get(at).filter(|name| *name == key).map(|_| at);
                let column = usual.or_else(|| columns.get(key).copied());
                if let Some(values) = column.and_then(|column| rows.values[column].as_mut()) {
                    values.resize(row, "null");
                    values.push(value);
                }
                at = column.map_or(at, |column| column + 1);
                wants_nested
            })
            .map_err(faulty(line, &head.origin))?;
        }
        work(&Batch { head, cells: &rows, lines: &lines, last: false })
    };
    pipeline::run(|| blocks.next(cut), read, sink)
}

fn cut(blocks: &Blocks) -> Result<(usize, ())> {
    Ok((blocks.whole_lines(), ()))
}

fn objects<'a>(
    block: &'a mut Block,
    origin: &Origin,
) -> Result<impl Iterator<Item = (u64, &'a str)>> {
    blank_nans(&mut block.bytes);
    let lines = block.text(origin)?.split(char::from(block.bytes[block.bytes.len() - 1]));
    Ok((block.line..).zip(lines.map(trim)).filter(|(_, line)| !line.is_empty()))
}

/// Python writes a missing number as a bare `NaN`, which is not JSON. It becomes an empty text.
fn blank_nans(bytes: &mut [u8]) {
    if memchr::memmem::find(bytes, b"NaN").is_none() {
        return;
    }
    let (mut at, mut in_text) = (0, false);
    while at < bytes.len() {
        match bytes[at..] {
            [b'"', ..] => in_text = !in_text,
            [b'\\', ..] => at += 1,
            [b'N', b'a', b'N', ..] if !in_text => bytes[at..at + 3].copy_from_slice(b" \"\""),
            _ => {}
        }
        at += 1;
    }
}

fn is_object(value: &str) -> bool {
    value.starts_with('{')
}

/// Calls `each` with the dotted keys of `object`, their values as written, and whether they are
/// nested. It says whether to look into a value that is an object.
fn leaves<'a>(
    object: &'a str,
    path: &mut String,
    depth: usize,
    each: &mut impl FnMut(&str, &'a str, bool) -> bool,
) -> serde_json::Result<()> {
    let (start, mut inner) = (path.len(), Ok(()));
    fields(object, |key, value| {
        let looks = if depth == 0 {
            each(key, value, false)
        } else {
            path.truncate(start);
            path.push_str(key);
            each(path, value, true)
        };
        if looks && is_object(value) && depth < MAX_DEPTH && inner.is_ok() {
            path.truncate(start);
            path.extend([key, "."]);
            inner = leaves(value, path, depth + 1, each);
        }
    })?;
    inner
}

/// Calls `each` with the keys of `object` and their values, as written.
fn fields<'a>(object: &'a str, each: impl FnMut(&str, &'a str)) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
    struct Fields<F>(F);

    impl<'a, F: FnMut(&str, &'a str)> Visitor<'a> for Fields<F> {
        type Value = ();

        fn expecting(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
            text.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
            while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
                self.0(&key, value.get());
            }
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(object);
    parser.deserialize_map(Fields(each)).and_then(|()| parser.end())
}

fn faulty(line: u64, origin: &Origin) -> impl FnOnce(serde_json::Error) -> Error {
    move |error| {
        let error = match error.classify() {
            Category::Eof => "the object is cut short".into(),
            Category::Data => "this is no object".into(),
            _ => format!("the JSON has a mistake at character {}", error.column()),
        };
        let cure = "give JSON Lines, with one whole object a line, or an array of objects";
        origin.line_error(line, format!("{error}; {cure}"))
    }
}

struct Rows<'a> {
    objects: Vec<&'a str>,
    /// The JSON text in each wanted column, up to the last row that has its key.
    values: Vec<Option<Vec<&'a str>>>,
}

impl Cells for Rows<'_> {
    fn rows(&self) -> usize {
        self.objects.len()
    }

    fn texts<'a>(&'a self, column: usize, scratch: &'a mut String) -> Result<Vec<&'a str>, String> {
        let values = self.values[column].iter().flatten().copied().chain(std::iter::repeat("null"));
        let mut texts = Spelling::new(self.rows(), scratch);
        for value in values.take(self.rows()) {
            if value.starts_with('[') {
                let tags: Vec<&RawValue> = serde_json::from_str(value).map_err(unreadable)?;
                let tags =
                    tags.iter().map(|tag| scalar(tag.get())).collect::<Result<Vec<_>, _>>()?;
                texts.spell(|text| text.push_str(&tags.join("|")));
                continue;
            }
            match scalar(value)? {
                Cow::Borrowed(cell) => texts.borrow(cell),
                Cow::Owned(cell) => texts.spell(|text| text.push_str(&cell)),
            }
        }
        Ok(texts.finish())
    }

    fn check_ids(&self, column: usize) -> Result<(), &'static str> {
        let mut values = self.values[column].iter().flatten();
        if values.any(|value| value.starts_with('[')) { Err(LISTS) } else { Ok(()) }
    }

    fn objects(&self) -> Option<&[&str]> {
        Some(&self.objects)
    }
}

fn scalar(value: &str) -> Result<Cow<'_, str>, String> {
    Ok(match value.strip_prefix('"') {
        Some(_) if value.contains('\\') => {
            Cow::Owned(serde_json::from_str(value).map_err(unreadable)?)
        }
        Some(rest) => Cow::Borrowed(&rest[..rest.len() - 1]),
        None if is_object(value) => {
            return Err(
                "holds objects; name a field inside, as in item.id, or give each a row".into()
            );
        }
        None => Cow::Borrowed(if value == "null" { "" } else { value }),
    })
}

fn unreadable(error: serde_json::Error) -> String {
    format!("holds a value that cannot be read: {error}")
}
