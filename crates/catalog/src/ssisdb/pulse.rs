//! How the active master shows that it is alive.
//!
//! Twice a second it moves from one application lock of a ring to the next. That has a thread and a
//! session of its own and writes nothing, so no long statement, row lock or slow disk can stop it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use host::lock;
use mssql::Connection;

use super::Ssisdb;
use super::batch::{Batch, arguments};
use super::fence::{self, Token};
use super::session::Session;
use crate::Error;

const INTERVAL: Duration = Duration::from_millis(500);
const RING: usize = 8;

/// A standby takes over from a master whose pulse has stood still for this long.
pub const SILENCE: Duration = Duration::from_secs(4);
/// Two readings further apart than this could miss a whole round of the ring.
pub const LONGEST_GAP: Duration = Duration::from_secs(3);
/// After this long without a beat a master stops saying that it is active, before a standby can.
pub const DOUBT: Duration = Duration::from_secs(3);

/// It stops when it is dropped.
pub struct Pulse {
    thread: Option<JoinHandle<Result<(), Error>>>,
    _wanted: Sender<()>,
}

impl Pulse {
    pub fn start(catalog: Ssisdb, mut connection: Connection, token: Token) -> Self {
        let (wanted, unwanted) = mpsc::channel();
        let beat = move || beat(&catalog, &mut connection, token, &unwanted);
        Self {
            thread: Some(thread::spawn(beat)),
            _wanted: wanted,
        }
    }

    /// Fails once the pulse has lost its session, or has found a successor.
    pub fn check(&mut self) -> Result<(), Error> {
        match self.thread.take_if(|thread| thread.is_finished()) {
            Some(thread) => thread.join().unwrap_or(Err(Error::Deposed)),
            None => Ok(()),
        }
    }
}

fn beat(
    catalog: &Ssisdb,
    connection: &mut Connection,
    token: Token,
    unwanted: &Receiver<()>,
) -> Result<(), Error> {
    let (session, name) = (&mut Session::new(connection), token.to_string());
    let request = format!(
        "EXEC sp_getapplock @Resource = @P2, @LockMode = 'Exclusive', @LockOwner = 'Session';
         IF @P3 <> N'' EXEC sp_releaseapplock @Resource = @P3, @LockOwner = 'Session';
         {}",
        fence::check("@P1")
    );
    let mut held = String::new();
    for next in ring(&name).cycle() {
        let sent = host::now();
        session.run(Batch::new(&request, arguments![&name, &next, held]))?;
        *lock(&catalog.0.confirmed) = sent;
        held = next;
        if unwanted.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
            break;
        }
    }
    Ok(())
}

/// Which locks of the ring are free. `None` if there is no such master, or its session has ended.
pub fn read(session: &mut Session, token: &str) -> Result<Option<Vec<bool>>, Error> {
    if token.is_empty() {
        return Ok(None);
    }
    let mut batch = Batch::default();
    for name in [token.to_owned()].into_iter().chain(ring(token)) {
        let name = batch.bind(name);
        batch.line(&format!(
            "SELECT APPLOCK_TEST('public', {name}, 'Shared', 'Session') AS is_free;"
        ));
    }
    let free: Vec<bool> = session.all(batch, |row| row.get("is_free"))?;
    Ok((free.first() == Some(&false)).then_some(free))
}

fn ring(token: &str) -> impl Iterator<Item = String> + Clone {
    (0..RING).map(move |place| format!("{token} {place}"))
}
