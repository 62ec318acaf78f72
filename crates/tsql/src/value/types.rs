//! How types are written, and which conversions exist.

pub(crate) use model::sql::length;
use model::sql::{Length, Message, SqlType, precedence};
pub use model::sql::{declaration, type_name};
use sqlparser::ast::DataType;

use super::{Result, fail, unsupported};

pub(crate) const SYSNAME: SqlType = SqlType::NVarChar(Length::Of(128));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// With `bit`.
    Integer,
    Float,
    /// With `money`.
    Decimal,
    Text,
    Binary,
    Guid,
    Moment,
    Variant,
}

pub(crate) fn family(sql_type: SqlType) -> Family {
    use SqlType::*;
    match sql_type {
        Bit | TinyInt | SmallInt | Int | BigInt => Family::Integer,
        Real | Float => Family::Float,
        Decimal { .. } | SmallMoney | Money => Family::Decimal,
        Char(_) | VarChar(_) | NChar(_) | NVarChar(_) => Family::Text,
        Binary(_) | VarBinary(_) => Family::Binary,
        Guid => Family::Guid,
        Date | Time(_) | SmallDateTime | DateTime | DateTime2(_) | DateTimeOffset(_) => {
            Family::Moment
        }
        Variant => Family::Variant,
    }
}

pub(crate) fn is_number(sql_type: SqlType) -> bool {
    matches!(
        family(sql_type),
        Family::Integer | Family::Float | Family::Decimal
    )
}

pub(crate) fn is_unicode(sql_type: SqlType) -> bool {
    matches!(sql_type, SqlType::NChar(_) | SqlType::NVarChar(_))
}

/// The two types that count as a number of days since 1900.
pub(crate) fn counts_days(sql_type: SqlType) -> bool {
    matches!(sql_type, SqlType::DateTime | SqlType::SmallDateTime)
}

/// The varying type of this one's kind, as near to that length as it can be.
pub(crate) fn varying(like: SqlType, length: Length) -> SqlType {
    let within = |most: u16| match length {
        Length::Of(length) => Length::Of(length.clamp(1, most)),
        Length::Max => Length::Max,
    };
    match family(like) {
        Family::Binary => SqlType::VarBinary(within(8000)),
        _ if is_unicode(like) => SqlType::NVarChar(within(4000)),
        _ => SqlType::VarChar(within(8000)),
    }
}

/// Of an exact number.
pub(crate) fn precision_and_scale(sql_type: SqlType) -> Option<(u8, u8)> {
    Some(match sql_type {
        SqlType::Bit => (1, 0),
        SqlType::TinyInt => (3, 0),
        SqlType::SmallInt => (5, 0),
        SqlType::Int => (10, 0),
        SqlType::BigInt => (19, 0),
        SqlType::SmallMoney => (10, 4),
        SqlType::Money => (19, 4),
        SqlType::Decimal { precision, scale } => (precision, scale),
        _ => return None,
    })
}

/// The digits after the point, of a number or of a time's seconds.
pub(crate) fn scale(sql_type: SqlType) -> u8 {
    match sql_type {
        SqlType::Time(scale) | SqlType::DateTime2(scale) | SqlType::DateTimeOffset(scale) => scale,
        SqlType::DateTime => 3,
        _ => precision_and_scale(sql_type).map_or(0, |(_, scale)| scale),
    }
}

/// `default_length` is for text and binary types that are written without one.
pub fn sql_type(data_type: &DataType, default_length: u16) -> Result<SqlType> {
    // sqlparser has variants for some of these types and reads the rest, and any name in brackets,
    // as custom. Their text is alike.
    let written = data_type
        .to_string()
        .to_lowercase()
        .replace(['[', ']', '"', '\''], "");
    declared(
        written.strip_prefix("sys.").unwrap_or(&written),
        default_length,
    )
}

/// Reads what [`declaration`] writes.
pub(crate) fn declared(written: &str, default_length: u16) -> Result<SqlType> {
    use SqlType::*;
    let (name, sizes) = written.split_once('(').unwrap_or((written, ""));
    let sizes: Vec<&str> = sizes
        .split([',', ')'])
        .map(str::trim)
        .filter(|size| !size.is_empty())
        .collect();
    let size = |index: usize, default: u16, least: u16, most: u16| {
        match sizes.get(index) {
        None => Ok(default),
        Some(size) => size.parse().ok().filter(|size| (least..=most).contains(size)).ok_or_else(|| {
            Message::error(131, format!("The size ({size}) given to the type '{name}' must be from {least} to {most}."))
        }),
    }
    };
    let fixed = |most| size(0, default_length, 1, most);
    let length = |most| {
        if sizes == ["max"] {
            Ok(Length::Max)
        } else {
            fixed(most).map(Length::Of)
        }
    };
    let digits = || size(0, 7, 0, 7).map(|digits| digits as u8);
    Ok(match name.trim() {
        "float" if size(0, 53, 1, 53)? <= 24 => Real,
        "float" | "double precision" => Float,
        "decimal" | "dec" | "numeric" => {
            let precision = size(0, 18, 1, 38)?;
            Decimal {
                precision: precision as u8,
                scale: size(1, 0, 0, precision)? as u8,
            }
        }
        "char" | "character" => Char(fixed(8000)?),
        "nchar" => NChar(fixed(4000)?),
        "binary" => Binary(fixed(8000)?),
        "varchar" | "character varying" | "char varying" => VarChar(length(8000)?),
        "nvarchar" => NVarChar(length(4000)?),
        "varbinary" => VarBinary(length(8000)?),
        "time" => Time(digits()?),
        "datetime2" => DateTime2(digits()?),
        "datetimeoffset" => DateTimeOffset(digits()?),
        _ if !sizes.is_empty() => {
            return fail(
                2716,
                format!("Cannot specify a column width on data type {name}."),
            );
        }
        "bit" => Bit,
        "tinyint" => TinyInt,
        "smallint" => SmallInt,
        "int" | "integer" => Int,
        "bigint" => BigInt,
        "real" => Real,
        "smallmoney" => SmallMoney,
        "money" => Money,
        "sysname" => SYSNAME,
        "text" => VarChar(Length::Max),
        "ntext" => NVarChar(Length::Max),
        "image" => VarBinary(Length::Max),
        "uniqueidentifier" => Guid,
        "date" => Date,
        "smalldatetime" => SmallDateTime,
        "datetime" => DateTime,
        "sql_variant" => Variant,
        "xml" => {
            return Err(unsupported(
                "The type xml, other than for a variable or in CAST,",
            ));
        }
        "timestamp" | "rowversion" | "hierarchyid" | "geography" | "geometry" | "json" => {
            return Err(unsupported(format!("The type {name}")));
        }
        _ => return fail(2715, format!("Cannot find data type {name}.")),
    })
}

pub(crate) fn higher(left: SqlType, right: SqlType) -> SqlType {
    if precedence(left) >= precedence(right) {
        left
    } else {
        right
    }
}

/// The type that holds both, as in a `UNION` or a `CASE`.
pub(crate) fn common(left: SqlType, right: SqlType) -> SqlType {
    use SqlType::*;
    let winner = higher(left, right);
    let finest = scale(if family(left) == Family::Moment {
        left
    } else {
        Date
    })
    .max(scale(if family(right) == Family::Moment {
        right
    } else {
        Date
    }));
    let longest = length(left).max(length(right)).unwrap_or(Length::Max);
    match (winner, longest) {
        (Char(_), Length::Of(length)) => Char(length),
        (NChar(_), Length::Of(length)) => NChar(length.min(4000)),
        (Binary(_), Length::Of(length)) => Binary(length),
        _ if length(winner).is_some() => varying(winner, longest),
        (Time(_), _) => Time(finest),
        (DateTime2(_), _) => DateTime2(finest),
        (DateTimeOffset(_), _) => DateTimeOffset(finest),
        (Decimal { .. }, _) => match (precision_and_scale(left), precision_and_scale(right)) {
            (Some((p1, s1)), Some((p2, s2))) => {
                let whole = (p1 - s1).max(p2 - s2);
                let scale = s1.max(s2).min(38 - whole);
                Decimal {
                    precision: whole + scale,
                    scale,
                }
            }
            _ => winner,
        },
        _ => winner,
    }
}

fn can_cast(from: SqlType, to: SqlType) -> bool {
    use Family::*;
    match (family(from), family(to)) {
        (_, Variant) => length(from) != Some(Length::Max),
        (Variant | Text, _) | (_, Text | Binary) | (Guid | Binary, Guid) => true,
        (Guid, _) | (_, Guid) | (Binary, Float) => false,
        (Moment, Moment) => !matches!(
            (from, to),
            (SqlType::Date, SqlType::Time(_)) | (SqlType::Time(_), SqlType::Date)
        ),
        (Binary, _) => true,
        (Moment, _) => counts_days(from),
        (_, Moment) => counts_days(to),
        _ => true,
    }
}

pub(crate) fn check_explicit(from: SqlType, to: SqlType) -> Result<()> {
    if can_cast(from, to) {
        return Ok(());
    }
    fail(
        529,
        format!(
            "Explicit conversion from data type {} to {} is not allowed.",
            type_name(from),
            type_name(to)
        ),
    )
}

pub(crate) fn check_implicit(from: SqlType, to: SqlType) -> Result<()> {
    let (source, target) = (type_name(from), type_name(to));
    if !can_cast(from, to) {
        let suffix = if to == SqlType::Variant { "(max)" } else { "" };
        return fail(
            206,
            format!("Operand type clash: {source}{suffix} is incompatible with {target}"),
        );
    }
    match (family(from), family(to)) {
        (_, Family::Variant) | (Family::Moment, Family::Moment | Family::Text) => Ok(()),
        (Family::Variant | Family::Moment, _) | (Family::Text, Family::Binary) => fail(
            257,
            format!(
                "Implicit conversion from data type {source} to {target} is not allowed. Use the CONVERT function to run this query."
            ),
        ),
        _ => Ok(()),
    }
}
