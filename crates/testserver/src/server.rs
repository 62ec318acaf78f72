//! What all connections share.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use jiff::Timestamp;
use model::sql::Message;

use crate::connection::Isolation;
use crate::faults::Faults;
use crate::locks::Locks;
use crate::store::Store;
use crate::{Result, SSISDB, locked};

pub struct Server {
    pub interpreter: tsql::Database,
    pub store: Store,
    pub locks: Locks,
    pub faults: Faults,
    pub databases: Mutex<Vec<&'static str>>,
    /// Those of clients, by id.
    pub sessions: Mutex<BTreeMap<u32, tsql::Login>>,
    pub logins: AtomicUsize,
    pub master_is_admin: AtomicBool,
    /// What new sessions begin with.
    pub isolation: Mutex<Isolation>,
    pub clock_lead: Mutex<Duration>,
    pub replica: Mutex<Replica>,
    /// Those of the last `INSERT BULK`, by name.
    pub load_options: Mutex<Vec<String>>,
}

/// Its part in an availability group or a mirroring session, for every database that a login names.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Replica {
    #[default]
    Alone,
    /// It sends a login that means only to read on to this host and port.
    Primary(String, u16),
    /// It admits only logins that mean only to read.
    Secondary,
    /// It admits none.
    Mirror,
}

impl Server {
    pub fn new() -> Self {
        Self {
            interpreter: tsql::Database::open(Path::new(":memory:")),
            store: Store::default(),
            locks: Locks::default(),
            faults: Faults::default(),
            databases: Mutex::new(vec!["master", "tempdb", "model", "msdb", SSISDB, "Scratch"]),
            sessions: Mutex::default(),
            logins: AtomicUsize::new(0),
            master_is_admin: AtomicBool::new(true),
            isolation: Mutex::default(),
            clock_lead: Mutex::default(),
            replica: Mutex::default(),
            load_options: Mutex::default(),
        }
    }

    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now() + *locked(&self.clock_lead);
        Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
    }

    pub fn database(&self, name: &str) -> Result<&'static str> {
        let databases = locked(&self.databases);
        let found = databases
            .iter()
            .find(|known| known.eq_ignore_ascii_case(name));
        found
            .copied()
            .ok_or_else(|| Message::error(911, format!("Database '{name}' does not exist.")))
    }

    pub fn create_database(&self, name: &str) -> Result<()> {
        if self.database(name).is_ok() {
            return Err(Message::error(
                1801,
                format!("Database '{name}' already exists."),
            ));
        }
        // The interpreter knows only databases whose names last for ever.
        locked(&self.databases).push(name.to_owned().leak());
        Ok(())
    }
}
