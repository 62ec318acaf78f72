//! The loops that every kernel runs in.
//!
//! An operand has either as many rows as the batch or one row, which stands for all of them. A row
//! is computed only where no operand is NULL. A kernel gives [`Cause::Null`] for a result that is
//! NULL without being a failure.

use std::slice;
use std::sync::Arc;

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{BinaryViewType, ByteViewType, StringViewType};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, GenericByteViewArray, PrimitiveArray,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, NullBuffer, ScalarBuffer,
};

use crate::text_buffer::TextBuffer;
use crate::{Cause, DataType, INLINE_BYTES, Outcome, RowFailure, TextColumn};

/// The bits of a short value's view that are all clear if it is ASCII.
pub(crate) const INLINE_HIGH_BITS: u128 = 0x8080_8080_8080_8080_8080_8080 << 32;

/// Turns a row of the batch into a row of an operand, by `&`, without a branch.
pub(crate) fn row_mask(operand_rows: usize) -> usize {
    if operand_rows == 1 { 0 } else { usize::MAX }
}

pub(crate) struct Numbers<T: ArrowNativeType> {
    values: ScalarBuffer<T>,
    mask: usize,
}

impl<T: ArrowNativeType> Numbers<T> {
    pub fn new(values: ScalarBuffer<T>) -> Self {
        let mask = row_mask(values.len());
        Self { values, mask }
    }

    pub fn of<P: ArrowPrimitiveType<Native = T>>(operand: &ArrayRef) -> Self {
        Self::new(operand.as_primitive::<P>().values().clone())
    }

    pub fn map(&self, change: impl Fn(T) -> T) -> Self {
        Self::new(self.values.iter().map(|&value| change(value)).collect())
    }

    #[inline]
    pub fn at(&self, row: usize) -> T {
        self.values[row & self.mask]
    }
}

pub(crate) struct Views<'a, T: ByteViewType> {
    array: &'a GenericByteViewArray<T>,
    mask: usize,
}

pub(crate) type Texts<'a> = Views<'a, StringViewType>;
pub(crate) type Binaries<'a> = Views<'a, BinaryViewType>;

impl<'a, T: ByteViewType> Views<'a, T> {
    pub fn of(operand: &'a ArrayRef) -> Self {
        Self {
            array: operand.as_byte_view(),
            mask: row_mask(operand.len()),
        }
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> &'a T::Native {
        self.array.value(row & self.mask)
    }

    /// Arrow's view of a value: its length, then the value itself if it is short.
    #[inline]
    pub fn view(&self, row: usize) -> u128 {
        self.array.views()[row & self.mask]
    }
}

impl Texts<'_> {
    #[inline]
    pub fn is_ascii(&self, row: usize) -> bool {
        let view = self.view(row);
        if is_inline(view) {
            view & INLINE_HIGH_BITS == 0
        } else {
            self.at(row).is_ascii()
        }
    }
}

#[inline]
pub(crate) fn is_inline(view: u128) -> bool {
    view as u32 as usize <= INLINE_BYTES
}

/// Which rows have a value, and which have failed so far.
struct Rows {
    count: usize,
    nulls: Option<NullBuffer>,
    failures: Vec<RowFailure>,
}

impl Rows {
    fn of(operands: &[ArrayRef]) -> Self {
        let count = operands.iter().map(Array::len).max().unwrap_or(1);
        let mut nulls = None;
        for operand in operands.iter().filter(|operand| operand.null_count() > 0) {
            nulls = if operand.len() == count {
                NullBuffer::union(nulls.as_ref(), operand.nulls())
            } else {
                Some(NullBuffer::new_null(count))
            };
        }
        Self {
            count,
            nulls,
            failures: Vec::new(),
        }
    }

    #[inline(always)]
    fn attempt<T>(&mut self, row: usize, compute: impl FnOnce() -> Result<T, Cause>) -> Option<T> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        compute().map_err(|cause| self.fail(row, cause)).ok()
    }

    #[cold]
    fn fail(&mut self, row: usize, cause: Cause) {
        self.failures.push(RowFailure { row, cause });
    }

    fn final_nulls(&mut self) -> Option<NullBuffer> {
        let nulls = self.nulls.take();
        if self.failures.is_empty() {
            return nulls;
        }
        let mut valid = BooleanBufferBuilder::new(self.count);
        valid.append_n(self.count, true);
        for failure in &self.failures {
            valid.set_bit(failure.row, false);
        }
        NullBuffer::union(nulls.as_ref(), Some(&valid.finish().into()))
    }

    fn finish_numbers<T: ArrowPrimitiveType>(
        mut self,
        values: Vec<T::Native>,
        result: DataType,
    ) -> Outcome {
        let array = PrimitiveArray::<T>::new(values.into(), self.final_nulls());
        self.finish(array.with_data_type(result.arrow()))
    }

    fn finish(mut self, values: impl Array + 'static) -> Outcome {
        self.failures.retain(|failure| failure.cause != Cause::Null);
        Outcome {
            values: Arc::new(values),
            failures: self.failures,
        }
    }
}

#[inline]
pub(crate) fn fill<T: ArrowPrimitiveType>(
    operands: &[ArrayRef],
    result: DataType,
    mut compute: impl FnMut(usize) -> Result<T::Native, Cause>,
) -> Outcome {
    let mut rows = Rows::of(operands);
    let mut values = vec![T::Native::default(); rows.count];
    for (row, value) in values.iter_mut().enumerate() {
        if let Some(computed) = rows.attempt(row, || compute(row)) {
            *value = computed;
        }
    }
    rows.finish_numbers::<T>(values, result)
}

/// For a kernel of one text, in which `usual` gives the result for the view of a common value, and
/// `compute` that for any other. The two must agree. Apart, the loop is several times shorter.
#[inline(always)]
pub(crate) fn fill_usually<T: ArrowPrimitiveType>(
    column: &ArrayRef,
    result: DataType,
    usual: impl Fn(usize, u128) -> Option<T::Native>,
    compute: &mut dyn FnMut(usize) -> Result<T::Native, Cause>,
) -> Outcome {
    let mut rows = Rows::of(slice::from_ref(column));
    let mut values = vec![T::Native::default(); rows.count];
    let views = column.as_string_view().views().iter();
    let mut others = Vec::new();
    for (row, (value, &view)) in values.iter_mut().zip(views).enumerate() {
        match usual(row, view) {
            Some(found) => *value = found,
            None => others.push(row),
        }
    }
    for row in others {
        values[row] = rows.attempt(row, || compute(row)).unwrap_or_default();
    }
    rows.finish_numbers::<T>(values, result)
}

#[inline]
pub(crate) fn fill_bool(
    operands: &[ArrayRef],
    mut compute: impl FnMut(usize) -> Result<bool, Cause>,
) -> Outcome {
    let mut rows = Rows::of(operands);
    let values = BooleanBuffer::collect_bool(rows.count, |row| {
        rows.attempt(row, || compute(row)).unwrap_or_default()
    });
    let array = BooleanArray::new(values, rows.final_nulls());
    rows.finish(array)
}

/// For text that is part of an operand.
#[inline]
pub(crate) fn fill_slices<'a>(
    operands: &[ArrayRef],
    mut compute: impl FnMut(usize) -> Result<&'a str, Cause>,
) -> Outcome {
    fill_text(operands, |row, text| {
        text.push_str(compute(row)?);
        Ok(())
    })
}

/// For new text.
#[inline]
pub(crate) fn fill_text(
    operands: &[ArrayRef],
    compute: impl FnMut(usize, &mut TextBuffer) -> Result<(), Cause>,
) -> Outcome {
    fill_changed_text(operands, |_| {}, compute)
}

/// `change` is made to the ASCII letters of many rows at once, after they have been written.
#[inline(never)]
pub(crate) fn fill_changed_text(
    operands: &[ArrayRef],
    change: fn(&mut [u8]),
    mut compute: impl FnMut(usize, &mut TextBuffer) -> Result<(), Cause>,
) -> Outcome {
    /// Keeps a buffer and its last value within what a view can point to.
    const MOST_BUFFER_BYTES: usize = 16 << 20;
    const USUAL_ROW_BYTES: usize = 24;
    let mut rows = Rows::of(operands);
    let mut column = TextColumn::with_capacity(rows.count);
    let mut bounds = vec![0; rows.count + 1];
    let mut row = 0;
    while row < rows.count {
        let (first, mut text) = (row, TextBuffer::with_capacity(rows.count * USUAL_ROW_BYTES));
        bounds[first] = 0;
        while row < rows.count && bounds[row] < MOST_BUFFER_BYTES {
            if rows.attempt(row, || compute(row, &mut text)).is_none() {
                text.truncate(0);
            }
            row += 1;
            bounds[row] = text.end_row();
        }
        let values = bounds[first..=row].windows(2).map(|own| own[0]..own[1]);
        column.extend(&text.finish(change), values);
    }
    let array = column.finish(rows.final_nulls());
    rows.finish(array)
}

pub(crate) fn fill_bytes(
    operands: &[ArrayRef],
    mut compute: impl FnMut(usize, &mut Vec<u8>) -> Result<(), Cause>,
) -> Outcome {
    let mut rows = Rows::of(operands);
    let mut builder = BinaryViewBuilder::with_capacity(rows.count);
    let mut bytes = Vec::new();
    for row in 0..rows.count {
        bytes.clear();
        let written = rows.attempt(row, || compute(row, &mut bytes));
        builder.append_option(written.map(|()| bytes.as_slice()));
    }
    rows.finish(builder.finish())
}
