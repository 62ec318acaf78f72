//! A table's columns, and how a batch becomes rows for them.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, UInt8Array};
use expression::{Cause, Conversion, DataType, Outcome};
use model::sql::SqlType;
use mssql::Session;
use mssql::session::{Column, ROW, Unfit};

use super::SqlDestination;
use super::kinds::Fast;
use crate::dataflow::batch::Batch;
use crate::dataflow::codes;
use crate::dataflow::triage::Rejects;
use crate::sql::{self, Database, Load, Values};

pub struct Table {
    pub name: String,
    /// As they are sent.
    pub columns: Vec<Column>,
    /// One for each column.
    feeds: Vec<Feed>,
}

struct Feed {
    /// Which of the destination's mapped columns it is, and so which rule applies.
    mapped: usize,
    position: usize,
    counts_true_as_one: bool,
    conversion: Conversion,
    data_type: DataType,
}

/// The rows of a batch that the table's types can hold.
pub struct Prepared {
    /// For each column, with every row of the batch.
    arrays: Vec<ArrayRef>,
    /// Each row's place in the batch.
    pub rows: Vec<usize>,
    /// In the form of a bulk load.
    bytes: Vec<u8>,
    /// Where each row begins, and where the last ends.
    bounds: Vec<usize>,
}

impl Table {
    pub fn describe(
        destination: &SqlDestination,
        session: &mut Session,
        name: String,
    ) -> Result<Self, sql::Error> {
        let all = sql::columns_of(session, &name)?;
        let fast = destination.choices.fast.as_ref();
        let mut chosen = Vec::new();
        for (mapped, own) in destination.columns.iter().enumerate() {
            let place = sql::position(&all, &own.name_on_server, None)?;
            let column = &all[place];
            if column.is_identity() && fast.is_some_and(|fast| !fast.keeps_identity) {
                continue;
            }
            let data_type = match column.wire_type.sql_type {
                SqlType::Variant => DataType::WStr { length: 4000 },
                _ => sql::data_type_of(column.wire_type),
            };
            let counts_true_as_one = destination.choices.is_ado_net
                && own.data_type == DataType::Bool
                && data_type.is_number();
            let from = if counts_true_as_one {
                DataType::UI1
            } else {
                own.data_type
            };
            let conversion = Conversion::new(from, data_type, destination.locale);
            let conversion = conversion.map_err(|source| sql::Error::Conversion {
                column: column.name.clone(),
                source,
            })?;
            let feed = Feed {
                mapped,
                position: own.position,
                counts_true_as_one,
                conversion,
                data_type,
            };
            chosen.push((place, (column.for_sending(session.collation()), feed)));
        }
        chosen.sort_by_key(|(place, _)| *place);
        let (columns, feeds) = chosen.into_iter().map(|(_, pair)| pair).unzip();
        Ok(Self {
            name,
            columns,
            feeds,
        })
    }

    /// A row that fails in any column is left out whole, even where the failure is to be ignored.
    pub fn prepare(&self, batch: &Batch, rejects: &mut Rejects<'_>) -> Prepared {
        let mut is_bad = vec![false; batch.rows()];
        let mut arrays = Vec::with_capacity(self.feeds.len());
        for feed in &self.feeds {
            let mut outcome = feed.convert(&batch.columns[feed.position]);
            let failures = &mut outcome.failures;
            failures.retain(|failure| !std::mem::replace(&mut is_bad[failure.row], true));
            rejects.apply(feed.mapped, outcome.failures);
            arrays.push(outcome.values);
        }
        let values = self.values_in(&arrays);
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        let mut rows = Vec::with_capacity(batch.rows());
        for row in (0..batch.rows()).filter(|&row| !is_bad[row]) {
            let start = bytes.len();
            bytes.push(ROW);
            let mut cells = self.columns.iter().zip(&values).zip(&self.feeds);
            let unfit = cells.find_map(|((column, values), feed)| {
                Some((feed, column.write(values.at(row), &mut bytes).err()?))
            });
            if let Some((feed, unfit)) = unfit {
                bytes.truncate(start);
                rejects.reject(feed.mapped, row, code_of(unfit), unfit.to_string());
                continue;
            }
            rows.push(row);
            bounds.push(bytes.len());
        }
        Prepared {
            arrays,
            rows,
            bytes,
            bounds,
        }
    }

    pub fn begin_load(
        &self,
        fast: &Fast,
        database: &Database,
        session: &mut Session,
    ) -> Result<Load, sql::Error> {
        Load::begin(database, session, (&self.name, &self.columns, &fast.hints))
    }

    pub fn values<'a>(&self, prepared: &'a Prepared) -> Vec<Values<'a>> {
        self.values_in(&prepared.arrays)
    }

    fn values_in<'a>(&self, arrays: &'a [ArrayRef]) -> Vec<Values<'a>> {
        let columns = arrays.iter().zip(&self.feeds);
        columns
            .map(|(array, feed)| Values::new(array, feed.data_type))
            .collect()
    }
}

impl Feed {
    fn convert(&self, column: &ArrayRef) -> Outcome {
        if self.counts_true_as_one {
            let ones = column.as_boolean().iter().map(|bit| bit.map(u8::from));
            return self
                .conversion
                .apply(&(Arc::new(ones.collect::<UInt8Array>()) as ArrayRef));
        }
        let mut outcome = self.conversion.apply(column);
        // SQL Server itself drops the spaces at the end of a value that is too long.
        if let (Some(whole), Some(cut)) = (
            column.as_string_view_opt(),
            outcome.values.as_string_view_opt(),
        ) {
            outcome.failures.retain(|failure| {
                let lost = || {
                    whole
                        .value(failure.row)
                        .strip_prefix(cut.value(failure.row))
                };
                let is_blank = |lost: &str| lost.bytes().all(|byte| byte == b' ');
                failure.cause != Cause::Truncated || !lost().is_some_and(is_blank)
            });
        }
        outcome
    }
}

impl Prepared {
    /// Counted among [`Self::rows`].
    pub fn bytes(&self, rows: Range<usize>) -> &[u8] {
        &self.bytes[self.bounds[rows.start]..self.bounds[rows.end]]
    }
}

fn code_of(unfit: Unfit) -> i32 {
    match unfit {
        Unfit::Null => codes::INTEGRITY_VIOLATION,
        Unfit::Range => codes::of_destination_column(Cause::Overflow),
        Unfit::Length | Unfit::CodePage => codes::of_destination_column(Cause::Truncated),
    }
}
