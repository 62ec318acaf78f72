//! The writer's thread: it serves while it has the catalog, and waits for it when it has not.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use catalog::{Catalog, Error};
use model::with_causes;
use operations::Watchers;
use tokio::sync::{oneshot, watch};

use super::inbox::Inbox;
use super::{Message, Turn};

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// Why the master is not serving. `None` while it is.
pub type Absence = Option<String>;

pub struct Tenure<'a> {
    pub catalog: &'a dyn Catalog,
    pub inbox: Inbox,
    pub watchers: &'a Watchers,
    pub absence: watch::Sender<Absence>,
}

impl Tenure<'_> {
    /// `started` hears of a first failure that waiting cannot cure.
    pub fn run(mut self, started: oneshot::Sender<Result<(), Error>>) {
        let mut loaded = match Turn::load(self.catalog) {
            Err(error) if !error.may_pass() => return drop(started.send(Err(error))),
            loaded => loaded,
        };
        let mut started = Some(started);
        loop {
            self.announce(loaded.as_ref().err());
            started.take().map(|started| started.send(Ok(())));
            if let Ok(turn) = loaded {
                // Dropping the turn undoes its transaction and fails every caller that waits on it.
                match turn.serve(&mut self.inbox, self.watchers) {
                    Ok(()) => return,
                    Err(error) => self.announce(Some(&error)),
                }
            }
            if !self.refuse_for_a_while() {
                return;
            }
            loaded = Turn::load(self.catalog);
        }
    }

    /// Logs only a change, since it tries every second.
    fn announce(&self, error: Option<&Error>) {
        let reason = error.map(|error| with_causes(error));
        if self.absence.send_replace(reason.clone()) == reason {
            return;
        }
        match (error, reason) {
            (Some(Error::Standby), Some(reason)) => tracing::info!("{reason}"),
            (_, Some(reason)) => tracing::error!("{reason}"),
            (_, None) => tracing::info!("this master is active"),
        }
    }

    /// False if told to close meanwhile.
    fn refuse_for_a_while(&mut self) -> bool {
        let deadline = Instant::now() + RELOAD_INTERVAL;
        while let Some(wait) = deadline.checked_duration_since(Instant::now()) {
            if let Ok(Message::Close) | Err(RecvTimeoutError::Disconnected) = self.inbox.take(wait)
            {
                return false;
            }
        }
        true
    }
}
