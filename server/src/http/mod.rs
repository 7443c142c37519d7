//! The TCP listener, which serves the HTTP API, the JavaScript client and the viewer.

mod api;
mod assets;
mod cached;
mod editing;
mod events;
mod guard;
mod listener;
mod operate;
mod probes;
mod proxy;
mod socket;
mod survey;

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
pub(crate) use listener::Door;

use crate::health::Health;
use crate::hub::Hub;
use crate::telemetry::Refusal;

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

/// Those of the HTTP address, and those of the address for metrics.
pub(crate) fn routers(hub: &Arc<Hub>) -> [Router; 2] {
    let api = Arc::new(api::Api::new(hub.clone()));
    let unknown =
        || async { Failure(StatusCode::NOT_FOUND, "no such route; try /api/info".into()) };
    let all = Router::new()
        .merge(api::routes(api.clone()))
        .merge(assets::routes())
        .route("/socket", get(socket::upgrade).with_state(hub.clone()))
        .route("/metrics", get(probes::metrics_for_token).with_state(api.clone()))
        .fallback(unknown)
        .layer(axum::middleware::from_fn_with_state(hub.clone(), guard::check_host_and_origin))
        .layer(axum::middleware::map_response_with_state(hub.clone(), count_refusal))
        .merge(probes::routes(hub.health.clone()));
    [
        all,
        probes::routes(hub.health.clone()).route("/metrics", get(probes::metrics).with_state(api)),
    ]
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
