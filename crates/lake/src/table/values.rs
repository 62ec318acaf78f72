use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{ArrayRef, Decimal128Array};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, TimeUnit};

/// A column as it was read.
pub enum Values {
    Plain(ArrayRef),
    /// In nanoseconds since 1970 or since midnight, which 64 bits cannot hold for every year.
    Temporal(Temporal, Decimal128Array),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Date,
    Time,
    /// In UTC, if the file gives it a zone.
    Timestamp,
}

impl Values {
    /// The whole units in so many nanoseconds, and what is left. Dividing in 128 bits is slow, and
    /// only times that are centuries from 1970 need it.
    #[inline]
    pub fn divide<const UNIT: i64>(nanoseconds: i128) -> (i128, i128) {
        let units = match i64::try_from(nanoseconds) {
            Ok(narrow) => narrow.div_euclid(UNIT).into(),
            Err(_) => nanoseconds.div_euclid(UNIT.into()),
        };
        (units, nanoseconds - units * i128::from(UNIT))
    }

    pub(super) fn of(array: &ArrayRef) -> Result<Self, ArrowError> {
        let nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        };
        let (kind, factor): (_, i128) = match array.data_type() {
            DataType::Date32 => (Temporal::Date, 86_400_000_000_000),
            DataType::Time32(unit) | DataType::Time64(unit) => (Temporal::Time, nanoseconds(unit)),
            DataType::Timestamp(unit, _) => (Temporal::Timestamp, nanoseconds(unit)),
            DataType::Dictionary(_, values) => return Self::of(&cast(array, values)?),
            _ => return Ok(Self::Plain(array.clone())),
        };
        let counts = cast(array, &DataType::Int64)?;
        let counts = counts.as_primitive::<Int64Type>();
        let values = counts.unary::<_, Decimal128Type>(|count| i128::from(count) * factor);
        Ok(Self::Temporal(kind, values))
    }
}
