use model::{Outcome, Status};
use scaleout_catalog::{Catalog, Change, Idempotency, NewExecution, Start, Task};

use crate::{Fixture, agent, holder, worker_seen};

#[test]
fn a_reopened_catalog_has_all_that_was_committed_and_nothing_else() {
    let mut fixture = Fixture::new();
    let task = fixture.start(fixture.new_execution());
    let execution = task.execution;
    let declined = Outcome::Declined { reasons: vec![] };
    for (turn, outcome) in [(1, Outcome::Busy), (2, Outcome::Failed), (3, declined)] {
        let attempt = fixture.assign(execution, turn, 1 + turn / 3);
        fixture.report(attempt, outcome, 0);
    }
    let attempt = fixture.assign(execution, 4, 2);
    let caller = "operator".to_owned();
    fixture.apply(Change::StopRequested { execution, caller });
    let new = fixture.new_execution();
    fixture.writer.requests().create_and_start(&new, 0).unwrap();

    let mut fixture = fixture.reopen();
    let expected = Task {
        turns: 4,
        spent: 1,
        tried_on: [agent(1)].into(),
        stopping: true,
        declined_by: [agent(1)].into(),
        holder: Some(holder()),
        ..task
    };
    let mut found = fixture.writer.unfinished().unwrap();
    assert!(!std::mem::take(&mut found[0].placement.time_used).is_zero());
    assert_eq!(found, [expected]);
    assert_eq!(fixture.writer.epoch().unwrap(), attempt.epoch);
}

#[test]
fn a_worker_is_registered_disabled_and_heartbeats_leave_it_enabled() {
    let mut fixture = Fixture::new();
    assert!(!fixture.catalog.workers().unwrap()[0].enabled);
    fixture.apply(Change::WorkerEnabled {
        agent: agent(1),
        enabled: true,
    });
    fixture.apply(worker_seen());
    assert!(fixture.reopen().writer.known_workers().unwrap()[0].enabled);
}

#[test]
fn an_idempotency_key_makes_one_execution_whoever_sends_it() {
    let start = |fixture: &mut Fixture, caller: &str, request: &str| {
        let new = NewExecution {
            caller: caller.to_owned(),
            idempotency: Some(Idempotency {
                key: "nightly".to_owned(),
                request: request.into(),
            }),
            ..fixture.new_execution()
        };
        match fixture.writer.requests().create_and_start(&new, 0).unwrap() {
            Start::Queued(task) => (task.execution.0, None),
            Start::Repeated(repeat) => (repeat.execution.0, Some(repeat.same_request)),
            Start::LeftInQueue(_) => panic!("the embedded catalog has no shared queue"),
        }
    };
    let mut fixture = Fixture::new();
    assert_eq!(start(&mut fixture, "ann", "load"), (2, None));
    assert_eq!(start(&mut fixture, "ann", "load"), (2, Some(true)));
    fixture.writer.commit().unwrap();
    let mut fixture = fixture.reopen();
    assert_eq!(start(&mut fixture, "ann", "load"), (2, Some(true)));
    assert_eq!(start(&mut fixture, "ann", "purge"), (2, Some(false)));
    assert_eq!(start(&mut fixture, "bob", "load"), (2, Some(true)));
}

#[test]
fn a_final_status_stays() {
    let mut fixture = Fixture::new();
    let execution = fixture.running().execution;
    for status in [Status::Succeeded, Status::Failed, Status::Running] {
        fixture.set_status(execution, status);
    }
    let detail = fixture.catalog.execution(execution).unwrap().unwrap();
    assert_eq!(detail.execution.status, Status::Succeeded);
}

#[test]
fn cleanup_removes_finished_queue_records_and_leaves_executions_and_logs() {
    let mut fixture = Fixture::new();
    let [first, second, _] = [(); 3].map(|()| fixture.running());
    fixture.append(1, first, &[1, 2]);
    fixture.set_status(first.execution, Status::Succeeded);
    fixture.set_status(second.execution, Status::Failed);
    let before = fixture.catalog.execution(first.execution).unwrap();

    let removed = [1, 5, 5].map(|limit| fixture.writer.remove_completed_tasks(limit).unwrap());
    fixture.writer.commit().unwrap();
    assert_eq!(removed, [1, 1, 0]);
    let state = fixture.catalog.master_state().unwrap();
    assert_eq!(
        (state.unfinished_tasks, state.completed_tasks),
        (1, Some(0))
    );
    assert_eq!(fixture.catalog.execution(first.execution).unwrap(), before);
    assert_eq!(fixture.lines(first), ["1", "2"]);
}
