//! The logs that stay on the worker's host.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use model::Status;

use crate::support::*;

const EVERY_LEVEL: (&str, &str) = ("TaskLogLevel", "127");
const QUICK_HEARTBEAT: (&str, &str) = ("TaskHeartbeatInterval", "00:00:00.040");

#[test]
fn by_default_an_attempt_has_one_file_with_every_level_but_verbose() {
    let cluster = run_noisily(&[]);

    let tasks = cluster.site.path("a/tasks");
    assert_eq!(files_in(&tasks).len(), 1);
    assert_eq!(levels(&tasks), ["Audit", "Error", "Information", "Warning"]);
    assert_contains(&text(&tasks), "Tests/Puppet/Puppet.dtsx");
}

#[test]
fn task_log_level_is_a_mask() {
    let cluster = run_noisily(&[("TaskLogLevel", "10")]);

    assert_eq!(
        levels(&cluster.site.path("a/tasks")),
        ["Error", "Information"]
    );
}

#[test]
fn tasks_root_folder_is_where_they_go() {
    let cluster = run_noisily(&[("TasksRootFolder", "../kept")]);

    assert_contains(&text(&cluster.site.path("kept")), "Information plain");
    assert!(!cluster.site.path("a/tasks").exists());
}

#[test]
fn they_are_private_and_named_by_execution_even_after_their_folder_is_removed() {
    let cluster = Cluster::new();
    let worker = cluster.worker("a", &[]);
    let tasks = worker.data.join("tasks");
    fs::remove_dir(&tasks).unwrap();

    let (id, puppet) = cluster.run_puppet("");
    puppet.exit(0);

    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    let file = &files_in(&tasks)[0];
    assert_contains(file.to_str().unwrap(), &format!("tasks/{id}-1-"));
    assert_eq!(fs::metadata(file).unwrap().mode() & 0o077, 0);
}

#[test]
fn task_log_enabled_turns_them_off() {
    let cluster = run_noisily(&[("TaskLogEnabled", "False"), EVERY_LEVEL]);

    assert!(!cluster.site.path("a/tasks").exists());
}

#[test]
fn task_heartbeat_interval_paces_the_renewals() {
    let cluster = Cluster::new();
    let worker = cluster.worker("a", &[EVERY_LEVEL, QUICK_HEARTBEAT]);
    let _running = cluster.run_puppet("");

    let tasks = worker.data.join("tasks");
    wait_until("heartbeats", || {
        text(&tasks).matches("task heartbeat").count() >= 12
    });
    assert_eq!(levels(&tasks), ["Audit", "Verbose"]);
    assert_eq!(files_in(&tasks).len(), 1);
}

#[test]
fn task_log_segment_starts_new_files_and_loses_no_line() {
    let cluster = Cluster::new();
    let worker = cluster.worker(
        "a",
        &[("TaskLogSegment", "00:00:00.050"), ("TaskLogLevel", "2")],
    );
    let (id, puppet) = cluster.run_puppet("");

    let (tasks, mut lines) = (worker.data.join("tasks"), 0);
    wait_until("three files", || {
        lines += 1;
        puppet.count(lines..=lines);
        files_in(&tasks).len() >= 3
    });
    puppet.exit(0);

    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    let text = text(&tasks);
    let messages = text.lines().map(|line| line.splitn(3, ' ').last().unwrap());
    assert_eq!(messages.collect::<Vec<_>>(), numbered(1..=lines));
}

/// Has worker `a` write to both streams and fail. No setting here may thin the execution's own log.
fn run_noisily(settings: Settings) -> Cluster {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[settings, &[QUICK_HEARTBEAT]].concat());
    let (id, puppet) = cluster.run_puppet("");
    puppet.tell("echo plain; echo careful >&2");
    puppet.exit(3);
    cluster.assert_ends(id, Status::Failed, &["failed on a"]);
    assert_eq!(cluster.whole_log(id).output().len(), 3);
    cluster
}

fn text(tasks: &Path) -> String {
    files_in(tasks)
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect()
}

/// Those that occur, in alphabetical order.
fn levels(tasks: &Path) -> Vec<String> {
    let text = text(tasks);
    let mut levels: Vec<_> = text
        .lines()
        .filter_map(|line| Some(line.split(' ').nth(1)?.to_owned()))
        .collect();
    levels.sort();
    levels.dedup();
    levels
}
