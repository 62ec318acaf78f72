use std::fmt;

use encoding_rs::{
    Decoder, DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16LE, X_USER_DEFINED,
};
use expression::ByteTable;

use super::problem::Problem;

/// The encoding that a connection manager declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset {
    code_page: u32,
    encoding: &'static Encoding,
    /// With one, the encoding only looks for a byte-order mark and stands each byte above ASCII
    /// in for its character.
    table: Option<ByteTable>,
}

/// A file that cannot be appended to without mixing encodings.
#[derive(Debug, thiserror::Error)]
#[error(
    "its byte-order mark says {marked}, but the connection writes {declared}; set CodePage or Unicode to match, or append to another file"
)]
pub struct OtherMark {
    marked: &'static str,
    declared: Charset,
}

/// Turns a file's bytes into text, piece by piece. A byte-order mark overrides the declaration.
pub(super) struct Decoding {
    declared: Charset,
    decoder: Decoder,
    /// Whether bytes have been seen that UTF-8 cannot have.
    is_not_utf8: bool,
    /// The start of what may be a UTF-8 character, with which the last piece ended.
    unfinished: Vec<u8>,
}

impl Charset {
    /// What SSIS calls Unicode.
    pub const UTF_16: Self = Self {
        code_page: 1200,
        encoding: &encoding_rs::UTF_16LE_INIT,
        table: None,
    };

    pub fn from_code_page(code_page: u32) -> Option<Self> {
        let table = ByteTable::of(code_page);
        let encoding = expression::encoding_of(code_page).or(table.map(|_| X_USER_DEFINED))?;
        (encoding.is_ascii_compatible() || encoding == UTF_16LE).then_some(Self {
            code_page,
            encoding,
            table,
        })
    }

    /// Refuses a file whose first bytes are the mark of another encoding.
    pub fn check_mark(self, start: &[u8]) -> Result<(), OtherMark> {
        match Encoding::for_bom(start) {
            Some((marked, _)) if marked != self.encoding => Err(OtherMark {
                marked: marked.name(),
                declared: self,
            }),
            _ => Ok(()),
        }
    }

    /// How much of a fixed width a character takes: bytes, or two-byte units in UTF-16.
    pub(super) fn width(self, character: char) -> usize {
        if self.encoding == UTF_8 {
            character.len_utf8()
        } else {
            character.len_utf16()
        }
    }

    #[inline]
    pub(super) fn width_of(self, text: &str) -> usize {
        match self.encoding == UTF_8 || text.is_ascii() {
            true => text.len(),
            false => text.chars().map(|character| self.width(character)).sum(),
        }
    }

    pub(super) fn is_double_byte(self) -> bool {
        !self.encoding.is_single_byte() && self.encoding != UTF_8 && self.encoding != UTF_16LE
    }

    /// What a new file starts with. SSIS marks UTF-16 only.
    pub(super) fn byte_order_mark(self) -> &'static [u8] {
        if self.encoding == UTF_16LE {
            &[0xFF, 0xFE]
        } else {
            &[]
        }
    }

    /// From UTF-8. Fails with the first character that the encoding lacks.
    pub(super) fn encode(self, text: Vec<u8>) -> Result<Vec<u8>, char> {
        if self.encoding == UTF_8 || (self.encoding != UTF_16LE && text.is_ascii()) {
            return Ok(text);
        }
        let (text, _) = UTF_8.decode_without_bom_handling(&text);
        if self.encoding == UTF_16LE {
            let mut units = vec![0; text.len()];
            let count = encoding_rs::mem::convert_str_to_utf16(&text, &mut units);
            let pairs: Vec<_> = units[..count].iter().map(|it| it.to_le_bytes()).collect();
            return Ok(pairs.into_flattened());
        }
        if let Some(table) = self.table {
            let mut bytes = Vec::with_capacity(text.len());
            for (ascii, other) in ascii_runs(&text) {
                bytes.extend_from_slice(ascii.as_bytes());
                bytes.extend(other.map(|own| table.byte(own).ok_or(own)).transpose()?);
            }
            return Ok(bytes);
        }
        let mut encoder = self.encoding.new_encoder();
        let room = encoder.max_buffer_length_from_utf8_without_replacement(text.len());
        let mut bytes = Vec::with_capacity(room.unwrap_or(usize::MAX));
        match encoder.encode_from_utf8_to_vec_without_replacement(&text, &mut bytes, true) {
            (EncoderResult::Unmappable(character), _) => Err(character),
            _ => Ok(bytes),
        }
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "code page {}", self.code_page)?;
        match self.table {
            Some(_) => Ok(()),
            None => write!(formatter, " ({})", self.encoding.name()),
        }
    }
}

impl Decoding {
    pub fn new(declared: Charset) -> Self {
        Self {
            declared,
            decoder: declared.encoding.new_decoder(),
            is_not_utf8: false,
            unfinished: Vec::new(),
        }
    }

    /// Appends to `text`. After a failure, `text` ends where the bad bytes begin.
    pub fn decode(&mut self, bytes: &[u8], last: bool, text: &mut String) -> Result<(), Problem> {
        let start = text.len();
        let mut rest = bytes;
        loop {
            text.reserve(rest.len() + 16);
            let (result, read) = self
                .decoder
                .decode_to_string_without_replacement(rest, text, last);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    return Err(Problem::Undecodable(self.decoder.encoding().name()));
                }
            }
        }
        if let Some(offset) = self.undeclared_utf8(bytes) {
            text.truncate(start + offset);
            return Err(Problem::UndeclaredUtf8(self.declared));
        }
        let table = self.declared.table;
        if let Some(table) = table.filter(|_| self.decoder.encoding() == X_USER_DEFINED) {
            // A stand-in is U+F700 plus its byte.
            for (ascii, stand_in) in ascii_runs(&text.split_off(start)) {
                text.push_str(ascii);
                let character = stand_in.map(|own| table.character(own as u8));
                let character = character.map(|own| own.ok_or(Problem::Undecodable("ASCII")));
                text.extend(character.transpose()?);
            }
        }
        Ok(())
    }

    /// A single-byte code page accepts any bytes, so UTF-8 would be garbled without an error.
    fn undeclared_utf8(&mut self, bytes: &[u8]) -> Option<usize> {
        if self.is_not_utf8 || !self.decoder.encoding().is_single_byte() {
            return None;
        }
        let ascii = match self.unfinished.is_empty() {
            true => Encoding::ascii_valid_up_to(bytes),
            false => 0,
        };
        let rest = [&self.unfinished, &bytes[ascii..]].concat();
        let valid = match std::str::from_utf8(&rest) {
            Ok(text) => text.len(),
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            Err(_) => {
                self.is_not_utf8 = true;
                return None;
            }
        };
        self.unfinished = rest;
        (valid > 0).then_some(ascii)
    }
}

/// Each run of ASCII, with the character that ends it.
fn ascii_runs(mut text: &str) -> impl Iterator<Item = (&str, Option<char>)> {
    std::iter::from_fn(move || {
        let (ascii, rest) = text.split_at(Encoding::ascii_valid_up_to(text.as_bytes()));
        let mut rest = rest.chars();
        let other = rest.next();
        text = rest.as_str();
        (!ascii.is_empty() || other.is_some()).then_some((ascii, other))
    })
}
