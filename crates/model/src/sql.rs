//! SQL Server's types and values, and what passes between its wire protocol and its language.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::civil::{Date, DateTime, Time};
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlType {
    Bit,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Real,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    SmallMoney,
    Money,
    Char(u16),
    VarChar(Length),
    NChar(u16),
    NVarChar(Length),
    Binary(u16),
    VarBinary(Length),
    Guid,
    Date,
    /// With the number of digits after the second, here and below.
    Time(u8),
    SmallDateTime,
    DateTime,
    DateTime2(u8),
    DateTimeOffset(u8),
    Variant,
}

/// In the type's own units: bytes, or UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    Of(u16),
    Max,
}

pub fn length(sql_type: SqlType) -> Option<Length> {
    use SqlType::*;
    match sql_type {
        Char(length) | NChar(length) | Binary(length) => Some(Length::Of(length)),
        VarChar(length) | NVarChar(length) | VarBinary(length) => Some(length),
        _ => None,
    }
}

/// From the lowest precedence to the highest.
const NAMES: [&str; 24] = [
    "binary",
    "varbinary",
    "char",
    "varchar",
    "nchar",
    "nvarchar",
    "uniqueidentifier",
    "bit",
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "smallmoney",
    "money",
    "decimal",
    "real",
    "float",
    "time",
    "date",
    "smalldatetime",
    "datetime",
    "datetime2",
    "datetimeoffset",
    "sql_variant",
];

pub fn precedence(sql_type: SqlType) -> usize {
    use SqlType::*;
    match sql_type {
        Binary(_) => 0,
        VarBinary(_) => 1,
        Char(_) => 2,
        VarChar(_) => 3,
        NChar(_) => 4,
        NVarChar(_) => 5,
        Guid => 6,
        Bit => 7,
        TinyInt => 8,
        SmallInt => 9,
        Int => 10,
        BigInt => 11,
        SmallMoney => 12,
        Money => 13,
        Decimal { .. } => 14,
        Real => 15,
        Float => 16,
        Time(_) => 17,
        Date => 18,
        SmallDateTime => 19,
        DateTime => 20,
        DateTime2(_) => 21,
        DateTimeOffset(_) => 22,
        Variant => 23,
    }
}

pub fn type_name(sql_type: SqlType) -> &'static str {
    NAMES[precedence(sql_type)]
}

/// As it is written in a `DECLARE`.
pub fn declaration(sql_type: SqlType) -> String {
    let name = type_name(sql_type);
    match (sql_type, length(sql_type)) {
        (_, Some(Length::Max)) => format!("{name}(max)"),
        (_, Some(Length::Of(length))) => format!("{name}({length})"),
        (SqlType::Decimal { precision, scale }, _) => format!("{name}({precision},{scale})"),
        (SqlType::Time(scale) | SqlType::DateTime2(scale) | SqlType::DateTimeOffset(scale), _) => {
            format!("{name}({scale})")
        }
        _ => name.to_owned(),
    }
}

/// Goes with a [`SqlType`], and fits it.
#[derive(Clone, Debug, PartialEq)]
pub enum SqlValue {
    Null,
    Bit(bool),
    Integer(i64),
    Float(f64),
    /// A count of the type's smallest unit: ten-thousandths for money.
    Decimal(i128),
    Text(String),
    Binary(Vec<u8>),
    Guid(Uuid),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    DateTimeOffset {
        local: DateTime,
        offset_minutes: i16,
    },
    /// Never holds a NULL or another variant.
    Variant(Box<Typed>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    pub sql_type: SqlType,
    pub value: SqlValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Empty for an expression without an alias.
    pub name: String,
    pub sql_type: SqlType,
    pub nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    Writable,
    Identity,
}

/// An error, or below severity 11 a remark.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Message {
    pub number: i32,
    pub severity: u8,
    pub state: u8,
    pub text: String,
    /// Empty outside a procedure.
    pub procedure: String,
    /// From 1; zero where it is not known.
    pub line: u32,
}

impl Message {
    pub fn error(number: i32, text: impl Into<String>) -> Self {
        Self {
            number,
            severity: 16,
            state: 1,
            text: text.into(),
            procedure: String::new(),
            line: 0,
        }
    }
}

/// One argument of a remote procedure call.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// With its `@`. Empty when it is given by position.
    pub name: String,
    pub value: Typed,
    pub is_output: bool,
    /// The caller asks for the parameter's default.
    pub is_default: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Returned {
    /// `None` when the call failed before the procedure ran.
    pub code: Option<i32>,
    /// One for each output argument: its place among the call's arguments, and its value in the
    /// type that the caller gave it.
    pub outputs: Vec<(usize, Typed)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    Begin,
    Commit,
    Rollback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Select,
    Insert,
    Update,
    Delete,
    Other,
}

/// Set when the client gives a request up, or goes away.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Where a request's results go. Calls block while the client is not reading, and do nothing once
/// the request is cancelled.
pub trait Results {
    /// Begins a result set, which the next [`done`](Self::done) ends.
    fn columns(&mut self, columns: &[Column]);

    /// The same, for a table's own columns, with what a bulk load may do to each.
    fn table_columns(&mut self, columns: &[Column], _access: &[Access]) {
        self.columns(columns);
    }

    fn row(&mut self, values: &[SqlValue]);

    /// Ends a statement. There is no count under `SET NOCOUNT ON`.
    fn done(&mut self, kind: StatementKind, count: Option<u64>);

    fn message(&mut self, message: &Message);

    /// Sends what has been gathered, as before a wait.
    fn flush(&mut self);

    fn database_changed(&mut self, name: &str);

    /// The outermost transaction has begun or ended.
    fn transaction_changed(&mut self, change: Transaction);

    fn cancellation(&self) -> Cancellation;
}

/// One client's connection, after its login. Each call blocks until its request is done, and
/// reports errors as messages.
pub trait Session: Send {
    fn batch(&mut self, text: &str, results: &mut dyn Results);

    /// The protocol's own procedures, such as `sp_executesql` and `sp_prepexec`, come by name too.
    fn call(
        &mut self,
        procedure: &str,
        arguments: Vec<Argument>,
        results: &mut dyn Results,
    ) -> Returned;

    /// A request to the transaction manager.
    fn transaction(&mut self, request: Transaction, results: &mut dyn Results);

    /// The rows that follow `INSERT BULK`, as they travel.
    fn bulk_load(&mut self, _stream: &[u8], results: &mut dyn Results) {
        results.message(&Message::error(40517, "Bulk loads are not supported."));
    }

    /// Back to the state just after the login, as a connection pool asks.
    fn reset(&mut self);
}

impl SqlValue {
    /// In a form that loses nothing and depends on no locale. `None` for NULL.
    pub fn to_text(&self, sql_type: SqlType) -> Option<String> {
        let digits = match sql_type {
            SqlType::Decimal { scale, .. }
            | SqlType::Time(scale)
            | SqlType::DateTime2(scale)
            | SqlType::DateTimeOffset(scale) => usize::from(scale),
            SqlType::Money | SqlType::SmallMoney => 4,
            SqlType::DateTime => 3,
            _ => 0,
        };
        let date_time = |own: &DateTime| format!("{} {:.digits$}", own.date(), own.time());
        Some(match self {
            Self::Null => return None,
            Self::Variant(typed) => return typed.value.to_text(typed.sql_type),
            Self::Bit(bit) => u8::from(*bit).to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Float(number) if sql_type == SqlType::Real => (*number as f32).to_string(),
            Self::Float(number) => number.to_string(),
            Self::Decimal(units) => {
                let all = format!("{:0width$}", units.unsigned_abs(), width = digits + 1);
                let (whole, fraction) = all.split_at(all.len() - digits);
                let (sign, point) = (
                    if *units < 0 { "-" } else { "" },
                    if digits > 0 { "." } else { "" },
                );
                format!("{sign}{whole}{point}{fraction}")
            }
            Self::Text(text) => text.clone(),
            Self::Binary(bytes) => bytes.iter().fold("0x".to_owned(), |mut text, byte| {
                let _ = write!(text, "{byte:02X}");
                text
            }),
            Self::Guid(id) => format!("{id:X}"),
            Self::Date(date) => date.to_string(),
            Self::Time(time) => format!("{time:.digits$}"),
            Self::DateTime(own) => date_time(own),
            Self::DateTimeOffset {
                local,
                offset_minutes,
            } => {
                let (sign, minutes) = (
                    if *offset_minutes < 0 { '-' } else { '+' },
                    offset_minutes.abs(),
                );
                format!(
                    "{} {sign}{:02}:{:02}",
                    date_time(local),
                    minutes / 60,
                    minutes % 60
                )
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_has_the_digits_of_its_type() {
        let local = jiff::civil::datetime(2027, 1, 31, 18, 30, 0, 250_000_000);
        for (value, sql_type, text) in [
            (
                SqlValue::Decimal(-5),
                SqlType::Decimal {
                    precision: 9,
                    scale: 2,
                },
                "-0.05",
            ),
            (
                SqlValue::Decimal(12),
                SqlType::Decimal {
                    precision: 9,
                    scale: 0,
                },
                "12",
            ),
            (SqlValue::Float(0.1_f32.into()), SqlType::Real, "0.1"),
            (
                SqlValue::DateTime(local),
                SqlType::DateTime,
                "2027-01-31 18:30:00.250",
            ),
            (
                SqlValue::DateTimeOffset {
                    local,
                    offset_minutes: -90,
                },
                SqlType::DateTimeOffset(2),
                "2027-01-31 18:30:00.25 -01:30",
            ),
            (
                SqlValue::Binary(vec![1, 0xAB]),
                SqlType::Binary(2),
                "0x01AB",
            ),
        ] {
            assert_eq!(value.to_text(sql_type).unwrap(), text);
        }
    }
}
