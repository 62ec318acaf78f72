//! A folder of inputs, and a timed run of the executable on them.

use std::cell::Cell;
use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Names another build to time.
const EXECUTABLE: &str = "SCALEOUT_BENCH_EXECUTABLE";
/// Names a folder in which each case's last package and files stay, for a profiler.
const KEEP: &str = "SCALEOUT_BENCH_KEEP";
const MEMORY_POLL: Duration = Duration::from_millis(5);
/// Linux counts a process's CPU time in these.
const TICK: Duration = Duration::from_millis(10);

/// Packages know its folder as `C:\Data` and as `D:\Data`.
pub struct Bench {
    folder: TempDir,
    cost: Cell<Option<Cost>>,
}

/// CPU time and memory are known on Linux alone.
#[derive(Clone, Copy)]
pub struct Cost {
    pub elapsed: Duration,
    pub cpu: Option<Duration>,
    pub peak_kib: Option<u64>,
}

impl Bench {
    pub fn new() -> Self {
        let parent = env::var_os(KEEP).map_or_else(env::temp_dir, PathBuf::from);
        Self {
            folder: tempfile::tempdir_in(parent).unwrap(),
            cost: Cell::new(None),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes a flat file with the names of `columns`, which are written as for the designer.
    pub fn table(&self, name: &str, columns: &str, rows: impl Iterator<Item = String>) {
        let columns = columns.split_whitespace();
        let names: Vec<_> = columns.filter_map(|it| it.split(':').next()).collect();
        let mut file = BufWriter::new(File::create(self.path(name)).unwrap());
        for line in [names.join(",")].into_iter().chain(rows) {
            writeln!(file, "{line}").unwrap();
        }
        file.flush().unwrap();
    }

    pub fn lines(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        let file = BufReader::new(File::open(self.path(name)).unwrap());
        file.lines().map(Result::unwrap)
    }

    pub fn count_lines(&self, name: &str) -> usize {
        let file = BufReader::new(File::open(self.path(name)).unwrap());
        file.split(b'\n').count()
    }

    pub fn count_files(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }

    /// The package must succeed. A case's figures are those of its last run.
    #[track_caller]
    pub fn run(&self, package: &str) {
        self.run_with(package, &[]);
    }

    /// With these environment variables, which is how settings are given.
    #[track_caller]
    pub fn run_with(&self, package: &str, settings: &[(&str, &str)]) {
        self.write("Package.dtsx", package);
        let own = env!("CARGO_BIN_EXE_scaleout");
        let mut command = Command::new(env::var_os(EXECUTABLE).unwrap_or(own.into()));
        let folder = self.folder.path().display();
        let console = File::create(self.path("console")).unwrap();
        command
            .args(["dtexec", "/Reporting", "E", "/File"])
            .arg(self.path("Package.dtsx"))
            .env("SCALEOUT_DATA", self.path("data"))
            .env(
                "SCALEOUT_PATH_MAP",
                format!(r"C:\Data={folder};D:\Data={folder}"),
            )
            .envs(settings.iter().copied())
            .stdout(console.try_clone().unwrap())
            .stderr(console);
        let (succeeded, cost) = measure(&mut command);
        let said: Vec<_> = self.lines("console").take(40).collect();
        assert!(succeeded, "{}", said.join("\n"));
        self.cost.set(Some(cost));
    }

    pub fn finish(self, case: &str) -> Cost {
        if let Some(parent) = env::var_os(KEEP) {
            let kept = Path::new(&parent).join(case.replace(|it: char| !it.is_alphanumeric(), "_"));
            drop(fs::remove_dir_all(&kept));
            fs::rename(self.folder.keep(), kept).unwrap();
        }
        self.cost.get().expect("a case runs a package")
    }
}

pub fn measure(command: &mut Command) -> (bool, Cost) {
    let (cpu_before, began) = (cpu_of_children(), Instant::now());
    let mut child = command.spawn().unwrap();
    let status_file = format!("/proc/{}/status", child.id());
    let watcher = thread::spawn(move || {
        let peaks = std::iter::from_fn(|| peak_kib(&status_file));
        peaks.inspect(|_| thread::sleep(MEMORY_POLL)).last()
    });
    let succeeded = child.wait().unwrap().success();
    let cost = Cost {
        elapsed: began.elapsed(),
        cpu: (cpu_of_children().zip(cpu_before)).map(|(after, before)| after - before),
        peak_kib: watcher.join().unwrap(),
    };
    (succeeded, cost)
}

fn peak_kib(status_file: &str) -> Option<u64> {
    let status = fs::read_to_string(status_file).ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    rest.split_whitespace().next()?.parse().ok()
}

/// The fields `cutime` and `cstime` of proc(5).
fn cpu_of_children() -> Option<Duration> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    let ticks = fields.skip(13).take(2).map(|it| it.parse::<u32>().ok());
    Some(TICK * ticks.sum::<Option<u32>>()?)
}
