//! Rows as they came, so that another thread can decode them.

use super::packets::Wire;
use super::types::{Column, Framing};
use crate::{Error, Result};

const NULL: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Rows {
    pub count: usize,
    /// For each column, its values one after another, each behind its length. See [`cells`].
    pub columns: Vec<Vec<u8>>,
}

/// The values in one of [`Rows::columns`], for [`super::WireType::read`]. NULL is `None`.
pub fn cells(mut column: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    std::iter::from_fn(move || {
        let (length, rest) = column.split_first_chunk()?;
        column = rest;
        match u32::from_le_bytes(*length) {
            NULL => Some(None),
            length => column.split_off(..length as usize).map(Some),
        }
    })
}

impl Rows {
    pub fn from_columns(columns: Vec<Vec<u8>>) -> Self {
        let count = columns.first().map_or(0, |column| cells(column).count());
        Self { count, columns }
    }

    /// Returns the bytes that the row takes. `nulls` has a bit for each value that is left out.
    pub(super) fn read(
        &mut self,
        wire: &mut Wire,
        columns: &[Column],
        nulls: &[u8],
    ) -> Result<usize> {
        self.columns.resize_with(columns.len(), Vec::new);
        let mut size = 0;
        for (index, (column, out)) in columns.iter().zip(&mut self.columns).enumerate() {
            let before = out.len();
            match nulls.get(index / 8) {
                Some(bits) if bits >> (index % 8) & 1 == 1 => out.extend(NULL.to_le_bytes()),
                _ => read_cell(wire, column.framing, out)?,
            }
            size += out.len() - before;
        }
        self.count += 1;
        Ok(size)
    }
}

#[inline]
pub(super) fn read_cell(wire: &mut Wire, framing: Framing, out: &mut Vec<u8>) -> Result<()> {
    const TIMESTAMP_BYTES: usize = 8;
    let unless = |null: u32, length: u32| if length == null { NULL } else { length };
    let length = match framing {
        Framing::Bare(length) => length.into(),
        Framing::Byte => unless(0, wire.u8()?.into()),
        Framing::Short => unless(0xFFFF, wire.u16()?.into()),
        Framing::Long => unless(0, wire.u32()?),
        Framing::TextPointer => match wire.u8()? {
            0 => NULL,
            pointer => {
                wire.bytes(usize::from(pointer) + TIMESTAMP_BYTES)?;
                wire.u32()?
            }
        },
        Framing::Chunks | Framing::Document if wire.array()? == [0xFF; 8] => NULL,
        Framing::Chunks | Framing::Document => return read_chunks(wire, framing, out),
    };
    out.extend(length.to_le_bytes());
    match length {
        NULL => Ok(()),
        length => wire.append(length as usize, out),
    }
}

fn read_chunks(wire: &mut Wire, framing: Framing, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.extend([0; 4]);
    let mut total = 0_u32;
    while let chunk @ 1.. = wire.u32()? {
        total = total.saturating_add(chunk);
        if total > i32::MAX.cast_unsigned() {
            return Err(Error::Protocol("a value is longer than 2 GiB".to_owned()));
        }
        wire.append(chunk as usize, out)?;
    }
    if framing == Framing::Document && out[start + 4..].starts_with(b"\xFF\xFE") {
        out.drain(start + 4..start + 6);
        total -= 2;
    }
    out[start..start + 4].copy_from_slice(&total.to_le_bytes());
    Ok(())
}
