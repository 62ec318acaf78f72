//! A Windows of its own for one check, which ends with it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::toolchain::C_COMPILER;
use crate::Result;
use crate::interop::install::from_system;
use crate::interop::stage::printed;

pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/windows");

pub struct Wine {
    prefix: PathBuf,
}

impl Wine {
    pub fn boot(folder: &Path) -> Result<Self> {
        from_system(&["wine", "--version"], "wine and wine64")?;
        let wine = Self {
            prefix: folder.join("wine"),
        };
        fs::create_dir(&wine.prefix)?;
        // Without this the server, and every service with it, ends with the last program.
        crate::run(
            wine.command("wineserver")
                .arg("-p")
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        )?;
        // Services inherit it, and Wine's Event Log writes there.
        let log = File::create(wine.prefix.join("system.log"))?;
        // The first program boots it. `wineboot --init` would start a second service manager.
        let mut boot = wine.command("wine");
        crate::run(
            boot.args(["cmd", "/c", "exit"])
                .stdout(Stdio::null())
                .stderr(log),
        )?;
        wine.compile(
            "bcryptprimitives.c",
            "windows/system32/bcryptprimitives.dll",
            "-shared",
        )?;
        wine.compile("helper.c", "helper.exe", "-lcrypt32")?;
        Ok(wine)
    }

    /// Where this system finds a path on `C:`.
    pub fn path(&self, on_c: &str) -> PathBuf {
        self.prefix.join("drive_c").join(on_c)
    }

    /// Makes `\\nas\NAME` a new folder of this system. Nothing crosses a network.
    pub fn share(&self, name: &str) -> Result<PathBuf> {
        let folder = self.prefix.join("dosdevices/unc/nas").join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// What a Windows program prints, if it succeeds.
    pub fn run(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String> {
        Ok(printed(self.command("wine").arg(program.as_ref()).args(arguments))?.0)
    }

    pub fn event_log(&self) -> Result<String> {
        Ok(fs::read_to_string(self.prefix.join("system.log"))?)
    }

    /// The ids of its processes that have this in their command lines.
    pub fn processes(&self, wanted: &str) -> Result<Vec<String>> {
        let mark = format!("WINEPREFIX={} ", self.prefix.display());
        let mut found = Vec::new();
        for entry in fs::read_dir("/proc")?.flatten() {
            let read = |name| {
                let bytes = fs::read(entry.path().join(name)).unwrap_or_default();
                String::from_utf8_lossy(&bytes).replace('\0', " ")
            };
            if read("environ").contains(&mark) && read("cmdline").contains(wanted) {
                found.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        Ok(found)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", &self.prefix)
            .env("LANG", "C.UTF-8")
            .env("WINEPREFIX", &self.prefix)
            .env("WINEDEBUG", "-all,err+eventlog")
            // The first two would be offered for download.
            .env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=")
            .current_dir(&self.prefix)
            .stdin(Stdio::null());
        command
    }

    fn compile(&self, source: &str, output: &str, option: &str) -> Result {
        let mut compiler = Command::new(C_COMPILER);
        compiler.arg(Path::new(SOURCES).join(source)).arg(option);
        printed(compiler.arg("-o").arg(self.path(output))).map(drop)
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for kill_then_wait in ["-k", "-w"] {
            let _ = self.command("wineserver").arg(kill_then_wait).status();
        }
    }
}

/// A path of this system as Windows programs see it.
pub fn on_z(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}
