//! `Launcher` and `LauncherCommand`.

use std::fs;

use model::{MessageType, Status};

use crate::support::*;

#[test]
fn a_command_is_split_before_it_is_filled_in_and_meets_no_shell() {
    let cluster = Cluster::new();
    let folder = "Year end; $HOME 'x' {package}";
    cluster
        .command("deploy Puppet.dtsx --project Books --folder")
        .arg(folder)
        .finish()
        .exits(0);
    let command = r"printf '[%s]\n' id={execution_id} {attempt} {folder} {project}/{package} * {project_path}";
    let _worker = cluster.worker("a", &[("LauncherCommand", command)]);

    cluster
        .command("run")
        .arg(format!("{folder}/Books/Puppet.dtsx"))
        .finish()
        .exits(0);

    let id = cluster.first_execution();
    let mut lines = cluster.log(id).output();
    let project = lines.pop().unwrap();
    assert_eq!(
        lines,
        [
            &format!("[id={id}]"),
            "[1]",
            &format!("[{folder}]"),
            "[Books/Puppet.dtsx]",
            "[*]"
        ]
    );
    let deployed = package::build(&cluster.site.path("Puppet.dtsx")).unwrap();
    assert_eq!(
        fs::read(project.trim_matches(['[', ']'])).unwrap(),
        deployed.ispac
    );
}

#[test]
fn a_command_inherits_three_streams_and_none_of_the_guardians_signal_handling() {
    let cluster = Cluster::new();
    let command = r#"sh -c "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status""#;
    let _worker = cluster.worker("a", &[("LauncherCommand", command)]);

    cluster.ok(PUPPET);

    let lines = cluster.log(cluster.first_execution()).output();
    let mask = |line: &str| u64::from_str_radix(&line["SigBlk:\t".len()..], 16).unwrap();
    let broken_pipe = 1 << (rustix::process::Signal::PIPE.as_raw() - 1);
    assert_eq!(lines[..lines.len() - 2], ["0", "1", "2"]);
    assert_eq!((mask(&lines[3]), mask(&lines[4]) & broken_pipe), (0, 0));
}

#[test]
fn output_becomes_the_log_and_the_exit_code_the_status() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let (id, puppet) = cluster.run_puppet("");

    puppet.tell("echo careful >&2");
    cluster.wait_for_log(id, "careful");
    puppet.tell(r"printf 'caf\303\251\r\n\377\nno line end'");
    puppet.exit(7);

    cluster.assert_ends(id, Status::Failed, &["failed on a"]);
    let log = cluster.whole_log(id);
    let lines: Vec<_> = log
        .0
        .iter()
        .map(|line| (line.event.message_type, &*line.event.message))
        .collect();
    let expected = [
        (MessageType::Warning, "careful"),
        (MessageType::Information, "café"),
        (MessageType::Information, "\u{fffd}"),
        (MessageType::Information, "no line end"),
        (MessageType::Error, "The command exited with code 7."),
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_long_log_arrives_whole_and_in_order() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let (id, puppet) = cluster.run_puppet("");

    // More than one buffer of the worker's, and more than two pages of the command line's.
    puppet.count(1..=10_500);
    puppet.exit(0);

    assert!(cluster.whole_log(id).output() == numbered(1..=10_500));
    assert_eq!(cluster.ok(&format!("logs {id}")).lines().count(), 10_500);
}

#[test]
fn what_a_command_leaves_behind_ends_with_it() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[]);
    let (id, mut puppet) = cluster.run_puppet("");
    puppet.breed();

    puppet.exit(0);

    cluster.assert_ends(id, Status::Succeeded, &["succeeded on a"]);
    assert!(!puppet.is_alive());
}

#[test]
fn a_program_that_does_not_exist_fails_the_execution_by_name() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[("LauncherCommand", "./no-such-program {package}")]);

    assert_contains(
        &cluster.call(PUPPET).exits(1),
        "cannot start ./no-such-program: No such file or directory",
    );
}
