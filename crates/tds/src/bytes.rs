//! The protocol's numbers and strings. Numbers are little-endian unless a caller turns them.

use encoding_rs::{Encoding, UTF_16LE};

use crate::error::{Error, Result};

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0
            .split_off(..count)
            .ok_or(Error::Malformed("it ends too soon"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A number of up to 16 bytes.
    pub fn unsigned(&mut self, width: usize) -> Result<u128> {
        let mut bytes = [0; 16];
        let low = bytes
            .get_mut(..width)
            .ok_or(Error::Malformed("a number is too wide"))?;
        low.copy_from_slice(self.take(width)?);
        Ok(u128::from_le_bytes(bytes))
    }

    pub fn text(&mut self, code_units: usize) -> Result<String> {
        decode(UTF_16LE, self.take(code_units * 2)?)
    }

    /// Text after a length of one byte.
    pub fn name(&mut self) -> Result<String> {
        let code_units = self.u8()?;
        self.text(code_units.into())
    }
}

pub fn decode(encoding: &'static Encoding, bytes: &[u8]) -> Result<String> {
    encoding
        .decode_without_bom_handling_and_without_replacement(bytes)
        .map(String::from)
        .ok_or_else(|| Error::bad_value(&format!("text that is not valid {}", encoding.name())))
}

pub fn utf16(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_utf16(&mut bytes, text);
    bytes
}

pub fn put_utf16(out: &mut Vec<u8>, text: &str) {
    // Most text is ASCII, which the compiler widens many bytes at a time.
    if text.is_ascii() {
        out.extend(text.bytes().flat_map(|byte| [byte, 0]));
    } else {
        out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    }
}

/// Writes as much of the text as `most` code units hold, after a length of `width` bytes.
pub fn put_text(out: &mut Vec<u8>, text: &str, width: usize, most: usize) {
    let mut code_units = 0;
    let past = text.char_indices().find(|(_, character)| {
        code_units += character.len_utf16();
        code_units > most
    });
    let bytes = utf16(past.map_or(text, |(end, _)| &text[..end]));
    put_unsigned(out, bytes.len() as u128 / 2, width);
    out.extend(bytes);
}

pub fn put_name(out: &mut Vec<u8>, name: &str) {
    put_text(out, name, 1, u8::MAX.into());
}

pub fn put_unsigned(out: &mut Vec<u8>, number: u128, width: usize) {
    out.extend(number.to_le_bytes().iter().take(width));
}

/// Writes the bytes after a length of `width` bytes.
pub fn put_counted(out: &mut Vec<u8>, bytes: &[u8], width: usize) {
    put_unsigned(out, bytes.len() as u128, width);
    out.extend_from_slice(bytes);
}
