//! How the server's certificate is checked: by its hash or by its chain, and never not at all.

use std::sync::Arc;

use ring::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{Error, Options};

/// TLS settings that accept only the certificate with the hash `pin`, or else a valid chain.
pub(crate) fn tls(
    options: &Options,
    pin: Option<&str>,
    protocol: &[u8],
) -> Result<Arc<ClientConfig>, Error> {
    let invalid =
        |cause: rustls::Error| Error::Invalid(format!("cannot check certificates: {cause}"));
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds everywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(invalid)?;
    let builder = match (pin, &options.roots_pem) {
        (Some(hash), _) => {
            let pinned = Pinned { sha256: read_hash(hash)?, algorithms };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(pinned))
        }
        (None, Some(pem)) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
            if roots.is_empty() {
                return Err(Error::Invalid("the roots hold no certificate in PEM form".into()));
            }
            builder.with_root_certificates(roots)
        }
        // Android's verifier is Java, and panics unless the app has set it up through JNI.
        (None, None) if cfg!(target_os = "android") => {
            builder.with_root_certificates(mozilla_roots())
        }
        (None, None) => builder.with_platform_verifier().map_err(invalid)?,
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![protocol.to_vec()];
    Ok(Arc::new(config))
}

fn mozilla_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().cloned());
    roots
}

/// Accepts the colons and capitals that openssl prints.
fn read_hash(text: &str) -> Result<Vec<u8>, Error> {
    let digits = text
        .trim()
        .chars()
        .filter(|&c| c != ':')
        .map(|c| c.to_digit(16))
        .collect::<Option<Vec<_>>>();
    let digits = digits.filter(|digits| digits.len() == 64);
    let digits = digits
        .ok_or_else(|| Error::Invalid("a certificate's hash is 64 hexadecimal digits".into()))?;
    Ok(digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect())
}

#[derive(Debug)]
struct Pinned {
    sha256: Vec<u8>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if digest(&SHA256, certificate).as_ref() != self.sha256 {
            return Err(rustls::Error::General(
                "the certificate does not have the expected hash".into(),
            ));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_roots_for_android_hold_lets_encrypt() {
        let named = |subject: &[u8]| subject.ends_with(b"ISRG Root X1");
        assert!(super::mozilla_roots().roots.iter().any(|root| named(&root.subject)));
    }
}
