use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempDir;

use crate::flat_file::{Spares, StagedFile, WriteMode};

/// A loop that appends to a file which is long enough for a spare.
struct Appending {
    spares: Arc<Spares>,
    folder: TempDir,
    path: PathBuf,
    expected: String,
}

impl Appending {
    fn new() -> Self {
        let (folder, expected) = (tempfile::tempdir().unwrap(), "old\n".repeat(100_000));
        let path = folder.path().join("out.csv");
        fs::write(&path, &expected).unwrap();
        Self {
            spares: Arc::default(),
            folder,
            path,
            expected,
        }
    }

    fn stage(&self, rows: &str) -> StagedFile {
        let spares = Some(self.spares.clone());
        let file = StagedFile::create_in_loop(&self.path, WriteMode::Append, spares).unwrap();
        file.write(rows.as_bytes()).unwrap();
        file
    }

    #[track_caller]
    fn append(&mut self, times: usize) {
        for _ in 0..times {
            let rows = format!("{}\n", self.expected.len());
            StagedFile::publish_all(&mut [self.stage(&rows)]).unwrap();
            self.expected += &rows;
            assert!(fs::read_to_string(&self.path).unwrap() == self.expected);
        }
    }

    fn files(&self) -> usize {
        fs::read_dir(&self.folder).unwrap().count()
    }
}

#[test]
fn a_spare_lasts_from_the_second_append_to_the_end_of_the_loop() {
    let mut turns = Appending::new();
    for (times, files) in [(1, 1), (1, 2), (5, 2)] {
        turns.append(times);
        assert_eq!(turns.files(), files);
    }
    turns.spares = Arc::default();
    assert_eq!(turns.files(), 1);
}

#[test]
fn a_reader_keeps_the_file_as_it_opened_it() {
    let mut turns = Appending::new();
    turns.append(2);
    let (mut reader, mut seen) = (File::open(&turns.path).unwrap(), String::new());
    let opened = turns.expected.clone();
    turns.append(1);
    let failing = turns.stage("lost\n");
    reader.read_to_string(&mut seen).unwrap();
    assert!(seen == opened);
    drop((failing, reader));
    turns.append(3);
}

#[test]
fn a_change_to_the_destination_or_its_spare_is_noticed() {
    let mut turns = Appending::new();
    turns.append(3);
    turns.expected = turns.expected.replace("old", "edited");
    fs::write(&turns.path, &turns.expected).unwrap();
    turns.append(3);
    let spare = turns.folder.path().join(".out.csv.spare~.partial");
    let mut spare = File::options().append(true).open(spare).unwrap();
    spare.write_all(b"stray").unwrap();
    drop(spare);
    turns.append(3);
    fs::remove_file(&turns.path).unwrap();
    turns.expected.clear();
    turns.append(1);
    assert_eq!(turns.files(), 1);
}

#[test]
fn another_name_for_the_first_file_keeps_its_content() {
    let mut turns = Appending::new();
    let (backup, before) = (turns.folder.path().join("backup"), turns.expected.clone());
    fs::hard_link(&turns.path, &backup).unwrap();
    turns.append(4);
    assert!(fs::read_to_string(backup).unwrap() == before);
}

#[test]
#[cfg(unix)]
fn a_name_that_is_added_during_the_loop_keeps_its_content() {
    let mut turns = Appending::new();
    turns.append(3);
    let (backup, before) = (turns.folder.path().join("backup"), turns.expected.clone());
    fs::hard_link(&turns.path, &backup).unwrap();
    turns.append(4);
    assert!(fs::read_to_string(backup).unwrap() == before);
}

#[test]
fn a_spare_that_nobody_reads_is_used() {
    let mut turns = Appending::new();
    turns.append(3);
    let spare = turns.folder.path().join(".out.csv.spare~.partial");
    let mut marked = File::options().write(true).open(spare).unwrap();
    let modified = marked.metadata().unwrap().modified().unwrap();
    marked.write_all(b"new").unwrap();
    marked.set_modified(modified).unwrap();
    drop(marked);
    turns.expected.replace_range(..3, "new");
    turns.append(1);
}

#[test]
fn the_next_run_deletes_the_spare_of_a_killed_one() {
    let mut turns = Appending::new();
    turns.append(3);
    std::mem::forget(std::mem::take(&mut turns.spares));
    turns.append(1);
    assert_eq!(turns.files(), 1);
}
