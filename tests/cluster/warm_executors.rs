//! Quick re-use: an executor serves one execution after another, and passes nothing on.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::{fs, thread};

use model::{ExecutionId, Status};
use rustix::process::Signal;

use crate::support::*;

const WITNESS: &str = "run Tests/Witness/Witness.dtsx";
const FOR_AN_HOUR: (&str, &str) = ("ExecutorTimeToLive", "01:00:00");

/// Leaves behind a process that has shed all that marks it as the package's.
const SCRIPT: &str = r#"case $1 in
orphan|hang) setsid env -i sh -c 'echo $$ > orphan.new; mv orphan.new orphan; exec sleep 600' < /dev/null > /dev/null 2>&1 &
  until [ -e orphan ]; do sleep 0.01; done;;
esac
echo $PPID VERSION $* $PWD >> runs
[ $1 = hang ] && sleep 600
[ $1 = fail ] && exit 1
cd /
echo changed
"#;

#[test]
fn one_process_serves_executions_in_turn_and_each_starts_afresh() {
    let (cluster, worker) = start(&[FOR_AN_HOUR]);

    let first = witness(&cluster, " --param Note=given");
    cluster
        .call(&format!("{WITNESS} --param Note=fail"))
        .exits(1);
    let second = witness(&cluster, "");

    assert_contains(&first, " v1 given fresh /");
    assert_eq!(second, first.replace("given", "none"));
    assert_eq!(worker.guardian().children(), [executor_in(&first)]);
    let logs = cluster.execution_ids().into_iter();
    let logs: Vec<_> = logs.map(|id| cluster.whole_log(id)).collect();
    assert_eq!(logs[0].0.len(), logs[2].0.len());
    assert!(logs.iter().all(|log| !log.text().contains("idle")));
}

#[test]
fn an_executor_that_leaves_a_process_is_killed_with_it_and_replaced() {
    let (cluster, worker) = start(&[FOR_AN_HOUR]);
    let used = executor_in(&witness(&cluster, ""));

    let line = witness(&cluster, " --param Note=orphan");

    assert!(line.starts_with(&format!("{} ", used.id())), "{line}");
    let orphan = format!("/proc/{}/cmdline", cluster.site.read("orphan").trim());
    assert_eq!(fs::read(orphan).unwrap_or_default(), b"");
    assert_replaced(&cluster, &worker, used);
}

#[test]
fn an_executor_that_was_given_a_secret_is_replaced() {
    let (cluster, worker) = start(&[FOR_AN_HOUR]);
    let used = executor_in(&witness(&cluster, ""));

    let line = witness(&cluster, " --param Password=hunter2");

    assert!(line.starts_with(&format!("{} ", used.id())), "{line}");
    assert_replaced(&cluster, &worker, used);
}

#[test]
fn an_executor_that_still_has_a_connection_is_replaced() {
    let storage = TcpListener::bind("127.0.0.1:0").unwrap();
    let (cluster, worker) = start(&[FOR_AN_HOUR]);
    let manager = format!(
        r#"<DTS:ConnectionManagers><DTS:ConnectionManager DTS:CreationName="AzureStorage" DTS:ObjectName="Lake">
           <DTS:ObjectData><AzureStorageConnectionManager
             ConnectionString="BlobEndpoint=http://{}/books;AccountName=books;AccountKey=a2V5" />
           </DTS:ObjectData></DTS:ConnectionManager></DTS:ConnectionManagers><DTS:Executables>
           <DTS:Executable DTS:ObjectName="Fetch" DTS:ExecutableType="CopyFromBlobTask">
           <DTS:ObjectData><Data ConnectionId="Lake" BlobContainer="box" LocalDirectory="{}" /></DTS:ObjectData>
           </DTS:Executable>"#,
        storage.local_addr().unwrap(),
        cluster.site.folder("fetched").display(),
    );
    let text = package(&[]).replace("<DTS:Executables>", &manager);
    cluster.site.write("Fetch.dtsx", text);
    cluster.ok("deploy Fetch.dtsx --folder Tests");
    let server = thread::spawn(move || {
        let mut client = BufReader::new(storage.accept().unwrap().0);
        let mut request = (&mut client).lines().map(Result::unwrap);
        assert!(request.any(|line| line.is_empty()));
        let refusal = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n";
        client.get_mut().write_all(refusal).unwrap();
        client.read(&mut [0]).unwrap_or(0)
    });

    cluster.call("run Tests/Fetch/Fetch.dtsx").exits(1);

    assert_contains(&cluster.whole_log(cluster.first_execution()).text(), "403");
    wait_until("the connection to close", || server.is_finished());
    assert_eq!(server.join().unwrap(), 0);
    assert_contains(&spares(&worker, 1)[0].read("cmdline"), "--warm");
}

#[test]
fn a_stop_kills_a_used_executor_and_its_whole_tree() {
    let (cluster, _worker) = start(&[FOR_AN_HOUR]);
    let (id, tree) = hang_in_a_used_executor(&cluster);

    cluster.ok(&format!("stop {id}"));

    cluster.assert_ends(id, Status::Canceled, &["stopped on a"]);
    assert!(!tree.iter().any(|own| own.is_alive()));
}

#[test]
fn a_killed_worker_takes_a_used_executor_and_its_whole_tree_along() {
    let (cluster, mut worker) = start(&[FOR_AN_HOUR]);
    let (_, tree) = hang_in_a_used_executor(&cluster);

    worker.process.kill();

    tree.into_iter().for_each(Watched::wait_to_die);
}

#[test]
fn an_executor_serves_only_its_version_and_the_oldest_makes_room() {
    let (cluster, worker) = start(&[FOR_AN_HOUR, ("MaxTaskCount", "2")]);

    let executors = ["v2", "v3", "v4"].map(|version| {
        deploy_witness(&cluster, version);
        let line = witness(&cluster, "");
        assert_contains(&line, &format!(" {version} none fresh"));
        executor_in(&line)
    });

    executors[0].wait_to_die();
    assert!(executors[1].is_alive() && executors[2].is_alive());
    spares(&worker, 2);
}

#[test]
fn a_runtimes_warm_executors_end_when_it_stops() {
    let cluster = Cluster::start(Site::new(), &[("LocalNodes", "true")]);
    cluster.ok("runtimes create etl --start-on-demand --time-to-live 1h");
    deploy_witness(&cluster, "v1");
    let executor = executor_in(&witness(&cluster, " --runtime etl"));
    assert_eq!(executor_in(&witness(&cluster, " --runtime etl")), executor);

    cluster.ok("runtimes stop etl");

    executor.wait_to_die();
}

#[test]
fn a_warm_executor_ends_with_its_time_to_live_and_its_death_costs_no_execution() {
    let (cluster, worker) = start(&[("ExecutorTimeToLive", "00:00:03")]);
    let run = || {
        cluster.ok(PUPPET);
        spares(&worker, 1)[0]
    };

    let killed = run();
    killed.signal(Signal::KILL);
    killed.wait_to_die();

    run().wait_to_die();
}

fn start(settings: Settings) -> (Cluster, Worker) {
    let cluster = Cluster::new();
    let worker = cluster.worker("a", &[&[BUILTIN], settings].concat());
    deploy_witness(&cluster, "v1");
    (cluster, worker)
}

/// It appends to `runs` its executor's process id, its version, its parameter, its variable and its
/// working folder, and then changes the variable.
fn deploy_witness(cluster: &Cluster, version: &str) {
    let script = SCRIPT.replace("VERSION", version);
    cluster.site.write("witness.sh", script);
    let task = format!(
        r#"<DTS:Executable DTS:ObjectName="{version}" DTS:ExecutableType="Microsoft.ExecuteProcess">
             <DTS:PropertyExpression DTS:Name="Arguments">"witness.sh " + @[$Package::Note] + " " + @[User::State]</DTS:PropertyExpression>
             <DTS:ObjectData><ExecuteProcessData Executable="sh" StandardOutputVariable="User::State" /></DTS:ObjectData>
           </DTS:Executable></DTS:Executables>"#
    );
    let variables = r#"<DTS:Variables><DTS:Variable DTS:Namespace="User" DTS:ObjectName="State">
        <DTS:VariableValue DTS:DataType="8">fresh</DTS:VariableValue></DTS:Variable></DTS:Variables><DTS:Executables>"#;
    let text = package(&[])
        .replace("</DTS:Executables>", &task)
        .replace("<DTS:Executables>", variables);
    cluster.site.write("Witness.dtsx", text);
    cluster.ok("deploy Witness.dtsx --folder Tests");
}

/// Runs it, and returns its line.
fn witness(cluster: &Cluster, options: &str) -> String {
    cluster.ok(&format!("{WITNESS}{options}"));
    cluster.site.read("runs").lines().last().unwrap().to_owned()
}

#[track_caller]
fn executor_in(line: &str) -> Watched {
    Watched::new(line.split(' ').next().unwrap().parse().unwrap())
}

fn spares(worker: &Worker, count: usize) -> Vec<Watched> {
    wait_for("warm executors", || {
        Some(worker.guardian().children()).filter(|own| own.len() == count)
    })
}

#[track_caller]
fn assert_replaced(cluster: &Cluster, worker: &Worker, used: Watched) {
    assert!(!used.is_alive());
    let spare = spares(worker, 1)[0];
    assert_eq!(executor_in(&witness(cluster, "")), spare);
}

/// Returns the executor, its descendants and an orphan.
fn hang_in_a_used_executor(cluster: &Cluster) -> (ExecutionId, Vec<Watched>) {
    let executor = executor_in(&witness(cluster, ""));
    let id = cluster.submit(&format!("{WITNESS} --param Note=hang"));
    let begun = format!("{} v1 hang", executor.id());
    wait_until("it to hang", || cluster.site.read("runs").contains(&begun));
    let orphan = Watched::new(cluster.site.read("orphan").trim().parse().unwrap());
    let tree = [vec![executor, orphan], executor.descendants()];
    (id, tree.concat())
}
