//! From a connection string to a SQL Server session. It knows nothing of catalogs or packages.
//!
//! tiberius is built without TLS, because its rustls feature brings a second cryptography provider.
//! This crate encrypts the socket itself and hands tiberius the result.

mod blocking;
mod connect;
mod error;
mod keywords;
mod pool;
mod race;
pub mod session;
mod target;
#[cfg(test)]
mod tests;
mod tls;
mod transport;

pub use blocking::{Connection, Until};
pub use connect::{Client, connect};
pub use error::{Error, Result, ServerMessage};
pub use keywords::{ConnectionString, Keyword, Pairs};
pub use pool::{Pool, Pooled};
pub use session::Session;
pub use target::{Encrypt, Target};
pub use tiberius;
pub use transport::Transport;
