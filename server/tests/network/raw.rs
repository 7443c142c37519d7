//! A bare QUIC connection, for the tests that a well-behaved client cannot play.

use std::path::Path;
use std::sync::Arc;

use quinn::{
    ClientConfig, Connection, ConnectionError, Endpoint, RecvStream, SendStream, TransportConfig,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use throng_protocol::wire::{ALPN, Tag, write_json};
use throng_server::{Options, PemFiles};

use crate::rig::{Rig, eventually};

/// Writes a new certificate for 127.0.0.1 into `folder`, and returns its PEM text too.
pub fn write_certificate(folder: &Path) -> (PemFiles, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let files = PemFiles { chain: folder.join("cert.pem"), key: folder.join("key.pem") };
    std::fs::write(&files.chain, made.cert.pem()).unwrap();
    std::fs::write(&files.key, made.signing_key.serialize_pem()).unwrap();
    (files, made.cert.pem())
}

/// A server whose certificate a bare connection can check.
pub struct TrustedRig {
    pub rig: Rig,
    pub pem: String,
    pub folder: tempfile::TempDir,
}

pub struct Raw {
    pub connection: Connection,
    pub send: SendStream,
    _never_read: RecvStream,
}

impl TrustedRig {
    pub fn new(more: &str, adjust: impl FnOnce(&mut Options)) -> TrustedRig {
        let folder = tempfile::tempdir().unwrap();
        let (files, pem) = write_certificate(folder.path());
        let rig = Rig::with(more, |options| {
            options.certificate = Some(files);
            adjust(options);
        });
        TrustedRig { rig, pem, folder }
    }

    pub async fn client(&self, role: throng_client::Role) -> throng_client::Client {
        self.rig
            .try_connect(throng_client::Options::new(role).roots(self.pem.clone()))
            .await
            .unwrap()
    }

    pub async fn raw(&self) -> Raw {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.pem.as_bytes()).unwrap()).unwrap();
        #[allow(deprecated, reason = "the only provider is ring")]
        let mut tls =
            rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        let mut config = ClientConfig::new(Arc::new(
            quinn::crypto::rustls::QuicClientConfig::try_from(tls).unwrap(),
        ));
        let mut transport = TransportConfig::default();
        transport.stream_receive_window(2000_u32.into());
        config.transport_config(Arc::new(transport));

        let endpoint = Endpoint::client(([127, 0, 0, 1], 0).into()).unwrap();
        let connection = endpoint
            .connect_with(config, self.rig.server.quic_address(), "127.0.0.1")
            .unwrap()
            .await
            .unwrap();
        let (send, _never_read) = connection.open_bi().await.unwrap();
        Raw { connection, send, _never_read }
    }

    pub async fn greeted(&self, hello: Value) -> Raw {
        let (mut raw, mut message) = (self.raw().await, Vec::new());
        write_json(&mut message, Tag::Hello, &hello);
        raw.send.write_all(&message).await.unwrap();
        raw
    }
}

impl Raw {
    /// The code and the reason with which the server closed it.
    pub async fn closed(&self) -> (u64, String) {
        match eventually(self.connection.closed()).await {
            ConnectionError::ApplicationClosed(close) => {
                (close.error_code.into(), String::from_utf8_lossy(&close.reason).into())
            }
            other => panic!("{other}"),
        }
    }
}
