//! What both SQLite files share: how they are opened and migrated, and how our types are stored.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use model::{
    AgentId, ExecutionId, MessageType, ParameterScope, Role, SourceType, Status, ValueType,
    VersionId,
};
use rusqlite::config::DbConfig;
use rusqlite::hooks::Wal;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql, TransactionBehavior};
use serde::de::DeserializeOwned;

use crate::Error;

/// A commit makes a checkpoint once the log has this many pages.
const LOG_PAGES: i64 = 1000;
/// SQLite's default.
const PAGE_BYTES: usize = 4096;
/// A log that has outgrown this is cut back. It is above the usual size, because a commit that
/// lengthens the file is slower than one that writes over it.
const LOG_BYTES: i64 = 5 << 20;

/// Opens the file, and brings it to the newest format. `migrations[n]` leads from version `n`.
pub fn open_and_migrate(path: &Path, migrations: &[&str]) -> Result<Connection, Error> {
    if !path.exists() {
        // SQLite would let everyone read it. Its journal takes the same permissions.
        host::write_private(path, &[])?;
    }
    let mut connection = open(path)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found: usize = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = migrations.len();
    let Some(missing) = migrations.get(found..) else {
        return Err(Error::TooNew {
            path: path.to_owned(),
            found,
            known,
        });
    };
    for migration in missing {
        let failed = |source| Error::Migration {
            path: path.to_owned(),
            found,
            source,
        };
        transaction.execute_batch(migration).map_err(failed)?;
    }
    transaction.pragma_update(None, "user_version", known)?;
    transaction.commit()?;
    Ok(connection)
}

pub fn open(path: &Path) -> Result<Connection, Error> {
    let connect = || {
        let connection = Connection::open(path)?;
        connection.set_prepared_statement_cache_capacity(128);
        // It takes effect only on a new file, and lets a purge give space back a little at a time.
        if connection.pragma_query_value(None, "page_count", |row| row.get(0)) == Ok(0) {
            connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        }
        connection.pragma_update(None, "journal_mode", "WAL")?;
        // Wipes the old text of a value that is made sensitive, where that costs no further write.
        connection.pragma_update(None, "secure_delete", "FAST")?;
        // In WAL mode only FULL syncs before a commit returns.
        connection.pragma_update(None, "synchronous", "FULL")?;
        connection.pragma_update(None, "journal_size_limit", LOG_BYTES)?;
        Ok(connection)
    };
    connect().map_err(|source| Error::Open {
        path: path.to_owned(),
        source,
    })
}

/// Copies the log into the file as far as readers allow, and waits for nobody. False if much is left.
pub fn checkpoint(connection: &Connection) -> Result<bool, Error> {
    let left = connection.optional("PRAGMA wal_checkpoint(PASSIVE)", [], |row| {
        Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?)
    })?;
    Ok(left.is_none_or(|pages| pages < LOG_PAGES))
}

/// For the connection that makes every commit.
pub fn tune_for_writing(connection: &mut Connection) -> Result<Backlog, Error> {
    // Otherwise a statement whose plan might depend on a value is compiled again for each value.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    let backlog = Backlog(Arc::default());
    let (added, mut length) = (Arc::clone(&backlog.0), 0);
    // This takes the place of SQLite's own checkpoints.
    connection.wal_hook(Some(move |log: &mut Wal, pages: i32| {
        let growth = if pages > length {
            pages - length
        } else {
            pages
        };
        length = pages;
        added.fetch_add(growth as usize, Ordering::Relaxed);
        if i64::from(pages) >= LOG_PAGES {
            added.store(0, Ordering::Relaxed);
            // The commit stands whatever becomes of this, and the next one tries again.
            let _ = log.checkpoint();
        }
        Ok(())
    }))?;
    Ok(backlog)
}

/// How many pages a connection has added to the log since it last tried a checkpoint.
pub struct Backlog(Arc<AtomicUsize>);

impl Backlog {
    pub fn bytes(&self) -> usize {
        self.0.load(Ordering::Relaxed) * PAGE_BYTES
    }

    pub fn clear(&self, connection: &Connection) -> Result<(), Error> {
        self.0.store(0, Ordering::Relaxed);
        checkpoint(connection).map(drop)
    }
}

/// Statements, prepared once for each connection.
pub trait Statements {
    fn run(&self, sql: &str, parameters: impl Params) -> Result<usize, Error>;

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error>;

    fn optional<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        Ok(self.all(sql, parameters, read)?.pop())
    }

    fn optional_value<T: FromSql>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Option<T>, Error> {
        self.optional(sql, parameters, |row| Ok(row.get(0)?))
    }

    fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<T, Error> {
        let value = self.optional_value(sql, parameters)?;
        Ok(value.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }
}

impl Statements for Connection {
    fn run(&self, sql: &str, parameters: impl Params) -> Result<usize, Error> {
        Ok(self.prepare_cached(sql)?.execute(parameters)?)
    }

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.prepare_cached(sql)?
            .query_and_then(parameters, read)?
            .collect()
    }
}

/// One of our types on its way to or from a column.
pub struct Stored<T>(pub T);

pub trait Columns {
    fn json<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>, Error>;

    fn stored<T>(&self, index: usize) -> Result<T, Error>
    where
        Stored<T>: FromSql;

    fn nullable<T>(&self, index: usize) -> Result<Option<T>, Error>
    where
        Stored<T>: FromSql;
}

impl Columns for Row<'_> {
    fn json<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>, Error> {
        let text: Option<String> = self.get(index)?;
        Ok(text.as_deref().map(serde_json::from_str).transpose()?)
    }

    fn stored<T>(&self, index: usize) -> Result<T, Error>
    where
        Stored<T>: FromSql,
    {
        Ok(self.get::<_, Stored<T>>(index)?.0)
    }

    fn nullable<T>(&self, index: usize) -> Result<Option<T>, Error>
    where
        Stored<T>: FromSql,
    {
        Ok(self
            .get::<_, Option<Stored<T>>>(index)?
            .map(|stored| stored.0))
    }
}

macro_rules! stored {
    ($($type:ty as $column:ty: $write:expr, $read:expr;)*) => {$(
        impl ToSql for Stored<$type> {
            fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
                let write: fn($type) -> $column = $write;
                write(self.0).to_sql(target)
            }
        }

        impl FromSql for Stored<$type> {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let read: fn($column) -> Option<$type> = $read;
                read(<$column>::column_result(value)?).map(Stored).ok_or(FromSqlError::InvalidType)
            }
        }
    )*};
}

stored! {
    ExecutionId as i64: |id| id.0, |number| Some(ExecutionId(number));
    VersionId as i64: |id| id.0, |number| Some(VersionId(number));
    AgentId as String: |id| id.to_string(), |text| text.parse().ok();
    Role as String: |role| role.to_string(), |text| text.parse().ok();
    ValueType as String: |value_type| value_type.to_string(), |text| text.parse().ok();
    ParameterScope as i64: |scope| scope as i64, ParameterScope::from_code;
    Status as i64: |status| status as i64, Status::from_code;
    MessageType as i16: i16::from, |code| code.try_into().ok();
    SourceType as i16: i16::from, |code| code.try_into().ok();
    Timestamp as i64: |time| time.as_microsecond(), |count| Timestamp::from_microsecond(count).ok();
    Duration as i64:
        |duration| i64::try_from(duration.as_micros()).unwrap_or(i64::MAX),
        |count| count.try_into().ok().map(Duration::from_micros);
}

pub fn now() -> Stored<Timestamp> {
    Stored(Timestamp::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_happen_whole_or_not_at_all() {
        const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7);";
        const SECOND: &str = "ALTER TABLE t ADD b; UPDATE t SET a = 8;";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        let state = |connection: Connection| -> String {
            let sql = "SELECT user_version || ' ' || a || ' ' ||
                              (SELECT count(*) FROM pragma_table_info('t'))
                       FROM pragma_user_version, t";
            connection.value(sql, []).unwrap()
        };
        open_and_migrate(&path, &[FIRST]).unwrap();

        let failing = "DELETE FROM t; DROP TABLE absent;";
        let error = open_and_migrate(&path, &[FIRST, SECOND, failing]).unwrap_err();
        assert!(
            matches!(error, Error::Migration { found: 1, .. }),
            "{error}"
        );
        assert_eq!(state(open(&path).unwrap()), "1 7 1");
        assert_eq!(
            state(open_and_migrate(&path, &[FIRST, SECOND]).unwrap()),
            "2 8 2"
        );
    }
}
