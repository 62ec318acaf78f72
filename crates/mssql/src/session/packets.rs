//! Messages in both directions, as the packets that carry them.

use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::blocking::Waiter;
use crate::transport::{HEADER_BYTES, LAST_PACKET, Stream, header};
use crate::{Error, Result, Until};

/// More than the largest packet.
const BUFFER_BYTES: usize = 128 << 10;
const ATTENTION: u8 = 0x06;
const RESET_FIRST: u8 = 0x08;
const CANCEL_WITHIN: Duration = Duration::from_secs(1);

pub struct Wire {
    stream: Stream,
    waiter: Waiter,
    pub until: Until,
    /// How long any one wait may last.
    pub patience: Option<Duration>,
    pub packet_bytes: usize,
    /// The next request has the server first put the session back as it was after its login.
    pub resets: bool,
    input: Vec<u8>,
    /// What is unread of the current packet lies between `at` and `end`.
    at: usize,
    end: usize,
    filled: usize,
    is_last_packet: bool,
    /// Whole packets, and then the one that is being filled, from `open_packet`.
    output: Vec<u8>,
    open_packet: usize,
    kind: u8,
    number: u8,
}

impl Wire {
    /// `heard` is read before the stream.
    pub fn new(stream: Stream, waiter: Waiter, until: Until, mut heard: Vec<u8>) -> Self {
        let filled = heard.len();
        heard.resize(BUFFER_BYTES.max(filled), 0);
        Self {
            stream,
            waiter,
            until,
            patience: None,
            packet_bytes: 4096,
            resets: false,
            input: heard,
            at: 0,
            end: 0,
            filled,
            is_last_packet: true,
            output: Vec::new(),
            open_packet: 0,
            kind: 0,
            number: 0,
        }
    }

    pub fn begin(&mut self, kind: u8) {
        self.output = vec![0; HEADER_BYTES];
        (self.kind, self.number, self.open_packet) = (kind, 0, 0);
    }

    pub fn is_sending(&self) -> bool {
        !self.output.is_empty()
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        loop {
            let room = self.open_packet + self.packet_bytes - self.output.len();
            let Some((part, rest)) = bytes.split_at_checked(room).filter(|_| bytes.len() > room)
            else {
                self.output.extend_from_slice(bytes);
                return Ok(());
            };
            self.output.extend_from_slice(part);
            self.seal(0);
            if self.output.len() >= BUFFER_BYTES {
                self.flush()?;
            }
            self.open_packet = self.output.len();
            self.output.extend([0; HEADER_BYTES]);
            bytes = rest;
        }
    }

    /// Ends the message, and expects an answer.
    pub fn end(&mut self) -> Result<()> {
        self.seal(LAST_PACKET);
        self.flush()?;
        self.is_last_packet = false;
        Ok(())
    }

    fn seal(&mut self, mut status: u8) {
        if std::mem::take(&mut self.resets) {
            status |= RESET_FIRST;
        }
        self.number = self.number.wrapping_add(1);
        let (head, payload) = self.output[self.open_packet..].split_at_mut(HEADER_BYTES);
        head.copy_from_slice(&header(self.kind, status, self.number, payload.len()));
    }

    fn flush(&mut self) -> Result<()> {
        self.waiter.wait(&self.limit(), async {
            // One TLS record to a packet, as Microsoft's drivers send them.
            for packet in self.output.chunks(self.packet_bytes) {
                self.stream.write_all(packet).await.map_err(lost)?;
            }
            self.stream.flush().await.map_err(lost)
        })?;
        self.output.clear();
        Ok(())
    }

    fn limit(&self) -> Until {
        let patience = self.patience.map(|patience| Instant::now() + patience);
        Until {
            deadline: patience.into_iter().chain(self.until.deadline).min(),
            stopped: self.until.stopped.clone(),
        }
    }

    /// Goes on to a further message that has already arrived, if there is one.
    pub fn next_message(&mut self) -> bool {
        self.is_last_packet = self.end == self.filled;
        !self.is_last_packet
    }

    /// Whether the whole answer has been read.
    #[inline]
    pub fn is_finished(&mut self) -> Result<bool> {
        while self.at == self.end && !self.is_last_packet {
            self.next_packet()?;
        }
        Ok(self.at == self.end)
    }

    pub fn is_idle(&self) -> bool {
        self.at == self.end && self.is_last_packet && !self.is_sending()
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        if let Some(bytes) = self.input[self.at..self.end].first_chunk() {
            self.at += N;
            return Ok(*bytes);
        }
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.bytes(N)?);
        Ok(bytes)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(count, &mut bytes)?;
        Ok(bytes)
    }

    /// Text that follows a byte with its length.
    pub fn short_text(&mut self) -> Result<String> {
        let units = self.u8()?;
        self.text(units.into())
    }

    pub fn long_text(&mut self) -> Result<String> {
        let units = self.u16()?;
        self.text(units.into())
    }

    fn text(&mut self, units: usize) -> Result<String> {
        let bytes = self.bytes(2 * units)?;
        let (text, _) = encoding_rs::UTF_16LE.decode_without_bom_handling(&bytes);
        Ok(text.into_owned())
    }

    #[inline]
    pub fn append(&mut self, mut count: usize, bytes: &mut Vec<u8>) -> Result<()> {
        loop {
            let part = count.min(self.end - self.at);
            bytes.extend_from_slice(&self.input[self.at..self.at + part]);
            self.at += part;
            count -= part;
            if count == 0 {
                return Ok(());
            }
            if self.is_last_packet {
                return Err(Error::Protocol("it ends too soon".to_owned()));
            }
            self.next_packet()?;
        }
    }

    /// The current packet must have been read to its end.
    fn next_packet(&mut self) -> Result<()> {
        self.await_bytes(HEADER_BYTES)?;
        let head = &self.input[self.at..];
        let (status, length) = (head[1], usize::from(u16::from_be_bytes([head[2], head[3]])));
        if length < HEADER_BYTES {
            return Err(Error::Protocol("a packet is too short".to_owned()));
        }
        self.await_bytes(length)?;
        (self.at, self.end) = (self.at + HEADER_BYTES, self.at + length);
        self.is_last_packet = status & LAST_PACKET != 0;
        Ok(())
    }

    fn await_bytes(&mut self, count: usize) -> Result<()> {
        while self.filled - self.at < count {
            self.input.copy_within(self.at..self.filled, 0);
            (self.filled, self.at, self.end) = (self.filled - self.at, 0, 0);
            let limit = self.limit();
            let read = self.stream.read(&mut self.input[self.filled..]);
            match (self.waiter).wait(&limit, async { read.await.map_err(lost) })? {
                0 => return Err(Error::Lost("the server closed it".to_owned())),
                read => self.filled += read,
            }
        }
        Ok(())
    }

    /// Has the server give the request up, and drops whatever it had sent.
    pub fn cancel(&mut self) -> Result<()> {
        const DONE_BYTES: usize = 13;
        const ACKNOWLEDGES: u8 = 0x20;
        let until = std::mem::replace(&mut self.until, Until::after(CANCEL_WITHIN));
        self.at = self.end;
        self.begin(ATTENTION);
        self.end()?;
        let mut tail = Vec::new();
        loop {
            self.next_packet()?;
            self.append(self.end - self.at, &mut tail)?;
            tail.drain(..tail.len().saturating_sub(DONE_BYTES));
            let acknowledged = matches!(tail[..], [0xFD, status, ..] if status & ACKNOWLEDGES != 0);
            if self.is_last_packet && acknowledged {
                self.until = until;
                return Ok(());
            }
        }
    }
}

fn lost(error: std::io::Error) -> Error {
    Error::Lost(error.to_string())
}
