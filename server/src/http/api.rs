//! The routes under `/api`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use throng_protocol::wire::VERSIONS;
use throng_protocol::{Applied, Role, Who};

use super::Failure;
use crate::access::Denial;
use crate::server::Hub;
use crate::tick::{Quota, read_batch};
use crate::{CommandError, Status};

struct Api {
    hub: Arc<Hub>,
    quota: Mutex<Quota>,
}

pub(super) fn routes(hub: Arc<Hub>) -> Router {
    let quota = Mutex::new(Quota::new(&hub.limits));
    Router::new()
        .route("/api/info", get(info))
        .route("/api/enemies/{who}", get(enemy))
        .route("/api/commands", post(commands))
        .with_state(Arc::new(Api { hub, quota }))
}

impl From<CommandError> for Failure {
    fn from(cause: CommandError) -> Failure {
        let status = match cause {
            CommandError::Refused(_) => StatusCode::BAD_REQUEST,
            CommandError::TooFast | CommandError::Busy => StatusCode::TOO_MANY_REQUESTS,
            CommandError::Stopped => StatusCode::SERVICE_UNAVAILABLE,
        };
        Failure(status, cause.to_string())
    }
}

impl Api {
    fn authorise(&self, headers: &HeaderMap, needed: Option<Role>) -> Result<(), Failure> {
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

#[derive(Serialize)]
struct Info {
    #[serde(flatten)]
    status: Status,
    quic: String,
    cert_sha256: String,
    /// Whether the certificate is the server's own, which only its hash can vouch for.
    cert_self_made: bool,
    tick_rate: u32,
    versions: &'static [u32],
}

async fn info(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    api.authorise(&headers, None)?;
    let hub = &api.hub;
    let info = Info {
        status: hub.status(),
        quic: hub.advertised.clone(),
        cert_sha256: hub.certificate.sha256(),
        cert_self_made: hub.certificate.is_self_made(),
        tick_rate: hub.world.tick_rate(),
        versions: VERSIONS,
    };
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(info)))
}

async fn enemy(
    State(api): State<Arc<Api>>,
    Path(who): Path<String>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    api.authorise(&headers, Some(Role::Observer))?;
    let who = Who::from(who.as_str());
    let missing = Failure(StatusCode::NOT_FOUND, format!("there is no enemy `{who}`"));
    let turn = api.quota.lock().unwrap().turn_for_query(&api.hub.tick)?;
    turn.query(move |sim| sim.inspect(&who)).await?.map(Json).ok_or(missing)
}

/// The body is read as JSON whatever its Content-Type, so that plain `curl -d` works.
async fn commands(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Applied>, Failure> {
    api.authorise(&headers, Some(Role::Host))?;
    let (limit, patience_ms) = (api.hub.limits.message_bytes, api.hub.limits.handshake_ms);
    let body = tokio::time::timeout(
        Duration::from_millis(patience_ms.into()),
        to_bytes(body, limit as usize),
    )
    .await
    .map_err(|_| {
        Failure(StatusCode::REQUEST_TIMEOUT, format!("the body took over {patience_ms} ms"))
    })?
    .map_err(|_| {
        Failure(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is cut short, or over {limit} bytes"),
        )
    })?;
    let json = serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
        .map_err(|cause| {
            Failure(StatusCode::BAD_REQUEST, format!("the body is not JSON: {cause}"))
        })?;
    let commands = read_batch(json)?;
    let turn = api.quota.lock().unwrap().turn_for_batch(&api.hub.tick, commands.len())?;
    Ok(Json(turn.apply(commands).await?))
}
