//! The read-only connection to the catalog, with its fences and limits.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use model::sql::{Cancellation, Message, SqlType, SqlValue};
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Statement};

use super::percentile::Percentile;
use super::program::{Closure, Program};
use super::storage;
use super::translator::too_complex;
use super::watch::{MAX_TABLE_BYTES, Watch, out_of_space};
use crate::value::text::too_large;
use crate::value::{Result, overflow, unsupported};

pub(super) const DUPLICATE_KEY: i32 = 2627;
/// Enough for any literal or argument, and for the rows of one `APPLY`.
const MAX_STORED_BYTES: i32 = 128 << 20;
const PAGE_BYTES: u64 = 4096;

pub(super) struct Database {
    connection: Connection,
    running: Shared,
}

/// What SQLite's callbacks know of the statement that is running.
#[derive(Default)]
struct Running {
    closures: Vec<Arc<Closure>>,
    watch: Option<Watch>,
    /// SQLite passes on only an error's text.
    failure: Option<Message>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Running>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Running> {
        host::lock(&self.0)
    }

    fn failed(&self, message: Message) -> rusqlite::Error {
        self.lock().failure = Some(message.clone());
        rusqlite::Error::UserFunctionError(Box::new(message))
    }

    fn check(&self) -> Result<()> {
        self.lock().watch.as_mut().map_or(Ok(()), |watch| {
            watch.check(Instant::now(), host::bytes_written_by_thread)
        })
    }

    fn call(&self, context: &Context<'_>) -> rusqlite::Result<Value> {
        let number: usize = context.get(0)?;
        let closure = self
            .lock()
            .closures
            .get(number)
            .cloned()
            .ok_or(rusqlite::Error::InvalidQuery)?;
        let arguments = closure
            .parameters
            .iter()
            .enumerate()
            .map(|(index, sql_type)| storage::decode(context.get_raw(index + 1), *sql_type));
        let result = arguments
            .collect::<Result<Vec<_>>>()
            .and_then(|arguments| (closure.body)(&arguments));
        result
            .map(storage::encode)
            .map_err(|message| self.failed(message))
    }
}

impl Database {
    pub fn open(file: &Path, folders: &[String]) -> Result<Self> {
        Self::connect(file, folders)
            .map_err(|error| Message::error(945, format!("The catalog cannot be opened: {error}.")))
    }

    fn connect(file: &Path, folders: &[String]) -> rusqlite::Result<Self> {
        let mut connection = Connection::open_with_flags(
            file,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.pragma_update(Some("temp"), "page_size", PAGE_BYTES)?;
        connection.pragma_update(Some("temp"), "max_page_count", MAX_TABLE_BYTES / PAGE_BYTES)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_STORED_BYTES)?;
        connection.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, 500)?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        for (name, compare) in storage::COLLATIONS {
            connection.create_collation(name, compare)?;
        }
        let running = Shared::default();
        let (volatile, pure) = (
            FunctionFlags::SQLITE_UTF8,
            FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC,
        );
        for (name, flags) in [("call", pure), ("call_anew", volatile)] {
            let running = running.clone();
            connection
                .create_scalar_function(name, -1, flags, move |context| running.call(context))?;
        }
        connection.create_scalar_function("variant", 2, pure, |context| {
            let type_name = context.get_raw(0).as_str().unwrap_or_default();
            Ok(match context.get_raw(1) {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(number) => {
                    storage::catalog_variant(type_name, &number.to_string())
                }
                _ => storage::catalog_variant(type_name, &context.get::<String>(1)?),
            })
        })?;
        connection.create_window_function("exact_sum", 1, pure, ExactSum(running.clone()))?;
        connection.create_window_function("percentile", 2, pure, Percentile)?;
        let watched = running.clone();
        connection.progress_handler(
            1000,
            Some(move || {
                watched
                    .check()
                    .map_err(|message| watched.failed(message))
                    .is_err()
            }),
        )?;
        if !folders.is_empty() {
            super::fence::put_up(&connection, folders)?;
        }
        connection.authorizer(Some(authorize))?;
        Ok(Self {
            connection,
            running,
        })
    }

    /// Gives the number of rows.
    pub fn read(
        &self,
        text: &str,
        program: &Program,
        cancellation: Cancellation,
        take: &mut dyn FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<u64> {
        self.run(text, program, cancellation, |statement| {
            let (mut rows, mut count) = (statement.raw_query(), 0);
            while let Some(row) = rows.next()? {
                take(row)
                    .and_then(|()| self.running.check())
                    .map_err(|message| self.running.failed(message))?;
                count += 1;
            }
            Ok(count)
        })
    }

    /// Gives the number of rows changed.
    pub fn write(&self, text: &str, program: &Program, cancellation: Cancellation) -> Result<u64> {
        self.run(text, program, cancellation, |statement| {
            statement.raw_execute().map(|count| count as u64)
        })
    }

    /// Its changes to temporary tables are all kept, or none.
    pub fn atomically<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.batch("SAVEPOINT whole")?;
        let changed = change();
        let ended = self.batch(if changed.is_ok() {
            "RELEASE whole"
        } else {
            "ROLLBACK TO whole; RELEASE whole"
        });
        changed.and_then(|value| ended.map(|()| value))
    }

    /// For housekeeping, which no cancellation may cut short.
    pub fn batch(&self, text: &str) -> Result<()> {
        self.connection.execute_batch(text).map_err(translate)
    }

    fn run(
        &self,
        text: &str,
        program: &Program,
        cancellation: Cancellation,
        step: impl FnOnce(&mut Statement<'_>) -> rusqlite::Result<u64>,
    ) -> Result<u64> {
        *self.running.lock() = Running {
            closures: program.closures.clone(),
            watch: Some(Watch::new(cancellation, Instant::now())),
            failure: None,
        };
        let result = self
            .connection
            .prepare_cached(text)
            .and_then(|mut statement| {
                for (index, value) in program
                    .values
                    .iter()
                    .take(statement.parameter_count())
                    .enumerate()
                {
                    statement.raw_bind_parameter(index + 1, value)?;
                }
                step(&mut statement)
            });
        let finished = std::mem::take(&mut *self.running.lock());
        match finished.failure {
            Some(message) => Err(message),
            None => result.map_err(translate),
        }
    }
}

pub(super) fn is_hidden(column: &str) -> bool {
    column.starts_with("sealed_") || matches!(column, "request_fingerprint" | "idempotency_key")
}

/// The translator already names nothing else. This holds if it has a fault.
fn authorize(context: AuthContext<'_>) -> Authorization {
    let allowed = match context.action {
        AuthAction::Read { column_name, .. } => !is_hidden(column_name),
        AuthAction::Function { function_name } => function_name != "load_extension",
        AuthAction::Select | AuthAction::Recursive | AuthAction::Savepoint { .. } => true,
        AuthAction::Pragma { .. } | AuthAction::Attach { .. } | AuthAction::CreateVtable { .. } => {
            false
        }
        _ => context.database_name == Some("temp"),
    };
    if allowed {
        Authorization::Allow
    } else {
        Authorization::Deny
    }
}

/// SQLite's messages quote only the translated text, which has no name or text of the user's.
fn translate(error: rusqlite::Error) -> Message {
    let cause = match &error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        _ => error.to_string(),
    };
    match error.sqlite_error_code() {
        Some(ErrorCode::ConstraintViolation) => Message {
            severity: 14,
            ..Message::error(
                DUPLICATE_KEY,
                "Violation of a PRIMARY KEY or UNIQUE constraint. Cannot insert duplicate key.",
            )
        },
        Some(ErrorCode::DiskFull) => out_of_space(),
        Some(ErrorCode::TooBig) => too_large(),
        Some(ErrorCode::Unknown) | None
            if ["too ", "at most", "variable number", "Recursion limit"]
                .iter()
                .any(|sign| cause.contains(sign)) =>
        {
            too_complex()
        }
        Some(ErrorCode::Unknown) | None => unsupported(format!("This form of query ({cause})")),
        Some(_) => Message::error(8624, format!("The catalog could not be read: {cause}.")),
    }
}

/// Of integers, or of decimals of one scale. SQLite's own sum has only 64 bits.
struct ExactSum(Shared);

#[derive(Default)]
struct Sum {
    units: i128,
    count: i64,
}

impl ExactSum {
    fn add(&self, context: &Context<'_>, sum: &mut Sum, sign: i64) -> rusqlite::Result<()> {
        if let Some(units) = storage::decode_units(context.get_raw(0)) {
            let too_large = || {
                self.0.failed(overflow(SqlType::Decimal {
                    precision: 38,
                    scale: 0,
                }))
            };
            sum.units = sum
                .units
                .checked_add(units * i128::from(sign))
                .ok_or_else(too_large)?;
            sum.count += sign;
        }
        Ok(())
    }
}

impl Aggregate<Sum, Value> for ExactSum {
    fn init(&self, _: &mut Context<'_>) -> rusqlite::Result<Sum> {
        Ok(Sum::default())
    }

    fn step(&self, context: &mut Context<'_>, sum: &mut Sum) -> rusqlite::Result<()> {
        self.add(context, sum, 1)
    }

    fn finalize(&self, _: &mut Context<'_>, mut sum: Option<Sum>) -> rusqlite::Result<Value> {
        self.value(sum.as_mut())
    }
}

impl WindowAggregate<Sum, Value> for ExactSum {
    fn value(&self, sum: Option<&mut Sum>) -> rusqlite::Result<Value> {
        Ok(sum.filter(|sum| sum.count > 0).map_or(Value::Null, |sum| {
            storage::encode(SqlValue::Decimal(sum.units))
        }))
    }

    fn inverse(&self, context: &mut Context<'_>, sum: &mut Sum) -> rusqlite::Result<()> {
        self.add(context, sum, -1)
    }
}
