//! Commands: the only way to change a world from outside.

use std::fmt;
use std::sync::Arc;

use glam::Vec3;
use throng_protocol::command::*;
use throng_protocol::internal::slide;
use throng_protocol::{EntityId, EventKind, Ground, Tile, Who};

use super::{Sim, SimState};
use crate::behaviour::ruleset::Ruleset;
use crate::physics::combat::DamageSource;
use crate::rules::machine::{Fact, Signals};
use crate::space::map::{Hull, Medium};
use crate::state::avatar::Driver;
use crate::state::enemy::{Columns, ForcedTransition};
use crate::state::hazard::{CellRect, Projectile, Prop, Ward, decimetres};
use crate::state::world::{Crossing, Stimulus};
use crate::world::validate::{BatchValidator, Cost, RunningWorld};

/// Of a taunt that does not say.
const TAUNT_S: f32 = 5.0;

/// What one command did.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The entities that it created, or that a `put_` command moved.
    pub ids: Vec<EntityId>,
}

/// Why a batch was refused. None of it was applied.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The place in the batch of the first bad command, from 0.
    pub index: usize,
    /// Its `cmd`.
    pub command: &'static str,
    /// Its bad field.
    pub field: &'static str,
    /// What is wrong, and how to mend it.
    pub cause: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}`: {}", self.command, self.field, self.cause)
    }
}

impl std::error::Error for Refusal {}

impl Sim {
    /// Applies all of a batch, in order, or none of it. The commands belong to the next tick.
    pub fn apply(&mut self, batch: &[Command]) -> Result<Vec<Outcome>, Refusal> {
        // Before the first tick there is none to hold up.
        self.apply_at_cost(batch, (self.tick().0 > 0).then(Cost::default), false)
    }

    /// Applies a batch from a journal, however much it does. Its release had limits of its own.
    #[doc(hidden)]
    pub fn apply_stored(&mut self, batch: &[Command]) -> Result<Vec<Outcome>, Refusal> {
        self.apply_at_cost(batch, None, true)
    }

    fn apply_at_cost(
        &mut self,
        batch: &[Command],
        mut cost: Option<Cost>,
        is_stored: bool,
    ) -> Result<Vec<Outcome>, Refusal> {
        let _span = tracing::debug_span!("commands", count = batch.len()).entered();
        let SimState { world, enemies, .. } = &self.state;
        let running = RunningWorld { world, enemies, rules: &self.rules, registry: &self.registry };
        let mut validator = BatchValidator::for_running(running, self.rules.clone());
        validator.is_stored = is_stored;
        for (index, command) in batch.iter().enumerate() {
            let counted = |()| cost.as_mut().map_or(Ok(()), |cost| cost.add(command, running));
            validator.check(command).and_then(counted).map_err(|fault| Refusal {
                index,
                command: command.word(),
                field: fault.field,
                cause: fault.cause.to_string(),
            })?;
        }
        let mut reloads = validator.reloads.into_iter();
        let outcome =
            |command| Outcome { ids: self.obey(command, &mut reloads).unwrap_or_default() };
        let outcomes = batch.iter().map(outcome).collect();
        self.state.world.props.paint(&mut self.state.world.map);
        Ok(outcomes)
    }

    /// The id of whatever has this id or name.
    pub fn id_of(&self, who: &Who) -> Option<EntityId> {
        let SimState { world, enemies, .. } = &self.state;
        match who {
            Who::Id(id) => {
                crate::world::validate::EntityClass::of(*id, world, enemies, &self.rules)
                    .map(|_| *id)
            }
            Who::Name(name) => world.directory.id(name),
        }
    }

    /// Does what a command that has passed the checker says, and gives the ids of its outcome.
    pub(super) fn obey(
        &mut self,
        command: &Command,
        reloads: &mut dyn Iterator<Item = Arc<Ruleset>>,
    ) -> Option<Vec<EntityId>> {
        let rate = self.settings.rate;
        match command {
            Command::Spawn(spawn) => return self.spawn(spawn),
            Command::Despawn(Despawn { who, .. }) | Command::Leave(Leave { who, .. }) => {
                self.despawn(self.id_of(who)?)
            }
            Command::PutTarget(target) => return Some(vec![self.put_target(target)]),
            Command::Damage(damage) => self.damage(damage)?,
            Command::Heal(heal) => {
                let patient = self.id_of(&heal.who)?;
                self.state.combat(&self.rules, &self.settings).heal(patient, heal.amount);
            }
            &Command::Noise(Noise { at, radius, .. }) => {
                let at = self.state.world.map.resolve(at, Medium::Land).into();
                self.state.world.stimuli.push(Stimulus::Noise { at, radius, maker: None })
            }
            Command::Shoot(shoot) => return self.shoot(shoot).map(|id| vec![id]),
            Command::PutFire(fire) => {
                self.light(self.fire(fire));
            }
            Command::Douse(douse) => {
                let world = &mut self.state.world;
                world.fires.douse(&world.map, &mut world.stale_cells, &douse.name)
            }
            Command::SetCells(cells) => self.set_cells(cells),
            Command::SetLink(SetLink { name, open, .. }) => {
                let map = &mut self.state.world.map;
                for link in map.link_names().get(name)?.clone() {
                    map.set_link(link, *open);
                }
            }
            Command::MoveTo(MoveTo { who, at, .. }) => {
                let body = self.state.enemies.columns.bodies[self.row_of(who)?];
                let medium = self.rules.stats[body.archetype.index()].medium;
                let goal = self.state.world.map.resolve_from(*at, medium, body.z);
                self.edit(Some(who), |columns, row| {
                    columns.characters[row].extras().order = goal;
                    columns.minds[row].forced = Some(ForcedTransition::Order);
                });
            }
            Command::PutProp(prop) => return Some(vec![self.put_prop(prop)]),
            Command::PutWard(PutWard { name, at, radius, r#for, .. }) => {
                let (id, world) = (self.named(name), &mut self.state.world);
                let left = r#for.map(|seconds| rate.ticks(seconds.0));
                world.wards.put(
                    &world.map,
                    &mut world.stale_cells,
                    id,
                    Ward { centre: world.map.resolve(*at, Medium::Land), radius: *radius, left },
                );
                return Some(vec![id]);
            }
            Command::Stun(stun) => self.edit(Some(&stun.who), |columns, row| {
                let stunned_for = &mut columns.minds[row].stunned_for;
                *stunned_for = rate.ticks(stun.r#for.0).max(*stunned_for);
            }),
            Command::Push(push) => self.push(push)?,
            Command::Taunt(taunt) => self.taunt(taunt)?,
            Command::ForceState(ForceState { who, state, .. }) => {
                let rules = self.rules.clone();
                self.edit(Some(who), |columns, row| {
                    columns.minds[row].forced = rules
                        .state(columns.bodies[row].archetype, state)
                        .ok()
                        .map(ForcedTransition::Force);
                });
            }
            Command::SetFact(fact) => self.set_fact(fact)?,
            Command::Signal(Signal { signal, who, .. }) => {
                let signal = self.rules.facts.vocabulary.signal(signal).ok()?;
                self.edit(who.as_ref(), |columns, row| columns.memories[row].signals.raise(signal));
            }
            Command::Join(join) => return Some(vec![self.join(join)]),
            Command::PlayerInput(PlayerInput { who, seq, input, struck, .. }) => {
                let id = self.id_of(who)?;
                if let Driver::Player(controls) = &mut self.state.world.avatars.get_mut(id)?.driver
                {
                    controls.offer(*seq, (*input, struck.clone()));
                }
            }
            Command::Reload(source) => {
                self.reload(reloads.next()?);
                self.state.reloaded = Some(Arc::new(source.clone()));
            }
            _ => {}
        }
        None
    }

    /// Changes one living enemy, or all of them, and wakes whom it changes.
    fn edit(&mut self, who: Option<&Who>, mut change: impl FnMut(&mut Columns, usize)) {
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

    /// The id of the thing with this name, which is new if there is none.
    fn named(&mut self, name: &str) -> EntityId {
        let directory = &mut self.state.world.directory;
        directory.id(name).unwrap_or_else(|| directory.issue(Some(name)))
    }

    fn damage(&mut self, damage: &Damage) -> Option<()> {
        let (victim, from) =
            (self.id_of(&damage.who)?, damage.from.as_ref().and_then(|from| self.id_of(from)));
        let mut combat = self.state.combat(&self.rules, &self.settings);
        combat.view().creature(victim).filter(|victim| victim.alive)?;
        let by = from
            .and_then(|from| combat.view().creature(from))
            .map(|from| DamageSource::from(&from));
        // A host that decides damage is answering a `hit`, and must not be told of it again.
        if let Some(by) = by.filter(|_| !combat.host_decides) {
            combat.tell(by.id, by.at, EventKind::Hit { target: victim, amount: damage.amount });
        }
        combat.hurt(victim, damage.amount, by, damage.kind.or(by.map(|_| DamageKind::Melee)));
        Some(())
    }

    fn shoot(&mut self, shoot: &Shoot) -> Option<EntityId> {
        let shooter = self.id_of(&shoot.from)?;
        let mut combat = self.state.combat(&self.rules, &self.settings);
        let shot =
            combat.avatar_shot(shooter, |muzzle| shoot.toward.or_at_height(muzzle.z) - muzzle)?;
        let range = shot.range.max(shot.at.truncate().distance(shoot.toward.xy) + 1.0);
        let (speed, damage) =
            (shoot.speed.unwrap_or(shot.speed), shoot.damage.unwrap_or(shot.damage));
        combat.launch(Projectile { speed, damage, range, ..shot })
    }

    fn set_cells(&mut self, cells: &SetCells) {
        let world = &mut self.state.world;
        let level = match cells.terrain {
            Ground::Low => cells.height,
            Ground::Water => cells.depth,
            _ => None,
        };
        let level_dm = level.map_or(Tile::new(cells.terrain).level_dm, decimetres);
        let patch = CellRect::of_area(&world.map, cells.area);
        for cell in Vec::from_iter(patch.cells_at(&world.map, cells.z)) {
            world.map.set_ground(cell, cells.terrain, level_dm);
        }
        world.fires.renew(&world.map, &mut world.stale_cells, patch, cells.z);
        // Water that grows shallow closes no cell, but its swimmers must rise.
        self.state.walled_in |= cells.terrain == Ground::Water;
    }

    fn put_prop(&mut self, prop: &PutProp) -> EntityId {
        let (id, world) = (self.named(&prop.name), &mut self.state.world);
        let prop = Prop::new(prop, world.props.get(id), &world.map);
        if let Some(was) = world.props.put(&world.map, id, prop) {
            world.fires.renew(
                &world.map,
                &mut world.stale_cells,
                was.patch(&world.map),
                was.heights(),
            );
        }
        id
    }

    fn push(&mut self, push: &Push) -> Option<()> {
        let (id, by) = (self.id_of(&push.who)?, push.by.or_at_height(0.0));
        let SimState { world, enemies, .. } = &mut self.state;
        world.props.paint(&mut world.map);
        let map = &world.map;
        if let Some(avatar) = world.avatars.get_mut(id) {
            let (floor, height) = (map.floor_at(avatar.at), avatar.at.z - map.ground(avatar.at));
            let tile = |column| map.tile(floor.cell(column));
            let open = |column| tile(column).is_walkable() || tile(column).is_swimmable();
            let radius = map.berth(world.player.gait.radius);
            let at = slide(open, map.terrain(), avatar.at.truncate(), by.truncate(), radius);
            let ground = floor.place(at, avatar.at.z);
            let room =
                floor.band(Hull { medium: Medium::Air, radius, height: 0.0 }, ground).highest;
            let z = (ground.z + height + by.z).min(room);
            avatar.at = at.extend(z.max(ground.z - tile(map.column_at(at)).depth()));
            return Some(());
        }
        let (row, columns) = (enemies.row_index.row(id)?, &mut enemies.columns);
        let body = &mut columns.bodies[row];
        let hull = self.rules.stats[body.archetype.index()].hull();
        let pushed =
            |at: Vec3| map.at_height(hull, map.travel(hull, at, by.truncate()), at.z + by.z);
        match world.components.get_mut::<Crossing>(id) {
            Some(crossing) => crossing.to = pushed(crossing.to),
            None => body.move_to(pushed(body.position())),
        }
        if columns.steerings[row].post.take().is_some() {
            columns.routes[row].stop();
        }
        columns.rouse(row);
        Some(())
    }

    fn taunt(&mut self, taunt: &Taunt) -> Option<()> {
        let from = self.id_of(&taunt.from).filter(|&from| Some(from) != self.id_of(&taunt.who))?;
        let taunter = self
            .state
            .combat(&self.rules, &self.settings)
            .view()
            .creature(from)
            .filter(|from| from.alive)?;
        let duration = self.settings.rate.ticks(taunt.r#for.map_or(TAUNT_S, |seconds| seconds.0));
        self.edit(Some(&taunt.who), |columns, row| {
            let memory = &mut columns.memories[row];
            memory.behold(&taunter);
            memory.signals.raise(Signals::TAUNTED);
            (memory.stirred, columns.characters[row].extras().taunted_for) = (true, duration);
        });
        Some(())
    }

    fn set_fact(&mut self, SetFact { fact, value, who, .. }: &SetFact) -> Option<()> {
        let Ok((Fact::Declared(index), _)) = self.rules.facts.vocabulary.fact(fact) else {
            return None;
        };
        let key = self.rules.facts.declared[usize::from(index)].key;
        let value = match *value {
            FactValue::Flag(flag) => flag.into(),
            FactValue::Number(number) => number,
        };
        if who.is_none() {
            self.state.world.facts.insert(key, value);
        }
        self.edit(who.as_ref(), |columns, row| {
            let character = &mut columns.characters[row];
            character
                .extras
                .iter_mut()
                .for_each(|extras| extras.facts.retain(|(own, _)| *own != key));
            if who.is_some() {
                character.extras().facts.push((key, value));
            }
        });
        Some(())
    }
}
