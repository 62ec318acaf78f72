use model::MessageType;
use model::executor::Verdict::{Failed, Succeeded};

use crate::harness::*;
use crate::parts::*;

#[test]
fn each_run_adds_the_selected_events_to_the_text_file() {
    let parts = [
        log_provider("TextFile", "run.log"),
        logging(1, "2,7,OnError,12,OnPreExecute"),
        task_with("Quiet", "", "1", logging(2, "")),
        task_with("Own", "", "1", logging(1, "1,13,OnPostExecute")),
        bad("B", ""),
        link("Quiet", "Own", "") + &link("Own", "B", ""),
    ];
    let disk = Disk::with(&[]);
    for _ in 0..2 {
        disk.run("", &parts).assert(Failed, "B Own Quiet");
    }
    let log = disk.read("run.log");
    let rows = log.lines().map(|line| {
        let cells: Vec<_> = line.splitn(11, ',').collect();
        [0, 3, 8, 10].map(|column| cells[column]).join("|")
    });
    let one_run = [
        "PackageStart|Nightly|0|Beginning of package execution.",
        "OnPreExecute|Nightly|0|(null)",
        "OnPostExecute||0|(null)",
        "OnPreExecute|B|0|(null)",
        "OnError|B|0|the expression failed: division by zero",
        "OnError|Nightly|0|the expression failed: division by zero",
        "PackageEnd|Nightly|1|End of package execution.",
    ];
    let expected = [
        &["#Fields: event|source|datacode|message"][..],
        &one_run,
        &one_run,
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected.concat());
}

#[test]
fn a_log_that_cannot_be_opened_fails_the_package_before_any_task() {
    let parts = [
        log_provider("TextFile", r"none\run.log"),
        logging(1, ""),
        good("A"),
    ];
    let ran = Disk::with(&[]).run("", &parts);
    ran.assert(Failed, "");
    ran.assert_says(
        MessageType::Error,
        "the log provider \"Text\" failed: cannot open",
    );
}

#[test]
fn what_cannot_be_logged_is_refused_or_pointed_out() {
    let with = |class, mode| {
        let parts = [
            log_provider(class, "log"),
            logging(mode, "1,18,OnPipelineRowsSent"),
        ];
        Disk::with(&[]).run("", &parts)
    };
    with("EventLog", 1).assert_declined(&["Microsoft.LogProviderEventLog is not supported"]);
    with("EventLog", 2).assert(Succeeded, "");
    with("TextFile", 1).assert_says(MessageType::Warning, "no OnPipelineRowsSent entries");
}

#[test]
fn a_single_package_brings_the_projects_manager_that_only_its_log_names() {
    let disk = Disk::with(&[]);
    let whole = log_provider("TextFile", "run.log");
    let (manager, provider) = whole.split_once("</ConnectionManagers>").unwrap();
    disk.write("Log.conmgr", &manager.replace("<ConnectionManagers>", ""));
    let provider = provider.replace('\'', "\"");
    disk.write("A.dtsx", &package("", &[provider, logging(1, "")]));
    (disk.launch().project(&disk.at("A.dtsx"), "A.dtsx")).assert(Succeeded, "");
    assert!(disk.read("run.log").contains("PackageEnd"));
}
