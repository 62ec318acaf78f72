//! Which certificate stands for which worker.
//!
//! TLS only proves that a caller holds its certificate's key. A certificate counts if this master
//! issued it for a join token, or while a copy is in the `workers` folder. Either way it stands
//! for one `AgentId` for good. With SSISDB, one that another master issued under the same authority
//! counts too, while SSISDB lists its worker. A renewal keeps the key, and the certificate before it
//! counts until it expires.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use catalog::{Catalog, Credentials, Standing};
use host::lock;
use jiff::Timestamp;
use model::wire::{JoinReply, JoinRequest, Renewal};
use model::{AgentId, Role};
use trust::{Authority, Certificate, CertificateFolder, Thumbprint};

/// How soon a change to the `workers` folder takes effect.
const RESCAN_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("this call needs a worker's certificate")]
    NoCertificate,
    #[error(
        "the master does not know certificate {0}; join with a token, or put a copy in the \
         `workers` folder of the master's certificate folder"
    )]
    Unknown(Thumbprint),
    #[error("certificate {0} has been revoked; join again with a new token or a new certificate")]
    Revoked(Thumbprint),
    #[error(
        "this worker's certificate expired at {end}, and the master's clock reads {now:.0}; if that \
         is right, start the worker with --join and a new token, or supply a new certificate"
    )]
    Expired { end: Timestamp, now: Timestamp },
    #[error(
        "this worker's certificate is not valid until {start}, and the master's clock reads \
         {now:.0}; correct the clock there, or on the host that made the certificate"
    )]
    Early { start: Timestamp, now: Timestamp },
    #[error(
        "this certificate stands for worker {0}; set AgentId to that, or use another certificate"
    )]
    OtherAgent(AgentId),
    #[error(
        "worker {0} has another certificate; delete that worker on the master, or choose another \
         AgentId"
    )]
    AgentTaken(AgentId),
    #[error(
        "the join token is unknown, has expired or has been used; make a new one with \
         `scaleout tokens create --role worker`"
    )]
    BadToken,
    #[error(transparent)]
    Trust(#[from] trust::Error),
    #[error(transparent)]
    Catalog(#[from] catalog::Error),
}

/// The certificate whose key the other end of a connection has proved that it holds.
pub struct Presented {
    pub certificate: Certificate,
    pass: Mutex<Option<Pass>>,
}

/// What the gate found of an issued certificate, and for how long that is so.
struct Pass {
    agent: AgentId,
    validity: RangeInclusive<Timestamp>,
    revocations: u64,
}

impl Presented {
    pub fn new(certificate: Certificate) -> Self {
        let pass = Mutex::new(None);
        Self { certificate, pass }
    }
}

pub struct Gate {
    authority: Arc<Authority>,
    credentials: Arc<Credentials>,
    /// A catalog that other masters use too.
    shared: Option<Arc<dyn Catalog>>,
    supplied_folder: CertificateFolder,
    /// The digests of what that folder held, and when.
    supplied: Mutex<Option<(Instant, BTreeSet<[u8; 32]>)>>,
    /// Held from the check that a token or an id is free until it is taken.
    binding: Mutex<()>,
}

impl Gate {
    pub fn new(
        authority: Arc<Authority>,
        certificates: &Path,
        credentials: Arc<Credentials>,
        shared: Option<Arc<dyn Catalog>>,
    ) -> Self {
        Self {
            authority,
            credentials,
            shared,
            supplied_folder: CertificateFolder::new(certificates.join("workers")),
            supplied: Mutex::default(),
            binding: Mutex::default(),
        }
    }

    /// `None` for a supplied certificate that has yet to [claim](Self::claim) its worker.
    pub fn admit(&self, presented: &Presented) -> Result<Option<AgentId>, Denial> {
        let Presented { certificate, pass } = presented;
        let (mut pass, revocations) = (lock(pass), self.credentials.revocations());
        pass.take_if(|own| {
            own.revocations != revocations || !own.validity.contains(&Timestamp::now())
        });
        if let Some(pass) = &*pass {
            return Ok(Some(pass.agent));
        }
        let agent = self.identify(certificate)?;
        // A supplied one counts only while it is in the folder.
        if let Some(Standing { issued: true, .. }) =
            self.credentials.standing(certificate.digest())?
        {
            let validity = certificate.validity()?;
            *pass = agent.map(|agent| Pass {
                agent,
                validity,
                revocations,
            });
        }
        Ok(agent)
    }

    fn identify(&self, certificate: &Certificate) -> Result<Option<AgentId>, Denial> {
        match certificate.check_dates(SystemTime::now()) {
            Ok(()) => self.owner(certificate),
            Err(trust::Error::Expired { end, now, .. }) => Err(Denial::Expired { end, now }),
            Err(trust::Error::NotYetValid { start, now, .. }) => Err(Denial::Early { start, now }),
            Err(other) => Err(other.into()),
        }
    }

    /// A repeat gets the same certificate, so lost replies leave nothing behind.
    pub fn renew(&self, presented: &Certificate, agent: AgentId) -> Result<Renewal, Denial> {
        let wait = |certificate: &Certificate| self.authority.until_worker_renews(certificate);
        let reply = |certificate: &Certificate| Renewal {
            certificate: (certificate != presented).then(|| certificate.to_pem()),
            ask_again_in: wait(certificate),
        };
        let _binding = lock(&self.binding);
        let own = self.issued_for_key_of(presented, agent)?;
        if own.is_empty() {
            return Err(Denial::Unknown(presented.thumbprint()));
        }
        let newest = own.iter().max_by_key(|own| wait(own));
        if let Some(fresh) = newest.filter(|own| !wait(own).is_zero()) {
            return Ok(reply(fresh));
        }
        let new = self.authority.renew_worker(presented, agent)?;
        let has_ended = |own: &Certificate| own.expiry().is_ok_and(|end| end < Timestamp::now());
        let expired: Vec<_> = own.into_iter().filter(has_ended).collect();
        if !self.credentials.renew(presented, &new, &expired)? {
            return Err(Denial::Revoked(presented.thumbprint()));
        }
        tracing::info!(
            "renewed the certificate of worker {agent} until {}",
            new.expiry()?
        );
        Ok(reply(&new))
    }

    fn issued_for_key_of(
        &self,
        certificate: &Certificate,
        agent: AgentId,
    ) -> Result<Vec<Certificate>, Denial> {
        let own = self.credentials.certificates_of(agent)?.into_iter();
        let issued = own.filter(|own| own.issued).map(|own| own.certificate);
        Ok(issued.filter(|own| own.has_key_of(certificate)).collect())
    }

    /// Whatever its dates.
    fn owner(&self, certificate: &Certificate) -> Result<Option<AgentId>, Denial> {
        let standing = self.credentials.standing(certificate.digest())?;
        match standing {
            Some(Standing { revoked: true, .. }) => Err(Denial::Revoked(certificate.thumbprint())),
            Some(Standing {
                issued: true,
                agent,
                ..
            }) => Ok(Some(agent)),
            _ if self.is_supplied(certificate)? => Ok(standing.map(|standing| standing.agent)),
            _ => self.take_over(certificate).map(Some),
        }
    }

    fn take_over(&self, certificate: &Certificate) -> Result<AgentId, Denial> {
        let unknown = || Denial::Unknown(certificate.thumbprint());
        let agent = self.authority.issued_to(certificate).ok_or_else(unknown)?;
        // Another master renewed it, or this one did after the backup that it was restored from.
        if let Some(old) = self.issued_for_key_of(certificate, agent)?.first()
            && self.credentials.renew(old, certificate, &[])?
        {
            return Ok(agent);
        }
        let catalog = self.shared.as_ref().ok_or_else(unknown)?;
        if catalog.workers()?.iter().all(|worker| worker.id != agent) {
            return Err(unknown());
        }
        self.credentials.bind(agent, certificate, true)?;
        Ok(agent)
    }

    /// To replace a worker's certificate, its old one is taken out of the folder.
    pub fn claim(&self, certificate: &Certificate, agent: AgentId) -> Result<AgentId, Denial> {
        let _binding = lock(&self.binding);
        if let Some(bound) = self.identify(certificate)? {
            return Ok(bound);
        }
        for other in self.credentials.certificates_of(agent)? {
            if other.issued || self.is_supplied(&other.certificate)? {
                return Err(Denial::AgentTaken(agent));
            }
        }
        self.credentials.bind(agent, certificate, false)?;
        Ok(agent)
    }

    /// `is_registered` says whether the catalog has the worker, which may then be enabled already.
    pub fn join(
        &self,
        secret: &str,
        JoinRequest {
            agent,
            signing_request,
        }: JoinRequest,
        presented: Option<&Certificate>,
        is_registered: bool,
    ) -> Result<JoinReply, Denial> {
        let _binding = lock(&self.binding);
        let token = self
            .credentials
            .token(secret)?
            .filter(|token| token.role == Role::Worker)
            .filter(|token| token.expiry_time.is_none_or(|end| Timestamp::now() < end));
        let token = token.ok_or(Denial::BadToken)?;
        // This takes over a certificate that it has not seen. One that it refuses shows nothing.
        let presented = presented.filter(|presented| self.owner(presented).is_ok());
        let mut own = self.credentials.certificates_of(agent)?.into_iter();
        let certificate = match token.used_by {
            // The first reply may have been lost. The certificate is no use without its key.
            Some(user) if user == agent => {
                own.find(|standing| standing.issued)
                    .ok_or(Denial::BadToken)?
                    .certificate
            }
            Some(_) => return Err(Denial::BadToken),
            None => {
                let shown = own.find(|own| Some(&own.certificate) == presented);
                let certificate = match shown {
                    None if is_registered => return Err(Denial::AgentTaken(agent)),
                    // Replacing it would lock the worker out if the reply were lost.
                    Some(Standing {
                        issued: true,
                        certificate,
                        ..
                    }) if certificate.check_dates(SystemTime::now()).is_ok() => certificate,
                    _ => self.authority.issue_worker(&signing_request, agent)?,
                };
                self.credentials.join(token.id, agent, &certificate)?;
                tracing::info!("worker {agent} joined with token {}", token.id);
                certificate
            }
        };
        let authority = self.authority.certificate().to_pem();
        Ok(JoinReply {
            certificate: certificate.to_pem(),
            authority,
        })
    }

    fn is_supplied(&self, certificate: &Certificate) -> Result<bool, Denial> {
        let mut supplied = lock(&self.supplied);
        let digests = match &mut *supplied {
            Some((scanned, digests)) if scanned.elapsed() < RESCAN_INTERVAL => digests,
            stale => {
                let found = self.supplied_folder.certificates()?;
                &stale
                    .insert((
                        Instant::now(),
                        found.iter().map(Certificate::digest).collect(),
                    ))
                    .1
            }
        };
        Ok(digests.contains(&certificate.digest()))
    }
}
