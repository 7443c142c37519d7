//! Carries traces to the collector. Whatever goes wrong there, nobody else waits.

use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::body::Body;
use axum::http::{Request, header};
use hyper_util::rt::TokioIo;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_rustls::TlsConnector;

use super::Otlp;
use super::message::{Message, Span};
use crate::certificate::default_provider;
use crate::telemetry::Metrics;

const MAX_TRACES_IN_A_REQUEST: u64 = 128;

pub(super) enum Parcel {
    Trace(Vec<Span>),
    /// Sends what waits at once, and is then dropped.
    Flush(oneshot::Sender<()>),
}

pub(super) async fn run(otlp: Otlp, mut parcels: mpsc::Receiver<Parcel>, metrics: Arc<Metrics>) {
    let mut failing = false;
    while let Some(first) = parcels.recv().await {
        let (mut spans, mut traces, due) = (Vec::new(), 0, Instant::now() + otlp.delay);
        let mut next = Some(first);
        while let Some(Parcel::Trace(trace)) = &mut next {
            spans.append(trace);
            traces += 1;
            next = match traces {
                MAX_TRACES_IN_A_REQUEST => None,
                _ => timeout_at(due, parcels.recv()).await.ok().flatten(),
            };
        }
        if traces > 0 {
            let posted = timeout(otlp.timeout, post(&otlp, spans)).await;
            let posted = posted.context("it did not answer in time").flatten();
            match (&posted, failing) {
                (Err(cause), false) => tracing::warn!(
                    collector = otlp.endpoint.host(),
                    "cannot send traces, so they are dropped until that works again: {cause:#}"
                ),
                (Ok(()), true) => tracing::info!("traces are being sent again"),
                _ => {}
            }
            failing = posted.is_err();
            let outcome = if failing { "failed" } else { "sent" };
            metrics.traces.with_label_values(&[outcome]).inc_by(traces);
        }
        if let Some(Parcel::Flush(done)) = next {
            let _ = done.send(());
        }
    }
}

async fn post(otlp: &Otlp, spans: Vec<Span>) -> anyhow::Result<()> {
    let (uri, message) = (&otlp.endpoint, Message::request(&otlp.resource, spans));
    let (kind, body) = match otlp.as_json {
        true => ("application/json", message.json().to_string().into_bytes()),
        false => ("application/x-protobuf", message.protobuf()),
    };
    let authority = uri.authority().context("the endpoint has no host")?;
    let mut request = Request::post(uri.path_and_query().map_or("/", |path| path.as_str()))
        .header(header::HOST, authority.as_str())
        .header(header::CONTENT_TYPE, kind)
        .header(header::USER_AGENT, format!("throng/{}", super::VERSION))
        .body(Body::from(body))?;
    request.headers_mut().extend(otlp.headers.clone());

    let (host, secure) =
        (authority.host().trim_matches(['[', ']']), uri.scheme_str() == Some("https"));
    let tcp = TcpStream::connect((host, uri.port_u16().unwrap_or(if secure { 443 } else { 80 })));
    if secure {
        let name = ServerName::try_from(host.to_owned())?;
        exchange(tls(otlp)?.connect(name, tcp.await?).await?, request).await
    } else {
        exchange(tcp.await?, request).await
    }
}

fn tls(otlp: &Otlp) -> anyhow::Result<TlsConnector> {
    let builder = ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()?;
    let builder = match &otlp.authorities {
        None => builder.with_platform_verifier()?,
        Some(file) => {
            let mut roots = RootCertStore::empty();
            let found = CertificateDer::pem_file_iter(file);
            roots
                .add_parsable_certificates(found.context(format!("cannot read {file}"))?.flatten());
            builder.with_root_certificates(roots)
        }
    };
    Ok(Arc::new(builder.with_no_client_auth()).into())
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: Request<Body>,
) -> anyhow::Result<()> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    // The connection ends when the answer and its sender are dropped.
    let answer = async move { sender.send_request(request).await.map(|answer| answer.status()) };
    let status = tokio::join!(answer, connection).0?;
    ensure!(status.is_success(), "it answered {status}");
    Ok(())
}
