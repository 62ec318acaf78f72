//! `master`, `worker` and `up`: the commands that run until they are signalled.

use std::path::{Path, PathBuf};
use std::time::Duration;

use host::Signals;
use host::service::Progress;
use master::Master;
use settings::MasterSettings;
use tracing::Level;
use worker::{Switch, Worker};

use crate::cluster::{Cluster, Workers};
use crate::location::{Location, MASTER_SETTINGS, environment, settings_file};
use crate::reload::{LiveSettings, warned};
use crate::{Error, Verdict, arguments, output, service_log};

/// What a service needs to end, once it has nothing to wait for.
const TIME_TO_END: Duration = Duration::from_secs(60);

pub async fn master(location: &Location, arguments: arguments::Master) -> Verdict {
    service_log::to_standard_error(Level::INFO)?;
    let data = location.master_folder()?;
    serve_master(&master_settings(arguments.config, &data)?, &data).await
}

pub async fn worker(location: &Location, arguments: arguments::Worker) -> Verdict {
    service_log::to_standard_error(Level::INFO)?;
    serve_worker(
        arguments.config,
        arguments.join,
        &location.worker_folder()?,
        || {},
    )
    .await
}

pub async fn serve_master(settings: &MasterSettings, data: &Path) -> Verdict {
    let mut signals = catch_signals()?;
    let master = Master::start(settings, data, super::check::obstacles).await?;
    let (address, data) = (master.public_address(), data.display());
    let sql = master
        .sql_address()
        .map(|sql| format!(", and at {sql} for SQL clients"));
    let sql = sql.unwrap_or_default();
    host::shed_start_up_memory();
    tracing::info!("the master is ready at {address}{sql}, with its data in {data}");
    report(Progress::Ready);
    tokio::select! {
        () = signals.next() => {}
        error = master.failed() => return Err(error.into()),
    }
    report(Progress::Stopping {
        within: TIME_TO_END,
    });
    master.shut_down().await;
    tracing::info!("the master has stopped");
    Ok(true)
}

pub async fn serve_worker(
    config: Option<PathBuf>,
    join: Option<String>,
    data: &Path,
    on_joined: impl FnOnce(),
) -> Verdict {
    let mut signals = catch_signals()?;
    let token = join.map(|token| token.parse()).transpose()?;
    let settings = LiveSettings::load(config, data)?;
    let worker = Worker::start(settings.in_force.clone(), data, token.as_ref()).await?;
    on_joined();
    let (agent, address) = (worker.agent(), worker.master_address());
    tracing::info!(
        "worker {agent} is calling {address}, with its data in {}",
        data.display()
    );
    let mut workers = Workers::default();
    workers.spawn(worker);
    run_until_signalled(&mut workers, settings, &mut signals).await?;
    tracing::info!("the worker has stopped");
    Ok(true)
}

pub async fn up(location: &Location, arguments: arguments::Up) -> Verdict {
    let (mut signals, data) = (begin(Level::WARN)?, location.master_folder()?);
    let mut settings = master_settings(arguments.config, &data)?;
    settings.port_number = arguments.port.unwrap_or(settings.port_number);
    settings.sql_port_number = arguments.sql_port.or(settings.sql_port_number);
    let shared = LiveSettings::load(arguments.worker_config, &data)?;
    let Cluster {
        master,
        mut workers,
        ..
    } = Cluster::start(settings, &shared.in_force, arguments.workers, &data).await?;
    let dashboard = master.sign_in_link().map(|link| {
        format!(
            "This link opens the dashboard as the administrator, once, within an hour:\n  {link}\n"
        )
    });
    let dashboard = dashboard.unwrap_or_default();
    output::print(format_args!(
        "A master and {} worker(s) are ready at {}, with their data in {}.\n\
         {}\n\
         Packages run as {}, who owns that data, so whoever may deploy is an administrator.\n\
         {dashboard}\
         Press Ctrl+C to stop once running packages have finished, and again to kill them.",
        arguments.workers,
        master.contact().address,
        data.display(),
        master.sql_address().map_or_else(
            || "Its catalog is SSISDB.".to_owned(),
            |sql| format!("SQL Server's clients reach it at {sql}, with a token as the password.")
        ),
        host::user_name(),
    ))?;
    tokio::select! {
        ended = run_until_signalled(&mut workers, shared, &mut signals) => ended?,
        error = master.failed() => return Err(error.into()),
    }
    master.shut_down().await;
    Ok(true)
}

/// Sets up the log of a command that runs in the foreground, and catches signals from now on.
pub fn begin(default_level: Level) -> Result<Signals, Error> {
    service_log::to_standard_error(default_level)?;
    catch_signals()
}

pub fn catch_signals() -> Result<Signals, Error> {
    Signals::catch().map_err(Error::Runtime)
}

/// The first signal drains the workers. A second, or the end of `DrainTimeout`, kills what they run.
async fn run_until_signalled(
    workers: &mut Workers,
    mut settings: LiveSettings,
    signals: &mut Signals,
) -> Result<(), Error> {
    report(Progress::Ready);
    loop {
        tokio::select! {
            ended = workers.ended(), if !workers.switches.is_empty() => return ended,
            () = settings.changed() => {
                workers.switches.iter().for_each(|switch| switch.adjust(&settings.in_force));
            }
            () = signals.next() => break,
        }
    }
    let longest = settings.in_force.drain_timeout;
    report(Progress::Stopping {
        within: longest + TIME_TO_END,
    });
    workers.switches.iter().for_each(Switch::drain);
    tokio::select! {
        ended = workers.ended() => return ended,
        () = signals.next() => {}
        () = tokio::time::sleep(longest) => {
            tracing::warn!("DrainTimeout has passed, so what still runs is killed and reported lost");
        }
    }
    workers.switches.iter().for_each(Switch::kill);
    workers.ended().await
}

fn report(progress: Progress) {
    if let Err(error) = host::service::report(progress) {
        tracing::warn!("cannot report to the service manager: {error}");
    }
}

pub fn master_settings(named: Option<PathBuf>, data: &Path) -> Result<MasterSettings, Error> {
    let file = settings_file(named, data, MASTER_SETTINGS);
    Ok(warned(MasterSettings::load(
        file.as_deref(),
        &environment()?,
    )?))
}
