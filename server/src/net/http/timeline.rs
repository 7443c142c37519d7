//! The routes that move about in a recording. They change no world, so any observer may use them.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_protocol::{EntityId, Event, EventKind, Role, Tempo, Tick};

use super::api::Api;
use super::error::ApiError;
use crate::CommandError;
use crate::store::{Archive, EventSpan};

const MIN_SPEED: f32 = 0.1;
/// A recording is cut into this many parts, and each has at most one mark of each kind.
const PARTS: u64 = 1000;

pub(super) fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/api/seek", post(seek))
        .route("/api/speed", post(speed))
        .route("/viewer/marks", get(marks))
}

/// The ticks of the recording, and a request's parameters.
fn admit<T>(
    api: &Api,
    headers: &HeaderMap,
    query: Result<Query<T>, QueryRejection>,
) -> Result<(Range<Tick>, T), ApiError> {
    api.authorise(headers, Some(Role::Observer))?;
    let wrong = |cause| ApiError(StatusCode::BAD_REQUEST, cause);
    let ticks = api
        .context
        .recording
        .clone()
        .ok_or_else(|| wrong("this is a live world, and no recording".into()))?;
    Ok((ticks, query.map_err(|cause| wrong(cause.body_text()))?.0))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seek {
    tick: u64,
}

async fn seek(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    query: Result<Query<Seek>, QueryRejection>,
) -> Result<Json<Value>, ApiError> {
    let (ticks, Seek { tick }) = admit(&api, &headers, query)?;
    Ok(Json(json!({ "tick": api.reserve()?.seek(Tick(tick).min(ticks.end)).await? })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Speed {
    speed: f32,
}

async fn speed(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    query: Result<Query<Speed>, QueryRejection>,
) -> Result<Json<Value>, ApiError> {
    let (_, Speed { speed }) = admit(&api, &headers, query)?;
    if !(MIN_SPEED..=Tempo::MAX_SPEED).contains(&speed) {
        let cause = format!("the speed must be from {MIN_SPEED} to {}", Tempo::MAX_SPEED);
        return Err(ApiError(StatusCode::BAD_REQUEST, cause));
    }
    api.reserve()?.set_speed(speed);
    Ok(Json(json!({ "speed": speed })))
}

#[derive(Deserialize)]
struct Whose {
    who: Option<EntityId>,
}

#[derive(Default, Serialize)]
struct Marks {
    deaths: Vec<Event>,
    transitions: Vec<Event>,
}

async fn marks(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    query: Result<Query<Whose>, QueryRejection>,
) -> Result<Json<Marks>, ApiError> {
    let (ticks, Whose { who }) = admit(&api, &headers, query)?;
    let archive = api
        .context
        .archive
        .clone()
        .and_then(|archive| archive.try_lock_owned().ok())
        .ok_or(CommandError::Busy)?;
    let found = tokio::task::spawn_blocking(move || find_marks(&archive, ticks, who))
        .await
        .or(Err(CommandError::Stopped))?;
    Ok(Json(found.map_err(|cause| CommandError::Storage(format!("{cause:#}")))?))
}

/// Everyone's deaths, and the transitions of one enemy.
fn find_marks(
    archive: &Archive,
    ticks: Range<Tick>,
    who: Option<EntityId>,
) -> anyhow::Result<Marks> {
    let (mut marks, part) = (Marks::default(), ticks.end.since(ticks.start).div_ceil(PARTS).max(1));
    archive.events(ticks.start, Tick(u64::MAX), |span| {
        let EventSpan::Events(events) = span else { return ControlFlow::Continue(()) };
        for (_, event) in events {
            let list = match event.kind {
                EventKind::Death { .. } => &mut marks.deaths,
                EventKind::Transition { .. } if Some(event.who) == who => &mut marks.transitions,
                _ => continue,
            };
            if list.last().is_none_or(|last| last.tick.0 / part < event.tick.0 / part) {
                list.push(event);
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(marks)
}
