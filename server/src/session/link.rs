//! Carries a conversation over QUIC or WebTransport.

use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesOrdered;
use throng_protocol::Role;
use throng_protocol::replication::Allowance;
use throng_protocol::wire::{CloseCode, Deframer, Malformed, Reply, Tag, write_json};
use web_transport_quinn::{RecvStream, SendStream, Session};

use super::Ending;
use super::conversation::Conversation;

/// The longest message from anyone who is not known to be a host.
const SMALL_MESSAGE_BYTES: usize = 16 << 10;
/// No more is read from a client while this many of its requests wait.
const MAX_WAITING_REPLIES: usize = 32;
/// Datagrams leave before stream data, so state gets only this share of the link, and events the rest.
const STATE_SHARE: f64 = 0.6;
const AUDIT_SHARE: f64 = 0.25;
/// A client may answer this many ticks late, beyond its link's delay, before it is sent less.
const PATIENCE_TICKS: usize = 4;
/// Then it gets one tick in this many, in case what it has not answered was lost.
const PROBE_EVERY_TICKS: u32 = 6;

pub(super) struct Link {
    transport: Session,
    control: SendStream,
    terrain: SendStream,
    incoming: RecvStream,
    deframer: Deframer,
    /// The room for datagrams when none waits.
    idle_space: usize,
    /// For how many ticks state has been held back from a client that is behind.
    held_back: u32,
}

impl Link {
    /// Waits for the client's stream, and returns the body of its first message too.
    pub async fn open(transport: Session) -> Result<(Link, Vec<u8>), Ending> {
        let (control, incoming) = transport.accept_bi().await.or(Err(Ending::Lost))?;
        let terrain = transport.open_uni().await.or(Err(Ending::Lost))?;
        let _ = control.set_priority(1);
        let (deframer, idle_space) =
            (Deframer::new(SMALL_MESSAGE_BYTES), transport.datagram_send_buffer_space());
        let mut link =
            Link { transport, control, terrain, incoming, deframer, idle_space, held_back: 0 };
        loop {
            match link.deframer.pop()? {
                Some((Tag::Hello, body)) => {
                    let body = body.to_vec();
                    return Ok((link, body));
                }
                Some(_) => return Err(Malformed::new("the first message is not a greeting").into()),
                None => link.deframer.push(&read(&mut link.incoming).await?),
            }
        }
    }

    /// Runs until the conversation ends.
    pub async fn carry(
        &mut self,
        talk: &mut Conversation,
    ) -> Result<std::convert::Infallible, Ending> {
        let limits = talk.hub.limits;
        if talk.role == Role::Host {
            self.deframer.limit_bytes = limits.message_bytes as usize;
        }
        let mut feed = talk.hub.feed.clone();
        let mut replies: FuturesOrdered<BoxFuture<Reply>> = FuturesOrdered::new();
        loop {
            while replies.len() < MAX_WAITING_REPLIES
                && let Some((tag, body)) = self.deframer.pop()?
            {
                replies.push_back(talk.receive_request(tag, body)?);
            }
            let outbox = &mut talk.outbox;
            // The order gives each tick's datagrams and messages one packet, and builds them on the
            // freshest acknowledgement.
            tokio::select! {
                biased;
                written = self.control.write(&outbox.control), if !outbox.control.is_empty() => {
                    discard(&mut outbox.control, written.or(Err(Ending::Lost))?);
                }
                written = self.terrain.write(&outbox.terrain), if !outbox.terrain.is_empty() => {
                    discard(&mut outbox.terrain, written.or(Err(Ending::Lost))?);
                }
                datagram = self.transport.read_datagram() => {
                    talk.receive_report(&datagram.or(Err(Ending::Lost))?)?;
                }
                changed = feed.changed() => {
                    changed.map_err(|_| Ending::from(crate::CommandError::Stopped))?;
                    let publication = feed.borrow_and_update().clone();
                    check_backlog(talk)?;
                    if talk.publish(&publication, self.allowance(talk))? {
                        for datagram in talk.outbox.datagrams() {
                            // If the path has just shrunk it is lost, as any datagram may be.
                            let _ = self.transport.send_datagram(Bytes::copy_from_slice(datagram));
                        }
                    }
                }
                Some(reply) = replies.next(), if !replies.is_empty() => {
                    check_backlog(talk)?;
                    write_json(&mut talk.outbox.control, Tag::Reply, &reply);
                }
                bytes = read(&mut self.incoming), if replies.len() < MAX_WAITING_REPLIES => {
                    self.deframer.push(&bytes?);
                }
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// The budget follows the congestion window.
    fn allowance(&mut self, talk: &Conversation) -> Allowance {
        let path = quinn::Connection::stats(&self.transport).path;
        let tick_rate = talk.hub.world.tick_rate();
        let rtt = path.rtt.max(Duration::from_millis(1));
        let link_bytes_per_s = path.cwnd as f64 / rtt.as_secs_f64();
        let bytes_per_s =
            (link_bytes_per_s * STATE_SHARE).min(talk.hub.limits.state_bytes_per_s.into());
        // While the last tick still waits, another would only grow stale behind it.
        let drained = self.transport.datagram_send_buffer_space() >= self.idle_space;
        let open = drained && !self.holds_back(talk);
        Allowance {
            datagram_bytes: if open { self.transport.max_datagram_size() } else { 0 },
            state_bytes: (bytes_per_s / f64::from(tick_rate)) as usize,
            audit_bytes: (link_bytes_per_s * AUDIT_SHARE / f64::from(tick_rate)) as usize,
            late_ticks: 0,
        }
    }

    /// A client that answers much later than its link explains is short of time, and more state
    /// would only put it further behind.
    fn holds_back(&mut self, talk: &Conversation) -> bool {
        let link_ticks =
            self.transport.min_rtt().as_secs_f64() * f64::from(talk.hub.world.tick_rate());
        let behind = talk.sender.unanswered_ticks() >= (link_ticks * 1.5) as usize + PATIENCE_TICKS;
        self.held_back = if behind { (self.held_back + 1) % PROBE_EVERY_TICKS } else { 0 };
        self.held_back > 0
    }
}

async fn read(stream: &mut RecvStream) -> Result<Bytes, Ending> {
    match stream.read_chunk(64 << 10, true).await {
        Ok(Some(chunk)) => Ok(chunk.bytes),
        Ok(None) => Err(Ending::Close(CloseCode::Done, "the client ended its stream".into())),
        Err(_) => Err(Ending::Lost),
    }
}

fn check_backlog(talk: &Conversation) -> Result<(), Ending> {
    let limit = talk.hub.limits.queued_bytes as usize;
    if talk.outbox.control.len() > limit {
        return Err(Ending::Close(
            CloseCode::TooSlow,
            format!("too slow: over {limit} bytes were waiting"),
        ));
    }
    Ok(())
}

/// Removes what was sent, and gives back the memory of a burst.
fn discard(queue: &mut Vec<u8>, sent: usize) {
    queue.drain(..sent);
    if queue.is_empty() {
        queue.shrink_to(64 << 10);
    }
}
