//! Where a storage account is, and how to prove who is asking.

use object_store::azure::{AzureAccessKey, MicrosoftAzureBuilder, authority_hosts, split_sas};
use url::{Host, Url};

/// It has no `Debug`, since it holds secrets.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub(crate) name: String,
    pub(crate) endpoint: Url,
    credential: Credential,
}

#[derive(Clone, PartialEq, Eq)]
enum Credential {
    Key(String),
    Signature(Vec<(String, String)>),
    Principal {
        application: String,
        key: String,
        tenant: String,
        authority: Url,
    },
    Identity {
        client: Option<String>,
        endpoint: Option<Url>,
    },
}

/// None quotes a value, nor even a keyword: a key pasted on its own looks like one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccountError {
    #[error("part {0} of its connection string does not start with a known keyword and =")]
    Keyword(usize),
    #[error("{0} is missing; set it")]
    Missing(&'static str),
    #[error("{0} must be {1}")]
    Invalid(&'static str, &'static str),
    #[error(
        "it has no credential that can be read; set AccountKey, SharedAccessSignature or \
         ApplicationKey from a sensitive parameter, or set ConnectUsingManagedIdentity"
    )]
    NoCredential,
    #[error("it has more than one of AccountKey, SharedAccessSignature and ApplicationKey")]
    SeveralCredentials,
    #[error("{0} must use https, or a secret would cross the network in the clear")]
    Unencrypted(&'static str),
}

const KEYWORDS: [&str; 16] = [
    "AccountKey",
    "AccountName",
    "ApplicationId",
    "ApplicationKey",
    "AuthorityHost",
    "BlobEndpoint",
    "ConnectUsingManagedIdentity",
    "DefaultEndpointsProtocol",
    "EndpointSuffix",
    "ManagedIdentityClientId",
    "ManagedIdentityEndpoint",
    "SharedAccessSignature",
    "TenantId",
    // The portal's strings also name the account's other services.
    "FileEndpoint",
    "QueueEndpoint",
    "TableEndpoint",
];

const PUBLIC_CLOUD: &str = "core.windows.net";

/// Each cloud's storage, and where its service principals sign in.
const CLOUDS: [(&str, &str); 3] = [
    (PUBLIC_CLOUD, authority_hosts::AZURE_PUBLIC_CLOUD),
    ("core.chinacloudapi.cn", authority_hosts::AZURE_CHINA),
    ("core.usgovcloudapi.net", authority_hosts::AZURE_GOVERNMENT),
];

struct Keywords<'a>(Vec<(&'a str, &'a str)>);

impl Account {
    /// `properties` have the names of keywords, and outrank the string. An empty one says nothing.
    pub fn new(text: &str, properties: &[(&str, &str)]) -> Result<Self, AccountError> {
        let keywords = Keywords::read(text, properties)?;
        let endpoint = keywords.endpoint()?;
        let credential = keywords.credential()?;
        let name = match credential {
            // Only a key signs the account's name.
            Credential::Key(_) => keywords.required("AccountName")?,
            _ => {
                require_encryption("BlobEndpoint or DefaultEndpointsProtocol", &endpoint)?;
                keywords.get("AccountName").unwrap_or_default()
            }
        };
        Ok(Self {
            name: name.to_owned(),
            endpoint,
            credential,
        })
    }

    /// Where the account is, which needs no credential. It does not end with a slash.
    pub fn address(text: &str, properties: &[(&str, &str)]) -> Result<String, AccountError> {
        Ok(bare(&Keywords::read(text, properties)?.endpoint()?))
    }

    /// The kind of credential is always named, since the library otherwise falls back on the
    /// cloud's metadata address.
    pub(crate) fn builder(&self) -> MicrosoftAzureBuilder {
        let mut builder = MicrosoftAzureBuilder::new()
            .with_account(&self.name)
            .with_endpoint(bare(&self.endpoint));
        match &self.credential {
            Credential::Key(key) => builder
                .with_credential_type("access_key")
                .with_access_key(key),
            Credential::Signature(pairs) => builder
                .with_credential_type("sas_token")
                .with_sas_authorization(pairs.clone()),
            Credential::Principal {
                application,
                key,
                tenant,
                authority,
            } => builder
                .with_credential_type("client_secret")
                .with_client_secret_authorization(application, key, tenant)
                .with_authority_host(bare(authority)),
            Credential::Identity { client, endpoint } => {
                if let Some(client) = client {
                    builder = builder.with_client_id(client);
                }
                if let Some(endpoint) = endpoint {
                    builder = builder.with_msi_endpoint(endpoint.as_str());
                }
                builder.with_credential_type("managed_identity")
            }
        }
    }
}

impl<'a> Keywords<'a> {
    fn read(text: &'a str, properties: &[(&'a str, &'a str)]) -> Result<Self, AccountError> {
        let is_known = |name: &str| KEYWORDS.iter().any(|own| own.eq_ignore_ascii_case(name));
        let parts = text.split(';').filter(|part| !part.trim().is_empty());
        let mut pairs = Vec::new();
        for (number, part) in (1..).zip(parts) {
            let pair = part.trim().split_once('=');
            let pair = pair.filter(|(name, _)| is_known(name.trim()));
            pairs.push(pair.ok_or(AccountError::Keyword(number))?);
        }
        pairs.extend(properties);
        Ok(Self(pairs))
    }

    fn get(&self, wanted: &str) -> Option<&'a str> {
        let pairs = self.0.iter().rev();
        let named = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(wanted));
        named.map(|pair| pair.1.trim()).find(|own| !own.is_empty())
    }

    fn required(&self, name: &'static str) -> Result<&'a str, AccountError> {
        self.get(name).ok_or(AccountError::Missing(name))
    }

    /// Such a value becomes part of an address, and must not be able to change its host.
    fn label(&self, name: &'static str) -> Result<&'a str, AccountError> {
        let text = self.required(name)?;
        let is_plain = |own: char| own.is_ascii_alphanumeric() || matches!(own, '-' | '.');
        let invalid = AccountError::Invalid(name, "letters, digits, hyphens and dots");
        text.chars().all(is_plain).then_some(text).ok_or(invalid)
    }

    fn url(&self, name: &'static str) -> Result<Option<Url>, AccountError> {
        self.get(name).map(|text| address(name, text)).transpose()
    }

    fn suffix(&self) -> Result<&'a str, AccountError> {
        match self.get("EndpointSuffix") {
            Some(_) => self.label("EndpointSuffix"),
            None => Ok(PUBLIC_CLOUD),
        }
    }

    fn endpoint(&self) -> Result<Url, AccountError> {
        const PROTOCOL: &str = "DefaultEndpointsProtocol";
        if let Some(endpoint) = self.url("BlobEndpoint")? {
            return Ok(endpoint);
        }
        let (name, suffix) = (self.label("AccountName")?, self.suffix()?);
        match &*self.get(PROTOCOL).unwrap_or("https").to_lowercase() {
            scheme @ ("http" | "https") => {
                address("AccountName", &format!("{scheme}://{name}.blob.{suffix}"))
            }
            _ => Err(AccountError::Invalid(PROTOCOL, "https or http")),
        }
    }

    fn credential(&self) -> Result<Credential, AccountError> {
        const IDENTITY: &str = "ConnectUsingManagedIdentity";
        let identity = self.get(IDENTITY).unwrap_or("false").to_lowercase();
        let invalid = |_| AccountError::Invalid(IDENTITY, "True or False");
        if identity.parse().map_err(invalid)? {
            return Ok(Credential::Identity {
                client: self.get("ManagedIdentityClientId").map(str::to_owned),
                endpoint: self.url("ManagedIdentityEndpoint")?,
            });
        }
        match ["AccountKey", "SharedAccessSignature", "ApplicationKey"].map(|own| self.get(own)) {
            [None, None, None] => Err(AccountError::NoCredential),
            [Some(key), None, None] => match AzureAccessKey::try_new(key) {
                Ok(_) => Ok(Credential::Key(key.to_owned())),
                Err(_) => Err(AccountError::Invalid("AccountKey", "in Base64")),
            },
            [None, Some(token), None] => split_sas(token)
                .ok()
                .filter(|pairs| pairs.iter().any(|pair| pair.0 == "sig") && !token.contains("://"))
                .map(Credential::Signature)
                .ok_or(AccountError::Invalid(
                    "SharedAccessSignature",
                    "a token with sig= in it, without the address before it",
                )),
            [None, None, Some(key)] => Ok(Credential::Principal {
                application: self.required("ApplicationId")?.to_owned(),
                key: key.to_owned(),
                tenant: self.label("TenantId")?.to_owned(),
                authority: self.authority()?,
            }),
            _ => Err(AccountError::SeveralCredentials),
        }
    }

    /// That of the cloud which the storage is in. Storage elsewhere implies none.
    fn authority(&self) -> Result<Url, AccountError> {
        const NAME: &str = "AuthorityHost";
        let endpoint = self.endpoint()?;
        let host = endpoint.host_str().unwrap_or_default();
        let mut clouds = CLOUDS.iter();
        let cloud = clouds.find(|cloud| host.ends_with(&format!(".{}", cloud.0)));
        let text = self.get(NAME).or(cloud.map(|cloud| cloud.1));
        let authority = address(NAME, text.ok_or(AccountError::Missing(NAME))?)?;
        require_encryption(NAME, &authority)?;
        Ok(authority)
    }
}

/// Messages show an address, so it may hold nothing secret.
pub(crate) fn bare(url: &Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}

fn address(name: &'static str, text: &str) -> Result<Url, AccountError> {
    let is_plain = |url: &Url| {
        let has_more = url.query().is_some() || url.authority().contains('@');
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    let invalid = AccountError::Invalid(name, "an https address without a query or a password");
    Url::parse(text).ok().filter(is_plain).ok_or(invalid)
}

fn require_encryption(name: &'static str, url: &Url) -> Result<(), AccountError> {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let is_safe = is_loopback || url.scheme() == "https";
    is_safe.then_some(()).ok_or(AccountError::Unencrypted(name))
}
