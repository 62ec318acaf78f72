//! Finds the server, encrypts and logs in.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use rustls::pki_types::ServerName;
use socket2::{SockRef, TcpKeepalive};
use tiberius::error::Error as Driver;
use tiberius::{AuthMethod, Config, SqlBrowser};
use tokio::net::TcpStream;
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use crate::race::first_success;
use crate::target::{Address, Encrypt, Login, Port, Target};
use crate::transport::{self, Stream, Transport};
use crate::{Error, Result, tls};

pub type Client = tiberius::Client<Transport>;

/// SQL Server allows an encrypted connection no more than 16,383.
const PACKET_BYTES: u32 = 16_000;
const MOST_REDIRECTS: usize = 4;
/// Its requests are datagrams, which can be lost. Each waits a second for its answer.
const BROWSER_REQUESTS: usize = 3;
/// These two are as in Microsoft's drivers, with their default time-out.
const PRINCIPALS_HEAD_START: Duration = Duration::from_millis(1200);
const ADDRESS_HEAD_START: Duration = Duration::from_millis(500);
const LOGIN_FAILED: u32 = 18456;

/// The client has no command timeout.
pub async fn connect(target: &Target) -> Result<Client> {
    let mut client = establish(target, Client::connect).await?;
    if let Some(statement) = set_language(target) {
        client.simple_query(statement).await?.into_results().await?;
    }
    Ok(client)
}

pub(crate) fn set_language(target: &Target) -> Option<String> {
    let language = target.language.as_ref()?.replace('\'', "''");
    Some(format!("SET LANGUAGE N'{language}'"))
}

pub(crate) async fn establish<T, F: Future<Output = tiberius::Result<T>>>(
    target: &Target,
    log_in: impl Fn(Config, Transport) -> F,
) -> Result<T> {
    let Some(partner) = &target.partner else {
        return within_timeout(target, &target.address, &log_in).await;
    };
    // A mirror refuses only its mirrored databases, and would let a login into any other.
    if target.database.is_none() {
        let reason = "names a Failover Partner, but no database. Add Initial Catalog";
        return Err(Error::ConnectionString(reason.to_owned()));
    }
    let attempts = [&target.address, partner].map(|own| within_timeout(target, own, &log_in));
    // A wrong password would only count twice towards locking the login.
    let is_final = |place, error: &Error| {
        place == 0
            && (error.number() == Some(LOGIN_FAILED)
                || matches!(error, Error::NoIntegratedSecurity))
    };
    let outcome = first_success(attempts, PRINCIPALS_HEAD_START, is_final).await;
    outcome.map_err(|failures| match <[_; 2]>::try_from(failures) {
        Ok(both) => Error::NeitherPartner(Box::new(both)),
        Err(mut only) => only.remove(0),
    })
}

async fn within_timeout<T, F: Future<Output = tiberius::Result<T>>>(
    target: &Target,
    address: &Address,
    log_in: &impl Fn(Config, Transport) -> F,
) -> Result<T> {
    let after = target.connect_timeout.unwrap_or(Duration::MAX);
    let outcome = tokio::time::timeout(after, follow_redirects(target, address, log_in)).await;
    let server = address.to_string();
    outcome.map_err(|_| Error::ConnectTimeout { server, after })?
}

/// Azure SQL and read-only routing answer a login with another address.
async fn follow_redirects<T, F: Future<Output = tiberius::Result<T>>>(
    target: &Target,
    address: &Address,
    log_in: &impl Fn(Config, Transport) -> F,
) -> Result<T> {
    let authentication = authentication(&target.login)?;
    let mut address = address.clone();
    let mut server_name = address.host.clone();
    for _ in 0..=MOST_REDIRECTS {
        let (stream, port) = open(target, &address).await?;
        let mut config = login_config(target, &server_name, port);
        config.authentication(authentication.clone());
        // tiberius would warn that the stream is not encrypted.
        let attempt = log_in(config, Transport::new(stream)).with_subscriber(NoSubscriber::new());
        let server = address.to_string();
        match attempt.await {
            Ok(session) => return Ok(session),
            Err(Driver::Routing { host, port }) => {
                address = Address::parse(&format!("{host},{port}"))?;
                // Azure's gateways want the instance too, which is no part of a service principal.
                server_name = match target.login {
                    Login::Integrated => address.host.clone(),
                    Login::Sql { .. } => host,
                };
            }
            // tiberius gives the errors of Windows's SSPI as if they were the socket's.
            Err(Driver::Io {
                kind,
                message: reason,
            }) if target.login == Login::Integrated && !is_of_network(kind) => {
                return Err(Error::Authentication { server, reason });
            }
            Err(error) => {
                return Err(match Error::from(error) {
                    Error::Server(message) => Error::LoginFailed { server, message },
                    Error::Protocol(reason) if target.login == Login::Integrated => {
                        Error::Authentication { server, reason }
                    }
                    other => other,
                });
            }
        }
    }
    Err(unreachable(&address, "it keeps redirecting the login"))
}

fn is_of_network(kind: io::ErrorKind) -> bool {
    use io::ErrorKind::*;
    matches!(
        kind,
        BrokenPipe
            | ConnectionAborted
            | ConnectionReset
            | HostUnreachable
            | NetworkDown
            | NetworkUnreachable
            | NotConnected
            | TimedOut
            | UnexpectedEof
    )
}

fn authentication(login: &Login) -> Result<AuthMethod> {
    match login {
        Login::Sql { user, password } => Ok(AuthMethod::sql_server(user, password)),
        #[cfg(any(windows, feature = "kerberos"))]
        Login::Integrated => Ok(AuthMethod::Integrated),
        #[cfg(not(any(windows, feature = "kerberos")))]
        Login::Integrated => Err(Error::NoIntegratedSecurity),
    }
}

fn login_config(target: &Target, host: &str, port: u16) -> Config {
    let mut config = Config::new();
    config.host(host);
    config.port(port);
    config.application_name(target.application.as_deref().unwrap_or("scaleout"));
    config.readonly(target.read_only);
    config.packet_size(PACKET_BYTES);
    config.handshake_timeout(None);
    config.command_timeout(None);
    if let Some(database) = &target.database {
        config.database(database);
    }
    if let Some(workstation) = &target.workstation {
        config.client_name(workstation);
    }
    config
}

fn unreachable(address: &Address, reason: impl ToString) -> Error {
    Error::Unreachable {
        server: address.to_string(),
        reason: reason.to_string(),
    }
}

/// Also returns the port, which is part of the server's name under Kerberos.
async fn open(target: &Target, address: &Address) -> Result<(Stream, u16)> {
    let found = tokio::net::lookup_host((address.host.as_str(), 0)).await;
    let found = found.map_err(|error| unreachable(address, error))?;
    open_any(target, address, found.collect()).await
}

/// A listener has an address in each subnet, and only the primary replica's answers.
pub(crate) async fn open_any(
    target: &Target,
    address: &Address,
    hosts: Vec<SocketAddr>,
) -> Result<(Stream, u16)> {
    let head_start = match target.multi_subnet {
        true => Duration::ZERO,
        false => ADDRESS_HEAD_START,
    };
    let attempts: Vec<_> = hosts
        .into_iter()
        .map(|host| open_at(target, address, host))
        .collect();
    let has_answered = |_, error: &Error| !matches!(error, Error::Unreachable { .. });
    let outcome = first_success(attempts, head_start, has_answered).await;
    outcome.map_err(|failures| {
        let first = failures.into_iter().next();
        first.unwrap_or_else(|| unreachable(address, "its name has no address"))
    })
}

async fn open_at(target: &Target, address: &Address, host: SocketAddr) -> Result<(Stream, u16)> {
    let failed = |error| handshake_error(address, &error);
    let config = tls::configure(target)?;
    let name = target.name_in_certificate.as_ref().unwrap_or(&address.host);
    let name = ServerName::try_from(name.clone());
    let name = name.map_err(|error| unreachable(address, error))?;
    let socket = dial(address, host).await?;
    let port = socket.peer_addr().map_err(failed)?.port();
    let stream = match target.encrypt {
        Encrypt::Strict => transport::strict(socket, config, name).await,
        level => match transport::encrypted(socket, config, name).await {
            Ok(Some(stream)) => Ok(stream),
            // A server that cannot encrypt hangs up on a client that asked it to.
            Ok(None) if level == Encrypt::Optional => {
                transport::clear(dial(address, host).await?).await
            }
            Ok(None) => {
                let server = address.to_string();
                return Err(Error::NoEncryption { server });
            }
            Err(error) => Err(error),
        },
    };
    Ok((stream.map_err(failed)?, port))
}

fn handshake_error(address: &Address, error: &io::Error) -> Error {
    let server = address.to_string();
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(cause)) => {
            let reason = match cause {
                rustls::CertificateError::ApplicationVerificationFailure => {
                    "it is not the one in the ServerCertificate file".to_owned()
                }
                rustls::CertificateError::UnknownIssuer => "its issuer is unknown".to_owned(),
                rustls::CertificateError::Other(of_system) => of_system.to_string(),
                other => other.to_string(),
            };
            Error::UntrustedCertificate { server, reason }
        }
        Some(cause) => {
            let reason = cause.to_string();
            Error::Handshake { server, reason }
        }
        None => unreachable(address, format!("the handshake broke off ({error})")),
    }
}

async fn dial(address: &Address, mut host: SocketAddr) -> Result<TcpStream> {
    let socket = match &address.port {
        Port::Number(port) => {
            host.set_port(*port);
            TcpStream::connect(host)
                .await
                .map_err(|error| error.to_string())
        }
        Port::OfInstance(name) => dial_instance(host.ip(), name).await,
    };
    let socket = socket.map_err(|reason| unreachable(address, reason))?;
    // Microsoft's drivers probe as often, so a dead server ends a long query.
    let probes = TcpKeepalive::new()
        .with_time(Duration::from_secs(30))
        .with_interval(Duration::from_secs(1));
    let kept = SockRef::from(&socket).set_tcp_keepalive(&probes);
    kept.and_then(|()| socket.set_nodelay(true))
        .map_err(|error| unreachable(address, error))?;
    Ok(socket)
}

async fn dial_instance(host: IpAddr, name: &str) -> Result<TcpStream, String> {
    let mut config = Config::new();
    config.host(match host {
        IpAddr::V4(host) => host.to_string(),
        IpAddr::V6(host) => format!("[{host}]"),
    });
    config.instance_name(name);
    for _ in 0..BROWSER_REQUESTS {
        match TcpStream::connect_named(&config).await {
            Ok(socket) => return Ok(socket),
            Err(Driver::Io { message, .. }) => return Err(message),
            Err(_no_answer) => {}
        }
    }
    Err(format!(
        "SQL Server Browser, on UDP port 1434, gave no TCP port for {name}"
    ))
}
