use std::fs;
use std::time::Duration;

use jiff::Timestamp;
use model::admin::Edit;
use model::wire::Report;
use model::{AttemptId, ExecutionId, Outcome, Status, VersionId};
use rusqlite::Connection;
use scaleout_catalog::{Catalog, Change, Idempotency, NewExecution, Purged, Purpose};

use crate::{Fixture, agent, deployment, path};

const DAY: Duration = Duration::from_secs(24 * 3600);
const PAST_THE_WINDOW: u32 = 366;

impl Fixture {
    fn set_property(&mut self, property: &str, value: &str) {
        let (property, value) = (property.to_owned(), value.to_owned());
        self.commit_edit(&Edit::Configure { property, value });
    }

    fn commit_edit(&mut self, edit: &Edit) {
        self.writer.requests().edit("admin", edit).unwrap();
        self.writer.commit().unwrap();
    }

    /// The smallest step, as it would be made so many days from now.
    fn step(&mut self, days: u32) -> Purged {
        let later = Timestamp::now() + DAY * days;
        let purged = self
            .writer
            .retention()
            .unwrap()
            .purge(later, Duration::ZERO)
            .unwrap();
        self.writer.commit().unwrap();
        purged
    }

    fn purge(&mut self, days: u32) {
        while !self.step(days).is_done {}
    }

    fn file(&self) -> Connection {
        Connection::open(self.folder.path().join("catalog.db")).unwrap()
    }

    fn count(&self, rows: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {rows}");
        self.file().query_row(&sql, [], |row| row.get(0)).unwrap()
    }

    fn has(&self, execution: ExecutionId) -> bool {
        self.catalog.execution(execution).unwrap().is_some()
    }

    fn unstarted(&mut self) -> ExecutionId {
        let new = self.new_execution();
        let execution = self.writer.requests().create(&new).unwrap();
        self.writer.commit().unwrap();
        execution
    }

    fn ended(&mut self) -> AttemptId {
        let attempt = self.running();
        self.report(attempt, Outcome::Succeeded, 0);
        self.set_status(attempt.execution, Status::Succeeded);
        attempt
    }

    /// Gives it that many rows of each kind that can be numerous, and two contexts to an event.
    fn bulk_up(&self, ExecutionId(id): ExecutionId, rows: u32) {
        let sql = format!(
            "CREATE TEMP VIEW numbers AS
                 WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT {rows})
                 SELECT n FROM up;
             INSERT INTO events (execution_id, time, message_type, source_type, message)
                 SELECT {id}, n, 70, 40, hex(randomblob(2000)) FROM numbers;
             INSERT INTO event_context SELECT NULL, event_id, column1, '', 10, '', '', '', ''
                 FROM events, (VALUES (0), (1)) WHERE execution_id = {id};
             INSERT INTO executable_statistics (execution_id, executable_id, execution_path, start_time, end_time, result)
                 SELECT {id}, 1, '', n, n, 0 FROM numbers;
             INSERT INTO data_statistics SELECT NULL, {id}, '', '', '', '', '', '', '', n, n FROM numbers;
             INSERT INTO component_phases SELECT NULL, {id}, '', '', '', '', '', n, n FROM numbers;
             INSERT INTO execution_parameters VALUES ({id}, '', 20, 'Region', 'String', 'EU', NULL, 1);
             INSERT INTO execution_overrides VALUES (NULL, {id}, 'path', 'value', NULL);"
        );
        self.file().execute_batch(&sql).unwrap();
    }

    /// Of every table that says it belongs to an execution or an event, so that none is forgotten.
    fn dependent_rows(&self) -> Vec<(String, i64)> {
        let file = self.file();
        let tables = file.prepare(
            "SELECT DISTINCT own.name FROM sqlite_schema own, pragma_table_info(own.name) columns
             WHERE own.type = 'table' AND columns.name IN ('execution_id', 'event_id') ORDER BY 1",
        );
        let counted = |table: String| (table.clone(), self.count(&table));
        (tables.unwrap().query_map([], |row| row.get(0).map(counted)))
            .and_then(Iterator::collect)
            .unwrap()
    }

    /// Later executions are of the new version.
    fn redeploy(&mut self) -> VersionId {
        let deployed = self
            .writer
            .requests()
            .deploy(&deployment("Étude", "Sales", b"next"));
        self.writer.commit().unwrap();
        self.project = deployed.unwrap().project;
        self.project.version
    }

    fn kept<const N: usize>(&self, versions: [VersionId; N]) -> [bool; N] {
        versions.map(|version| self.catalog.project_content(version).unwrap().is_some())
    }

    fn bytes_of(&self, name: &str) -> u64 {
        fs::metadata(self.folder.path().join(name)).unwrap().len()
    }
}

#[test]
fn only_what_ended_or_lay_unstarted_before_the_window_goes() {
    let mut fixture = Fixture::new();
    let ended_late = fixture.ended().execution;
    let sql =
        "UPDATE operations SET created_time = 0, end_time = end_time + ? WHERE operation_id = ?";
    let ten_days = (DAY * 10).as_micros() as i64;
    (fixture.file().execute(sql, [ten_days, ended_late.0])).unwrap();
    let [running, stopping] = [Status::Running, Status::Stopping].map(|status| {
        let execution = fixture.running().execution;
        fixture.set_status(execution, status);
        execution
    });
    let pending = fixture.start(fixture.new_execution()).execution;
    let (ended, unstarted) = (fixture.ended().execution, fixture.unstarted());
    let all = [ended, unstarted, ended_late, pending, running, stopping];

    for (days, gone) in [(364, 0), (366, 2), (376, 3), (36_500, 3)] {
        fixture.purge(days);
        let left: Vec<_> = all.into_iter().filter(|&id| fixture.has(id)).collect();
        assert_eq!(left, all[gone..], "after {days} days");
    }
    assert_eq!(fixture.count("operations"), 3);
    assert_eq!(fixture.writer.unfinished().unwrap().len(), 3);
}

#[test]
fn a_change_of_property_stops_a_purge_under_way() {
    for (property, value) in [
        ("OPERATION_CLEANUP_ENABLED", "false"),
        ("RETENTION_WINDOW", "400"),
    ] {
        let mut fixture = Fixture::new();
        let executions: Vec<_> = (0..10).map(|_| fixture.ended().execution).collect();
        while fixture.step(PAST_THE_WINDOW).operations == 0 {}
        let left = |fixture: &Fixture| executions.iter().filter(|&&id| fixture.has(id)).count();
        let before = left(&fixture);
        fixture.set_property(property, value);
        fixture.purge(PAST_THE_WINDOW);
        assert!(before > 0 && left(&fixture) == before);
        assert_eq!(fixture.count("purged_operations"), 0);
    }
}

#[test]
fn a_purge_killed_at_every_step_shows_no_part_of_a_log_and_leaves_nothing() {
    let mut fixture = Fixture::new();
    let kept = fixture.running().execution;
    fixture.bulk_up(kept, 3);
    let before = fixture.dependent_rows();
    assert!(before.iter().all(|(_, rows)| *rows > 0), "{before:?}");
    let doomed = fixture.ended().execution;
    fixture.bulk_up(doomed, 130);

    let mut events = fixture.count("events");
    while !fixture.step(PAST_THE_WINDOW).is_done {
        let log = fixture.catalog.log(doomed, 0, 1000).unwrap();
        assert!(log.is_none_or(|page| page.events.len() == 130));
        let left = fixture.count("events");
        assert!(events - left <= 64);
        events = left;
        (fixture
            .writer
            .retention()
            .unwrap()
            .purge(Timestamp::MAX, Duration::MAX))
        .unwrap();
        fixture = fixture.reopen();
    }
    assert_eq!(fixture.dependent_rows(), before);
    assert!(fixture.has(kept) && !fixture.has(doomed));
}

#[test]
fn what_a_worker_sends_late_adds_nothing_during_a_purge_or_after() {
    let mut fixture = Fixture::new();
    let attempt = fixture.given_up();
    fixture.set_status(attempt.execution, Status::EndedUnexpectedly);
    fixture.bulk_up(attempt.execution, 100);
    while fixture.has(attempt.execution) {
        fixture.step(PAST_THE_WINDOW);
    }
    for events in [100, 0] {
        fixture.append(1, attempt, &[1, 5]);
        fixture.apply(Change::StaleReport {
            attempt,
            agent: agent(1),
            report: Report::without_events(Outcome::Succeeded),
        });
        assert_eq!(fixture.count("events"), events);
        fixture.purge(PAST_THE_WINDOW);
    }
}

#[test]
fn a_key_ends_with_its_execution_and_no_id_is_used_again() {
    let mut fixture = Fixture::new();
    let keyed = |fixture: &Fixture| NewExecution {
        idempotency: Some(Idempotency {
            key: "nightly".to_owned(),
            request: Vec::new(),
        }),
        ..fixture.new_execution()
    };
    let first = fixture.start(keyed(&fixture)).execution;
    fixture.set_status(first, Status::Canceled);
    fixture.purge(PAST_THE_WINDOW);
    assert_eq!(fixture.count("operations"), 0);
    assert!(fixture.start(keyed(&fixture)).execution > first);
}

#[test]
fn the_file_and_its_log_shrink_once_readers_allow() {
    let mut fixture = Fixture::new();
    assert!(fixture.catalog.checkpoint().unwrap());
    let empty = fixture.bytes_of("catalog.db");
    let doomed = fixture.ended().execution;
    let reader = fixture.file();
    (reader.execute_batch("BEGIN; SELECT * FROM operations")).unwrap();
    fixture.bulk_up(doomed, 2500);
    assert!(!fixture.catalog.checkpoint().unwrap());
    drop(reader);
    assert!(fixture.catalog.checkpoint().unwrap());
    let sizes =
        |fixture: &Fixture| ["catalog.db", "catalog.db-wal"].map(|own| fixture.bytes_of(own));
    assert!(sizes(&fixture).iter().all(|&bytes| bytes > 10 << 20));

    fixture.purge(PAST_THE_WINDOW);
    assert!(fixture.catalog.checkpoint().unwrap());
    let [file, log] = sizes(&fixture);
    assert!(file <= empty && log <= 5 << 20, "{file} and {log} bytes");
}

#[test]
fn a_project_keeps_its_newest_versions_and_a_restore_makes_one_new() {
    let mut fixture = Fixture::new();
    let other = fixture
        .writer
        .requests()
        .deploy(&deployment("Étude", "Other", b""));
    let other = other.unwrap().project.version;
    let first = fixture.project.version;
    let [second, third, fourth] = [(); 3].map(|()| fixture.redeploy());
    for version in [second, first] {
        let project = path("Étude", "Sales");
        fixture.commit_edit(&Edit::RestoreProject { project, version });
    }
    let all = [other, first, second, fourth, third];
    fixture.set_property("VERSION_CLEANUP_ENABLED", "FALSE");
    fixture.set_property("MAX_PROJECT_VERSIONS", "2");
    fixture.purge(0);
    assert_eq!(fixture.kept(all), [true; 5]);

    fixture.set_property("VERSION_CLEANUP_ENABLED", "TRUE");
    fixture.purge(0);
    assert_eq!(fixture.kept(all), [true, true, true, false, false]);
}

#[test]
fn the_current_version_stays_even_if_the_clock_went_back() {
    let mut fixture = Fixture::new();
    let versions = [fixture.project.version, fixture.redeploy()];
    let sql = "UPDATE project_versions SET deployed_time = 0 WHERE version = ?";
    fixture.file().execute(sql, [versions[1].0]).unwrap();
    fixture.set_property("MAX_PROJECT_VERSIONS", "1");
    fixture.purge(0);
    assert_eq!(fixture.kept(versions), [false, true]);
}

#[test]
fn a_version_stays_while_it_is_used_and_its_rows_while_history_names_it() {
    let mut fixture = Fixture::new();
    fixture.set_property("MAX_PROJECT_VERSIONS", "1");
    let (first, unstarted) = (fixture.project.version, fixture.unstarted());
    let (second, running) = (fixture.redeploy(), fixture.running().execution);
    let versions = [first, second, fixture.redeploy()];
    fixture.purge(0);
    assert_eq!(fixture.kept(versions), [true; 3]);

    fixture.writer.stop_elsewhere(unstarted, "admin").unwrap();
    fixture.set_status(running, Status::Failed);
    fixture.purge(0);
    assert_eq!(fixture.kept(versions), [false, false, true]);
    assert!(fixture.has(running));
    let again = NewExecution::new(Purpose::Rerun(running), second, "Load.dtsx", "admin");
    assert!(fixture.writer.requests().create(&again).is_err());
    let rows = |fixture: &Fixture| {
        ["project_versions", "packages", "declared_parameters"].map(|table| fixture.count(table))
    };
    let of_three = rows(&fixture);

    fixture.purge(PAST_THE_WINDOW);
    assert_eq!(rows(&fixture).map(|count| count * 3), of_three);
    let project = path("Étude", "Sales");
    fixture.commit_edit(&Edit::DeleteProject { project });
    fixture.purge(0);
    assert_eq!(rows(&fixture), [0; 3]);
}

#[test]
fn a_jump_of_the_clock_is_doubted_for_a_week() {
    /// Each reading is a day's number, with how many days are in doubt then.
    fn check(readings: &[(u32, u32)]) {
        let mut fixture = Fixture::new();
        for &(day, doubted) in readings {
            let found = fixture
                .writer
                .retention()
                .unwrap()
                .doubted_time(Timestamp::UNIX_EPOCH + DAY * day);
            assert_eq!(found.unwrap(), DAY * doubted, "on day {day}");
            fixture.writer.commit().unwrap();
            fixture = fixture.reopen();
        }
    }
    let week = (3650..=3657).map(|day| (day, 3649));
    let mut stands: Vec<_> = [(0, 0), (1, 0)].into_iter().chain(week).collect();
    stands.push((3658, 0));
    check(&stands);
    // It is put right, goes wrong again, and then slips back a little.
    check(&[(0, 0), (3650, 3650), (1, 0), (3651, 3650), (3650, 3650)]);
    // A master that runs only now and then still purges.
    check(&[(0, 0), (5, 5), (10, 10), (15, 10), (45, 30)]);
}
