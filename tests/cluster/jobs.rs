//! Jobs: their steps, schedules, restarts and secrets.

use std::fs;

use catalog::jobs::{Book, JobStore, Mark};
use jiff::{SignedDuration, Timestamp};
use model::Status;
use model::api::RunStatus;
use testserver::{PASSWORD, SYSADMIN, TestServer};

use crate::support::*;

const LOAD: &str = "[[step]]\nname = 'Load'\npackage = 'Tests/Puppet/Puppet.dtsx'\n";
const NOTE: &str = "[[step]]\nname = 'Note'\nsql = \"PRINT 'noted'\"\n";
const LOAD_BY_SQL: &str = "[[step]]\nname = 'Script'\nsql = '''
    DECLARE @id bigint;
    EXEC catalog.create_execution N'Tests', N'Puppet', N'Puppet.dtsx', @execution_id = @id OUTPUT;
    EXEC catalog.set_execution_parameter_value @id, 50, N'SYNCHRONIZED', 1;
    EXEC catalog.start_execution @id;
    '''\n";

/// Kills the master, and leaves it a job with these steps whose scheduled time has just passed.
/// A time ahead would race the kill, so the job's record is made to say that it was applied earlier.
fn kill_before_a_scheduled_time(cluster: &mut Cluster, steps: &str) {
    let time = Timestamp::from_second(Timestamp::now().as_second() - 1).unwrap();
    let cron = time.strftime("%S %M %H %d %m *");
    cluster.apply_job(&format!(
        "[[schedule]]\ncron = '{cron}'\ntime_zone = 'UTC'\n{steps}"
    ));
    cluster.kill_master();
    let earlier = time - SignedDuration::from_secs(1);
    let backdate = |book: &Book| book.set_times("J", earlier, Some(time));
    job_store(cluster).with(backdate).unwrap();
}

fn job_store(cluster: &Cluster) -> JobStore {
    JobStore::open(&cluster.site.path("master"), Vec::new()).unwrap()
}

#[test]
fn steps_are_retried_and_lead_where_they_say() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let skipped = "[[step]]\nname = 'Fail'\nsql = \"THROW 51000, 'Not today', 1\"\n";
    let choice = "retries = 1\non_failure = 'go to Note'\n";
    cluster.apply_job(&[LOAD, choice, skipped, NOTE].concat());

    cluster.ok("jobs start j --no-wait");
    let first = cluster.nth_puppet(1);
    cluster.call("jobs start J").assert_refused("is running");
    cluster.call("jobs delete J").assert_refused("is running");
    cluster.apply_job(&[NOTE, skipped].concat());
    first.exit(1);
    cluster.nth_puppet(2).exit(1);
    let run = cluster.assert_job_ends(1, "succeeded: 1 failed, 1 failed, 3 succeeded");
    assert_eq!(run.tries[2].message, "noted");

    assert_contains(&cluster.call("jobs start J --step 2").exits(1), "Not today");
    cluster.assert_job_ends(2, "failed: 2 failed");
    cluster
        .call("jobs start J --step 3")
        .assert_refused("1 to 2");
    assert_contains(&cluster.ok("jobs history J"), "see `scaleout logs");
    cluster.ok("jobs delete J");
    cluster.call("jobs history J").assert_refused("no job J");
    assert_contains(&cluster.ok("audit"), "delete job J");
}

#[test]
fn stopping_a_job_stops_its_execution_however_that_was_started() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    for (id, step) in [(1, LOAD), (2, LOAD_BY_SQL)] {
        cluster.apply_job(&[step, "retries = 3\non_failure = 'next'\n", NOTE].concat());
        cluster.ok("jobs start J --no-wait");
        let mut running = cluster.nth_puppet(id as usize);
        running.breed();
        cluster.ok("jobs stop J");
        assert!(!running.is_alive());
        assert_eq!(
            cluster.status(cluster.execution_ids()[id as usize - 1]),
            Status::Canceled
        );
        cluster.assert_job_ends(id, "stopped: 1 stopped");
    }
    cluster.call("jobs stop J").assert_refused("not running");
}

#[test]
fn a_schedule_fires_once_and_its_run_resumes_across_restarts() {
    let mut cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    kill_before_a_scheduled_time(&mut cluster, &[LOAD, NOTE].concat());
    cluster.restart_master(&[]);
    let running = cluster.nth_puppet(1);

    cluster.kill_master();
    // As if it had died between starting the execution and noting its id.
    let file = rusqlite::Connection::open(cluster.site.path("master/jobs.db")).unwrap();
    let forget = "UPDATE runs SET record = json_set(record, '$.tries[0].execution_id', NULL)";
    assert_eq!(file.execute(forget, []), Ok(1));
    drop(file);
    cluster.restart_master(&[]);
    running.exit(0);

    cluster.assert_job_ends(1, "succeeded: 1 succeeded, 2 succeeded");
    assert_eq!(
        (cluster.job_runs().len(), cluster.execution_ids().len()),
        (1, 1)
    );
}

#[test]
fn a_script_that_was_cut_off_is_not_run_again() {
    let mut cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    cluster.apply_job(&[LOAD_BY_SQL, NOTE].concat());
    cluster.ok("jobs start J --no-wait");
    let running = cluster.nth_puppet(1);
    cluster.kill_master();
    cluster.restart_master(&[]);

    cluster.call("jobs start J").assert_refused("is running");
    running.exit(0);
    let run = cluster.assert_job_ends(1, "failed: 1 interrupted");
    assert_contains(&run.message, "none, some or all");
    assert_eq!(cluster.execution_ids().len(), 1);
}

#[test]
fn a_restoration_neither_resumes_a_run_nor_catches_up() {
    let mut cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    cluster.apply_job(&[LOAD, "retries = 2\n"].concat());
    cluster.ok("jobs start J --no-wait");
    let _running = cluster.nth_puppet(1);
    kill_before_a_scheduled_time(&mut cluster, LOAD);
    cluster.ok("backup saved");
    fs::remove_dir_all(cluster.site.path("master")).unwrap();
    cluster.ok("restore saved");
    cluster.restart_master(&[]);

    cluster.assert_job_ends(1, "interrupted: 1 interrupted");
    cluster.assert_job_ends(2, "missed: ");
    assert_eq!(cluster.execution_ids().len(), 1);
}

#[test]
fn a_password_reaches_its_package_and_is_neither_stored_in_clear_nor_shown() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let command = r#"[[step]]
        name = 'Load'
        command = '/ISSERVER "\"\SSISDB\Tests\Puppet\Puppet.dtsx\"" /SERVER "\"old\"" /Par Note;pasted /Par "\"$ServerOption::SYNCHRONIZED(Boolean)\"";True /CALLERINFO SQLAGENT /REPORTING E'
        parameters_env.Password = 'SECRET'"#;
    cluster.apply_job(command);
    let without_secret = cluster.call("jobs apply job.toml");
    without_secret.assert_refused("line 5: this environment variable has no value");

    cluster.ok("jobs start J --no-wait");
    let running = cluster.nth_puppet(1);
    assert_contains(&running.input(), "hunter2");
    running.exit(0);
    cluster.assert_job_ends(1, "succeeded: 1 succeeded");
    let show = format!("executions show {}", cluster.first_execution());
    assert_contains(&cluster.ok(&show), "pasted");
    for words in ["jobs --json", "jobs history J --json", "audit"] {
        assert!(!cluster.ok(words).contains("hunter2"), "{words}");
    }
    for file in files_in(&cluster.site.path("master")) {
        let bytes = fs::read(&file).unwrap();
        assert!(!bytes.windows(7).any(|own| own == b"hunter2"), "{file:?}");
    }
    let limited = cluster.token("admin --folder Tests");
    let refused = cluster.remote("jobs start J", &limited).finish();
    refused.assert_refused("limited to the folders");
}

#[test]
fn a_script_on_a_server_ends_at_its_first_bad_batch_or_its_time_limit() {
    let (cluster, server) = (Cluster::new(), TestServer::start());
    server.execute("Scratch", "CREATE TABLE dbo.T (n int)");
    let port = server.port();
    for (script, cause) in [
        (
            "INSERT T VALUES (1)\nGO 2\nRAISERROR('Bad', 16, 1)\nGO\nINSERT T VALUES (5)",
            "Bad (error 50000)",
        ),
        ("BEGIN TRANSACTION; INSERT T VALUES (5)", "rolled back"),
        (
            "WAITFOR DELAY '01:00' ''' \ntime_limit = '''1s",
            "time_limit",
        ),
    ] {
        let text = format!(
            "name = 'J'\n[[step]]\nname = 'S'\nsql = '''{script}'''\npassword_env = 'P'
             server = 'Server=127.0.0.1,{port};Database=Scratch;UID={SYSADMIN};TrustServerCertificate=True'"
        );
        cluster.site.write("job.toml", text);
        let mut apply = cluster.command("jobs apply job.toml");
        apply.env("P", PASSWORD);
        apply.finish().exits(0);
        assert_contains(&cluster.call("jobs start J").exits(1), cause);
    }
    assert_eq!(server.value("Scratch", "SELECT SUM(n) FROM T"), "2");
}

#[test]
fn on_ssisdb_only_the_active_master_fires_and_a_standby_never_catches_up() {
    let server = TestServer::start();
    let string = server.connection_string(SYSADMIN, "SSISDB");
    let settings = [("SqlConnectionString", string.as_str())];
    let mut first = Cluster::empty(Site::new(), &settings);
    let script = "[[step]]\nname = 'S'\nsql = 'PRINT DB_NAME()'\n";
    first.apply_job(script);
    assert_contains(&first.ok("jobs start J"), "SSISDB");

    kill_before_a_scheduled_time(&mut first, script);
    let (store, killed) = (job_store(&first), Timestamp::now());
    let mut second = Cluster::empty(Site::new(), &settings);
    wait_until("the second master to be active", || {
        block_on(second.api.jobs()).is_ok()
    });
    first.restart_master(&settings);
    wait_until("the first master to stand by", || {
        store.with(|book| book.mark(Mark::Fence)).unwrap() > Some(killed)
    });
    second.kill_master();
    wait_until("the first master to be active", || {
        block_on(first.api.jobs()).is_ok()
    });

    let missed = first.assert_job_ends(2, "missed: ");
    assert_contains(&missed.message, "stood by");
    assert_eq!(first.job_runs()[0].status, RunStatus::Succeeded);
}
