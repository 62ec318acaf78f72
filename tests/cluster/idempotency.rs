//! A repeated request or a lost reply never makes a package run twice.

use std::thread;

use model::Status;
use serde_json::json;

use crate::support::*;

#[test]
fn one_key_makes_one_execution_even_across_a_crash() {
    let mut cluster = Cluster::new();
    let keyed = format!("{PUPPET} --idempotency-key monday");
    let first = cluster.submit(&keyed);
    cluster.kill_master();
    cluster.restart_master(&[]);

    assert_eq!(cluster.submit(&keyed), first);
    cluster
        .call(&format!("{keyed} --param Note=other --no-wait"))
        .assert_refused("use a new key");
    let second = cluster.submit(&format!("{PUPPET} --idempotency-key tuesday"));
    cluster.ok(&format!("stop {first}"));
    let rerun = format!("rerun {first} --idempotency-key again");
    let third = cluster.submit(&rerun);
    assert_eq!(cluster.submit(&rerun), third);
    assert_eq!(cluster.execution_ids(), [first, second, third]);
}

#[test]
fn a_repeat_is_answered_after_its_project_has_gone() {
    let cluster = Cluster::new();
    let keyed = format!("{PUPPET} --idempotency-key monday");
    let first = cluster.submit(&keyed);
    cluster.ok(&format!("stop {first}"));
    cluster.ok("projects delete Tests/Puppet");

    assert_eq!(cluster.submit(&keyed), first);
    cluster
        .call(&format!("{PUPPET} --no-wait"))
        .assert_refused("no project");
}

#[test]
fn a_hundred_requests_with_one_key_make_one_execution_across_a_restart() {
    let mut cluster = Cluster::new();
    let body = json!({"folder": "Tests", "project": "Puppet", "package": "Puppet.dtsx"});
    let start = |cluster: &Cluster| {
        cluster.http("POST /api/v1/executions", |request| {
            request
                .bearer_auth(&cluster.contact.token)
                .header("Idempotency-Key", "k")
                .json(&body)
        })
    };

    let fifty_at_once = |cluster: &Cluster| {
        thread::scope(|scope| {
            [(); 50]
                .map(|()| scope.spawn(|| start(cluster)))
                .map(|own| own.join().unwrap())
        })
    };

    let before = fifty_at_once(&cluster);
    cluster.kill_master();
    cluster.restart_master(&[]);
    let answers = [before, fifty_at_once(&cluster)].concat();

    let [only] = cluster.execution_ids()[..] else {
        panic!("{answers:?}")
    };
    assert_eq!(answers, vec![(200, json!({"execution_id": only})); 100]);
}

#[test]
fn run_asks_again_for_a_lost_reply_and_starts_nothing_more() {
    let cluster = Cluster::new();
    let relay = Relay::to(&cluster);
    relay.drop_replies();
    let mut command = cluster.remote(&format!("{PUPPET} --no-wait"), &cluster.contact.token);
    let mut run = command.env("SCALEOUT_URL", relay.address()).start();
    let id = cluster.first_execution();

    relay.restore();

    assert_eq!(run.finish().exits(0), format!("{id}\n"));
    assert_eq!(cluster.execution_ids(), [id]);
}

#[test]
fn an_assignment_and_a_receipt_that_are_lost_cost_no_attempt_and_add_none() {
    let cluster = Cluster::new();
    let relay = Relay::to(&cluster);
    let worker = cluster.worker("a", &[relay.endpoint()]);
    worker.process.wait_to_say("connected and enabled");

    relay.drop_replies();
    let id = cluster.submit(PUPPET);
    relay.wait_for_dropped_reply();
    assert_eq!(cluster.launches(), 0);
    relay.restore();

    let puppet = cluster.puppet(id, 1);
    relay.drop_replies();
    puppet.exit(0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    relay.restore();

    let _next = cluster.run_puppet("");
    assert_eq!((cluster.launches(), &*cluster.log(id).text()), (2, ""));
}
