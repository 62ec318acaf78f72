//! The calls that are particular to Windows.

pub mod access;
mod counters;
pub mod event_log;
pub mod job;

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED,
};
use windows_sys::Win32::Globalization::{CP_OEMCP, MultiByteToWideChar};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, GetDiskFreeSpaceExW};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessHandleCount};
use windows_sys::core::BOOL;

use access::{Access, Sid};
pub use counters::{CpuMeter, time_since_boot};

#[expect(unsafe_code, reason = "std cannot count handles")]
pub fn open_handles() -> io::Result<usize> {
    let mut count = 0;
    // SAFETY: the handle is valid, and `count` may be written to.
    check(unsafe { GetProcessHandleCount(GetCurrentProcess(), &raw mut count) })?;
    Ok(count as usize)
}

/// Windows does not tie a child to its parent. Whoever holds the [job](job::Job) can count it.
pub fn has_children() -> bool {
    false
}

#[expect(unsafe_code, reason = "std cannot measure a disk")]
pub fn free_disk_bytes(folder: &Path) -> io::Result<u64> {
    let name: Vec<_> = folder.as_os_str().encode_wide().chain([0]).collect();
    let (mut free, unwanted) = (0, std::ptr::null_mut());
    // SAFETY: the name ends in a zero, and the other two results may be null.
    match unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &raw mut free, unwanted, unwanted) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(free),
    }
}

pub fn host_name() -> String {
    let named = sysinfo::System::host_name().ok();
    named.unwrap_or_else(|| "localhost".to_owned())
}

pub fn machine_id() -> Option<String> {
    let key = windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Cryptography");
    key.ok()?.get_string("MachineGuid").ok()
}

pub fn bytes_written_by_thread() -> Option<u64> {
    None
}

pub fn user_name() -> String {
    let parts = ["USERDOMAIN", "USERNAME"].map(env::var);
    parts.into_iter().flatten().collect::<Vec<_>>().join("\\")
}

#[expect(unsafe_code, reason = "encoding_rs has none of the OEM code pages")]
pub fn console_text(bytes: &[u8]) -> String {
    let length = i32::try_from(bytes.len()).unwrap_or(i32::MAX);
    let mut text = vec![0; bytes.len()];
    // SAFETY: neither length is more than its buffer holds.
    let written = unsafe {
        MultiByteToWideChar(
            CP_OEMCP,
            0,
            bytes.as_ptr(),
            length,
            text.as_mut_ptr(),
            length,
        )
    };
    String::from_utf16_lossy(&text[..written as usize])
}

pub fn name_process(_name: &std::ffi::CStr) {}

pub fn user_data_folder() -> Option<PathBuf> {
    crate::machine::path_in("LOCALAPPDATA")
}

/// Without the `\\?\` that people do not expect and many programs refuse. The standard library puts
/// it back where a path is long.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    Ok(
        match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
            Some(rest) if rest.starts_with(r"UNC\") => format!(r"\{}", &rest["UNC".len()..]).into(),
            Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
            _ => path,
        },
    )
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let path = std::path::absolute(path)?;
    path.parent().map(create_private_folder).transpose()?;
    match Access::private_to(&Sid::own()?)?.create_folder(&path) {
        // Another process made it meanwhile.
        Err(_) if path.is_dir() => Ok(()),
        created => created,
    }
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    Access::private_to(&Sid::own()?)?.create_file(path)
}

/// A new file takes the access list of its folder, which is private.
pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    options
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    // File shares cannot flush a folder, nor can an account that may only read it.
    let cannot = [
        ERROR_ACCESS_DENIED,
        ERROR_INVALID_FUNCTION,
        ERROR_NOT_SUPPORTED,
    ];
    match options.open(path).and_then(|folder| folder.sync_all()) {
        Err(error) if cannot.iter().any(|&code| has_code(&error, code)) => Ok(()),
        synced => synced,
    }
}

pub fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// As Windows's functions take text: UTF-16 that ends in a zero.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// For the functions that return zero when they fail.
fn check(result: BOOL) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// For the functions that return their error's code.
fn check_code(code: u32) -> io::Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(code.cast_signed())),
    }
}

#[cfg(test)]
pub fn is_private(path: &Path) -> bool {
    let text = access::describe(path).unwrap();
    let others = [";WD)", ";BU)", ";AU)"];
    text.contains(";SY)") && !others.iter().any(|group| text.contains(group))
}
