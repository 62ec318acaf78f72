//! `service`: the master and the worker as Windows services and systemd units.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use host::FileContext;
use host::service::{self, Definition, Manager, State};
use model::with_causes;
use trust::JoinToken;

use super::services;
use crate::arguments::{Install, Service, ServiceAction, Which};
use crate::location::{self, Location, MASTER_SETTINGS, WORKER_SETTINGS};
use crate::{Error, Verdict, output, service_log};

/// Kept from the command line, which any user can read. The worker removes it once it has joined.
const JOIN_TOKEN: &str = "join.token";

pub fn service(location: &Location, Service { action, root }: Service) -> Verdict {
    let manager = Manager::new(root)?;
    let (which, done) = match action {
        ServiceAction::Install(arguments) => return install(&manager, location, arguments),
        ServiceAction::Run { which } => return run(which, location.service_folder(which)?),
        ServiceAction::Status { which } => {
            let state = manager.state(&which.service_name())?;
            return output::print(state).map(|()| state == State::Running);
        }
        ServiceAction::Uninstall { which } => {
            manager.uninstall(&which.service_name())?;
            (which, "uninstalled. Its data folder has been kept")
        }
        ServiceAction::Start { which } => {
            manager.start(&which.service_name())?;
            (which, "running")
        }
        ServiceAction::Stop { which } => {
            manager.stop(&which.service_name())?;
            (which, "stopped")
        }
    };
    output::print(format_args!("{} is {done}.", which.service_name()))?;
    Ok(true)
}

fn install(manager: &Manager, location: &Location, arguments: Install) -> Verdict {
    let (which, name) = (arguments.which, arguments.which.service_name());
    if let Some(token) = &arguments.join {
        (which == Which::Worker)
            .then_some(())
            .ok_or(Error::MasterDoesNotJoin)?;
        token.parse::<JoinToken>()?;
    }
    if let State::Starting | State::Running | State::Stopping = manager.state(&name)? {
        return Err(Error::ServiceRunning(which.word()));
    }
    let password = arguments.password_stdin.then(read_password).transpose()?;
    let data = location.service_folder(which)?;
    let folder = manager.locate(&data);
    let (settings_name, template) = match which {
        Which::Master => (
            MASTER_SETTINGS,
            include_str!("../../../../config/MasterSettings.config"),
        ),
        Which::Worker => (
            WORKER_SETTINGS,
            include_str!("../../../../config/WorkerSettings.config"),
        ),
    };
    let settings = folder.join(settings_name);
    require_fit_to_give_away(&folder, &settings, which)?;
    manager.create_data_folder(&data)?;
    if !settings.exists() {
        write_new(&settings, template)?;
    }
    if let Some(token) = &arguments.join {
        let _ = fs::remove_file(folder.join(JOIN_TOKEN));
        write_new(&folder.join(JOIN_TOKEN), token)?;
    }
    manager.install(&Definition {
        password,
        account: arguments.account,
        ..definition(which, data)?
    })?;
    output::print(format_args!(
        "{name} is installed, and will start with the system. Its settings are in {}.\n\
         Start it now with `scaleout service start {}`.",
        settings.display(),
        which.word()
    ))?;
    Ok(true)
}

fn definition(which: Which, data: PathBuf) -> Result<Definition, Error> {
    let not_unicode = || worker::Error::NotUnicode { path: data.clone() };
    let words = [
        "service",
        "run",
        which.word(),
        "--data",
        data.to_str().ok_or_else(not_unicode)?,
    ];
    let description = match which {
        Which::Master => "Hands SSIS packages to workers, and records how they ran",
        Which::Worker => "Runs the SSIS packages that its master gives it",
    };
    Ok(Definition {
        name: which.service_name(),
        display_name: format!("scaleout {}", which.word()),
        description: description.to_owned(),
        arguments: words.map(str::to_owned).into(),
        data,
        account: None,
        password: None,
        runs_programs: which == Which::Worker,
    })
}

/// Installing changes who may read everything in the folder.
fn require_fit_to_give_away(folder: &Path, settings: &Path, which: Which) -> Result<(), Error> {
    let is_empty = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    let has_served = folder.join(format!("{}.lock", which.word())).exists();
    match is_empty || has_served || settings.exists() {
        true => Ok(()),
        false => Err(Error::NotADataFolder(folder.to_owned())),
    }
}

/// Follows no link, since the folder may belong to the service already.
fn write_new(path: &Path, text: &str) -> Result<(), Error> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    Ok(written.on_file("write", path)?)
}

fn read_password() -> Result<String, Error> {
    if io::stdin().is_terminal() {
        return Err(Error::NoPipedPassword);
    }
    let mut text = String::new();
    io::stdin()
        .read_to_string(&mut text)
        .map_err(Error::ValueInput)?;
    let line = text.trim_start_matches('\u{feff}').lines().next();
    line.map(str::to_owned).ok_or(Error::NoPipedPassword)
}

/// What the system starts.
fn run(which: Which, data: PathBuf) -> Verdict {
    let body = move || {
        let served = service_log::to_file(&data, which.word())
            .and_then(|()| crate::work(serve(which, &data)));
        let cause = served.map(drop).map_err(|error| with_causes(&error));
        cause.inspect_err(|cause| tracing::error!("{cause}"))
    };
    Ok(service::run(&which.service_name(), body)?)
}

async fn serve(which: Which, data: &Path) -> Verdict {
    // Windows starts a service in System32, where no package's relative path should lead.
    std::env::set_current_dir(data).on_file("enter", data)?;
    if which == Which::Master {
        let mut settings = services::master_settings(None, data)?;
        // They would have its account, and the service manager would kill them along with it.
        settings.local_nodes = false;
        return services::serve_master(&settings, data).await;
    }
    let file = data.join(JOIN_TOKEN);
    let token = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(read.on_file("read", &file)?),
    };
    services::serve_worker(None, token, data, || drop(fs::remove_file(&file))).await
}

impl Which {
    pub fn word(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Worker => "worker",
        }
    }

    fn service_name(self) -> String {
        format!("{}-{}", location::PRODUCT, self.word())
    }
}
