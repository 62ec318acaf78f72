//! The payloads of requests.

use model::sql::{Length, SqlType, declaration};

use super::answer::{Answer, token};
use super::types::{Column, WireType};
use super::values::{Value, write_utf16};
use crate::{Error, Result};

pub(super) const BATCH: u8 = 0x01;
pub(super) const CALL: u8 = 0x03;
pub(super) const LOAD: u8 = 0x07;

/// The numbers of `sp_executesql`, `sp_execute` and `sp_prepexec`.
const EXECUTE_SQL: u8 = 10;
const EXECUTE: u8 = 12;
const PREPARE_AND_EXECUTE: u8 = 13;

/// A server may answer the first call before it has read the last, and no answer is read until all
/// are sent. So they must fit in the sockets' buffers.
const MOST_BYTES_OF_CALLS: usize = 32 << 10;

/// The byte that begins each row of a bulk load.
pub const ROW: u8 = token::ROW;

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    /// With its `@`.
    pub name: &'a str,
    pub sql_type: SqlType,
    pub value: Value<'a>,
    pub is_output: bool,
}

/// A name as T-SQL takes it, whatever it holds.
pub fn quoted(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

/// The one header that a request needs names its transaction.
fn headers(state: &Answer) -> Vec<u8> {
    [
        &[22, 0, 0, 0, 18, 0, 0, 0, 2, 0][..],
        &state.transaction,
        &[1, 0, 0, 0],
    ]
    .concat()
}

/// Behind its length in so many bytes.
fn write_name(name: &str, length_bytes: usize, out: &mut Vec<u8>) -> Result<()> {
    let units = name.encode_utf16().count();
    if units >> (8 * length_bytes) != 0 {
        return Err(Error::Request(format!("the name {name} is too long")));
    }
    out.extend(&units.to_le_bytes()[..length_bytes]);
    write_utf16(name, out);
    Ok(())
}

pub(super) fn batch(state: &Answer, sql: &str) -> Vec<u8> {
    let mut out = headers(state);
    write_utf16(sql, &mut out);
    out
}

fn declarations(parameters: &[Parameter<'_>]) -> String {
    let declare = |parameter: &Parameter<'_>| {
        let output = if parameter.is_output { " OUTPUT" } else { "" };
        format!(
            "{} {}{output}",
            parameter.name,
            declaration(parameter.sql_type)
        )
    };
    parameters.iter().map(declare).collect::<Vec<_>>().join(",")
}

fn unnamed(sql_type: SqlType, value: Value<'_>) -> Parameter<'_> {
    Parameter {
        name: "",
        sql_type,
        value,
        is_output: false,
    }
}

fn text(text: &str) -> Parameter<'_> {
    unnamed(SqlType::NVarChar(Length::Max), Value::Text(text))
}

fn system_call(
    state: &Answer,
    mut out: Vec<u8>,
    procedure: u8,
    leading: &[Parameter<'_>],
    parameters: &[Parameter<'_>],
) -> Result<Vec<u8>> {
    out.extend([0xFF, 0xFF, procedure, 0]);
    with_parameters(state, out, leading.iter().chain(parameters))
}

pub(super) fn query(state: &Answer, sql: &str, parameters: &[Parameter<'_>]) -> Result<Vec<u8>> {
    let declared = declarations(parameters);
    system_call(
        state,
        headers(state),
        EXECUTE_SQL,
        &[text(sql), text(&declared)],
        parameters,
    )
}

/// The first output of its answer is the statement's handle.
pub(super) fn prepare_and_run(
    state: &Answer,
    sql: &str,
    parameters: &[Parameter<'_>],
) -> Result<Vec<u8>> {
    let handle = Parameter {
        is_output: true,
        ..unnamed(SqlType::Int, Value::Null)
    };
    let declared = declarations(parameters);
    system_call(
        state,
        headers(state),
        PREPARE_AND_EXECUTE,
        &[handle, text(&declared), text(sql)],
        parameters,
    )
}

/// The first call, and as many more as there is room for. Gives their number.
pub(super) fn run_prepared<'a>(
    state: &Answer,
    calls: impl Iterator<Item = (i32, impl AsRef<[Parameter<'a>]>)>,
) -> Result<(Vec<u8>, usize)> {
    const NEXT_CALL: u8 = 0xFF;
    let (mut out, mut count) = (headers(state), 0);
    for (handle, parameters) in calls {
        let (start, handle) = (
            out.len(),
            unnamed(SqlType::Int, Value::Exact(handle.into())),
        );
        out.extend((count > 0).then_some(NEXT_CALL));
        out = system_call(state, out, EXECUTE, &[handle], parameters.as_ref())?;
        if count > 0 && out.len() > MOST_BYTES_OF_CALLS {
            out.truncate(start);
            break;
        }
        count += 1;
    }
    Ok((out, count))
}

pub(super) fn call(
    state: &Answer,
    procedure: &str,
    parameters: &[Parameter<'_>],
) -> Result<Vec<u8>> {
    let mut out = headers(state);
    write_name(procedure, 2, &mut out)?;
    with_parameters(state, out, parameters.iter())
}

fn with_parameters<'a>(
    state: &Answer,
    mut out: Vec<u8>,
    parameters: impl Iterator<Item = &'a Parameter<'a>>,
) -> Result<Vec<u8>> {
    let no_options = [0, 0];
    out.extend(no_options);
    for parameter in parameters {
        let Parameter { name, sql_type, .. } = *parameter;
        write_name(name, 1, &mut out)?;
        out.push(parameter.is_output.into());
        let wire_type = WireType {
            sql_type,
            collation: state.collation,
        };
        wire_type.describe(wire_type.framing(), &mut out);
        let written = wire_type.write_framed(wire_type.framing(), parameter.value, &mut out);
        written.map_err(|unfit| {
            Error::Request(format!("{name} ({}): {unfit}", declaration(sql_type)))
        })?;
    }
    Ok(out)
}

pub(super) fn insert_bulk(table: &str, columns: &[Column], hints: &str) -> String {
    let declare = |column: &Column| {
        format!(
            "{} {}",
            quoted(&column.name),
            declaration(column.wire_type.sql_type)
        )
    };
    let declared: Vec<_> = columns.iter().map(declare).collect();
    let statement = format!("INSERT BULK {table} ({})", declared.join(", "));
    match hints {
        "" => statement,
        _ => format!("{statement} WITH ({hints})"),
    }
}

/// What precedes the rows of a bulk load.
pub(super) fn load_opening(columns: &[Column]) -> Result<Vec<u8>> {
    let mut out = vec![token::COLUMNS];
    out.extend((columns.len() as u16).to_le_bytes());
    for column in columns {
        let no_user_type = [0; 4];
        out.extend(no_user_type);
        out.extend(column.flags.to_le_bytes());
        column.wire_type.describe(column.framing, &mut out);
        write_name(&column.name, 1, &mut out)?;
    }
    Ok(out)
}

pub(super) const LOAD_ENDING: [u8; 13] = [token::DONE, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
