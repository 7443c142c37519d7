//! The life of one client: its greeting, its conversation, and the grace time after it.

mod conversation;
mod greeting;
mod link;
mod requests;
mod seats;

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use conversation::Conversation;
use greeting::Guest;
use link::Link;
use seats::Seat;
pub(crate) use seats::Seats;
use throng_protocol::command::Leave;
use throng_protocol::wire::{CloseCode, Malformed};
use tokio::time::{Instant, timeout, timeout_at};
use web_transport_quinn::{Session, SessionError, WebTransportError};

use crate::CommandError;
use crate::server::Hub;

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
            CommandError::TooFast | CommandError::Busy => CloseCode::Busy,
            CommandError::Stopped => CloseCode::Stopping,
        };
        Ending::Close(code, cause.to_string())
    }
}

/// Serves one connection, whose greeting must arrive by `deadline`.
pub(crate) async fn serve(hub: Arc<Hub>, client: u64, transport: Session, deadline: Instant) {
    let (mut link, mut guest) = match open(&hub, &transport, deadline).await {
        Ok(opened) => opened,
        Err(ending) => return close(&transport, &ending).await,
    };
    tracing::debug!(role = %guest.role, player = ?guest.welcome.player, "connected");
    hub.clients.fetch_add(1, Relaxed);
    let ending = converse(&hub, client, &mut link, &mut guest).await;
    hub.clients.fetch_sub(1, Relaxed);
    if let Ok(turn) = hub.tick.turn().await {
        turn.focus(client, None);
    }

    let may_return = match &ending {
        Ending::Lost => !said_goodbye(&transport),
        Ending::Close(code, _) => CloseCode::invites_retry(*code as u64),
    };
    if let Some(seat) = guest.seat {
        let grace_ms = if may_return { hub.limits.grace_ms } else { 0 };
        tokio::spawn(vacate(hub, seat, Duration::from_millis(grace_ms.into())));
    }
    close(&transport, &ending).await;
}

async fn open(hub: &Hub, transport: &Session, deadline: Instant) -> Result<(Link, Guest), Ending> {
    let late = |_| Ending::Close(CloseCode::Busy, "no greeting came in time".into());
    let (link, hello) =
        timeout_at(deadline, Link::open(transport.clone())).await.map_err(late)??;
    Ok((link, greeting::greet(hub, &hello).await?))
}

async fn converse(hub: &Arc<Hub>, client: u64, link: &mut Link, guest: &mut Guest) -> Ending {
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
        Err(ending) = link.carry(&mut talk) => ending,
    }
}

fn said_goodbye(transport: &Session) -> bool {
    let done = CloseCode::Done as u32;
    match transport.close_reason() {
        Some(SessionError::WebTransportError(WebTransportError::Closed(code, _))) => code == done,
        Some(SessionError::ConnectionError(quinn::ConnectionError::ApplicationClosed(close))) => {
            close.error_code == done.into()
        }
        _ => false,
    }
}

async fn close(transport: &Session, ending: &Ending) {
    tracing::debug!(?ending, "disconnected");
    if let Ending::Close(code, reason) = ending {
        transport.close(*code as u32, reason.as_bytes());
        let _ = timeout(CLOSING, quinn::Connection::closed(transport)).await;
    }
}

/// Removes the player after `grace`, unless its client has come back.
async fn vacate(hub: Arc<Hub>, seat: Seat, grace: Duration) {
    tokio::time::sleep(grace).await;
    let leave = Leave::new(seat.player);
    if hub.seats.release(seat)
        && let Ok(turn) = hub.tick.turn().await
    {
        // The host may have removed it already.
        let _ = turn.apply(vec![leave.into()]).await;
    }
}
