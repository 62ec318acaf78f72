use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const AUTHENTICATION_CURE: &str = match cfg!(windows) {
    true => "Check that this account belongs to a domain that the server trusts",
    false => "Get a ticket with kinit, and name the server as its MSSQLSvc principal does",
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the connection string {0}")]
    ConnectionString(String),
    #[error(
        "this build cannot use Windows authentication here. Give a connection string with a SQL \
         login (User ID and Password), or build with `--features kerberos` and get a ticket with kinit"
    )]
    NoIntegratedSecurity,
    #[error("cannot read the certificate file {}: {reason}", path.display())]
    CertificateFile { path: PathBuf, reason: String },
    #[error(
        "cannot reach SQL Server {server}: {reason}. Check the name and port, that TCP/IP is \
         enabled there, and for a named instance that SQL Server Browser runs"
    )]
    Unreachable { server: String, reason: String },
    #[error(
        "SQL Server {server} did not accept a login within {} s. Check that it is up and that no \
         firewall is in the way, or raise Connect Timeout",
        after.as_secs()
    )]
    ConnectTimeout { server: String, after: Duration },
    #[error(
        "the certificate of SQL Server {server} is not trusted: {reason}. Name a copy of it with \
         ServerCertificate=FILE or its authority with TrustServerCertificateCA=FILE, give its name \
         with HostNameInCertificate, or accept any with TrustServerCertificate=True"
    )]
    UntrustedCertificate { server: String, reason: String },
    #[error(
        "SQL Server {server} offers no encryption. Give it a certificate, or allow clear text \
         with Encrypt=False"
    )]
    NoEncryption { server: String },
    #[error(
        "cannot agree on encryption with SQL Server {server}: {reason}. It needs TLS 1.2 or later \
         with an ECDHE cipher suite"
    )]
    Handshake { server: String, reason: String },
    #[error(
        "SQL Server {server} refused the login: {message} Check the user, the password and that \
         the login may use the database"
    )]
    LoginFailed {
        server: String,
        message: Box<ServerMessage>,
    },
    #[error(
        "Windows authentication to SQL Server {server} failed: {reason}. {AUTHENTICATION_CURE}"
    )]
    Authentication { server: String, reason: String },
    #[error("{}. Its Failover Partner failed too: {}", .0[0], .0[1])]
    NeitherPartner(Box<[Error; 2]>),
    /// The connection is still good, unless the error's class is 20 or more.
    #[error("{0}")]
    Server(Box<ServerMessage>),
    #[error("the connection to SQL Server was lost: {0}")]
    Lost(String),
    #[error("SQL Server's answer cannot be read: {0}")]
    Protocol(String),
    #[error("cannot send the request to SQL Server: {0}")]
    Request(String),
    #[error("SQL Server did not finish in the time allowed")]
    Timeout,
    #[error("the request to SQL Server was stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn closed() -> Self {
        Self::Lost("it was closed after an earlier failure".to_owned())
    }

    /// What the server said, if the error is its own.
    pub fn server(&self) -> Option<&ServerMessage> {
        match self {
            Self::Server(message) | Self::LoginFailed { message, .. } => Some(message),
            _ => None,
        }
    }

    /// The server's error number.
    pub fn number(&self) -> Option<u32> {
        self.server().map(|message| message.number)
    }

    /// Whether no server was there to ask.
    pub fn is_absence(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::ConnectTimeout { .. } => true,
            // The other may be a mirror that has yet to take over.
            Self::NeitherPartner(both) => both.iter().any(Self::is_absence),
            _ => false,
        }
    }

    /// Whether the connection that it came from is of no more use.
    pub fn ends_connection(&self) -> bool {
        !matches!(self, Self::Server(message) if message.class < 20)
    }
}

impl From<tiberius::error::Error> for Error {
    fn from(error: tiberius::error::Error) -> Self {
        use tiberius::error::Error as Driver;
        match error {
            Driver::Server(token) => Self::Server(Box::new(ServerMessage {
                number: token.code(),
                state: token.state(),
                class: token.class(),
                text: token.message().to_owned(),
                procedure: token.procedure().to_owned(),
                line: token.line(),
            })),
            Driver::Io { message, .. } => Self::Lost(message),
            other => Self::Protocol(other.to_string()),
        }
    }
}

/// An error or a remark, such as what `PRINT` writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerMessage {
    pub number: u32,
    pub state: u8,
    /// The severity. Errors are above 10.
    pub class: u8,
    pub text: String,
    /// Empty outside a procedure.
    pub procedure: String,
    pub line: u32,
}

impl fmt::Display for ServerMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (error {}", self.text, self.number)?;
        if !self.procedure.is_empty() {
            write!(f, " in {}, line {}", self.procedure, self.line)?;
        }
        f.write_str(")")
    }
}
