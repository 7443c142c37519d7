//! A client never skips verification, and a new certificate drops nobody.

use throng_client::{Client, Error, Options, Role};

use crate::raw::{TrustedRig, write_certificate};
use crate::rig::{Rig, notices, until};

#[tokio::test]
async fn a_self_made_certificate_is_trusted_only_by_its_hash() {
    let rig = Rig::new("");
    let quic = format!("quic://{}", rig.server.quic_address());
    let (player, hash) = (Options::new(Role::Player), rig.server.cert_sha256());
    assert!(Client::connect(&quic, player.clone().cert_sha256(hash.to_uppercase())).await.is_ok());
    assert!(Client::connect(&quic, player.clone()).await.is_err());
    for url in [quic, rig.server.url()] {
        let outcome = Client::connect(&url, player.clone().cert_sha256("0".repeat(64))).await;
        assert!(matches!(outcome, Err(Error::Network(cause)) if cause.contains("expected hash")));
    }
}

#[tokio::test]
async fn pem_files_serve_quic_and_https_and_are_read_again_when_they_change() {
    let trusted = TrustedRig::new("", |_| {});
    let server = &trusted.rig.server;
    let urls = [server.url(), format!("quic://{}", server.quic_address())];
    let trusting = async |pem: &str| {
        let connect = |url| Client::connect(url, Options::new(Role::Observer).roots(pem));
        [connect(&urls[0]).await.is_ok(), connect(&urls[1]).await.is_ok()]
    };
    assert!(urls[0].starts_with("https://"));
    assert_eq!(trusting(&trusted.pem).await, [true; 2]);

    let (early, hash) = (trusted.client(Role::Observer).await, server.cert_sha256());
    let (_, renewed) = write_certificate(trusted.folder.path());
    until(|| server.cert_sha256() != hash).await;
    assert_eq!((trusting(&renewed).await, trusting(&trusted.pem).await), ([true; 2], [false; 2]));
    trusted.rig.step(&early).await;
    assert_eq!(notices(&early).next(), None);
}
