//! The life of one client: its greeting, its session, and the grace time after it.

mod client_session;
mod close_reason;
mod greeting;
mod local;
mod quic;
mod requests;
mod transport;
mod websocket;

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use throng_protocol::wire::CloseCode;
use tokio::time::{Instant, timeout, timeout_at};

use client_session::ClientSession;
use close_reason::CloseReason;
use greeting::AdmittedClient;
pub use greeting::welcome;
pub use local::{LocalSession, SessionEnd};
use quic::Quic;
use transport::{Inbox, Transport};
pub(crate) use websocket::WebSocket;

use crate::net::context::ServerContext;

/// How long a closed connection keeps its place while the client is told why.
const CLOSING: Duration = Duration::from_secs(2);

/// Serves a QUIC connection or a WebTransport session, whose greeting must arrive by `deadline`.
pub(crate) async fn serve_quic(
    context: Arc<ServerContext>,
    client: u64,
    (session, name): (web_transport_quinn::Session, &'static str),
    deadline: Instant,
) {
    let transport = Quic::new(session, name, context.telemetry.metrics.clone());
    serve(context, client, transport, deadline).await;
}

pub(crate) async fn serve_websocket(
    context: Arc<ServerContext>,
    client: u64,
    socket: axum::extract::ws::WebSocket,
) {
    let transport = WebSocket::new(socket, context.telemetry.metrics.clone());
    let deadline = Instant::now() + Duration::from_millis(context.limits.handshake_ms.into());
    serve(context, client, transport, deadline).await;
}

async fn serve(
    context: Arc<ServerContext>,
    client: u64,
    mut transport: impl Transport,
    deadline: Instant,
) {
    let (mut inbox, started) = (Inbox::new(), std::time::Instant::now());
    let (mut channels, mut admitted) =
        match open(&context, &mut transport, &mut inbox, deadline).await {
            Ok(opened) => opened,
            Err(close_reason) => return close(&context, &mut transport, &close_reason).await,
        };
    let (role, name, metrics) = (admitted.role, transport.name(), &context.telemetry.metrics);
    tracing::debug!(%role, transport = name, player = ?admitted.welcome.player, "connected");
    let of_role = metrics.clients.with_label_values(&[role.to_string()]);
    metrics.connections.with_label_values(&[name]).inc();
    of_role.inc();
    context.clients.fetch_add(1, Relaxed);
    let carry = async |talk: &mut ClientSession| {
        let Err(close_reason) = transport.carry(&mut channels, &mut inbox, talk).await;
        close_reason
    };
    let close_reason = converse(&context, client, &mut admitted, carry).await;
    context.clients.fetch_sub(1, Relaxed);
    of_role.dec();
    let word = if transport.said_goodbye() { "done" } else { close_reason.classify().0 };
    context.telemetry.connection(started, role, name, word);
    if let Ok(permit) = context.tick.reserve().await {
        permit.focus(client, None);
    }

    let may_return = match &close_reason {
        CloseReason::Lost => !transport.said_goodbye(),
        CloseReason::Close(code, _) => CloseCode::invites_retry(*code as u64),
    };
    if let Some(seat) = admitted.seat {
        let grace_ms = if may_return { context.limits.grace_ms } else { 0 };
        tokio::spawn(super::zones::vacate(context.clone(), seat, grace_ms));
    }
    close(&context, &mut transport, &close_reason).await;
}

async fn open<T: Transport>(
    context: &Arc<ServerContext>,
    transport: &mut T,
    inbox: &mut Inbox,
    deadline: Instant,
) -> Result<(T::Channels, AdmittedClient), CloseReason> {
    let late = |_| CloseReason::Close(CloseCode::Busy, "no greeting came in time".into());
    let (channels, hello) = timeout_at(deadline, transport.open(inbox)).await.map_err(late)??;
    Ok((channels, greeting::greet(context, &hello).await?))
}

async fn converse(
    context: &Arc<ServerContext>,
    client: u64,
    admitted: &mut AdmittedClient,
    carry: impl AsyncFnOnce(&mut ClientSession) -> CloseReason,
) -> CloseReason {
    let mut talk = ClientSession::new(context.clone(), client, admitted);
    match context.tick.reserve().await {
        Ok(permit) => permit.focus(client, talk.focus()),
        Err(cause) => return cause.into(),
    }
    let taken = async {
        match &mut admitted.seat {
            Some(seat) => drop((&mut seat.taken).await),
            None => pending().await,
        }
    };
    tokio::select! {
        biased;
        () = taken => CloseReason::Close(CloseCode::Replaced, "another connection took the player".into()),
        close_reason = carry(&mut talk) => close_reason,
    }
}

async fn close(
    context: &ServerContext,
    transport: &mut impl Transport,
    close_reason: &CloseReason,
) {
    tracing::debug!(?close_reason, "disconnected");
    if let (_, Some(reason)) = close_reason.classify() {
        context.telemetry.metrics.refuse(reason);
    }
    if let CloseReason::Close(code, reason) = close_reason {
        let _ = timeout(CLOSING, transport.close(*code, reason)).await;
    }
}
