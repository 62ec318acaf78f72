//! How a worker joins with a token, who it then is, and how it leaves.

use std::fs;

use model::Status;

use crate::support::*;

const AGENT: &str = "00000000-0000-4000-8000-00000000000a";
const OTHER_AGENT: &str = "00000000-0000-4000-8000-00000000000b";

#[test]
fn a_new_worker_is_disabled_until_an_administrator_enables_it() {
    let cluster = Cluster::new();
    let worker = cluster.join("a", &cluster.token("worker"), &[]);
    let id = cluster.submit(PUPPET);

    cluster.wait_for_reason(id, "a", "disabled");
    let listed = cluster.wait_for_worker("a", |worker| worker.online);
    assert_eq!((listed.enabled, cluster.launches()), (false, 0));
    let advice = format!("workers enable {}", listed.id);
    worker.process.wait_to_say(&advice);

    cluster.ok(&advice);
    cluster.puppet(id, 1).exit(0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
}

#[test]
fn a_token_joins_one_worker_which_may_keep_it_on_its_command_line() {
    let cluster = Cluster::new();
    let token = cluster.token("worker");
    let mut first = cluster.join("a", &token, &[]);
    cluster.enable("a");

    cluster
        .join("b", &token, &[])
        .process
        .finish()
        .assert_refused("has expired or has been used");

    first.process.kill();
    cluster.wait_for_worker("a", |worker| !worker.online);
    let _again = cluster.join("a", &token, &[]);
    assert!(cluster.wait_for_worker("a", |worker| worker.online).enabled);
    assert_eq!(cluster.workers().len(), 1);
}

#[test]
fn a_join_whose_reply_was_lost_can_be_repeated() {
    let cluster = Cluster::new();
    let (relay, token) = (Relay::to(&cluster), cluster.token("worker"));
    relay.drop_replies();
    let first = cluster.join("a", &token, &[relay.endpoint()]);
    cluster.master.wait_to_say("joined with token");
    drop(first);

    let _second = cluster.join("a", &token, &[]);
    cluster.wait_for_worker("a", |worker| worker.online);
}

#[test]
fn a_worker_says_why_it_cannot_start() {
    let cluster = Cluster::new();
    let token = cluster.token("worker");
    let start = |token: &str| cluster.join("b", token, &[]).process.finish();

    cluster
        .start_worker("b", &[])
        .process
        .finish()
        .assert_refused("has not joined a master");
    start(&token[..token.len() - 4]).assert_refused("cut short");
    start(&cluster.token("admin")).assert_refused("not a join token");
    let _worker = cluster.worker("a", &[]);
    cluster
        .start_worker("a", &[])
        .process
        .finish()
        .assert_refused("another worker is using");
}

#[test]
fn agent_id_and_display_name_say_who_it_is() {
    let cluster = Cluster::new();
    let named = [
        ("AgentId", AGENT),
        ("DisplayName", "Loader Öst"),
        ("Description", "Rack 4"),
    ];
    let worker = cluster.join("a", &cluster.token("worker"), &named);

    let listed = cluster.wait_for_worker("Loader Öst", |worker| worker.online);
    assert_eq!(
        (&*listed.id.to_string(), &*listed.description),
        (AGENT, "Rack 4")
    );
    cluster
        .command("workers enable")
        .arg("loader öst")
        .finish()
        .exits(0);

    drop(worker);
    let _renamed = cluster.start_worker("a", &[]);
    let listed = cluster.wait_for_worker("a", |worker| worker.online);
    assert_eq!((&*listed.id.to_string(), listed.enabled), (AGENT, true));
}

#[test]
fn an_issued_certificate_and_an_agent_id_belong_to_each_other() {
    let cluster = Cluster::new();
    drop(cluster.worker("a", &[("AgentId", AGENT)]));

    let renumbered = cluster.start_worker("a", &[("AgentId", OTHER_AGENT)]);
    renumbered
        .process
        .wait_to_say(&format!("this certificate stands for worker {AGENT}"));
    let mut namesake = cluster.join("b", &cluster.token("worker"), &[("AgentId", AGENT)]);
    namesake
        .process
        .finish()
        .assert_refused("has another certificate");
    assert_eq!(cluster.workers().len(), 1);
}

#[test]
fn a_second_live_copy_of_a_worker_assert_refused() {
    let cluster = Cluster::new();
    let original = cluster.worker("a", &[]);
    let (id, puppet) = cluster.run_puppet("");
    for file in files_in(&original.data) {
        let name = file.strip_prefix(&original.data).unwrap().display();
        cluster
            .site
            .write(&format!("copy/{name}"), fs::read(&file).unwrap());
    }

    let copy = cluster.start_worker("copy", &[]);
    copy.process
        .wait_to_say("another running worker has this AgentId");

    puppet.exit(0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
}

#[test]
fn deleting_a_worker_revokes_its_certificate_and_keeps_its_history() {
    let cluster = Cluster::new();
    let worker = cluster.worker("a", &[]);
    let (id, puppet) = cluster.run_puppet("");
    cluster.call("workers delete a").assert_refused("drain it");
    puppet.exit(0);
    cluster.ok("workers drain a");

    cluster.ok("workers delete a");
    worker.process.wait_to_say("has been revoked");
    drop(worker);
    cluster
        .start_worker("a", &[])
        .process
        .wait_to_say("has been revoked");
    assert_eq!(cluster.workers(), []);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);

    let _rejoined = cluster.join("a", &cluster.token("worker"), &[]);
    assert!(!cluster.wait_for_worker("a", |worker| worker.online).enabled);
}

/// A trigger stands for the crash: it fails each of the deletion's two commits in turn.
#[test]
fn a_deletion_that_is_cut_short_leaves_no_deleted_worker_that_can_come_back() {
    let mut cluster = Cluster::new();
    let worker = cluster.worker("a", &[]);
    let fail = |cluster: &Cluster, file: &str, change: &str| {
        let file = rusqlite::Connection::open(cluster.site.path(file)).unwrap();
        let trigger =
            format!("CREATE TRIGGER cut BEFORE {change} BEGIN SELECT RAISE(ABORT, 'cut'); END");
        file.execute_batch(&trigger).unwrap();
        cluster.call("workers delete a").assert_refused("try again");
        file.execute_batch("DROP TRIGGER cut").unwrap();
    };

    fail(
        &cluster,
        "master/master.db",
        "UPDATE ON worker_certificates",
    );
    assert!(cluster.workers()[0].enabled);

    fail(&cluster, "master/catalog.db", "DELETE ON workers");
    cluster.kill_master();
    cluster.restart_master(&[]);
    worker.process.wait_to_say("has been revoked");
    cluster.ok("workers delete a");
    assert_eq!(cluster.workers(), []);
}
