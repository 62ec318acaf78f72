//! A session between one user and the next, who is spared a login.

use std::time::Duration;

use super::{Session, quoted};
use crate::{Error, Result, Target, Until, connect};

/// A new login is better than a longer wait for a server that may have gone.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Parked(Session);

impl Session {
    /// Has the server drop its temporary tables, settings and locks, as closing it would. It then
    /// leaves its database, which nobody could otherwise drop or restore. `None` if it is closed.
    pub fn park(mut self) -> Option<Parked> {
        if self.in_transaction() || self.home.is_empty() {
            return None;
        }
        self.limit(Until::default(), Some(PATIENCE));
        self.wire.as_mut().filter(|wire| wire.is_idle())?.resets = true;
        self.answer.has_reset = false;
        self.send("USE master", &[]).ok()?;
        Some(Parked(self))
    }
}

impl Parked {
    /// The session as a login to `target` leaves it, if the server is still there and confirms that.
    pub fn resume(self, target: &Target, until: &Until) -> Option<Session> {
        let mut session = self.0;
        session.limit(until.clone(), Some(PATIENCE));
        session.return_home(target).ok()?;
        session.take_remarks();
        session.limit(until.clone(), None);
        session.answer.has_reset.then_some(session)
    }
}

impl Session {
    fn return_home(&mut self, target: &Target) -> Result<()> {
        // Azure SQL Database refuses to change databases, which is no harm.
        if let Some(error) = self.finish().err().filter(Error::ends_connection) {
            return Err(error);
        }
        // A reset leaves the isolation level as it was.
        let mut batch = format!(
            "USE {}; SET TRANSACTION ISOLATION LEVEL READ COMMITTED;",
            quoted(&self.home)
        );
        if !self.answer.announces_transactions {
            // If the server announces this one, it need never be asked about another.
            batch += "BEGIN TRANSACTION; COMMIT TRANSACTION;";
        }
        batch.extend(connect::set_language(target));
        self.run(&batch)
    }
}
