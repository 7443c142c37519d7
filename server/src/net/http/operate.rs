//! The routes by which an operator sees how a server runs, pauses it, and changes its log.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::UNIX_EPOCH;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use throng_protocol::Role;

use super::api::Api;
use super::error::ApiError;
use crate::CommandError;
use crate::telemetry::{WorldStats, logs};

/// How many of the flapping are named.
const NAMED_FLAPPING: usize = 8;
const MAX_FILTER_BYTES: u32 = 4096;

pub(super) fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/api/vitals", get(stats))
        .route("/api/pause", post(|api, headers| pause(api, headers, true)))
        .route("/api/resume", post(|api, headers| pause(api, headers, false)))
        .route("/api/step", post(step))
        .route("/api/log-filter", get(log_filter).put(set_log_filter))
}

async fn stats(State(api): State<Arc<Api>>, headers: HeaderMap) -> Result<Json<Value>, ApiError> {
    api.authorise(&headers, Some(Role::Observer))?;
    let (context, telemetry) = (&api.context, &api.context.telemetry);
    let stats = api.stats.get(&context.tick, WorldStats::of).await.ok_or(CommandError::Busy)?;
    let (WorldStats { census, paths, .. }, metrics) = (&*stats, &telemetry.metrics);
    let mut states = BTreeMap::<&str, u32>::new();
    for (_, state, count) in census.groups.iter().filter(|(.., count)| *count > 0) {
        *states.entry(state).or_default() += count;
    }
    let flapping: Vec<_> =
        telemetry.histories.lock().unwrap().flapping().take(NAMED_FLAPPING).collect();
    let (latest, slowest, late_lately) = {
        let recent = telemetry.recent.lock().unwrap();
        (recent.latest(), recent.slowest(), recent.late())
    };
    let is_host = api.authorise(&headers, Some(Role::Host)).is_ok();
    Ok(Json(json!({
        "status": context.status(),
        "tempo": context.tick.tempo(),
        "stalled": context.health.liveness().is_err(),
        "started": format!("{:?}", api.started.duration_since(UNIX_EPOCH).unwrap_or_default()),
        "role": if is_host { Role::Host } else { Role::Observer },
        "recording": context.recording,
        "playback_speed": context.tick.gauges.playback_speed.load(Relaxed) as f32 / 1000.0,
        "budget_ms": metrics.tick_budget.get() * 1e3,
        "latest": latest,
        "slowest": slowest,
        "late_lately": late_lately,
        "states": states,
        "archetypes": census.archetypes,
        "stuck": { "count": census.stuck, "some": census.some_stuck },
        "flapping": { "count": metrics.flapping.get(), "some": flapping },
        "fires": census.fires,
        "paths": paths,
        "sent_bytes": metrics.bytes_sent.get(),
        "received_bytes": metrics.bytes_received.get(),
    })))
}

/// To pause a recording changes no world, so whoever may watch it may do that.
fn may_pause(api: &Api, headers: &HeaderMap) -> Result<(), ApiError> {
    let needed = if api.context.recording.is_some() { Role::Observer } else { Role::Host };
    api.authorise(headers, Some(needed))
}

async fn pause(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    paused: bool,
) -> Result<Json<Value>, ApiError> {
    may_pause(&api, &headers)?;
    Ok(Json(json!({ "tick": api.reserve()?.pause(paused).await? })))
}

/// Pauses too, since a step between two timed ticks would only make the world jump.
async fn step(State(api): State<Arc<Api>>, headers: HeaderMap) -> Result<Json<Value>, ApiError> {
    may_pause(&api, &headers)?;
    api.reserve()?.pause(true).await?;
    Ok(Json(json!({ "tick": api.reserve()?.step().await? + 1 })))
}

async fn log_filter(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
) -> Result<Json<Value>, ApiError> {
    api.authorise(&headers, Some(Role::Host))?;
    Ok(Json(json!({ "filter": logs::filter() })))
}

async fn set_log_filter(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, ApiError> {
    api.authorise(&headers, Some(Role::Host))?;
    let body = api.read(body, MAX_FILTER_BYTES).await?;
    logs::set_filter(String::from_utf8_lossy(&body).trim())
        .map_err(|cause| ApiError(StatusCode::BAD_REQUEST, cause))?;
    Ok(Json(json!({ "filter": logs::filter() })))
}
