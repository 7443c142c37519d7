//! What the game's calls leave for the connection's task to send.

use std::collections::VecDeque;
use std::task::Waker;

use bytes::Bytes;

use crate::Error;
use crate::request::Outgoing;

const MAX_WAITING_REQUESTS: usize = 256;
/// Beyond this many, the oldest reports make way.
const MAX_WAITING_REPORTS: usize = 64;

#[derive(Default)]
pub(crate) struct Outbox {
    pub reports: VecDeque<Bytes>,
    pub requests: VecDeque<Outgoing>,
    /// Once the client has left or stopped for good, it takes no more requests.
    closed: bool,
    driver: Option<Waker>,
}

impl Outbox {
    pub fn push_report(&mut self, report: Bytes) {
        if self.reports.len() == MAX_WAITING_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
        self.wake_driver();
    }

    pub fn push_request(&mut self, request: Outgoing) {
        if self.requests.len() == MAX_WAITING_REQUESTS {
            let _ = request.answer.send(Err(Error::Busy));
        } else if !self.closed {
            self.requests.push_back(request);
            self.wake_driver();
        }
    }

    /// Drops what waits, so that its requests are interrupted.
    pub fn clear(&mut self) {
        self.reports.clear();
        self.requests.clear();
    }

    pub fn close(&mut self) {
        self.closed = true;
        self.clear();
        self.wake_driver();
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// The next change wakes `driver`.
    pub fn watch(&mut self, driver: &Waker) {
        self.driver.get_or_insert_with(|| driver.clone());
    }

    fn wake_driver(&mut self) {
        self.driver.take().into_iter().for_each(Waker::wake);
    }
}
