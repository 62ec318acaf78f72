//! What the Azure Feature Pack's tasks, enumerators and components share.

mod connection;
mod filter;
mod folder;

pub use connection::{KIND, Place, check_manager, locate, validate};
pub use filter::{Pattern, TimeRange};
pub use folder::{Folder, Service};
