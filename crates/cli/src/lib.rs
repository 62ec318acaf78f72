//! The command line: arguments, output and wiring.

mod arguments;
mod cluster;
mod commands;
mod error;
mod executor;
mod follow;
mod json_log;
mod location;
mod output;
mod paths;
mod reload;
mod service_log;
mod status_line;

use std::process::ExitCode;

use clap::Parser;
use client::ValueKind;
use tokio::runtime::Builder;

use arguments::{Arguments, Command};
use commands::{
    check, demo, doctor, environments, executions, folders, parameters, projects, properties, run,
    services, sql, tokens, workers,
};
use error::Error;
use location::Location;

/// The command was carried out, and the answer is no: a package failed, or cannot be run.
const NOT_SUCCEEDED: u8 = 1;
/// The command could not be carried out. clap gives bad arguments the same code.
const TROUBLE: u8 = 2;

/// Whether what was asked about succeeded.
type Verdict = Result<bool, Error>;

pub fn main() -> ExitCode {
    // Every execution starts a process, so that one is spared the argument parser.
    let is_executor = std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == worker::EXECUTOR_COMMAND);
    match if is_executor {
        executor::run()
    } else {
        dispatch(Arguments::parse())
    } {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(NOT_SUCCEEDED),
        Err(error) => {
            if !error.is_closed_pipe() {
                output::remark(format_args!("error: {}", model::with_causes(&error)));
            }
            ExitCode::from(TROUBLE)
        }
    }
}

fn dispatch(Arguments { data, command }: Arguments) -> Verdict {
    let location = Location::new(data);
    match command {
        Command::Guardian { folder, lineage } => {
            host::name_process(c"guardian");
            worker::guardian::run(&folder, lineage)?;
            Ok(true)
        }
        Command::Check(arguments) => check::check(&arguments),
        Command::Doctor(arguments) => call(doctor::doctor(&location, arguments)),
        Command::Dtexec { options } => {
            // Its exit codes are DTExec's, and a package that it has cancelled must not run on.
            std::process::exit(commands::dtexec::dtexec(&location, &options) as i32)
        }
        Command::DtexecWatcher => call(commands::dtexec::watch(&location)),
        Command::Demo(arguments) => serve(demo::demo(arguments)),
        Command::Up(arguments) => serve(services::up(&location, arguments)),
        Command::Master(arguments) => work(services::master(&location, arguments)),
        Command::Worker(arguments) => work(services::worker(&location, arguments)),
        Command::Service(arguments) => commands::system_service::service(&location, arguments),
        Command::Maintenance(arguments) => call(commands::maintenance::maintenance(
            &location.api()?,
            arguments,
        )),
        Command::Completions { shell } => commands::completions::completions(shell),
        Command::Deploy(arguments) => call(projects::deploy(&location.api()?, arguments)),
        Command::Import(arguments) => serve(commands::import::import(&location.api()?, arguments)),
        Command::Audit(arguments) => call(tokens::audit(&location.api()?, arguments)),
        Command::Backup(arguments) => commands::backup::backup(&location, arguments),
        Command::Restore(arguments) => commands::backup::restore(&location, arguments),
        Command::Folders(arguments) => call(folders::folders(&location.api()?, arguments)),
        Command::Projects(arguments) => call(projects::projects(&location.api()?, arguments)),
        Command::Parameters(arguments) => call(parameters::parameters(
            &location.api()?,
            ValueKind::Parameter,
            arguments,
        )),
        Command::Options(arguments) => call(parameters::parameters(
            &location.api()?,
            ValueKind::Option,
            arguments,
        )),
        Command::Environments(arguments) => {
            call(environments::environments(&location.api()?, arguments))
        }
        Command::Variables(arguments) => call(environments::variables(&location.api()?, arguments)),
        Command::References(arguments) => {
            call(environments::references(&location.api()?, arguments))
        }
        Command::Validate(arguments) => call(run::validate(&location.api()?, arguments)),
        Command::Validations(arguments) => {
            call(executions::validations(&location.api()?, arguments))
        }
        Command::Properties(arguments) => call(properties::properties(&location.api()?, arguments)),
        Command::Run(arguments) => call(run::run(&location.api()?, arguments)),
        Command::Rerun(arguments) => call(run::rerun(&location.api()?, arguments)),
        Command::Executions(arguments) => call(executions::executions(&location.api()?, arguments)),
        Command::Logs(arguments) => call(executions::logs(&location.api()?, arguments)),
        Command::Stop(arguments) => call(executions::stop(&location.api()?, arguments)),
        Command::Explain(arguments) => call(executions::explain(&location.api()?, arguments)),
        Command::Jobs(arguments) => call(commands::jobs::jobs(&location.api()?, arguments)),
        Command::Alerts(arguments) => call(commands::jobs::alerts(&location.api()?, arguments)),
        Command::Workers(arguments) => call(workers::workers(&location.api()?, arguments)),
        Command::Runtimes(arguments) => {
            call(commands::runtimes::runtimes(&location.api()?, arguments))
        }
        Command::Node(arguments) => work(commands::node::node(&location, arguments)),
        Command::Sql(arguments) => call(sql::sql(&location.api()?, arguments)),
        Command::Tokens(arguments) => call(tokens::tokens(&location.api()?, arguments)),
    }
}

fn call(command: impl Future<Output = Verdict>) -> Verdict {
    block_on(&mut Builder::new_current_thread(), command)
}

fn serve(command: impl Future<Output = Verdict>) -> Verdict {
    block_on(&mut Builder::new_multi_thread(), command)
}

/// A master or a worker only passes messages on here, and more threads would only wake one another.
fn work(command: impl Future<Output = Verdict>) -> Verdict {
    block_on(Builder::new_multi_thread().worker_threads(1), command)
}

fn block_on(builder: &mut Builder, command: impl Future<Output = Verdict>) -> Verdict {
    builder
        .enable_all()
        .build()
        .map_err(Error::Runtime)?
        .block_on(command)
}
