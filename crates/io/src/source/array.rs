//! A JSON array of objects, as JSON Lines. It streams, so the limit on a row holds here too.

use std::io::{self, Read};

use super::blocks::Stream;

/// Blanks the array's own brackets and all line breaks, and ends a line at each of its commas.
pub(super) struct ArrayAsLines {
    text: Stream,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl ArrayAsLines {
    pub(super) fn new(text: Stream) -> Self {
        Self { text, depth: 0, in_string: false, escaped: false }
    }

    fn translate(&mut self, byte: u8) -> u8 {
        match byte {
            _ if std::mem::take(&mut self.escaped) => {}
            b'\\' => self.escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'\n' | b'\r' => return b' ',
            b',' if self.depth == 1 => return b'\n',
            b'[' | b'{' => {
                self.depth += 1;
                if (byte, self.depth) == (b'[', 1) {
                    return b' ';
                }
            }
            b']' | b'}' if self.depth > 0 => {
                self.depth -= 1;
                if (byte, self.depth) == (b']', 0) {
                    return b'\n';
                }
            }
            _ => {}
        }
        byte
    }
}

impl Read for ArrayAsLines {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(bytes)?;
        if length == 0 && !bytes.is_empty() && self.depth > 0 {
            return Err(io::Error::other("the JSON array is cut short"));
        }
        bytes[..length].iter_mut().for_each(|byte| *byte = self.translate(*byte));
        Ok(length)
    }
}
