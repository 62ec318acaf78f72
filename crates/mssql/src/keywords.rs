//! The syntax and vocabulary of ADO.NET and OLE DB connection strings.

use std::collections::BTreeMap;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keyword {
    Provider,
    Server,
    FailoverPartner,
    Database,
    User,
    Password,
    IntegratedSecurity,
    Authentication,
    Encrypt,
    TrustServerCertificate,
    ServerCertificate,
    CertificateAuthority,
    HostNameInCertificate,
    ConnectTimeout,
    ApplicationName,
    WorkstationId,
    ApplicationIntent,
    MultiSubnetFailover,
    Language,
    Pooling,
    OleDbServices,
}

enum Meaning {
    Known(Keyword),
    /// It tunes the driver, and changes no result.
    Immaterial,
    /// It is harmless only when empty or turned off.
    Unsupported,
    /// More keywords, as OLE DB passes them to its provider.
    Nested,
}

/// `name` is in lower case, without spaces or underscores.
fn meaning(name: &str) -> Option<Meaning> {
    Some(Meaning::Known(match name {
        "provider" => Keyword::Provider,
        "datasource" | "server" | "address" | "addr" | "networkaddress" => Keyword::Server,
        "failoverpartner" => Keyword::FailoverPartner,
        "initialcatalog" | "database" => Keyword::Database,
        "userid" | "uid" | "user" | "username" => Keyword::User,
        "password" | "pwd" => Keyword::Password,
        "integratedsecurity" | "trustedconnection" => Keyword::IntegratedSecurity,
        "authentication" => Keyword::Authentication,
        "encrypt" | "useencryptionfordata" => Keyword::Encrypt,
        "trustservercertificate" => Keyword::TrustServerCertificate,
        "servercertificate" => Keyword::ServerCertificate,
        "trustservercertificateca" => Keyword::CertificateAuthority,
        "hostnameincertificate" => Keyword::HostNameInCertificate,
        "connecttimeout" | "connectiontimeout" | "timeout" => Keyword::ConnectTimeout,
        "applicationname" | "app" => Keyword::ApplicationName,
        "workstationid" | "wsid" => Keyword::WorkstationId,
        "applicationintent" => Keyword::ApplicationIntent,
        "multisubnetfailover" => Keyword::MultiSubnetFailover,
        "currentlanguage" | "language" => Keyword::Language,
        "pooling" => Keyword::Pooling,
        "oledbservices" => Keyword::OleDbServices,
        "extendedproperties" => return Some(Meaning::Nested),
        "attachdbfilename"
        | "initialfilename"
        | "userinstance"
        | "columnencryptionsetting"
        | "columnencryption"
        | "contextconnection"
        | "accesstoken"
        | "oldpassword"
        | "filename"
        | "replication"
        | "serverspn"
        | "failoverpartnerspn" => {
            return Some(Meaning::Unsupported);
        }
        "persistsecurityinfo"
        | "persistsensitive"
        | "autotranslate"
        | "packetsize"
        | "minpoolsize"
        | "maxpoolsize"
        | "poolblockingperiod"
        | "connectionlifetime"
        | "loadbalancetimeout"
        | "connectionreset"
        | "enlist"
        | "multipleactiveresultsets"
        | "marsconnection"
        | "marsconn"
        | "useprocedureforprepare"
        | "useprocforprepare"
        | "tagwithcolumncollationwhenpossible"
        | "datatypecompatibility"
        | "typesystemversion"
        | "connectretrycount"
        | "connectretryinterval"
        | "asynchronousprocessing"
        | "async"
        | "networklibrary"
        | "network"
        | "net"
        | "transparentnetworkipresolution"
        | "ipaddresspreference"
        | "transactionbinding"
        | "usefmtonly"
        | "generaltimeout"
        | "commandtimeout"
        | "localeidentifier"
        | "deriveparameters"
        | "prompt"
        | "mode" => return Some(Meaning::Immaterial),
        _ => return None,
    }))
}

/// A connection string's values. It has no `Debug`, so that the password reaches no log.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ConnectionString(BTreeMap<Keyword, String>);

impl ConnectionString {
    /// Of a keyword that is given twice, the last counts.
    pub fn parse(text: &str) -> Result<Self> {
        let mut parsed = Self::default();
        parsed.read(text)?;
        Ok(parsed)
    }

    /// The `Provider` of any OLE DB string, whatever else it holds.
    pub fn provider_of(text: &str) -> Option<String> {
        let mut pairs = Pairs(text).map_while(Result::ok);
        pairs.find_map(|(name, value)| name.eq_ignore_ascii_case("provider").then_some(value))
    }

    /// An empty value counts as none.
    pub fn get(&self, keyword: Keyword) -> Option<&str> {
        let value = self.0.get(&keyword).map(String::as_str);
        value.filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, keyword: Keyword, value: impl Into<String>) {
        self.0.insert(keyword, value.into());
    }

    fn read(&mut self, text: &str) -> Result<()> {
        let mut follows_password = false;
        for pair in Pairs(text) {
            let (name, value) = pair?;
            let plain = name.to_ascii_lowercase().replace([' ', '_'], "");
            let meaning = meaning(&plain).ok_or_else(|| {
                // What follows a password may be the rest of it.
                Error::ConnectionString(if follows_password {
                    format!("has an unknown keyword after the password. {QUOTE}")
                } else {
                    format!("has the unknown keyword \"{name}\"")
                })
            })?;
            follows_password = matches!(meaning, Meaning::Known(Keyword::Password));
            match meaning {
                Meaning::Known(keyword) => self.set(keyword, value),
                Meaning::Nested => self.read(&value)?,
                Meaning::Unsupported if !is_off(&value) => {
                    let reason = format!("sets \"{name}\", which is not supported. Remove it");
                    return Err(Error::ConnectionString(reason));
                }
                Meaning::Unsupported | Meaning::Immaterial => {}
            }
        }
        Ok(())
    }
}

fn is_off(value: &str) -> bool {
    let off = ["", "false", "no", "disabled"];
    off.iter().any(|word| value.eq_ignore_ascii_case(word))
}

const QUOTE: &str = "Put a value that holds a semicolon in double quotes";

/// What is left to read. Its errors quote nothing, since any part may be a password.
pub struct Pairs<'a>(pub &'a str);

impl<'a> Iterator for Pairs<'a> {
    type Item = Result<(&'a str, String)>;

    fn next(&mut self) -> Option<Self::Item> {
        let text = std::mem::take(&mut self.0);
        let text = text.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        if text.is_empty() {
            return None;
        }
        let malformed = |what| Error::ConnectionString(format!("has {what}. {QUOTE}"));
        let Some((name, rest)) = text.split_once('=').filter(|(name, _)| !name.contains(';'))
        else {
            return Some(Err(malformed("a part that is not keyword=value")));
        };
        let Some((value, rest)) = value(rest.trim_start()) else {
            return Some(Err(malformed("a value that does not end with its quote")));
        };
        self.0 = rest;
        Some(Ok((name.trim_end(), value)))
    }
}

/// A value and what follows it. Inside quotes, a doubled quote stands for one.
fn value(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        let (value, rest) = text.split_once(';').unwrap_or((text, ""));
        return Some((value.trim_end().to_owned(), rest));
    };
    let (mut value, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) = rest.split_once(quote)?;
        value.push_str(part);
        let Some(more) = after.strip_prefix(quote) else {
            let after = after.trim_start();
            return (after.is_empty() || after.starts_with(';')).then_some((value, after));
        };
        value.push(quote);
        rest = more;
    }
}
