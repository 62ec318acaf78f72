//! The tokens that a response is made of.

use model::sql::{Access, Column, Message, SqlType, SqlValue, Typed};

use crate::bytes::{put_counted, put_name, put_text};
use crate::login::Terms;
use crate::value::{self, COLLATION};

/// 15.0.2000, which is SQL Server 2019.
pub const SERVER_VERSION: [u8; 4] = [15, 0, 0x07, 0xD0];
const SERVER_NAME: &str = "scaleout";
/// In code units. With two names, it fits a token's length of two bytes.
const LONGEST_MESSAGE: usize = 32_000;
/// The lowest severity of an error.
pub const ERROR_SEVERITY: u8 = 11;

const RETURN_STATUS: u8 = 0x79;
pub const COLUMNS: u8 = 0x81;
const ERROR: u8 = 0xAA;
const INFO: u8 = 0xAB;
const RETURN_VALUE: u8 = 0xAC;
const LOGIN_ACK: u8 = 0xAD;
pub const ROW: u8 = 0xD1;
const CHANGE: u8 = 0xE3;
const SSPI: u8 = 0xED;
pub const DONE: u8 = 0xFD;
pub const DONE_PROCEDURE: u8 = 0xFE;
pub const DONE_IN_PROCEDURE: u8 = 0xFF;

pub mod done {
    pub const MORE: u16 = 0x01;
    pub const ERROR: u16 = 0x02;
    pub const COUNT: u16 = 0x10;
    pub const ATTENTION: u16 = 0x20;
}

pub mod change {
    pub const DATABASE: u8 = 1;
    pub const LANGUAGE: u8 = 2;
    pub const PACKET_SIZE: u8 = 4;
    pub const COLLATION: u8 = 7;
    pub const BEGIN: u8 = 8;
    pub const COMMIT: u8 = 9;
    pub const ROLLBACK: u8 = 10;
    pub const RESET: u8 = 18;
    pub const ROUTING: u8 = 20;
}

#[derive(Clone, Copy)]
pub struct Done {
    pub token: u8,
    pub flags: u16,
    pub command: u16,
    pub count: Option<u64>,
}

impl Done {
    pub fn new(token: u8, flags: u16) -> Self {
        Self {
            token,
            flags,
            command: 0,
            count: None,
        }
    }

    pub fn put(self, out: &mut Vec<u8>) {
        out.push(self.token);
        out.extend((self.flags | self.count.map_or(0, |_| done::COUNT)).to_le_bytes());
        out.extend(self.command.to_le_bytes());
        out.extend(self.count.unwrap_or(0).to_le_bytes());
    }
}

/// The whole answer to a login that succeeds.
pub fn welcome(terms: Terms, database: &str, route: Option<(String, u16)>) -> Vec<u8> {
    const TRANSACT_SQL: u8 = 1;
    let mut out = Vec::new();
    put_text_change(&mut out, change::DATABASE, database, "");
    put_change(&mut out, change::COLLATION, &COLLATION, &[]);
    put_text_change(&mut out, change::LANGUAGE, "us_english", "");
    put_sized(&mut out, LOGIN_ACK, |body| {
        body.push(TRANSACT_SQL);
        body.extend(terms.version.to_be_bytes());
        put_name(body, SERVER_NAME);
        body.extend(SERVER_VERSION);
    });
    let size = terms.packet_size.to_string();
    put_text_change(&mut out, change::PACKET_SIZE, &size, &size);
    if let Some((host, port)) = route {
        const TCP: u8 = 0;
        let mut address = [&[TCP][..], &port.to_le_bytes()].concat();
        put_text(&mut address, &host, 2, u8::MAX.into());
        put_sized(&mut out, CHANGE, |body| {
            body.push(change::ROUTING);
            put_counted(body, &address, 2);
            put_counted(body, &[], 2);
        });
    }
    Done::new(DONE, 0).put(&mut out);
    out
}

/// The server's turn in a Windows login.
pub fn sspi(token: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    put_sized(&mut out, SSPI, |body| body.extend_from_slice(token));
    out
}

/// The whole answer to a login that fails.
pub fn refusal(message: &Message) -> Vec<u8> {
    let mut out = Vec::new();
    put_message(&mut out, message);
    Done::new(DONE, done::ERROR).put(&mut out);
    out
}

pub fn put_message(out: &mut Vec<u8>, message: &Message) {
    let token = if message.severity < ERROR_SEVERITY {
        INFO
    } else {
        ERROR
    };
    put_sized(out, token, |body| {
        body.extend(message.number.to_le_bytes());
        body.extend([message.state, message.severity]);
        put_text(body, &message.text, 2, LONGEST_MESSAGE);
        put_name(body, SERVER_NAME);
        put_name(body, &message.procedure);
        body.extend(message.line.to_le_bytes());
    });
}

pub fn put_change(out: &mut Vec<u8>, change: u8, new: &[u8], old: &[u8]) {
    put_sized(out, CHANGE, |body| {
        body.push(change);
        put_counted(body, new, 1);
        put_counted(body, old, 1);
    });
}

pub fn put_text_change(out: &mut Vec<u8>, change: u8, new: &str, old: &str) {
    put_sized(out, CHANGE, |body| {
        body.push(change);
        put_name(body, new);
        put_name(body, old);
    });
}

/// A column that `access` leaves out is read-only.
pub fn put_columns(out: &mut Vec<u8>, columns: &[Column], access: &[Access]) {
    out.push(COLUMNS);
    out.extend((columns.len() as u16).to_le_bytes());
    for (index, column) in columns.iter().enumerate() {
        let flags = match access.get(index) {
            Some(Access::Writable) => 0x08,
            Some(Access::Identity) => 0x10,
            Some(Access::ReadOnly) | None => 0,
        };
        put_description(out, column.sql_type, flags | u16::from(column.nullable));
        put_name(out, &column.name);
    }
}

/// Writes nothing if a value does not fit its column, and returns that column.
pub fn put_row<'a>(
    out: &mut Vec<u8>,
    columns: &'a [Column],
    values: &[SqlValue],
) -> Result<(), &'a Column> {
    let start = out.len();
    out.push(ROW);
    for (index, column) in columns.iter().enumerate() {
        if values
            .get(index)
            .and_then(|value| value::put(out, column.sql_type, value))
            .is_none()
        {
            out.truncate(start);
            return Err(column);
        }
    }
    Ok(())
}

pub fn put_return_status(out: &mut Vec<u8>, code: i32) {
    out.push(RETURN_STATUS);
    out.extend(code.to_le_bytes());
}

/// `None` if the value does not fit its type.
pub fn return_value(place: usize, name: &str, output: &Typed) -> Option<Vec<u8>> {
    const OUTPUT_PARAMETER: u8 = 1;
    const NULLABLE: u16 = 1;
    let mut out = vec![RETURN_VALUE];
    out.extend((place as u16).to_le_bytes());
    put_name(&mut out, name);
    out.push(OUTPUT_PARAMETER);
    put_description(&mut out, output.sql_type, NULLABLE);
    value::put(&mut out, output.sql_type, &output.value)?;
    Some(out)
}

fn put_description(out: &mut Vec<u8>, sql_type: SqlType, flags: u16) {
    const NO_USER_TYPE: [u8; 4] = [0; 4];
    out.extend(NO_USER_TYPE);
    out.extend(flags.to_le_bytes());
    value::put_type(out, sql_type);
}

fn put_sized(out: &mut Vec<u8>, token: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut body = Vec::new();
    fill(&mut body);
    out.push(token);
    put_counted(out, &body, 2);
}
