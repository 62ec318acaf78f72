//! The packets that carry every message.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::error::{Error, Result};

pub const HEADER_BYTES: usize = 8;
/// Until the login settles another.
pub const DEFAULT_SIZE: usize = 4096;

pub mod kind {
    pub const BATCH: u8 = 0x01;
    pub const RPC: u8 = 0x03;
    pub const RESPONSE: u8 = 0x04;
    pub const ATTENTION: u8 = 0x06;
    pub const BULK_LOAD: u8 = 0x07;
    pub const TRANSACTION: u8 = 0x0E;
    pub const LOGIN: u8 = 0x10;
    pub const SSPI: u8 = 0x11;
    pub const PRELOGIN: u8 = 0x12;
}

pub mod status {
    pub const LAST: u8 = 0x01;
    /// The client gave the message up while sending it.
    pub const IGNORE: u8 = 0x02;
    pub const RESET: u8 = 0x08;
    pub const RESET_KEEPING_TRANSACTION: u8 = 0x10;
}

#[derive(Clone, Copy)]
pub struct Header {
    pub kind: u8,
    pub status: u8,
}

impl Header {
    pub fn has(self, status: u8) -> bool {
        self.status & status != 0
    }
}

/// Appends one packet's payload.
pub async fn read(stream: &mut (impl AsyncRead + Unpin), payload: &mut Vec<u8>) -> Result<Header> {
    let mut header = [0; HEADER_BYTES];
    stream.read_exact(&mut header).await?;
    let [kind, status, high, low, ..] = header;
    if kind > kind::PRELOGIN {
        return Err(Error::Malformed("a packet is of no known kind"));
    }
    let length = usize::from(u16::from_be_bytes([high, low]))
        .checked_sub(HEADER_BYTES)
        .ok_or(Error::Malformed("a packet is shorter than its header"))?;
    let start = payload.len();
    payload.resize(start + length, 0);
    stream.read_exact(&mut payload[start..]).await?;
    Ok(Header { kind, status })
}

/// A message from before the login, and its kind.
pub async fn read_small(stream: &mut (impl AsyncRead + Unpin)) -> Result<(u8, Vec<u8>)> {
    /// The most that the protocol allows a login.
    const MOST_BYTES: usize = 128 << 10;
    let mut payload = Vec::new();
    loop {
        let header = read(stream, &mut payload).await?;
        if payload.len() >= MOST_BYTES {
            return Err(Error::Malformed("it is too long for a login"));
        }
        if header.has(status::LAST) {
            return Ok((header.kind, payload));
        }
    }
}

pub fn frame(header: Header, number: u8, payload: &[u8]) -> Vec<u8> {
    let [high, low] = ((HEADER_BYTES + payload.len()) as u16).to_be_bytes();
    [
        &[header.kind, header.status, high, low, 0, 0, number, 0],
        payload,
    ]
    .concat()
}

/// Sends a whole message in packets of the default size.
pub async fn write(stream: &mut (impl AsyncWrite + Unpin), kind: u8, payload: &[u8]) -> Result<()> {
    let mut parts = payload.chunks(DEFAULT_SIZE - HEADER_BYTES).enumerate();
    while let Some((index, part)) = parts.next() {
        let status = if parts.len() == 0 { status::LAST } else { 0 };
        stream
            .write_all(&frame(Header { kind, status }, (index + 1) as u8, part))
            .await?;
    }
    Ok(stream.flush().await?)
}
