//! Priorities, tags, time limits and the limit on simultaneous runs.

use std::num::NonZeroU32;

use catalog::{Holder, PackageKey, Placement};
use model::api::Explanation;

use super::*;

const LIMIT: Duration = Duration::from_secs(30);
const INSTANT: Duration = Duration::from_millis(1);

fn with(execution: i64, change: impl FnOnce(&mut Placement)) -> Task {
    let mut task = task(execution, 1, &[]);
    change(&mut task.placement);
    task
}

fn timed() -> Task {
    with(1, |own| own.time_limit = Some(LIMIT))
}

fn run_of(execution: i64, package: &str, most: u32) -> Task {
    with(execution, |own| {
        let name = package.to_owned();
        own.package = Some(PackageKey {
            project_id: 1,
            name,
        });
        own.max_concurrent_runs = NonZeroU32::new(most);
    })
}

/// As a master that has just started finds it.
fn held_by_worker_1(task: Task) -> Task {
    let holder = Some(Holder {
        agent: agent(1),
        boot: BOOT,
        hold: LEASE,
    });
    Task {
        holder,
        turns: 1,
        ..task
    }
}

impl Bench {
    fn order(&self) -> Vec<i64> {
        self.assigned().iter().map(|own| own.0).collect()
    }

    fn explain(&self, execution: i64) -> Explanation {
        let explanation = self.dispatcher.explain(ExecutionId(execution), self.now);
        explanation.unwrap()
    }

    fn tag(&mut self, worker: u8, tags: &str) {
        self.dispatcher.update_worker(KnownWorker {
            agent: agent(worker),
            name: format!("w{worker}"),
            is_renamed: false,
            tags: options::tags(tags),
            enabled: true,
        });
        self.settle();
    }
}

#[test]
fn a_higher_priority_goes_first_and_equals_go_by_age() {
    let mut bench = Bench::new(1);
    for (execution, priority) in [(1, -1), (2, 0), (3, 5), (4, 5), (5, 0)] {
        bench.adopt(with(execution, |own| own.priority = priority));
    }
    assert_eq!(
        bench.explain(5).summary,
        "It is number 4 of 5 in the queue. Its priority is 0, and a higher one puts 2 ahead."
    );
    bench.connect(1, 5);
    assert_eq!(bench.order(), [3, 4, 2, 5, 1]);
}

#[test]
fn an_execution_waits_for_a_worker_with_all_its_tags_and_holds_up_no_other() {
    let mut bench = Bench::new(2);
    bench.tag(1, "oracle");
    bench.connect(1, 2);
    bench.connect(2, 2);
    bench.adopt(with(1, |own| {
        (own.tags, own.priority) = (options::tags("oracle, eu"), 9)
    }));
    bench.start(2, 0, &[]);
    assert_eq!(bench.order(), [2]);
    assert_eq!(bench.explain(1).workers[0].reason, "it lacks the tag eu");
    bench.tag(2, "EU, Oracle, big");
    assert_eq!(bench.assigned().pop(), Some((1, 1, 2)));
}

#[test]
fn the_time_limit_counts_from_the_first_attempt_through_retries() {
    let mut bench = Bench::new(1);
    bench.adopt(timed());
    bench.watch(LIMIT * 2);
    bench.connect(1, 1);
    bench.watch(LIMIT / 3);
    bench.call(1, 1, &[ended(1, 1, Outcome::Failed)]);
    bench.call(1, 1, &[held(1, 2, HeldState::Active)]);
    assert!(bench.explain(1).summary.ends_with("limit ends in 20 s."));
    bench.watch(LIMIT * 2 / 3 - INSTANT);
    assert_eq!(bench.status(1), Status::Running);
    bench.watch(INSTANT);
    assert_eq!(bench.status(1), Status::Stopping);
    assert!(bench.has_noted("time limit of 30 s has passed"));
}

#[test]
fn the_time_limit_ends_a_retry_that_is_waiting() {
    let mut bench = Bench::new(1);
    bench.connect(1, 1);
    bench.adopt(timed());
    bench.call(1, 0, &[ended(1, 1, Outcome::Failed)]);
    bench.watch(LIMIT);
    assert_eq!(
        (bench.status(1), bench.order()),
        (Status::Canceled, vec![1])
    );
}

#[test]
fn a_new_master_allows_only_what_is_left_of_the_time_limit() {
    let mut bench = Bench::new(1);
    let mut task = held_by_worker_1(timed());
    task.placement.time_used = LIMIT - INSTANT;
    bench.adopt(task);
    assert!(!bench.has_noted("time limit"));
    bench.watch(INSTANT);
    assert_eq!(bench.status(1), Status::Stopping);
}

#[test]
fn work_that_is_handed_back_has_used_none_of_its_time() {
    let mut bench = Bench::new(1);
    let mut task = held_by_worker_1(timed());
    task.placement.time_used = LIMIT - INSTANT;
    bench.adopt(task);
    bench.call(1, 0, &[ended(1, 1, Outcome::Busy)]);
    bench.watch(LIMIT);
    bench.connect(1, 1);
    bench.watch(LIMIT - INSTANT);
    assert_eq!(bench.status(1), Status::Running);
}

#[test]
fn runs_of_a_package_wait_for_those_that_are_running_whoever_started_them() {
    let mut bench = Bench::new(1);
    bench.adopt(held_by_worker_1(run_of(1, "load", 0)));
    bench.call(1, 9, &[held(1, 1, HeldState::Active)]);
    for (execution, package) in [(2, "load"), (3, "load"), (4, "other"), (5, "load")] {
        bench.adopt(run_of(execution, package, 2));
    }
    assert_eq!(bench.order(), [2, 4]);
    assert!(
        bench.explain(3).workers[0]
            .reason
            .contains("MAX_CONCURRENT_RUNS")
    );
    bench.call(1, 9, &[ended(1, 1, Outcome::Succeeded)]);
    assert_eq!(bench.order(), [2, 4, 3]);
}

#[test]
fn a_run_counts_until_it_has_stopped_and_a_retry_keeps_its_turn() {
    let mut bench = Bench::new(1);
    bench.connect(1, 9);
    bench.adopt(run_of(1, "load", 1));
    bench.adopt(run_of(2, "load", 1));
    bench.call(1, 9, &[ended(1, 1, Outcome::Failed)]);
    bench.stop(1);
    assert_eq!(bench.order(), [1, 1]);
    bench.call(1, 9, &[ended(1, 2, Outcome::Stopped)]);
    assert_eq!(bench.order(), [1, 1, 2]);
}

#[test]
fn whatever_happens_the_first_task_that_can_start_is_matched() {
    const WORKERS: u8 = 5;
    let mut matches = 0;
    for seed in 0..40 {
        let (mut bench, mut dice) = (Bench::new(WORKERS), fastrand::Rng::with_seed(seed));
        for execution in 1..300 {
            let worker = dice.u8(1..=WORKERS);
            let tags = ["", "", "a", "b", "a,b", "b,c"][dice.usize(..6)];
            let dispatcher = &mut bench.dispatcher;
            let some = dice.choice(Vec::from_iter(dispatcher.entries.keys().copied()));
            match (dice.u8(..10), some) {
                (0, _) => dispatcher.update_worker(KnownWorker {
                    agent: agent(worker),
                    name: String::new(),
                    is_renamed: false,
                    tags: options::tags(tags),
                    enabled: true,
                }),
                (1, Some(some)) => dispatcher.stop(some, "admin"),
                (2 | 3, _) => {
                    let peer = dispatcher.roster.get(agent(worker)).unwrap();
                    for held in peer.held.clone() {
                        let outcomes = [Outcome::Succeeded, Outcome::Failed, declined()];
                        let report = Report::without_events(dice.choice(outcomes).unwrap());
                        dispatcher.end_attempt(held, report, true);
                    }
                }
                (4 | 5, _) => {
                    let request = bench.request(worker, dice.u32(..4), &[]);
                    bench.dispatcher.sync(request, bench.now);
                }
                _ => {
                    let mut task = run_of(execution, ["A", "B"][dice.usize(..2)], dice.u32(..3));
                    task.placement.tags = options::tags(tags);
                    task.placement.priority = dice.i32(0..3);
                    let chosen = [agent(worker), agent(worker % WORKERS + 1)];
                    task.chosen_workers = chosen[..dice.usize(..5).saturating_sub(2)].to_vec();
                    dispatcher.adopt(task, bench.now);
                }
            }
            // Several things may happen in one turn.
            while dice.u8(..4) > 0 {
                let own = &mut bench.dispatcher;
                let expected = own.waiting.startable(&own.roster).pop_first();
                let found = own.waiting.next_match(&mut own.roster);
                assert_eq!(found.map(|own| own.0), expected.map(|own| own.1), "{seed}");
                if let Some((execution, agent)) = found {
                    own.assign(execution, agent, bench.now);
                    matches += 1;
                }
            }
        }
    }
    assert!(matches > 1000, "{matches}");
}
