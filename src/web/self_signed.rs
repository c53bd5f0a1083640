//! A certificate of the kind that a browser will trust by its hash: ECDSA on P-256, with a subject alternative name.

use std::error::Error;
use std::time::SystemTime;

use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_cert::der::asn1::{BitString, Ia5String, UtcTime};
use x509_cert::der::oid::db::rfc5912::{ECDSA_WITH_SHA_256, ID_EC_PUBLIC_KEY, SECP_256_R_1};
use x509_cert::der::{Any, Encode};
use x509_cert::ext::AsExtension;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::name::Name;
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::{AlgorithmIdentifier, SubjectPublicKeyInfo};
use x509_cert::time::{Time, Validity};
use x509_cert::{Certificate, TbsCertificate, Version};

pub(super) fn make(
    from: SystemTime,
    until: SystemTime,
) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Box<dyn Error>> {
    let (scheme, random) = (&ECDSA_P256_SHA256_ASN1_SIGNING, &SystemRandom::new());
    let secret = EcdsaKeyPair::generate_pkcs8(scheme, random).map_err(|_| "no key")?;
    let key = EcdsaKeyPair::from_pkcs8(scheme, secret.as_ref(), random).map_err(|_| "no key")?;
    let name: Name = "CN=krait".parse()?;
    let algorithm = AlgorithmIdentifier { oid: ECDSA_WITH_SHA_256, parameters: None };
    // X.509 has one form for years before 2050, and another after.
    let time = |at| UtcTime::from_system_time(at).map(Time::from).or_else(|_| Time::try_from(at));
    let names = SubjectAltName(vec![GeneralName::DnsName(Ia5String::new("localhost")?)]);
    let body = TbsCertificate {
        version: Version::V3,
        serial_number: SerialNumber::new(&krait_proto::transport::random_bytes::<16>())?,
        signature: algorithm.clone(),
        issuer: name.clone(),
        validity: Validity { not_before: time(from)?, not_after: time(until)? },
        subject_public_key_info: SubjectPublicKeyInfo {
            algorithm: AlgorithmIdentifier {
                oid: ID_EC_PUBLIC_KEY,
                parameters: Some(Any::from(&SECP_256_R_1)),
            },
            subject_public_key: BitString::from_bytes(key.public_key().as_ref())?,
        },
        issuer_unique_id: None,
        subject_unique_id: None,
        extensions: Some(vec![names.to_extension(&name, &[])?]),
        subject: name,
    };
    let signature =
        BitString::from_bytes(key.sign(random, &body.to_der()?).map_err(|_| "no signature")?.as_ref())?;
    let certificate = Certificate { tbs_certificate: body, signature_algorithm: algorithm, signature };
    Ok((certificate.to_der()?.into(), PrivateKeyDer::Pkcs8(secret.as_ref().to_vec().into())))
}
