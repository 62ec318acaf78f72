//! The connection that a task or component uses: its own, a retained one, or a transaction's.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use expression::Scalar;
use host::lock;
use mssql::session::Reply;
use mssql::{Session, Target, Until};
use package::ConnectionManager;

use super::company::{Access, Member};
use super::manager::{blame, target};
use super::pool::Pool;
use super::{Argument, Error, Statement, read, write};
use crate::dataflow::{Room, RunContext};
use crate::run::{Participant, Transaction};
use crate::variables::Recordset;

/// A validation that waits longer is waiting for a lock, perhaps of this package's own transaction.
const VALIDATION_PATIENCE: Duration = Duration::from_secs(5);

/// What a run remembers of its connections.
#[derive(Default)]
pub struct Sessions {
    of_package: Retained,
    of_project: Arc<Retained>,
    pool: Arc<Pool>,
    validated: Mutex<Vec<(Target, String)>>,
}

type Retained = Mutex<Vec<Arc<Line>>>;

/// One connection, made at first use and never made again: what it had set up would be missing.
struct Line {
    manager: String,
    target: Target,
    /// The statement that begins its transaction, if it belongs to one.
    begin: Option<String>,
    session: Mutex<Option<Session>>,
    /// Where its connection may come from, and goes at its end.
    pool: Arc<Pool>,
}

pub struct Database {
    line: Arc<Line>,
    is_shared: bool,
    /// The longest that any one wait for the server may last.
    pub patience: Option<Duration>,
    flow: OnceLock<(Member, Until)>,
}

impl Sessions {
    /// A child package shares the connections that its project's managers retain, and the idle ones.
    pub fn for_child(&self) -> Self {
        Self {
            of_project: self.of_project.clone(),
            pool: self.pool.clone(),
            ..Self::default()
        }
    }

    /// At the end of a package. The project's connections last until the outermost one ends.
    pub fn check_committed(&self, is_outermost: bool) -> Result<(), Error> {
        let of_project = is_outermost.then_some(&*self.of_project);
        for lines in [&self.of_package].into_iter().chain(of_project) {
            lock(lines)
                .iter()
                .try_for_each(|own| own.check_committed())?;
        }
        Ok(())
    }

    fn retain(&self, manager: &ConnectionManager, line: Line) -> Result<Arc<Line>, Error> {
        let mut lines = lock(match manager.ref_id.starts_with("Project.") {
            true => &self.of_project,
            false => &self.of_package,
        });
        let mut known = lines.iter();
        if let Some(same) =
            known.find(|own| own.manager == line.manager && own.target == line.target)
        {
            return Ok(same.clone());
        }
        if let Some(replaced) = lines.iter().find(|own| own.manager == line.manager) {
            replaced.check_committed()?;
        }
        lines.retain(|own| own.manager != line.manager);
        let line = Arc::new(line);
        lines.push(line.clone());
        Ok(line)
    }
}

impl Line {
    fn new(manager: &ConnectionManager, pool: Arc<Pool>) -> Result<Self, Error> {
        Ok(Self {
            manager: manager.name.clone(),
            target: target(manager)?,
            begin: None,
            session: Mutex::default(),
            pool,
        })
    }

    fn enlist(mut self, transaction: &Transaction) -> Result<Arc<Self>, String> {
        let isolation = transaction.isolation_level();
        let begin = format!("SET TRANSACTION ISOLATION LEVEL {isolation}; BEGIN TRANSACTION");
        self.begin = Some(begin);
        let mut wanted = self.target.clone();
        let enlisted = transaction.enlist(|| Ok(self))?;
        wanted.application.clone_from(&enlisted.target.application);
        if wanted != enlisted.target {
            let (name, target) = (&enlisted.manager, &enlisted.target);
            return Err(format!(
                "the transaction has begun on \"{name}\" ({target}), and can span only one \
                 connection; give this task the TransactionOption NotSupported"
            ));
        }
        Ok(enlisted)
    }

    fn connect(&self, until: &Until) -> Result<Session, Error> {
        let opened = self.pool.open(&self.target, until).and_then(|mut session| {
            self.begin.iter().try_for_each(|sql| session.run(sql))?;
            Ok(session)
        });
        let name = self.manager.clone();
        opened.map_err(|error| {
            let cause = match error {
                mssql::Error::NoIntegratedSecurity => {
                    format!("{error}. The parameter CM.{name}.ConnectionString sets the login")
                }
                _ => error.to_string(),
            };
            Error::Connection { name, cause }
        })
    }

    /// Before it is closed, which would roll an open transaction back without a word.
    fn check_committed(&self) -> Result<(), Error> {
        let is_open = lock(&self.session).as_mut().is_some_and(|session| {
            session.limit(Until::default(), None);
            matches!(session.ask_if_in_transaction(), Ok(true))
        });
        match is_open {
            true => Err(Error::NeverCommitted(self.manager.clone())),
            false => Ok(()),
        }
    }

    /// Once the transaction is gone, a statement would be committed by itself.
    fn check(&self, session: &mut Session) -> Result<(), Error> {
        let has_ended = self.begin.is_some() && !session.ask_if_in_transaction()?;
        (!has_ended).then_some(()).ok_or(Error::TransactionEnded)
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        // With nobody else to ask the pool, the connection is simply closed.
        if let Some(session) = lock(&self.session).take()
            && Arc::strong_count(&self.pool) > 1
        {
            self.pool.keep(&self.target, session);
        }
    }
}

impl Participant for Line {
    fn end(&self, commit: bool) -> Result<(), String> {
        let Some(mut session) = lock(&self.session).take() else {
            return Ok(());
        };
        session.limit(Until::default(), None);
        if !commit {
            // Closing would roll back too, but the next task could start before the locks are gone.
            let _ = session.run("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION");
            return Ok(());
        }
        let failed = |cause: &dyn std::fmt::Display| format!("cannot commit: {cause}");
        self.check(&mut session).map_err(|error| failed(&error))?;
        match session.run("COMMIT TRANSACTION") {
            Err(error @ mssql::Error::Lost(_)) => Err(format!(
                "{error}, so it is not known whether the transaction was committed; look before \
                 you run the package again"
            )),
            Err(error) => Err(failed(&error)),
            Ok(()) if matches!(session.ask_if_in_transaction(), Ok(true)) => Err(failed(
                &"a statement began a transaction and did not end it, so all is rolled back",
            )),
            Ok(()) => Ok(()),
        }
    }
}

/// Connects, and gives the first result set.
pub fn query(manager: &ConnectionManager, sql: &str) -> Result<Recordset, String> {
    let outcome = Database::alone(manager).and_then(|database| {
        database.with(|session| {
            session.send(sql, &[])?;
            let rows = read::recordset(session, usize::MAX)?;
            session.finish()?;
            rows.ok_or(Error::NoResult)
        })
    });
    outcome.map_err(|error| error.to_string())
}

impl Database {
    /// Outside any transaction, and shared with nothing.
    pub fn alone(manager: &ConnectionManager) -> Result<Self, Error> {
        Ok(Self::on(
            Arc::new(Line::new(manager, Arc::default())?),
            false,
        ))
    }

    pub(super) fn open(
        manager: &ConnectionManager,
        context: &dyn RunContext,
    ) -> Result<Self, Error> {
        let own = Line::new(manager, context.sessions().pool.clone())?;
        let line = match context.transaction() {
            Some(transaction) => own
                .enlist(transaction)
                .map_err(|cause| blame(manager, cause))?,
            None if manager.retains => context.sessions().retain(manager, own)?,
            None => return Ok(Self::on(Arc::new(own), false)),
        };
        Ok(Self::on(line, true))
    }

    fn on(line: Arc<Line>, is_shared: bool) -> Self {
        Self {
            line,
            is_shared,
            patience: None,
            flow: OnceLock::new(),
        }
    }

    /// Whether the connection outlives the task.
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// For a component that uses the database while rows flow. The flow's stop then ends its waits.
    pub fn join(&self, room: &Room, access: Access) {
        let stop = room.stop.clone();
        let until = Until {
            deadline: None,
            stopped: Some(Arc::new(move || stop.check().is_err())),
        };
        let member = || (room.company.admit(&self.line.target, access), until);
        self.flow.get_or_init(member);
    }

    /// Whether a query or a load may stay open from one [`Self::with`] to the next.
    pub fn may_stay_busy(&self) -> bool {
        let flow = self.flow.get();
        !self.is_shared && !flow.is_some_and(|(member, _)| member.is_in_the_way())
    }

    /// Has the connection to itself meanwhile, so `work` must raise no event.
    pub fn with<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Session) -> Result<T, E>,
    ) -> Result<T, E> {
        let until = self
            .flow
            .get()
            .map(|flow| flow.1.clone())
            .unwrap_or_default();
        let mut held = lock(&self.line.session);
        let session = match &mut *held {
            Some(session) => session,
            None => held.insert(self.line.connect(&until)?),
        };
        session.limit(until, self.patience);
        self.line.check(session)?;
        let outcome = work(session);
        if outcome.is_err() {
            session.abandon();
        }
        outcome
    }

    /// Makes a check once in a run, since the work itself will find whatever has changed since.
    pub fn validate<E: From<Error>>(
        mut self,
        context: &dyn RunContext,
        subject: String,
        check: impl FnOnce(&mut Session) -> Result<(), Error>,
    ) -> Result<(), E> {
        let (validated, key) = (
            &context.sessions().validated,
            (self.line.target.clone(), subject),
        );
        if lock(validated).contains(&key) {
            return Ok(());
        }
        self.patience = (!self.is_shared).then_some(VALIDATION_PATIENCE);
        match self.with(check) {
            Ok(()) | Err(Error::Driver(mssql::Error::Timeout)) => lock(validated).push(key),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Waits for the end of the request that `send` makes. An error that undoes a transaction has
    /// cost more than one row, and so is not one to go on from.
    pub fn change(
        &self,
        send: impl FnOnce(&mut Session) -> Result<(), Error>,
    ) -> Result<Reply, Error> {
        self.with(|session| {
            let was_in_transaction = session.in_transaction();
            send(session)?;
            session.finish().map_err(|error| {
                match was_in_transaction && !session.in_transaction() {
                    true => Error::RolledBack(error),
                    false => error.into(),
                }
            })
        })
    }

    /// By marker, gives the value of each that is an output, in the type of the value given for it.
    pub fn execute(
        &self,
        statement: &Statement,
        values: &[Scalar],
    ) -> Result<Vec<Option<Scalar>>, Error> {
        let arguments = statement.arguments(values)?;
        let reply = self.change(|session| {
            let parameters = write::parameters(&arguments, session.collation());
            Ok(session.send_each(statement.sql(), [parameters]).map(drop)?)
        })?;
        let output = |argument: Argument| {
            let is_output = argument.is_output;
            is_output
                .then(|| write::output(&reply, &argument))
                .transpose()
        };
        arguments.into_iter().map(output).collect()
    }
}
