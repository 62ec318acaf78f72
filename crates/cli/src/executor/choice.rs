//! The choice between the built-in engine and DTExec, on a worker that has both.

use std::path::PathBuf;
use std::sync::Once;

use jiff::Timestamp;
use model::executor::Verdict::{self, Declined, Failed, Succeeded};
use model::executor::{ExecutorMessage, ExecutorRequest, Validation};
use model::statistic::Statistic;
use model::{Event, MessageType, ParameterValue, SourceType};
use package::Project;
use worker::Dtexec;

use super::report;

/// Runs it with the built-in engine or with DTExec, and says which. `None` is no result.
pub fn execute(
    project: Option<&Project>,
    request: &ExecutorRequest,
    dtexec: &Dtexec,
) -> Option<Verdict> {
    let Some(validations) = &request.manner.validation else {
        let mut reasons = Vec::new();
        if dtexec.is_fallback {
            match with_engine(project, request) {
                Declined { reasons: found } => reasons = found,
                verdict => return Some(verdict),
            }
        }
        return with_dtexec(
            request,
            dtexec,
            &request.package,
            &request.parameters,
            reasons,
        );
    };
    let mut verdict = Succeeded;
    for validation in validations {
        if !validate(request, validation, project, dtexec)? {
            verdict = Failed;
        }
    }
    Some(verdict)
}

/// A package is validated by what would run it.
fn validate(
    request: &ExecutorRequest,
    validation: &Validation,
    project: Option<&Project>,
    dtexec: &Dtexec,
) -> Option<bool> {
    let Validation {
        package,
        parameters,
    } = validation;
    let check = |project| engine::check_package(project, package, PathBuf::new());
    let reasons = match project.filter(|_| dtexec.is_fallback).map(check) {
        Some(report) if report.runnable => {
            let mut request = request.clone();
            request.manner.validation = Some(vec![validation.clone()]);
            return Some(with_engine(project, &request) == Succeeded);
        }
        Some(report) => report.unsupported.into_iter().chain(report.error).collect(),
        None => Vec::new(),
    };
    let start_time = Timestamp::now();
    let verdict = with_dtexec(request, dtexec, package, parameters, reasons)?;
    if let Declined { reasons } = &verdict {
        tell(
            MessageType::Error,
            format!("{package}: {}", reasons.join("; ")),
        );
    }
    let loaded = project.and_then(|project| project.package(package).ok());
    let root = loaded.map_or_else(
        || (package.clone(), String::new()),
        |loaded| (loaded.root.name, loaded.root.id),
    );
    let (times, is_valid) = ((start_time, Timestamp::now()), verdict == Succeeded);
    let statistic = Statistic::of_validation(package, root, times, is_valid);
    report(ExecutorMessage::Statistic(statistic));
    Some(is_valid)
}

/// The engine says nothing before it declines a package, so its first word shows that it runs it.
fn with_engine(project: Option<&Project>, request: &ExecutorRequest) -> Verdict {
    let said = Once::new();
    let say = || said.call_once(|| tell(MessageType::Information, "Using the built-in engine."));
    let verdict = run_engine(project, request, &|message| {
        say();
        report(message);
    });
    if !matches!(verdict, Declined { .. }) {
        say();
    }
    verdict
}

/// `project` is the request's, unless that could not be opened.
pub fn run_engine(
    project: Option<&Project>,
    request: &ExecutorRequest,
    report: &(dyn Fn(ExecutorMessage) + Sync),
) -> Verdict {
    match project {
        Some(project) => engine::execute_opened(project, request, report),
        None => engine::execute(request, report),
    }
}

/// `reasons` are why the engine declined it.
fn with_dtexec(
    request: &ExecutorRequest,
    dtexec: &Dtexec,
    package: &str,
    parameters: &[ParameterValue],
    reasons: Vec<String>,
) -> Option<Verdict> {
    let because = reasons.first().map_or_else(String::new, |reason| {
        format!(", because the built-in engine cannot run {package} ({reason})")
    });
    let hear = |event| report(ExecutorMessage::Event(event));
    match dtexec.run(request, package, parameters, &because, &hear)? {
        Declined { reasons: own } => Some(Declined {
            reasons: [own, reasons].concat(),
        }),
        verdict => Some(verdict),
    }
}

fn tell(message_type: MessageType, text: impl Into<String>) {
    let event = Event::new(Timestamp::now(), message_type, SourceType::Executor, text);
    report(ExecutorMessage::Event(event));
}
