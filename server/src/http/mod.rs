//! The TCP listener, which serves the HTTP API, the JavaScript client and the viewer.

mod api;
mod assets;
mod cached;
mod events;
mod guard;
mod operate;
mod probes;
mod socket;
mod survey;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::Limits;
use crate::admission::{Admission, Ticket};
use crate::certificate::Certificate;
use crate::health::Health;
use crate::hub::Hub;
use crate::telemetry::{Metrics, Refusal};

/// The most that a request's line and headers may take.
const MAX_HEAD_BYTES: usize = 32 << 10;

/// Who a request is from. A WebSocket keeps it, and so its place among the connections.
struct Caller {
    address: SocketAddr,
    _ticket: Ticket,
}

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

pub(crate) fn router(hub: &Arc<Hub>) -> Router {
    let api = Arc::new(api::Api::new(hub.clone()));
    let unknown =
        || async { Failure(StatusCode::NOT_FOUND, "no such route; try /api/info".into()) };
    Router::new()
        .merge(api::routes(api.clone()))
        .merge(assets::routes())
        .route("/socket", get(socket::upgrade).with_state(hub.clone()))
        .route("/metrics", get(probes::metrics).with_state(api))
        .fallback(unknown)
        .layer(axum::middleware::from_fn_with_state(hub.clone(), guard::check_host_and_origin))
        .layer(axum::middleware::map_response_with_state(hub.clone(), count_refusal))
        .merge(probes::routes(hub.health.clone()))
}

async fn count_refusal(hub: axum::extract::State<Arc<Hub>>, response: Response) -> Response {
    let reason = match response.status().as_u16() {
        400 => Refusal::Command,
        401 | 403 => Refusal::Access,
        408 | 413 => Refusal::Malformed,
        429 => Refusal::Rate,
        _ => return response,
    };
    hub.telemetry.metrics.refuse(reason);
    response
}

/// Each answer ends its connection, so that the next request can meet the world.
fn while_loading(health: Arc<Health>) -> Router {
    let wait = || async { Failure(StatusCode::SERVICE_UNAVAILABLE, "the world is loading".into()) };
    let close = async |response: Response| ([(header::CONNECTION, "close")], response);
    probes::routes(health).fallback(wait).layer(axum::middleware::map_response(close))
}

/// What the listener needs, all of which is there before the world is.
pub(crate) struct Door {
    pub tls: Option<Arc<Certificate>>,
    pub limits: Limits,
    pub health: Arc<Health>,
    pub metrics: Arc<Metrics>,
    /// Set once the world has loaded.
    pub routes: Arc<OnceLock<Router>>,
}

impl Door {
    pub async fn accept(self, listener: TcpListener) {
        let (loading, admission) = (while_loading(self.health), Admission::new(self.limits));
        let tls = self.tls.map(|own| TlsAcceptor::from(Arc::new(own.tls(&[b"http/1.1"]))));
        let patience = Duration::from_millis(self.limits.handshake_ms.into());
        loop {
            let (stream, address) = match listener.accept().await {
                Ok(accepted) => accepted,
                Err(cause) => {
                    tracing::warn!(%cause, "cannot accept an HTTP connection");
                    sleep(Duration::from_secs(1)).await;
                    continue;
                }
            };
            let Some(ticket) = admission.admit(address.ip()) else {
                self.metrics.refuse(Refusal::Connections);
                continue;
            };
            let _ = stream.set_nodelay(true);
            let (router, tls) = (self.routes.get().unwrap_or(&loading).clone(), tls.clone());
            let caller = Arc::new(Caller { address, _ticket: ticket });
            tokio::spawn(async move {
                match tls {
                    None => serve(stream, router, caller, patience).await,
                    Some(tls) => {
                        if let Ok(Ok(stream)) = timeout(patience, tls.accept(stream)).await {
                            serve(stream, router, caller, patience).await;
                        }
                    }
                }
            });
        }
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    caller: Arc<Caller>,
    patience: Duration,
) {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(MAX_HEAD_BYTES)
        .half_close(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(caller.clone());
        router.call(request)
    });
    let connection = builder.serve_connection(TokioIo::new(stream), service);
    if let Err(cause) = connection.with_upgrades().await {
        tracing::debug!(%cause, "an HTTP connection failed");
    }
}
