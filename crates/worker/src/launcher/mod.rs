//! What to start for an assignment, and what to give it.

pub mod dtexec;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use model::Moment;
use model::executor::ExecutorRequest;
use model::wire::{Assignment, Work};
use serde::{Deserialize, Serialize};
use settings::{Launcher, WorkerSettings};

use crate::guardian::protocol::{Launch, Program, Warmth};
use crate::json_lines;
use dtexec::Dtexec;

const OPERATION_GUID: &str = "{operation_guid}";

/// A line on the standard input of the process that runs an attempt.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    #[serde(flatten)]
    pub request: ExecutorRequest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dtexec: Option<Dtexec>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub core_count: Option<NonZero<u32>>,
    /// Whether the process may wait for another errand afterwards.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_stay: bool,
}

/// Why this worker must not launch it.
pub fn refusal(settings: &WorkerSettings, work: &Work) -> Option<&'static str> {
    let Launcher::Command {
        words,
        writes_status,
    } = &settings.launcher
    else {
        return None;
    };
    let needs_guid = words.iter().any(|word| word.contains(OPERATION_GUID));
    if work.manner.validation.is_some() {
        // It would run the package that was only to be validated.
        Some("a command cannot validate a package; that needs a worker with Launcher=auto")
    } else if *writes_status && work.retries > 0 {
        Some(
            "its command sets the final status itself (LauncherWritesStatus), so it takes no execution that has retries",
        )
    } else if needs_guid && work.operation_guid.is_none() {
        Some(
            "its command needs {operation_guid}, which only a master that is attached to SSISDB gives",
        )
    } else {
        None
    }
}

pub fn launch(
    settings: &WorkerSettings,
    data: &Path,
    assignment: &Assignment,
    project_path: PathBuf,
    deadline: Moment,
) -> Launch {
    let Assignment {
        attempt,
        number,
        work,
        ..
    } = assignment;
    let time_to_live = settings.executor_time_to_live;
    let program = match &settings.launcher {
        Launcher::Builtin | Launcher::Auto(_) | Launcher::Dtexec(_) => Program::Builtin {
            // For lists of processes. A warm executor would show it for later executions too.
            arguments: Vec::from_iter(
                time_to_live
                    .is_zero()
                    .then(|| attempt.execution.to_string()),
            ),
        },
        Launcher::Command { words, .. } => {
            let values: [(&str, &str); settings::PLACEHOLDERS.len()] = [
                ("{execution_id}", &attempt.execution.to_string()),
                ("{attempt}", &number.to_string()),
                ("{folder}", &work.folder),
                ("{project}", &work.project),
                ("{package}", &work.package),
                ("{project_path}", &project_path.to_string_lossy()),
                ("{project_id}", &work.project_id.to_string()),
                ("{version_id}", &work.version.to_string()),
                (
                    OPERATION_GUID,
                    &work.operation_guid.unwrap_or_default().to_string(),
                ),
            ];
            let mut words = words.iter().map(|word| fill(word, &values));
            Program::Command {
                program: words.next().unwrap_or_default(),
                arguments: words.collect(),
            }
        }
    };
    let warmth =
        (matches!(program, Program::Builtin { .. }) && !time_to_live.is_zero()).then(|| Warmth {
            project: project_path.clone(),
            time_to_live,
            most: settings.max_task_count as usize,
        });
    let request = ExecutorRequest {
        scratch: settings.scratch.clone(),
        execution_id: attempt.execution,
        project_path,
        package: work.package.clone(),
        parameters: work.parameters.clone(),
        manner: work.manner.clone(),
        path_map: settings.path_map.clone(),
    };
    let dtexec = match &settings.launcher {
        Launcher::Auto(paths) | Launcher::Dtexec(paths) => Some(Dtexec {
            program: match work.use_32_bit {
                true => paths.path_32.clone(),
                false => Some(paths.path.clone()),
            },
            command_file: dtexec::command_file(data, *attempt),
            is_fallback: matches!(settings.launcher, Launcher::Auto(_)),
        }),
        Launcher::Builtin | Launcher::Command { .. } => None,
    };
    let input = String::from_utf8_lossy(&json_lines::line(&Errand {
        request,
        dtexec,
        core_count: settings.core_count.and_then(NonZero::new),
        // Memory that has been freed would still hold them.
        may_stay: warmth.is_some() && work.secrets().is_empty(),
    }))
    .into_owned();
    Launch {
        attempt: *attempt,
        deadline,
        program,
        warmth,
        input,
    }
}

/// In one pass, so that a name that looks like a placeholder stays as it is.
fn fill(word: &str, values: &[(&str, &str)]) -> String {
    let (mut filled, mut rest) = (String::new(), word);
    while let Some(start) = rest.find('{') {
        let (before, from_brace) = rest.split_at(start);
        let found = values
            .iter()
            .find(|(placeholder, _)| from_brace.starts_with(placeholder));
        let &(placeholder, value) = found.unwrap_or(&("{", "{"));
        filled.extend([before, value]);
        rest = &from_brace[placeholder.len()..];
    }
    filled + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_not_filled_in_turn() {
        let values = [("{folder}", "{package}"), ("{package}", "A.dtsx")];
        assert_eq!(
            fill("{{folder}}/{package}{", &values),
            "{{package}}/A.dtsx{"
        );
    }
}
