//! Logins, and what surrounds each request.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::Role;
use model::sql::{
    Access, Argument, Cancellation, Column, Message, Results, Returned, SqlValue, StatementKind,
    Transaction,
};
use tsql::extension::Request;
use tsql::{Called, Procedure, Procedures};

use crate::connection::{Connection, Inner};
use crate::faults::{EVERY_REQUEST, hang_up};
use crate::server::{Replica, Server};
use crate::{MASTER, PASSWORD, Result, SYSADMIN, locked, windows_login};

pub struct Door(pub Arc<Server>);

impl tds::Gate for Door {
    fn login(&self, login: tds::Login) -> Result<(Box<dyn model::sql::Session>, String)> {
        let replica = locked(&self.0.replica).clone();
        match replica {
            _ if login.database.is_empty() => {}
            Replica::Mirror => return Err(cannot_open(&login.database)),
            Replica::Secondary if !login.read_only => {
                return Err(refusal(
                    978,
                    "The database is open only to connections whose application intent is read only.",
                ));
            }
            _ => {}
        }
        let session = Session::open(&self.0, login, true)?;
        let database = session.interpreter.database().to_owned();
        Ok((Box::new(session), database))
    }

    fn acceptor(&self) -> Option<Box<dyn tds::Acceptor>> {
        Some(Box::new(windows_login::Acceptor::default()))
    }

    fn route(&self, login: &tds::Login) -> Option<(String, u16)> {
        match locked(&self.0.replica).clone() {
            Replica::Primary(host, port) if login.read_only && !login.database.is_empty() => {
                Some((host, port))
            }
            _ => None,
        }
    }
}

pub fn refusal(number: i32, text: impl Into<String>) -> Message {
    Message {
        severity: 14,
        ..Message::error(number, text)
    }
}

fn cannot_open(database: &str) -> Message {
    refusal(
        4060,
        format!("Cannot open database \"{database}\" requested by the login. The login failed."),
    )
}

pub struct Session {
    interpreter: tsql::Session,
    connection: Connection,
}

impl Session {
    pub fn open(server: &Arc<Server>, given: tds::Login, is_remote: bool) -> Result<Self> {
        let known = [SYSADMIN, MASTER]
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(&given.user));
        let Some(name) = known.filter(|_| given.is_integrated || given.password == PASSWORD) else {
            return Err(refusal(
                18456,
                format!("Login failed for user '{}'.", given.user),
            ));
        };
        let login = tsql::Login {
            folders: Vec::new(),
            name: name.to_owned(),
            role: if name == SYSADMIN {
                Role::Admin
            } else {
                Role::Reader
            },
            database: "master".to_owned(),
            client_host: given.client_host,
            application: given.application,
        };
        let database = if given.database.is_empty() {
            &login.database
        } else {
            &given.database
        };
        let mut interpreter = server
            .interpreter
            .session(login.clone(), Box::new(NoProcedures))?;
        let connection = Connection(Arc::new(Inner {
            server: server.clone(),
            id: interpreter.id(),
            login: name,
            is_remote,
            state: Default::default(),
        }));
        interpreter
            .extend(Arc::new(connection.clone()), database)
            .map_err(|_| cannot_open(database))?;
        connection.reset();
        if is_remote {
            server.logins.fetch_add(1, Relaxed);
            locked(&server.sessions).insert(connection.id, login);
        }
        Ok(Self {
            interpreter,
            connection,
        })
    }

    fn serve<T: Default>(
        &mut self,
        results: &mut dyn Results,
        request: impl FnOnce(&mut tsql::Session, &mut dyn Results) -> T,
    ) -> T {
        let (connection, cancellation) = (&self.connection, results.cancellation());
        if connection.is_remote {
            connection.server.faults.pass(EVERY_REQUEST, &cancellation);
        }
        if cancellation.is_cancelled() {
            return T::default();
        }
        connection.state().last_named = None;
        let answer = request(
            &mut self.interpreter,
            &mut Annotated {
                results,
                connection,
            },
        );
        let mut state = connection.state();
        state
            .scraps
            .drain(..)
            .for_each(|table| self.interpreter.engine().drop_table(table));
        if state.loses_reply {
            hang_up();
        }
        answer
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.connection.reset();
        locked(&self.connection.server.sessions).remove(&self.connection.id);
    }
}

impl model::sql::Session for Session {
    fn batch(&mut self, text: &str, results: &mut dyn Results) {
        self.serve(results, |interpreter, results| {
            interpreter.batch(text, results)
        });
    }

    fn call(
        &mut self,
        procedure: &str,
        arguments: Vec<Argument>,
        results: &mut dyn Results,
    ) -> Returned {
        self.serve(results, |interpreter, results| {
            interpreter.call(procedure, arguments, results)
        })
    }

    fn transaction(&mut self, change: Transaction, results: &mut dyn Results) {
        self.serve(results, |interpreter, results| {
            interpreter.transaction(change, results)
        });
    }

    fn bulk_load(&mut self, stream: &[u8], results: &mut dyn Results) {
        let connection = self.connection.clone();
        self.serve(results, |interpreter, results| {
            Request::serve(interpreter, results, |request, frame| {
                connection.load(stream, request, frame)
            });
        });
    }

    /// As in SQL Server, the isolation level stays.
    fn reset(&mut self) {
        let isolation = self.connection.state().isolation;
        self.connection.reset();
        self.connection.state().isolation = isolation;
        self.interpreter.reset();
    }
}

/// The connection answers every call before the interpreter can ask for these.
struct NoProcedures;

impl Procedures for NoProcedures {
    fn find(&self, name: &str) -> Result<&'static Procedure> {
        Err(crate::calls::not_found(name))
    }

    fn call(
        &mut self,
        procedure: &'static Procedure,
        _: Vec<SqlValue>,
        _: &Cancellation,
    ) -> Result<Called> {
        Err(crate::calls::not_found(procedure.name))
    }
}

/// Marks a result's columns as writable or as identities, which is how a driver plans a bulk load.
struct Annotated<'a> {
    results: &'a mut dyn Results,
    connection: &'a Connection,
}

impl Results for Annotated<'_> {
    fn columns(&mut self, columns: &[Column]) {
        let table = self
            .connection
            .state()
            .last_named
            .take()
            .unwrap_or_default();
        let access = columns
            .iter()
            .map(|column| match table.place(&column.name) {
                Some(place) if table.columns[place].identity.is_some() => Access::Identity,
                _ if column.name.is_empty() => Access::ReadOnly,
                _ => Access::Writable,
            });
        self.results
            .table_columns(columns, &access.collect::<Vec<_>>());
    }

    fn row(&mut self, values: &[SqlValue]) {
        self.results.row(values);
    }

    fn done(&mut self, kind: StatementKind, count: Option<u64>) {
        self.results.done(kind, count);
    }

    fn message(&mut self, message: &Message) {
        self.results.message(message);
    }

    fn flush(&mut self) {
        self.results.flush();
    }

    fn database_changed(&mut self, name: &str) {
        self.results.database_changed(name);
    }

    fn transaction_changed(&mut self, change: Transaction) {
        self.results.transaction_changed(change);
    }

    fn cancellation(&self) -> Cancellation {
        self.results.cancellation()
    }
}
