//! The control flow: containers, tasks, handlers, checkpoints and log providers.

use std::fs;
use std::net::TcpListener;
use std::sync::mpsc;
use std::thread;

use crate::Case;
use crate::bench::Bench;
use crate::designer::{Design, copy, edit};
use crate::harness::*;
use crate::orders::{ORDERS, write_orders};
use crate::parts::*;

pub const CASES: &[Case] = &[
    Case(
        "For Loop, an Expression task",
        10_000,
        "turns",
        |bench, count| turn(bench, count, &[], &[]),
    ),
    Case(
        "For Loop, two tasks side by side",
        2000,
        "turns",
        |bench, count| turn(bench, count, &[good("Other")], &[]),
    ),
    Case(
        "For Loop, with event handlers",
        2000,
        "turns",
        handle_events,
    ),
    Case("For Loop, with a text log", 2000, "turns", log_to_file),
    Case(
        "For Loop, among 2,000 variables",
        2000,
        "turns",
        |bench, count| turn(bench, count, &[], &variables(2000)),
    ),
    Case(
        "Foreach File, a data flow each",
        100,
        "files",
        convert_each_file,
    ),
    Case(
        "Foreach File, all appended to one",
        30,
        "files",
        gather_files,
    ),
    Case(
        "Foreach File, a File System task each",
        500,
        "files",
        archive_each_file,
    ),
    Case("Foreach ADO", 10_000, "rows", visit_each_row),
    Case("File System, a folder copied", 100, "files", copy_folder),
    Case("Execute Process", 50, "processes", start_processes),
    Case("Execute Package", 500, "children", call_children),
    Case("Send Mail", 5, "messages", send_mail),
    Case("Tasks in a chain", 500, "tasks", |bench, count| {
        chain(bench, count, "")
    }),
    Case(
        "Tasks in a chain, with checkpoints",
        100,
        "tasks",
        |bench, count| {
            let saving = r"DTSID='{1}' SaveCheckpoints='True' CheckpointUsage='1' CheckpointFileName='D:\Data\point'";
            chain(bench, count, saving);
        },
    ),
    Case("Tasks side by side", 500, "tasks", side_by_side),
    Case(
        "Variables, each from another",
        1000,
        "variables",
        compute_variables,
    ),
];

/// The package fails unless `N` is `expected` after the executable `Work`.
fn run_counting(bench: &Bench, attributes: &str, expected: usize, parts: &[String]) {
    let check = task("Check", &format!("1 / (@N == {expected} ? 1 : 0)"));
    let own = [number("N", 0), check, link("Work", "Check", "")];
    bench.run(&package(attributes, &[&own, parts].concat()));
}

fn add_one(name: &str) -> String {
    task(name, "@N = @N + 1")
}

fn turn(bench: &Bench, count: usize, inside: &[String], outside: &[String]) {
    let each = repeat("Work", count as u32, "", &[add_one("Add"), inside.concat()]);
    run_counting(bench, "", count, &[each, outside.concat()]);
}

fn variables(count: usize) -> Vec<String> {
    (0..count).map(|at| number(&format!("V{at}"), 1)).collect()
}

fn handle_events(bench: &Bench, count: usize) {
    let handlers = ["OnPreExecute", "OnPostExecute"].map(|event| handler(event, &[add_one(event)]));
    let inside = task_with("Handled", "", "1", handlers.concat());
    run_counting(
        bench,
        "",
        2 * count,
        &[repeat("Work", count as u32, "", &[inside])],
    );
}

fn log_to_file(bench: &Bench, count: usize) {
    let log = [
        log_provider("TextFile", "run.log"),
        logging(1, "2,13,OnPostExecute,12,OnPreExecute"),
    ];
    turn(bench, count, &[], &log);
    assert!(bench.count_lines("run.log") > 2 * count);
}

/// Sets `File` to each path in `D:\Data\in`.
fn each_file(parts: &[String]) -> String {
    let data = r"<ObjectData><ForEachFileEnumeratorProperties><FEFEProperty Folder='D:\Data\in' />
        </ForEachFileEnumeratorProperties></ObjectData>";
    for_each("Microsoft.ForEachFileEnumerator", data, &["File"], parts)
}

fn write_files(bench: &Bench, count: usize, rows: usize) {
    write_orders(bench, "one", rows);
    let content = fs::read(bench.path("one")).unwrap();
    for file in 0..count {
        bench.write(&format!("in/{file}.csv"), &content);
    }
    fs::create_dir(bench.path("done")).unwrap();
}

/// `target` is an expression for the destination's path.
fn load_each_file(bench: &Bench, mut flow: String, target: &str) {
    for (manager, path) in [("in", "@File"), ("out", target)] {
        let tag = format!(r#"DTS:ObjectName="{manager}">"#);
        flow = edit(
            &flow,
            &tag,
            &(tag.clone() + &property("ConnectionString", path)),
        );
    }
    let (start, end) = (
        flow.find("<DTS:Executables>"),
        flow.find("<DTS:PrecedenceConstraints>"),
    );
    let tasks = &flow[start.unwrap()..end.unwrap()];
    let looped = text("File", r"D:\Data\in\0.csv") + &each_file(&[tasks.to_owned()]);
    bench.run(&edit(&flow, tasks, &looped));
}

fn convert_each_file(bench: &Bench, count: usize) {
    write_files(bench, count, 20);
    load_each_file(
        bench,
        copy(ORDERS),
        r#"REPLACE(@File, "\\in\\", "\\done\\")"#,
    );
    assert_eq!(bench.count_files("done"), count);
}

fn gather_files(bench: &Bench, count: usize) {
    write_files(bench, count, 1000);
    let appending = edit(&copy(ORDERS), r#""Overwrite">true"#, r#""Overwrite">false"#);
    load_each_file(bench, appending, r#""D:\\Data\\done\\all.csv""#);
    assert_eq!(bench.count_lines("done/all.csv"), count * 1000);
}

fn file_system(bench: &Bench, operation: &str, around: impl FnOnce(String) -> String) {
    let data = format!(
        "<FileSystemData TaskOperationType='{operation}' TaskIsSourceVariable='True' \
         TaskSourcePath='User::File' TaskDestinationPath='{{To}}' TaskOverwriteDestFile='True' />"
    );
    let parts = [
        text("File", r"D:\Data\in"),
        manager("FILE", "To", r"D:\Data\done", &[]),
        around(with_data("Microsoft.FileSystemTask", "Move", &data, &[])),
    ];
    bench.run(&package("DelayValidation='True'", &parts));
}

fn archive_each_file(bench: &Bench, count: usize) {
    write_files(bench, count, 20);
    file_system(bench, "MoveFile", |task| each_file(&[task]));
    assert_eq!(
        [bench.count_files("in"), bench.count_files("done")],
        [0, count]
    );
}

fn copy_folder(bench: &Bench, count: usize) {
    write_files(bench, count, 20);
    file_system(bench, "CopyDirectory", |task| task);
    assert_eq!(bench.count_files("done"), count);
}

fn visit_each_row(bench: &Bench, count: usize) {
    write_orders(bench, "in", count);
    let mut design = Design::default();
    let (rows, _) = design.source("in", ORDERS);
    design.recordset(&rows, "Kept");
    let data = "<ObjectData><FEEADO EnumType='EnumerateRowsInFirstTable' VarName='User::Kept' /></ObjectData>";
    let parts = [
        number("Id", 0),
        number("N", 0),
        for_each(
            "Microsoft.ForEachADOEnumerator",
            data,
            &["Id"],
            &[task("Next", "@N = @Id + 1")],
        ),
        task("Check", &format!("1 / (@N == {count} ? 1 : 0)")),
        link(r"Package\Flow 0", "Each", "") + &link("Each", "Check", ""),
    ];
    let last = "<DTS:PrecedenceConstraints>";
    bench.run(&edit(&design.package(), last, &(parts.concat() + last)));
}

fn start_processes(bench: &Bench, count: usize) {
    let data = "<ExecuteProcessData Executable='hostname' />";
    let process = with_data("Microsoft.ExecuteProcess", "Start", data, &[]);
    turn(bench, count, &[process, link("Start", "Add", "")], &[]);
}

/// The child has twenty tasks, of which the last counts in its parent's variable.
fn call_children(bench: &Bench, count: usize) {
    let tasks: String = (1..20)
        .map(|at| good(&format!("T{at}")) + &link(&format!("T{at}"), &format!("T{}", at + 1), ""))
        .collect();
    bench.write("child.dtsx", package("", &[tasks, add_one("T20")]));
    let data = "<ExecutePackageTask><Connection>{Child}</Connection></ExecutePackageTask>";
    let call = with_data("Microsoft.ExecutePackageTask", "Call", data, &[]);
    let child = manager("FILE", "Child", r"D:\Data\child.dtsx", &[]);
    run_counting(
        bench,
        "",
        count,
        &[child, repeat("Work", count as u32, "", &[call])],
    );
}

fn send_mail(bench: &Bench, count: usize) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("SmtpServer={}", listener.local_addr().unwrap());
    let (heard, messages) = mpsc::channel();
    thread::spawn(move || {
        for _ in 0..count {
            heard.send(serve_mail(&listener, "250 ok")).unwrap();
        }
    });
    write_orders(bench, "orders.csv", 1000);
    let data = r"<SendMailTaskData SMTPServer='{Mail}' From='etl@example.com' To='dba@example.com'
        Subject='Loaded' MessageSource='Loaded.'><Attachments FileName='D:\Data\orders.csv' /></SendMailTaskData>";
    let send = with_data("Microsoft.SendMailTask", "Send", data, &[]);
    turn(
        bench,
        count,
        &[send, link("Send", "Add", "")],
        &[manager("SMTP", "Mail", &server, &[])],
    );
    assert_eq!(
        messages
            .iter()
            .filter(|heard| heard.contains("orders.csv"))
            .count(),
        count
    );
}

fn chain(bench: &Bench, count: usize, attributes: &str) {
    let name = |at| format!("T{at}");
    let tasks = (0..count).map(|at| add_one(&name(at)));
    let links = (1..count).map(|at| link(&name(at - 1), &name(at), ""));
    let parts: Vec<_> = tasks.chain(links).collect();
    run_counting(bench, attributes, count, &[sequence("Work", "", &parts)]);
}

fn side_by_side(bench: &Bench, count: usize) {
    let name = |at| format!("T{at}");
    let tasks =
        (0..count).map(|at| good(&name(at)) + &link(&name(at), "Work", "LogicalAnd='True'"));
    run_counting(bench, "", 1, &[tasks.collect(), add_one("Work")]);
}

/// A tree, in which each variable is one more than its parent.
fn compute_variables(bench: &Bench, count: usize) {
    let variable = |at: usize| computed(&format!("V{at}"), &format!("@V{} + 1", at / 2));
    let parts = [
        number("V1", 0),
        (2..=count).map(variable).collect(),
        task("Work", &format!("@N = @V{count}")),
    ];
    run_counting(bench, "", count.ilog2() as usize, &parts);
}
