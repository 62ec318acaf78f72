use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use crate::flat_file::{StagedFile, WriteMode};

fn stage(path: &Path, mode: WriteMode) -> StagedFile {
    let file = StagedFile::create(path, mode).unwrap();
    file.write(b"new").unwrap();
    file
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_file_changes_only_when_it_is_published() {
    for (mode, published) in [(WriteMode::Overwrite, "new"), (WriteMode::Append, "oldnew")] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        fs::write(&path, "old").unwrap();
        drop(stage(&path, mode));
        let file = stage(&path, mode);
        assert_eq!(text(&path), "old");
        StagedFile::publish_all(&mut [file]).unwrap();
        assert_eq!(text(&path), published);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn what_a_killed_run_left_is_taken_over_and_a_live_run_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(folder.path().join(".out.csv.partial"), "left over").unwrap();
    let file = stage(&path, WriteMode::Append);
    let second = StagedFile::create(&path, WriteMode::Overwrite).err();
    assert_eq!(second.unwrap().kind(), ErrorKind::ResourceBusy);
    StagedFile::publish_all(&mut [file]).unwrap();
    assert_eq!(text(&path), "new");
}

#[test]
fn nothing_is_appended_if_another_file_cannot_be_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [log, blocked] = ["log", "blocked"].map(|name| folder.path().join(name));
    fs::write(&log, "old").unwrap();
    let mut files = [
        stage(&log, WriteMode::Append),
        stage(&blocked, WriteMode::Overwrite),
    ];
    fs::create_dir(&blocked).unwrap();
    assert_eq!(StagedFile::publish_all(&mut files).unwrap_err().0, 1);
    assert_eq!(text(&log), "old");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_a_private_file_stays_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    StagedFile::publish_all(&mut [stage(&link, WriteMode::Overwrite)]).unwrap();
    assert_eq!(text(&real), "new");
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn an_append_never_writes_to_the_file_that_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    fs::write(folder.path().join(".out.csv.partial"), "oldne").unwrap();
    let original = File::open(&path).unwrap();
    StagedFile::publish_all(&mut [stage(&path, WriteMode::Append)]).unwrap();
    assert_eq!(std::io::read_to_string(original).unwrap(), "old");
    assert_eq!(text(&path), "oldnew");
}

#[test]
fn no_file_is_published_if_one_to_append_to_has_changed() {
    let cases = [
        (Some("old"), Some("old and more")),
        (Some("old"), Some("odd")),
        (Some("old"), None),
        (None, Some("other")),
    ];
    for (before, after) in cases {
        let folder = tempfile::tempdir().unwrap();
        let [report, log] = ["report", "log"].map(|name| folder.path().join(name));
        if let Some(before) = before {
            fs::write(&log, before).unwrap();
            let file = File::options().write(true).open(&log).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let mut files = [
            stage(&report, WriteMode::Overwrite),
            stage(&log, WriteMode::Append),
        ];
        match after {
            Some(after) => fs::write(&log, after).unwrap(),
            None => fs::remove_file(&log).unwrap(),
        }
        let (index, error) = StagedFile::publish_all(&mut files).unwrap_err();
        assert!(error.to_string().contains("another program changed it"));
        assert_eq!((index, report.exists()), (1, false));
        assert_eq!(fs::read_to_string(&log).ok().as_deref(), after);
    }
}

#[test]
fn a_file_that_is_flushed_as_it_grows_is_unlocked_when_dropped_and_whole_when_published() {
    let folder = tempfile::tempdir().unwrap();
    let (path, piece) = (folder.path().join("out.csv"), vec![b'x'; 17 << 20]);
    let large = || {
        let file = stage(&path, WriteMode::Overwrite);
        file.write(&piece).unwrap();
        file
    };
    drop(large());
    StagedFile::publish_all(&mut [large()]).unwrap();
    assert!(fs::read(&path).unwrap() == [b"new", &piece[..]].concat());
}
