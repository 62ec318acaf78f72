//! Where to connect, as whom, and how.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::{ConnectionString, Error, Keyword, Result};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encrypt {
    /// Whenever the server can, and with no check of its certificate unless a file is named.
    Optional,
    Mandatory,
    /// TDS 8: TLS comes first, and the certificate is always checked.
    Strict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    Anyone,
    System,
    Authority(PathBuf),
    Exactly(PathBuf),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Login {
    Integrated,
    Sql { user: String, password: String },
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integrated => f.write_str("Integrated"),
            Self::Sql { user, .. } => f.debug_tuple("Sql").field(user).finish(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) address: Address,
    pub(crate) partner: Option<Address>,
    pub(crate) login: Login,
    pub(crate) encrypt: Encrypt,
    pub(crate) trust: Trust,
    pub(crate) name_in_certificate: Option<String>,
    pub(crate) workstation: Option<String>,
    pub(crate) language: Option<String>,
    pub(crate) read_only: bool,
    pub(crate) multi_subnet: bool,
    /// Whether a connection may be reset and used again.
    pub pools: bool,
    pub database: Option<String>,
    pub application: Option<String>,
    /// For each server that is tried. `None` waits for ever.
    pub connect_timeout: Option<Duration>,
}

impl Target {
    /// TLS is required and verified unless the string says otherwise.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(&ConnectionString::parse(text)?, Encrypt::Mandatory)
    }

    /// With integrated security and verified TLS. A timeout of zero waits for ever.
    pub fn for_server(name: &str, database: &str, timeout: Duration) -> Result<Self> {
        let mut string = ConnectionString::default();
        string.set(Keyword::Server, name);
        string.set(Keyword::Database, database);
        string.set(Keyword::IntegratedSecurity, "SSPI");
        Ok(Self {
            connect_timeout: Some(timeout).filter(|timeout| !timeout.is_zero()),
            ..Self::new(&string, Encrypt::Mandatory)?
        })
    }

    /// `unstated` applies where the string says nothing of encryption.
    pub fn new(string: &ConnectionString, unstated: Encrypt) -> Result<Self> {
        use Encrypt::{Mandatory, Optional, Strict};
        let owned = |keyword| string.get(keyword).map(str::to_owned);
        let server = string.get(Keyword::Server);
        let server = server.ok_or_else(|| invalid("names no server. Add Data Source=HOST"))?;
        let levels = [
            ("true", Mandatory),
            ("yes", Mandatory),
            ("mandatory", Mandatory),
            ("false", Optional),
            ("no", Optional),
            ("optional", Optional),
            ("strict", Strict),
        ];
        let encrypt = choice(string, Keyword::Encrypt, &levels)?.unwrap_or(unstated);
        let intents = [("ReadOnly", true), ("ReadWrite", false)];
        let partner = string.get(Keyword::FailoverPartner).map(Address::parse);
        Ok(Self {
            address: Address::parse(server)?,
            partner: partner.transpose()?,
            login: login(string)?,
            encrypt,
            trust: trust(string, encrypt)?,
            name_in_certificate: owned(Keyword::HostNameInCertificate),
            workstation: owned(Keyword::WorkstationId),
            language: owned(Keyword::Language),
            read_only: choice(string, Keyword::ApplicationIntent, &intents)? == Some(true),
            multi_subnet: flag(string, Keyword::MultiSubnetFailover)?,
            pools: pools(string)?,
            database: owned(Keyword::Database),
            application: owned(Keyword::ApplicationName),
            connect_timeout: connect_timeout(string)?,
        })
    }

    /// As `host`, `host\instance` or `host,port`.
    pub fn server(&self) -> String {
        self.address.to_string()
    }

    /// `None` under integrated security.
    pub fn user(&self) -> Option<&str> {
        match &self.login {
            Login::Integrated => None,
            Login::Sql { user, .. } => Some(user),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database} on {}", self.address),
            None => self.address.fmt(f),
        }
    }
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::ConnectionString(reason.into())
}

fn choice<T: Copy>(
    string: &ConnectionString,
    keyword: Keyword,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    let Some(value) = string.get(keyword) else {
        return Ok(None);
    };
    let mut known = choices.iter();
    let found = known.find(|(word, _)| word.eq_ignore_ascii_case(value));
    let found = found.ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        let words = words.join(", ");
        invalid(format!(
            "gives {keyword:?} a value that is not one of: {words}"
        ))
    })?;
    Ok(Some(found.1))
}

fn flag(string: &ConnectionString, keyword: Keyword) -> Result<bool> {
    let words = [
        ("true", true),
        ("yes", true),
        ("false", false),
        ("no", false),
    ];
    Ok(choice(string, keyword, &words)? == Some(true))
}

/// The lowest bit of OLE DB's services stands for its pool.
fn pools(string: &ConnectionString) -> Result<bool> {
    let services = string
        .get(Keyword::OleDbServices)
        .unwrap_or("-1")
        .parse::<i64>();
    let services = services.map_err(|_| invalid("needs a number for OLE DB Services"))?;
    let is_wanted = string.get(Keyword::Pooling).is_none() || flag(string, Keyword::Pooling)?;
    Ok(is_wanted && services & 1 == 1)
}

fn login(string: &ConnectionString) -> Result<Login> {
    let methods = [
        ("SqlPassword", ()),
        ("Sql Password", ()),
        ("NotSpecified", ()),
    ];
    choice(string, Keyword::Authentication, &methods)?;
    let integrated = string.get(Keyword::IntegratedSecurity);
    // As in Microsoft's drivers, integrated security wins over a user and password.
    if integrated.is_some_and(|value| value.eq_ignore_ascii_case("sspi"))
        || flag(string, Keyword::IntegratedSecurity)?
    {
        return Ok(Login::Integrated);
    }
    let user = string.get(Keyword::User).ok_or_else(|| {
        invalid("names no login. Add User ID and Password, or Integrated Security=SSPI")
    })?;
    Ok(Login::Sql {
        user: user.to_owned(),
        password: string.get(Keyword::Password).unwrap_or("").to_owned(),
    })
}

fn trust(string: &ConnectionString, encrypt: Encrypt) -> Result<Trust> {
    let trusting = flag(string, Keyword::TrustServerCertificate)?;
    let exactly = string.get(Keyword::ServerCertificate);
    Ok(match (exactly, string.get(Keyword::CertificateAuthority)) {
        (Some(file), _) => Trust::Exactly(file.into()),
        (None, Some(file)) => Trust::Authority(file.into()),
        (None, None) => match encrypt {
            Encrypt::Optional => Trust::Anyone,
            Encrypt::Mandatory if trusting => Trust::Anyone,
            Encrypt::Mandatory | Encrypt::Strict => Trust::System,
        },
    })
}

fn connect_timeout(string: &ConnectionString) -> Result<Option<Duration>> {
    let Some(text) = string.get(Keyword::ConnectTimeout) else {
        return Ok(Some(DEFAULT_CONNECT_TIMEOUT));
    };
    let seconds = text.parse::<u32>();
    let seconds = seconds.map_err(|_| invalid("needs whole seconds for Connect Timeout"))?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.into())))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub host: String,
    pub port: Port,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Port {
    Number(u16),
    /// SQL Server Browser knows it.
    OfInstance(String),
}

const DEFAULT_PORT: u16 = 1433;

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let bad = |why| invalid(format!("names the server \"{text}\", but {why}"));
        let lower = text.trim().to_ascii_lowercase();
        let other_ways = ["np:", "lpc:", "admin:", "(localdb)", r"\\"];
        if other_ways.iter().any(|way| lower.starts_with(way)) {
            return Err(bad(
                "only TCP is supported. Write HOST, HOST\\INSTANCE or HOST,PORT",
            ));
        }
        let name = &text.trim()[if lower.starts_with("tcp:") { 4 } else { 0 }..];
        let (name, port) = split(name, ',');
        let (host, instance) = split(name, '\\');
        let port = match (port, instance) {
            (Some(port), _) => {
                let number = port.parse().ok().filter(|number| *number != 0);
                Port::Number(number.ok_or_else(|| bad("its port is not from 1 to 65535"))?)
            }
            (None, Some(name)) if !name.is_empty() && !name.eq_ignore_ascii_case("MSSQLSERVER") => {
                Port::OfInstance(name.to_owned())
            }
            (None, _) => Port::Number(DEFAULT_PORT),
        };
        if host.matches(':').count() == 1 {
            return Err(bad("a port follows a comma, not a colon"));
        }
        let host = match host.to_ascii_lowercase().as_str() {
            "" => return Err(bad("it has no host")),
            "." | "(local)" => "localhost",
            _ => host.trim_start_matches('[').trim_end_matches(']'),
        };
        let host = host.to_owned();
        Ok(Self { host, port })
    }
}

fn split(text: &str, at: char) -> (&str, Option<&str>) {
    match text.split_once(at) {
        Some((before, after)) => (before.trim(), Some(after.trim())),
        None => (text.trim(), None),
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.port {
            Port::Number(DEFAULT_PORT) => f.write_str(&self.host),
            Port::Number(port) => write!(f, "{},{port}", self.host),
            Port::OfInstance(name) => write!(f, "{}\\{name}", self.host),
        }
    }
}
