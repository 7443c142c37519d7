//! The end of a tick: what enemies did to the world takes effect, in id order.

use rayon::prelude::*;
use throng_protocol::{DoorState, EventKind};

use super::{Scratch, Sim, crossings};
use crate::base::prefetch::{looking_ahead, prefetch};
use crate::physics::combat::{Combat, Harm};
use crate::physics::spawning::Territories;
use crate::rules::key::Key;
use crate::state::enemy::{BLOCK, Extras};
use crate::state::world::{DeferredEffect, Effect, Stimulus};

/// For this many seconds after one of a pack gives up, the rest do too.
const RECALL_S: f32 = 1.0;
/// Lapsed reservations are cleared away once in this many ticks.
const TIDY_EVERY: u64 = 64;

impl Sim {
    pub(super) fn resolve(&mut self) {
        let Scratch { outboxes, agenda, attacks, decayed, died, .. } = &mut self.scratch;
        for outbox in &*outboxes {
            agenda.extend(
                outbox.iter().zip(0..).map(|(deferred, place)| (deferred.who, deferred.row, place)),
            );
        }
        agenda.par_sort_unstable();

        let mut territories = std::mem::take(&mut self.state.territories);
        let mut combat = self.state.combat(&self.rules, &self.settings);
        crossings::advance(&mut combat);
        combat.events.reserve(agenda.len());
        let find =
            |&(_, row, place): &(_, u32, u32)| &outboxes[row as usize / BLOCK][place as usize];
        for (item, later) in looking_ahead(agenda) {
            prefetch(find(later));
            prefetch(&combat.columns.bodies[later.1 as usize]);
            let deferred = find(item);
            decayed.extend(matches!(deferred.effect, Effect::Decayed).then_some(deferred.who));
            died.extend(matches!(deferred.effect, Effect::Died).then_some(deferred.who));
            enact(&mut combat, &mut territories, deferred);
        }
        attacks.drain(..).for_each(|(player, attack)| combat.player_attack(player, attack));
        combat.fly_projectiles();
        combat.pulse();
        self.state.territories = territories;
        self.scratch.release();

        self.watch_triggers();
        self.carry_out_effects();
        // The dead keep their statuses until their last effects have been judged.
        while let Some(dead) = self.scratch.died.pop() {
            self.state.combat(&self.rules, &self.settings).end_statuses(dead, |_| true);
        }

        while let Some(corpse) = self.scratch.decayed.pop() {
            self.despawn(corpse);
        }
        let world = &mut self.state.world;
        world.props.paint(&mut world.map);
        let (now, duration) = (world.tick, world.rate.ticks(RECALL_S));
        world.recalls.retain(|_, since| *since + duration.0 > now);
        if now.0.is_multiple_of(TIDY_EVERY) {
            world.reservations.drop_lapsed(now);
        }
    }
}

impl Scratch {
    /// Empties the outboxes. After a burst, such as a world's first tick, it gives their room back.
    fn release(&mut self) {
        const KEPT_EFFECTS: usize = 64;
        for outbox in &mut self.outboxes {
            let burst = outbox.len() >= BLOCK;
            outbox.clear();
            if burst {
                outbox.shrink_to(KEPT_EFFECTS);
            }
        }
        self.agenda.clear();
        self.agenda.shrink_to(self.outboxes.len() * KEPT_EFFECTS);
    }
}

pub(super) fn enact(combat: &mut Combat, territories: &mut Territories, deferred: &DeferredEffect) {
    let (DeferredEffect { who, effect, .. }, row) = (*deferred, deferred.row as usize);
    let (body, rules, now) = (&combat.columns.bodies[row], combat.rules, combat.world.tick);
    let (at, faction, stats) =
        (body.position(), body.faction, &rules.stats[body.archetype.index()]);
    let (name, by) = (|id| rules.names.get(id).clone(), combat.source_in(row));
    let kind = match effect {
        Effect::Transition { from, to, why } => {
            EventKind::transition(from.map(name), name(to), name(why))
        }
        Effect::Windup(target, slot, telegraph) => {
            return combat.tell_of(
                combat.slot(slot),
                by,
                EventKind::telegraphed(target, Some(telegraph)),
            );
        }
        Effect::Cancel(slot) => return combat.tell_of(combat.slot(slot), by, EventKind::Cancel),
        Effect::Run(effects) => return combat.fire(by.firing(effects)),
        Effect::Burnt(harm) => return combat.burn(who, harm),
        Effect::OpenDoor(door) => return combat.set_door(door, DoorState::Open),
        Effect::Batter(prop, amount) => {
            if combat.world.props.get(prop).is_some() {
                combat.inflict(
                    by,
                    prop,
                    Harm { slot: Some("breaks".into()), ..Harm::plain(amount, Key::MELEE) },
                );
            }
            return;
        }
        Effect::Leap { to, duration } => return crossings::leap(combat, row, to, duration),
        Effect::Arrived => EventKind::Arrived,
        Effect::PathFailed => EventKind::PathFailed,
        Effect::Repath(kind) => EventKind::repath(kind),
        Effect::WardEnter(ward) => EventKind::ward_enter(ward),
        Effect::WardExit(ward) => EventKind::ward_exit(ward),
        Effect::Died => {
            combat.fire(by.firing(stats.traits.on_death));
            combat.world.stimuli.push(Stimulus::Death {
                at: at.into(),
                radius: stats.ally_radius,
                faction,
            });
            let extras = combat.columns.characters[row].extras.as_deref();
            combat.tell(who, at, extras.unwrap_or(&Extras::default()).threat_table.death());
            let Some(territory) = territories.lose(who, combat.world) else { return };
            EventKind::cleared(name(territory))
        }
        Effect::Decayed => return,
        Effect::Cross(passage) => {
            return crossings::begin(combat, row, passage).unwrap_or_default();
        }
        Effect::Strike(blow) => return combat.strike(row, &blow),
        Effect::Heal { target, range, amount, slot } => {
            return combat.tend(row, target, (range, amount), slot);
        }
        Effect::Shoot(launch) => return combat.shoot(row, launch),
        Effect::Noise { radius } => {
            return combat.world.stimuli.push(Stimulus::Noise {
                at: at.into(),
                radius,
                maker: Some(who),
            });
        }
        Effect::CallForHelp { radius, spot } => {
            return combat.world.stimuli.push(Stimulus::Help {
                at: at.into(),
                radius,
                caller: who,
                faction,
                spot: spot.into(),
            });
        }
        Effect::Reserve { reservation, room, duration } => {
            return combat.world.reservations.request(
                reservation,
                who,
                room,
                now,
                now + duration.0,
            );
        }
        Effect::Recall => {
            combat.world.recalls.insert(combat.columns.characters[row].origin.pack, now);
            return;
        }
    };
    combat.tell(who, at, kind);
}
