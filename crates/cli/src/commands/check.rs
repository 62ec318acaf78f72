use engine::{CautionKind, CheckReport};

use crate::arguments::Check;
use crate::{Error, Verdict, output};

pub fn check(Check { paths, format }: &Check) -> Verdict {
    let reports = engine::check(paths);
    if reports.is_empty() {
        return Err(Error::NothingToCheck);
    }
    if format.json {
        output::json(&reports)?;
    } else {
        reports.iter().try_for_each(print)?;
        print_cautions(&reports)?;
        print_share(&reports)?;
    }
    Ok(reports.iter().all(|report| report.runnable))
}

/// For a master, which knows nothing of the engine. Planning needs as much stack as it has in an
/// executor, and a master's threads have less.
pub fn obstacles(project: &package::Project, name: &str) -> Vec<String> {
    let report = std::thread::scope(|scope| {
        let plan = || engine::check_package(project, name, name.into());
        let thread = std::thread::Builder::new().stack_size(package::STACK_BYTES);
        thread.spawn_scoped(scope, plan).ok()?.join().ok()
    });
    match report {
        Some(report) => report.unsupported.into_iter().chain(report.error).collect(),
        None => vec!["The master could not check it; see the master's log.".to_owned()],
    }
}

fn print(report: &CheckReport) -> Result<(), Error> {
    let verdict = match report {
        CheckReport { runnable: true, .. } => "runnable",
        CheckReport { loaded: true, .. } => "unsupported",
        CheckReport { .. } => "unreadable",
    };
    output::print(format_args!("{verdict:11}  {}", report.path.display()))?;
    let reasons = report.unsupported.iter().chain(&report.error).cloned();
    let notes = report.cautions.iter().map(|own| format!("note: {own}"));
    (reasons.chain(notes)).try_for_each(|line| output::print(format_args!("               {line}")))
}

fn print_cautions(reports: &[CheckReport]) -> Result<(), Error> {
    let advice = [
        (
            CautionKind::LocalPath,
            "have paths on a local drive. Each worker needs them, or a PathMap setting for them.",
        ),
        (
            CautionKind::Ssisdb,
            "name SSISDB. They find their own executions there only if the master is attached to it.",
        ),
    ];
    for (kind, advice) in advice {
        let has_it = |report: &&CheckReport| report.cautions.iter().any(|own| own.kind == kind);
        if let count @ 1.. = reports.iter().filter(has_it).count() {
            output::print(format_args!("\n{count} package(s) {advice}"))?;
        }
    }
    Ok(())
}

/// The share is rounded down, so that 100% means all.
fn print_share(reports: &[CheckReport]) -> Result<(), Error> {
    let runnable = reports.iter().filter(|report| report.runnable).count();
    let (all, share) = (reports.len(), runnable * 100 / reports.len());
    output::print(format_args!(
        "\n{runnable} of {all} package(s) can be run ({share}%)."
    ))?;
    if runnable == all {
        return Ok(());
    }
    output::print("\nWhat holds back the rest. ALONE counts the packages with no other blocker.")?;
    let rows = engine::rank(reports).into_iter().map(|own| {
        let (packages, alone) = (own.packages.to_string(), own.alone.to_string());
        [packages, alone, own.blocker.to_string()]
    });
    output::table(["PACKAGES", "ALONE", "BLOCKER"], rows)
}
