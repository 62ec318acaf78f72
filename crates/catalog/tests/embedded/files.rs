use std::fs;

use model::{ParameterScope, Role};
use scaleout_catalog::{Catalog, Credentials, EmbeddedCatalog, Error, Idempotency};

use crate::{Fixture, deployment, given, path};

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let folder = Fixture::new().close();
    let path = folder.path().join("catalog.db");
    let connection = rusqlite::Connection::open(&path).unwrap();
    connection.pragma_update(None, "user_version", 99).unwrap();
    drop(connection);
    let before = fs::read(&path).unwrap();
    let refusal = EmbeddedCatalog::open(folder.path()).err();
    assert!(matches!(refusal, Some(Error::TooNew { found: 99, .. })));
    assert!(fs::read(&path).unwrap() == before);
}

#[test]
fn a_wrong_or_missing_key_is_refused_and_the_right_one_works_again() {
    let (folder, other) = (Fixture::new().close(), Fixture::new().close());
    let key = folder.path().join("catalog.key");
    let own = fs::read(&key).unwrap();
    let refusal = || EmbeddedCatalog::open(folder.path()).err();

    fs::remove_file(&key).unwrap();
    assert!(matches!(refusal(), Some(Error::Key(_))) && !key.exists());
    fs::copy(other.path().join("catalog.key"), &key).unwrap();
    assert!(matches!(refusal(), Some(Error::Key(_))));
    fs::write(&key, own).unwrap();
    assert!(refusal().is_none());
}

#[test]
fn a_deployment_adds_a_version_and_changes_no_earlier_one() {
    let mut fixture = Fixture::new();
    let task = fixture.start(fixture.new_execution());
    let current =
        |catalog: &EmbeddedCatalog| catalog.project(&path("étude", "SALES")).unwrap().unwrap();
    let first = current(&fixture.catalog);
    let again = deployment("ÉTUDE", "sales", b"second");
    let second = fixture.writer.requests().deploy(&again).unwrap().project;
    fixture.writer.commit().unwrap();

    let catalog = &fixture.catalog;
    assert_eq!(catalog.projects().unwrap(), [current(catalog)]);
    assert_eq!(current(catalog), second);
    assert_eq!((&*second.folder, &*second.project), ("Étude", "Sales"));
    let content = |version| catalog.project_content(version).unwrap().unwrap();
    assert_eq!(content(first.version), b"first");
    assert_eq!(content(second.version), b"second");
    assert_eq!(fixture.writer.unfinished().unwrap(), [task]);
}

#[test]
fn no_file_holds_a_secret_in_clear() {
    const SECRET: &str = "correct-horse-battery";
    const PLAIN: &str = "an-ordinary-value";
    let mut fixture = Fixture::new();
    let project = deployment("F", "P", SECRET.as_bytes());
    fixture.writer.requests().deploy(&project).unwrap();
    let mut new = fixture.new_execution();
    let source = format!("Server=a;Pwd={SECRET}");
    for (name, text) in [("Password", SECRET), ("Region", PLAIN), ("Source", &source)] {
        new.values.push(given(ParameterScope::Project, name, text));
    }
    new.idempotency = Some(Idempotency {
        key: "nightly".to_owned(),
        request: SECRET.into(),
    });
    let task = fixture.start(new);
    let credentials = Credentials::open(fixture.folder.path()).unwrap();
    (credentials.add_token(
        SECRET,
        &model::api::TokenRequest::new(Role::Admin, None),
        "admin",
    ))
    .unwrap();

    let files = fs::read_dir(fixture.folder.path()).unwrap();
    let bytes: Vec<_> = files
        .flat_map(|file| fs::read(file.unwrap().path()).unwrap())
        .collect();
    let holds = |text: &str| bytes.windows(text.len()).any(|own| own == text.as_bytes());
    assert!(holds(PLAIN) && !holds(SECRET));

    let detail = fixture.catalog.execution(task.execution).unwrap().unwrap();
    let shown: Vec<_> = (detail.parameters.iter().map(|own| own.value.as_deref())).collect();
    assert_eq!(shown, [None, Some(PLAIN), Some("Server=a;Pwd=***")]);
    assert_eq!(task.work.secrets(), [SECRET, SECRET]);
    assert!(credentials.token(SECRET).unwrap().is_some());
}
