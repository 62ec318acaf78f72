use model::ParameterScope::{Execution, Package, Project};
use model::admin::{Edit, FolderChange, NewVariable, ParameterPath, ServerValue, VariableChange};
use model::executor::LoggingLevel;
use model::{ParameterScope, Status, ValueType};
use scaleout_catalog::{Catalog, Error, NewExecution, Purpose, Rejection, Start, Task};

use crate::{Fixture, deployment, given, path};

const FOLDER: &str = "Étude";

fn rejection<T>(answer: Result<T, Error>) -> Rejection {
    match answer.err() {
        Some(Error::Rejected(rejection)) => rejection,
        other => panic!("expected a rejection, not {other:?}"),
    }
}

fn values(task: &Task) -> String {
    format!("{:?}", task.work.parameters)
}

impl Fixture {
    fn edit(&mut self, edit: Edit) -> Result<i64, Error> {
        self.writer.requests().edit("admin", &edit)
    }

    fn set(&mut self, scope: ParameterScope, name: &str, value: Option<ServerValue>) {
        let parameter = ParameterPath {
            scope,
            package: Some("load".to_owned()),
            name: name.to_owned(),
        };
        self.edit(Edit::SetServerValue {
            project: path(FOLDER, "Sales"),
            parameter,
            value,
        })
        .unwrap();
    }

    /// Makes the environment Live, with one variable, and a relative reference to it.
    fn environment(&mut self, name: &str, value: &str, sensitive: bool) {
        let environment = path(FOLDER, "Live");
        self.edit(Edit::CreateEnvironment {
            environment: environment.clone(),
            description: None,
        })
        .unwrap();
        let (name, value) = (name.to_owned(), value.to_owned());
        let variable = NewVariable {
            name,
            value_type: ValueType::String,
            value,
            sensitive,
            description: None,
        };
        self.edit(Edit::CreateVariable {
            environment,
            variable,
        })
        .unwrap();
        let project = path(FOLDER, "Sales");
        self.edit(Edit::CreateReference {
            project,
            environment: "live".to_owned(),
            folder: None,
            id: None,
        })
        .unwrap();
    }

    fn in_live(&self) -> NewExecution {
        NewExecution {
            environment: Some("LIVE".to_owned()),
            ..self.new_execution()
        }
    }

    fn try_start(&mut self, new: NewExecution) -> Result<Start, Error> {
        self.writer.requests().create_and_start(&new, 0)
    }
}

#[test]
fn a_given_value_beats_the_servers_and_a_rerun_keeps_both() {
    let mut fixture = Fixture::new();
    fixture.environment("Area", "north", false);
    fixture.set(
        Project,
        "Region",
        Some(ServerValue::Variable("AREA".to_owned())),
    );
    fixture.set(Package, "Rows", Some(ServerValue::Value("5".to_owned())));
    let first = fixture.start(fixture.in_live());
    assert_eq!(
        values(&first),
        r#"[$Project::Region=String("north"), $Package::Rows=Int32(5)]"#
    );
    let second = fixture.start(NewExecution {
        values: vec![given(Project, "Region", "south")],
        ..fixture.new_execution()
    });
    assert_eq!(
        values(&second),
        r#"[$Project::Region=String("south"), $Package::Rows=Int32(5)]"#
    );

    fixture.set(Package, "Rows", None);
    fixture
        .edit(Edit::DeleteEnvironment {
            environment: path(FOLDER, "Live"),
        })
        .unwrap();
    let again = fixture.start(NewExecution {
        purpose: Purpose::Rerun(first.execution),
        ..fixture.new_execution()
    });
    assert_eq!(again.work, first.work);
}

#[test]
fn a_variable_that_does_not_fit_refuses_the_start_and_leaves_nothing() {
    let mut fixture = Fixture::new();
    fixture.environment("Secret", "s3cret", true);
    let variable = || Some(ServerValue::Variable("Secret".to_owned()));
    fixture.set(Project, "Region", variable());
    assert!(matches!(
        rejection(fixture.try_start(fixture.new_execution())),
        Rejection::Unresolved { .. }
    ));
    assert!(matches!(
        rejection(fixture.try_start(fixture.in_live())),
        Rejection::VariableSensitive { .. }
    ));
    fixture.set(Project, "Region", None);
    fixture.set(Package, "Rows", variable());
    assert!(matches!(
        rejection(fixture.try_start(fixture.in_live())),
        Rejection::VariableType { .. }
    ));
    fixture.set(Package, "Rows", None);
    fixture.set(Project, "Password", variable());
    assert_eq!(fixture.start(fixture.in_live()).work.secrets(), ["s3cret"]);
    assert_eq!(
        fixture
            .catalog
            .executions(&Default::default(), 10)
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_change_of_type_must_fit_the_value() {
    let mut fixture = Fixture::new();
    fixture.environment("Secret", "s3cret", true);
    let change = VariableChange {
        value_type: Some(ValueType::Int32),
        ..VariableChange::default()
    };
    let edit = Edit::ChangeVariable {
        environment: path(FOLDER, "Live"),
        name: "secret".to_owned(),
        change,
    };
    let message = model::with_causes(&rejection(fixture.edit(edit)));
    assert!(
        message.contains("whole number") && !message.contains("s3cret"),
        "{message}"
    );
}

#[test]
fn an_execution_is_changed_only_before_its_one_start() {
    let mut fixture = Fixture::new();
    let new = NewExecution::new(Purpose::Run, fixture.project.version, "Close.dtsx", "admin");
    let execution = fixture.writer.requests().create(&new).unwrap();
    let set = |name: &str, value: &str| Edit::SetExecutionValue {
        execution,
        scope: Package,
        name: name.to_owned(),
        value: value.to_owned(),
    };
    assert_eq!(
        rejection(fixture.writer.requests().start(execution, 0)),
        Rejection::MissingParameter("Day".to_owned())
    );
    assert!(matches!(
        rejection(fixture.edit(set("Rows", "1"))),
        Rejection::NoParameter(_)
    ));
    assert!(matches!(
        rejection(fixture.edit(set("Day", "soon"))),
        Rejection::BadValue { .. }
    ));
    fixture.edit(set("Day", "2027-01-31")).unwrap();
    fixture.writer.requests().start(execution, 0).unwrap();
    let started = Rejection::NotCreated {
        execution,
        status: Status::Pending,
    };
    assert_eq!(rejection(fixture.edit(set("Day", "2027-02-01"))), started);
    assert_eq!(
        rejection(fixture.writer.requests().start(execution, 0)),
        started
    );
}

#[test]
fn options_come_from_the_caller_then_the_package_then_the_catalog() {
    let mut fixture = Fixture::new();
    let level = |fixture: &mut Fixture, values| {
        fixture
            .start(NewExecution {
                values,
                ..fixture.new_execution()
            })
            .work
            .manner
            .logging_level
    };
    assert_eq!(level(&mut fixture, vec![]), LoggingLevel::Basic);
    fixture
        .edit(Edit::Configure {
            property: "server_logging_level".to_owned(),
            value: "0".to_owned(),
        })
        .unwrap();
    assert_eq!(level(&mut fixture, vec![]), LoggingLevel::None);
    fixture.set(
        Execution,
        "LOGGING_LEVEL",
        Some(ServerValue::Value("verbose".to_owned())),
    );
    assert_eq!(level(&mut fixture, vec![]), LoggingLevel::Verbose);
    assert_eq!(
        level(&mut fixture, vec![given(Execution, "LOGGING_LEVEL", "2")]),
        LoggingLevel::Performance
    );
}

#[test]
fn server_values_outlive_a_deployment_unless_the_parameter_changes() {
    let mut fixture = Fixture::new();
    fixture.set(
        Project,
        "Region",
        Some(ServerValue::Value("north".to_owned())),
    );
    fixture.set(Package, "Rows", Some(ServerValue::Value("5".to_owned())));
    let mut second = deployment(FOLDER, "Sales", b"second");
    second.outline.packages[0].parameters[0].value_type = ValueType::Boolean;
    let version = fixture
        .writer
        .requests()
        .deploy(&second)
        .unwrap()
        .project
        .version;
    let task = fixture.start(NewExecution {
        version,
        ..fixture.new_execution()
    });
    assert_eq!(values(&task), r#"[$Project::Region=String("north")]"#);

    let (project, version) = (path(FOLDER, "Sales"), fixture.project.version);
    fixture
        .edit(Edit::RestoreProject {
            project: project.clone(),
            version,
        })
        .unwrap();
    assert!(values(&fixture.start(fixture.new_execution())).contains("Int32(5)"));
    assert_eq!(
        fixture.catalog.project(&project).unwrap().unwrap().version,
        version
    );
}

#[test]
fn nothing_that_is_in_use_can_be_deleted_and_history_outlives_its_project() {
    let mut fixture = Fixture::new();
    let execution = fixture.running().execution;
    let change = FolderChange {
        name: Some("New".to_owned()),
        description: None,
    };
    fixture
        .edit(Edit::ChangeFolder {
            folder: FOLDER.to_owned(),
            change,
        })
        .unwrap();
    let folder = || Edit::DeleteFolder {
        folder: "new".to_owned(),
    };
    let project = || Edit::DeleteProject {
        project: path("New", "Sales"),
    };
    assert!(matches!(
        rejection(fixture.edit(folder())),
        Rejection::FolderNotEmpty(_)
    ));
    assert!(matches!(
        rejection(fixture.edit(project())),
        Rejection::ProjectInUse(_)
    ));
    fixture.set_status(execution, Status::Succeeded);
    fixture.edit(project()).unwrap();
    fixture.edit(folder()).unwrap();
    assert!(matches!(
        rejection(fixture.try_start(fixture.new_execution())),
        Rejection::NoVersion(_)
    ));
    fixture.writer.commit().unwrap();
    assert_eq!(
        fixture
            .catalog
            .execution(execution)
            .unwrap()
            .unwrap()
            .execution
            .folder,
        FOLDER
    );
    assert_eq!(
        fixture
            .catalog
            .project_content(fixture.project.version)
            .unwrap(),
        None
    );
}
