//! Runtimes with local nodes and with hosts.

use std::fs;

use model::Status;
use model::api::{Runtime, RuntimeState};
use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

const LOCAL: (&str, &str) = ("LocalNodes", "true");
const AZURE: &str = "/subscriptions/s/resourcegroups/g/providers/microsoft.datafactory/factories/f/integrationruntimes";

/// Its nodes run the puppet.
fn cluster_with(definition: &str) -> Cluster {
    let site = Site::new();
    site.write("master/WorkerSettings.config", format!(
        "<settings><Launcher>command</Launcher><LauncherCommand>{}</LauncherCommand></settings>",
        launcher_command(&site)
    ));
    let cluster = Cluster::start(site, &[LOCAL]);
    cluster.ok(&format!("runtimes create etl {definition}"));
    cluster
}

impl Cluster {
    fn runtime(&self) -> Runtime {
        block_on(self.api.runtime("etl")).unwrap()
    }

    #[track_caller]
    fn wait_for_runtime(&self, state: RuntimeState, online: usize) {
        wait_until(
            &format!("the runtime to be {state} with {online} node(s)"),
            || {
                let runtime = self.runtime();
                runtime.state == state
                    && runtime.nodes.iter().filter(|own| own.online).count() == online
            },
        );
    }
}

#[test]
fn a_stop_lets_packages_finish_and_keeps_new_ones_for_the_next_start() {
    let cluster = cluster_with("--nodes 2");
    let _outsider = cluster.worker("outsider", &[]);
    for _ in 0..2 {
        assert_eq!(cluster.ok("runtimes start etl"), "Runtime etl is started.");
    }
    let nodes = cluster.master.watch().children();
    assert_eq!(nodes.len(), 2);
    let deletion = cluster.call("workers delete etl-1");
    deletion.assert_refused("stop or shrink the runtime");
    let (first, running) = cluster.run_puppet(" --runtime ETL --worker etl-0");

    cluster.ok("runtimes stop etl --no-wait");
    let second = cluster.submit(&format!("{PUPPET} --runtime etl"));
    cluster.wait_for_runtime(RuntimeState::Stopping, 1);
    cluster.wait_for_reason(second, "outsider", "not in the runtime etl");
    cluster.call("runtimes stop etl --timeout 1ms").exits(1);
    cluster
        .call("runtimes delete etl")
        .assert_refused("stop it before");
    running.exit(0);

    assert_eq!(cluster.ok("runtimes stop etl"), "Runtime etl is stopped.");
    cluster.assert_ends(first, Status::Succeeded, &["succeeded on etl-0"]);
    nodes.into_iter().for_each(Watched::wait_to_die);
    assert_eq!(cluster.status(second), Status::Pending);
    assert!(cluster.runtime().node_hours > 0.0);

    cluster.ok("runtimes set etl --nodes 1");
    cluster.ok("runtimes start etl");
    let running = cluster.puppet(second, 1);
    cluster.ok("runtimes stop etl --force");
    cluster.assert_ends(second, Status::Canceled, &["stopped on etl-0"]);
    assert!(!running.is_alive());

    cluster.ok("runtimes delete etl");
    assert_eq!(cluster.workers().len(), 1);
    assert!(!cluster.site.path("master/runtimes/etl").exists());
    assert!(!cluster.ok("tokens").contains("etl-"));
    assert_contains(&cluster.ok("audit"), "stop runtime etl by force");
}

#[test]
fn neither_a_crash_nor_a_shutdown_of_the_master_ends_a_package_or_an_order() {
    let mut cluster = cluster_with("--nodes 1");
    cluster.ok("runtimes start etl");
    let (id, running) = cluster.run_puppet(" --runtime etl");

    cluster.master.signal(Signal::TERM);
    cluster.master.finish().exits(0);
    cluster.kill_master();
    cluster.restart_master(&[LOCAL]);
    running.exit(0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on etl-0"]);

    let (id, running) = cluster.run_puppet(" --runtime etl");
    cluster.ok("runtimes stop etl --no-wait");
    cluster.kill_master();
    cluster.restart_master(&[LOCAL]);
    cluster.wait_for_runtime(RuntimeState::Stopping, 1);
    running.exit(0);
    cluster.wait_for_runtime(RuntimeState::Stopped, 0);
    cluster.assert_ends(id, Status::Succeeded, &["succeeded on etl-0"]);
}

#[test]
fn it_starts_for_work_grows_to_its_limit_and_stops_when_idle() {
    let cluster = cluster_with("--start-on-demand --max-nodes 2 --executions-per-node 1 --idle 1s");

    let [first, second] = [(); 2].map(|()| cluster.run_puppet(" --runtime etl"));
    let third = cluster.submit(&format!("{PUPPET} --runtime etl"));

    cluster.wait_for_reason(third, "etl-1", "every slot is taken");
    cluster.wait_for_runtime(RuntimeState::Started, 2);
    first.1.exit(0);
    cluster.puppet(third, 1).exit(0);
    second.1.exit(0);
    cluster.wait_for_runtime(RuntimeState::Stopped, 0);
    assert_eq!(cluster.runtime().changed_by, "its idle time");
    assert_eq!(cluster.launches(), 3);
}

#[test]
fn a_schedule_starts_it_and_a_node_that_dies_is_replaced() {
    let cluster = cluster_with("--nodes 1");
    let mut set = cluster.command("runtimes set etl --start-schedule");
    set.arg("* * * * * *").finish().exits(0);
    cluster.wait_for_runtime(RuntimeState::Started, 1);

    let node = cluster.master.watch().children()[0];
    node.signal(Signal::KILL);
    node.wait_to_die();

    let (id, running) = cluster.run_puppet(" --runtime etl --retries 1");
    running.exit(0);
    wait_until("its end", || cluster.status(id) == Status::Succeeded);
    assert_eq!(cluster.workers().len(), 1);
}

#[test]
fn a_host_joined_by_hand_works_only_while_its_runtime_is_started() {
    let cluster = Cluster::new();
    let _host = cluster.worker("host", &[]);
    cluster.ok("runtimes create etl --provider hosts");
    let mut start = cluster.command("runtimes start etl").start();
    start.wait_to_say("no worker has the tag runtime:etl");
    cluster.ok("workers set host --tags runtime:etl");
    assert_contains(&start.finish().exits(0), "is started");
    cluster.ok("runtimes stop etl");
    cluster.wait_for_worker("host", |own| !own.enabled);
    cluster.ok("options set Tests/Puppet/Puppet.dtsx RUNTIME etl");
    let id = cluster.submit(PUPPET);
    cluster.wait_for_reason(id, "host", "its runtime is stopped");

    cluster.ok("runtimes start etl");
    cluster.puppet(id, 1).exit(0);
    cluster.ok("runtimes stop etl");

    cluster.assert_ends(id, Status::Succeeded, &["succeeded on host"]);
    cluster.wait_for_worker("host", |own| own.online && !own.enabled);
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cure() {
    let cluster = Cluster::new();
    for (words, reason) in [
        ("a", "which can read its keys"),
        ("a --provider kubernetes --workload a/b", "set Kubeconfig"),
        ("a --provider kubernetes --workload b", "NAMESPACE/NAME"),
        ("a --provider hosts --nodes 2", "MaxTaskCount"),
        (
            "a --provider hosts --start-schedule soon",
            "not a cron schedule",
        ),
        ("a --nodes 3 --max-nodes 2", "from 3 to 200"),
        ("../a", "cannot be a runtime's name"),
    ] {
        cluster
            .call(&format!("runtimes create {words}"))
            .assert_refused(reason);
    }
    cluster
        .call(&format!("{PUPPET} --runtime a"))
        .assert_refused("there is no runtime a");
    assert_eq!(cluster.ok("runtimes --json"), "[]");
}

#[test]
fn a_node_that_cannot_start_says_where_its_log_is_and_is_tried_again() {
    let cluster = cluster_with("--nodes 1");
    cluster.site.write(
        "master/WorkerSettings.config",
        "<settings><Launcher>nothing</Launcher></settings>",
    );

    cluster.ok("runtimes start etl --no-wait");

    assert_contains(
        &wait_for("a problem", || cluster.runtime().problem),
        "see its log",
    );
    assert_contains(
        &cluster.site.read("master/runtimes/etl/0/logs/node.log"),
        "Launcher",
    );
    cluster
        .call("runtimes set etl --core-count 1")
        .assert_refused("stop it before");
    fs::remove_file(cluster.site.path("master/WorkerSettings.config")).unwrap();
    cluster.wait_for_runtime(RuntimeState::Started, 1);
}

#[test]
fn azures_calls_keep_what_they_cannot_say_and_check_the_role() {
    let cluster = cluster_with("--idle 1h --time-to-live 90s");
    let (admin, reader) = (&cluster.contact.token, &cluster.token("reader"));
    let call = |method: &str, path: &str, token: &str, body| {
        let call = format!("{method} {AZURE}/etl{path}?api-version=2018-06-01");
        cluster.http(&call, |own| own.bearer_auth(token).json(&body))
    };
    let before = cluster.runtime();

    let (_, resource) = call("GET", "", reader, json!({}));
    assert_eq!(resource["properties"]["state"], "Stopped");
    assert_eq!(call("PUT", "", admin, resource.clone()).0, 200);
    assert_eq!(cluster.runtime(), before);

    let scripted = json!({"properties": {"typeProperties": {"ssisProperties": {"customSetupScriptProperties": {}}}}});
    for (method, path, token, body, status) in [
        ("GET", "", "wrong", json!({}), 401),
        ("POST", "/start", reader, json!({}), 403),
        ("PUT", "", reader, resource, 403),
        (
            "PUT",
            "",
            admin,
            json!({"properties": {"type": "SelfHosted"}}),
            400,
        ),
        ("PUT", "", admin, scripted, 400),
        ("POST", "/listAuthKeys", admin, json!({}), 404),
    ] {
        let (answered, refusal) = call(method, path, token, body);
        assert_eq!(answered, status, "{method} {path}: {refusal}");
        assert!(refusal["error"]["message"].is_string(), "{refusal}");
    }
    assert_eq!(cluster.runtime(), before);
}

#[test]
fn a_core_count_bounds_the_tasks_that_run_at_once() {
    let cluster = Cluster::start(Site::new(), &[LOCAL]);
    cluster.ok("runtimes create etl --start-on-demand --core-count 1");
    let script = "echo + >> steps\nuntil [ $(grep -c + steps) -ge 3 ]; do sleep 0.1; done\nsleep 0.1\necho - >> steps\n";
    cluster.site.write("step.sh", script);
    let data = r#"ExecuteProcess"><DTS:ObjectData><ExecuteProcessData Executable="sh" Arguments="step.sh" /></DTS:ObjectData></DTS:Executable>"#;
    let text = package(&["Microsoft.ExecuteProcess"; 6]).replace(r#"ExecuteProcess" />"#, data);
    cluster.site.write("Wide.dtsx", text);
    cluster.ok("deploy Wide.dtsx --folder Tests");

    cluster.ok("run Tests/Wide/Wide.dtsx --runtime etl");

    let steps = cluster.site.read("steps");
    let running = steps.lines().scan(0, |count, line| {
        *count += if line == "+" { 1 } else { -1 };
        Some(*count)
    });
    assert_eq!(running.max(), Some(3), "{steps}");
}
