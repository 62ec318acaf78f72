//! A master that waits to become the active one. Every master begins as one.
//!
//! Its judgement of the active master decides only when it takes over. That two never write is the
//! work of the [`fence`], and rests on no clock.

use std::time::{Duration, Instant};

use host::lock;
use model::with_causes;
use mssql::{Connection, Until};

use super::batch::{Batch, arguments};
use super::fence::{self, Token};
use super::pulse::{self, LONGEST_GAP, Pulse, SILENCE};
use super::session::Session;
use super::{Ssisdb, contract, workers};
use crate::Error;

/// How long a statement waits for another session's lock, such as the retention job's on the log.
/// Every heartbeat waits with it.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const REFRESH_INTERVAL: Duration = Duration::from_secs(30);

pub struct Standby {
    /// It holds the application lock that `token` names.
    pub connection: Connection,
    pub token: Token,
    watch: Watch,
    next_refresh: Instant,
}

impl Standby {
    pub fn connect(catalog: &Ssisdb) -> Result<Self, Error> {
        let mut connection = Connection::open(catalog.0.pool.target(), &Until::default())?;
        let (session, token) = (&mut Session::new(&mut connection), Token::new());
        contract::check(session)?;
        // `pull_task` skips locked rows, which SQL Server allows only up to this isolation level.
        session.command(&format!(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCK_TIMEOUT {};",
            LOCK_TIMEOUT.as_millis()
        ))?;
        let request =
            "EXEC sp_getapplock @Resource = @P1, @LockMode = 'Exclusive', @LockOwner = 'Session'";
        session.run(Batch::new(request, arguments![token.to_string()]))?;
        // The database may have been restored since the last session.
        catalog.0.unsettled.forget();
        Ok(Self {
            connection,
            token,
            watch: Watch::default(),
            next_refresh: Instant::now(),
        })
    }

    /// Takes over if no master is active, or if the active one has fallen silent.
    pub fn claim(&mut self, catalog: &Ssisdb) -> Result<Pulse, Error> {
        let (session, asked) = (&mut Session::new(&mut self.connection), Instant::now());
        let query = format!("SELECT {} AS holder", fence::holder());
        let holder = session.one(Batch::new(&query, []))?.text("holder")?;
        // SQL Server may keep a session that this master has given up.
        let is_own = lock(&catalog.0.last_token).is_some_and(|own| own.to_string() == holder);
        if !is_own && let Some(ring) = pulse::read(session, &holder)? {
            let reading = (holder.clone(), ring);
            if self.watch.stillness(reading, asked, Instant::now()) < SILENCE {
                self.prepare(catalog);
                return Err(Error::Standby);
            }
            tracing::warn!("the active master has fallen silent, so this one takes over");
        }
        let for_pulse = Connection::open(catalog.0.pool.target(), &Until::default())?;
        let mut batch = workers::pseudo_worker_claimed(self.token);
        let (expected, sent) = (batch.bind(holder), host::now());
        session.write_as(&expected, batch)?;
        *lock(&catalog.0.last_token) = Some(self.token);
        *lock(&catalog.0.confirmed) = sent;
        Ok(Pulse::start(catalog.clone(), for_pulse, self.token))
    }

    /// Reads ahead, so that a takeover need not search the history, and can put back the properties
    /// of a pseudo-worker that has been deleted.
    fn prepare(&mut self, catalog: &Ssisdb) {
        let session = &mut Session::new(&mut self.connection);
        let mut read = catalog.recall_properties(session);
        if self.next_refresh <= Instant::now() {
            read = read.and(catalog.0.unsettled.list(session).map(drop));
            self.next_refresh = Instant::now() + REFRESH_INTERVAL;
        }
        if let Err(error) = read {
            tracing::debug!("{}", with_causes(&error));
        }
    }
}

/// A token, and the state of its ring.
type Reading = (String, Vec<bool>);

#[derive(Default)]
struct Watch(Option<Still>);

struct Still {
    reading: Reading,
    since: Instant,
    last_asked: Instant,
}

impl Watch {
    /// For how long the pulse is known to have stood still. Whatever held up this master's own
    /// readings may have held up the other's pulse, so the count then begins again.
    fn stillness(&mut self, reading: Reading, asked: Instant, answered: Instant) -> Duration {
        let same = self.0.take().filter(|earlier| {
            earlier.reading == reading && answered - earlier.last_asked < LONGEST_GAP
        });
        let since = same.map_or(answered, |earlier| earlier.since);
        self.0 = Some(Still {
            reading,
            since,
            last_asked: asked,
        });
        asked.saturating_duration_since(since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each reading is a token, a place in the ring, and the seconds of its question and its answer.
    fn stillness(readings: &[(&str, bool, u64, u64)]) -> Vec<u64> {
        let (mut watch, start) = (Watch::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let each = readings.iter().map(|&(token, place, asked, answered)| {
            watch.stillness((token.to_owned(), vec![place]), at(asked), at(answered))
        });
        each.map(|still| still.as_secs()).collect()
    }

    #[test]
    fn a_beat_or_a_new_master_begins_the_count_again() {
        let readings = [
            ("a", true, 0, 0),
            ("a", true, 1, 1),
            ("a", true, 2, 2),
            ("a", false, 3, 3),
            ("a", false, 4, 4),
            ("b", false, 5, 5),
        ];
        assert_eq!(stillness(&readings), [0, 1, 2, 0, 1, 0]);
    }

    #[test]
    fn time_in_which_the_standby_could_not_watch_does_not_count() {
        let server_stalls = [("a", true, 0, 0), ("a", true, 1, 20), ("a", true, 21, 21)];
        assert_eq!(stillness(&server_stalls), [0, 0, 0]);
        let it_freezes = [("a", true, 0, 0), ("a", true, 20, 20), ("a", true, 21, 21)];
        assert_eq!(stillness(&it_freezes), [0, 0, 1]);
    }
}
