//! ISServerExec: plans a package, then runs the plan.
//!
//! Planning does no I/O. It yields either a plan or every reason why there is none, so a package
//! is never refused halfway through. [`check`] and [`execute`] share the one planner.

mod azure;
mod check;
mod configurations;
mod connections;
mod dataflow;
mod excel;
mod execute;
mod flat_file;
mod job;
mod logs;
mod overlap;
mod overrides;
mod parameters;
mod paths;
mod plan;
mod run;
mod spellings;
mod sql;
mod tasks;
mod variables;
mod wildcard;
mod workflow;

pub use check::{
    Blocker, BlockerKind, Caution, CautionKind, CheckReport, Ranked, check, check_package, rank,
};
pub use execute::{execute, execute_local, execute_opened};
pub use job::Setting;
pub use paths::local_path;
