//! A blocking connection for moving data. tiberius logs in, and this module then takes the stream.
//!
//! tiberius 0.13 cannot carry a package's data: it reads `money` through a float, hides what
//! `PRINT` writes and all errors but one, cannot type a parameter as `varchar`, and declares some
//! columns of a bulk load with the wrong length, scale or collation.

mod answer;
mod collation;
mod packets;
mod parking;
mod repeated;
mod request;
mod rows;
mod types;
mod values;

use std::sync::Arc;
use std::time::Duration;

use answer::Answer;
pub use answer::Reply;
pub use collation::Collation;
use packets::Wire;
pub use parking::Parked;
pub use request::{Parameter, ROW, quoted};
pub use rows::{Rows, cells};
pub use types::{Column, WireType};
pub use values::{Unfit, Value};

use crate::blocking::Waiter;
use crate::{Error, Result, ServerMessage, Target, Until, connect};

/// Rows are handed over once they take this much.
const BLOCK_BYTES: usize = 1 << 20;

/// A request is sent, its result sets are read if wanted, and [`Self::finish`] says how it went.
/// Its calls block, so they must not be made inside a runtime.
pub struct Session {
    /// `None` once it is closed.
    wire: Option<Wire>,
    answer: Answer,
    /// The database that the login began in.
    home: String,
}

impl Session {
    pub fn open(target: &Target, until: &Until) -> Result<Self> {
        let waiter = Waiter::new()?;
        let log_in = connect::establish(target, |config, mut transport| async move {
            transport.heard = Some(Vec::new());
            tiberius::Client::connect(config, &mut transport).await?;
            Ok(transport)
        });
        let transport = waiter.wait(until, log_in)?;
        let heard = transport.heard.unwrap_or_default();
        let mut session = Self {
            wire: Some(Wire::new(transport.stream, waiter, until.clone(), heard)),
            answer: Answer::default(),
            home: String::new(),
        };
        // The answer to the login gives the packet size and the collation.
        while session.wire.as_mut().is_some_and(Wire::next_message) {
            session.finish()?;
        }
        session.home = session.answer.database.clone();
        if let Some(statement) = connect::set_language(target) {
            session.run(&statement)?;
        }
        session.take_remarks();
        Ok(session)
    }

    /// For all waits from now on. `patience` bounds each by itself. When either runs out the
    /// request is cancelled, and the session goes on if the server confirms that in time.
    pub fn limit(&mut self, until: Until, patience: Option<Duration>) {
        if let Some(wire) = &mut self.wire {
            (wire.until, wire.patience) = (until, patience);
        }
    }

    pub fn is_open(&self) -> bool {
        self.wire.is_some()
    }

    /// The server ends any request and rolls back any transaction.
    pub fn close(&mut self) {
        self.wire = None;
        self.answer.transaction = [0; 8];
    }

    /// Asks only a server that has yet to announce one, since not every server that speaks TDS does.
    pub fn ask_if_in_transaction(&mut self) -> Result<bool> {
        if self.answer.announces_transactions || !self.is_open() {
            return Ok(self.in_transaction());
        }
        self.send_batch("SELECT 1 WHERE @@TRANCOUNT > 0")?;
        self.next_result()?;
        let is_open = self.next_rows(1)?.is_some();
        self.finish().map(|_| is_open)
    }

    /// As the server has announced.
    pub fn in_transaction(&self) -> bool {
        self.answer.transaction != [0; 8]
    }

    /// The current database's.
    pub fn collation(&self) -> Collation {
        self.answer.collation
    }

    /// What `PRINT` and the like have said since the last call, and how many more were dropped.
    pub fn take_remarks(&mut self) -> (Vec<ServerMessage>, u64) {
        let remarks = std::mem::take(&mut self.answer.remarks);
        (remarks, std::mem::take(&mut self.answer.remarks_dropped))
    }

    /// Sends a batch and waits for its end.
    pub fn run(&mut self, sql: &str) -> Result<()> {
        self.send(sql, &[])?;
        self.finish().map(drop)
    }

    /// Without parameters it is a batch, whose temporary tables and settings outlive it.
    pub fn send(&mut self, sql: &str, parameters: &[Parameter<'_>]) -> Result<()> {
        match parameters {
            [] => {
                // A handle is good only for the database, user and settings that it was made under.
                self.answer.prepared.clear();
                self.send_batch(sql)
            }
            _ => self.request(
                request::CALL,
                &request::query(&self.answer, sql, parameters)?,
            ),
        }
    }

    pub fn call(&mut self, procedure: &str, parameters: &[Parameter<'_>]) -> Result<()> {
        let payload = request::call(&self.answer, procedure, parameters)?;
        self.request(request::CALL, &payload)
    }

    /// Skips to the next result set. Where there is none, [`Self::finish`] may have an error.
    pub fn next_result(&mut self) -> Result<Option<Arc<[Column]>>> {
        self.converse(|wire, answer| {
            let mut skipped = Rows::default();
            while !answer.is_new && !wire.is_finished()? {
                answer.read(wire, &mut skipped)?;
                skipped.columns.iter_mut().for_each(Vec::clear);
            }
            let is_new = std::mem::take(&mut answer.is_new);
            Ok(answer.columns.clone().filter(|_| is_new))
        })
    }

    /// `None` when the result set has ended, which may be for an error that [`Self::finish`] gives.
    pub fn next_rows(&mut self, most: usize) -> Result<Option<Rows>> {
        self.converse(|wire, answer| {
            let (mut rows, mut bytes) = (Rows::default(), 0);
            while rows.count < most
                && bytes < BLOCK_BYTES
                && (answer.columns.is_some() && !answer.is_new)
                && !wire.is_finished()?
            {
                bytes += answer.read(wire, &mut rows)?;
            }
            Ok((rows.count > 0).then_some(rows))
        })
    }

    /// Reads the answer to its end. It fails if any statement of the request did.
    pub fn finish(&mut self) -> Result<Reply> {
        while self.next_result()?.is_some() {}
        let reply = std::mem::take(&mut self.answer.reply);
        let error = self.answer.error.take().map(Error::Server);
        if error.as_ref().is_some_and(Error::ends_connection) {
            self.close();
        }
        error.map_or(Ok(reply), Err)
    }

    /// Begins one bulk load, which is stored whole or not at all. Its columns come from
    /// [`Column::for_sending`], and `hints` are those of `INSERT BULK`.
    pub fn begin_load(&mut self, table: &str, columns: &[Column], hints: &str) -> Result<()> {
        let opening = request::load_opening(columns)?;
        self.run(&request::insert_bulk(table, columns, hints))?;
        self.converse(|wire, _| {
            wire.begin(request::LOAD);
            wire.write(&opening)
        })
    }

    /// Each row is [`ROW`] and then what [`Column::write`] gives for each column.
    pub fn load(&mut self, rows: &[u8]) -> Result<()> {
        self.converse(|wire, _| match wire.is_sending() {
            true => wire.write(rows),
            false => Err(Error::Request("no bulk load has begun".to_owned())),
        })
    }

    pub fn end_load(&mut self) -> Result<()> {
        self.load(&request::LOAD_ENDING)?;
        self.converse(|wire, _| wire.end())?;
        self.finish().map(drop)
    }

    fn send_batch(&mut self, sql: &str) -> Result<()> {
        self.request(request::BATCH, &request::batch(&self.answer, sql))
    }

    fn request(&mut self, kind: u8, payload: &[u8]) -> Result<()> {
        if self.wire.as_ref().is_some_and(|wire| !wire.is_idle()) {
            self.abandon();
        }
        self.converse(|wire, answer| {
            (answer.calls_ended, answer.preparing) = (0, None);
            wire.begin(kind);
            wire.write(payload)?;
            wire.end()
        })
    }

    /// Gives up the request that is under way. A cancellation skips any news of the transaction,
    /// so with one open, as with a message half sent, only closing leaves nothing in doubt.
    pub fn abandon(&mut self) {
        let in_transaction = self.in_transaction();
        let recovers = |wire: &mut Wire| {
            wire.is_idle() || !wire.is_sending() && wire.cancel().is_ok() && !in_transaction
        };
        if !self.wire.as_mut().is_some_and(recovers) {
            self.close();
        }
        let answer = &mut self.answer;
        (answer.columns, answer.is_new) = (None, false);
        (answer.reply, answer.error) = (Reply::default(), None);
    }

    fn converse<T>(&mut self, talk: impl FnOnce(&mut Wire, &mut Answer) -> Result<T>) -> Result<T> {
        let wire = self.wire.as_mut().ok_or_else(Error::closed)?;
        talk(wire, &mut self.answer).map_err(|error| {
            if matches!(error, Error::Timeout | Error::Stopped) {
                self.abandon();
                return error;
            }
            self.close();
            // A fatal error is the server's last word, and says more than the closed socket.
            let fatal = self.answer.error.take().filter(|error| error.class >= 20);
            fatal.map_or(error, Error::Server)
        })
    }
}
