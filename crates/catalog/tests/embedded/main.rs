//! The embedded catalog, through its traits and as files on disk.

#![cfg(test)]

mod edits;
mod files;
mod listings;
mod logs;
mod queue;
mod retention;

use std::sync::Arc;
use std::time::Duration;

use model::admin::ObjectPath;
use model::api::{PackageOutline, ParameterOutline, Project, ProjectOutline};
use model::wire::{Load, Profile, Report};
use model::{
    AgentId, AttemptId, BootId, ExecutionId, HoldPolicy, Outcome, ParameterScope, Status, ValueType,
};
use scaleout_catalog::{
    Catalog, CatalogWriter, Change, Deployment, EmbeddedCatalog, GivenValue, Holder, NewExecution,
    Purpose, Start, Task,
};
use tempfile::TempDir;

const RETRY_TIMEOUT: Duration = Duration::from_secs(3600);

/// A catalog with one project and one worker.
struct Fixture {
    writer: Box<dyn CatalogWriter>,
    catalog: EmbeddedCatalog,
    project: Arc<Project>,
    folder: TempDir,
}

fn agent(number: u8) -> AgentId {
    format!("{number:032x}").parse().unwrap()
}

fn holder() -> Holder {
    Holder {
        agent: agent(1),
        boot: BootId {
            lineage: u32::MAX,
            number: 2,
        },
        hold: Duration::from_secs(60),
    }
}

fn path(folder: &str, name: &str) -> ObjectPath {
    ObjectPath {
        folder: folder.to_owned(),
        name: name.to_owned(),
    }
}

fn given(scope: ParameterScope, name: &str, text: &str) -> GivenValue {
    GivenValue {
        scope,
        name: name.to_owned(),
        text: text.to_owned(),
    }
}

fn outline() -> ProjectOutline {
    let parameter = |name: &str, value_type| ParameterOutline {
        name: name.to_owned(),
        value_type,
        required: name == "Day",
        sensitive: name == "Password",
        description: String::new(),
        design_value: None,
    };
    let package = |name: &str, parameters| PackageOutline {
        name: name.to_owned(),
        parameters,
        ..PackageOutline::default()
    };
    ProjectOutline {
        description: String::new(),
        parameters: ["Password", "Region", "Source"]
            .map(|name| parameter(name, ValueType::String))
            .into(),
        packages: vec![
            package("Load.dtsx", vec![parameter("Rows", ValueType::Int32)]),
            package("Close.dtsx", vec![parameter("Day", ValueType::DateTime)]),
        ],
    }
}

fn deployment(folder: &str, project: &str, ispac: &[u8]) -> Deployment {
    Deployment {
        folder: folder.to_owned(),
        project: project.to_owned(),
        creates_folder: true,
        outline: outline(),
        ispac: ispac.to_vec(),
        caller: "admin".to_owned(),
    }
}

fn worker_seen() -> Change {
    let profile = Profile {
        tags: None,
        name: "etl-1".to_owned(),
        description: "The first".to_owned(),
        machine_name: "host".to_owned(),
        user_account: "etl".to_owned(),
        max_task_count: 1,
        log_retry_timeout: RETRY_TIMEOUT,
        holds: HoldPolicy {
            lease: holder().hold,
            tolerance: holder().hold,
        },
    };
    Change::WorkerSeen {
        agent: agent(1),
        profile: Arc::new(profile),
        load: Load::default(),
    }
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let catalog = EmbeddedCatalog::open(folder.path()).unwrap();
        let mut writer = catalog.writer().unwrap();
        let project = writer
            .requests()
            .deploy(&deployment("Étude", "Sales", b"first"));
        let mut fixture = Self {
            project: project.unwrap().project,
            writer,
            catalog,
            folder,
        };
        fixture.apply(worker_seen());
        fixture
    }

    /// Closes it as a crash would, without a commit.
    fn close(self) -> TempDir {
        self.folder
    }

    fn reopen(self) -> Self {
        let project = Arc::clone(&self.project);
        let folder = self.close();
        let catalog = EmbeddedCatalog::open(folder.path()).unwrap();
        Self {
            writer: catalog.writer().unwrap(),
            catalog,
            project,
            folder,
        }
    }

    fn new_execution(&self) -> NewExecution {
        NewExecution {
            chosen_workers: Some(vec![agent(1), agent(2)]),
            ..NewExecution::new(Purpose::Run, self.project.version, "Load.dtsx", "admin")
        }
    }

    fn start(&mut self, new: NewExecution) -> Task {
        let Start::Queued(task) = self.writer.requests().create_and_start(&new, 2).unwrap() else {
            panic!("it was taken for a repeat");
        };
        self.writer.commit().unwrap();
        *task
    }

    fn apply(&mut self, change: Change) {
        self.writer.apply(&change).unwrap();
        self.writer.commit().unwrap();
    }

    fn assign(&mut self, execution: ExecutionId, turn: u32, number: u32) -> AttemptId {
        let attempt = AttemptId {
            epoch: self.writer.epoch().unwrap(),
            execution,
            turn,
        };
        self.apply(Change::Assigned {
            attempt,
            number,
            holder: holder(),
        });
        attempt
    }

    fn running(&mut self) -> AttemptId {
        let task = self.start(self.new_execution());
        self.assign(task.execution, 1, 1)
    }

    fn given_up(&mut self) -> AttemptId {
        let attempt = self.running();
        let reason = "nothing was heard of it".to_owned();
        self.apply(Change::AttemptEnded {
            attempt,
            report: Report::without_events(Outcome::Lost { reason }),
            reported: false,
        });
        attempt
    }

    fn report(&mut self, attempt: AttemptId, outcome: Outcome, last_event: u64) {
        let report = Report {
            outcome,
            last_event,
        };
        self.apply(Change::AttemptEnded {
            attempt,
            report,
            reported: true,
        });
    }

    fn set_status(&mut self, execution: ExecutionId, status: Status) {
        self.apply(Change::StatusSet { execution, status });
    }
}
