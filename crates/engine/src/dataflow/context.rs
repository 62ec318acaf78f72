//! What a data flow needs from the package around it.

use std::path::PathBuf;

use expression::{Binding, Locale, Name, Scalar};
use jiff::Timestamp;
use model::executor::{LoggingLevel, Scratch};
use model::statistic::Measure;
use model::{MessageType, Value, ValueType};
use package::ConnectionManager;

use crate::variables::{Datum, Origin, Target};

/// Every error here is a sentence for the user, to which the flow adds the component's name.
pub trait PlanContext {
    /// The task's locale.
    fn locale(&self) -> Locale;

    /// A variable or parameter in the task's scope.
    fn variable(&self, name: &Name) -> Result<Binding, String>;

    /// The slot and type of a variable that may be assigned to.
    fn writable_variable(&self, name: &Name) -> Result<(usize, ValueType), String>;

    /// A variable of any type to read, as a property names it: `User::Day` or `Day`.
    fn origin(&self, name: &str) -> Result<Origin, String>;

    /// A variable of any type to write, named likewise.
    fn target(&self, name: &str) -> Result<Target, String>;

    /// The slot of the connection manager with this `ref_id` or `DTSID`, and the manager as saved.
    fn connection(&self, reference: &str) -> Result<(usize, &ConnectionManager), String>;
}

/// Called only on the thread that validates or runs the flow.
pub trait RunContext {
    fn variable(&self, slot: usize) -> Result<Scalar, String>;

    /// The value has the variable's type.
    fn set_variable(&self, slot: usize, value: Value) -> Result<(), String>;

    fn read(&self, origin: Origin) -> Result<Datum, String>;

    /// Converts the datum to the variable's type.
    fn write(&self, target: Target, datum: Datum) -> Result<(), String>;

    /// The transaction that the task takes part in.
    fn transaction(&self) -> Option<&crate::run::Transaction>;

    /// The connection manager with its parameters and property expressions applied.
    fn connection(&self, slot: usize) -> Result<ConnectionManager, String>;

    /// Where a file that the package names is, or is to be created, on this host.
    fn local_path(&self, written: &str) -> Result<PathBuf, String>;

    fn path_map(&self) -> &[(String, PathBuf)];

    /// The value of the task's expression or override for a property that [`super::Flow::can_set`], if it has
    /// one.
    fn property(&self, name: &str) -> Result<Option<String>, String>;

    fn caches(&self) -> &super::Caches;

    fn sessions(&self) -> &crate::sql::Sessions;

    fn path_finder(&self) -> PathFinder;

    /// Those of the innermost loop around the task.
    fn spares(&self) -> Option<std::sync::Arc<crate::flat_file::Spares>>;

    fn scratch(&self) -> &Scratch;

    fn report(&self, message: Message);

    /// Whether no run follows this validation.
    fn only_validates(&self) -> bool;

    fn logging_level(&self) -> LoggingLevel;

    fn measure(&self, start: Timestamp, end: Timestamp, measure: Measure);
}

/// [`RunContext::local_path`] for any thread, and for paths that are data and so are never quoted.
pub type PathFinder = Box<dyn Fn(&str) -> Option<PathBuf> + Send + Sync>;

/// An event of the task: information, a warning or an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub message_type: MessageType,
    /// A component's name, or `SSIS.Pipeline`.
    pub subcomponent: String,
    pub code: Option<i32>,
    pub text: String,
}

/// The flow failed, and has reported at least one error that says why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;
