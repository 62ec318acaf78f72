//! Requests and transactions on one connection.

use std::time::Duration;

use mssql::tiberius::Query;
use mssql::{Connection, Until};

use super::REQUEST_TIMEOUT;
use super::batch::Batch;
use super::fence::{self, DEPOSED, Token};
use super::row::Row;
use crate::Error;

/// SQL Server's number for the transaction that it ends to break a deadlock.
const DEADLOCK_VICTIM: u32 = 1205;
const TRIES: usize = 3;

pub struct Session<'a> {
    pub connection: &'a mut Connection,
    /// For each request. Passing it closes the connection.
    pub timeout: Duration,
    /// The active master's. Its transactions commit only while this is in force.
    pub token: Option<Token>,
}

impl<'a> Session<'a> {
    pub fn new(connection: &'a mut Connection) -> Self {
        Self {
            connection,
            timeout: REQUEST_TIMEOUT,
            token: None,
        }
    }

    /// The rows of all its results.
    pub fn run(&mut self, batch: Batch) -> Result<Vec<Row>, Error> {
        let until = Until::after(self.timeout);
        let results = self.connection.block_on(&until, async |client| {
            // A batch with parameters is a procedure's call, and may not leave a transaction open.
            let stream = if batch.values.is_empty() {
                client.simple_query(batch.text).await?
            } else {
                let mut query = Query::new(batch.text);
                query.bind_iter(batch.values);
                query.query(client).await?
            };
            Ok(stream.into_results().await?)
        });
        if results.as_ref().err().and_then(mssql::Error::number) == Some(DEPOSED) {
            self.connection.close();
            return Err(Error::Deposed);
        }
        Ok(results?.into_iter().flatten().map(Row).collect())
    }

    pub fn command(&mut self, text: &str) -> Result<Vec<Row>, Error> {
        self.run(Batch::new(text, []))
    }

    pub fn all<T>(
        &mut self,
        batch: Batch,
        read: impl FnMut(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.run(batch)?.iter().map(read).collect()
    }

    pub fn optional(&mut self, batch: Batch) -> Result<Option<Row>, Error> {
        Ok(self.run(batch)?.pop())
    }

    pub fn one(&mut self, batch: Batch) -> Result<Row, Error> {
        let row = self.optional(batch)?;
        row.ok_or_else(|| Error::Unexpected("a row is missing".to_owned()))
    }

    /// Fails if this master has been succeeded.
    pub fn confirm(&mut self) -> Result<(), Error> {
        let check = self.token.map(|token| fence::check(&token.literal()));
        check.map_or(Ok(()), |check| self.command(&check).map(drop))
    }

    /// A transaction in one request, which keeps no lock if this master freezes or vanishes.
    pub fn write(&mut self, batch: Batch) -> Result<(), Error> {
        self.at_once(&self.fence(), batch, COMMIT).map(drop)
    }

    /// As [`write`](Self::write), for the master whose token is that expression.
    pub fn write_as(&mut self, token: &str, batch: Batch) -> Result<(), Error> {
        self.at_once(&fence::pass(token), batch, COMMIT).map(drop)
    }

    /// Learns what the batch would do, and undoes it, in one request.
    pub fn rehearse(&mut self, batch: Batch) -> Result<Vec<Row>, Error> {
        self.at_once("", batch, ROLLBACK)
    }

    /// `work` runs again if it is chosen as a deadlock's victim.
    pub fn transaction<T>(
        &mut self,
        work: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.transaction_if(work, |_| true)
    }

    /// A transaction that is undone unless its outcome `is_wanted`.
    pub fn transaction_if<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T, Error>,
        is_wanted: fn(&T) -> bool,
    ) -> Result<T, Error> {
        for _ in 1..TRIES {
            match self.enclose(&mut work, is_wanted) {
                Err(error) if error.sql_number() == Some(DEADLOCK_VICTIM) => {}
                outcome => return outcome,
            }
        }
        self.enclose(work, is_wanted)
    }

    fn enclose<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
        is_wanted: fn(&T) -> bool,
    ) -> Result<T, Error> {
        self.command("BEGIN TRANSACTION")?;
        let outcome = work(self).and_then(|value| {
            let ending = match is_wanted(&value) {
                true => undone_on_error(&(self.fence() + COMMIT)),
                false => ROLLBACK.to_owned(),
            };
            self.command(&ending).map(|_| value)
        });
        outcome.inspect_err(|_| self.undo())
    }

    fn at_once(&mut self, first: &str, batch: Batch, last: &str) -> Result<Vec<Row>, Error> {
        let text = undone_on_error(&format!("BEGIN TRANSACTION; {first}\n{}{last}", batch.text));
        // No `CATCH` sees an error in the text itself, such as a view that is missing.
        self.run(Batch { text, ..batch })
            .inspect_err(|_| self.undo())
    }

    fn undo(&mut self) {
        if self.connection.is_open() && self.command(ROLLBACK).is_err() {
            self.connection.close();
        }
    }

    fn fence(&self) -> String {
        (self.token).map_or_else(String::new, |token| fence::pass(&token.literal()))
    }
}

const COMMIT: &str = " COMMIT TRANSACTION;";
/// Several of SSISDB's procedures roll back their caller's transaction when they fail.
const ROLLBACK: &str = " IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;";

fn undone_on_error(statements: &str) -> String {
    format!("BEGIN TRY {statements} END TRY BEGIN CATCH {ROLLBACK} THROW; END CATCH")
}
