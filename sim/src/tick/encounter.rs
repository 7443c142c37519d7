//! The commands of encounters.

use throng_protocol::command::*;
use throng_protocol::{EventKind, Position, Who};

use super::avatars::free_place;
use super::{Sim, SimState};
use crate::base::time::Ticks;
use crate::behaviour::decide::{DeclaredFact, Owner, leave_all, stop_action};
use crate::physics::combat::Dose;
use crate::physics::spawning::Newborn;
use crate::rules::faction::FactionSet;
use crate::rules::key::Key;
use crate::rules::machine::Signals;
use crate::space::map::Medium;
use crate::state::enemy::{ActionPhase, Columns, Steering};
use crate::state::world::Crossing;

impl Sim {
    pub(super) fn obey_in_encounter(&mut self, command: &Command) -> Option<()> {
        let (rules, settings) = (self.rules.clone(), self.settings.clone());
        match command {
            Command::Add(Add { counter, amount, who, .. }) => {
                let fact = rules.facts.declared(counter)?;
                let row = who.as_ref().and_then(|who| self.row_of(who));
                let character = row.map(|row| &self.state.enemies.columns.characters[row]);
                let sum = fact.value(&self.state.world, character) + amount.unwrap_or(1.0);
                match row {
                    Some(row) => self.set_own(fact, row, sum),
                    None => {
                        _ = self
                            .state
                            .world
                            .facts
                            .insert(fact.key, sum.clamp(fact.range.0, fact.range.1))
                    }
                }
            }
            Command::Apply(apply) => {
                let dose = Dose {
                    status: Key::of(&apply.status),
                    stacks: apply.stacks.map_or(1, |Count(stacks)| stacks as u8),
                    duration: apply.r#for.map(|seconds| settings.rate.ticks(seconds.0)),
                    from: apply.from.as_ref().and_then(|from| self.id_of(from)),
                    renews: false,
                };
                let bearer = self.id_of(&apply.who)?;
                self.state.combat(&rules, &settings).apply(bearer, dose);
            }
            Command::Cleanse(Cleanse { who, status, .. }) => {
                let bearer = self.id_of(who)?;
                let mut combat = self.state.combat(&rules, &settings);
                combat.end_statuses(bearer, |borne| {
                    status.as_ref().is_none_or(|name| **name == *borne.name)
                });
            }
            Command::Cue(Cue { who, name, .. }) => {
                let id = self.id_of(who)?;
                let mut combat = self.state.combat(&rules, &settings);
                combat.tell(id, combat.view().member(id)?.at, EventKind::cue((**name).into()));
            }
            Command::Teleport(teleport) => self.teleport(teleport)?,
            Command::Become(change) => self.change(change)?,
            Command::Alert(Alert { who, at, .. }) => {
                let spot = self.state.world.map.resolve(*at, Medium::Land);
                self.edit(Some(who), |columns, row| {
                    let memory = &mut columns.memories[row];
                    memory.suspect(
                        spot,
                        rules.stats[columns.bodies[row].archetype.index()].suspicion,
                    );
                    memory.signals.raise(Signals::HELP_CALLED);
                });
            }
            Command::Threat(Threat { who, from, amount, .. }) => {
                let from = self.id_of(from)?;
                self.edit(Some(who), |columns, row| {
                    columns.characters[row].extras().threat_table.provoke(from, *amount);
                    columns.memories[row].aggrieved = true;
                });
            }
            Command::SetDoor(SetDoor { who, door, .. }) => {
                let id = self.id_of(who)?;
                self.state.combat(&rules, &settings).set_door(id, *door);
            }
            _ => {}
        }
        Some(())
    }

    /// Changes one living enemy, or all of them, and wakes whom it changes.
    pub(super) fn edit(&mut self, who: Option<&Who>, mut change: impl FnMut(&mut Columns, usize)) {
        let one = |who| {
            self.id_of(who)
                .and_then(|id| self.state.enemies.row_index.row(id))
                .map_or(0..0, |row| row..row + 1)
        };
        let rows = who.map_or(0..self.state.enemies.rows(), one);
        let columns = &mut self.state.enemies.columns;
        for row in rows {
            if columns.bodies[row].is_alive() {
                change(columns, row);
                // Waking a whole world is dear, so that lasts only for the one tick.
                if who.is_some() { columns.rouse(row) } else { columns.stir(row) }
            }
        }
    }

    /// Sets a declared fact for the enemy in a row, or for whoever shares that counter with it.
    pub(super) fn set_own(&mut self, fact: DeclaredFact, row: usize, value: f32) {
        let SimState { world, enemies, .. } = &mut self.state;
        let (character, value) =
            (&mut enemies.columns.characters[row], value.clamp(fact.range.0, fact.range.1));
        match fact.owner {
            Some(Owner::World) => _ = world.facts.insert(fact.key, value),
            Some(Owner::Pack) => {
                world
                    .encounter
                    .pack_counters
                    .entry(character.origin.pack())
                    .or_default()
                    .insert(fact.key, value);
            }
            _ => {
                let facts = &mut character.extras().facts;
                facts.retain(|(own, _)| *own != fact.key);
                facts.push((fact.key, value));
            }
        }
        enemies.columns.rouse(row);
    }

    fn teleport(&mut self, Teleport { who, at, .. }: &Teleport) -> Option<()> {
        let (id, world) = (self.id_of(who)?, &mut self.state.world);
        world.props.paint(&mut world.map);
        if let Some(avatar) = world.avatars.get_mut(id) {
            avatar.at = free_place(
                &world.map,
                world.map.resolve(*at, Medium::Land),
                world.player.gait.radius,
            );
            (avatar.was_at, avatar.rising) = (avatar.at, 0.0);
            return Some(());
        }
        let row = self.row_of(who)?;
        self.act_as(row, |me, brain| {
            // One that has just finished must still go on to its `done`.
            if me.mind.run == ActionPhase::Running
                && (me.route.goal().is_some() || me.mind.progress.commits)
            {
                stop_action(me, brain, Ticks::ZERO);
            }
        });
        self.relocate(row, Some(*at));
        Some(())
    }

    fn change(&mut self, Become { who, archetype, .. }: &Become) -> Option<()> {
        let (rules, row) = (self.rules.clone(), self.row_of(who)?);
        let archetype = rules
            .archetype(archetype)
            .ok()
            .filter(|_| self.state.enemies.columns.bodies[row].is_alive())?;
        self.act_as(row, leave_all);

        let (profile, SimState { enemies, factions, .. }) =
            (self.profile(archetype), &mut self.state);
        let Columns { bodies, minds, steerings, routes, characters, .. } = &mut enemies.columns;
        let (body, mind, character) = (&mut bodies[row], &mut minds[row], &mut characters[row]);
        let [before, after] =
            [body.archetype, archetype].map(|archetype| &rules.stats[archetype.index()]);
        body.health = (body.health / before.max_health * after.max_health)
            .clamp(f32::MIN_POSITIVE, after.max_health);
        body.archetype = archetype;
        if !character.origin.own_faction {
            body.faction = after.faction;
            factions.add(FactionSet::of(after.faction));
        }
        let machine = &rules.brains[archetype.index()].machine;
        (mind.state, mind.forced, mind.setback) =
            (machine.descend(machine.initial, |_| None), None, None);
        let extras = character.extras();
        (extras.has_become, extras.born, extras.history) = (true, None, Vec::new());
        steerings[row].profile = profile;
        routes[row].renumber(profile);
        self.relocate(row, None);
        Some(())
    }

    /// Puts an enemy where its body fits, near a place or else near where it is.
    fn relocate(&mut self, row: usize, to: Option<Position>) {
        let SimState { world, enemies, newborn, .. } = &mut self.state;
        let (columns, map) = (&mut enemies.columns, &world.map);
        let (body, steering) = (&mut columns.bodies[row], &mut columns.steerings[row]);
        let stats = &self.rules.stats[body.archetype.index()];
        let wanted = to.map_or(body.position(), |to| map.resolve_from(to, stats.medium, body.z));
        let free =
            if stats.has_body() { map.nearest_free(stats.hull(), wanted) } else { Some(wanted) };
        body.move_to(map.at_height(stats.hull(), free.unwrap_or(body.position()), wanted.z));
        (body.speed, body.velocity, body.intent.coasts_for) = (0.0, glam::Vec2::ZERO, 0);
        world.components.remove::<Crossing>(body.id);
        *steering = Steering { crossing: !stats.has_body(), ..Steering::new(steering.profile) };
        newborn.push(Newborn { is_scattered: true, id: body.id });
        columns.routes[row].stop();
        columns.rouse(row);
    }
}
