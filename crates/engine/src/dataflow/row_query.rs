//! A statement that is run once for each row of a flow.

use arrow_array::ArrayRef;
use expression::{DataType, Locale, Scalar};

use super::RunContext;
use super::error::Fault;
use super::held::Codec;
use super::room::{Room, Stop};
use super::server::Server;
use crate::sql::{self, Access, Database, Statement};

const ROWS_AT_ONCE: usize = 256;

/// A query of which only the first row counts.
pub struct RowQuery {
    database: Database,
    statement: Statement,
    /// For each marker, a column of the flow.
    parameters: Vec<(usize, DataType)>,
    columns: Vec<(String, DataType)>,
    codec: Codec,
    locale: Locale,
    stop: Stop,
}

/// The row that was found, if any, in a compact form.
pub type Answer = Option<Box<[u8]>>;

/// What a [`RowQuery`] is made from.
pub struct Question {
    pub server: Server,
    pub parameters: Vec<(usize, DataType)>,
    /// Those to take from the result.
    pub columns: Vec<(String, DataType)>,
    pub locale: Locale,
}

impl Question {
    pub fn open(
        &self,
        sql: &str,
        context: &dyn RunContext,
        room: &Room,
    ) -> Result<RowQuery, Fault> {
        let statement = Statement::new(sql);
        check_markers(&statement, self.parameters.len())?;
        let database = self.server.open(context)?;
        database.join(room, Access::Reads(sql.to_owned()));
        Ok(RowQuery {
            database,
            statement,
            parameters: self.parameters.clone(),
            columns: self.columns.clone(),
            codec: Codec::new(self.columns.iter().map(|(_, data_type)| *data_type))?,
            locale: self.locale,
            stop: room.stop.clone(),
        })
    }
}

impl RowQuery {
    /// For these rows of a batch with these columns.
    pub fn ask(&self, columns: &[ArrayRef], rows: &[usize]) -> Result<Vec<Answer>, Fault> {
        let values = |&row: &usize| {
            let parameters = self.parameters.iter();
            parameters
                .map(|&(at, data_type)| Scalar::from_row(data_type, &columns[at], row))
                .collect()
        };
        let mut answers = Vec::with_capacity(rows.len());
        for rows in rows.chunks(ROWS_AT_ONCE) {
            self.stop.check()?;
            let keep = |row: Option<Vec<ArrayRef>>| -> Result<(), Fault> {
                let encoded = row.map(|arrays| self.codec.encode(&arrays)).transpose()?;
                answers.push(encoded.map(|rows| rows.row(0).into()));
                Ok(())
            };
            let lists: Vec<_> = rows.iter().map(values).collect();
            self.database
                .first_rows(&self.statement, &lists, &self.columns, self.locale, keep)?;
        }
        Ok(answers)
    }

    /// The answers as columns, with NULL where there is none.
    pub fn gather(&self, answers: &[Answer]) -> Result<Vec<ArrayRef>, Fault> {
        let nulls = self.codec.nulls()?;
        let rows = answers.iter().map(|row| row.as_deref().unwrap_or(&nulls));
        self.codec.decode(rows)
    }
}

pub fn check_markers(statement: &Statement, given: usize) -> Result<(), sql::Error> {
    match statement.markers() {
        markers if markers == given => Ok(()),
        markers => Err(sql::Error::Markers { markers, given }),
    }
}

/// The type to ask a server for, so that a long value fails at most the row that uses it.
pub fn unbounded(data_type: DataType) -> DataType {
    match data_type {
        DataType::Str { .. } | DataType::WStr { .. } => DataType::STRING,
        DataType::Bytes { .. } => DataType::Bytes { length: u32::MAX },
        other => other,
    }
}
