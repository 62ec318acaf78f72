//! Which certificates a target accepts.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::target::{Encrypt, Target, Trust};
use crate::{Error, Result};

type Verifier = Arc<dyn ServerCertVerifier>;

#[allow(deprecated, reason = "ring is the one provider in the tree")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| crypto::ring::default_provider().into());

/// Reading the system's authorities takes longer than a login. They are read again after this
/// time, since a master or a warm executor outlives an administrator's changes to them.
const AUTHORITIES_KEPT: Duration = Duration::from_secs(5);

/// The system's authorities, and when they were read.
struct Authorities(Option<(Instant, Verifier)>);

impl Authorities {
    fn at(
        &mut self,
        now: Instant,
        read: impl FnOnce() -> Result<Verifier, rustls::Error>,
    ) -> Result<Verifier, rustls::Error> {
        match &self.0 {
            Some((since, kept)) if now - *since < AUTHORITIES_KEPT => Ok(kept.clone()),
            _ => Ok(self.0.insert((now, read()?)).1.clone()),
        }
    }
}

fn system() -> Result<Verifier, rustls::Error> {
    static KEPT: Mutex<Authorities> = Mutex::new(Authorities(None));
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.at(Instant::now(), || {
        let verifier = rustls_platform_verifier::Verifier::new(PROVIDER.clone())?;
        Ok(Arc::new(verifier))
    })
}

pub fn configure(target: &Target) -> Result<Arc<ClientConfig>> {
    let untrusted = |error: rustls::Error| Error::UntrustedCertificate {
        server: target.server(),
        reason: error.to_string(),
    };
    let verifier = match &target.trust {
        Trust::Anyone => Arc::new(Unchained(None)),
        Trust::System => system().map_err(untrusted)?,
        Trust::Authority(path) => authority(path)?,
        Trust::Exactly(path) => Arc::new(Unchained(Some(certificates(path)?))),
    };
    let strict = target.encrypt == Encrypt::Strict;
    // A handshake inside TDS packets ends at TLS 1.2.
    let wrapped = [&rustls::version::TLS12];
    let mut config = ClientConfig::builder_with_provider(PROVIDER.clone())
        .with_protocol_versions(if strict {
            rustls::DEFAULT_VERSIONS
        } else {
            &wrapped
        })
        .map_err(untrusted)?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.resumption = Resumption::disabled();
    if strict {
        config.alpn_protocols = vec![b"tds/8.0".to_vec()];
    }
    Ok(Arc::new(config))
}

fn unreadable(path: &Path, reason: impl ToString) -> Error {
    Error::CertificateFile {
        path: path.to_owned(),
        reason: reason.to_string(),
    }
}

/// From PEM or DER, the two forms that Windows exports as `.cer`.
fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    const DER_SEQUENCE: u8 = 0x30;
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
    if bytes.first() == Some(&DER_SEQUENCE) {
        return Ok(vec![bytes.into()]);
    }
    let pem = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    let found = found.map_err(|error| unreadable(path, error))?;
    if found.is_empty() {
        return Err(unreadable(
            path,
            "it holds no certificate in PEM or DER form",
        ));
    }
    Ok(found)
}

fn authority(path: &Path) -> Result<Verifier> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(path)? {
        let added = roots.add(certificate);
        added.map_err(|error| unreadable(path, error))?;
    }
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), PROVIDER.clone());
    Ok(verifier.build().map_err(|error| unreadable(path, error))?)
}

/// Accepts the listed certificates or, with no list, any.
#[derive(Debug)]
struct Unchained(Option<Vec<CertificateDer<'static>>>);

type Proof = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for Unchained {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _issuers: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match &self.0 {
            Some(accepted) if !accepted.contains(presented) => {
                Err(rustls::CertificateError::ApplicationVerificationFailure.into())
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Proof {
        // Any key will do, so its proof adds nothing; and the certificate that an older
        // SQL Server makes for itself has a key too short for rustls to check.
        if self.0.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        let algorithms = &PROVIDER.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Proof {
        let algorithms = &PROVIDER.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &PROVIDER.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readable() -> Result<Verifier, rustls::Error> {
        Ok(Arc::new(Unchained(None)))
    }

    fn damaged() -> Result<Verifier, rustls::Error> {
        Err(rustls::Error::General("no authorities".to_owned()))
    }

    #[test]
    fn the_systems_authorities_are_read_again_once_they_are_old() {
        let (mut authorities, start) = (Authorities(None), Instant::now());
        let mut after = |time| authorities.at(start + time, readable).unwrap();
        let first = after(Duration::ZERO);
        assert!(Arc::ptr_eq(&first, &after(AUTHORITIES_KEPT / 2)));
        assert!(!Arc::ptr_eq(&first, &after(AUTHORITIES_KEPT)));
    }

    #[test]
    fn a_failed_read_is_not_kept_and_does_not_bring_back_old_authorities() {
        let (mut authorities, start) = (Authorities(None), Instant::now());
        authorities.at(start, readable).unwrap();
        let later = start + AUTHORITIES_KEPT;
        assert!(authorities.at(later, damaged).is_err());
        assert!(authorities.at(later, readable).is_ok());
    }
}
