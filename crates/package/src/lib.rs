//! SSIS's package and project files, as a typed model.
//!
//! Nothing here knows how a package runs. What the model has no field for is kept in the `other`
//! and `attributes` fields, so that a planner can refuse it instead of overlooking it.

mod archive;
mod build;
mod classes;
mod configuration;
mod connection;
mod enumerator;
mod error;
mod executable;
mod folder;
mod logging;
mod manifest;
mod names;
mod package;
mod parallel;
mod parameter;
mod pipeline;
mod project;
mod settings;
mod value;
mod xml;

pub use build::{Built, build};
pub use configuration::{Configuration, ConfigurationKind, configured_values};
pub use connection::{
    AZURE_PROPERTIES, ConnectionManager, FlatFile, FlatFileColumn, FlatFileFormat, PropertyError,
};
pub use enumerator::Enumerator;
pub use error::{Error, Fault};
pub use executable::{
    Constraint, Evaluation, EventHandler, Executable, ExecutionResult, PropertyExpression,
    TransactionOption, Variable, VariableValue,
};
pub use folder::Folder;
pub use logging::{LogProvider, Logging};
pub use names::same_name;
pub use package::Package;
pub use parallel::{STACK_BYTES, map_on_every_core};
pub use parameter::Parameter;
pub use pipeline::{
    Column, ColumnType, Component, ComponentConnection, Disposition, Input, Output, Path, Pipeline,
    Properties, Property,
};
pub use project::{FileKind, Project};
pub use settings::Settings;
pub use value::read as stored_value;
pub use xml::{Attributes, Element, parse_flag};
