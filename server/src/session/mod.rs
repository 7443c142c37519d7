//! The life of one client: its greeting, its conversation, and the grace time after it.

mod conversation;
mod greeting;
mod quic;
mod requests;
mod transport;
mod websocket;

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use conversation::Conversation;
use greeting::Guest;
pub use greeting::welcome;
use quic::Quic;
use throng_protocol::EntityId;
use throng_protocol::command::Leave;
use throng_protocol::wire::{CloseCode, Malformed};
use tokio::time::{Instant, timeout, timeout_at};
use transport::{Inbox, Transport};
pub(crate) use websocket::WebSocket;

use crate::CommandError;
use crate::hub::Hub;
use crate::seats::Seat;
use crate::store::SeatClaim;
use crate::telemetry::Refusal;

/// How long a closed connection keeps its place while the client is told why.
const CLOSING: Duration = Duration::from_secs(2);

/// Why a session ended.
#[derive(Debug)]
enum Ending {
    /// The client or the network ended it.
    Lost,
    /// The server ends it.
    Close(CloseCode, String),
}

impl From<Malformed> for Ending {
    fn from(cause: Malformed) -> Ending {
        Ending::Close(CloseCode::Malformed, cause.to_string())
    }
}

impl From<CommandError> for Ending {
    fn from(cause: CommandError) -> Ending {
        let code = match cause {
            CommandError::Refused(_) => CloseCode::Refused,
            CommandError::Stopped => CloseCode::Stopping,
            _ => CloseCode::Busy,
        };
        Ending::Close(code, cause.to_string())
    }
}

impl Ending {
    /// In a word that holds nothing of the client's, and as the refusal that it is.
    fn classify(&self) -> (&'static str, Option<Refusal>) {
        match self {
            Ending::Lost => ("lost", None),
            Ending::Close(CloseCode::Done, _) => ("done", None),
            Ending::Close(CloseCode::Malformed, _) => ("malformed", Some(Refusal::Malformed)),
            Ending::Close(CloseCode::Version, _) => ("version", Some(Refusal::Malformed)),
            Ending::Close(CloseCode::Refused, _) => ("refused", Some(Refusal::Access)),
            Ending::Close(CloseCode::Busy, _) => ("busy", Some(Refusal::Busy)),
            Ending::Close(CloseCode::TooSlow, _) => ("too_slow", Some(Refusal::TooSlow)),
            Ending::Close(CloseCode::Replaced, _) => ("replaced", None),
            Ending::Close(CloseCode::Stopping, _) => ("stopping", None),
        }
    }
}

/// Serves a QUIC connection or a WebTransport session, whose greeting must arrive by `deadline`.
pub(crate) async fn serve_quic(
    hub: Arc<Hub>,
    client: u64,
    (session, name): (web_transport_quinn::Session, &'static str),
    deadline: Instant,
) {
    let transport = Quic::new(session, name, hub.telemetry.metrics.clone());
    serve(hub, client, transport, deadline).await;
}

pub(crate) async fn serve_websocket(
    hub: Arc<Hub>,
    client: u64,
    socket: axum::extract::ws::WebSocket,
) {
    let transport = WebSocket::new(socket, hub.telemetry.metrics.clone());
    let deadline = Instant::now() + Duration::from_millis(hub.limits.handshake_ms.into());
    serve(hub, client, transport, deadline).await;
}

async fn serve(hub: Arc<Hub>, client: u64, mut transport: impl Transport, deadline: Instant) {
    let (mut inbox, started) = (Inbox::new(), std::time::Instant::now());
    let (mut channels, mut guest) = match open(&hub, &mut transport, &mut inbox, deadline).await {
        Ok(opened) => opened,
        Err(ending) => return close(&hub, &mut transport, &ending).await,
    };
    let (role, name, metrics) = (guest.role, transport.name(), &hub.telemetry.metrics);
    tracing::debug!(%role, transport = name, player = ?guest.welcome.player, "connected");
    let of_role = metrics.clients.with_label_values(&[role.to_string()]);
    metrics.connections.with_label_values(&[name]).inc();
    of_role.inc();
    hub.clients.fetch_add(1, Relaxed);
    let carry = async |talk: &mut Conversation| {
        let Err(ending) = transport.carry(&mut channels, &mut inbox, talk).await;
        ending
    };
    let ending = converse(&hub, client, &mut guest, carry).await;
    hub.clients.fetch_sub(1, Relaxed);
    of_role.dec();
    let word = if transport.said_goodbye() { "done" } else { ending.classify().0 };
    hub.telemetry.connection(started, role, name, word);
    if let Ok(turn) = hub.tick.turn().await {
        turn.focus(client, None);
    }

    let may_return = match &ending {
        Ending::Lost => !transport.said_goodbye(),
        Ending::Close(code, _) => CloseCode::invites_retry(*code as u64),
    };
    if let Some(seat) = guest.seat {
        let grace_ms = if may_return { hub.limits.grace_ms } else { 0 };
        tokio::spawn(vacate(hub.clone(), seat, Duration::from_millis(grace_ms.into())));
    }
    close(&hub, &mut transport, &ending).await;
}

async fn open<T: Transport>(
    hub: &Hub,
    transport: &mut T,
    inbox: &mut Inbox,
    deadline: Instant,
) -> Result<(T::Channels, Guest), Ending> {
    let late = |_| Ending::Close(CloseCode::Busy, "no greeting came in time".into());
    let (channels, hello) = timeout_at(deadline, transport.open(inbox)).await.map_err(late)??;
    Ok((channels, greeting::greet(hub, &hello).await?))
}

async fn converse(
    hub: &Arc<Hub>,
    client: u64,
    guest: &mut Guest,
    carry: impl AsyncFnOnce(&mut Conversation) -> Ending,
) -> Ending {
    let mut talk = Conversation::new(hub.clone(), client, guest);
    match hub.tick.turn().await {
        Ok(turn) => turn.focus(client, talk.focus()),
        Err(cause) => return cause.into(),
    }
    let taken = async {
        match &mut guest.seat {
            Some(seat) => drop((&mut seat.taken).await),
            None => pending().await,
        }
    };
    tokio::select! {
        biased;
        () = taken => Ending::Close(CloseCode::Replaced, "another connection took the player".into()),
        ending = carry(&mut talk) => ending,
    }
}

async fn close(hub: &Hub, transport: &mut impl Transport, ending: &Ending) {
    tracing::debug!(?ending, "disconnected");
    if let (_, Some(reason)) = ending.classify() {
        hub.telemetry.metrics.refuse(reason);
    }
    if let Ending::Close(code, reason) = ending {
        let _ = timeout(CLOSING, transport.close(*code, reason)).await;
    }
}

/// Keeps a seat from before a restart for the grace time.
pub(crate) fn await_return(
    hub: &Arc<Hub>,
    player: EntityId,
    last_input: u64,
    claim: SeatClaim,
) -> impl Future<Output = ()> + use<> {
    let seat = hub.seats.add(player, last_input, claim);
    vacate(hub.clone(), seat, Duration::from_millis(hub.limits.grace_ms.into()))
}

/// Removes the player after `grace`, unless its client has come back.
async fn vacate(hub: Arc<Hub>, seat: Seat, grace: Duration) {
    tokio::time::sleep(grace).await;
    let leave = Leave::new(seat.player);
    if hub.seats.release(seat)
        && let Ok(turn) = hub.tick.turn().await
    {
        // The host may have removed it already.
        let _ = turn.apply_at_once(vec![leave.into()].into()).await;
    }
}
