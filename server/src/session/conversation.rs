//! All that passes between the server and one client, whatever carries it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use throng_protocol::replication::{
    Allowance, InputQueue, Interest, Outbox, Reach, Scratch, Sender,
};
use throng_protocol::wire::{CloseCode, Malformed, Report, Tag, write_json};
use throng_protocol::{EntityId, Pilot, Role, Tempo, Tick, Vec3, Watch};

use super::Ending;
use super::greeting::Guest;
use crate::feed::Publication;
use crate::hub::Hub;
use crate::rate::Bucket;
use crate::tick::{Focus, Quota};

/// How many inputs may arrive at once, after a stall.
const INPUT_BURST: f64 = 32.0;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

struct Controls {
    player: EntityId,
    queue: InputQueue,
    /// On the clock of ticks.
    rate: Bucket,
    last_input: Arc<AtomicU64>,
}

pub(super) struct Conversation {
    pub hub: Arc<Hub>,
    pub client: u64,
    pub role: Role,
    pub outbox: Outbox,
    pub sender: Sender,
    pub quota: Quota,
    /// Where a host or an observer looks.
    pub watched: Option<Interest>,
    follows: Option<String>,
    controls: Option<Controls>,
    view_radius: f32,
    first_tick: Tick,
    /// The first tick whose events have not been sent.
    next_events: Tick,
    report: Report,
}

impl Conversation {
    /// Starts with the welcome in its outbox.
    pub fn new(hub: Arc<Hub>, client: u64, guest: &Guest) -> Conversation {
        let welcome = &guest.welcome;
        let strike = &hub.world.player().strike;
        let reach = Reach { range: strike.range, cone_deg: strike.cone_deg };
        let controls = guest.seat.as_ref().map(|seat| Controls {
            player: seat.player,
            queue: InputQueue::new(seat.player, welcome.last_input, welcome.gait, reach),
            rate: Bucket::new(hub.limits.inputs_per_tick.into(), INPUT_BURST),
            last_input: seat.last_input.clone(),
        });
        let mut sender = Sender::new(welcome, guest.audit);
        sender.set_trusted(matches!(guest.role, Role::Host | Role::Observer));
        let mut outbox = Outbox::default();
        write_json(&mut outbox.control, Tag::Welcome, welcome);
        Conversation {
            client,
            role: guest.role,
            outbox,
            sender,
            quota: Quota::new(&hub.limits),
            watched: None,
            follows: guest.follows.clone(),
            controls,
            view_radius: welcome.view_radius,
            first_tick: welcome.tick,
            next_events: welcome.tick,
            report: Report::default(),
            hub,
        }
    }

    /// What frames must hold for a player or a follower.
    pub fn focus(&self) -> Option<Focus> {
        let anybody = Pilot::new(EntityId::FIRST, Vec3::ZERO);
        let radius = Interest::around(anybody, self.view_radius).outer_radius();
        let own = self
            .controls
            .as_ref()
            .map(|controls| Focus::Place(Watch::Around(controls.player, radius)));
        own.or_else(|| Some(Focus::Named(self.follows.clone()?, radius)))
    }

    /// Fills the outbox from the latest scene. Returns false if there is none for this client yet.
    pub fn publish(
        &mut self,
        publication: &Publication,
        mut allowance: Allowance,
    ) -> Result<bool, Ending> {
        // In a paused world, one who only watches is shown the tick before it came.
        let early = u64::from(self.watched.is_some() && allowance.tempo == Tempo::PAUSED);
        let Some(scene) = publication
            .scenes
            .last()
            .filter(|scene| scene.frame.tick.0 + early >= self.first_tick.0)
        else {
            return Ok(false);
        };
        let Some(events) = publication.events_from(self.next_events) else {
            return Err(Ending::Close(
                CloseCode::TooSlow,
                "the server fell too far behind to send every event".into(),
            ));
        };
        self.next_events = scene.frame.tick + 1;

        let around = |id| scene.frame.pilot(id).map(|own| Interest::around(*own, self.view_radius));
        let removed = || Ending::Close(CloseCode::Replaced, "the host removed the player".into());
        let interest = match (&self.controls, &self.follows) {
            (Some(controls), _) => Some(around(controls.player).ok_or_else(removed)?),
            (_, Some(name)) => publication.followed.get(name).and_then(|&id| around(id)),
            _ => self.watched,
        };
        allowance.late_ticks = self.hub.tick.tick().since(self.next_events);
        SCRATCH.with_borrow_mut(|scratch| {
            self.sender.send(scene, events, interest, &allowance, scratch, &mut self.outbox);
        });
        if let Some(tick) = self.hub.history.durable_tick() {
            self.sender.send_durable(tick, &mut self.outbox);
        }
        Ok(true)
    }

    /// Takes in a client's datagram. Inputs from any role but a player are ignored.
    pub fn receive_report(&mut self, datagram: &[u8]) -> Result<(), Malformed> {
        self.report.read(datagram)?;
        self.sender.acknowledge(&self.report);
        let Some(controls) = &mut self.controls else { return Ok(()) };
        for input in &self.report.inputs {
            if controls.queue.is_new(input)
                && controls.rate.take(1.0, self.hub.tick.tick().0 as f64)
            {
                let publication = input.input.strike.then(|| self.hub.feed.borrow().clone());
                let scenes =
                    publication.as_ref().map_or(&[][..], |publication| &publication.scenes);
                self.hub.tick.input(controls.queue.accept(input, scenes));
                controls.last_input.store(controls.queue.last(), Relaxed);
            }
        }
        Ok(())
    }
}
