//! A stream of text, cut into blocks of whole rows.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use prefrank::{Error, Result, message};

use super::{MAX_ROW_BYTES, Origin};

/// Small enough that a block and what is made of it stay in a core's cache.
const BLOCK_BYTES: usize = 128 << 10;

/// The record separator, which no text holds.
pub(super) const STAND_IN: u8 = 0x1E;

pub(crate) type Stream = Box<dyn Read + Send>;

/// `bytes` as UTF-8, from the encoding that a byte-order mark or else the user names.
pub(super) fn decoded(bytes: Stream, encoding: Option<&str>) -> Result<Stream> {
    let known = |name: &str| {
        Encoding::for_label_no_replacement(name.replace("latin-", "latin").as_bytes()).ok_or_else(
            || {
                Error::Usage(message!(
                    [encoding],
                    " {name:?} is not known; try windows-1252, utf-16le, shift_jis or gbk"
                ))
            },
        )
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    let encoding = encoding.map(known).transpose()?.filter(|&known| known != encoding_rs::UTF_8);
    // With `utf8_passthru`, a UTF-8 mark would not overrule the named encoding.
    decoder.encoding(encoding).bom_override(true).utf8_passthru(encoding.is_none()).strip_bom(true);
    Ok(Box::new(decoder.build(bytes)))
}

/// Reads a small text, such as settings: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let (file, mut text) = (File::open(path).map_err(Error::at(path))?, String::new());
    let mut bytes = decoded(Box::new(file), None)?.take(MAX_ROW_BYTES as u64 + 1);
    bytes.read_to_string(&mut text).map_err(Error::at(path))?;
    if text.len() > MAX_ROW_BYTES {
        let (path, limit) = (path.display(), MAX_ROW_BYTES >> 20);
        return Err(Error::input(format!("{path}: it is over {limit} MiB, the limit")));
    }
    Ok(text)
}

pub(super) struct Blocks {
    stream: Stream,
    pub(super) origin: Origin,
    /// What has been read and not yet handed on. It begins a row.
    pub(super) pending: Vec<u8>,
    pub(super) ended: bool,
    /// The line on which `pending` begins.
    pub(super) line: u64,
    pub(super) newline: u8,
    /// A delimiter of several characters, each of which becomes [`STAND_IN`].
    long_delimiter: Option<String>,
    /// Whether a decoder of the user's choice may have put U+FFFD for bytes that it did not know.
    transcoded: bool,
}

pub(super) struct Block {
    /// Whole rows, the last one ended too.
    pub(super) bytes: Vec<u8>,
    pub(super) line: u64,
    pub(super) last: bool,
    newline: u8,
    transcoded: bool,
}

impl Blocks {
    pub(super) fn new(stream: Stream, origin: Origin, transcoded: bool) -> Result<Self> {
        let (pending, newline) = (Vec::new(), b'\n');
        let mut blocks = Self {
            stream,
            origin,
            pending,
            ended: false,
            line: 1,
            newline,
            long_delimiter: None,
            transcoded,
        };
        blocks.read_more()?;
        let count = |byte| memchr::memchr_iter(byte, &blocks.pending).count();
        if count(b'\r') > 2 * count(b'\n') {
            blocks.newline = b'\r';
        }
        Ok(blocks)
    }

    /// Adds to `pending`. It doubles, so a long row is scanned a bounded number of times over.
    pub(super) fn read_more(&mut self) -> Result<()> {
        if self.pending.len() > MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            let problem = format!("the row is over {limit} MiB, the limit; is a quote left open?");
            return Err(self.origin.line_error(self.line, problem));
        }
        let wanted =
            self.pending.len().min(MAX_ROW_BYTES + 1 - self.pending.len()).max(BLOCK_BYTES);
        self.pending.reserve(wanted + 1);
        let read = self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.ended =
            read.map_err(|cause| self.origin.error(format!("cannot be read: {cause}")))? < wanted;
        if let Some(long) = &self.long_delimiter {
            self.pending = shortened(&self.pending, long);
        }
        Ok(())
    }

    /// From here on, gives [`STAND_IN`] for a `long` delimiter.
    pub(super) fn shorten(&mut self, long: &str) {
        self.pending = shortened(&self.pending, long);
        self.long_delimiter = Some(long.into());
    }

    /// Up to so many of the next lines again.
    pub(super) fn start(&self, lines: usize) -> Self {
        let ends = memchr::memchr_iter(self.newline, &self.pending).map(|at| at + 1);
        let end = ends.chain(self.ended.then_some(self.pending.len())).take(lines).last();
        Self {
            stream: Box::new(std::io::empty()),
            origin: self.origin.clone(),
            pending: self.pending[..end.unwrap_or(0)].to_vec(),
            ended: true,
            long_delimiter: None,
            ..*self
        }
    }

    /// The next block. `cut` says how many of the pending bytes are whole rows, and may add what
    /// it learnt on the way.
    pub(super) fn next<T>(
        &mut self,
        cut: impl Fn(&Self) -> Result<(usize, T)>,
    ) -> Result<Option<(Block, T)>> {
        if !self.ended && self.pending.len() < BLOCK_BYTES {
            self.read_more()?;
        }
        loop {
            if self.ended && self.pending.last().is_some_and(|&last| last != self.newline) {
                self.pending.push(self.newline);
            }
            let (end, learnt) = cut(self)?;
            if end > 0 {
                return Ok(Some((self.take(end), learnt)));
            } else if !self.ended {
                self.read_more()?;
            } else if self.pending.is_empty() {
                return Ok(None);
            } else {
                return Err(self
                    .origin
                    .line_error(self.line, "a quote is opened and never closed"));
            }
        }
    }

    /// The length of the pending bytes that are whole lines.
    pub(super) fn whole_lines(&self) -> usize {
        memchr::memrchr(self.newline, &self.pending).map_or(0, |at| at + 1)
    }

    /// All that has not been handed on.
    pub(super) fn into_rest(self) -> impl Read {
        std::io::Cursor::new(self.pending).chain(self.stream)
    }

    pub(super) fn take(&mut self, end: usize) -> Block {
        let rest = self.pending.split_off(end);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let Self { line, newline, transcoded, .. } = *self;
        self.line += memchr::memchr_iter(newline, &bytes).count() as u64;
        Block { bytes, line, last: self.ended && self.pending.is_empty(), newline, transcoded }
    }
}

/// `text` with [`STAND_IN`] for each `long` delimiter.
pub(super) fn shortened(text: &[u8], long: &str) -> Vec<u8> {
    let (mut short, mut done) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, long) {
        short.extend_from_slice(&text[done..at]);
        short.push(STAND_IN);
        done = at + long.len();
    }
    short.extend_from_slice(&text[done..]);
    short
}

impl Block {
    pub(super) fn text(&self, origin: &Origin) -> Result<&str> {
        let (at, problem) = match simdutf8::compat::from_utf8(&self.bytes) {
            Ok(text) => match self.transcoded.then(|| text.find('\u{fffd}')).flatten() {
                None => return Ok(text),
                Some(at) => (
                    at,
                    message!("the text is not in the encoding given; try another ", [encoding]),
                ),
            },
            Err(error) => (
                error.valid_up_to(),
                message!(
                    "the text is not UTF-8; name its encoding, as in ",
                    [encoding],
                    " windows-1252"
                ),
            ),
        };
        let lines = memchr::memchr_iter(self.newline, &self.bytes[..at]).count();
        Err(origin.line_error(self.line + lines as u64, problem))
    }
}
