//! SQL Server, as tasks and components use it.

mod company;
mod database;
mod load;
mod manager;
mod pool;
mod queries;
mod read;
mod text;
mod write;

use expression::{Cause, ConversionError};
pub use mssql::session::quoted;

pub use company::{Access, Company};
pub use database::{Database, Sessions, query};
pub use load::Load;
pub use manager::{Dialect, Manager};
pub use read::{Decoder, columns_of, data_type_of, first_result, position, recordset};
pub use text::{Statement, batches, only_table};
pub use write::{Argument, Values, call, output, send, text_of, value_of};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Driver(#[from] mssql::Error),
    #[error("connection \"{name}\": {cause}")]
    Connection { name: String, cause: String },
    #[error(
        "the transaction has already ended: an earlier error or statement rolled it back or \
         committed it"
    )]
    TransactionEnded,
    #[error(
        "a transaction on the retained connection \"{0}\" was never committed, so its work is \
         rolled back; end it before the package ends or the connection string changes"
    )]
    NeverCommitted(String),
    #[error("{0}. The transaction cannot go on")]
    RolledBack(mssql::Error),
    #[error("the statement returned no result set")]
    NoResult,
    #[error("SQL Server has no column \"{0}\" here; open the package in the designer to mend it")]
    NoColumn(String),
    #[error("the statement has {markers} parameter markers, but {given} are given a value")]
    Markers { markers: usize, given: usize },
    #[error("column \"{column}\": {source}")]
    Conversion {
        column: String,
        source: ConversionError,
    },
    #[error("column \"{column}\": {cause}")]
    Value { column: String, cause: Cause },
    /// In the words of the package around.
    #[error("{0}")]
    Context(String),
}

impl Error {
    /// Whether the server refused one row's values, so that another row might succeed.
    pub fn is_about_row(&self) -> bool {
        /// A missing object, column or right, or a statement that is wrong whatever its values.
        const ABOUT_THE_STATEMENT: [u32; 22] = [
            137, 201, 207, 208, 213, 229, 230, 262, 271, 273, 297, 544, 545, 916, 1088, 1222, 2812,
            3906, 3930, 4816, 8144, 8145,
        ];
        let Self::Driver(mssql::Error::Server(message)) = self else {
            return false;
        };
        // Class 13 is a deadlock and 15 a syntax error; from 17 on the server is in trouble.
        matches!(message.class, 11 | 14 | 16) && !ABOUT_THE_STATEMENT.contains(&message.number)
    }
}
