//! The end of a tick: what enemies did to the world takes effect, in id order.

use rayon::prelude::*;
use throng_protocol::EventKind;

use super::{Scratch, Sim};
use crate::combat::Battle;
use crate::enemy::Extras;
use crate::hazard::Projectile;
use crate::population::Territories;
use crate::stage::{Deed, Effect, Stimulus};

/// For this many seconds after one of a pack gives up, the rest do too.
const RECALL_S: f32 = 1.0;
/// Lapsed claims are cleared away once in this many ticks.
const TIDY_EVERY: u64 = 64;

impl Sim {
    pub(super) fn resolve(&mut self) {
        let Scratch { outboxes, agenda, attacks, decayed, .. } = &mut self.scratch;
        for (outbox, block) in outboxes.iter().zip(0..) {
            agenda.extend(outbox.iter().zip(0..).map(|(deed, place)| (deed.who, block, place)));
        }
        agenda.par_sort_unstable();

        let mut territories = std::mem::take(&mut self.state.territories);
        let mut battle = self.state.battle(&self.rules, &self.settings);
        battle.events.reserve(agenda.len());
        for (_, block, place) in agenda.drain(..) {
            let deed = &outboxes[block as usize][place as usize];
            decayed.extend(matches!(deed.effect, Effect::Decayed).then_some(deed.who));
            enact(&mut battle, &mut territories, deed);
        }
        attacks.drain(..).for_each(|(player, attack)| battle.player_attack(player, attack));
        battle.fly_projectiles();
        drop(battle);
        self.state.territories = territories;
        self.scratch.release();

        while let Some(corpse) = self.scratch.decayed.pop() {
            self.despawn(corpse);
        }
        let stage = &mut self.state.stage;
        let (now, lasting) = (stage.tick, stage.rate.ticks(RECALL_S));
        stage.recalls.retain(|_, since| *since + lasting.0 > now);
        if now.0.is_multiple_of(TIDY_EVERY) {
            stage.claims.drop_lapsed(now);
        }
    }
}

impl Scratch {
    /// Empties the outboxes. After a burst, such as a world's first tick, it gives their room back.
    fn release(&mut self) {
        const KEPT_DEEDS: usize = 256;
        for outbox in &mut self.outboxes {
            let burst = outbox.len() >= crate::enemy::BLOCK;
            outbox.clear();
            if burst {
                outbox.shrink_to(KEPT_DEEDS);
            }
        }
        self.agenda.shrink_to(self.outboxes.len() * KEPT_DEEDS);
    }
}

pub(super) fn enact(battle: &mut Battle, territories: &mut Territories, deed: &Deed) {
    let (Deed { who, effect, .. }, row) = (*deed, deed.row as usize);
    let (body, rules, now) = (&battle.columns.bodies[row], battle.rules, battle.stage.tick);
    let (at, faction, traits) = (body.at, body.faction, &rules.traits[body.archetype.index()]);
    let name = |id| rules.names.get(id).clone();
    let kind = match effect {
        Effect::Transition { from, to, why } => {
            EventKind::Transition { from: from.map(name), to: name(to), why: name(why) }
        }
        Effect::Windup(target) => EventKind::Windup { target },
        Effect::Arrived => EventKind::Arrived,
        Effect::PathFailed => EventKind::PathFailed,
        Effect::Repath(kind) => EventKind::Repath { kind },
        Effect::WardEnter(ward) => EventKind::WardEnter { ward },
        Effect::WardExit(ward) => EventKind::WardExit { ward },
        Effect::Died => {
            territories.lose(who, now);
            battle.stage.stimuli.push(Stimulus::Death { at, radius: traits.ally_radius, faction });
            battle.columns.characters[row]
                .extras
                .as_deref()
                .unwrap_or(&Extras::default())
                .ledger
                .death()
        }
        Effect::Decayed => return,
        Effect::Strike(blow) => return battle.strike(row, &blow),
        Effect::Heal { target, range, amount } => return battle.tend(row, target, range, amount),
        Effect::Shoot { toward, mark, speed, range, damage } => {
            let origin = traits.eye(body);
            let direction = (toward - origin).normalize_or(body.heading());
            let shot = Projectile {
                shooter: who,
                faction,
                mark: Some(mark),
                origin,
                at: origin,
                direction,
                speed,
                range,
                damage,
            };
            battle.launch(shot);
            return;
        }
        Effect::Noise { radius } => {
            return battle.stage.stimuli.push(Stimulus::Noise { at, radius, maker: Some(who) });
        }
        Effect::CallForHelp { radius, spot } => {
            return battle.stage.stimuli.push(Stimulus::Help {
                at,
                radius,
                caller: who,
                faction,
                spot,
            });
        }
        Effect::Claim { claim, room, lasting } => {
            return battle.stage.claims.request(claim, who, room, now, now + lasting.0);
        }
        Effect::Recall => {
            battle.stage.recalls.insert(battle.columns.characters[row].origin.pack, now);
            return;
        }
    };
    battle.tell(who, at, kind);
}
