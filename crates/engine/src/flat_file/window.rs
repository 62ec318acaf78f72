use std::io::Read;

use expression::SharedText;

use super::charset::Decoding;
use super::layout::MAX_ROW_BYTES;
use super::problem::Problem;
use super::{Layout, ReadError};

const PAGE_BYTES: usize = 4096;

/// The decoded text that has not been scanned yet.
pub(super) struct Window<R> {
    input: R,
    piece_bytes: usize,
    bytes: Vec<u8>,
    decoding: Decoding,
    pub text: SharedText,
    pub position: usize,
    pub complete: bool,
    /// Why decoding stopped. The text then ends with a stand-in for the bad bytes, so that the
    /// scanner finds their row and column.
    pub fault: Option<Problem>,
}

impl<R: Read> Window<R> {
    pub fn new(input: R, layout: &Layout, piece_bytes: usize) -> Self {
        Self {
            input,
            piece_bytes,
            bytes: Vec::new(),
            decoding: Decoding::new(layout.charset),
            text: SharedText::default(),
            position: 0,
            complete: false,
            fault: None,
        }
    }

    /// Adds the next piece of the file to the unread text.
    pub fn advance(&mut self) -> Result<(), ReadError> {
        let unread = &self.text[self.position..];
        // Doubling keeps the work on a long row linear, though each try scans it from its start.
        let doubled = unread.len().min(MAX_ROW_BYTES.saturating_sub(unread.len()));
        let wanted = self.piece_bytes.max(doubled);
        self.bytes.clear();
        self.bytes.reserve(PAGE_BYTES + wanted);
        // A large allocation begins 16 bytes into a page. Some AMD processors copy from the
        // system's cache several times slower to there than to the page's start.
        let start = self.bytes.as_ptr().addr().wrapping_neg() % PAGE_BYTES;
        self.bytes.resize(start, 0);
        let mut piece = self.input.by_ref().take(wanted as u64);
        self.complete = piece.read_to_end(&mut self.bytes).map_err(ReadError::Io)? < wanted;
        let bytes = &self.bytes[start..];
        let mut text = String::with_capacity(unread.len() + bytes.len() + 16);
        text.push_str(unread);
        if let Err(fault) = self.decoding.decode(bytes, self.complete, &mut text) {
            text.push(char::REPLACEMENT_CHARACTER);
            (self.fault, self.complete) = (Some(fault), true);
        }
        (self.text, self.position) = (text.into(), 0);
        Ok(())
    }
}
