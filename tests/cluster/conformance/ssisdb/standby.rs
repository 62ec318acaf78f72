//! A second master with a copy of the first one's certificates, and nothing else of its data.

use std::fs;

use client::{Api, Connection};
use master::Contact;
use model::Status;

use crate::conformance::rig::*;
use crate::dashboard::{fetch, metrics};
use crate::support::{Launch, Process, block_on, files_in};

pub const ACTIVE_PORT: &str = "SELECT property_value FROM catalog.master_properties WHERE property_name = 'MASTER_SERVICE_PORT'";

pub struct Standby {
    pub process: Process,
    pub contact: Contact,
    /// For workers: the first master and then this one.
    pub endpoints: String,
}

pub fn standby(rig: &Rig) -> Standby {
    standby_in(rig, "standby")
}

/// It reaches SSISDB by a link of its own.
pub fn standby_in(rig: &Rig, folder: &str) -> Standby {
    for file in files_in(&rig.site.path("master/certs")) {
        fs::copy(
            &file,
            rig.site
                .folder(&format!("{folder}/certs"))
                .join(file.file_name().unwrap()),
        )
        .unwrap();
    }
    let settings = [("SqlConnectionString", &*rig.server().master)];
    let process = rig
        .site
        .command(&format!("master --data {folder}"), &settings)
        .start();
    process.wait_to_say("stands by");
    process.wait_to_say("is ready");
    let contact = Contact::read(&rig.site.path(folder)).unwrap();
    Standby {
        endpoints: format!("{},{}", rig.contact.address, contact.address),
        process,
        contact,
    }
}

pub fn api_of(contact: &Contact) -> Api {
    Api::new(
        Connection::new(&contact.address, &contact.trust, None).unwrap(),
        &contact.token,
    )
}

#[test]
fn a_standby_is_healthy_and_not_ready() {
    let rig = Rig::ssisdb();
    let standby = standby(&rig);

    let calls = ["GET /healthz", "GET /readyz"];
    let probe = |contact| calls.map(|call| fetch(contact, call, &[], "").0);
    assert_eq!(probe(&rig.contact), [200, 200]);
    assert_eq!(probe(&standby.contact), [200, 503]);
    assert!(metrics(&standby.contact).ends_with("\nscaleout_ready 0\n"));
}

#[test]
fn a_standby_refuses_every_call_and_then_takes_over_what_runs_and_waits() {
    let mut rig = Rig::ssisdb();
    let standby = standby(&rig);
    let _worker = rig.worker(
        "a",
        &[
            ("MasterEndpoint", &standby.endpoints),
            ("MaxTaskCount", "2"),
        ],
    );
    let (open, first) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });
    let (pinned, second) = rig.run(Start {
        workers: &["a"],
        ..PUPPET
    });
    let waiting = rig.start(PUPPET);
    first.count(1..=3);
    rig.assert_lines(open, 3);
    assert!(block_on(api_of(&standby.contact).workers()).is_err());
    assert_eq!(rig.admin.value(ACTIVE_PORT), rig.port().to_string());

    rig.cluster.kill_master();
    first.count(4..=6);
    second.exit(0);

    rig.puppet(waiting, 1).exit(0);
    first.count(7..=9);
    first.exit(0);
    rig.cluster.api = api_of(&standby.contact);
    for id in [open, pinned, waiting] {
        rig.assert_status_at_end(id, 7);
        assert_eq!(rig.execution(id).attempts.len(), 1);
    }
    rig.assert_lines(open, 9);
    assert_eq!(rig.launches(), 3);
    assert!(
        standby
            .contact
            .address
            .ends_with(&format!(":{}", rig.admin.value(ACTIVE_PORT)))
    );
}

#[test]
fn a_master_that_has_lost_its_session_stands_by_and_takes_over_again_later() {
    let rig = Rig::ssisdb();
    let mut standby = standby(&rig);
    let _worker = rig.worker("a", &[("MasterEndpoint", &standby.endpoints)]);
    let (id, puppet) = rig.run(Start {
        retries: 1,
        ..PUPPET
    });

    rig.link().cut();
    puppet.count(1..=3);
    rig.assert_lines(id, 3);
    rig.link().restore();
    rig.master.wait_to_say("stands by");
    assert_eq!(
        rig.http("GET /api/v1/workers", |own| own
            .bearer_auth(&rig.contact.token))
            .0,
        503
    );

    standby.process.kill();
    puppet.count(4..=6);
    puppet.exit(0);

    rig.assert_status_at_end(id, 7);
    rig.assert_lines(id, 6);
    rig.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
}

#[test]
fn a_standby_accepts_a_certificate_that_the_first_master_renewed() {
    let mut rig = Rig::with(
        Catalog::Ssisdb,
        &[("WorkerCertificateLifetime", "00:00:20")],
    );
    let standby = standby(&rig);
    let worker = rig.worker("a", &[("MasterEndpoint", &standby.endpoints)]);
    let (id, puppet) = rig.run(PUPPET);
    let certificate = || fs::read(worker.data.join("certs/worker.pem")).unwrap();
    crate::support::wait_for_values("a renewal", 2, certificate);

    rig.cluster.kill_master();
    rig.cluster.api = api_of(&standby.contact);
    puppet.exit(0);
    rig.assert_status_at_end(id, 7);
    let (next, puppet) = rig.run(PUPPET);
    puppet.exit(0);
    rig.assert_status_at_end(next, 7);
}
