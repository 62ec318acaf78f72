//! What `scaleout dtexec` shows of a long flow. util-linux's `script` supplies the terminal.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;

use crate::support::*;

const COLUMNS: usize = 60;
/// Each of these letters takes two columns.
const TASK: &str = "製品を写す";
const SUCCESS: &str = "DTExec: The package execution returned DTSER_SUCCESS (0).";

/// `CopyProducts.dtsx`, with its task so named, reading a pipe. `shell` is run with the command in
/// `$DTEXEC`. The rows end once the output has `awaited`. Returns all that was printed.
fn copy_until(task: &str, shell: &str, awaited: &str) -> String {
    let site = Site::new();
    let read = |name| fs::read_to_string(format!("{SALES}/{name}")).unwrap();
    site.write("Project.params", read("Project.params"));
    let package = read("CopyProducts.dtsx").replace("Copy products", task);
    site.write("Copy.dtsx", package);
    let pipe = site.folder("input").join("products.csv");
    Command::new("mkfifo").arg(&pipe).finish().exits(0);
    site.folder("output");
    let map = format!(r"C:\Sales={}", site.path("").display());
    let own = site.command("dtexec", &[("PathMap", &map)]);
    let mut command = Command::new("sh");
    command.args(["-c", shell]).current_dir(site.path(""));
    command.envs(own.get_envs().filter_map(|own| Some((own.0, own.1?))));
    command.env("SHELL", "/bin/sh");
    let mut run = command.env("DTEXEC", own.get_program()).start();

    let (keep_going, told) = mpsc::channel::<()>();
    let feeder = thread::spawn(move || {
        let mut pipe = File::create(pipe).unwrap();
        pipe.write_all(b"Sku,Name,Category\n").unwrap();
        let rows = "TEA-01,Assam breakfast,Tea\n".repeat(5000);
        wait_until("progress", || {
            pipe.write_all(rows.as_bytes()).unwrap();
            told.try_recv() == Err(TryRecvError::Disconnected)
        });
    });
    run.wait_to_say(awaited);
    drop(keep_going);
    feeder.join().unwrap();
    let output = run.finish();
    output.stderr.clone() + &output.exits(0)
}

fn on_a_terminal(task: &str, awaited: &str) -> String {
    let inner = format!(r#"stty rows 24 cols {COLUMNS}; "$DTEXEC" dtexec /F Copy.dtsx"#);
    copy_until(task, &format!("script -qec '{inner}' /dev/null"), awaited)
}

/// The pieces between carriage returns, of the one line that has any.
fn drawings(printed: &str) -> Vec<&str> {
    let mut redrawn = printed.split("\r\n").filter(|line| line.contains('\r'));
    let pieces = redrawn.next().unwrap().split('\r');
    assert_eq!(redrawn.next(), None, "{printed:?}");
    pieces.filter(|piece| !piece.is_empty()).collect()
}

fn width(text: &str) -> usize {
    text.chars().count() + text.matches(|letter| TASK.contains(letter)).count()
}

#[test]
fn a_terminal_gets_one_line_that_is_erased_at_the_end() {
    let printed = on_a_terminal(TASK, " rows read.");

    let [.., drawn, erased, last] = drawings(&printed)[..] else {
        panic!("{printed:?}");
    };
    assert_contains(drawn, TASK);
    assert!(drawn.starts_with(char::is_numeric), "{drawn:?}");
    assert_eq!(erased, " ".repeat(width(drawn)));
    assert_eq!(last, SUCCESS);
    assert!(!printed.contains("End Progress"), "{printed:?}");
}

#[test]
fn a_long_name_does_not_wrap_the_line_or_hide_the_count() {
    let printed = on_a_terminal(&TASK.repeat(9), " rows read.");

    for drawn in drawings(&printed) {
        assert!(width(drawn) < COLUMNS, "{drawn:?}");
    }
}

#[test]
fn a_pipe_gets_blocks_and_no_control_characters() {
    let shell = r#""$DTEXEC" dtexec /F Copy.dtsx 2>&1 | cat"#;
    let printed = copy_until(TASK, shell, " rows read.\nEnd Progress\n");

    assert_contains(&printed, SUCCESS);
    let is_control = |letter: char| letter.is_control() && letter != '\n';
    assert!(!printed.contains(is_control), "{printed:?}");
}
