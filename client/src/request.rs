//! A request on its way to the server, and the answer that is awaited.

use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use serde_json::Value;
use throng_protocol::wire::Reply;
use tokio::sync::oneshot;

use crate::Error;
use crate::error::refused;

pub(crate) type Answer = oneshot::Sender<Result<Value, Error>>;

/// A request that holds until the next of its kind, even on a new connection.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StickyRequest {
    Subscription,
    Watch,
}

pub(crate) struct Outgoing {
    pub id: u32,
    pub message: Vec<u8>,
    pub sticky: Option<StickyRequest>,
    pub answer: Answer,
}

/// A request that a new connection must repeat, with its message.
type Repeatable = (StickyRequest, Vec<u8>);

/// What a client remembers of the requests that it has sent.
#[derive(Default)]
pub(crate) struct SentRequests {
    /// Those of this connection that have not been answered.
    awaited: HashMap<u32, (Answer, Option<Repeatable>)>,
    /// The messages that a new connection must repeat, and those that this one has yet to.
    sticky: HashMap<StickyRequest, Vec<u8>>,
    to_repeat: Vec<Vec<u8>>,
}

impl SentRequests {
    /// The next message to send, which counts as sent from now on.
    pub fn next_message(&mut self, waiting: &mut VecDeque<Outgoing>) -> Option<Vec<u8>> {
        self.to_repeat.pop().or_else(|| {
            let Outgoing { id, message, sticky, answer } = waiting.pop_front()?;
            self.awaited.insert(id, (answer, sticky.map(|kind| (kind, message.clone()))));
            Some(message)
        })
    }

    pub fn answer(&mut self, reply: Reply) {
        let Some((answer, sticky)) = self.awaited.remove(&reply.id) else { return };
        self.sticky.extend(sticky.filter(|_| reply.error.is_none()));
        let refusal = reply.error.map(|cause| refused(&cause, reply.resume));
        let _ = answer.send(refusal.map_or(Ok(reply.ok), Err));
    }

    /// The connection has ended, and no more answers will come.
    pub fn interrupt(&mut self) {
        self.awaited.clear();
        self.to_repeat = self.sticky.values().cloned().collect();
    }
}

/// The answer to a request that has already been queued. Await it, poll it with
/// [`Pending::try_take`], or drop it: the request is carried out all the same, in its turn.
pub struct Pending<T> {
    pub(crate) answer: oneshot::Receiver<Result<Value, Error>>,
    pub(crate) read: fn(Value) -> serde_json::Result<T>,
}

impl<T> Pending<T> {
    /// The answer if it has come, or else this again.
    pub fn try_take(mut self) -> Result<Result<T, Error>, Pending<T>> {
        match Pin::new(&mut self).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => Ok(answer),
            Poll::Pending => Err(self),
        }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let answer =
            ready!(Pin::new(&mut self.answer).poll(context)).or(Err(Error::Interrupted))??;
        Poll::Ready(
            (self.read)(answer)
                .map_err(|cause| Error::Protocol(format!("a reply is not as expected: {cause}"))),
        )
    }
}
