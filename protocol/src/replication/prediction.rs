//! Moves a client's own player at once, and corrects it when the server's word arrives.

use std::collections::VecDeque;

use glam::Vec3;

use crate::movement::{Gait, Pose};
use crate::wire::datagram::OwnPlayer;
use crate::wire::report::{MAX_INPUTS, as_received};
use crate::wire::{NumberedInput, expand};
use crate::{Input, Terrain};

/// Older inputs that the server has not applied are forgotten.
const MAX_PENDING: usize = 128;

pub(super) struct Prediction {
    /// The world's, and the same at the pace that the server last told of.
    usual_gait: Gait,
    gait: Gait,
    /// The inputs that the server has not applied, with when each was sent. The newest has the
    /// number `last_input`.
    pending: VecDeque<(NumberedInput, f64)>,
    last_input: u64,
    /// The tick of the server's latest word, and whether the player was alive.
    confirmed: Option<(u64, bool)>,
    pose: Pose,
}

impl Prediction {
    pub fn new(gait: Gait, last_input: u64) -> Prediction {
        Prediction {
            usual_gait: gait,
            gait,
            pending: VecDeque::new(),
            last_input,
            confirmed: None,
            pose: Pose::default(),
        }
    }

    /// Where the player will be once the server has applied every input.
    pub fn at(&self) -> Option<Vec3> {
        self.confirmed.map(|_| self.pose.at)
    }

    /// `seen` is the tick on the player's screen.
    pub fn push(&mut self, input: Input, seen: f64, terrain: &Terrain, now_s: f64) {
        let (input, seen) =
            (as_received(input), (seen as u64 as u16, (seen.fract() * 256.0) as u8));
        self.last_input += 1;
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        self.pending
            .push_back((NumberedInput { number: self.last_input as u16, input, seen }, now_s));
        if let Some((_, true)) = self.confirmed {
            self.pose = self.gait.step(terrain, self.pose, &input);
        }
    }

    /// The inputs to send: the latest few, so that one lost datagram loses none.
    pub fn unconfirmed(&self) -> impl Iterator<Item = NumberedInput> {
        self.pending
            .iter()
            .skip(self.pending.len().saturating_sub(MAX_INPUTS))
            .map(|&(input, _)| input)
    }

    /// Starts again from the server's word. Returns how long the newest input that it confirms
    /// took.
    pub fn reconcile(
        &mut self,
        tick: u64,
        own: OwnPlayer,
        terrain: &Terrain,
        now_s: f64,
    ) -> Option<f64> {
        if self.confirmed.is_some_and(|(confirmed, _)| tick <= confirmed)
            || !own.pose.at.extend(own.pose.rising).is_finite()
        {
            return None;
        }
        let waiting = self.last_input.saturating_sub(expand(own.last_input, self.last_input));
        let applied = self.pending.len().saturating_sub(waiting as usize);
        let latency_s = self.pending.drain(..applied).next_back().map(|(_, sent_s)| now_s - sent_s);

        self.confirmed = Some((tick, own.alive));
        self.gait = self.usual_gait.at_pace(own.pace);
        let replayed = self.pending.iter().filter(|_| own.alive);
        self.pose =
            replayed.fold(own.pose, |pose, (sent, _)| self.gait.step(terrain, pose, &sent.input));
        latency_s
    }
}
