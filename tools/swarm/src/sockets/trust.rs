//! Which certificate the swarm believes: one that the system's roots vouch for, or the one that the room names by its hash.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ring::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use serde_json::Value;

use crate::plan::{Plan, Server, Transport};

const DISCOVERY_TIME: Duration = Duration::from_secs(10);

pub fn tls_config(plan: &Plan) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, as the server's does")]
    let provider = rustls::crypto::ring::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let config =
        ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    if plan.transport == Transport::Webtransport && !plan.https {
        let verifier = ByHash { hash: certificate_hash(&plan.server)?, algorithms };
        return Ok(config
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth());
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Ok(config.with_root_certificates(roots).with_no_client_auth())
}

fn certificate_hash(server: &Server) -> Result<[u8; 32]> {
    let url = format!("http://{}/connect.json", server.address);
    let request = ureq::get(&url).config().proxy(None).timeout_global(Some(DISCOVERY_TIME)).build();
    let read = || anyhow::Ok(serde_json::from_slice::<Value>(&request.call()?.body_mut().read_to_vec()?)?);
    let advice = "give the room's `web` address, and --https if it has a certificate";
    let offer = read().with_context(|| format!("cannot read {url}; {advice}"))?;
    serde_json::from_value(offer["webtransport"]["certificate_hash"].clone())
        .context("the room offers no WebTransport")
}

#[derive(Debug)]
struct ByHash {
    hash: [u8; 32],
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for ByHash {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let is_named = digest(&SHA256, certificate).as_ref() == self.hash;
        is_named.then(ServerCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
