//! The routes for orchestrators, and for Prometheus.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use throng_protocol::Role;

use super::Failure;
use super::api::Api;
use crate::health::Health;
use crate::telemetry::Survey;

pub(super) fn routes(health: Arc<Health>) -> Router {
    Router::new()
        .route("/healthz", get(async |health: State<Arc<Health>>| answer(health.liveness())))
        .route("/readyz", get(async |health: State<Arc<Health>>| answer(health.readiness())))
        .with_state(health)
}

fn answer(verdict: Result<(), &str>) -> (StatusCode, String) {
    match verdict {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
    }
}

pub(super) async fn metrics_for_token(
    api: State<Arc<Api>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    api.authorise(&headers, Some(Role::Observer))?;
    Ok(metrics(api).await)
}

pub(super) async fn metrics(State(api): State<Arc<Api>>) -> impl IntoResponse {
    let hub = &api.hub;
    let survey = api.survey.get(&hub.tick, Survey::of).await;
    let stalled = hub.health.liveness().is_err();
    hub.storage_metrics.update();
    let text = hub.telemetry.metrics.render(survey.as_deref(), hub.tick.tempo(), stalled);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
