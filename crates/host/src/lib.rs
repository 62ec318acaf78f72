//! What the services need from the machine: its clock, its names, its load, durable files and its
//! service manager.
//!
//! Everything that differs between operating systems is in `platform`, `service` and `signals`.

mod arrivals;
mod cgroup;
mod children;
mod cores;
mod files;
mod gauge;
mod handles;
mod lock;
mod machine;
mod memory;
mod mutex;
mod platform;
mod rotating_log;
pub mod service;
mod signals;
mod unshared;

pub use arrivals::Arrivals;
pub use children::{detach, find_program, kill_descendants, own_command};
pub use cores::{cores, limit_cores};
pub use files::{
    FileContext, FileError, canonical, create_private_file, create_private_folder, sync_folder,
    write_passing, write_private,
};
pub use gauge::{Gauge, Load};
pub use handles::{Holdings, allow_many_handles, keep_inherited_handles};
pub use lock::FolderLock;
pub use machine::{
    bytes_written_by_thread, console_text, free_disk_mb, identity, machine_name, name_process, now,
    path_in, user_data_folder, user_name,
};
pub use memory::{shed_start_up_memory, trim_heap};
pub use mutex::lock;
#[cfg(windows)]
pub use platform::job::Job;
pub use rotating_log::RotatingLog;
pub use signals::Signals;
pub use unshared::open_unshared;
