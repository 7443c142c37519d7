//! What a session needs of whatever carries it, and what the carriers share.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesOrdered;
use throng_protocol::Role;
use throng_protocol::wire::{CloseCode, Deframer, Malformed, Tag, write_json};

use super::client_session::ClientSession;
use super::close_reason::CloseReason;
use super::requests::Reply;

/// The longest message from anyone who is not known to be a host.
const SMALL_MESSAGE_BYTES: usize = 16 << 10;
/// No more is read from a client while this many of its requests wait.
const MAX_WAITING_REPLIES: usize = 32;
/// A client may answer this many ticks late, beyond its link's delay, before it is sent less.
const PATIENCE_TICKS: usize = 4;
/// Then it gets one tick in this many, in case what it has not answered was lost.
const PROBE_EVERY_TICKS: u32 = 6;

pub(super) trait Transport {
    /// What it holds once the client has opened its channels.
    type Channels;

    /// As metrics and traces name it.
    fn name(&self) -> &'static str;
    /// Waits for the client's first message, and returns its body too.
    async fn open(&mut self, inbox: &mut Inbox) -> Result<(Self::Channels, Vec<u8>), CloseReason>;
    /// Runs until the session ends.
    async fn carry(
        &mut self,
        channels: &mut Self::Channels,
        inbox: &mut Inbox,
        talk: &mut ClientSession,
    ) -> Result<Infallible, CloseReason>;
    /// Whether the client closed it with [`CloseCode::Done`].
    fn said_goodbye(&self) -> bool;
    /// Completes when the client has heard.
    async fn close(&mut self, code: CloseCode, reason: &str);
}

/// A client's control stream, and the replies that it is owed.
pub(super) struct Inbox {
    pub deframer: Deframer,
    pub replies: FuturesOrdered<BoxFuture<'static, Reply>>,
}

impl Inbox {
    pub fn new() -> Inbox {
        Inbox { deframer: Deframer::new(SMALL_MESSAGE_BYTES), replies: FuturesOrdered::new() }
    }

    /// The body of the first message, once it is whole.
    pub fn hello(&mut self) -> Result<Option<Vec<u8>>, Malformed> {
        match self.deframer.pop()? {
            Some((Tag::Hello, body)) => Ok(Some(body.to_vec())),
            Some(_) => Err(Malformed::new("the first message is not a greeting")),
            None => Ok(None),
        }
    }

    /// Starts on the requests that are whole, and says whether more may be read.
    pub fn take_requests(&mut self, talk: &mut ClientSession) -> Result<bool, Malformed> {
        if talk.role == Role::Host {
            self.deframer.limit_bytes = talk.context.limits.message_bytes as usize;
        }
        while self.replies.len() < MAX_WAITING_REPLIES
            && let Some((tag, body)) = self.deframer.pop()?
        {
            self.replies.push_back(talk.receive_request(tag, body)?);
        }
        Ok(self.replies.len() < MAX_WAITING_REPLIES)
    }
}

impl ClientSession {
    pub(super) fn reply(&mut self, reply: &Reply) -> Result<(), CloseReason> {
        self.check_backlog()?;
        write_json(&mut self.outbox.control, Tag::Reply, reply);
        Ok(())
    }

    pub(super) fn check_backlog(&self) -> Result<(), CloseReason> {
        let limit = self.context.limits.queued_bytes as usize;
        if self.outbox.control.len() > limit {
            let reason = format!("too slow: over {limit} bytes were waiting");
            return Err(CloseReason::Close(CloseCode::TooSlow, reason));
        }
        Ok(())
    }
}

/// For how many ticks state has been held back from a client that is behind.
#[derive(Default)]
pub(super) struct Backpressure(u32);

impl Backpressure {
    /// A client that answers much later than its link explains is short of time, and more state
    /// would only put it further behind.
    pub fn holds_back(&mut self, talk: &ClientSession, min_rtt: Duration) -> bool {
        let link_ticks = min_rtt.as_secs_f64() * f64::from(talk.context.tick_rate);
        let behind = talk.sender.unanswered_ticks() >= (link_ticks * 1.5) as usize + PATIENCE_TICKS;
        self.0 = if behind { (self.0 + 1) % PROBE_EVERY_TICKS } else { 0 };
        self.0 > 0
    }
}

/// Removes what was sent, and gives back the memory of a burst.
pub(super) fn discard(queue: &mut Vec<u8>, sent: usize) {
    queue.drain(..sent);
    if queue.is_empty() {
        queue.shrink_to(64 << 10);
    }
}
