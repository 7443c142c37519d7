//! The TCP listener, which serves the HTTP API and the JavaScript client.

mod api;
mod assets;
mod guard;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::admission::Admission;
use crate::server::Hub;

/// The most that a request's line and headers may take.
const MAX_HEAD_BYTES: usize = 32 << 10;

/// A refusal, which is sent as `{"error": …}`.
struct Failure(StatusCode, String);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Failure(status, error) = self;
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([("www-authenticate", "Bearer")]);
        (status, challenge, axum::Json(serde_json::json!({ "error": error }))).into_response()
    }
}

fn router(hub: &Arc<Hub>) -> Router {
    let unknown =
        || async { Failure(StatusCode::NOT_FOUND, "no such route; try /api/info".into()) };
    Router::new()
        .merge(api::routes(hub.clone()))
        .route("/client/{file}", get(assets::client))
        .fallback(unknown)
        .layer(axum::middleware::from_fn_with_state(hub.clone(), guard::check_host_and_origin))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get("ok\n"))
}

pub(crate) async fn accept(listener: TcpListener, https: bool, hub: Arc<Hub>) {
    let (router, admission) = (router(&hub), Admission::new(hub.limits));
    let tls = https.then(|| TlsAcceptor::from(Arc::new(hub.certificate.tls(&[b"http/1.1"]))));
    let patience = Duration::from_millis(hub.limits.handshake_ms.into());
    loop {
        let (stream, address) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(cause) => {
                tracing::warn!(%cause, "cannot accept an HTTP connection");
                sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        let Some(ticket) = admission.admit(address.ip()) else { continue };
        let _ = stream.set_nodelay(true);
        let (router, tls) = (router.clone(), tls.clone());
        tokio::spawn(async move {
            match tls {
                None => serve(stream, router, patience).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(patience, tls.accept(stream)).await {
                        serve(stream, router, patience).await;
                    }
                }
            }
            drop(ticket);
        });
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    patience: Duration,
) {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(MAX_HEAD_BYTES)
        .half_close(true);
    let connection =
        builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    if let Err(cause) = connection.with_upgrades().await {
        tracing::debug!(%cause, "an HTTP connection failed");
    }
}
