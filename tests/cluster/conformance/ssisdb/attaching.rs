//! What a master checks when it starts, what it needs, and what it leaves alone.

use catalog::ssisdb::PSEUDO_WORKER;

use crate::conformance::rig::*;
use crate::support::{Cluster, Launch, Site, assert_contains};

/// What a master says as it refuses to start.
#[track_caller]
fn refusal(settings: &[(&str, &str)]) -> String {
    let site = Site::new();
    let output = site.command("master --data master", settings).finish();
    let said = output.stderr.clone();
    output.exits(2);
    said
}

#[test]
fn every_missing_procedure_and_parameter_is_named_at_the_start() {
    let Some(server) = Server::start_own() else {
        return;
    };
    server.controls().drop_procedure("internal.pull_task");
    server
        .controls()
        .rename_parameter("internal.update_task_status", "@ExpiredTime", "@Expiry");

    let said = refusal(&[("SqlConnectionString", &server.master)]);

    assert_contains(&said, "there is no procedure internal.pull_task");
    assert_contains(
        &said,
        "internal.update_task_status has no parameter @ExpiredTime",
    );
    assert_contains(&said, "unknown parameter @Expiry");
}

#[test]
fn a_login_without_ssis_admin_is_told_so() {
    let Some(server) = Server::start_own() else {
        return;
    };
    server.controls().remove_master_from_ssis_admin();

    assert_contains(
        &refusal(&[("SqlConnectionString", &server.master)]),
        "ssis_admin",
    );
}

#[test]
fn a_certificate_is_verified_unless_the_string_says_otherwise() {
    let server = Server::start();
    let site = Site::new();
    let other = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    site.write("other.pem", other.cert.pem());
    let distrustful = format!(
        "{};Encrypt=True;TrustServerCertificate=False;ServerCertificate=;TrustServerCertificateCA={}",
        server.master,
        site.path("other.pem").display()
    );

    assert_contains(
        &refusal(&[("SqlConnectionString", &distrustful)]),
        "is not trusted",
    );

    let trusting = format!("{distrustful};TrustServerCertificateCA=;TrustServerCertificate=True");
    let cluster = Cluster::empty(site, &[("SqlConnectionString", &trusting)]);
    assert!(cluster.state().properties.contains_key("LAST_ONLINE_TIME"));
}

#[cfg(feature = "kerberos")]
#[test]
fn a_master_that_has_only_a_name_logs_in_by_kerberos_and_runs_a_package() {
    use crate::support::{BUILTIN, SALES};
    testserver::realm::in_realm(|server| {
        let listener = format!("localhost,{}", server.port());
        assert_contains(&refusal(&[("SqlServerName", &listener)]), "kinit");
        testserver::realm::get_ticket();
        let admin = Admin::connect(&server.connection_string(testserver::SYSADMIN, "SSISDB"));
        let names = [
            ("SqlServerName", &*listener),
            ("InstanceName", r"localhost\NIGHT"),
        ];
        for (setting, succeeded) in names.into_iter().zip(["1", "2"]) {
            let cluster = Cluster::empty(Site::new(), &[setting]);
            let output = cluster.site.folder("output");
            let map = format!(
                r"C:\Sales\Input={SALES}/data;C:\Sales\Output={}",
                output.display()
            );
            let _worker = cluster.worker(succeeded, &[BUILTIN, ("PathMap", &map)]);
            cluster
                .call(&format!("deploy {SALES}/Sales.dtproj --folder F"))
                .exits(0);
            cluster.call("run F/Sales/CopyProducts.dtsx").exits(0);
            assert_eq!(
                admin.value("SELECT COUNT(*) FROM catalog.executions WHERE status = 7"),
                succeeded
            );
        }
    });
}

/// A build for Linux has Windows authentication only with Kerberos.
#[cfg(not(feature = "kerberos"))]
#[test]
fn a_server_or_instance_name_chooses_ssisdb_with_windows_authentication() {
    for setting in [
        ("SqlServerName", "127.0.0.1,1"),
        ("InstanceName", r"127.0.0.1\NIGHT,1"),
    ] {
        let said = refusal(&[setting]);
        for part in [
            "Windows authentication",
            "--features kerberos",
            "SqlConnectionString",
        ] {
            assert_contains(&said, part);
        }
    }
}

#[test]
fn what_ssisdb_refuses_to_a_sql_login_is_explained() {
    let Some(server) = Server::start_with_sql_login() else {
        return;
    };
    let rig = Rig::on(server);

    for words in [
        &format!("{RUN} --no-wait"),
        &format!("deploy Puppet.dtsx --folder {FOLDER}"),
    ] {
        rig.call(words).assert_refused("SQL login");
    }

    assert_eq!(
        rig.admin.value(&format!(
            "SELECT COUNT(*) FROM catalog.executions WHERE folder_name = N'{FOLDER}'"
        )),
        "0"
    );
}

#[test]
fn the_master_serves_no_t_sql_of_its_own() {
    let rig = Rig::ssisdb();

    assert!(!rig.site.path("master/sql-address").exists());
    rig.sql_command("SELECT 1")
        .finish()
        .assert_refused("SSISDB");
}

#[test]
fn the_pseudo_worker_is_put_back_with_its_tasks_when_it_is_disabled_or_deleted() {
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[]);
    let enabled = format!(
        "SELECT IsEnabled FROM catalog.worker_agents WHERE WorkerAgentId = '{PSEUDO_WORKER}'"
    );

    for verb in ["disable", "delete"] {
        let (id, puppet) = rig.run(PUPPET);
        rig.admin.run(&format!(
            "EXEC catalog.{verb}_worker_agent '{PSEUDO_WORKER}'"
        ));
        // The report is likely to reach the master before it has looked at the workers again.
        puppet.exit(0);

        rig.assert_status_at_end(id, 7);
        rig.wait_for_task(id, Stage::Succeeded, 1);
        assert_eq!(rig.admin.value(&enabled), "1");
    }
    assert!(
        rig.workers()
            .iter()
            .all(|worker| worker.id != PSEUDO_WORKER)
    );
}

#[test]
fn a_maintenance_window_is_put_back_with_the_pseudo_worker() {
    let rig = Rig::ssisdb();
    let stored =
        format!("SELECT Tags FROM catalog.worker_agents WHERE WorkerAgentId = '{PSEUDO_WORKER}'");
    rig.ok("maintenance --for 1h");
    let window = rig.admin.value(&stored);
    assert_contains(&window, "MAINTENANCE_UNTIL");

    rig.admin.run(&format!(
        "EXEC catalog.delete_worker_agent '{PSEUDO_WORKER}'"
    ));

    rig.admin.wait_for(&stored, &window);
}

#[test]
fn the_master_creates_no_object() {
    let mut server = Server::start();
    server.master = server.admin.clone();
    let objects = "SELECT object_id, name, type FROM sys.objects WHERE type IN ('U', 'V', 'P', 'FN', 'IF', 'TF', 'TR') ORDER BY object_id";
    let before = Admin::connect(&server.admin).rows(objects);
    let rig = Rig::on(server);
    let _worker = rig.sales_worker(&[]);

    let id = rig.submit(&format!(
        "run {FOLDER}/Sales/SplitOrders.dtsx --logging-level verbose --idempotency-key k"
    ));
    rig.whole_log(id);

    rig.assert_status_at_end(id, 7);
    assert!(!before.is_empty());
    assert_eq!(rig.admin.rows(objects), before);
}

#[test]
fn a_sensitive_override_that_ssisdb_cuts_short_fails_the_execution_before_it_runs() {
    let rig = Rig::ssisdb();
    let _worker = rig.worker("a", &[]);
    let prepare = &format!(
        r"EXEC catalog.set_execution_property_override_value @id, N'\Package.Description', N'{}', 1",
        "secret".repeat(6)
    );

    let id = rig.start(Start {
        prepare,
        retries: 1,
        ..PUPPET
    });

    rig.assert_status_at_end(id, 4);
    rig.wait_for_message(id, "may be cut short");
    assert_eq!(rig.launches(), 0);
}
