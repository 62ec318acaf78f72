//! The server's side of SQL Server's wire protocol, TDS 7.3, 7.4 and 8.0, always over TLS.
//!
//! It knows nothing of SQL: requests go to a [`Session`].

mod bulk;
mod bytes;
mod connection;
mod error;
mod handshake;
mod login;
mod packet;
mod request;
mod response;
mod server;
mod session;
#[cfg(test)]
mod tests;
mod token;
mod value;

use std::sync::Arc;

pub use bulk::bulk_rows;
pub use connection::STACK_BYTES;

use model::sql::{Message, Session};
use rustls::ServerConfig;
use tokio::net::TcpListener;

/// What a client says of itself. It has no `Debug`, so that the password reaches no log.
#[derive(Default)]
pub struct Login {
    pub user: String,
    pub password: String,
    /// Empty when the client names none.
    pub database: String,
    pub client_host: String,
    pub application: String,
    /// It means only to read.
    pub read_only: bool,
    /// An [`Acceptor`] has vouched for `user`, and there is no password.
    pub is_integrated: bool,
}

/// The server's side of one Windows login, which is an exchange of tokens.
pub trait Acceptor: Send {
    fn step(&mut self, token: &[u8]) -> Result<Progress, Message>;
}

pub struct Progress {
    /// A token for the client, unless it is empty.
    pub reply: Vec<u8>,
    /// Who the client is, once it has proved that.
    pub user: Option<String>,
}

pub trait Gate: Send + Sync {
    /// The client's session, and the database that it starts in. It may block: this call and all of
    /// the session's are made on a thread that is the connection's own, outside any runtime.
    fn login(&self, login: Login) -> Result<(Box<dyn Session>, String), Message>;

    /// Without one, Windows logins are refused.
    fn acceptor(&self) -> Option<Box<dyn Acceptor>> {
        None
    }

    /// The host and port to which the client is sent on, if its login succeeds.
    fn route(&self, _login: &Login) -> Option<(String, u16)> {
        None
    }
}

/// Serves until it is dropped, which closes every connection and cancels their requests.
///
/// Of `tls`, only the certificate and the cryptography are used.
pub async fn serve(listener: TcpListener, tls: Arc<ServerConfig>, gate: Arc<dyn Gate>) {
    if let Err(error) = server::run(listener, &tls, gate, server::LIMITS).await {
        tracing::error!("cannot serve SQL clients: {error}");
    }
}
