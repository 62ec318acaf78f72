//! SQL Server out of reach, and the connections that the master makes to it.

use model::Status;

use super::SHORT_HOLD;
use crate::conformance::rig::*;
use crate::support::wait_until;

#[test]
fn an_outage_shorter_than_the_hold_loses_no_run_and_no_line() {
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[]);
    let (ending, first) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });
    let (lasting, second) = rig.run(Start {
        workers: &["a"],
        ..PUPPET
    });
    first.count(1..=5);
    second.count(1..=5);

    rig.link().cut();
    let before = rig.link().connections();
    first.count(6..=10);
    first.exit(0);
    second.count(6..=8);
    let started = rig.start(PUPPET);
    wait_until("the master to try again", || {
        rig.link().connections() > before + 1
    });
    rig.link().restore();

    rig.puppet(started, 1).exit(0);
    second.count(9..=10);
    second.exit(0);
    for id in [ending, lasting, started] {
        rig.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    }
    rig.assert_lines(ending, 10);
    rig.assert_lines(lasting, 10);
    assert_eq!(rig.launches(), 3);
}

#[test]
fn a_package_runs_once_although_the_reply_to_each_of_its_commits_is_lost() {
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[]);
    let link = rig.link();
    // The task cannot be started while the master stands still in a transaction.
    link.cut();
    let id = rig.start(Start {
        retries: 1,
        ..PUPPET
    });
    let lose_reply = |what, is_stored: &dyn Fn() -> bool| {
        link.step_until(what, is_stored);
        link.cut();
        link.hold_replies();
    };

    link.hold_replies();
    lose_reply("the pull", &|| rig.task_is(id, Stage::Pulled, 1));
    lose_reply("the assignment", &|| rig.task_is(id, Stage::Running, 1));
    link.release_replies();
    let puppet = rig.puppet(id, 1);
    link.hold_replies();
    puppet.count(1..=3);
    lose_reply("the lines", &|| {
        rig.messages(id).iter().any(|own| own == "line 1")
    });
    puppet.exit(0);
    lose_reply("the result", &|| rig.task_is(id, Stage::Succeeded, 1));
    link.release_replies();

    let _later = rig.run(PUPPET);
    rig.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    rig.whole_log(id);
    rig.assert_lines(id, 3);
    assert_eq!(rig.launches(), 2);
}

#[test]
fn events_and_statistics_that_are_sent_again_add_no_rows() {
    let rig = Rig::ssisdb();
    let _worker = rig.sales_worker(&[ONE_SLOT]);
    let undisturbed = rig.start_sales("SplitOrders.dtsx", 3, "");
    let events = rig.whole_log(undisturbed).0.len();

    rig.link().cut();
    let id = rig.start_sales("SplitOrders.dtsx", 3, "");
    rig.link().hold_replies();
    let stored = format!(
        "SELECT TOP 1 1 FROM internal.executable_statistics WITH (READPAST) WHERE execution_id = {id}"
    );
    rig.link()
        .step_until("statistics", || rig.admin.value(&stored) == "1");
    rig.link().restore();

    // This one's log is behind the other's in the worker's line.
    let later = rig.start_sales("SplitOrders.dtsx", 1, "");
    rig.assert_status_at_end(later, 7);
    rig.whole_log(later);
    assert_eq!(rig.whole_log(id).0.len(), events);
    assert_eq!(rig.count_statistics(id), rig.count_statistics(undisturbed));
}

#[test]
fn a_connection_lost_in_the_middle_of_a_transaction_leaves_nothing_half_done() {
    let Some(server) = Server::start_own() else {
        return;
    };
    let rig = Rig::on(server);
    let _worker = rig.worker("a", &[]);
    let controls = rig.server().controls();
    let (id, puppet) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });

    controls.fail_next(
        "internal.append_event_message",
        testserver::Fault::LoseReply,
    );
    puppet.count(1..=3);
    rig.assert_lines(id, 3);
    controls.fail_next(
        "internal.update_operation_status_for_task",
        testserver::Fault::Disconnect,
    );
    puppet.exit(0);

    rig.assert_status_at_end(id, 7);
    assert!(rig.task_is(id, Stage::Succeeded, 1));
    assert_eq!(rig.launches(), 1);
}

#[test]
fn a_heartbeat_is_not_acknowledged_while_its_renewal_cannot_commit() {
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[("LeaseInterval", SHORT_HOLD)]);
    let (id, first) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });

    // The worker still reaches the master.
    rig.link().hold_replies();
    first.wait_to_die();
    rig.link().restore();

    rig.puppet(id, 2).exit(0);
    rig.assert_ends(id, Status::Succeeded, &["lost on a", "succeeded on a"]);
}

#[test]
fn connections_do_not_grow_with_running_executions() {
    /// The writer's session, the pulse's, and a full pool.
    const MOST: usize = 6;
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[("MaxTaskCount", "20")]);

    let ids = [(); 20].map(|()| rig.start(PUPPET));
    let puppets = ids.map(|id| rig.puppet(id, 1));
    puppets.iter().for_each(|puppet| puppet.send("echo line 1"));
    ids.iter().for_each(|&id| rig.assert_lines(id, 1));
    puppets.iter().for_each(|puppet| puppet.exit(0));
    ids.iter().for_each(|&id| rig.assert_status_at_end(id, 7));

    let made = rig.link().connections();
    assert!(made <= MOST, "{made} connections");
}

#[test]
fn a_master_that_starts_during_an_outage_waits_for_its_end() {
    let mut rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[]);
    rig.cluster.kill_master();
    rig.link().cut();
    let id = rig.start(PUPPET);

    rig.restart_master();
    rig.master.wait_to_say("cannot reach SQL Server");
    rig.link().restore();

    rig.puppet(id, 1).exit(0);
    rig.assert_status_at_end(id, 7);
}
