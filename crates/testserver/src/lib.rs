//! A T-SQL server that runs inside a test, on loopback. It has an SSISDB and ordinary databases.
//!
//! It is not SQL Server. Readers see what was last committed and never wait. A table has one writer
//! at a time, and all of SSISDB counts as one table. Every call here panics if it fails.

mod browser;
mod bulk;
mod calls;
mod connection;
mod definitions;
mod faults;
mod file_load;
mod functions;
mod json;
mod listener;
mod local;
mod locks;
mod mirror;
#[cfg(feature = "kerberos")]
pub mod realm;
mod routine;
mod server;
mod session;
mod ssisdb;
mod statements;
mod store;
mod system;
mod triggers;
mod windows_login;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use faults::{BEFORE_STOP_ID, BULK_LOAD, EVERY_REQUEST, Fault, Pause};
use listener::Listener;
use model::sql::{Length, Message, SqlType, SqlValue};
pub use server::Replica;
use server::Server;
use store::Object;

/// Stands for a Windows login in `sysadmin`.
pub const SYSADMIN: &str = "sa_test";
/// A SQL login whose only right is to be in `ssis_admin`.
pub const MASTER: &str = "master_test";
pub const PASSWORD: &str = "Test-only-1";

const SSISDB: &str = "SSISDB";
const SYSNAME: SqlType = SqlType::NVarChar(Length::Of(128));
const LONG_TEXT: SqlType = SqlType::NVarChar(Length::Max);

type Result<T> = std::result::Result<T, Message>;

/// A connection is dropped by unwinding its thread, so poison means nothing here.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Serves until it is dropped.
pub struct TestServer {
    server: Arc<Server>,
    listener: Listener,
}

impl TestServer {
    /// With the databases `master`, `Scratch` and `SSISDB`.
    pub fn start() -> Self {
        Self::start_on(Ipv4Addr::LOCALHOST, None)
    }

    /// With the certificate and key in this PEM file, in place of its own.
    pub fn start_with_identity(file: &Path) -> Self {
        Self::start_on(Ipv4Addr::LOCALHOST, Some(file))
    }

    /// On a loopback address of its own, since a host has room for only one SQL Server Browser.
    pub fn start_apart() -> Self {
        let [a, b, c, ..] = uuid::Uuid::new_v4()
            .into_bytes()
            .map(|byte| byte.clamp(1, 254));
        Self::start_on(Ipv4Addr::new(127, a, b, c), None)
    }

    fn start_on(host: Ipv4Addr, identity: Option<&Path>) -> Self {
        let server = Arc::new(Server::new());
        let listener =
            Listener::start(server.clone(), host, identity).expect("the test server cannot listen");
        let started = Self { server, listener };
        started.server.store.commit(ssisdb::procedures());
        started.execute(SSISDB, ssisdb::SCHEMA);
        started
    }

    /// Starts a SQL Server Browser that knows the server by this name, and misses so many requests.
    pub fn name_instance(&self, name: &str, lost_requests: usize) {
        let started = self.listener.browse(name, lost_requests);
        started.expect("SQL Server Browser's port is taken");
    }

    /// For logins from now on.
    pub fn act_as(&self, replica: Replica) {
        *locked(&self.server.replica) = replica;
    }

    pub fn host(&self) -> Ipv4Addr {
        self.listener.host
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    /// The authority of its certificate, which names its address and `localhost`.
    pub fn ca_file(&self) -> &Path {
        &self.listener.ca_file
    }

    pub fn connection_string(&self, login: &str, database: &str) -> String {
        format!(
            "Server={},{};Database={database};User ID={login};Password={PASSWORD};Encrypt=true;TrustServerCertificateCA={}",
            self.host(),
            self.port(),
            self.ca_file().display()
        )
    }

    /// Runs a batch as the administrator, with no connection. Each row's cells are joined by `|`.
    pub fn try_rows(&self, database: &str, batch: &str) -> Result<Vec<String>> {
        local::run(&self.server, database, batch)
    }

    #[track_caller]
    pub fn rows(&self, database: &str, batch: &str) -> Vec<String> {
        match self.try_rows(database, batch) {
            Ok(rows) => rows,
            Err(error) => panic!("error {} in {batch:.400}: {error}", error.number),
        }
    }

    /// The only row.
    #[track_caller]
    pub fn value(&self, database: &str, batch: &str) -> String {
        let mut rows = self.rows(database, batch);
        assert_eq!(rows.len(), 1, "{batch} gave {rows:?}");
        rows.remove(0)
    }

    #[track_caller]
    pub fn execute(&self, database: &str, batch: &str) {
        self.rows(database, batch);
    }

    /// Creates the folder if there is none.
    #[track_caller]
    pub fn deploy(&self, folder: &str, project: &str, ispac: &[u8]) {
        let [folder, project] = [folder, project].map(|name| name.replace('\'', "''"));
        let stream = SqlValue::Binary(ispac.to_vec()).to_text(SqlType::VarBinary(Length::Max));
        let batch = format!(
            "IF NOT EXISTS (SELECT 1 FROM catalog.folders WHERE name = N'{folder}') EXEC catalog.create_folder N'{folder}';
            EXEC catalog.deploy_project N'{folder}', N'{project}', {}",
            stream.unwrap_or_default()
        );
        self.execute(SSISDB, &batch);
    }

    pub fn open_connections(&self) -> usize {
        locked(&self.server.sessions).len()
    }

    /// Since the start.
    pub fn logins(&self) -> usize {
        self.server.logins.load(Relaxed)
    }

    /// How many clients have sent since the start.
    pub fn requests(&self) -> usize {
        self.calls(EVERY_REQUEST)
    }

    /// Of a procedure such as `internal.pull_task`, or of [`BULK_LOAD`].
    pub fn calls(&self, procedure: &str) -> usize {
        self.server.faults.count(procedure)
    }

    /// The names of the options of the last `INSERT BULK`.
    pub fn load_options(&self) -> Vec<String> {
        locked(&self.server.load_options).clone()
    }

    /// Returns once their transactions are rolled back and their locks are free.
    pub fn drop_connections(&self) {
        self.go_down();
        self.come_up();
    }

    /// Drops every connection, and closes each new one as it arrives.
    pub fn go_down(&self) {
        self.listener.go_down();
    }

    pub fn come_up(&self) {
        self.listener.come_up();
    }

    pub fn advance_clock(&self, by: Duration) {
        *locked(&self.server.clock_lead) += by;
    }

    /// Spoils the next call that a client makes to the procedure, or its next [`BULK_LOAD`].
    pub fn fail_next(&self, procedure: &str, fault: Fault) {
        self.server.faults.add(procedure, fault);
    }

    /// Holds up whoever reaches the procedure or the point, until the pause is dropped.
    #[must_use]
    pub fn pause(&self, point: &str) -> Pause {
        self.server.faults.pause(point)
    }

    /// [`MASTER`] may then call no procedure. It still sees the rows of views, unlike in SSISDB.
    pub fn remove_master_from_ssis_admin(&self) {
        self.server.master_is_admin.store(false, Relaxed);
    }

    /// As if a pool had handed on each new connection at that isolation level.
    pub fn begin_sessions_serializable(&self) {
        *locked(&self.server.isolation) = connection::Isolation::Serializable;
    }

    /// Of SSISDB.
    #[track_caller]
    pub fn drop_procedure(&self, procedure: &str) {
        self.execute(SSISDB, &format!("DROP PROCEDURE {procedure}"));
    }

    /// Of a procedure of SSISDB.
    #[track_caller]
    pub fn rename_parameter(&self, procedure: &str, old: &str, new: &str) {
        let key = format!("{SSISDB}.{procedure}").to_lowercase();
        let mut entry = self
            .server
            .store
            .get(&key)
            .expect("there is no such object");
        let Object::Routine(routine) = &mut entry.object else {
            panic!("{procedure} is not a procedure");
        };
        let mut parameters = Arc::make_mut(routine).parameters.iter_mut();
        let found = parameters.find(|parameter| parameter.formal.name.eq_ignore_ascii_case(old));
        new.clone_into(&mut found.expect("there is no such parameter").formal.name);
        self.server.store.commit([(key, Some(entry))].into());
    }
}
