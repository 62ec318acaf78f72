//! `/File` and `/Project`: a package on this host, in this process.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use dtexec::{Exit, Setting, Verify};
use host::Signals;
use model::executor::{
    ExecutorMessage, ExecutorRequest, LoggingLevel, Manner, Validation, Verdict,
};
use model::{ExecutionId, MessageType};
use package::{FileKind, Package, Project};
use settings::WorkerSettings;

use super::{Console, Refusal};
use crate::Error;
use crate::location::{self, Location, WORKER_SETTINGS};

/// `package` is `None` for `/File`.
pub async fn run(
    location: &Location,
    file: &str,
    package: Option<&str>,
    console: &Console,
    mut signals: Signals,
) -> Result<Exit, Refusal> {
    #[cfg(windows)]
    host::Job::enclose_this_process().map_err(Error::Runtime)?;
    let settings = worker_settings(location)?;
    let path = on_this_host(file, &settings);
    let project = Project::open(&path).map_err(unloaded)?;
    let package = match (package, FileKind::of(&path)) {
        (Some(name), _) => package_name(&project, name),
        (None, Some(FileKind::Dtsx)) => project.package_names().take(1).collect(),
        (None, _) => {
            return Err(Refusal {
                exit: Exit::BadCommand,
                message: format!("{file} is a project; name it with /Project, and add /Package"),
            });
        }
    };
    verify(
        &project.package(&package).map_err(unloaded)?,
        &console.options().verify,
    )?;
    let given = console
        .options()
        .settings
        .iter()
        .map(|setting| match setting {
            Setting::Set(own) => engine::Setting::Set(own.clone()),
            Setting::ConfigFile(file) => engine::Setting::ConfigFile(on_this_host(file, &settings)),
        });
    let given: Vec<_> = given.collect();
    let request = ExecutorRequest {
        execution_id: ExecutionId(0),
        project_path: path,
        package,
        parameters: Vec::new(),
        scratch: settings.scratch,
        path_map: settings.path_map,
        manner: Manner {
            logging_level: LoggingLevel::Verbose,
            ..Manner::default()
        },
    };
    let console = console.clone();
    let work = tokio::task::spawn_blocking(move || execute(&project, request, &given, &console));
    tokio::select! {
        verdict = work => match verdict.map_err(Error::Crashed)? {
            Verdict::Succeeded => Ok(Exit::Succeeded),
            Verdict::Failed => Ok(Exit::Failed),
            Verdict::Declined { reasons } => Err(Refusal {
                exit: Exit::NotLoaded,
                message: format!("the built-in engine cannot run the package:\n  {}", reasons.join("\n  ")),
            }),
        },
        () = signals.next() => {
            host::kill_descendants();
            Ok(Exit::Canceled)
        }
    }
}

fn execute(
    project: &Project,
    request: ExecutorRequest,
    given: &[engine::Setting],
    console: &Console,
) -> Verdict {
    let (options, has_warned) = (console.options(), AtomicBool::new(false));
    let report = |message| {
        if let ExecutorMessage::Event(event) = message {
            has_warned.fetch_or(
                event.message_type == MessageType::Warning,
                Ordering::Relaxed,
            );
            console.event(event);
        }
    };
    if options.validate || options.warn_as_error {
        let mut request = request.clone();
        request.manner.validation = Some(vec![Validation {
            package: request.package.clone(),
            parameters: Vec::new(),
        }]);
        let verdict = engine::execute_local(project, &request, given, &report);
        if options.warn_as_error && has_warned.load(Ordering::Relaxed) {
            console.say("Validation gave a warning, which /WarnAsError makes an error.");
            return Verdict::Failed;
        }
        if options.validate || verdict != Verdict::Succeeded {
            return verdict;
        }
    }
    engine::execute_local(project, &request, given, &report)
}

/// For `PathMap` and the limits of a data flow, so that a package runs here as on this host's worker.
fn worker_settings(location: &Location) -> Result<WorkerSettings, Error> {
    let folder = location.worker_folder().ok();
    let file = folder.and_then(|data| location::settings_file(None, &data, WORKER_SETTINGS));
    Ok(WorkerSettings::load(file.as_deref(), &location::environment()?)?.settings)
}

/// A command that was copied from Windows has that host's paths.
fn on_this_host(written: &str, settings: &WorkerSettings) -> PathBuf {
    engine::local_path(&settings.path_map, written).unwrap_or_else(|_| Path::new(written).into())
}

fn package_name(project: &Project, written: &str) -> String {
    let found = project.package_name(&format!("{written}.dtsx"));
    found.unwrap_or(written).to_owned()
}

fn verify(package: &Package, wanted: &Verify) -> Result<(), Refusal> {
    let differs = |wanted: &Option<String>, own: &str| {
        let bare = |id: &str| id.trim().trim_matches(['{', '}']).to_lowercase();
        wanted.as_ref().is_some_and(|id| bare(id) != bare(own))
    };
    let version_id = package.root.other.get("VersionGUID").unwrap_or_default();
    let version @ [major, minor, build] = package.version();
    let message = if !version.starts_with(&wanted.build) {
        format!("/VerifyBuild does not match; the package's version is {major};{minor};{build}")
    } else if differs(&wanted.package_id, &package.root.id) {
        format!(
            "/VerifyPackageID does not match; the package's id is {}",
            package.root.id
        )
    } else if differs(&wanted.version_id, version_id) {
        format!("/VerifyVersionID does not match; the package's version id is {version_id}")
    } else {
        return Ok(());
    };
    let exit = Exit::NotLoaded;
    Err(Refusal { exit, message })
}

fn unloaded(error: package::Error) -> Refusal {
    let is_missing = match &error {
        package::Error::Read { source, .. } => source.kind() == std::io::ErrorKind::NotFound,
        other => matches!(other, package::Error::NoSuchPackage { .. }),
    };
    let mut refusal = Refusal::new(Exit::NotLoaded, &error);
    refusal.message.insert_str(0, "Could not load package: ");
    if is_missing {
        refusal.exit = Exit::NotFound;
    }
    refusal
}
