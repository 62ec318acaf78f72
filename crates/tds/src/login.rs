//! The LOGIN7 message.

use encoding_rs::UTF_16LE;

use crate::Login;
use crate::bytes::{Reader, decode};
use crate::error::{Error, Result};
use crate::packet;

/// The first version with `datetimeoffset`.
const TDS_7_3: u32 = 0x7300_0000;
const TDS_7_4: u32 = 0x7400_0004;
const TDS_8_0: u32 = 0x0800_0000;

/// SQL Server's own limit under TLS, so that a packet fits a record.
const LARGEST_PACKET: usize = 16383;
const SMALLEST_PACKET: usize = 512;

const INTEGRATED_SECURITY: u8 = 0x80;
const READ_ONLY_INTENT: u8 = 0x20;
const CHANGE_PASSWORD: u8 = 0x01;
const HAS_EXTENSIONS: u8 = 0x10;
const FEDERATED_AUTHENTICATION: u8 = 0x02;
const END_OF_FEATURES: u8 = 0xFF;

/// What both sides use from the login on.
#[derive(Clone, Copy)]
pub struct Terms {
    pub version: u32,
    pub packet_size: usize,
}

pub fn only_sql_logins() -> Error {
    Error::unsupported(
        "Windows and Microsoft Entra logins are not supported. Use SQL Server authentication, with any user name and a token as the password.",
    )
}

/// Also gives the first token of a Windows login.
pub fn parse(message: &[u8]) -> Result<(Login, Terms, &[u8])> {
    let mut fixed = Reader(message);
    let _length = fixed.u32()?;
    let version = match fixed.u32()? {
        TDS_8_0 => TDS_8_0,
        version @ TDS_7_3.. => version.min(TDS_7_4),
        _ => {
            return Err(Error::unsupported(
                "This server needs TDS 7.3 or later. Use a newer driver, or set its TDS version to 7.4.",
            ));
        }
    };
    let packet_size = match fixed.u32()? as usize {
        0 => packet::DEFAULT_SIZE,
        size => size.clamp(SMALLEST_PACKET, LARGEST_PACKET),
    };
    let _program_process_and_connection = fixed.take(12)?;
    let [_, security_flags, type_flags, extension_flags] = fixed.array()?;
    let _time_zone_and_locale = fixed.take(8)?;

    let mut field = |unit_bytes: usize| -> Result<&[u8]> {
        let (offset, length) = (fixed.u16()?, usize::from(fixed.u16()?));
        match length {
            0 => Ok(&[]),
            _ => at(message, offset.into())?.take(length * unit_bytes),
        }
    };
    let (client_host, user, password, application) = (field(2)?, field(2)?, field(2)?, field(2)?);
    let (_server, extension, _library, _language) = (field(2)?, field(1)?, field(2)?, field(2)?);
    let database = field(2)?;
    let is_integrated = security_flags & INTEGRATED_SECURITY != 0;
    let mut token = &[][..];
    if is_integrated {
        let _client_id = fixed.take(6)?;
        let (offset, length) = (fixed.u16()?, fixed.u16()?);
        token = at(message, offset.into())?.take(length.into())?;
    }

    let is_federated = extension_flags & HAS_EXTENSIONS != 0
        && !extension.is_empty()
        && has_feature(
            at(message, Reader(extension).u32()? as usize)?,
            FEDERATED_AUTHENTICATION,
        )?;
    if is_federated {
        return Err(only_sql_logins());
    }
    if extension_flags & CHANGE_PASSWORD != 0 {
        return Err(Error::unsupported(
            "A login cannot change its password. Create a new token instead.",
        ));
    }
    let password: Vec<_> = password
        .iter()
        .map(|byte| (byte ^ 0xA5).rotate_left(4))
        .collect();
    let login = Login {
        user: decode(UTF_16LE, user)?,
        password: decode(UTF_16LE, &password)?,
        database: decode(UTF_16LE, database)?,
        client_host: decode(UTF_16LE, client_host)?,
        application: decode(UTF_16LE, application)?,
        read_only: type_flags & READ_ONLY_INTENT != 0,
        is_integrated,
    };
    Ok((
        login,
        Terms {
            version,
            packet_size,
        },
        token,
    ))
}

fn at(message: &[u8], offset: usize) -> Result<Reader<'_>> {
    message
        .get(offset..)
        .map(Reader)
        .ok_or(Error::Malformed("a field lies outside it"))
}

/// No feature is acknowledged, which tells the client to do without it.
fn has_feature(mut features: Reader, wanted: u8) -> Result<bool> {
    loop {
        match features.u8()? {
            END_OF_FEATURES => return Ok(false),
            feature if feature == wanted => return Ok(true),
            _ => {
                let length = features.u32()?;
                features.take(length as usize)?;
            }
        }
    }
}
