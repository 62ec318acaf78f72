//! The calls that are particular to Linux.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use sysinfo::{System, Users};

use crate::machine::path_in;

/// `None` where the system cannot be measured.
pub struct CpuMeter(Option<System>);

impl CpuMeter {
    pub fn start() -> Self {
        let mut meter = Self(System::new().ok());
        meter.percent();
        meter
    }

    /// The average since the last call.
    pub fn percent(&mut self) -> f64 {
        self.0.as_mut().map_or(0.0, |system| {
            system.refresh_cpu_usage();
            f64::from(system.global_cpu_usage())
        })
    }
}

pub fn time_since_boot() -> Duration {
    let time = clock_gettime(ClockId::Boottime);
    Duration::from_secs(time.tv_sec.unsigned_abs())
        + Duration::from_nanos(time.tv_nsec.unsigned_abs())
}

pub fn free_disk_bytes(folder: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub fn open_handles() -> io::Result<usize> {
    // From Linux 6.2 the folder's size is their number.
    match fs::metadata("/proc/self/fd")?.len() {
        0 => Ok(fs::read_dir("/proc/self/fd")?.count()),
        count => Ok(count as usize),
    }
}

/// Living, or dead and not waited for.
pub fn has_children() -> bool {
    use rustix::process::{WaitId, WaitIdOptions as Options, waitid};
    let look = Options::EXITED | Options::NOHANG | Options::NOWAIT;
    !matches!(waitid(WaitId::All, look), Err(rustix::io::Errno::CHILD))
}

pub fn host_name() -> String {
    let system = rustix::system::uname();
    system.nodename().to_string_lossy().into_owned()
}

/// Many container images have none.
pub fn machine_id() -> Option<String> {
    ["/etc/machine-id", "/var/lib/dbus/machine-id"]
        .into_iter()
        .filter_map(|path| fs::read_to_string(path).ok())
        .map(|text| text.trim().to_owned())
        .find(|id| !id.is_empty())
}

pub fn bytes_written_by_thread() -> Option<u64> {
    let counters = fs::read_to_string("/proc/thread-self/io").ok()?;
    let mut lines = counters.lines();
    lines.find_map(|line| line.strip_prefix("wchar: ")?.parse().ok())
}

pub fn user_name() -> String {
    let id = rustix::process::geteuid().as_raw().to_string();
    let listed = Users::new_with_refreshed_list().ok().and_then(|users| {
        let user = users.iter().find(|user| user.id().to_string() == id)?;
        Some(user.name().to_owned())
    });
    // Accounts from a directory service are not in the local list.
    listed.or_else(|| std::env::var("USER").ok()).unwrap_or(id)
}

pub fn console_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn name_process(name: &std::ffi::CStr) {
    let _ = rustix::thread::set_name(name);
}

pub fn user_data_folder() -> Option<PathBuf> {
    path_in("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")))
}

pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    private_file_options().create_new(true).open(path)
}

pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

#[cfg(test)]
pub fn is_private(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).unwrap().permissions().mode() & 0o077 == 0
}
