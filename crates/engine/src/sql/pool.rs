//! The connections that a run's tasks have finished with.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use host::lock;
use mssql::session::Parked;
use mssql::{Session, Target, Until};

/// A loop may visit any number of servers.
const MOST: usize = 16;
/// After longer, a firewall may have forgotten the connection, and a login costs little by comparison.
const LONGEST_REST: Duration = Duration::from_secs(30);

/// The oldest comes first.
#[derive(Default)]
pub(super) struct Pool(Mutex<Vec<(Target, Instant, Parked)>>);

impl Pool {
    pub fn open(&self, target: &Target, until: &Until) -> mssql::Result<Session> {
        let resumed = self.take(target).and_then(|own| own.resume(target, until));
        resumed.map_or_else(|| Session::open(target, until), Ok)
    }

    fn take(&self, target: &Target) -> Option<Parked> {
        let mut resting = lock(&self.0);
        resting.retain(|(_, since, _)| since.elapsed() < LONGEST_REST);
        let place = resting.iter().rposition(|(own, ..)| own == target)?;
        Some(resting.remove(place).2)
    }

    pub fn keep(&self, target: &Target, session: Session) {
        let Some(parked) = target.pools.then(|| session.park()).flatten() else {
            return;
        };
        let mut resting = lock(&self.0);
        if resting.len() == MOST {
            resting.remove(0);
        }
        resting.push((target.clone(), Instant::now(), parked));
    }
}
