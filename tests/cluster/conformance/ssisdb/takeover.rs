//! An active master that falls silent while SQL Server keeps its session, and one that only seems to.

use std::time::{Duration, Instant};

use model::{ExecutionId, Status};
use rustix::process::Signal;

use super::standby::{ACTIVE_PORT, Standby, api_of, standby, standby_in};
use crate::conformance::rig::*;
use crate::dashboard::fetch;
use crate::support::{Puppet, Worker, block_on, wait_for, wait_until};

const ACTIVE: &str = "this master is active";
const DEPOSED: &str = "this master is no longer the active one";
const TAKES_OVER: &str = "has fallen silent";
/// Longer than a standby waits for a silent master.
const LONG_SILENCE: Duration = Duration::from_secs(7);

/// The master is then left with nothing to write, because a transaction on the test server would
/// lock all of SSISDB.
fn running(rig: &Rig, endpoints: &str) -> (Worker, ExecutionId, Puppet) {
    let settings = [
        ("MasterEndpoint", endpoints),
        ("LeaseInterval", "00:10:00"),
        ("TaskHeartbeatInterval", "00:01:00"),
    ];
    let worker = rig.worker("a", &settings);
    let (id, puppet) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });
    puppet.count(1..=3);
    rig.assert_lines(id, 3);
    rig.ok("maintenance");
    (worker, id, puppet)
}

#[track_caller]
fn assert_runs_to_its_end(rig: &Rig, id: ExecutionId, puppet: &Puppet) {
    puppet.count(4..=6);
    puppet.exit(0);
    rig.assert_status_at_end(id, 7);
    rig.assert_lines(id, 6);
}

#[track_caller]
fn assert_never_took_over(rig: &Rig, standby: &Standby) {
    assert!(!standby.process.stderr().contains(TAKES_OVER));
    assert!(!rig.master.stderr().contains(DEPOSED));
    assert_eq!(rig.admin.value(ACTIVE_PORT), rig.port().to_string());
}

#[test]
fn a_frozen_master_is_succeeded_and_stands_by_when_it_thaws() {
    let rig = Rig::ssisdb();
    let standby = standby(&rig);
    let (_worker, id, puppet) = running(&rig, &standby.endpoints);

    rig.master.signal(Signal::STOP);
    let (later, other) = rig.run(PUPPET);
    rig.master.signal(Signal::CONT);

    rig.master.wait_to_say(DEPOSED);
    rig.master.wait_to_say("stands by");
    assert!(standby.process.stderr().contains(TAKES_OVER));
    assert_runs_to_its_end(&rig, id, &puppet);
    other.exit(0);
    rig.assert_status_at_end(later, 7);
    assert_eq!(rig.launches(), 2);
}

#[test]
fn a_master_whose_link_goes_silent_is_succeeded_and_turns_its_workers_away() {
    let rig = Rig::ssisdb();
    let standby = standby(&rig);
    let (_worker, id, puppet) = running(&rig, &standby.endpoints);

    rig.link().hold_replies();
    standby.process.wait_to_say(TAKES_OVER);

    assert_eq!(fetch(&rig.contact, "GET /readyz", &[], "").0, 503);
    assert_runs_to_its_end(&rig, id, &puppet);
    rig.link().release_replies();
    rig.master.wait_to_say("stands by");
    assert_eq!(rig.launches(), 1);
}

#[test]
fn a_master_that_thaws_after_its_successor_has_gone_reads_what_that_did() {
    let rig = Rig::ssisdb();
    let mut standby = standby(&rig);
    let (_worker, id, first) = running(&rig, &standby.endpoints);

    rig.master.signal(Signal::STOP);
    standby.process.wait_to_say(ACTIVE);
    first.exit(1);
    let second = rig.puppet(id, 2);
    standby.process.kill();
    rig.master.signal(Signal::CONT);

    rig.master.wait_to_say(DEPOSED);
    assert_runs_to_its_end(&rig, id, &second);
    rig.assert_ends(id, Status::Succeeded, &["failed on a", "succeeded on a"]);
}

#[test]
fn a_transaction_that_was_open_across_a_takeover_is_not_committed() {
    let Some(server) = Server::start_own() else {
        return;
    };
    let rig = Rig::on(server);
    let standby = standby(&rig);
    let (_worker, id, puppet) = running(&rig, &standby.endpoints);
    let pause = (rig.server().controls()).pause("internal.append_message_context");
    puppet.count(4..=6);
    wait_until("the log's transaction", || pause.is_reached());

    rig.master.signal(Signal::STOP);
    standby.process.wait_to_say(ACTIVE);
    drop(pause);
    rig.master.signal(Signal::CONT);

    rig.master.wait_to_say(DEPOSED);
    puppet.count(7..=9);
    puppet.exit(0);
    rig.assert_status_at_end(id, 7);
    rig.assert_lines(id, 9);
}

#[test]
fn of_two_standbys_one_takes_over_and_the_other_succeeds_it_in_turn() {
    let rig = Rig::ssisdb();
    let standbys = ["second", "third"].map(|folder| standby_in(&rig, folder));
    let endpoints = format!("{},{}", standbys[0].endpoints, standbys[1].contact.address);
    let (_worker, id, puppet) = running(&rig, &endpoints);
    let is_active = |own: &Standby| own.process.stderr().contains(ACTIVE);

    rig.master.signal(Signal::STOP);
    let winner = wait_for("a takeover", || standbys.iter().position(is_active));
    let (winner, other) = (&standbys[winner], &standbys[1 - winner]);
    let (later, second) = rig.run(PUPPET);
    second.count(1..=1);
    rig.assert_lines(later, 1);
    block_on(api_of(&winner.contact).workers()).unwrap();
    assert!(!is_active(other));
    winner.process.signal(Signal::STOP);

    assert_runs_to_its_end(&rig, id, &puppet);
    assert!(is_active(other));
    assert_eq!(rig.launches(), 2);
}

#[test]
fn a_lone_master_that_thaws_goes_on() {
    let rig = Rig::ssisdb();
    let (_worker, id, puppet) = running(&rig, &rig.contact.address);
    let tenures = rig.master.stderr().matches(ACTIVE).count();

    rig.master.signal(Signal::STOP);
    let frozen = Instant::now();
    wait_until("a long silence", || frozen.elapsed() > LONG_SILENCE);
    rig.master.signal(Signal::CONT);

    rig.ok("maintenance");
    assert_runs_to_its_end(&rig, id, &puppet);
    assert_eq!(rig.master.stderr().matches(ACTIVE).count(), tenures);
}

#[test]
fn neither_a_long_sweep_nor_a_server_that_stalls_unseats_the_active_master() {
    for point in ["internal.dealwith_expired_tasks", testserver::EVERY_REQUEST] {
        let Some(server) = Server::start_own() else {
            return;
        };
        let rig = Rig::start_on(Some(server), &[("DealWithExpiredTasksIntervalInMs", "100")]);
        let standby = standby(&rig);
        let (_worker, id, puppet) = running(&rig, &standby.endpoints);

        let pause = rig.server().controls().pause(point);
        wait_until(point, || pause.is_reached());
        let stalled = Instant::now();
        wait_until("a long silence", || stalled.elapsed() > LONG_SILENCE);
        drop(pause);

        assert_runs_to_its_end(&rig, id, &puppet);
        assert_never_took_over(&rig, &standby);
    }
}

#[test]
fn an_execution_that_was_created_before_much_else_is_counted_and_taken_over() {
    let mut rig = Rig::ssisdb();
    let create = || rig.admin.value(&(rig.creation(PUPPET) + "SELECT @id"));
    let (old, ended) = (create().parse().unwrap(), create());
    rig.admin.run(&format!(
        "DECLARE @then datetimeoffset = DATEADD(DAY, -2, SYSDATETIMEOFFSET());
         UPDATE internal.operations SET created_time = @then WHERE operation_id IN ({old}, {ended});
         UPDATE internal.operations SET status = 7, end_time = @then WHERE operation_id = {ended}"
    ));
    let standby = standby(&rig);
    let unfinished = |rig: &Rig| block_on(rig.api.master()).unwrap().unfinished_tasks;
    assert_eq!(unfinished(&rig), 0);
    let _worker = rig.worker("a", &[("MasterEndpoint", &standby.endpoints)]);
    (rig.admin).run(&format!("EXEC catalog.start_execution {old}"));
    let puppet = rig.puppet(old, 1);
    puppet.count(1..=3);
    assert_eq!(unfinished(&rig), 1);

    rig.cluster.kill_master();
    rig.cluster.api = api_of(&standby.contact);

    standby.process.wait_to_say(ACTIVE);
    assert_eq!(unfinished(&rig), 1);
    assert_runs_to_its_end(&rig, old, &puppet);
}
