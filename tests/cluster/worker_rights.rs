//! What a worker's certificate lets it ask for. The tests make a worker's calls themselves.

use std::sync::Arc;
use std::time::Duration;

use client::{CallError, Connection};
use model::wire::*;
use model::{AgentId, BootId, HoldPolicy, Outcome, Status};
use trust::{Identity, JoinToken, WorkerKey};

use crate::support::*;

struct Caller {
    name: &'static str,
    agent: AgentId,
    connection: Connection,
    sequence: u64,
}

impl Caller {
    fn join(cluster: &Cluster, name: &'static str) -> Self {
        let agent = format!("00000000-0000-4000-8000-00000000000{name}")
            .parse()
            .unwrap();
        let token: JoinToken = cluster.token("worker").parse().unwrap();
        let key = WorkerKey::open_or_create(&cluster.site.path(&format!("{name}.key")));
        let request = JoinRequest {
            agent,
            signing_request: key.unwrap().signing_request().unwrap(),
        };
        let anyone = Connection::new(&cluster.contact.address, &cluster.contact.trust, None);
        let reply = block_on(anyone.unwrap().join(&token.secret, &request)).unwrap();
        let connection = connect(cluster, name, &reply.certificate);
        let mut caller = Self {
            name,
            agent,
            connection,
            sequence: 0,
        };
        caller.sync(0, Vec::new()).unwrap();
        cluster.ok(&format!("workers enable {name}"));
        caller
    }

    fn sync(&mut self, free_slots: u32, held: Vec<Held>) -> Result<SyncReply, CallError> {
        self.sequence += 1;
        let hour = Duration::from_hours(1);
        let profile = Profile {
            name: self.name.to_owned(),
            description: String::new(),
            machine_name: String::new(),
            user_account: String::new(),
            max_task_count: 1,
            tags: None,
            holds: HoldPolicy {
                lease: hour,
                tolerance: hour,
            },
            log_retry_timeout: hour,
        };
        block_on(self.connection.sync(&SyncRequest {
            id: RequestId {
                agent: self.agent,
                boot: BootId {
                    lineage: 1,
                    number: 1,
                },
                sequence: self.sequence,
            },
            profile: Arc::new(profile),
            load: Load::default(),
            heartbeat: true,
            free_slots,
            limit: None,
            held,
            extension_left: Duration::ZERO,
            wait: Duration::ZERO,
        }))
    }
}

#[test]
fn a_worker_has_no_part_in_an_attempt_that_it_does_not_hold() {
    let cluster = Cluster::new();
    let [mut a, mut b] = ["a", "b"].map(|name| Caller::join(&cluster, name));
    let id = cluster.submit(&format!("{PUPPET} --param Password=secret"));
    let Assignment { attempt, work, .. } = wait_for("an assignment", || {
        a.sync(1, Vec::new()).unwrap().assignments.pop()
    });
    let held = |state| vec![Held { attempt, state }];
    let ended = |outcome| held(HeldState::Ended(Report::without_events(outcome)));
    let record = |reason: &str| {
        let entry = LogEntry::Lost {
            reason: reason.to_owned(),
        };
        [LogRecord {
            attempt,
            sequence: 1,
            entry,
        }
        .into()]
    };

    assert_refused(
        block_on(b.connection.project(work.version)),
        "holds no execution",
    );
    let reply = b.sync(1, held(HeldState::Active)).unwrap();
    assert_eq!((reply.assignments, reply.renewed), (vec![], vec![]));
    b.sync(0, ended(Outcome::Failed)).unwrap();
    block_on(b.connection.append_log(&record("by the other"))).unwrap();
    b.agent = a.agent;
    assert_refused(
        b.sync(1, ended(Outcome::Failed)),
        "this certificate stands for worker",
    );

    block_on(a.connection.project(work.version)).unwrap();
    block_on(a.connection.append_log(&record("by its holder"))).unwrap();
    a.sync(0, ended(Outcome::Succeeded)).unwrap();
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    let log = cluster.log(id);
    assert_eq!(
        (log.lost("by its holder"), log.lost("by the other")),
        (1, 0)
    );
    assert!(!log.text().contains("failed"), "{}", log.text());
    assert_refused(
        block_on(a.connection.project(work.version)),
        "holds no execution",
    );
}

#[test]
fn a_lost_renewal_can_be_asked_for_again_and_deletion_revokes_old_and_new() {
    let mut cluster = Cluster::new();
    let mut a = Caller::join(&cluster, "a");
    assert_eq!(block_on(a.connection.renew()).unwrap().certificate, None);
    cluster.kill_master();
    cluster.restart_master(&[("WorkerCertificateLifetime", "01:00:00")]);

    let renew = || block_on(a.connection.renew()).ok()?.certificate;
    let renewed = wait_for("a renewal", renew);
    assert_eq!(renew().as_ref(), Some(&renewed));
    a.sync(0, Vec::new()).unwrap();
    let new = connect(&cluster, "a", &renewed);
    assert_eq!(block_on(new.standing()).unwrap().agent, Some(a.agent));

    // Both have a connection open.
    cluster.ok("workers delete a");
    for connection in [&a.connection, &new] {
        assert_refused(block_on(connection.renew()), "has been revoked");
        assert_refused(block_on(connection.append_log(&[])), "has been revoked");
    }
    assert_refused(a.sync(1, Vec::new()), "has been revoked");
}

#[test]
fn another_protocol_version_is_named_to_the_worker_and_in_the_masters_log() {
    let cluster = Cluster::new();
    let call_as =
        |version: u32| cluster.http(&format!("POST /worker/v{version}/sync"), |call| call);

    for (version, cure) in [
        (PROTOCOL + 1, "upgrade the master"),
        (PROTOCOL - 1, "upgrade the worker"),
    ] {
        let (status, answer) = call_as(version);
        assert_eq!(status, 400);
        assert_contains(answer["error"].as_str().unwrap(), cure);
    }
    cluster
        .master
        .wait_to_say(&format!("speaks protocol version {}", PROTOCOL + 1));
    assert_eq!(call_as(PROTOCOL).0, 401);
}

fn connect(cluster: &Cluster, name: &str, certificate: &str) -> Connection {
    let file = |extension| cluster.site.path(&format!("{name}.{extension}"));
    std::fs::write(file("pem"), certificate).unwrap();
    let identity = Identity::load(&file("pem"), &file("key")).unwrap();
    Connection::new(
        &cluster.contact.address,
        &cluster.contact.trust,
        Some(&identity),
    )
    .unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(answer: Result<T, CallError>, reason: &str) {
    assert_contains(&answer.unwrap_err().to_string(), reason);
}
