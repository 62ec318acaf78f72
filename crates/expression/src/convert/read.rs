//! From text to every other type.

use std::ops::Range;
use std::sync::Arc;
use std::{array, slice};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{Array, BooleanArray};
use arrow_select::nullif::nullif;

use super::moment::fill_narrowed;
use super::plain_number::short;
use super::read_moment::{read_moment, usual};
use super::read_number::NumberReader;
use super::{bytes, conventions_for};
use crate::exact;
use crate::family::Family;
use crate::float::fill_float;
use crate::locale::{Conventions, NEUTRAL};
use crate::rows::{Texts, fill_bool, fill_bytes, fill_usually};
use crate::ticks::{self, AUTOMATION_EPOCH, Moment, YEAR_1753};
use crate::{Cause, ConversionError, DataType, Locale, Outcome};

/// What empty text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Empty {
    Fails,
    IsNull,
    IsZero,
}

#[derive(Clone, Debug)]
pub(super) struct Reader {
    to: DataType,
    conventions: &'static Conventions,
    fast_parse: bool,
    empty: Empty,
}

impl Reader {
    pub fn new(
        to: DataType,
        locale: Locale,
        fast_parse: bool,
        empty: Empty,
    ) -> Result<Self, ConversionError> {
        // SSIS has a fast parse for these types alone.
        let fast_parse =
            fast_parse && matches!(to.family(), Family::Integer | Family::Date | Family::Time);
        let conventions = match fast_parse {
            true => &NEUTRAL,
            false => conventions_for(to, locale)?,
        };
        Ok(Self {
            to,
            conventions,
            fast_parse,
            empty,
        })
    }

    pub fn read(&self, column: &ArrayRef, reports_fractions: bool) -> Outcome {
        let (operands, to) = (slice::from_ref(column), self.to);
        let texts = Texts::of(column);
        let mut numbers = NumberReader::new(to, self.conventions, self.fast_parse);
        match to.family() {
            Family::Integer | Family::Decimal => {
                let range = exact::range(to);
                self.read_exact(column, &mut |row| {
                    let read = |text: &str| numbers.exact(text, texts.view(row));
                    exact::within(&range, self.field(texts.at(row), 0, read)?)
                })
            }
            Family::Float => fill_float(operands, to, |row| {
                self.field(texts.at(row), 0.0, |text| {
                    numbers.float(text, texts.view(row))
                })
            }),
            Family::Bool => fill_bool(operands, |row| {
                self.field(texts.at(row), false, |text| numbers.boolean(text))
            }),
            Family::Date
                if !to.has_offset()
                    && let Some(all) = self.read_iso(column) =>
            {
                all
            }
            Family::Date | Family::Time => {
                let zero = (Moment::plain(zero_ticks(to)), false);
                fill_narrowed(column, to, reports_fractions, |row| {
                    self.field(texts.at(row), zero, |text| {
                        read_moment(text, to, self.conventions, self.fast_parse)
                    })
                })
            }
            Family::Guid => fill_bytes(operands, |row, value| {
                self.field(texts.at(row), (), |text| {
                    bytes::read_guid(text.trim_ascii(), value).ok_or(Cause::Unreadable("a GUID"))
                })?;
                value.resize(16, 0);
                Ok(())
            }),
            Family::Bytes | Family::Text => fill_bytes(operands, |row, value| {
                self.field(texts.at(row), (), |text| {
                    bytes::read_hex(text.trim_ascii(), value)
                        .ok_or(Cause::Unreadable("pairs of hexadecimal digits"))
                })
            })
            .then(|values| bytes::fit(values, to)),
        }
    }

    #[inline(never)]
    fn read_exact(
        &self,
        column: &ArrayRef,
        any: &mut dyn FnMut(usize) -> Result<i128, Cause>,
    ) -> Outcome {
        let (to, point, scale) = (self.to, self.conventions.point, self.to.scale());
        let (least, most) = exact::range(to).into_inner();
        let [least, most] =
            [least, most].map(|it| it.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        let fitting = move |value: i64| (least <= value && value <= most).then_some(value.into());
        exact::narrowed(to, |wide| {
            if to.family() == Family::Integer {
                let usual = move |_, view| fitting(short(view, None)?.0);
                return fill_usually::<Decimal128Type>(column, wide, usual, any);
            }
            // By the digits after the point, what makes a value of the type's scale.
            let units: [_; 8] = array::from_fn(|own| {
                i64::try_from(exact::power(scale.checked_sub(own as u8)?)).ok()
            });
            let usual = move |_, view| {
                let (value, own_scale) = short(view, Some(point))?;
                fitting(value.checked_mul(units[usize::from(own_scale.unwrap_or(0))]?)?)
            };
            fill_usually::<Decimal128Type>(column, wide, usual, any)
        })
    }

    /// If every value is empty, or is in the usual ISO form and needs no narrowing.
    #[inline(never)]
    fn read_iso(&self, column: &ArrayRef) -> Option<Outcome> {
        let longest = match self.to {
            DataType::DbDate => "yyyy-mm-dd",
            to if to.scale() < 3 => "yyyy-mm-dd hh:mm:ss",
            _ => "yyyy-mm-dd hh:mm:ss.fff",
        };
        let (texts, range) = (column.as_string_view(), ticks::range(self.to));
        let iso = |row, _| iso_ticks(texts.value(row), longest.len(), &range);
        let (zero, mut are_usual) = (zero_ticks(self.to), true);
        // The first value tells of most columns in another form.
        let first = texts.iter().next()?.unwrap_or_default();
        (first.is_empty() || iso_ticks(first, longest.len(), &range).is_some()).then_some(())?;
        let outcome = fill_usually::<Int64Type>(column, self.to, iso, &mut |row| {
            self.field(texts.value(row), zero, |_| {
                are_usual = false;
                Ok(0)
            })
        });
        are_usual.then_some(outcome)
    }

    #[inline(always)]
    fn field<T>(
        &self,
        text: &str,
        zero: T,
        read: impl FnOnce(&str) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        match self.empty {
            Empty::IsNull if text.is_empty() => Err(Cause::Null),
            Empty::IsZero if text.is_empty() => Ok(zero),
            _ => read(text),
        }
    }
}

#[inline(always)]
fn iso_ticks(text: &str, longest: usize, range: &Range<i64>) -> Option<i64> {
    let text = Some(text.as_bytes().trim_ascii()).filter(|text| text.len() <= longest)?;
    usual(text).filter(|ticks| range.contains(ticks))
}

fn zero_ticks(data_type: DataType) -> i64 {
    match data_type {
        DataType::Date => AUTOMATION_EPOCH,
        _ => YEAR_1753,
    }
}

pub(super) fn empty_to_null(column: &ArrayRef) -> ArrayRef {
    let texts = column.as_string_view();
    if texts.lengths().all(|length| length > 0) {
        return Arc::clone(column);
    }
    let views = texts.views();
    let is_empty = arrow_buffer::BooleanBuffer::collect_bool(texts.len(), |row| views[row] == 0);
    nullif(column, &BooleanArray::from(is_empty)).expect("the mask is as long as the column")
}
