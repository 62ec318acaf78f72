//! One aggregation's running value for each group.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, Decimal128Array, Float64Array, PrimitiveArray, UInt64Array,
};
use arrow_schema::DataType as ArrowType;
use expression::DataType;

const LIMIT_OF_38_DIGITS: u128 = 10_u128.pow(38);

pub trait Tally: Send {
    /// Keeps the first so many groups, or adds empty ones.
    fn resize(&mut self, groups: usize);

    /// Takes each row of the column into its group, unless its value is NULL or there is no
    /// such group.
    fn add(&mut self, groups: &[u32], column: Option<&ArrayRef>);

    /// `None` if one overflows.
    fn results(&self, groups: Range<usize>) -> Option<ArrayRef>;

    fn size(&self) -> usize;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Count,
    Sum,
    Average,
    Minimum,
    Maximum,
}

/// How to start a tally, and the type of its results.
pub struct Recipe {
    pub start: Box<dyn Fn() -> Box<dyn Tally> + Send + Sync>,
    pub result: DataType,
}

struct Count(Vec<u64>);

/// Folds the values of each group, and counts them.
struct Fold<T, State, Step, Finish> {
    states: Vec<(State, u64)>,
    step: Step,
    finish: Finish,
    values: PhantomData<fn(T)>,
}

/// Sums integers or decimals exactly, and counts them.
struct Sum<T, Finish> {
    /// Most of the time goes on fetching a group's state, so that is kept to 64 bits of the sum.
    states: Vec<(i64, u64)>,
    /// The rest of each sum, as far as the last group that has any.
    carried: Vec<i128>,
    finish: Finish,
    values: PhantomData<fn(T)>,
}

impl Recipe {
    /// `None` if the function does not apply to such values. `wanted` is the output's type.
    pub fn new(function: Function, input: DataType, wanted: DataType) -> Option<Self> {
        if function == Function::Count {
            return Some(Self {
                start: Box::new(|| Box::new(Count(Vec::new()))),
                result: DataType::UI8,
            });
        }
        if matches!(function, Function::Sum | Function::Average) && !input.is_number() {
            return None;
        }
        let recipe = match input.arrow() {
            ArrowType::Int8 => exact::<Int8Type>,
            ArrowType::Int16 => exact::<Int16Type>,
            ArrowType::Int32 => exact::<Int32Type>,
            ArrowType::Int64 => exact::<Int64Type>,
            ArrowType::UInt8 => exact::<UInt8Type>,
            ArrowType::UInt16 => exact::<UInt16Type>,
            ArrowType::UInt32 => exact::<UInt32Type>,
            ArrowType::UInt64 => exact::<UInt64Type>,
            ArrowType::Decimal128(..) => exact::<Decimal128Type>,
            ArrowType::Float32 => float::<Float32Type>,
            ArrowType::Float64 => float::<Float64Type>,
            _ => return None,
        };
        Some(recipe(function, input, wanted))
    }

    fn folding<T: ArrowPrimitiveType, State: Copy + Default + Send + 'static>(
        result: DataType,
        step: impl Fn((State, u64), T::Native) -> State + Copy + Send + Sync + 'static,
        finish: impl Fn(&[(State, u64)]) -> Option<ArrayRef> + Copy + Send + Sync + 'static,
    ) -> Self {
        let start = Box::new(move || -> Box<dyn Tally> {
            Box::new(Fold::<T, _, _, _> {
                states: Vec::new(),
                step,
                finish,
                values: PhantomData,
            })
        });
        Self { start, result }
    }

    fn summing<T: ArrowPrimitiveType<Native: Into<i128>>>(
        result: DataType,
        finish: impl Fn(&[(i128, u64)]) -> Option<ArrayRef> + Copy + Send + Sync + 'static,
    ) -> Self {
        let start = Box::new(move || -> Box<dyn Tally> {
            Box::new(Sum::<T, _> {
                states: Vec::new(),
                carried: Vec::new(),
                finish,
                values: PhantomData,
            })
        });
        Self { start, result }
    }
}

/// A sum that has left the range stays outside it.
fn plus(sum: i128, value: i128) -> i128 {
    match sum {
        i128::MAX | i128::MIN => sum,
        _ => sum.saturating_add(value),
    }
}

fn exact<T: ArrowPrimitiveType<Native: Into<i128>>>(
    function: Function,
    input: DataType,
    wanted: DataType,
) -> Recipe {
    let (scale, wanted_scale) = (scale_of(input), scale_of(wanted));
    match (function, wanted) {
        (Function::Sum, _) => Recipe::summing::<T>(numeric(scale), move |states| {
            decimals(states, scale, |sum, _| Some(sum))
        }),
        (Function::Average, DataType::R4 | DataType::R8) => {
            let unit = 10_f64.powi(scale.into());
            Recipe::summing::<T>(DataType::R8, move |states| {
                floats(states, |sum, count| match sum {
                    i128::MAX | i128::MIN => f64::INFINITY,
                    _ => sum as f64 / (unit * count as f64),
                })
            })
        }
        (Function::Average, _) => Recipe::summing::<T>(numeric(wanted_scale), move |states| {
            decimals(states, wanted_scale, |sum, count| {
                quotient(sum, count, scale, wanted_scale)
            })
        }),
        _ => extreme::<T>(function, input),
    }
}

fn float<T: ArrowPrimitiveType<Native: Into<f64>>>(
    function: Function,
    input: DataType,
    _: DataType,
) -> Recipe {
    let add = |(sum, _): (f64, u64), value: T::Native| sum + value.into();
    match function {
        Function::Sum | Function::Average => {
            Recipe::folding::<T, _>(DataType::R8, add, move |it| {
                floats(it, |sum, count| match function {
                    Function::Average => sum / count as f64,
                    _ => sum,
                })
            })
        }
        _ => extreme::<T>(function, input),
    }
}

fn extreme<T: ArrowPrimitiveType>(function: Function, input: DataType) -> Recipe {
    let step = move |(best, count): (T::Native, u64), value: T::Native| {
        let is_better = match function {
            Function::Minimum => value < best,
            _ => value > best,
        };
        if count == 0 || is_better { value } else { best }
    };
    Recipe::folding::<T, _>(input, step, move |states| {
        let values = states.iter().map(|&(it, count)| (count > 0).then_some(it));
        let values: PrimitiveArray<T> = values.collect();
        Some(Arc::new(values.with_data_type(input.arrow())))
    })
}

/// Cut toward zero, as T-SQL's `AVG` is.
fn quotient(sum: i128, count: u64, scale: u8, wanted_scale: u8) -> Option<i128> {
    let (count, unit) = (
        i128::from(count),
        10_i128.pow(scale.abs_diff(wanted_scale).into()),
    );
    if matches!(sum, i128::MAX | i128::MIN) {
        return None;
    }
    if wanted_scale <= scale {
        return Some(sum / count / unit);
    }
    let fraction = (sum % count).checked_mul(unit)? / count;
    (sum / count).checked_mul(unit)?.checked_add(fraction)
}

fn decimals(
    states: &[(i128, u64)],
    scale: u8,
    result: impl Fn(i128, u64) -> Option<i128>,
) -> Option<ArrayRef> {
    let fits = |value: &i128| value.unsigned_abs() < LIMIT_OF_38_DIGITS;
    let values = states.iter().map(|&(sum, count)| match count {
        0 => Some(None),
        _ => result(sum, count).filter(fits).map(Some),
    });
    let values = values.collect::<Option<Decimal128Array>>()?;
    Some(Arc::new(values.with_data_type(numeric(scale).arrow())))
}

fn floats<S: Copy>(states: &[(S, u64)], result: impl Fn(S, u64) -> f64) -> Option<ArrayRef> {
    let values = states.iter().map(|&(sum, count)| match count {
        0 => Some(None),
        _ => Some(result(sum, count))
            .filter(|it| it.is_finite())
            .map(Some),
    });
    Some(Arc::new(values.collect::<Option<Float64Array>>()?))
}

fn numeric(scale: u8) -> DataType {
    let precision = 38;
    DataType::Numeric { precision, scale }
}

fn scale_of(number: DataType) -> u8 {
    match number.arrow() {
        ArrowType::Decimal128(_, scale) => scale.cast_unsigned(),
        _ => 0,
    }
}

/// The rows that count, each with its group's state.
#[inline]
fn for_each_row<State>(
    states: &mut [State],
    groups: &[u32],
    column: Option<&ArrayRef>,
    mut add: impl FnMut(&mut State, usize),
) {
    let nulls = column.and_then(|column| column.nulls());
    for (row, &group) in groups.iter().enumerate() {
        if let Some(state) = states.get_mut(group as usize)
            && nulls.is_none_or(|nulls| nulls.is_valid(row))
        {
            add(state, row);
        }
    }
}

impl Tally for Count {
    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn add(&mut self, groups: &[u32], column: Option<&ArrayRef>) {
        for_each_row(&mut self.0, groups, column, |count, _| *count += 1);
    }

    fn results(&self, groups: Range<usize>) -> Option<ArrayRef> {
        Some(Arc::new(UInt64Array::from(self.0[groups].to_vec())))
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

impl<T, State, Step, Finish> Tally for Fold<T, State, Step, Finish>
where
    T: ArrowPrimitiveType,
    State: Copy + Default + Send,
    Step: Fn((State, u64), T::Native) -> State + Send,
    Finish: Fn(&[(State, u64)]) -> Option<ArrayRef> + Send,
{
    fn resize(&mut self, groups: usize) {
        self.states.resize(groups, Default::default());
    }

    fn add(&mut self, groups: &[u32], column: Option<&ArrayRef>) {
        let Some(values) = column.map(|column| column.as_primitive::<T>().values()) else {
            return;
        };
        for_each_row(&mut self.states, groups, column, |state, row| {
            *state = ((self.step)(*state, values[row]), state.1 + 1);
        });
    }

    fn results(&self, groups: Range<usize>) -> Option<ArrayRef> {
        (self.finish)(&self.states[groups])
    }

    fn size(&self) -> usize {
        size_of_val(&self.states[..])
    }
}

impl<T, Finish> Tally for Sum<T, Finish>
where
    T: ArrowPrimitiveType<Native: Into<i128>>,
    Finish: Fn(&[(i128, u64)]) -> Option<ArrayRef> + Send,
{
    fn resize(&mut self, groups: usize) {
        self.states.resize(groups, (0, 0));
        self.carried.truncate(groups);
    }

    fn add(&mut self, groups: &[u32], column: Option<&ArrayRef>) {
        let Some(values) = column.map(|column| &column.as_primitive::<T>().values()[..]) else {
            return;
        };
        for_each_row(&mut self.states, groups, column, |(sum, count), row| {
            let value: i128 = values[row].into();
            *count += 1;
            match i64::try_from(value).map(|value| sum.checked_add(value)) {
                Ok(Some(new)) => *sum = new,
                _ => carry(
                    &mut self.carried,
                    groups[row] as usize,
                    [mem::take(sum).into(), value],
                ),
            }
        });
    }

    fn results(&self, groups: Range<usize>) -> Option<ArrayRef> {
        let whole = |group: usize| {
            let (sum, count) = self.states[group];
            (
                plus(*self.carried.get(group).unwrap_or(&0), sum.into()),
                count,
            )
        };
        (self.finish)(&groups.map(whole).collect::<Vec<_>>())
    }

    fn size(&self) -> usize {
        size_of_val(&self.states[..]) + size_of_val(&self.carried[..])
    }
}

#[cold]
fn carry(carried: &mut Vec<i128>, group: usize, values: [i128; 2]) {
    carried.resize(carried.len().max(group + 1), 0);
    carried[group] = values.into_iter().fold(carried[group], plus);
}
