//! The certificate that TLS and QUIC show: the operator's, or a self-signed one. Either is renewed without a restart.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::CertifiedKey;
use tokio_rustls::rustls::{self, ServerConfig};

use super::self_signed;
use crate::settings::{Settings, SettingsError, text_file};

const DAY: Duration = Duration::from_secs(86_400);
/// Browsers trust a certificate by its hash only if it lasts at most 14 days. A day more lies in the past, for a player
/// whose clock is slow.
const SELF_SIGNED_DAYS: u32 = 12;
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Current {
    key: Arc<CertifiedKey>,
    /// Where it is the operator's: the files of the chain and of the key.
    files: Option<(PathBuf, PathBuf)>,
    /// Where it is self-signed: its SHA-256, and when it was made.
    self_signed: Option<([u8; 32], SystemTime)>,
}

#[derive(Debug)]
pub(crate) struct Certificates {
    current: RwLock<Arc<Current>>,
}

impl Certificates {
    pub fn load(settings: &Settings) -> Result<Self, SettingsError> {
        let files = settings.web_certificate.clone().zip(settings.web_key.clone());
        let current = match &files {
            Some((chain, key)) => read(chain, key)?,
            None => self_sign(SystemTime::now()),
        };
        Ok(Self { current: RwLock::new(Arc::new(current)) })
    }

    /// Takes the operator's certificate from `other`, and its files. A self-signed one stays.
    pub(super) fn replace(&self, other: &Self) {
        if other.hash().is_none() {
            *self.current.write().unwrap_or_else(PoisonError::into_inner) = other.current();
        }
    }

    fn current(&self) -> Arc<Current> {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What a browser must be told in order to trust it. `None` for the operator's.
    pub(super) fn hash(&self) -> Option<[u8; 32]> {
        self.current().self_signed.map(|(hash, _)| hash)
    }

    pub(super) fn tls_config(self: &Arc<Self>, protocol: &[u8]) -> ServerConfig {
        let mut config = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .expect("ring has them")
            .with_no_client_auth()
            .with_cert_resolver(self.clone());
        config.alpn_protocols = vec![protocol.to_vec()];
        config
    }

    /// Open connections keep the certificate that they began with.
    pub(super) async fn keep_fresh(self: Arc<Self>) {
        let mut last_problem = None;
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            let this = self.clone();
            let Ok(outcome) = tokio::task::spawn_blocking(move || this.renew(SystemTime::now())).await else {
                return;
            };
            let problem = outcome.err().map(|error| error.to_string());
            if let Some(problem) = problem.as_ref().filter(|_| problem != last_problem) {
                tracing::warn!("the old certificate stays in use: {problem}");
            }
            last_problem = problem;
        }
    }

    fn renew(&self, now: SystemTime) -> Result<(), SettingsError> {
        let old = self.current();
        let is_young = |made| now.duration_since(made).is_ok_and(|age| age < DAY * SELF_SIGNED_DAYS / 2);
        let new = match (&old.files, old.self_signed) {
            (Some((chain, key)), _) => read(chain, key)?,
            (None, Some((_, made))) if is_young(made) => return Ok(()),
            (None, _) => self_sign(now),
        };
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        // A reload may have named other files meanwhile.
        if new.key.cert != old.key.cert && Arc::ptr_eq(&current, &old) {
            *current = Arc::new(new);
            tracing::info!("browsers now get a renewed certificate");
        }
        Ok(())
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.current().key.clone())
    }
}

fn read(chain_file: &Path, key_file: &Path) -> Result<Current, SettingsError> {
    let pem = |path| text_file::parse::<String>(path).map(|text| text.replace('\u{feff}', "").into_bytes());
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&pem(chain_file)?)
        .collect::<Result<_, _>>()
        .map_err(|error| SettingsError::in_file(chain_file, format!("its PEM is damaged: {error}")))?;
    if chain.is_empty() {
        return Err(SettingsError::in_file(chain_file, "it holds no certificate in PEM"));
    }
    let key = PrivateKeyDer::from_pem_slice(&pem(key_file)?).map_err(|_| {
        SettingsError::in_file(key_file, "it holds no private key in PEM, or an encrypted one")
    })?;
    let key = CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => {
            SettingsError::in_file(key_file, format!("it is not the key of {}", chain_file.display()))
        }
        rustls::Error::InvalidCertificate(_) => SettingsError::in_file(chain_file, error),
        _ => SettingsError::in_file(key_file, error),
    })?;
    Ok(Current { key: Arc::new(key), files: Some((chain_file.into(), key_file.into())), self_signed: None })
}

fn self_sign(now: SystemTime) -> Current {
    let (certificate, key) =
        self_signed::make(now - DAY, now + DAY * SELF_SIGNED_DAYS).expect("the clock is past 1970");
    let hash = ring::digest::digest(&ring::digest::SHA256, &certificate)
        .as_ref()
        .try_into()
        .expect("it has 32 bytes");
    let key = CertifiedKey::from_der(vec![certificate], key, &provider()).expect("they have just been made");
    Current { key: Arc::new(key), files: None, self_signed: Some((hash, now)) }
}

#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, but so does the game's own handshake inside it"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_self_signed_certificate_is_renewed_half_way_through_its_life_or_when_the_clock_goes_back() {
        let certificates = Certificates::load(&Settings::default()).unwrap();
        let start = SystemTime::now();
        let renewed = [5, 7, 12, 14, 1].map(|day| {
            let before = certificates.hash().unwrap();
            certificates.renew(start + DAY * day).unwrap();
            certificates.hash().unwrap() != before
        });
        assert_eq!(renewed, [false, true, false, true, true]);
    }
}
