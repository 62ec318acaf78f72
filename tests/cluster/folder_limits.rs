//! Tokens that are limited to folders or expire, and the record of what administrators do.

use model::Status;
use model::api::AuditEntry;
use serde_json::{Value, json};

use crate::support::*;

const OURS: &str = "Team/Sales/CopyProducts.dtsx";
const THEIRS: &str = "Tests/Puppet/Puppet.dtsx";

/// Folder `Tests` has something of every kind, and the token is for `Team` alone.
fn two_teams() -> (Cluster, String) {
    let cluster = Cluster::new();
    cluster.ok(&format!("deploy {SALES}/Sales.dtproj --folder Team"));
    for words in [
        "environments create Tests/Hidden",
        "variables create Tests/Hidden HiddenName HiddenValue",
        "references create Tests/Puppet Hidden",
        "environments create Team/Live",
    ] {
        cluster.ok(words);
    }
    let token = cluster.token("admin --name team --folder TEAM");
    (cluster, token)
}

#[test]
fn a_clash_of_keys_names_only_an_execution_that_the_caller_may_read() {
    let (cluster, token) = two_teams();
    let call = |words: &str| cluster.remote(words, &token).finish();
    cluster.submit(&format!("run {THEIRS} --idempotency-key theirs"));
    let ours = cluster.submit(&format!("run {OURS} --idempotency-key ours"));
    cluster.ok(&format!("stop {ours}"));

    for words in [format!("run {OURS} --retries 1"), format!("rerun {ours}")] {
        call(&format!("{words} --no-wait --idempotency-key theirs"))
            .assert_refused("this idempotency key has been used with another request; use");
        call(&format!("{words} --no-wait --idempotency-key ours"))
            .assert_refused(&format!("started execution {ours} with"));
    }
}

#[test]
fn a_limited_token_does_all_in_its_folder_and_nothing_in_another() {
    let (cluster, token) = two_teams();
    let theirs = cluster.submit(&format!("run {THEIRS}"));
    let call = |words: &str| cluster.remote(words, &token).finish();

    call(&format!("deploy {SALES}/Sales.dtproj --folder Team")).exits(0);
    call("variables create Team/Live Day 1").exits(0);
    call("references create Team/Sales Live").exits(0);
    let ours = call(&format!("run {OURS} --no-wait")).exits(0);
    call(&format!("stop {}", ours.trim())).exits(0);
    call(&format!("rerun {} --no-wait", ours.trim())).exits(0);

    for words in [
        &format!("deploy {SALES}/Sales.dtproj --folder Tests"),
        &format!("run {THEIRS} --no-wait"),
        "validate Tests/Puppet",
        "parameters list Tests/Puppet",
        "projects export Tests/Puppet copy.ispac",
        "projects move Team/Sales Tests",
        "projects delete Tests/Puppet",
        "variables list Tests/Hidden",
        "references create Team/Sales Tests/Hidden",
        "folders set Team --name Other",
        "tokens create --role admin",
        "properties set RETENTION_WINDOW 1",
        "maintenance --for 1m",
        "audit",
    ] {
        call(words).assert_refused("limited to the folders TEAM");
    }
    for command in ["logs", "stop", "explain", "rerun"] {
        call(&format!("{command} {theirs}")).assert_refused("there is no execution");
    }
    call("references delete 1").assert_refused("no environment reference");
    assert_eq!(cluster.status(theirs), Status::Pending);
    for listing in ["folders", "projects", "environments", "executions"] {
        let listed = call(&format!("{listing} --json")).exits(0);
        assert!(
            listed.contains("Team") && !listed.contains("Tests"),
            "{listed}"
        );
    }
}

#[test]
fn t_sql_shows_a_limited_token_no_row_of_another_folder() {
    let (cluster, token) = two_teams();
    let _worker = cluster.worker("a", &[]);
    let (theirs, puppet) = cluster.run_puppet("");
    puppet.send("echo HiddenLine");
    puppet.exit(0);
    cluster.assert_ends(theirs, Status::Succeeded, &["succeeded on a"]);
    let ours = cluster.submit(&format!("run {OURS}"));
    let sql = |script: &str| {
        let mut command = cluster.remote("sql --json -Q", &token);
        command.arg(script);
        command.finish()
    };

    let views: Vec<Value> =
        sql("SELECT TABLE_SCHEMA + '.' + TABLE_NAME AS name FROM INFORMATION_SCHEMA.TABLES")
            .json(0);
    let script: String = views
        .iter()
        .map(|view| format!("SELECT * FROM {};", view["name"].as_str().unwrap()))
        .collect();
    let (all, seen) = (cluster.sql(&script).to_string(), sql(&script).exits(0));
    for word in ["Tests", "Puppet", "Hidden"] {
        assert!(all.contains(word) && !seen.contains(word), "{word}");
    }
    assert_eq!(
        sql("SELECT execution_id FROM catalog.executions").json::<Value>(0),
        json!([{"execution_id": ours}])
    );
    let refusal = sql("EXEC catalog.delete_environment N'Tests', N'Hidden'");
    assert!(refusal.stderr.contains("27219"), "{}", refusal.stderr);
}

#[test]
fn a_token_stops_working_when_it_expires() {
    let cluster = Cluster::new();
    let (lasting, brief) = (
        cluster.token("reader --expires-in 90d"),
        cluster.token("reader --expires-in 1s"),
    );
    let invitation = cluster.token("worker --expires-in 1s");
    let last = cluster.token("reader --expires-in 1s");

    wait_until("the expiry", || {
        cluster
            .remote("workers", &last)
            .finish()
            .stderr
            .contains("expired at")
    });
    cluster
        .remote("workers", &brief)
        .finish()
        .assert_refused("expired at");
    cluster.remote("workers", &lasting).finish().exits(0);
    let joining = cluster
        .site
        .command(&format!("worker --data w --join {invitation}"), &[])
        .finish();
    joining.assert_refused("has expired");
}

#[test]
fn what_administrators_do_on_any_front_is_recorded_without_values() {
    let cluster = Cluster::empty(Site::new(), &[]);
    let token = cluster.token("admin --name night-shift");
    let call = |words: &str| cluster.remote(words, &token).finish();
    call("folders create F").exits(0);
    let mut by_sql = cluster.remote("sql -Q", &token);
    by_sql.arg("EXEC catalog.create_environment N'F', N'E'");
    by_sql.finish().exits(0);
    call("variables create F/E Password hunter2 --sensitive").exits(0);
    call("folders delete F").exits(2);

    let entries: Vec<AuditEntry> = cluster.call("audit --json").json(0);
    let lines = entries.iter().rev().map(|own| {
        (
            own.caller.as_str(),
            own.action.as_str(),
            own.failure.is_some(),
        )
    });
    assert_eq!(
        Vec::from_iter(lines),
        [
            ("admin", "create admin token night-shift", false),
            ("night-shift", "create folder F", false),
            ("night-shift", "create environment F/E", false),
            ("night-shift", "create variable Password of F/E", false),
            ("night-shift", "delete folder F", true),
        ]
    );
}
