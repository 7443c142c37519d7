//! One life of a server, from its start to its crash: the sim, storage and players in one thread.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::ensure;
use throng_protocol::command::Join;
use throng_protocol::replication::{EventBatch, SceneBuilder};
use throng_protocol::{Applied, Watch};
use throng_server::internal::store::{Batch, Chronicle, Opened, Purpose, SeatClaim};

use super::player::Player;
use super::{Trial, worlds};

const PLAYERS: usize = 3;

/// A batch that the host sends until it is acknowledged, and now and then after that.
pub struct Order {
    batch: Batch,
    answer: Option<Applied>,
}

/// The order, its answer, and the moment of the world that the answer vouches for.
type Receipt = (usize, Applied, usize);

pub struct Life {
    pub server: Opened,
    chronicle: Chronicle,
    scenes: SceneBuilder,
    players: Vec<Player>,
    receipts: (Sender<Receipt>, Receiver<Receipt>),
}

impl Life {
    /// The players of the last life take up their seats again, and others join.
    pub fn begin(server: Opened, trial: &mut Trial) -> anyhow::Result<Life> {
        let (vitals, epochs) = (server.scribe.vitals.clone(), server.ledger.epochs.clone());
        ensure!(epochs.present() > trial.epoch, "epoch {} came twice", epochs.present());
        trial.epoch = epochs.present();
        let chronicle = Chronicle::new(trial.disk.clone(), vitals, epochs);
        let (scenes, players, receipts) = (SceneBuilder::default(), Vec::new(), channel());
        let mut life = Life { server, chronicle, scenes, players, receipts };
        while life.server.ledger.seats.len() < PLAYERS {
            let purpose = Purpose::Seat(SeatClaim { digest: [0; 32], subject: None });
            life.apply(Batch { commands: vec![Join::new().into()], purpose }, trial);
        }
        let Opened { sim, ledger, .. } = &life.server;
        for pilot in
            sim.frame(&[]).pilots.iter().filter(|pilot| ledger.seats.contains_key(&pilot.id))
        {
            let seat = (pilot.id, pilot.last_input);
            life.players.push(Player::connect(
                &trial.worlds[0],
                sim.tick(),
                seat,
                trial.random.fork(),
            ));
        }
        Ok(life)
    }

    /// Says whether the batch was new, unless it is refused.
    pub fn apply(&mut self, batch: Batch, trial: &mut Trial) -> Option<(Applied, bool)> {
        let Opened { sim, ledger, scribe, .. } = &mut self.server;
        let (applied, new) = ledger.apply(sim, &batch).ok()?;
        if new {
            scribe.applied(batch);
            trial.oracle.changed(sim);
        }
        Some((applied, new))
    }

    pub fn tick(&mut self, trial: &mut Trial) -> anyhow::Result<()> {
        self.give_orders(trial)?;
        let Opened { sim, ledger, scribe, .. } = &mut self.server;
        let events = Arc::new(sim.step().events.clone());
        scribe.ticked(sim, events.clone());
        scribe.tend(sim, ledger);
        let frame = sim.frame(&[Watch::Everything]);
        trial.oracle.ticked(sim, &frame, &events)?;

        let events = Arc::new(EventBatch::new(frame.tick, &events));
        let (scene, mut inputs) = (self.scenes.build(frame), Vec::new());
        for player in &mut self.players {
            inputs.extend(player.exchange(&scene, &events)?);
            trial.totals.states_checked += std::mem::take(&mut player.states_checked);
        }
        if !inputs.is_empty() {
            self.apply(Vec::from_iter(inputs.into_iter().map(Into::into)).into(), trial);
        }
        self.use_the_disk(trial)
    }

    fn give_orders(&mut self, trial: &mut Trial) -> anyhow::Result<()> {
        let (random, orders) = (&mut trial.random, &mut trial.orders);
        if !self.server.scribe.is_ready() || random.bool() {
            return Ok(());
        }
        let unanswered = orders.iter().position(|order| order.answer.is_none());
        let number = match random.u8(..4) {
            0 => unanswered,
            1 => random.choice(0..orders.len()),
            _ => None,
        };
        let number = number.unwrap_or(orders.len());
        if number == orders.len() {
            let commands = (0..random.u8(1..3)).map(|_| worlds::command(&self.server.sim, random));
            let batch = Batch::keyed(commands.collect(), Some(number.to_string()))?;
            orders.push(Order { batch, answer: None });
        }

        let outcome = self.apply(trial.orders[number].batch.clone(), trial);
        if let Some(answer) = &trial.orders[number].answer {
            let repeated = Some((answer.clone(), false));
            ensure!(
                outcome == repeated,
                "order {number} was answered {answer:?}, and now {outcome:?}"
            );
        }
        if let Some((applied, _)) = outcome {
            let (moment, receipts) =
                (trial.oracle.changed(&self.server.sim), self.receipts.0.clone());
            self.server.scribe.then(Box::new(move |stored| {
                stored.then(|| receipts.send((number, applied, moment)));
            }));
        }
        Ok(())
    }

    /// The journal's thread, the snapshot's thread and the host each run when they happen to.
    fn use_the_disk(&mut self, trial: &mut Trial) -> anyhow::Result<()> {
        let clerk = &mut self.server.clerk;
        if trial.random.u8(..3) > 0 {
            clerk.gather();
            if clerk.is_due() {
                trial.totals.failed_writes += u64::from(clerk.commit().is_err());
            }
        }
        if trial.random.u8(..4) == 0 {
            clerk.snapshots.drain(..).for_each(|snapshot| snapshot.write());
        }
        for (number, applied, moment) in self.receipts.1.try_iter() {
            trial.oracle.acknowledge(moment);
            trial.orders[number].answer = Some(applied);
            trial.totals.acknowledged += 1;
        }
        if trial.random.u8(..10) == 0 && !trial.disk.platter().dead {
            trial.oracle.pay_out(&self.chronicle, trial.random.usize(1..60))?;
        }
        Ok(())
    }
}
