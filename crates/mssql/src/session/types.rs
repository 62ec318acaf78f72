//! SQL Server's types, and how the wire describes them.

use model::sql::{Length, SqlType, length};

use super::collation::Collation;
use super::packets::Wire;
use crate::{Error, Result};

/// `text`, `ntext`, `image`, `xml` and CLR types appear as the `(max)` types that hold the same
/// values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WireType {
    pub sql_type: SqlType,
    /// It matters only to `char` and `varchar`.
    pub collation: Collation,
}

/// What precedes a value and gives its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framing {
    /// Nothing does: it has this length, and cannot be NULL.
    Bare(u8),
    Byte,
    Short,
    Long,
    Chunks,
    /// Chunks, which may begin with a byte-order mark.
    Document,
    TextPointer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub wire_type: WireType,
    pub(super) flags: u16,
    pub(super) framing: Framing,
}

/// Each with its own token, the token that it shares when it may be NULL, and its length.
const PLAIN: [(SqlType, u8, u8, u8); 11] = [
    (SqlType::Bit, 0x32, 0x68, 1),
    (SqlType::TinyInt, 0x30, 0x26, 1),
    (SqlType::SmallInt, 0x34, 0x26, 2),
    (SqlType::Int, 0x38, 0x26, 4),
    (SqlType::BigInt, 0x7F, 0x26, 8),
    (SqlType::Real, 0x3B, 0x6D, 4),
    (SqlType::Float, 0x3E, 0x6D, 8),
    (SqlType::SmallMoney, 0x7A, 0x6E, 4),
    (SqlType::Money, 0x3C, 0x6E, 8),
    (SqlType::SmallDateTime, 0x3A, 0x6F, 4),
    (SqlType::DateTime, 0x3D, 0x6F, 8),
];

mod token {
    pub const IMAGE: u8 = 0x22;
    pub const TEXT: u8 = 0x23;
    pub const GUID: u8 = 0x24;
    pub const DATE: u8 = 0x28;
    pub const TIME: u8 = 0x29;
    pub const DATETIME2: u8 = 0x2A;
    pub const DATETIMEOFFSET: u8 = 0x2B;
    pub const VARIANT: u8 = 0x62;
    pub const NTEXT: u8 = 0x63;
    pub const DECIMAL: u8 = 0x6A;
    pub const NUMERIC: u8 = 0x6C;
    pub const VARBINARY: u8 = 0xA5;
    pub const VARCHAR: u8 = 0xA7;
    pub const NVARCHAR: u8 = 0xE7;
    pub const BINARY: u8 = 0xAD;
    pub const CHAR: u8 = 0xAF;
    pub const NCHAR: u8 = 0xEF;
    pub const CLR: u8 = 0xF0;
    pub const XML: u8 = 0xF1;
}

/// A sign and sixteen bytes. Fewer would do for most, but .NET always sends these.
const DECIMAL_BYTES: u8 = 17;
const MAX: u16 = 0xFFFF;
const NULLABLE: u16 = 0x01;
const IDENTITY: u16 = 0x10;

impl Column {
    pub fn is_nullable(&self) -> bool {
        self.flags & NULLABLE != 0 && !matches!(self.framing, Framing::Bare(_))
    }

    pub fn is_identity(&self) -> bool {
        self.flags & IDENTITY != 0
    }

    /// The column as a client sends values for it. The server converts them where the type differs,
    /// so `varchar` of another code page than the database's goes as Unicode.
    pub fn for_sending(&self, database: Collation) -> Self {
        let WireType {
            sql_type,
            collation,
        } = self.wire_type;
        let is_alike =
            collation.encoding().is_some() && collation.encoding() == database.encoding();
        let sql_type = match sql_type {
            SqlType::Char(_) | SqlType::VarChar(_) if !is_alike => {
                let short = length(sql_type).filter(|most| *most <= Length::Of(4000));
                SqlType::NVarChar(short.unwrap_or(Length::Max))
            }
            SqlType::Variant => SqlType::NVarChar(Length::Of(4000)),
            same => same,
        };
        let wire_type = WireType {
            sql_type,
            collation: database,
        };
        Self {
            name: self.name.clone(),
            wire_type,
            flags: self.flags,
            framing: match self.framing {
                bare @ Framing::Bare(_) => bare,
                _ => wire_type.framing(),
            },
        }
    }

    /// Its user type, flags and type, which come alike before a column and an output value.
    pub(super) fn read(wire: &mut Wire) -> Result<Self> {
        wire.u32()?;
        let flags = wire.u16()?;
        let token = wire.u8()?;
        let sql_type = read_type(wire, token)?;
        let collation = match has_collation(token) {
            true => Collation::new(wire.array()?),
            false => Collation::default(),
        };
        let wire_type = WireType {
            sql_type,
            collation,
        };
        let framing = match (token, PLAIN.iter().find(|plain| plain.1 == token)) {
            (_, Some(plain)) => Framing::Bare(plain.3),
            (token::IMAGE | token::TEXT | token::NTEXT, _) => Framing::TextPointer,
            (token::XML, _) => Framing::Document,
            _ => wire_type.framing(),
        };
        let name = String::new();
        Ok(Self {
            name,
            wire_type,
            flags,
            framing,
        })
    }
}

fn has_collation(token: u8) -> bool {
    use token::{CHAR, NCHAR, NTEXT, NVARCHAR, TEXT, VARCHAR};
    matches!(token, CHAR | VARCHAR | TEXT | NCHAR | NVARCHAR | NTEXT)
}

/// As far as its collation.
fn read_type(wire: &mut Wire, token: u8) -> Result<SqlType> {
    let varying = |bytes, unit| match bytes {
        MAX => Length::Max,
        bytes => Length::Of(bytes / unit),
    };
    let found = match token {
        token::TIME | token::DATETIME2 | token::DATETIMEOFFSET => {
            described(token, &wire.array::<1>()?)
        }
        token::DECIMAL | token::NUMERIC => described(token, &wire.array::<3>()?[1..]),
        token::GUID => described(token, &wire.array::<1>()?),
        token::IMAGE | token::TEXT | token::NTEXT | token::VARIANT => {
            described(token, &wire.array::<4>()?)
        }
        token::XML | token::CLR => {
            let names = match token {
                token::XML => 2 * wire.u8()?.min(1),
                _ => wire.u16().map(|_| 3)?,
            };
            for name in 1..=names {
                wire.short_text()?;
                if name == names {
                    wire.long_text()?;
                }
            }
            described(token, &[])
        }
        token::BINARY => Some(SqlType::Binary(wire.u16()?)),
        token::CHAR => Some(SqlType::Char(wire.u16()?)),
        token::NCHAR => Some(SqlType::NChar(wire.u16()? / 2)),
        token::VARBINARY => Some(SqlType::VarBinary(varying(wire.u16()?, 1))),
        token::VARCHAR => Some(SqlType::VarChar(varying(wire.u16()?, 1))),
        token::NVARCHAR => Some(SqlType::NVarChar(varying(wire.u16()?, 2))),
        _ if PLAIN.iter().any(|plain| plain.2 == token) => {
            let wanted = (token, wire.u8()?);
            PLAIN
                .iter()
                .find(|plain| (plain.2, plain.3) == wanted)
                .map(|plain| plain.0)
        }
        _ => described(token, &[]),
    };
    found.ok_or_else(|| Error::Protocol(format!("a column has the unknown type {token:#04X}")))
}

/// The type of a token with these properties. No length is read from them.
fn described(token: u8, properties: &[u8]) -> Option<SqlType> {
    Some(match (token, properties) {
        (token::GUID, _) => SqlType::Guid,
        (token::DATE, _) => SqlType::Date,
        (token::VARIANT, _) => SqlType::Variant,
        (token::TIME, &[scale @ ..=7]) => SqlType::Time(scale),
        (token::DATETIME2, &[scale @ ..=7]) => SqlType::DateTime2(scale),
        (token::DATETIMEOFFSET, &[scale @ ..=7]) => SqlType::DateTimeOffset(scale),
        (token::DECIMAL | token::NUMERIC, &[precision @ 1..=38, scale]) if scale <= precision => {
            SqlType::Decimal { precision, scale }
        }
        (token::BINARY | token::VARBINARY | token::IMAGE | token::CLR, _) => {
            SqlType::VarBinary(Length::Max)
        }
        (token::CHAR | token::VARCHAR | token::TEXT, _) => SqlType::VarChar(Length::Max),
        (token::NCHAR | token::NVARCHAR | token::NTEXT | token::XML, _) => {
            SqlType::NVarChar(Length::Max)
        }
        _ => PLAIN.iter().find(|plain| plain.1 == token)?.0,
    })
}

impl WireType {
    /// The type and the bytes of the value in a `sql_variant`. Other values stay as they are.
    pub fn open(self, bytes: &[u8]) -> Option<(Self, &[u8])> {
        if self.sql_type != SqlType::Variant {
            return Some((self, bytes));
        }
        let (&[token, count], rest) = bytes.split_first_chunk()?;
        let (properties, value) = rest.split_at_checked(count.into())?;
        let sql_type = described(token, properties).filter(|own| *own != SqlType::Variant)?;
        let collation = match has_collation(token) {
            true => Collation::new(*properties.first_chunk()?),
            false => Collation::default(),
        };
        Some((
            Self {
                sql_type,
                collation,
            },
            value,
        ))
    }

    /// For a value that may be NULL.
    pub(super) fn framing(self) -> Framing {
        match length(self.sql_type) {
            Some(Length::Max) => Framing::Chunks,
            Some(Length::Of(_)) => Framing::Short,
            None if self.sql_type == SqlType::Variant => Framing::Long,
            None => Framing::Byte,
        }
    }

    pub(super) fn describe(self, framing: Framing, out: &mut Vec<u8>) {
        let mut string = |token: u8, unit: u16| {
            let bytes = match length(self.sql_type) {
                Some(Length::Of(most)) => most * unit,
                _ => MAX,
            };
            out.push(token);
            out.extend(bytes.to_le_bytes());
            if has_collation(token) {
                out.extend(self.collation.bytes);
            }
        };
        match self.sql_type {
            SqlType::Char(_) => string(token::CHAR, 1),
            SqlType::VarChar(_) => string(token::VARCHAR, 1),
            SqlType::NChar(_) => string(token::NCHAR, 2),
            SqlType::NVarChar(_) => string(token::NVARCHAR, 2),
            SqlType::Binary(_) => string(token::BINARY, 1),
            SqlType::VarBinary(_) => string(token::VARBINARY, 1),
            SqlType::Decimal { precision, scale } => {
                out.extend([token::NUMERIC, DECIMAL_BYTES, precision, scale]);
            }
            SqlType::Date => out.push(token::DATE),
            SqlType::Time(scale) => out.extend([token::TIME, scale]),
            SqlType::DateTime2(scale) => out.extend([token::DATETIME2, scale]),
            SqlType::DateTimeOffset(scale) => out.extend([token::DATETIMEOFFSET, scale]),
            SqlType::Guid => out.extend([token::GUID, 16]),
            SqlType::Variant => out.extend([token::VARIANT, 0x49, 0x1F, 0, 0]),
            other => {
                for (_, own, shared, length) in PLAIN.into_iter().filter(|plain| plain.0 == other) {
                    match framing {
                        Framing::Bare(_) => out.push(own),
                        _ => out.extend([shared, length]),
                    }
                }
            }
        }
    }
}
