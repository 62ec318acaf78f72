//! The life of one executable: validation, execution and its result.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::executor::ExecutorMessage;
use model::statistic::{self, Measure, Statistic};
use model::{Event, MessageType, Value};
use package::{ExecutionResult, Settings, TransactionOption};

use super::handlers::Status;
use super::{Run, Transaction};
use crate::dataflow::{Failed, RunContext};
use crate::flat_file::Spares;
use crate::plan::Node;
use crate::tasks::Work;

/// SSIS's `DTS_W_MAXIMUMERRORCOUNTREACHED`.
const MAXIMUM_ERROR_COUNT_REACHED: i32 = 0x8001_9002_u32 as i32;

const CLOCK: &str = "%-I:%M:%S %p";

/// An executable while it is being validated or run.
pub struct Frame<'a> {
    pub run: &'a Run<'a>,
    pub node: &'a Node,
    /// For a child package, the task that runs it.
    pub(super) parent: Option<&'a Frame<'a>>,
    pub(super) settings: Settings,
    /// Absent during validation.
    pub transaction: Option<Arc<Transaction>>,
    /// Whether it is the body of an event handler of its parent.
    pub(super) is_handler: bool,
    /// Its own, and those that have reached it from inside.
    pub(super) errors: AtomicU32,
    /// Something inside it has failed it, so nothing more starts there.
    halted: AtomicBool,
    /// Some of its work was left undone, or failed, because of a halt here or further out.
    incomplete: AtomicBool,
    /// A loop's, from 1. Zero for anything else.
    iteration: AtomicU64,
    /// A loop's, from its first iteration to its end.
    spares: OnceLock<Arc<Spares>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(run: &'a Run<'a>, node: &'a Node, parent: Option<&'a Frame<'a>>) -> Self {
        Self {
            run,
            node,
            parent,
            settings: node.settings,
            transaction: None,
            is_handler: false,
            errors: AtomicU32::new(0),
            halted: AtomicBool::new(false),
            incomplete: AtomicBool::new(false),
            iteration: AtomicU64::new(0),
            spares: OnceLock::new(),
        }
    }

    pub fn validate_child(&self, child: &Node) -> Result<(), Failed> {
        Frame::new(self.run, child, Some(self)).validate_ahead()
    }

    /// Gives `None` if this container has been halted, and so the child was not started.
    pub fn run_child(&self, child: &Node) -> Option<ExecutionResult> {
        // A container holds no pass, or its own tasks could be left waiting for it. Nor does a
        // handler's task, since the task that raised the event is waiting with one.
        let needs_pass = child.is_task() && !self.lineage().any(|frame| frame.is_handler);
        let _pass = needs_pass.then(|| self.run.gate.enter());
        if let Some(halted) = self.halted_container() {
            self.mark_incomplete(halted);
            return None;
        }
        let checkpoint = self.checkpoint();
        if checkpoint.is_some_and(|checkpoint| checkpoint.has_done(child)) {
            let text = format!("\"{}\" is done, by the checkpoint file", child.name);
            self.tell(MessageType::Information, &text);
            return Some(ExecutionResult::Success);
        }
        let mut frame = Frame::new(self.run, child, Some(self));
        let result = frame.execute();
        if let Some(checkpoint) = checkpoint
            && result == ExecutionResult::Success
            && !frame.is_incomplete()
            && let Err(cause) = checkpoint.record(child, &self.run.store)
        {
            self.error(&cause);
        }
        Some(result)
    }

    pub fn begin_iteration(&self) {
        self.iteration.fetch_add(1, Ordering::Relaxed);
        self.spares.get_or_init(Arc::default);
    }

    /// From the innermost.
    pub fn spares_of_loops(&self) -> impl Iterator<Item = &Arc<Spares>> {
        self.ancestry().filter_map(|frame| frame.spares.get())
    }

    pub fn has_errors(&self) -> bool {
        self.errors.load(Ordering::Relaxed) > 0
    }

    /// Whether a loop must end early.
    pub fn has_failed(&self) -> bool {
        self.is_incomplete() || self.has_reached_limit()
    }

    /// The value of its expression for a property, or else of its override, if it has either.
    pub fn property(&self, name: &str) -> Result<Option<Value>, String> {
        let found = self.node.formulas.iter().find(|entry| entry.0 == name);
        let Some((_, formula)) = found else {
            return Ok(self.node.overrides.get(name).cloned().map(Value::String));
        };
        let value = self.run.store.evaluate(formula);
        value.map(Some).map_err(|cause| blame(name, cause))
    }

    /// Where the file or folder of a [`Site::file_connection`](crate::plan::Site) is now.
    pub fn file_path(&self, slot: usize) -> Result<PathBuf, String> {
        self.local_path(&self.connection(slot)?.connection_string)
    }

    pub fn measure(&self, start_time: Timestamp, end_time: Timestamp, measure: Measure) {
        (self.run.job.report)(ExecutorMessage::Statistic(Statistic {
            package_name: self.run.job.package_name.to_owned(),
            name: self.node.name.clone(),
            execution_path: self.execution_path(),
            start_time,
            end_time,
            measure,
        }));
    }

    pub(super) fn measure_result(&self, start: Timestamp, result: ExecutionResult) {
        if self.run.request.manner.logging_level.measures_executables() {
            let measure = Measure::Executable {
                guid: self.node.id.clone(),
                package_path: self.node.package_path(),
                result: match result {
                    ExecutionResult::Success => statistic::ExecutionResult::Success,
                    ExecutionResult::Failure => statistic::ExecutionResult::Failure,
                    ExecutionResult::Completion => statistic::ExecutionResult::Completion,
                },
            };
            self.measure(start, Timestamp::now(), measure);
        }
    }

    /// The validation that comes before any task of the package runs.
    pub(super) fn validate_ahead(mut self) -> Result<(), Failed> {
        // Its expressions may rest on variables that earlier tasks have yet to set.
        let is_delayed =
            self.settings.delay_validation && self.property("DelayValidation") == Ok(None);
        let checkpoint = self.run.checkpoint.get();
        if is_delayed || checkpoint.is_some_and(|checkpoint| checkpoint.has_done(self.node)) {
            return Ok(());
        }
        match self.prepare()? {
            Some(work) if !self.settings.delay_validation => self.validate(work, true),
            _ => Ok(()),
        }
    }

    pub(super) fn execute(&mut self) -> ExecutionResult {
        self.run.store.mark_start(self.node.scope);
        let work = match self.prepare().transpose() {
            Some(work) => work,
            // Constraints take a disabled executable to have succeeded.
            None => return ExecutionResult::Success,
        };
        let (start, stopwatch) = (Timestamp::now(), Instant::now());
        let begun = self.enter_transaction();
        self.tell(
            MessageType::PreExecute,
            &format!("Start, {}.", start.strftime(CLOCK)),
        );
        self.announce_status(Status::Executing);
        let outcome = work.and_then(|work| {
            if self.node.is_task() && self.lineage().any(|frame| frame.settings.delay_validation) {
                self.validate(work, false)?;
            }
            self.guard(|| work.run(self))
        });
        self.iteration.store(0, Ordering::Relaxed);
        self.spares.take();
        let mut result = self.result(outcome);
        if let Some(transaction) = begun {
            self.transaction = None;
            let commits = result != ExecutionResult::Failure && !self.is_incomplete();
            if let Err(cause) = transaction.end(commits) {
                self.error(&cause);
                result = ExecutionResult::Failure;
            }
        }
        if result == ExecutionResult::Failure {
            self.spread_failure();
            self.announce_status(Status::Failed);
        } else {
            self.announce_status(Status::Completed);
        }
        self.tell(MessageType::PostExecute, &finished(stopwatch.elapsed()));
        self.measure_result(start, result);
        result
    }

    /// Gives the transaction if it begins here.
    fn enter_transaction(&mut self) -> Option<Arc<Transaction>> {
        let around = self.parent.and_then(|parent| parent.transaction.clone());
        let begins = around.is_none() && self.node.transaction == TransactionOption::Required;
        let begun = begins.then(|| Arc::new(Transaction::new(self.node.isolation_level)));
        if self.node.transaction != TransactionOption::NotSupported {
            self.transaction = around.or_else(|| begun.clone());
        }
        begun
    }

    /// Evaluates the expressions of its settings, and gives its work unless it is disabled.
    fn prepare(&mut self) -> Result<Option<&'a dyn Work>, Failed> {
        let properties = self.node.formulas.iter().map(|(property, _)| property);
        for property in properties.filter(|name| Settings::value_type(name).is_some()) {
            if let Some(value) = self.property(property).map_err(|text| self.error(&text))? {
                let outcome = self.settings.set(property, &value);
                outcome.map_err(|cause| self.error(&blame(property, cause)))?;
            }
        }
        Ok(self
            .node
            .work
            .as_deref()
            .filter(|_| !self.settings.disabled))
    }

    fn validate(&self, work: &dyn Work, with_handlers: bool) -> Result<(), Failed> {
        self.tell(MessageType::PreValidate, "Validation has started.");
        let mut outcome = self.guard(|| work.validate(self));
        for handler in self.handlers().filter(|_| with_handlers) {
            outcome = self.body_of(handler).validate_ahead().and(outcome);
        }
        self.tell(MessageType::PostValidate, "Validation is complete.");
        outcome
    }

    /// A panic fails its own task, rather than leave the container waiting for it.
    fn guard(&self, work: impl FnOnce() -> Result<(), Failed>) -> Result<(), Failed> {
        panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(self.error("the engine has a bug here; the executor's error output says where"))
        })
    }

    fn result(&self, outcome: Result<(), Failed>) -> ExecutionResult {
        let errors = self.errors.load(Ordering::Relaxed);
        let limit = self.settings.maximum_error_count;
        if let Some(forced) = self.settings.forced_result {
            if forced == ExecutionResult::Failure && errors == 0 {
                self.error("ForceExecutionResult is set to Failure");
            }
            return forced;
        }
        if outcome.is_err() || self.is_halted() {
            return ExecutionResult::Failure;
        }
        if !self.has_reached_limit() {
            return ExecutionResult::Success;
        }
        let text =
            format!("its errors ({errors}) reached its MaximumErrorCount ({limit}), so it fails");
        self.raise(Event {
            message_code: Some(MAXIMUM_ERROR_COUNT_REACHED),
            ..self.event(MessageType::Warning, &text)
        });
        ExecutionResult::Failure
    }

    fn has_reached_limit(&self) -> bool {
        let limit = self.settings.maximum_error_count;
        limit != 0 && self.errors.load(Ordering::Relaxed) >= limit
    }

    fn spread_failure(&self) {
        if self.node.is_task() {
            self.tell(MessageType::TaskFailed, "The task failed.");
        }
        let around = || self.lineage().skip(1);
        for (on, container, property) in [
            (
                self.settings.fail_parent_on_failure,
                around().next(),
                "FailParentOnFailure",
            ),
            (
                self.settings.fail_package_on_failure,
                around().last(),
                "FailPackageOnFailure",
            ),
        ] {
            if on && let Some(container) = container {
                container.halted.store(true, Ordering::Relaxed);
                self.mark_incomplete(container);
                let name = &container.node.name;
                let text = format!("it has {property}, so nothing more starts in \"{name}\"");
                self.tell(MessageType::Warning, &text);
            }
        }
    }

    /// Such as `\Nightly\Each file[3]\Load`. A child package's continues that of its task.
    pub(super) fn execution_path(&self) -> String {
        let Some(parent) = self.parent else {
            return format!("\\{}", self.node.name);
        };
        let (around, name) = (parent.execution_path(), &self.node.name);
        match parent.iteration.load(Ordering::Relaxed) {
            _ if self.is_handler => format!("{around}.EventHandlers[{name}]"),
            0 => format!("{around}\\{name}"),
            iteration => format!("{around}[{iteration}]\\{name}"),
        }
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.iteration.load(Ordering::Relaxed) > 0
    }

    fn is_halted(&self) -> bool {
        self.halted.load(Ordering::Relaxed)
    }

    /// An event handler runs even in a container that is halted, since it may be there to say why.
    fn halted_container(&self) -> Option<&Frame<'a>> {
        let decisive = |frame: &&Frame<'_>| frame.is_halted() || frame.is_handler;
        self.lineage()
            .find(decisive)
            .filter(|frame| frame.is_halted())
    }

    /// Marks itself and its containers, out to this one.
    fn mark_incomplete(&self, outermost: &Frame<'a>) {
        for frame in self.lineage() {
            frame.incomplete.store(true, Ordering::Relaxed);
            if std::ptr::eq(frame, outermost) {
                break;
            }
        }
    }

    fn is_incomplete(&self) -> bool {
        self.incomplete.load(Ordering::Relaxed)
    }

    /// Itself, and then the containers around it in its own package, from the innermost.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Frame<'a>> {
        (self.ancestry()).take_while(|frame| std::ptr::eq(frame.run, self.run))
    }

    /// Its lineage, and then those of the tasks that run its package.
    pub fn ancestry(&self) -> impl Iterator<Item = &Frame<'a>> {
        std::iter::successors(Some(self), |frame| frame.parent)
    }
}

/// In SSIS's words, which monitoring scripts take apart.
fn finished(elapsed: Duration) -> String {
    let (seconds, millis) = (elapsed.as_secs(), elapsed.subsec_millis());
    format!(
        "Finished, {}, Elapsed time: {:02}:{:02}:{:02}.{millis:03}.",
        Timestamp::now().strftime(CLOCK),
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
    )
}

fn blame(property: &str, cause: impl std::fmt::Display) -> String {
    format!("the expression for {property} failed: {cause}")
}
