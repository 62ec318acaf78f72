use model::MessageType;
use model::executor::Verdict::{Failed, Succeeded};

use crate::harness::*;
use crate::parts::*;

const OVERWRITE: &str = "TaskOverwriteDestFile='True'";

/// The source is in a variable, and the destination in a connection manager.
fn operate(disk: &Disk, operation: &str, from: &str, to: &str, more: &str) -> Ran {
    let data = format!(
        "<FileSystemData TaskOperationType='{operation}' TaskIsSourceVariable='True' \
         TaskSourcePath='User::From' TaskDestinationPath='{{To}}' {more} />"
    );
    let parts = [
        text("From", &format!(r"D:\Data\{from}")),
        manager("FILE", "To", &format!(r"D:\Data\{to}"), &[]),
        with_data("Microsoft.FileSystemTask", "F", &data, &[]),
    ];
    disk.run("", &parts)
}

fn disk() -> Disk {
    Disk::with(&["a", "In/a", "In/Sub/b", "Out/"])
}

#[test]
fn each_operation_does_what_it_does_on_windows() {
    const IN: &str = "In/Sub/b=In/Sub/b In/a=In/a";
    // Windows finds a file in any letter case, so there its name stays as the package wrote it.
    let copied = match cfg!(windows) {
        true => "{IN} Out/A=a a=a",
        false => "{IN} Out/a=a a=a",
    };
    for (operation, from, to, more, expected) in [
        ("CopyFile", "A", "out", "", copied),
        ("CopyFile", "a", r"out\New", "", "{IN} Out/New=a a=a"),
        (
            "CopyFile",
            "a",
            "in",
            OVERWRITE,
            "In/Sub/b=In/Sub/b In/a=a Out/ a=a",
        ),
        ("MoveFile", "a", r"Out\", "", "{IN} Out/a=a"),
        ("RenameFile", "a", r"Out\b", "", "{IN} Out/b=a"),
        ("RenameFile", "a", "A", "", "A=a {IN} Out/"),
        ("DeleteFile", "A", "", "", "{IN} Out/"),
        ("DeleteFile", "none", "", "", "{IN} Out/ a=a"),
        ("CreateDirectory", r"out\x\y", "", "", "{IN} Out/x/y/ a=a"),
        ("CreateDirectory", "in", "", OVERWRITE, "{IN} Out/ a=a"),
        (
            "CopyDirectory",
            "in",
            "out",
            "",
            "{IN} Out/Sub/b=In/Sub/b Out/a=In/a a=a",
        ),
        (
            "MoveDirectory",
            "in",
            "out",
            "",
            "Out/Sub/b=In/Sub/b Out/a=In/a a=a",
        ),
        (
            "MoveDirectory",
            r"in\sub",
            "New",
            "",
            "In/a=In/a New/b=In/Sub/b Out/ a=a",
        ),
        ("DeleteDirectory", "in", "", "", "Out/ a=a"),
        ("DeleteDirectoryContent", "in", "", "", "In/ Out/ a=a"),
    ] {
        let disk = disk();
        operate(&disk, operation, from, to, more).assert(Succeeded, "F");
        assert_eq!(
            disk.listing(),
            expected.replace("{IN}", IN),
            "{operation} {from} {to}"
        );
    }
}

#[test]
fn an_operation_that_fails_changes_nothing() {
    for (operation, from, to, more, cause) in [
        ("CopyFile", "a", "in", "", "OverwriteDestination is False"),
        ("CopyFile", "a", "A", OVERWRITE, "are one file"),
        ("CopyFile", "a", r"none\", "", "does not exist"),
        ("MoveFile", "a", "none", "", "does not exist"),
        ("MoveFile", "a", "in", "", "OverwriteDestination is False"),
        ("MoveFile", "in", "out", "", "the source is a folder"),
        (
            "RenameFile",
            "a",
            "out",
            OVERWRITE,
            "the destination is a folder",
        ),
        ("DeleteFile", "*.txt", "", "", "has a wildcard"),
        ("DeleteFile", r"none\a", "", "", "does not exist"),
        ("CreateDirectory", "in", "", "", "UseDirectoryIfExists"),
        ("CopyDirectory", "in", r"in\sub\deeper", "", "or inside it"),
        (
            "MoveDirectory",
            "in",
            "",
            "",
            "OverwriteDestination is False",
        ),
        ("DeleteDirectory", "none", "", "", "DeleteDirectory of"),
        ("DeleteDirectory", "a", "", "", "DeleteDirectory of"),
    ] {
        let disk = disk();
        let before = disk.listing();
        let ran = operate(&disk, operation, from, to, more);
        ran.assert(Failed, "F");
        ran.assert_says(MessageType::Error, cause);
        assert_eq!(disk.listing(), before, "{operation} {from} {to}");
    }
}

#[test]
fn a_read_only_file_is_kept_until_it_is_normal_again() {
    let disk = Disk::with(&["a"]);
    let set = |attributes| operate(&disk, "SetAttributes", "a", "", attributes);
    set("TaskFileAttributes='Archive, ReadOnly'").assert(Succeeded, "F");
    operate(&disk, "DeleteFile", "a", "", "").assert_says(MessageType::Error, "is read-only");
    set("").assert(Succeeded, "F");
    operate(&disk, "DeleteFile", "a", "", "").assert(Succeeded, "F");
    assert_eq!(disk.listing(), "");
}

#[test]
fn expressions_choose_the_operation_and_the_connection_manager() {
    let disk = disk();
    let data = "<FileSystemData TaskSourcePath='{One}' TaskDestinationPath='{One}' />";
    let chosen = [property("Operation", "2"), property("Source", r#""Two""#)];
    let parts = [
        manager("FILE", "One", r"D:\Data\a", &[]),
        manager(
            "FILE",
            "Two",
            "",
            &[property("ConnectionString", r#""D:\\Data\\In\\a""#)],
        ),
        with_data("Microsoft.FileSystemTask", "F", data, &chosen),
    ];
    disk.run("", &parts).assert(Succeeded, "F");
    assert_eq!(disk.listing(), "In/Sub/b=In/Sub/b Out/ a=a");
}

#[test]
#[cfg(unix)]
fn emptying_a_folder_does_not_follow_links() {
    let disk = Disk::with(&["Keep/a", "Out/"]);
    std::os::unix::fs::symlink(disk.at("Keep"), disk.at("Out/link")).unwrap();
    operate(&disk, "DeleteDirectoryContent", "Out", "", "").assert(Succeeded, "F");
    assert_eq!(disk.listing(), "Keep/a=Keep/a Out/");
}

#[test]
fn a_folder_of_many_files_is_copied_and_moved_whole() {
    let names: Vec<_> = (0..100).map(|n| format!("In/{}/{n}", n % 3)).collect();
    let disk = Disk::with(&names.iter().map(String::as_str).collect::<Vec<_>>());
    disk.write("Last/Old", "");
    operate(&disk, "CopyDirectory", "In", "Next", "").assert(Succeeded, "F");
    operate(&disk, "MoveDirectory", "Next", "Last", "").assert(Succeeded, "F");
    for name in &names {
        assert_eq!(disk.read(&name.replace("In", "Last")), *name);
    }
    assert_eq!(disk.listing().split(' ').count(), 201);
}
