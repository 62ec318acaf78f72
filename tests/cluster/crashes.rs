//! `kill -9` of each process in turn.

use std::fs;

use model::Status;
use rustix::fs::OFlags;
use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_master_killed_mid_run_leaves_one_status_and_a_whole_log() {
    let mut cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let mut run = cluster.command(&format!("{PUPPET} --retries 2")).start();
    let id = cluster.first_execution();
    let puppet = cluster.puppet(id, 1);
    puppet.count(1..=100);
    run.wait_to_say("line 100");

    puppet.count(101..=1500);
    cluster.kill_master();
    puppet.count(1501..=2000);
    cluster.restart_master(&[]);
    puppet.count(2001..=2500);
    cluster.kill_master();
    puppet.count(2501..=3000);
    puppet.exit(0);
    cluster.restart_master(&[]);

    let followed = run.finish().exits(0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    assert_eq!((cluster.execution_ids(), cluster.launches()), (vec![id], 1));
    let log = cluster.log(id);
    assert_eq!(log.output(), numbered(1..=3000));
    assert!(
        log.0
            .iter()
            .map(|line| line.sequence)
            .eq((1..=3000).map(Some))
    );
    let shown = followed
        .lines()
        .filter_map(|line| Some(&line[line.find("line ")?..]));
    assert_eq!(shown.collect::<Vec<_>>(), numbered(1..=3000));
}

#[test]
fn what_a_killed_master_had_acknowledged_still_stands() {
    let mut cluster = Cluster::new();
    let relay = Relay::to(&cluster);
    let _worker = cluster.worker("a", &[relay.endpoint(), ("MaxTaskCount", "1")]);
    let (stopped, puppet) = cluster.run_puppet(" --retries 1");
    relay.cut();
    let waiting = cluster.submit(PUPPET);
    block_on(cluster.api.stop(stopped)).unwrap();

    cluster.kill_master();
    cluster.restart_master(&[]);
    assert_eq!(
        [stopped, waiting].map(|id| cluster.status(id)),
        [Status::Stopping, Status::Pending]
    );
    relay.restore();

    cluster.assert_ends(stopped, Status::Canceled, &["stopped on a"]);
    assert!(!puppet.is_alive());
    cluster.puppet(waiting, 1).exit(0);
    cluster.assert_ends(waiting, Status::Succeeded, &["succeeded on a"]);
}

#[test]
fn a_killed_worker_takes_its_trees_along_and_only_a_retry_runs_again() {
    let cluster = Cluster::new();
    let mut worker = cluster.worker("a", &[]);
    let (once, mut only) = cluster.run_puppet("");
    let (retried, mut first) = cluster.run_puppet(" --retries 1");
    only.breed();
    first.breed();
    let guardian = worker.guardian();

    worker.process.kill();
    only.wait_to_die();
    first.wait_to_die();
    guardian.wait_to_die();

    // Sooner than the hold of ten minutes, because the worker knows that they are dead.
    let _worker = cluster.start_worker("a", &[]);
    cluster.assert_ends(once, Status::EndedUnexpectedly, &["lost on a"]);
    assert_contains(&cluster.whole_log(once).text(), "the worker restarted");
    cluster.puppet(retried, 2).exit(0);
    cluster.assert_ends(retried, Status::Succeeded, &["lost on a", "succeeded on a"]);
    assert_eq!(cluster.launches(), 3);
}

#[test]
fn a_killed_guardian_is_replaced_and_its_trees_die() {
    let cluster = Cluster::new();
    let worker = cluster.worker("a", &[]);
    let (id, mut first) = cluster.run_puppet(" --retries 1");
    first.breed();

    worker.guardian().signal(Signal::KILL);

    let second = cluster.puppet(id, 2);
    assert!(!first.is_alive(), "two attempts are alive");
    second.exit(0);
    cluster.assert_ends(id, Status::Succeeded, &["lost on a", "succeeded on a"]);
    assert_contains(&cluster.whole_log(id).text(), "guardian died");
}

#[test]
fn a_worker_and_its_guardian_that_die_together_leave_nothing_running() {
    let cluster = Cluster::new();
    let mut worker = cluster.worker("a", &[]);
    // Its tripwire serves again.
    let (earlier, puppet) = cluster.run_puppet("");
    puppet.exit(0);
    cluster.assert_ends(earlier, Status::Succeeded, &["succeeded on a"]);
    let (_, mut puppet) = cluster.run_puppet("");
    let guardian = worker.guardian();
    puppet.breed();
    wait_until("the guardian to see the daemon", || {
        tripwire_ends(guardian) >= 4
    });

    worker.kill_with_guardian();

    puppet.wait_to_die();
}

#[test]
fn a_daemon_that_a_dead_guardian_never_saw_is_killed_before_the_retry() {
    let cluster = Cluster::new();
    let mut worker = cluster.worker("a", &[]);
    let (id, mut first) = cluster.run_puppet(" --retries 1");
    worker.guardian().signal(Signal::STOP);
    first.breed();

    worker.kill_with_guardian();
    first.shell().wait_to_die();

    let _worker = cluster.start_worker("a", &[]);
    let _second = cluster.puppet(id, 2);
    assert!(!first.is_alive(), "two attempts are alive");
}

#[test]
fn a_package_that_kills_its_workers_is_given_up_while_others_are_left() {
    let cluster = Cluster::new();
    let lease = [("LeaseInterval", "00:00:04")];
    let workers = ["a", "b", "c", "d"].map(|name| (name, cluster.worker(name, &lease)));
    let id = cluster.submit(&format!("{PUPPET} --retries 9"));

    let lost = [1, 2, 3].map(|attempt| {
        let puppet = cluster.puppet(id, attempt);
        let name = cluster.execution(id).execution.worker.unwrap();
        let (_, worker) = workers.iter().find(|own| own.0 == name).unwrap();
        puppet.send(&format!("kill -9 {}", worker.process.watch().id()));
        puppet.wait_to_die();
        format!("lost on {name}")
    });

    cluster.assert_ends(
        id,
        Status::EndedUnexpectedly,
        &lost.each_ref().map(String::as_str),
    );
    assert_contains(&cluster.log(id).text(), "the package may be the cause");
    let (next, puppet) = cluster.run_puppet("");
    puppet.exit(0);
    wait_until("a success", || cluster.status(next) == Status::Succeeded);
}

#[test]
fn a_killed_executor_ends_unexpectedly_and_takes_its_tree_along() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let (id, mut puppet) = cluster.run_puppet("");
    let (_, mut neighbour) = cluster.run_puppet("");
    puppet.breed();
    neighbour.breed();

    puppet.shell().signal(Signal::KILL);

    cluster.assert_ends(id, Status::EndedUnexpectedly, &["lost on a"]);
    assert!(!puppet.is_alive());
    assert_contains(&cluster.whole_log(id).text(), "signal 9");
    neighbour.tell("kill -0 $(cat $name.child $name.daemon) || exit");
}

/// How many of its descriptors have `O_ASYNC`.
fn tripwire_ends(guardian: Watched) -> usize {
    let files = files_in(format!("/proc/{}/fdinfo", guardian.id()).as_ref());
    let flags = files.iter().filter_map(|file| {
        let text = fs::read_to_string(file).ok()?;
        let octal = text.lines().find_map(|line| line.strip_prefix("flags:"))?;
        u32::from_str_radix(octal.trim(), 8).ok()
    });
    flags
        .filter(|flags| flags & OFlags::ASYNC.bits() != 0)
        .count()
}
