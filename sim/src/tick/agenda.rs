//! Carries out effects: each becomes a command, and is judged as a host's would be.

use glam::Vec3;
use throng_protocol::command::*;
use throng_protocol::{Area, EntityId, EventKind, Heights, Position, Who};

use super::{Sim, SimState};
use crate::base::random::Dice;
use crate::behaviour::decide::Owner;
use crate::physics::combat::{DamageSource, Dose, Harm};
use crate::rules::encounter::{Directive, Spot, Subject, Verb};
use crate::rules::machine::Signals;
use crate::state::world::{Asker, Firing, Member, WorldView};

/// In one tick, effects are applied this many times at most. The rest wait for the next.
const MAX_APPLIED: usize = 1 << 18;
/// They spawn no more than this many.
const MAX_SPAWNED: u32 = 4096;

/// What effects have done in one tick.
#[derive(Default)]
struct Tally {
    applied: usize,
    spawned: u32,
}

/// Whom and where one effect is about, this time.
struct Aims {
    whom: Vec<Member>,
    places: Vec<Vec3>,
    from: Option<EntityId>,
}

impl Sim {
    pub(super) fn carry_out_effects(&mut self) {
        let (rules, now, mut tally) = (self.rules.clone(), self.tick(), Tally::default());
        self.state.world.roster.forget_corpses();
        while tally.applied < MAX_APPLIED
            && let Some(firing) = self.state.world.encounter.agenda.next(now)
        {
            self.state.world.encounter.agenda.depth = firing.depth.saturating_add(1);
            for (directive, place) in rules.catalog.directives(firing.effects).iter().zip(0..) {
                match firing.only {
                    None if !directive.after.is_zero() => {
                        let later = Firing { only: Some(place), depth: 0, ..firing };
                        let added =
                            self.state.world.encounter.agenda.add(now + directive.after.0, later);
                        added.unwrap_or_else(|cause| self.refuse(&firing, directive, cause));
                    }
                    Some(only) if only != place => {}
                    _ => self.carry_out(directive, &firing, &mut tally),
                }
            }
        }
        self.state.world.encounter.agenda.depth = 0;
    }

    fn carry_out(&mut self, directive: &Directive, firing: &Firing, tally: &mut Tally) {
        tally.applied += 1;
        let mut dice = Dice::new(
            self.settings.seed ^ self.tick().0.rotate_left(24) ^ 1 << 63,
            tally.applied as u64,
        );
        let Some(Aims { whom, places, from }) = self.aim(directive, firing, dice.bits()) else {
            return;
        };
        let occasions = match (&directive.who, &directive.at) {
            // One that has left can still count for the world.
            (Some(Subject::Itself), None) if whom.is_empty() && directive.word == "add" => {
                vec![(None, None)]
            }
            (Some(_), Some(_)) if places.is_empty() => Vec::new(),
            (Some(_), _) => {
                whom.into_iter().map(|one| (Some(one.id), places.first().copied())).collect()
            }
            (None, Some(_)) => places.into_iter().map(|at| (None, Some(at))).collect(),
            (None, None) => vec![(None, None)],
        };
        for (who, at) in occasions {
            tally.applied += 1;
            if directive.chance >= 1.0 || dice.chance(directive.chance) {
                let done = self.perform(directive, firing, (who, at, from), tally);
                done.unwrap_or_else(|cause| self.refuse(firing, directive, &cause));
            }
        }
    }

    /// `None` if its guard is false.
    fn aim(&self, directive: &Directive, firing: &Firing, salt: u64) -> Option<Aims> {
        let SimState { world, enemies, .. } = &self.state;
        let (columns, row) = (&enemies.columns, enemies.row_index.row(firing.who));
        let view = self.view();
        let own = match row {
            Some(row) => {
                view.asker(&columns.bodies[row], &columns.memories[row], &columns.characters[row])
            }
            None => {
                let at = world.avatars.get(firing.who).map_or(firing.point, |avatar| avatar.at);
                Asker::bare(firing.who, firing.faction, at, self.settings.net.view_radius)
            }
        };
        let (attacker, victim) = (firing.attacker.or(own.attacker), firing.victim);
        let asker = Asker { attacker, victim, point: firing.point, salt, ..own };

        let holds = directive.guard.as_ref().is_none_or(|guard| match row {
            Some(row) => self.as_copy(row, |me, brain| {
                brain.facts.hold(guard, me, brain.machine.state(me.mind.state).lineage.len() - 1)
            }),
            None => guard.holds(|fact| self.rules.facts.of_no_enemy(fact, &view, &asker)),
        });
        holds.then_some(())?;
        let spots = match (&directive.at, row) {
            (Some(spot @ Spot::Best(_)), Some(row)) => {
                self.as_copy(row, |me, _| me.spots(spot, &asker))
            }
            (Some(spot), _) => view.spots(spot, &asker),
            (None, _) => Vec::new(),
        };
        Some(Aims {
            whom: directive.who.as_ref().map(|who| view.subjects(who, &asker)).unwrap_or_default(),
            places: spots.into_iter().map(|(at, _)| at).collect(),
            from: view.subjects(&directive.from, &asker).first().map(|from| from.id),
        })
    }

    pub(super) fn view(&self) -> WorldView<'_> {
        let (SimState { world, enemies, .. }, rules) = (&self.state, &*self.rules);
        let (bodies, row_index) = (&enemies.columns.bodies, &enemies.row_index);
        WorldView { world, bodies, row_index, stats: &rules.stats, factions: &rules.factions }
    }

    /// The error is why it cannot be done.
    fn perform(
        &mut self,
        directive: &Directive,
        firing: &Firing,
        (who, at, from): (Option<EntityId>, Option<Vec3>, Option<EntityId>),
        tally: &mut Tally,
    ) -> Result<(), String> {
        let (mut combat, id) =
            (self.state.combat(&self.rules, &self.settings), who.unwrap_or(firing.who));
        // One that is gone still has its last effects to its name.
        let by = || {
            let gone = DamageSource { id: firing.who, at: firing.point, faction: firing.faction };
            from.and_then(|from| combat.source(from)).unwrap_or(gone)
        };
        let is_there = || combat.view().member(id).is_some_and(|one| one.health_percent > 0.0);
        match directive.verb {
            Verb::Apply { status, stacks, duration, renews } => {
                combat.apply(id, Dose { status, stacks, duration, from, renews })
            }
            Verb::Damage(portion, kind) if is_there() => {
                let (by, amount) = (by(), portion.of(combat.max_health(id).unwrap_or(0.0)));
                combat.inflict(by, id, Harm { signal: Signals::HURT, ..Harm::plain(amount, kind) });
            }
            Verb::Heal(portion) if is_there() => {
                let (by, amount) = (by(), portion.of(combat.max_health(id).unwrap_or(0.0)));
                combat.mend(by, id, amount, None);
            }
            Verb::Push(metres) => {
                let from = by().at;
                combat.knock_back(id, from, metres);
            }
            Verb::Command(ref template) => {
                let mut command = (**template).clone();
                if self.fill(&mut command, (who, at, from), tally)? {
                    return self.issue(&command, firing);
                }
            }
            Verb::Damage(..) | Verb::Heal(_) => {}
        }
        Ok(())
    }

    /// Fills the gaps of a command, and counts its work. False if it has come to nothing.
    fn fill(
        &self,
        command: &mut Command,
        (who, at, from): (Option<EntityId>, Option<Vec3>, Option<EntityId>),
        tally: &mut Tally,
    ) -> Result<bool, String> {
        let (world, [who, from]) = (&self.state.world, [who, from].map(|id| id.map(Who::Id)));
        let place =
            at.map(|at| Position { xy: at.truncate(), z: world.map.has_height().then_some(at.z) });
        let fresh = |name: &mut String, sort: &str| {
            if name.is_empty() {
                *name = format!("{sort} {}.{}", world.tick.0, tally.applied);
            }
        };
        // An earlier effect may have removed it.
        if who.as_ref().is_some_and(|who| self.id_of(who).is_none()) {
            return Ok(false);
        }
        let (mut gap_of_who, mut gap_of_place, mut gap_of_from) = (None, None, None);
        match command {
            Command::Spawn(spawn) => {
                let count = spawn.count.map_or(1, |Count(count)| count);
                if world.roster.summoned() + count as usize > self.settings.max_summons as usize {
                    return Err(format!("`[sim] max_summons` is {}", self.settings.max_summons));
                }
                if tally.spawned + count > MAX_SPAWNED {
                    return Err(format!("effects spawn at most {MAX_SPAWNED} in a tick"));
                }
                (spawn.at, tally.spawned) = (place, tally.spawned + count);
            }
            Command::PutFire(fire) => {
                let middle = at.unwrap_or_default();
                fire.area = Area::around(middle.truncate(), fire.area.max.x);
                fire.z = world.map.has_height().then_some(Heights::At(middle.z));
                fresh(&mut fire.name, "fire");
            }
            Command::PutProp(PutProp { name, at, .. }) => {
                fresh(name, "prop");
                gap_of_place = Some(at);
            }
            Command::PutWard(PutWard { name, at, .. }) => {
                fresh(name, "ward");
                gap_of_place = Some(at);
            }
            Command::Noise(noise) => gap_of_place = Some(&mut noise.at),
            Command::Douse(douse) if !world.fires.knows(&douse.name) => return Ok(false),
            Command::SetCells(cells) => {
                tally.applied += ((cells.area.max - cells.area.min) / world.map.cell_size())
                    .element_product() as usize
            }
            Command::Add(add) => {
                let is_shared = self
                    .rules
                    .facts
                    .declared(&add.counter)
                    .is_some_and(|fact| fact.owner == Some(Owner::World));
                add.who = who.clone().filter(|_| !is_shared);
            }
            Command::SetFact(fact) => {
                tally.applied += if who.is_none() { self.enemy_count() / 64 } else { 0 };
                fact.who = who.clone();
            }
            Command::Signal(signal) => signal.who = who.clone(),
            Command::MoveTo(MoveTo { who, at, .. })
            | Command::Teleport(Teleport { who, at, .. })
            | Command::Alert(Alert { who, at, .. }) => {
                (gap_of_who, gap_of_place) = (Some(who), Some(at))
            }
            Command::Taunt(Taunt { who, from, .. }) | Command::Threat(Threat { who, from, .. }) => {
                (gap_of_who, gap_of_from) = (Some(who), Some(from))
            }
            Command::Despawn(Despawn { who, .. })
            | Command::Stun(Stun { who, .. })
            | Command::ForceState(ForceState { who, .. })
            | Command::Cleanse(Cleanse { who, .. })
            | Command::Cue(Cue { who, .. })
            | Command::Become(Become { who, .. })
            | Command::SetDoor(SetDoor { who, .. }) => gap_of_who = Some(who),
            _ => {}
        }
        Ok(put(gap_of_who, who) && put(gap_of_place, place) && put(gap_of_from, from))
    }

    fn issue(&mut self, command: &Command, firing: &Firing) -> Result<(), String> {
        let checked = self.validator().check(command);
        checked.map_err(|fault| format!("`{}`: {}", fault.field, fault.cause))?;
        match command {
            // Its summoner may be gone by now, and it still counts as summoned.
            Command::Spawn(spawn) => self.summon(spawn, Some(firing.who)),
            _ => self.obey(command, &mut std::iter::empty()),
        };
        Ok(())
    }

    fn refuse(&mut self, firing: &Firing, directive: &Directive, cause: &str) {
        let kind = EventKind::refused(&format!("{}: {cause}", directive.word));
        self.state.events.push(self.state.world.event(firing.who, firing.point, kind));
    }
}

/// False if there is a gap, and nothing to put in it.
fn put<T>(gap: Option<&mut T>, value: Option<T>) -> bool {
    gap.is_none_or(|gap| value.map(|value| *gap = value).is_some())
}
