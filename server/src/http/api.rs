//! The routes under `/api`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use throng_protocol::{Applied, Role, Who};
use throng_sim::Inspection;
use throng_sim::internal::{Sketch, WorkMap};

use super::cached::Cached;
use super::{Failure, editing, events, operate, survey};
use crate::CommandError;
use crate::access::Denial;
use crate::hub::Hub;
use crate::store::Batch;
use crate::telemetry::{Survey, Transition};
use crate::tick::{Quota, Turn, read_batch};

pub(super) struct Api {
    pub hub: Arc<Hub>,
    pub survey: Cached<Survey>,
    pub work: Cached<WorkMap>,
    /// By this the viewer tells one run of a server from the next.
    pub started: SystemTime,
    quota: Mutex<Quota>,
}

pub(super) fn routes(api: Arc<Api>) -> Router {
    Router::new()
        .route("/api/info", get(info))
        .route("/api/enemies/{who}", get(enemy))
        .route("/api/commands", post(commands))
        .route("/api/events", get(events::events))
        .merge(operate::routes())
        .merge(survey::routes())
        .merge(editing::routes())
        .with_state(api)
}

impl From<CommandError> for Failure {
    fn from(cause: CommandError) -> Failure {
        let status = match cause {
            CommandError::Refused(_) | CommandError::Cursor { .. } => StatusCode::BAD_REQUEST,
            CommandError::TooFast | CommandError::Busy => StatusCode::TOO_MANY_REQUESTS,
            CommandError::Stopped | CommandError::Storage(_) => StatusCode::SERVICE_UNAVAILABLE,
            CommandError::NotStored => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Failure(status, cause.to_string())
    }
}

impl Api {
    pub fn new(hub: Arc<Hub>) -> Api {
        let quota = Mutex::new(Quota::new(&hub.limits));
        Api {
            hub,
            survey: Cached::default(),
            work: Cached::default(),
            started: SystemTime::now(),
            quota,
        }
    }

    /// A turn for a query.
    pub fn turn(&self) -> Result<Turn<'_>, CommandError> {
        self.quota.lock().unwrap().turn_for_query(&self.hub.tick)
    }

    pub async fn read(&self, body: Body, limit: u32) -> Result<Bytes, Failure> {
        let patience_ms = self.hub.limits.handshake_ms;
        let slow = format!("the body took over {patience_ms} ms");
        let long = format!("the body is cut short, or over {limit} bytes");
        tokio::time::timeout(
            Duration::from_millis(patience_ms.into()),
            to_bytes(body, limit as usize),
        )
        .await
        .map_err(|_| Failure(StatusCode::REQUEST_TIMEOUT, slow))?
        .map_err(|_| Failure(StatusCode::PAYLOAD_TOO_LARGE, long))
    }

    pub fn authorise(&self, headers: &HeaderMap, needed: Option<Role>) -> Result<(), Failure> {
        let credentials = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token);
        self.hub.access.check(token, needed).map(drop).map_err(|denial| match denial {
            Denial::Token(_) => Failure(StatusCode::UNAUTHORIZED, denial.to_string()),
            Denial::Role { .. } => Failure(StatusCode::FORBIDDEN, denial.to_string()),
        })
    }
}

async fn info(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    api.authorise(&headers, None)?;
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(api.hub.info())))
}

#[derive(Serialize)]
struct Enemy {
    #[serde(flatten)]
    inspection: Inspection,
    machine: Sketch,
    /// Newest first.
    transitions: Vec<Transition>,
}

async fn enemy(
    State(api): State<Arc<Api>>,
    Path(who): Path<String>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    api.authorise(&headers, Some(Role::Observer))?;
    let who = Who::from(who.as_str());
    let missing = Failure(StatusCode::NOT_FOUND, format!("there is no enemy `{who}`"));
    let found = api.turn()?.query(move |sim| sim.inspect(&who).zip(sim.sketch(&who)));
    let (inspection, machine) = found.await?.ok_or(missing)?;
    let transitions = api.hub.telemetry.biographies.lock().unwrap().of(inspection.outside.who);
    Ok(Json(Enemy { inspection, machine, transitions }))
}

/// The body is read as JSON whatever its Content-Type, so that plain `curl -d` works.
async fn commands(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Applied>, Failure> {
    api.authorise(&headers, Some(Role::Host))?;
    let body = api.read(body, api.hub.limits.message_bytes).await?;
    let json = serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
        .map_err(|cause| {
            Failure(StatusCode::BAD_REQUEST, format!("the body is not JSON: {cause}"))
        })?;
    let key = headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()));
    let batch = Batch::keyed(read_batch(json)?, key.map(Into::into))?;
    let turn = api.quota.lock().unwrap().turn_for_batch(&api.hub.tick, batch.commands.len())?;
    Ok(Json(turn.apply(batch).await?))
}
