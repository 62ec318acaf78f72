use std::fs;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use host::FileContext;
use jiff::Timestamp;
use model::Finding;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_parser::prelude::{ASN1Time, GeneralName, X509Certificate};

use crate::{Error, Result, Thumbprint, sha256};

/// The bytes that one line of PEM holds.
const PEM_LINE: usize = 48;
/// How long before its end a certificate draws a warning.
const NOTICE: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate(pub(crate) CertificateDer<'static>);

impl Certificate {
    pub fn from_der(der: Vec<u8>) -> Self {
        Self(der.into())
    }

    /// The first certificate in the text.
    pub fn from_pem(text: &str) -> Result<Self> {
        let der = CertificateDer::from_pem_slice(text.as_bytes());
        let certificate = Self(der.map_err(|_| Error::BadCertificate)?);
        certificate.parse()?;
        Ok(certificate)
    }

    /// Every certificate in a PEM or DER file, of which there is at least one.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let found = Self::all_in(path)?;
        if found.is_empty() {
            return Err(Error::NoCertificateInFile { path: path.into() });
        }
        Ok(found)
    }

    pub fn der(&self) -> &[u8] {
        &self.0
    }

    pub fn to_pem(&self) -> String {
        let lines = self.der().chunks(PEM_LINE);
        let body: String = lines
            .map(|line| BASE64_STANDARD.encode(line) + "\n")
            .collect();
        format!("-----BEGIN CERTIFICATE-----\n{body}-----END CERTIFICATE-----\n")
    }

    pub fn thumbprint(&self) -> Thumbprint {
        Thumbprint::of(self.der())
    }

    /// SHA-256, for where we choose the digest.
    pub fn digest(&self) -> [u8; 32] {
        sha256(self.der())
    }

    pub fn expiry(&self) -> Result<Timestamp> {
        Ok(*self.validity()?.end())
    }

    pub fn validity(&self) -> Result<RangeInclusive<Timestamp>> {
        let parsed = self.parse()?;
        Ok(timestamp(parsed.validity().not_before)..=timestamp(parsed.validity().not_after))
    }

    pub fn has_key_of(&self, other: &Self) -> bool {
        let pair = self.public_key().ok().zip(other.public_key().ok());
        pair.is_some_and(|(this, other)| this == other)
    }

    pub fn check_dates(&self, now: SystemTime) -> Result<()> {
        let (start, end) = self.validity()?.into_inner();
        let now = Timestamp::try_from(now).unwrap_or(Timestamp::MAX);
        let thumbprint = self.thumbprint();
        if now < start {
            return Err(Error::NotYetValid {
                thumbprint,
                start,
                now,
            });
        }
        if now > end {
            return Err(Error::Expired {
                thumbprint,
                end,
                now,
            });
        }
        Ok(())
    }

    /// Judges its dates by this host's clock. `whose` is such as "the worker's certificate".
    pub fn examine(&self, whose: &str) -> Finding {
        const SUBJECT: &str = "certificates";
        let (now, thumbprint) = (SystemTime::now(), self.thumbprint());
        match (self.check_dates(now), self.check_dates(now + NOTICE)) {
            (Err(error), _) => Finding::failure(
                SUBJECT,
                format!("{whose}: {error}"),
                "If the clock is right, replace the certificate. A worker gets a new one by joining again.",
            ),
            (_, Err(Error::Expired { end, .. })) => Finding::warning(
                SUBJECT,
                format!("{whose} {thumbprint} expires at {end}"),
                "Replace it before then.",
            ),
            _ => Finding::ok(
                SUBJECT,
                format!("{whose} {thumbprint} is valid by this host's clock"),
            ),
        }
    }

    /// Empty for a PEM file that holds other things, such as a key.
    pub(crate) fn all_in(path: &Path) -> Result<Vec<Self>> {
        let found = match Content::read(path)? {
            Content::Der(der) => Some(vec![Self::from_der(der)]),
            Content::Pem(text) => CertificateDer::pem_slice_iter(text.as_bytes())
                .map(|der| der.ok().map(Self))
                .collect(),
        };
        found
            .filter(|found| found.iter().all(|certificate| certificate.parse().is_ok()))
            .ok_or_else(|| Error::NoCertificateInFile { path: path.into() })
    }

    /// The host names and addresses that it is for.
    pub(crate) fn names(&self) -> Vec<String> {
        let Ok(parsed) = self.parse() else {
            return Vec::new();
        };
        let extension = parsed.subject_alternative_name().ok().flatten();
        let names = extension
            .iter()
            .flat_map(|names| &names.value.general_names);
        names.filter_map(host_name).collect()
    }

    /// The DER of its `SubjectPublicKeyInfo`.
    pub(crate) fn public_key(&self) -> Result<&[u8]> {
        Ok(self.parse()?.tbs_certificate.subject_pki.raw)
    }

    /// Goes by name alone, so it serves to assemble a chain and never to trust one.
    pub(crate) fn names_as_issuer(&self, other: &Self) -> bool {
        let pair = self.parse().ok().zip(other.parse().ok());
        pair.is_some_and(|(this, other)| this.issuer() == other.subject())
    }

    pub(crate) fn parse(&self) -> Result<X509Certificate<'_>> {
        match x509_parser::parse_x509_certificate(self.der()) {
            Ok(([], parsed)) => Ok(parsed),
            _ => Err(Error::BadCertificate),
        }
    }
}

/// A file of certificates or keys. Windows gives both forms the same extensions.
pub enum Content {
    Pem(String),
    Der(Vec<u8>),
}

impl Content {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).on_file("read", path)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if !text.contains("-----BEGIN ") {
            return Ok(Self::Der(bytes));
        }
        // Text pasted from a mail or a YAML file keeps its indentation.
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        Ok(Self::Pem(lines.join("\n")))
    }
}

fn timestamp(time: ASN1Time) -> Timestamp {
    // "No end" is written as the last second of 9999, a little past what a timestamp holds.
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

fn host_name(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let short = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            let address = short.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    }
}
