mod bytes;
mod fit;
mod moment;
mod number;
mod plain_number;
mod read;
mod read_moment;
mod read_number;
mod significant;
mod write;

use arrow_array::ArrayRef;
use jiff::ZonedDateTime;

use self::fit::Fit;
pub(crate) use self::fit::encoded_length;
use self::read::{Empty, Reader};
pub(crate) use self::read_number::read_decimal;
pub(crate) use self::write::write_decimal;
use crate::family::Family;
use crate::locale::{Conventions, NEUTRAL};
use crate::{ConversionError, DataType, Locale, Outcome, ticks};

/// A checked way from one type to another, made once and applied to many batches.
#[derive(Clone, Debug)]
pub struct Conversion {
    from: DataType,
    to: DataType,
    route: Route,
    /// Whether losing a fraction of a second is a truncation.
    reports_fractions: bool,
}

#[derive(Clone, Debug)]
enum Route {
    Same,
    Number,
    Moment,
    NumberToDate,
    DateToNumber,
    Bytes,
    Fit(Fit),
    Encode(&'static encoding_rs::Encoding),
    Decode(&'static encoding_rs::Encoding),
    Read(Reader),
    Write(&'static Conventions, Fit),
    /// A flat file's text, in which an empty field is NULL.
    EmptyToNull(Fit),
}

/// How a flat file's text is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// The column's `FastParse`: ISO forms only, whatever the locale.
    pub fast_parse: bool,
    /// The source's `RetainNulls`: an empty field is NULL, rather than empty text or zero.
    pub retain_nulls: bool,
}

impl Conversion {
    /// A cast, or an assignment to a column of a declared type.
    pub fn new(from: DataType, to: DataType, locale: Locale) -> Result<Self, ConversionError> {
        use Family::{Bool, Bytes, Date, Decimal, Float, Guid, Integer, Text, Time};
        let route = match (from.family(), to.family()) {
            _ if from == to => Route::Same,
            (Text, Text) if fit::always_fits(from, to) => Route::Same,
            (Text, Text) => Route::Fit(Fit::new(to)?),
            (Text, Bytes) if from.is_blob() => Route::Encode(fit::encoding(from)?),
            (Bytes, Text) if from.is_blob() && to.is_blob() => Route::Decode(fit::encoding(to)?),
            (Text, _) if !from.is_blob() && !to.is_blob() => {
                Route::Read(Reader::new(to, locale, false, Empty::Fails)?)
            }
            (_, Text) if !from.is_blob() => {
                Route::Write(write::conventions(from, locale)?, Fit::new(to)?)
            }
            (Bool | Integer | Decimal | Float, Bool | Integer | Decimal | Float) => Route::Number,
            (Date | Time, Date | Time) => Route::Moment,
            (Integer | Decimal | Float, Date) if to == DataType::Date => Route::NumberToDate,
            (Date, Integer | Decimal | Float) if from == DataType::Date => Route::DateToNumber,
            (Bytes, Bytes) => Route::Bytes,
            (Guid, Guid) => Route::Same,
            _ => return Err(ConversionError::Illegal { from, to }),
        };
        Ok(Self::by(route, from, to))
    }

    /// As `new`, but text is read in ISO forms only, whatever the locale.
    pub fn fast_parsing(
        from: DataType,
        to: DataType,
        locale: Locale,
    ) -> Result<Self, ConversionError> {
        if !from.is_string() || to.is_text() || to.is_blob() {
            return Self::new(from, to, locale);
        }
        let reader = Reader::new(to, locale, true, Empty::Fails)?;
        Ok(Self::by(Route::Read(reader), from, to))
    }

    /// From a flat file's fields, as a `StringViewArray`, to a column. Checks the length of text.
    pub fn reading(
        to: DataType,
        locale: Locale,
        options: ReadOptions,
    ) -> Result<Self, ConversionError> {
        let from = DataType::STRING;
        let empty = match options.retain_nulls {
            true => Empty::IsNull,
            false => Empty::IsZero,
        };
        let route = match to {
            DataType::Image => return Err(ConversionError::Illegal { from, to }),
            _ if !to.is_text() => Route::Read(Reader::new(to, locale, options.fast_parse, empty)?),
            _ if options.retain_nulls => Route::EmptyToNull(Fit::new(to)?),
            _ => Route::Fit(Fit::new(to)?),
        };
        Ok(Self::by(route, from, to))
    }

    /// From a column to a `StringViewArray` of the fields that a flat file gets. NULL stays NULL.
    pub fn writing(from: DataType, locale: Locale) -> Result<Self, ConversionError> {
        Self::new(from, DataType::STRING, locale)
    }

    /// A conversion inside an expression, where `(DT_DBTIME)GETDATE()` drops the milliseconds
    /// without complaint.
    pub(crate) fn cast(
        from: DataType,
        to: DataType,
        locale: Locale,
    ) -> Result<Self, ConversionError> {
        Ok(Self {
            reports_fractions: false,
            ..Self::new(from, to, locale)?
        })
    }

    fn by(route: Route, from: DataType, to: DataType) -> Self {
        Self {
            from,
            to,
            route,
            reports_fractions: from != DataType::Date,
        }
    }

    /// The column must be held as [`DataType::arrow`] says for the type converted from.
    ///
    /// A time that becomes a date takes today's, from the system's clock.
    pub fn apply(&self, column: &ArrayRef) -> Outcome {
        let now = || ticks::from_date_time(ZonedDateTime::now().datetime());
        self.apply_at(column, &now)
    }

    pub(crate) fn apply_at(&self, column: &ArrayRef, local_now: &dyn Fn() -> i64) -> Outcome {
        let (from, to) = (self.from, self.to);
        match &self.route {
            Route::Same => Outcome::clean(column.clone()),
            Route::Number => number::convert(column, from, to),
            Route::Moment => moment::convert(column, from, to, self.reports_fractions, local_now),
            Route::NumberToDate => {
                number::convert(column, from, DataType::R8).then(moment::from_days)
            }
            Route::DateToNumber => {
                moment::to_days(column).then(|days| number::convert(days, DataType::R8, to))
            }
            Route::Bytes => bytes::fit(column, to),
            Route::Fit(fit) => fit.apply(column),
            Route::Encode(encoding) => bytes::encode(column, encoding).then(|b| bytes::fit(b, to)),
            Route::Decode(encoding) => bytes::decode(column, encoding),
            Route::Read(reader) => reader.read(column, self.reports_fractions),
            Route::Write(conventions, fit) => {
                write::write(column, from, conventions).then(|text| match from.is_number() {
                    true => fit.apply_to_numbers(text, conventions.point),
                    false => fit.apply(text),
                })
            }
            Route::EmptyToNull(fit) => fit.apply(&read::empty_to_null(column)),
        }
    }
}

/// The conventions for the text of a type. An integer is the same in every locale, unless it has
/// separators, and with an unknown locale those are not read.
fn conventions_for(
    data_type: DataType,
    locale: Locale,
) -> Result<&'static Conventions, ConversionError> {
    match data_type.family() {
        Family::Decimal | Family::Float => locale.conventions("numbers"),
        Family::Date => locale.conventions("dates"),
        _ => Ok(locale.conventions("").unwrap_or(&NEUTRAL)),
    }
}
