//! The tokens of an answer.

use std::sync::Arc;

use encoding_rs::UTF_16LE;

use super::collation::Collation;
use super::packets::Wire;
use super::repeated::Signature;
use super::rows::{self, Rows};
use super::types::{Column, Framing};
use crate::{Error, Result, ServerMessage};

/// A procedure can print without end.
const MOST_REMARKS: usize = 10_000;
const MOST_ERROR_BYTES: usize = 8 << 10;

pub(super) mod token {
    pub const STATUS: u8 = 0x79;
    pub const COLUMNS: u8 = 0x81;
    pub const ERROR: u8 = 0xAA;
    pub const REMARK: u8 = 0xAB;
    pub const OUTPUT: u8 = 0xAC;
    pub const FEATURES: u8 = 0xAE;
    pub const ROW: u8 = 0xD1;
    pub const SPARSE_ROW: u8 = 0xD2;
    pub const CHANGE: u8 = 0xE3;
    pub const DONE: u8 = 0xFD;
    pub const DONE_WITH_CALL: u8 = 0xFE;
    /// Table names, column details, order, the login's acknowledgement and SSPI's turn.
    pub const SKIPPED: [u8; 5] = [0xA4, 0xA5, 0xA9, 0xAD, 0xED];
}

/// What a request gave besides rows.
#[derive(Debug, Default)]
pub struct Reply {
    /// Each with the parameter's name, and a column of one value for [`super::cells`].
    pub outputs: Vec<(Column, Vec<u8>)>,
    pub return_status: Option<i32>,
    /// By the last statement that gave a count.
    pub rows_affected: Option<u64>,
}

/// What the server has said so far.
#[derive(Default)]
pub(super) struct Answer {
    /// Of the result set that is being read.
    pub columns: Option<Arc<[Column]>>,
    /// A result set that began without the last one being closed, and has not been announced.
    pub is_new: bool,
    pub reply: Reply,
    /// The first error, with the words of those that followed.
    pub error: Option<Box<ServerMessage>>,
    pub remarks: Vec<ServerMessage>,
    pub remarks_dropped: u64,
    pub collation: Collation,
    pub transaction: [u8; 8],
    pub announces_transactions: bool,
    /// The current one.
    pub database: String,
    pub has_reset: bool,
    /// Of the request's remote calls.
    pub calls_ended: usize,
    /// With their handles.
    pub prepared: Vec<(Signature, i32)>,
    /// Since the login or the last reset, whether or not their handles are still of use.
    pub times_prepared: usize,
    /// The next output without a name is its handle.
    pub preparing: Option<Signature>,
    nulls: Vec<u8>,
}

impl Answer {
    /// Reads one token. If it is a row, that goes to `rows`, and its size is returned.
    #[inline]
    pub fn read(&mut self, wire: &mut Wire, rows: &mut Rows) -> Result<usize> {
        let token = wire.u8()?;
        let (token::ROW | token::SPARSE_ROW, Some(columns)) = (token, &self.columns) else {
            return self.read_other(token, wire).map(|()| 0);
        };
        self.nulls.clear();
        if token == token::SPARSE_ROW {
            wire.append(columns.len().div_ceil(8), &mut self.nulls)?;
        }
        rows.read(wire, columns, &self.nulls)
    }

    fn read_other(&mut self, token: u8, wire: &mut Wire) -> Result<()> {
        match token {
            token::COLUMNS => {
                let count = wire.u16()?;
                if count != u16::MAX {
                    let columns = (0..count).map(|_| read_column(wire));
                    self.columns = Some(columns.collect::<Result<_>>()?);
                    self.is_new = true;
                }
            }
            token::DONE.. => {
                const HAS_COUNT: u8 = 0x10;
                let [status, _, _, _, count @ ..] = wire.array::<12>()?;
                if status & HAS_COUNT != 0 {
                    self.reply.rows_affected = Some(u64::from_le_bytes(count));
                }
                self.columns = None;
                self.calls_ended += usize::from(token == token::DONE_WITH_CALL);
            }
            token::STATUS => self.reply.return_status = Some(wire.u32()?.cast_signed()),
            token::OUTPUT => {
                wire.u16()?;
                let name = wire.short_text()?;
                wire.u8()?;
                let (column, mut value) = (Column::read(wire)?, Vec::new());
                rows::read_cell(wire, column.framing, &mut value)?;
                match self.preparing.take_if(|_| name.is_empty()) {
                    Some(signature) => self
                        .prepared
                        .extend(handle(&value).map(|own| (signature, own))),
                    None => self.reply.outputs.push((Column { name, ..column }, value)),
                }
            }
            token::ERROR => self.note_error(read_message(wire)?),
            token::REMARK => match read_message(wire)? {
                remark if self.remarks.len() < MOST_REMARKS => self.remarks.push(remark),
                _ => self.remarks_dropped += 1,
            },
            token::CHANGE => self.read_change(wire)?,
            token::FEATURES => {
                while wire.u8()? != 0xFF {
                    let length = wire.u32()?;
                    wire.bytes(length as usize)?;
                }
            }
            _ if token::SKIPPED.contains(&token) => {
                let length = wire.u16()?;
                wire.bytes(length.into())?;
            }
            _ => {
                return Err(Error::Protocol(format!(
                    "token {token:#04X} was not expected"
                )));
            }
        }
        Ok(())
    }

    fn note_error(&mut self, error: ServerMessage) {
        match &mut self.error {
            None => self.error = Some(Box::new(error)),
            Some(first) => {
                first.class = first.class.max(error.class);
                if first.text.len() < MOST_ERROR_BYTES && !first.text.ends_with(&error.text) {
                    first.text.extend([" ", &error.text]);
                }
            }
        }
    }

    fn read_change(&mut self, wire: &mut Wire) -> Result<()> {
        const DATABASE: u8 = 1;
        const PACKET_SIZE: u8 = 4;
        const COLLATION: u8 = 7;
        const BEGUN: u8 = 8;
        const COMMITTED: u8 = 9;
        const ROLLED_BACK: u8 = 10;
        const ENDED: u8 = 17;
        const RESET: u8 = 18;
        let length = wire.u16()?;
        let change = wire.bytes(length.into())?;
        let malformed = || Error::Protocol("a change of environment is malformed".to_owned());
        match change[..] {
            [DATABASE, units, ref text @ ..] => {
                let name = text.get(..2 * usize::from(units)).ok_or_else(malformed)?;
                self.database = UTF_16LE.decode_without_bom_handling(name).0.into_owned();
            }
            [RESET, ..] => (self.has_reset, self.times_prepared) = (true, 0),
            [PACKET_SIZE, units, ref text @ ..] => {
                let digits = text.iter().step_by(2).take(units.into());
                let size = digits.map(|&digit| char::from(digit)).collect::<String>();
                let size = size
                    .parse()
                    .ok()
                    .filter(|size| (512..=32_767).contains(size));
                wire.packet_bytes = size.ok_or_else(malformed)?;
            }
            [COLLATION, 5, ref bytes @ ..] => {
                self.collation = Collation::new(*bytes.first_chunk().ok_or_else(malformed)?);
            }
            [BEGUN, 8, ref bytes @ ..] => {
                self.transaction = *bytes.first_chunk().ok_or_else(malformed)?;
                self.announces_transactions = true;
            }
            [COMMITTED | ROLLED_BACK | ENDED, ..] => self.transaction = [0; 8],
            _ => {}
        }
        Ok(())
    }
}

/// `None` if the statement could not be prepared.
fn handle(value: &[u8]) -> Option<i32> {
    let bytes = rows::cells(value).next()??.try_into().ok()?;
    Some(i32::from_le_bytes(bytes)).filter(|handle| *handle != 0)
}

fn read_column(wire: &mut Wire) -> Result<Column> {
    let column = Column::read(wire)?;
    if column.framing == Framing::TextPointer {
        for _part_of_table_name in 0..wire.u8()? {
            wire.long_text()?;
        }
    }
    let name = wire.short_text()?;
    Ok(Column { name, ..column })
}

fn read_message(wire: &mut Wire) -> Result<ServerMessage> {
    wire.u16()?;
    let (number, [state, class], text) = (wire.u32()?, wire.array()?, wire.long_text()?);
    let _server = wire.short_text()?;
    Ok(ServerMessage {
        number,
        state,
        class,
        text,
        procedure: wire.short_text()?,
        line: wire.u32()?,
    })
}
