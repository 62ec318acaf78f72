//! One session's view of the server: its login, its transaction, and its answers to the interpreter.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use model::sql::{Argument, Cancellation, Message, Returned, SqlValue, StatementKind, Transaction};
use sqlparser::ast;
use tsql::extension::{Extension, Frame, Function, ObjectName, Parser, Request, Site, Step};
use tsql::query::{Context, TableId};

use crate::bulk::BulkInsert;
use crate::locks::{Lock, Mode, Owner, Verdict};
use crate::mirror::Mirror;
use crate::server::Server;
use crate::store::{self, Changes, Definition, Entry, Name, Object, Table};
use crate::{Result, SSISDB, locked};

/// Goes before a name in a view, whose tables are read with its owner's rights.
pub const AS_OWNER: &str = "as owner";

#[derive(Clone)]
pub struct Connection(pub Arc<Inner>);

pub struct Inner {
    pub server: Arc<Server>,
    pub id: u32,
    pub login: &'static str,
    /// It is a client's, and not the test's own.
    pub is_remote: bool,
    pub state: Mutex<State>,
}

/// Never held while the interpreter runs, since that calls back.
#[derive(Default)]
pub struct State {
    pub in_transaction: bool,
    pub changes: Changes,
    pub savepoints: Vec<(String, Changes)>,
    pub isolation: Isolation,
    /// By the table's key.
    pub mirrors: BTreeMap<String, Mirror>,
    /// Tables that last until the end of the request.
    pub scraps: Vec<TableId>,
    /// The key of the table that takes values for its identity column.
    pub identity_insert: Option<String>,
    pub is_changing: bool,
    /// Of the table that a query last named.
    pub last_named: Option<Arc<Definition>>,
    pub bulk_insert: Option<BulkInsert>,
    /// The rows that a bulk load has just added to a table with a trigger.
    pub inserted: Option<Table>,
    pub return_code: Option<i32>,
    pub loses_reply: bool,
}

/// Numbered as in `sys.dm_exec_sessions`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Isolation {
    ReadUncommitted = 1,
    #[default]
    ReadCommitted,
    RepeatableRead,
    Serializable,
    Snapshot,
}

impl Deref for Connection {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl Connection {
    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn is_sysadmin(&self) -> bool {
        self.login == crate::SYSADMIN
    }

    /// A sysadmin is `dbo`, who is a member of no other role.
    pub fn is_ssis_admin(&self) -> bool {
        !self.is_sysadmin() && self.server.master_is_admin.load(Relaxed)
    }

    /// `None` if there is no such database.
    pub fn resolve(&self, parts: &[&str], database: &str) -> Option<Name> {
        let part = |from_end: usize| {
            parts
                .iter()
                .rev()
                .nth(from_end)
                .copied()
                .filter(|part| !part.is_empty())
        };
        Some(Name {
            database: self.server.database(part(2).unwrap_or(database)).ok()?,
            schema: part(1).unwrap_or("dbo").to_owned(),
            name: part(0)?.to_owned(),
        })
    }

    pub fn qualify(&self, name: &ObjectName, database: &str) -> Result<Name> {
        self.resolve(&[&name.database, &name.schema, &name.name], database)
            .ok_or_else(|| {
                Message::error(
                    2702,
                    format!("Database '{}' does not exist.", name.database),
                )
            })
    }

    pub fn get(&self, key: &str) -> Option<Entry> {
        let own = self.state().changes.get(key).cloned();
        own.unwrap_or_else(|| self.server.store.get(key))
    }

    pub fn stored(&self, key: &str) -> Result<Arc<Table>> {
        match self.get(key).map(|entry| entry.object) {
            Some(Object::Table(table)) => Ok(table),
            _ => Err(invalid_object(key)),
        }
    }

    /// Those of the database that its login has some right to.
    pub fn entries(&self, database: &str) -> Vec<Entry> {
        let mut all = self.server.store.all();
        store::apply(&mut all, self.state().changes.clone());
        let is_seen = |entry: &Entry| {
            entry.name.database.eq_ignore_ascii_case(database) && self.may_use(entry)
        };
        all.into_values().filter(is_seen).collect()
    }

    pub fn may_use(&self, entry: &Entry) -> bool {
        let is_granted = match entry.object {
            Object::Table(_) => false,
            Object::View(_) => true,
            Object::Routine(_) => self.is_ssis_admin(),
        };
        self.is_sysadmin() || (entry.name.database == SSISDB && is_granted)
    }

    /// The table is locked.
    pub fn edit<T>(&self, key: &str, edit: impl FnOnce(&mut Table) -> T) -> Result<T> {
        let mut state = self.state();
        let entry = state
            .changes
            .entry(key.to_owned())
            .or_insert_with(|| self.server.store.get(key));
        match entry {
            Some(Entry {
                object: Object::Table(table),
                ..
            }) => Ok(edit(Arc::make_mut(table))),
            _ => Err(invalid_object(key)),
        }
    }

    /// Until the transaction ends or, outside one, until [`Self::autocommit`].
    pub fn lock(
        &self,
        name: &Name,
        patience: Option<Duration>,
        cancellation: &Cancellation,
    ) -> Result<()> {
        let lock = Lock {
            resource: if name.database == SSISDB {
                SSISDB.to_owned()
            } else {
                name.key()
            },
            session: self.id,
            mode: Mode::Exclusive,
            owner: Owner::Transaction,
        };
        if self.server.locks.mode(&lock).is_some() {
            return Ok(());
        }
        let (number, text) = match self.server.locks.acquire(lock, patience, cancellation) {
            Verdict::Granted | Verdict::GrantedAfterWaiting => return Ok(()),
            Verdict::TimedOut => (1222, "Lock request time out period exceeded."),
            Verdict::Cancelled => (3617, "The statement was cancelled."),
            Verdict::Deadlock => (1205, "The transaction was chosen as the deadlock victim."),
        };
        Err(Message::error(number, text))
    }

    /// Does the work under the object's lock. What it has changed is kept, even if it then fails.
    pub fn writing<T>(
        &self,
        name: &Name,
        context: &dyn Context,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.lock(name, lock_timeout(context), &context.cancellation())?;
        let outcome = work();
        self.autocommit();
        outcome
    }

    pub fn autocommit(&self) {
        if !self.state().in_transaction {
            self.transaction(Transaction::Commit);
        }
    }

    /// Forgets everything, as when the client has gone.
    pub fn reset(&self) {
        self.transaction(Transaction::Rollback);
        self.server.locks.release_all(self.id, Owner::Session);
        *self.state() = State {
            isolation: *locked(&self.server.isolation),
            ..State::default()
        };
    }
}

pub fn invalid_object(name: &str) -> Message {
    Message::error(208, format!("Invalid object name '{name}'."))
}

pub fn denied(name: &Name) -> Message {
    let text = format!(
        "The permission was denied on the object '{name}', database '{}'.",
        name.database
    );
    Message {
        severity: 14,
        ..Message::error(229, text)
    }
}

pub fn lock_timeout(context: &dyn Context) -> Option<Duration> {
    milliseconds(&context.variable("@@LOCK_TIMEOUT")?.value)
}

/// `None` for a wait without end.
pub fn milliseconds(value: &SqlValue) -> Option<Duration> {
    match value {
        SqlValue::Integer(count) => u64::try_from(*count).ok().map(Duration::from_millis),
        _ => None,
    }
}

impl Extension for Connection {
    fn database(&self, name: &str) -> Result<&'static str> {
        match self.server.database(name)? {
            database if self.is_sysadmin() || [SSISDB, "master", "tempdb"].contains(&database) => {
                Ok(database)
            }
            database => Err(Message::error(
                916,
                format!("The login cannot access the database \"{database}\"."),
            )),
        }
    }

    fn parse(&self, parser: &mut Parser<'_>) -> Result<bool> {
        self.parse_statement(parser)
    }

    fn call(
        &self,
        request: &mut Request<'_>,
        name: &ObjectName,
        arguments: &[Argument],
        frame: &Frame,
        returned: &mut Returned,
    ) -> Option<Step> {
        self.call_procedure(request, name, arguments, frame, returned)
    }

    fn table(&self, parts: &[&str], site: Site) -> Result<Option<TableId>> {
        let inserted = self.state().inserted.clone();
        if let ([name], Some(table)) = (parts, inserted)
            && name.eq_ignore_ascii_case("inserted")
        {
            return self.scrap(name, &table, site).map(Some);
        }
        let missing = || invalid_object(&parts.join("."));
        let name = self
            .resolve(parts, site.context.database())
            .ok_or_else(missing)?;
        if let Some(table) = self.system_view(&name) {
            return self.scrap(&name.name, &table, site).map(Some);
        }
        let Some(entry) = self.get(&name.key()) else {
            // The interpreter's own system views know the types and little else.
            let is_system = ["sys", "information_schema"].contains(&&*name.schema.to_lowercase());
            return if is_system { Ok(None) } else { Err(missing()) };
        };
        if parts[0] != AS_OWNER && !self.may_use(&entry) {
            return Err(denied(&entry.name));
        }
        self.mirror(&entry.name, site).map(Some)
    }

    fn view(&self, parts: &[&str], site: Site) -> Option<Arc<ast::Query>> {
        match self
            .get(&self.resolve(parts, site.context.database())?.key())?
            .object
        {
            Object::View(query) => Some(query),
            _ => None,
        }
    }

    fn rows_of(&self, factor: &ast::TableFactor, site: Site) -> Result<Option<TableId>> {
        let table = crate::json::open(factor, site)?;
        table
            .map(|table| self.scrap("OPENJSON", &table, site))
            .transpose()
    }

    fn change(
        &self,
        table: TableId,
        kind: StatementKind,
        site: Site,
        make: &dyn Fn() -> Result<u64>,
    ) -> Result<u64> {
        if kind == StatementKind::Insert && self.has_trigger(table) {
            return Err(tsql::value::unsupported("An INSERT that fires a trigger"));
        }
        self.change_rows(table, kind, true, site, make)
    }

    fn function(&self, name: &str, first: Option<&SqlValue>, site: Site) -> Option<Function> {
        self.own_function(name, first, site)
    }

    fn transaction(&self, change: Transaction) {
        let mut state = self.state();
        state.in_transaction = change == Transaction::Begin;
        state.savepoints.clear();
        let changes = std::mem::take(&mut state.changes);
        if change == Transaction::Commit {
            self.server.store.commit(changes);
        }
        self.server.locks.release_all(self.id, Owner::Transaction);
    }

    fn clock_lead(&self) -> Duration {
        *locked(&self.server.clock_lead)
    }
}
