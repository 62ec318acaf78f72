//! Starts the real executable as separate master and worker processes on loopback, and uses them
//! as people do. Each test has its own cluster in a temporary folder.

// They signal processes and read `/proc`. `cargo xtask interop windows` does the like for Windows.
#![cfg(unix)]
#![cfg(test)]

mod access;
mod administration;
mod alerts;
mod backups;
mod certificates;
mod chaos;
mod check;
mod command_line;
mod conformance;
mod crashes;
mod damaged_input;
mod dashboard;
mod doctor;
mod dtexec_command;
mod dtexec_launcher;
mod dtexec_progress;
mod executions;
mod failover;
mod folder_limits;
mod formats;
mod holds;
mod idempotency;
mod jobs;
mod joining;
mod launchers;
mod limits;
mod local;
mod log_cache;
mod logging;
mod master_settings;
mod openapi;
mod options;
mod overload;
mod packages;
mod procedures;
mod renewal;
mod retention;
mod routing;
mod runtimes;
mod secrets;
mod services;
mod settings_files;
mod shutdown;
mod sql_reports;
mod support;
mod task_logs;
mod warm_executors;
mod worker_rights;
